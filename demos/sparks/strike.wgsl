// Strikes sparks from the world's impacts, and moves them.

@group(0) @binding(5) var<storage, read_write> sparks: array<Spark>;
@group(0) @binding(6) var<storage, read_write> struck: atomic<u32>;

const SPARKS_PER_JOULE = 0.1;
const MOST_PER_IMPACT = 400.0;

// A random point in the unit cube, which is centred on the origin.
fn scatter(index: u32) -> vec3f {
    var bits = index * vec3(3518319155u, 2882110345u, 2360945575u);
    bits = (bits ^ (bits >> vec3(15u))) * 2654435769u;
    bits = (bits ^ (bits >> vec3(15u))) * 2654435769u;
    return vec3f(bits) / 4294967296.0 - 0.5;
}

// A thread for each impact.
@compute @workgroup_size(64)
fn strike(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= rockfall_impacts.count {
        return;
    }
    let impact = rockfall_impacts.list[id.x];
    let pace = impact.speed + length(impact.sliding);
    let count = u32(min(SPARKS_PER_JOULE * impact.impulse * pace / 2.0, MOST_PER_IMPACT));
    let first = atomicAdd(&struck, count);
    for (var number = first; number != first + count; number++) {
        // They leave the surface in a fan, along the way that the block was sliding.
        let random = scatter(number);
        let rise = dot(random, impact.normal);
        let velocity = 0.4 * impact.sliding + pace * (0.8 * random + (abs(rise) - 0.8 * rise) * impact.normal);
        sparks[number % arrayLength(&sparks)] = Spark(impact.point, 0.8 + 0.6 * scatter(~number).x, velocity);
    }
}

@compute @workgroup_size(64)
fn fly(@builtin(global_invocation_id) id: vec3u) {
    var spark = sparks[id.x];
    spark.velocity += DT * (vec3(0.0, -9.81, 0.0) - 1.5 * spark.velocity);
    spark.position += DT * spark.velocity;
    if spark.position.y < 0.0 {
        spark.position.y = 0.0;
        spark.velocity *= vec3(0.6, -0.4, 0.6);
    }
    spark.heat = max(spark.heat - 1.6 * DT, 0.0);
    sparks[id.x] = spark;
}
