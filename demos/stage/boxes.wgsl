// One instance for each slot. An empty slot has no size, so it draws nothing.
@vertex
fn place(@builtin(vertex_index) index: u32, @builtin(instance_index) slot: u32) -> Vertex {
    let face = index / 6u;
    let axis = vec3f(vec3(face / 2u) == vec3(0u, 1u, 2u));
    let side = f32(face % 2u) * 2.0 - 1.0;
    // The face's two triangles, as one bit for each of their corners.
    let across = vec2f((vec2(0x16u, 0x34u) >> vec2(index % 6u)) & vec2(1u)) * 2.0 - 1.0;
    let corner = side * (axis + across.x * axis.zxy) + across.y * axis.yzx;

    let body = rockfall_bodies[slot];
    let pose = rockfall_blended_pose(slot, camera.blend);
    let point = rockfall_to_world(pose, body.middle + corner * body.half_size);
    let normal = rockfall_rotate(pose.rotation, side * axis);
    let light = 0.55 + 0.45 * dot(normal, normalize(vec3(-0.3, 1.0, 0.5)));
    // The demos keep a colour in the tag: 0xRRGGBB.
    let colour = unpack4x8unorm(body.tag.x).zyx;
    return Vertex(project(point), light * colour * colour);
}
