// What the kernels of trees keep. src/articulation/link.rs explains `Link`, and the files of
// src/solver/cpu/tree/ the fields of the others.

struct Link {
    moments: vec3f,
    mass: f32,
    products: vec3f,
    body: u32,
    inverse_moments: vec3f,
    inverse_mass: f32,
    inverse_products: vec3f,
    spread: f32,
    armature: vec3f,
    parent: u32,
    turning: vec3f,
    lead: f32,
    constraints: array<u32, MOST_CONSTRAINTS>,
    side: u32,
    bears: u32,
}

// A `SpatialVector` for each of a joint's three speeds.
struct Columns {
    linear: mat3x3f,
    angular: mat3x3f,
}

// A symmetric 6 × 6 matrix: an inertia, or its inverse.
struct Operator {
    linear: mat3x3f,
    // Takes a linear part to an angular one.
    mixed: mat3x3f,
    angular: mat3x3f,
}

// Where a body is, and how it moves at its mass centre.
struct Carrier {
    rotation: vec4f,
    travel: vec3f,
    velocity: SpatialVector,
}

struct Node {
    link: Link,
    own: Carrier,
    turn: vec4f,
    offset: vec3f,
    shift: f32,
    home: vec3f,
    // In a root: the sum of its tree's offsets and radii of gyration.
    span: f32,
    // In a root: the tree's angular momentum, then 1 while it floats and nothing has pushed it.
    momentum: vec4f,
    angles: vec3f,
    rule_count: u32,
    speeds: vec3f,
    // In a root: 1 if any of the tree's rules is not firm.
    loose: u32,
    seen: mat3x3f,
    load: SpatialVector,
    drive: vec3f,
    tension: f32,

    reach: vec3f,
    summed: f32,
    arm: vec3f,
    inertia: mat3x3f,
    axes: Columns,
    lag: SpatialVector,
    tumble: vec3f,
    spun: vec3f,
    surplus: f32,
    held: SpatialVector,
    pushed: SpatialVector,
    shown: SpatialVector,
    told: vec3f,

    articulated: Operator,
    strain: SpatialVector,
    inverse: mat3x3f,
    share: Columns,
    response: mat3x3f,
    effect: Columns,

    impulse: SpatialVector,
    effort: vec3f,
    alone: vec3f,
    gain: vec3f,
    change: SpatialVector,
}

// A joint row of a constraint, in the place that the joint row has among all those of `constraints`.
struct Rule {
    way: vec3f,
    value: f32,
    pulls: vec2f,
    allowed: vec2f,
    grip: f32,
    memory: f32,
    firm: u32,
    error: f32,
}

// A tree's first link in `nodes`, and the end of them.
alias Tree = vec2u;
