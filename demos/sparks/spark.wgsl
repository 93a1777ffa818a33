struct Spark {
    position: vec3f,
    // About 1 as it is struck, and 0 once it has gone out.
    heat: f32,
    velocity: vec3f,
}
