// The structs and buffers that every kernel shares. A test checks each struct against its Rust
// twin. The host puts the constants of src/tuning.rs and the row flags in front of this file.

struct Dynamics {
    rotation: vec4f,
    linear: vec3f,
    inverse_mass: f32,
    angular: vec3f,
    gyroscopic: f32,
    inverse_moments: vec3f,
    linear_damping: f32,
    inverse_products: vec3f,
    angular_damping: f32,
    force: vec3f,
    slot: u32,
    torque: vec3f,
    unused: f32,
}

struct Motion {
    linear: vec3f,
    error: f32,
    angular: vec3f,
    overlap: f32,
}

struct Response {
    moments: vec3f,
    linear: f32,
    products: vec3f,
    strikes: f32,
}

// A body's working state within a step.
struct Body {
    motion: Motion,
    response: Response,
    // The velocities with which it last advanced.
    moved: Motion,
    // The velocities before the rows acted; or the warm start, while it is banked.
    mark: Motion,
    travel: vec3f,
    unused: f32,
}

struct Point {
    arm: vec3f,
    separation: f32,
}

struct Row {
    body_a: u32,
    body_b: u32,
    flags: u32,
    friction: f32,
    normal: vec3f,
    width: f32,
    offset: vec3f,
    load: f32,
    centre: vec3f,
    restitution: f32,
    friction_force: vec3f,
    twist_torque: f32,
    forces: vec4f,
    points: array<Point, 4>,
}

struct RowUpdate {
    row: Row,
    slot: u32,
}

// Arrays and not vectors, which would pad it.
struct Outcome {
    travel: array<f32, 3>,
    rotation: array<f32, 4>,
    linear: array<f32, 3>,
    angular: array<f32, 3>,
    error: f32,
    overlap: f32,
}

// What is read back of a row that events are wanted of.
struct Sighting {
    separations: array<f32, 4>,
    load: f32,
}

struct Dispatch {
    gravity: vec3f,
    dt: f32,
    // Where its items start in `schedule`, and how many there are.
    first: u32,
    count: u32,
    substeps: u32,
    // What it means is up to the kernel.
    option: u32,
    // The substeps that a packed group takes in this dispatch.
    first_substep: u32,
    end_substep: u32,
    iterations: u32,
    // These two are explained in src/solver/softness.rs.
    frequency: f32,
    split_give: f32,
}

@group(0) @binding(0) var<uniform> dispatch: Dispatch;
// Lists of slots and ranges, laid out by src/solver/gpu/lists.rs.
@group(0) @binding(1) var<storage, read> schedule: array<u32>;
@group(0) @binding(2) var<storage, read_write> dynamics: array<Dynamics>;
@group(0) @binding(3) var<storage, read_write> bodies: array<Body>;
@group(0) @binding(4) var<storage, read_write> rows: array<Row>;
@group(0) @binding(5) var<storage, read_write> pushes: array<Motion>;

// Each kernel uses at most one of these, so they share a binding.
@group(1) @binding(0) var<storage, read_write> body_updates: array<Dynamics>;
@group(1) @binding(0) var<storage, read_write> row_updates: array<RowUpdate>;
@group(1) @binding(0) var<storage, read_write> outcomes: array<Outcome>;
@group(1) @binding(0) var<storage, read_write> sightings: array<Sighting>;

// A long dispatch is folded into lines of `GROUPS_PER_LINE` workgroups.
fn item_index(thread: vec3u) -> u32 {
    return thread.x + thread.y * (GROUPS_PER_LINE * WORKGROUP);
}
