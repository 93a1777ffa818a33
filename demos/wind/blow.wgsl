// One step of the particles. Each tries every body, which suits a few dozen.

@group(0) @binding(5) var<storage, read_write> particles: array<Particle>;

const WIND = vec3(10.0, 0.0, 0.0);
// Kilograms. The particles weigh what the air in their tunnel does.
const MASS = 0.028;
const TUNNEL = vec3(16.0, 4.0, 6.0);

// A random point in the unit cube.
fn scatter(index: u32) -> vec3f {
    var bits = index * vec3(3518319155u, 2882110345u, 2360945575u);
    bits = (bits ^ (bits >> vec3(15u))) * 2654435769u;
    bits = (bits ^ (bits >> vec3(15u))) * 2654435769u;
    return vec3f(bits) / 4294967296.0;
}

fn bounce(particle: ptr<function, Particle>, slot: u32) {
    let pose = rockfall_poses[slot];
    let local = rockfall_to_local(pose, particle.position);
    let depths = rockfall_bodies[slot].half_size - abs(local);
    let depth = min(depths.x, min(depths.y, depths.z));
    if depth <= 0.0 {
        return;
    }
    let outward = select(vec3(-1.0), vec3(1.0), local > vec3(0.0));
    let normal = rockfall_rotate(pose.rotation, normalize(outward * vec3f(depths == vec3(depth))));
    particle.position += depth * normal;
    let approach = dot(rockfall_velocity_at(slot, particle.position) - particle.velocity, normal);
    let change = 1.2 * max(approach, 0.0) * normal;
    particle.velocity += change;
    // The body gets the momentum that the particle lost, as a force over one step.
    rockfall_add_force_at(slot, -MASS * change / DT, particle.position);
}

@compute @workgroup_size(64)
fn blow(@builtin(global_invocation_id) id: vec3u) {
    var particle = particles[id.x];
    if particle.laps == 0u || particle.position.x > TUNNEL.x / 2.0 {
        let start = (scatter(id.x + particle.laps * arrayLength(&particles)) - vec3(1.05, 0.0, 0.5)) * TUNNEL;
        let x = select(particle.position.x - TUNNEL.x, start.x, particle.laps == 0u);
        particle = Particle(vec3(x, start.yz), particle.laps + 1u, WIND);
    }
    // The air behind drives it on, and stirs it, so that it finds a way round.
    let stir = scatter(id.x) - 0.5;
    particle.velocity += 2.0 * DT * (WIND - particle.velocity + 2.0 * (WIND.x - particle.velocity.x) * stir);
    particle.position += DT * particle.velocity;
    for (var slot = 0u; slot < SLOTS; slot++) {
        bounce(&particle, slot);
    }
    particles[id.x] = particle;
}
