//! The axes in which a batch of contact rows is solved: the normal and two tangents, at the centre
//! of friction.
//!
//! A row sees only six speeds of its two bodies. A sweep takes those once, solves all its points and
//! its friction among them, and applies the six changes of force to the bodies once. That is the
//! arithmetic of wgsl/contact.wgsl in another order, with far fewer operations that wait for each
//! other.

use fearless_simd::prelude::*;

use crate::solver::cpu::lanes::{Floats, Vector};
use crate::solver::cpu::matrices::{Tensor, Triad};
use crate::solver::cpu::shared::{Motions, Responses};

/// The six speeds of B against A, or six forces on B.
#[derive(Clone, Copy)]
pub(super) struct Local<S: Simd> {
    /// What the points work on: along the normal, and about each tangent.
    pub press: Vector<S>,
    /// What friction works on: along each tangent, and about the normal.
    pub grip: Vector<S>,
}

#[derive(Clone, Copy)]
pub(super) struct ContactFrame<S: Simd> {
    pub normal: Vector<S>,
    tangent: Vector<S>,
    /// From each mass centre to the centre of friction.
    pub arms: [Vector<S>; 2],
}

/// The local speeds that unit local forces give.
pub(super) struct LocalResponse<S: Simd> {
    pub press: Tensor<S>,
    pub grip: Tensor<S>,
    /// For each speed of `grip`, what the forces of `press` give it.
    pub across: Triad<S>,
}

impl<S: Simd> ContactFrame<S> {
    #[inline(always)]
    pub fn new(normal: Vector<S>, arms: [Vector<S>; 2]) -> Self {
        Self { normal, tangent: normal.perpendicular(), arms }
    }

    #[inline(always)]
    fn axes(&self) -> [Vector<S>; 3] {
        [self.normal, self.tangent, self.normal.cross(self.tangent)]
    }

    /// The parts of `vector` along the two tangents.
    #[inline(always)]
    pub fn flatten(&self, vector: Vector<S>) -> [Floats<S>; 2] {
        let [_, first, second] = self.axes();
        [first.dot(vector), second.dot(vector)]
    }

    /// The vector that has these parts along the tangents.
    #[inline(always)]
    pub fn raise(&self, [x, y]: [Floats<S>; 2]) -> Vector<S> {
        let [_, first, second] = self.axes();
        (first * x).plus(second, y)
    }

    /// The torques about the tangents of a unit normal force at the `arm` of B.
    #[inline(always)]
    pub fn tilts(&self, arm: Vector<S>) -> [Floats<S>; 2] {
        let [x, y] = self.flatten(arm - self.arms[1]);
        [y, -x]
    }

    #[inline(always)]
    pub fn speeds(&self, [a, b]: &[Motions<S>; 2]) -> Local<S> {
        let [normal, first, second] = self.axes();
        let linear = b.linear.plus_cross(b.angular, self.arms[1])
            - a.linear.plus_cross(a.angular, self.arms[0]);
        let spin = b.angular - a.angular;
        Local {
            press: Vector { x: normal.dot(linear), y: first.dot(spin), z: second.dot(spin) },
            grip: Vector { x: first.dot(linear), y: second.dot(linear), z: normal.dot(spin) },
        }
    }

    /// The force on B in world axes, and its torques on A and B.
    #[inline(always)]
    pub fn wrench(&self, Local { press, grip }: Local<S>) -> Wrench<S> {
        let [normal, first, second] = self.axes();
        let force = (normal * press.x).plus(first, grip.x).plus(second, grip.y);
        let couple = (first * press.y).plus(second, press.z).plus(normal, grip.z);
        let torques =
            [couple.plus_cross(self.arms[0], force), couple.plus_cross(self.arms[1], force)];
        Wrench { force, torques }
    }

    #[inline(always)]
    pub fn response(&self, [a, b]: &[Responses<S>; 2]) -> LocalResponse<S> {
        let axes = Triad(self.axes());
        let (turns_a, turns_b) = (axes.crossed_by(self.arms[0]), axes.crossed_by(self.arms[1]));
        let (spins_a, spins_b) = (turns_a.through(a.angular), turns_b.through(b.angular));
        let linear = a.linear + b.linear;
        let along = Tensor::between(&turns_a, &spins_a) + Tensor::between(&turns_b, &spins_b);
        let moments = along.moments + Vector { x: linear, y: linear, z: linear };
        let about = Tensor::between(&axes, &axes.through(a.angular + b.angular));
        // The spin about each axis that a force along the normal gives, and one along each tangent.
        let of_normal = axes.along(spins_a.0[0] + spins_b.0[0]);
        let of_first = axes.along(spins_a.0[1] + spins_b.0[1]);
        let of_second = axes.along(spins_a.0[2] + spins_b.0[2]);
        LocalResponse {
            press: Tensor {
                moments: Vector { x: moments.x, y: about.moments.y, z: about.moments.z },
                products: Vector { x: of_normal.y, y: of_normal.z, z: about.products.z },
            },
            grip: Tensor {
                moments: Vector { x: moments.y, y: moments.z, z: about.moments.x },
                products: Vector { x: along.products.z, y: of_first.x, z: of_second.x },
            },
            across: Triad([
                Vector { x: along.products.x, y: of_first.y, z: of_first.z },
                Vector { x: along.products.y, y: of_second.y, z: of_second.z },
                Vector { x: of_normal.x, y: about.products.x, z: about.products.y },
            ]),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Wrench<S: Simd> {
    force: Vector<S>,
    torques: [Vector<S>; 2],
}

impl<S: Simd> Wrench<S> {
    #[inline(always)]
    pub fn less(self, other: Self) -> Self {
        let torques = [self.torques[0] - other.torques[0], self.torques[1] - other.torques[1]];
        Self { force: self.force - other.force, torques }
    }

    /// Applies it to B, and its opposite to A.
    #[inline(always)]
    pub fn apply(self, [a, b]: &mut [Motions<S>; 2], [of_a, of_b]: &[Responses<S>; 2]) {
        a.linear = a.linear.plus(self.force, -of_a.linear);
        a.angular = a.angular - of_a.angular.times(self.torques[0]);
        b.linear = b.linear.plus(self.force, of_b.linear);
        b.angular = b.angular + of_b.angular.times(self.torques[1]);
    }
}
