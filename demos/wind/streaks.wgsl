@group(0) @binding(5) var<storage> particles: array<Particle>;

// A line behind each particle: dim in the free stream, and white where a body has slowed it.
@vertex
fn place(@builtin(vertex_index) index: u32) -> Vertex {
    let particle = particles[index / 2u];
    let heading = particle.velocity / max(length(particle.velocity), 1e-3);
    let point = particle.position - 0.1 * f32(index % 2u) * heading;
    let slowed = saturate(1.5 - particle.velocity.x / 6.5);
    return Vertex(project(point), mix(vec3(0.03, 0.09, 0.2), vec3(1.0), slowed));
}
