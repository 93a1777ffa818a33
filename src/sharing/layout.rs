//! What the application sees of a slot. wgsl/embed/bodies.wgsl has the same structs.

use bytemuck::{Pod, Zeroable};
use glam::{Vec3, Vec3A};

use crate::bodies::{Bodies, BodyHandle, BodyKind};
use crate::geometry::ShapeKind;

impl BodyHandle {
    /// The body's index in the [mirror](super::Mirror) and in the GPU buffers. It holds for the
    /// body's life, after which another may take it.
    pub fn slot(self) -> usize {
        self.slot as usize
    }
}

/// Where a body is: 32 bytes.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Pose {
    /// Its shape's origin.
    pub position: [f32; 3],
    padding: u32,
    /// A unit quaternion, `[x, y, z, w]`.
    pub rotation: [f32; 4],
}

impl Pose {
    pub(super) const EMPTY: Self =
        Self { position: [0.0; 3], padding: 0, rotation: [0.0, 0.0, 0.0, 1.0] };

    pub(super) fn of(slot: u32, bodies: &Bodies) -> Self {
        let state = &bodies.states[slot as usize];
        let position = bodies.fixtures[slot as usize].origin(state).as_vec3().into();
        Self { position, padding: 0, rotation: state.dynamics.rotation.into() }
    }

    /// The pose that is `share` of the way to `next`, turning the shorter way.
    #[allow(clippy::disallowed_types, clippy::disallowed_methods, reason = "it is only drawn")]
    pub fn blend(&self, next: &Self, share: f32) -> Self {
        let position = Vec3::from(self.position).lerp(next.position.into(), share);
        let rotation = glam::Quat::from_array(self.rotation)
            .lerp(glam::Quat::from_array(next.rotation), share);
        Self { position: position.into(), padding: 0, rotation: rotation.into() }
    }
}

/// How a body moves, in world axes: 32 bytes.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Velocity {
    /// Of its mass centre.
    pub linear: [f32; 3],
    /// 1 if it slept through the last step and was not edited since, else 0.
    pub asleep: u32,
    /// In radians per second.
    pub angular: [f32; 3],
    padding: u32,
}

impl Velocity {
    pub(super) fn of(slot: u32, bodies: &Bodies) -> Self {
        let dynamics = &bodies.states[slot as usize].dynamics;
        let asleep = bodies.is_asleep(slot);
        let (linear, angular) = (dynamics.linear.into(), dynamics.angular.into());
        Self { linear, asleep: asleep.into(), angular, padding: 0 }
    }
}

/// What no step changes of a body: 64 bytes, all 0 in an empty slot.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C)]
#[non_exhaustive]
pub struct BodyInfo {
    /// Half the size of the shape's bounding box, in its own axes. For a plane, its normal.
    pub half_size: [f32; 3],
    /// 1 sphere, 2 box, 3 capsule, 4 cylinder, 5 cone, 6 plane, 7 hull, 8 compound, 9 mesh,
    /// 10 height field.
    pub shape: u32,
    /// The middle of that box, in the same axes.
    pub middle: [f32; 3],
    /// 0 for an empty slot, 1 static, 2 kinematic, 3 dynamic, 4 passive.
    pub kind: u32,
    /// In the same axes.
    pub center_of_mass: [f32; 3],
    /// 0 unless the body is dynamic or passive.
    pub inverse_mass: f32,
    /// The low and high halves of its tag.
    pub tag: [u32; 2],
    /// The high half of its handle's [bits](BodyHandle::to_bits). The slot is the low half.
    pub generation: u32,
    /// 1 for a sensor, else 0.
    pub sensor: u32,
}

impl BodyInfo {
    /// Whether the slot holds a body.
    pub fn is_alive(&self) -> bool {
        self.kind != 0
    }

    pub(super) fn of(slot: u32, bodies: &Bodies) -> Self {
        let (fixture, record) = (&bodies.fixtures[slot as usize], &bodies.records[slot as usize]);
        let [low, high] = match *fixture.shape.kind() {
            ShapeKind::Plane { normal } => [-Vec3A::from(normal), normal.into()],
            _ => fixture.shape.extent(crate::portable::Quat::IDENTITY),
        };
        Self {
            half_size: ((high - low) / 2.0).into(),
            shape: match fixture.shape.kind() {
                ShapeKind::Sphere { .. } => 1,
                ShapeKind::Cuboid { .. } => 2,
                ShapeKind::Capsule { .. } => 3,
                ShapeKind::Cylinder { .. } => 4,
                ShapeKind::Cone { .. } => 5,
                ShapeKind::Plane { .. } => 6,
                ShapeKind::Hull(_) => 7,
                ShapeKind::Compound(_) => 8,
                ShapeKind::Mesh(_) => 9,
                ShapeKind::HeightField(_) => 10,
            },
            middle: ((high + low) / 2.0).into(),
            kind: match fixture.kind {
                BodyKind::Static => 1,
                BodyKind::Kinematic => 2,
                BodyKind::Dynamic => 3,
                BodyKind::Passive => 4,
            },
            center_of_mass: fixture.center_of_mass.into(),
            inverse_mass: bodies.states[slot as usize].dynamics.inverse_mass,
            tag: [record.tag as u32, (record.tag >> 32) as u32],
            generation: record.generation,
            sensor: fixture.sensor.into(),
        }
    }
}
