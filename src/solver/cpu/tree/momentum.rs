//! A floating tree's angular momentum. The twin of wgsl/tree/momentum.wgsl, which explains it.

use glam::{Mat3A, Quat, Vec3, Vec3A};

use super::energy::shed;
use super::node::{Carrier, Node};
use super::spatial::{Operator, SpatialVector, inverse_tensor, tensor, trace};
use crate::tuning::SLIMMEST_TREE;

impl Node {
    /// From the base's mass centre at the top of the division, or from a floating root's.
    pub fn position(&self) -> Vec3A {
        self.home + self.own.travel
    }

    fn turned_inertia(&self) -> Mat3A {
        let axes = Mat3A::from_quat(self.own.rotation);
        axes * tensor(self.link.moments, self.link.products) * axes.transpose()
    }
}

/// A tree as one body, about its mass centre.
pub(super) struct Whole {
    centre: Vec3A,
    velocity: Vec3A,
    inertia: Mat3A,
    pub momentum: Vec3A,
}

impl Whole {
    pub fn of(nodes: &[Node]) -> Self {
        let weighed = nodes.iter().map(|node| node.position().extend(1.0) * node.link.mass);
        let sum: glam::Vec4 = weighed.sum();
        let centre = Vec3A::from_vec4(sum) / sum.w;
        let mut whole = Self {
            centre,
            velocity: nodes[0].own.velocity.linear,
            inertia: Mat3A::ZERO,
            momentum: Vec3A::ZERO,
        };
        for node in nodes {
            let (arm, inertia) = (node.position() - centre, node.turned_inertia());
            let SpatialVector { linear, angular } = node.own.velocity;
            let relative = linear - nodes[0].own.velocity.linear;
            whole.velocity += relative * (node.link.mass / sum.w);
            whole.inertia += Operator::rigid(node.link.mass, inertia, arm).angular;
            whole.momentum += inertia * angular + arm.cross(relative * node.link.mass);
        }
        whole
    }
}

/// Adds the rigid spin that gives the tree this angular `momentum`, if that is known. Then takes
/// the `excess` of energy, with what that spin added, out of the motion of its joints.
pub(super) fn settle(nodes: &mut [Node], momentum: Option<Vec3A>, excess: f32) {
    let whole = Whole::of(nodes);
    let padding = SLIMMEST_TREE * trace(&whole.inertia);
    let ease = inverse_tensor(&(whole.inertia + Mat3A::from_diagonal(Vec3::splat(padding))));
    let momentum = momentum.unwrap_or(whole.momentum);
    let (angular, spin) = (ease * (momentum - whole.momentum), ease * momentum);
    for node in nodes.iter_mut() {
        let arm = node.position() - whole.centre;
        node.own.velocity += SpatialVector { linear: angular.cross(arm), angular };
    }
    let added = angular.dot(whole.momentum + whole.inertia * angular * 0.5);
    let velocity = SpatialVector { linear: whole.velocity, angular: spin };
    let rigid = Carrier { rotation: Quat::IDENTITY, travel: whole.centre, velocity };
    shed(nodes, &rigid, excess + added, 0.5 * padding * spin.length_squared(), 0.0);
}
