//! A floating tree's angular momentum. The twin of wgsl/tree/momentum.wgsl, which explains it.

use fearless_simd::prelude::*;

use super::algebra::{Tensor, Vector};
use super::energy::shed;
use super::node::{Carrier, Node};
use super::rotation::Rotation;
use super::spatial::{Operator, SpatialVector};
use super::width::{Lanes, Mask, only};
use crate::tuning::SLIMMEST_TREE;

impl<F: Lanes> Node<F> {
    /// From the base's mass centre at the top of the division, or from a floating root's.
    #[inline(always)]
    pub fn position(&self) -> Vector<F> {
        self.home + self.own.travel
    }
}

/// The angular momentum that a tree should have.
#[derive(Clone, Copy)]
pub(super) struct Momentum<F: Lanes> {
    pub angular: Vector<F>,
    /// Where it floats, and nothing has pushed it.
    pub is_known: Mask<F>,
}

/// A tree as one body, about its mass centre.
pub(super) struct Whole<F> {
    centre: Vector<F>,
    velocity: Vector<F>,
    inertia: Tensor<F>,
    pub momentum: Vector<F>,
}

impl<F: Lanes> Whole<F> {
    /// `mass` is the sum of the links' masses.
    #[inline(never)]
    pub fn of(nodes: &[Node<F>], mass: F) -> Self {
        let simd = mass.token();
        simd.vectorize(
            #[inline(always)]
            || {
                let (zero, root) = (Vector::zero(simd), nodes[0].own.velocity.linear);
                let mut centre = zero;
                for node in nodes {
                    centre = centre.plus(node.position(), node.mass);
                }
                let centre = centre * mass.recip();
                let (mut inertia, mut moving, mut momentum) = (Tensor::diagonal(zero), zero, zero);
                for node in nodes {
                    let (arm, own) =
                        (node.position() - centre, node.tensor.turned(node.own.rotation.axes()));
                    let SpatialVector { linear, angular } = node.own.velocity;
                    let relative = (linear - root) * node.mass;
                    moving += relative;
                    inertia = inertia.plus(Operator::rigid(node.mass, own, arm).angular);
                    momentum += own.times(angular).plus_cross(arm, relative);
                }
                Self { centre, velocity: root.plus(moving, mass.recip()), inertia, momentum }
            },
        )
    }
}

/// In these `lanes`, adds the rigid spin that gives the tree its `momentum`, if that is known. Then
/// takes the `excess` of energy, with what that spin added, out of the motion of its joints.
#[inline(never)]
pub(super) fn settle<F: Lanes>(
    nodes: &mut [Node<F>],
    (mass, momentum): (F, &Momentum<F>),
    excess: F,
    lanes: Mask<F>,
) {
    let (simd, whole) = (mass.token(), Whole::of(nodes, mass));
    simd.vectorize(
        #[inline(always)]
        || {
            let padding = whole.inertia.trace() * SLIMMEST_TREE;
            let ease = whole.inertia.plus(Tensor::diagonal(Vector::all(padding))).inverse();
            let momentum = Vector::select(momentum.is_known, momentum.angular, whole.momentum);
            let (angular, spin) =
                (ease.times(momentum - whole.momentum).only(lanes), ease.times(momentum));
            for node in &mut *nodes {
                let arm = node.position() - whole.centre;
                node.own.velocity += SpatialVector { linear: angular.cross(arm), angular };
            }
            let added = angular.dot(whole.momentum) + whole.inertia.form(angular) * 0.5;
            let velocity = SpatialVector { linear: whole.velocity, angular: spin };
            let rigid =
                Carrier { rotation: Rotation::identity(simd), travel: whole.centre, velocity };
            shed(nodes, &rigid, only(lanes, excess + added), padding * spin.square() * 0.5, 0.0);
        },
    )
}
