//! A floating tree's angular momentum. The twin of wgsl/tree/momentum.wgsl, which explains it.

use glam::{Mat3A, Vec3, Vec3A};

use super::node::Node;
use super::spatial::{Operator, Six, inverse_tensor, tensor, trace};
use crate::tuning::SLIMMEST_TREE;

impl Node {
    fn position(&self) -> Vec3A {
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
    inertia: Mat3A,
    pub momentum: Vec3A,
}

impl Whole {
    pub fn of(nodes: &[Node]) -> Self {
        let weighed = nodes.iter().map(|node| node.position().extend(1.0) * node.link.mass);
        let sum: glam::Vec4 = weighed.sum();
        let centre = Vec3A::from_vec4(sum) / sum.w;
        let mut whole = Self { centre, inertia: Mat3A::ZERO, momentum: Vec3A::ZERO };
        for node in nodes {
            let (arm, inertia) = (node.position() - centre, node.turned_inertia());
            let Six { linear, angular } = node.own.velocity;
            let relative = linear - nodes[0].own.velocity.linear;
            whole.inertia += Operator::rigid(node.link.mass, inertia, arm).angular;
            whole.momentum += inertia * angular + arm.cross(relative * node.link.mass);
        }
        whole
    }
}

/// Adds the rigid spin that gives the tree this angular momentum.
pub(super) fn restore(nodes: &mut [Node], momentum: Vec3A) {
    let whole = Whole::of(nodes);
    let padding = Mat3A::from_diagonal(Vec3::splat(SLIMMEST_TREE * trace(&whole.inertia)));
    let angular = inverse_tensor(&(whole.inertia + padding)) * (momentum - whole.momentum);
    for node in nodes {
        let arm = node.position() - whole.centre;
        node.own.velocity += Six { linear: angular.cross(arm), angular };
    }
}
