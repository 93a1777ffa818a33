// What `gpu-resident` keeps beside the solver's structs. src/resident/records.rs has the twins.
// The host declares each table from its struct, and may cut it into strips: so tables are only
// ever read and written field by field.

// A body as the last step left it.
struct Place {
    // The mass centre's whole metres, with the flags in w.
    whole: vec4i,
    // The rest of it in units of 2⁻³², with the bits of the least width in w.
    fraction: vec4u,
    rotation: vec4f,
    // With the reach in w.
    linear: vec4f,
    // With the radius in w.
    angular: vec4f,
    // In the coming division, with the sweep in w.
    travel: vec4f,
}

struct Fixture {
    // From the shape's origin to the mass centre, with the inverse mass in w.
    centre: vec4f,
    // The shape, the group, the mask, and 1 for a link of a mechanism.
    sort: vec4u,
    // Friction, restitution and rolling resistance.
    grip: vec4f,
    // The axis of friction or zero, with its friction in w.
    axis: vec4f,
}

// What only the device writes of a body.
struct Note {
    low: vec4f,
    high: vec4f,
    // As `BodyHistory` in src/bodies/state.rs.
    error: f32,
    rest: u32,
    // With the substeps per step that the last survey asked for in the high half.
    calm: u32,
    // The peak, and in the high half those wanted.
    substeps: u32,
    // Its part of `pairs`.
    first_pair: u32,
    pair_count: u32,
    // Its place in its bucket of the grid.
    rank: u32,
    // The root of its island, or `NONE` unless it is awake.
    island: u32,
}

// What many threads write of one body.
struct Marks {
    // A bit for each colour that one of its rows has.
    used: atomic<u32>,
    // The best bids for it, in three rounds of colouring.
    bids: array<atomic<u32>, 3>,
    // The key of its parent among the islands.
    parent: atomic<u32>,
    // `HELD` and `JOINTED`, which last while its rows do.
    bonds: atomic<u32>,
    // Of an island's root, what its members say in this step.
    votes: atomic<u32>,
    // Of an island's root, if a body is strained: its members' number, and the bits of the most force on one.
    members: atomic<u32>,
    heaviest: atomic<u32>,
    // The bits of the speed of a kinematic body that presses on it, or 0.
    pressed: atomic<u32>,
    // Of an island's root, if any body is pressed: the bits of its top speed.
    fastest: atomic<u32>,
    // Whether its wait for sleep starts again.
    stirred: atomic<u32>,
    // The substeps that a new row asks for.
    braced: atomic<u32>,
    // Its number of Jacobi rows, and its place in `tallies`.
    splits: atomic<u32>,
    tally: atomic<u32>,
    // The first of a list of constraints that keep it from colliding with another body.
    joint_tracker: atomic<u32>,
}

// A body in the grid.
struct Leaf {
    // The bits of its bounds, with the slot in w.
    low: vec4u,
    // With the level in w.
    high: vec4u,
}

// A pair on its way from the grid to `pairs`.
struct Find {
    owner: u32,
    other: u32,
    // Among its owner's pairs: first as they were found, and then in order.
    place: u32,
    row: u32,
}

struct Pair {
    a: u32,
    b: u32,
    // Its first row, or `NONE`.
    row: u32,
    // If it was measured in this step, its first draft or `NONE`.
    draft: u32,
}

// A manifold that waits for a row.
struct Draft {
    // With the number of points in w.
    normal: vec4f,
    // With the number of the pair's drafts in w.
    offset: vec4f,
    // The normal and gap by which the pair will be judged in later steps.
    record: vec4f,
    first: vec4f,
    second: vec4f,
    third: vec4f,
    fourth: vec4f,
    rounding: vec4f,
}

// What is kept beside a row.
struct Anchor {
    // Its pair's last measurement: the normal and gap, the offset, and the rotations.
    record: vec4f,
    // With the speed at which a watched pair would meet in w.
    offset: vec4f,
    rotation_a: vec4f,
    rotation_b: vec4f,
    // The pair's next row, or `NONE`.
    next: u32,
    // Sixteen times its pair's index, plus its place among that pair's rows.
    identity: u32,
    colour: u32,
    // One of the `ROW_IS` constants.
    state: u32,
}

// What is kept beside a constraint: as `Tracker` in src/joints/tracker.rs, and its links.
struct JointTracker {
    // The bodies that the solver moves, or `NONE`.
    solved: vec4u,
    // The bodies that carry its frames, and then two that it keeps from colliding.
    ends: vec4u,
    // Where an end that cannot move is. With the flags in w.
    whole: vec4i,
    // With a number that no other constraint has, whatever its slot, in w.
    fraction: vec4u,
    // These two have the ends of the distance's range in w.
    arm_a: vec4f,
    arm_b: vec4f,
    rotation_a: vec4f,
    rotation_b: vec4f,
    slack: vec4f,
    angles: vec3f,
    // In the list that `Marks.joint_tracker` starts.
    next: u32,
}

// A body that has left the bounds, with `NONE` as the other; or a watched pair that touches.
struct Notice {
    body: u32,
    other: u32,
    speed: f32,
    unused: u32,
}

// What the host knows when it records a step.
struct Plan {
    // The corners of the bounds, as positions.
    low_whole: vec4i,
    low_fraction: vec4u,
    high_whole: vec4i,
    high_fraction: vec4u,
    // Per family, the colours that have dispatches. With the rounds of colouring in w.
    colours: vec4u,
    substeps: u32,
    impact_passes: u32,
    // Whether `measure_any` is dispatched.
    general: u32,
    bounded: u32,
    slots: u32,
    constraint_slots: u32,
    // What there is room for.
    pairs: u32,
    drafts: u32,
    rows: u32,
    hubs: u32,
    schedule: u32,
    buckets: u32,
    // Where the parts of `words` start. The buckets come right after the header.
    starts: u32,
    partials: u32,
    free: u32,
    queue: u32,
    general_queue: u32,
    colour_cap: u32,
    // The steps of rest before sleep, or `NONE`.
    rest_steps: u32,
    // 0 unless the settings give them.
    fixed_substeps: u32,
    tolerance: f32,
    // `NONE` unless the settings give a bound.
    most_substeps: u32,
    // In a whole step.
    fall: f32,
    // A 2 that the compiler cannot see.
    two: u32,
    finest_level: u32,
    // The count of steps at which the device stops.
    last_step: u32,
    // The bodies that `undos` has room for.
    undos: u32,
    // The most force of any motor or spring.
    drive: f32,
    // The threads that the mechanisms take, and those from one to the next.
    mechanism_threads: u32,
    mechanism_spacing: u32,
    // Where `mechanisms` has a word for each constraint with frames, which is 1 if one of them solves it.
    constraint_marks: u32,
    unused: u32,
}
