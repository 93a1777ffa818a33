// A world's bodies, by slot. src/sharing/layout.rs has the same structs.
// ROCKFALL_GROUP, the bind group, is declared by `rockfall::embed::wgsl`.

struct RockfallPose {
    // The shape's origin.
    position: vec3f,
    // A unit quaternion: x, y, z, w.
    rotation: vec4f,
}

struct RockfallVelocity {
    // Of the mass centre.
    linear: vec3f,
    asleep: u32,
    angular: vec3f,
}

struct RockfallBody {
    // Of the shape's bounding box, in its own axes. For a plane, its normal.
    half_size: vec3f,
    shape: u32,
    middle: vec3f,
    kind: u32,
    center_of_mass: vec3f,
    inverse_mass: f32,
    // The low half first.
    tag: vec2u,
    generation: u32,
    sensor: u32,
}

// Kinds.
const ROCKFALL_EMPTY = 0u;
const ROCKFALL_STATIC = 1u;
const ROCKFALL_KINEMATIC = 2u;
const ROCKFALL_DYNAMIC = 3u;
const ROCKFALL_PASSIVE = 4u;

// Shapes.
const ROCKFALL_SPHERE = 1u;
const ROCKFALL_BOX = 2u;
const ROCKFALL_CAPSULE = 3u;
const ROCKFALL_CYLINDER = 4u;
const ROCKFALL_CONE = 5u;
const ROCKFALL_PLANE = 6u;
const ROCKFALL_HULL = 7u;
const ROCKFALL_COMPOUND = 8u;
const ROCKFALL_MESH = 9u;
const ROCKFALL_HEIGHT_FIELD = 10u;

@group(ROCKFALL_GROUP) @binding(0) var<storage> rockfall_poses: array<RockfallPose>;
@group(ROCKFALL_GROUP) @binding(1) var<storage> rockfall_previous_poses: array<RockfallPose>;
@group(ROCKFALL_GROUP) @binding(2) var<storage> rockfall_velocities: array<RockfallVelocity>;
@group(ROCKFALL_GROUP) @binding(3) var<storage> rockfall_bodies: array<RockfallBody>;

// Uses binding 3.
fn rockfall_is_alive(slot: u32) -> bool {
    return slot < arrayLength(&rockfall_bodies) && rockfall_bodies[slot].kind != ROCKFALL_EMPTY;
}

fn rockfall_rotate(rotation: vec4f, vector: vec3f) -> vec3f {
    return vector + 2.0 * cross(rotation.xyz, cross(rotation.xyz, vector) + rotation.w * vector);
}

// From the body's axes to the world's.
fn rockfall_to_world(pose: RockfallPose, point: vec3f) -> vec3f {
    return pose.position + rockfall_rotate(pose.rotation, point);
}

fn rockfall_to_local(pose: RockfallPose, point: vec3f) -> vec3f {
    return rockfall_rotate(vec4(-pose.rotation.xyz, pose.rotation.w), point - pose.position);
}

// The pose `share` of the way through the last step. Uses bindings 0 and 1.
fn rockfall_blended_pose(slot: u32, share: f32) -> RockfallPose {
    let before = rockfall_previous_poses[slot];
    let after = rockfall_poses[slot];
    let nearer = select(after.rotation, -after.rotation, dot(before.rotation, after.rotation) < 0.0);
    return RockfallPose(
        mix(before.position, after.position, share),
        normalize(mix(before.rotation, nearer, share)),
    );
}

// In the world. Uses bindings 0 and 3.
fn rockfall_center_of_mass(slot: u32) -> vec3f {
    return rockfall_to_world(rockfall_poses[slot], rockfall_bodies[slot].center_of_mass);
}

// The body's velocity at a point in the world. Uses bindings 0, 2 and 3.
fn rockfall_velocity_at(slot: u32, point: vec3f) -> vec3f {
    let velocity = rockfall_velocities[slot];
    return velocity.linear + cross(velocity.angular, point - rockfall_center_of_mass(slot));
}
