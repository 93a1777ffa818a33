// Adds up the pushes of Jacobi rows as 64-bit integers, whose sum does not depend on their order.
// A tally has six such numbers with 32 bits of fraction, then the bits of two depths, and then
// whether a push was not finite.

fn put_push(tally: u32, push: Motion) {
    let first = TALLY_WORDS * tally;
    var numbers = array(push.linear.x, push.linear.y, push.linear.z, push.angular.x, push.angular.y, push.angular.z);
    for (var index = 0u; index < 6u; index++) {
        let fixed = moved_by(Position(), vec3f(clamp(numbers[index], -1e9, 1e9)));
        let before = atomicAdd(&tallies[first + 2u * index], fixed.fraction.x);
        // Whichever thread wraps the fraction carries the one.
        atomicAdd(&tallies[first + 2u * index + 1u], u32(fixed.whole.x) + u32(before + fixed.fraction.x < before));
    }
    atomicMax(&tallies[first + 12u], bitcast<u32>(abs(push.linear.w)));
    atomicMax(&tallies[first + 13u], bitcast<u32>(abs(push.angular.w)));
    if !(are_sound(push.linear) & are_sound(push.angular)) {
        atomicStore(&tallies[first + 14u], 1u);
    }
}

fn take_word(at: u32) -> u32 {
    return atomicExchange(&tallies[at], 0u);
}

fn take_vector(at: u32) -> vec3f {
    let whole = vec3u(take_word(at + 1u), take_word(at + 3u), take_word(at + 5u));
    return between(Position(), Position(bitcast<vec3i>(whole), vec3u(take_word(at), take_word(at + 2u), take_word(at + 4u))));
}

// With `dispatch.option` 1, the pushes are counts of strikes.
@compute @workgroup_size(WORKGROUP)
fn take_tallies(@builtin(global_invocation_id) thread: vec3u) {
    if item_index(thread) < dispatch.count {
        let first = TALLY_WORDS * item_index(thread);
        let body = schedule[dispatch.first + item_index(thread)];
        let depths = bitcast<vec2f>(vec2u(take_word(first + 12u), take_word(first + 13u)));
        let spoilt = 1e30 * f32(take_word(first + 14u));
        let sum = motion_of(SpatialVector(take_vector(first) + spoilt, take_vector(first + 6u)), depths);
        if non_uniform(dispatch.option, thread) == 1u {
            bodies[body].mark.angular.w = sum.linear.x;
        } else if any((sum.linear != vec4f()) | (sum.angular != vec4f())) || !are_sound(sum.linear) {
            // Adding nothing, for a substep that only other islands take, could change a zero's sign.
            bodies[body].motion = add_push(bodies[body].motion, sum);
        }
    }
}
