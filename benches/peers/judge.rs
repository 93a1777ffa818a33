//! One measure of every engine's errors, from its poses alone.

use std::collections::HashMap;

use glam::{DVec3, Quat};
use rockfall::{Axis, Backend, JointKind, World};

use crate::{Engine, Pose, Result};

/// A joint that holds two points together, as every engine is given it.
pub struct Socket {
    /// Places in the order of the starting world's bodies.
    pub bodies: [usize; 2],
    /// In each body's own axes.
    pub anchors: [[f32; 3]; 2],
    /// `None` for an ordinary ball joint.
    pub reduced: Option<Reduced>,
}

/// The rest of a reduced ball joint or hinge.
pub struct Reduced {
    pub is_hinge: bool,
    /// Of the frames, in each body's own axes.
    pub rotations: [[f32; 4]; 2],
    pub twist: Option<[f32; 2]>,
    pub cone: Option<f32>,
    pub friction: f32,
}

pub fn sockets(start: &World) -> Result<Vec<Socket>> {
    let places: HashMap<_, _> = start.bodies().map(|body| body.handle()).zip(0..).collect();
    let socket = |joint: rockfall::JointRef| {
        let is_hinge = joint.kind() == JointKind::Hinge && joint.is_in_tree();
        let found = (joint.bodies(), joint.local_anchors(), joint.world_frames());
        let (([Some(first), Some(second)], Some(anchors), Some(frames)), true) =
            (found, is_hinge || joint.kind() == JointKind::Ball)
        else {
            return Err(
                "the peers take only ball joints and reduced hinges between two bodies".into()
            );
        };
        let local = |body, side: usize| -> Result<[f32; 4]> {
            let turn = Quat::from_array(start.body(body)?.rotation());
            Ok((turn.inverse() * Quat::from_array(frames[side].1)).into())
        };
        let rules = serde_json::to_value(joint.to_joint().freedom(Axis::Twist))?;
        let reduced = Reduced {
            is_hinge,
            rotations: [local(first, 0)?, local(second, 1)?],
            twist: joint.limits_on(Axis::Twist),
            cone: joint.cone(),
            friction: rules["friction"].as_f64().unwrap_or(0.0) as f32,
        };
        Ok(Socket {
            bodies: [places[&first], places[&second]],
            anchors: anchors.map(|anchor| anchor.map(|component| component as f32)),
            reduced: joint.is_in_tree().then_some(reduced),
        })
    };
    start.joints().map(socket).collect()
}

/// The one error by which a kind of scene is compared.
#[derive(Clone, Copy, PartialEq)]
pub enum Measure {
    Drift,
    Overlap,
    Gap,
}

impl Measure {
    /// A scene without ordinary joints is a stack if nothing in it falls at the start, and else a pile.
    pub fn of(start: &World, sockets: &[Socket], threads: u32) -> Result<Self> {
        const STEPS: u32 = 30;
        if sockets.iter().any(|socket| socket.reduced.is_none()) {
            return Ok(Self::Gap);
        }
        let mut world = crate::native::copy(start, Backend::Cpu, None, threads, None)?;
        (0..STEPS).try_for_each(|_| world.step())?;
        let gravity = f64::from(glam::Vec3::from(start.settings().gravity).length());
        let fall = gravity * (f64::from(STEPS) * start.settings().dt).powi(2) / 2.0;
        let stands = drift(start, &Engine::poses(&world)) < 0.8 * fall;
        Ok(if stands { Self::Drift } else { Self::Overlap })
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Drift => "drift",
            Self::Overlap => "the 99th percentile of overlap",
            Self::Gap => "the worst joint gap",
        }
    }
}

/// The farthest apart that a joint's two anchors are.
pub fn gap(sockets: &[Socket], poses: &[Pose]) -> f64 {
    let gap_of = |socket: &Socket| {
        let [first, second] = [0, 1].map(|side| {
            let pose = &poses[socket.bodies[side]];
            let arm = Quat::from_array(pose.rotation) * glam::Vec3::from(socket.anchors[side]);
            DVec3::from(pose.position) + arm.as_dvec3()
        });
        first.distance(second)
    };
    sockets.iter().map(gap_of).fold(0.0, f64::max)
}

/// The farthest that a body is from where it started.
pub fn drift(start: &World, poses: &[Pose]) -> f64 {
    let places = start.bodies().map(|body| DVec3::from(body.precise_position()));
    places.zip(poses).map(|(place, pose)| place.distance(pose.position.into())).fold(0.0, f64::max)
}

/// The mean distance between the bodies' places at two times. It is not finite if a place is not.
pub fn travel(before: &[Pose], after: &[Pose]) -> f64 {
    let distance = |(a, b): (&Pose, &Pose)| DVec3::from(a.position).distance(b.position.into());
    before.iter().zip(after).map(distance).sum::<f64>() / before.len() as f64
}

/// The 99th percentile and the deepest of the overlaps that no joint allows.
pub fn penetration(start: &World, poses: &[Pose]) -> Result<[f32; 2]> {
    let mut world = World::new(start.settings().clone())?;
    for (body, pose) in start.bodies().zip(poses) {
        world.add(body.to_body().at_precise(pose.position).rotation(pose.rotation))?;
    }
    crate::native::copy_joints(start, &mut world)?;
    let depths = world.penetrations()?;
    Ok([99, 100].map(|percent| {
        depths.get(depths.len().saturating_sub(1) * percent / 100).copied().unwrap_or(0.0)
    }))
}
