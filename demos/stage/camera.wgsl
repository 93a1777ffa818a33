struct Camera {
    eye: vec3f,
    aspect: f32,
    focus: vec3f,
    // How far through the last step to draw.
    blend: f32,
}

@group(0) @binding(8) var<uniform> camera: Camera;

struct Vertex {
    @builtin(position) clip: vec4f,
    @location(0) colour: vec3f,
}

// Depth is reversed: 1 at 10 cm, and 0 at infinity.
fn project(point: vec3f) -> vec4f {
    let forward = normalize(camera.focus - camera.eye);
    let right = normalize(cross(forward, vec3(0.0, 1.0, 0.0)));
    let view = (point - camera.eye) * mat3x3(right, cross(right, forward), forward);
    return vec4(2.4 * view.x / camera.aspect, 2.4 * view.y, 0.1, view.z);
}

@fragment
fn shade(vertex: Vertex) -> @location(0) vec4f {
    return vec4(vertex.colour, 1.0);
}
