// The buffer of `rockfall::embed::wgpu31::impacts`. src/sharing/impacts.rs has the same struct.
// Its group and binding are declared by `rockfall::embed::wgsl_impacts`.

struct RockfallImpact {
    // Where the two met, in the world.
    point: vec3f,
    // Along the normal, in newton seconds.
    impulse: f32,
    // From the first body to the second.
    normal: vec3f,
    // At which they met, along the normal.
    speed: f32,
    // The velocity of the second's surface over the first's, as they met.
    sliding: vec3f,
    // Of the two. A slot holds its body only as long as it has this generation.
    @align(16) slots: vec2u,
    generations: vec2u,
    // Each with the low half first.
    @size(32) tags: array<vec2u, 2>,
}

struct RockfallImpacts {
    // The arguments of an indirect dispatch with a thread for each impact, and 64 to a workgroup.
    workgroups: vec3u,
    count: u32,
    list: array<RockfallImpact>,
}

@group(ROCKFALL_IMPACTS_GROUP) @binding(ROCKFALL_IMPACTS_BINDING) var<storage> rockfall_impacts: RockfallImpacts;
