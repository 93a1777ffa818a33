//! A constraint's Jacobian at the top of a substep, a batch at a time. The twin of wgsl/jacobian.wgsl,
//! which explains it.

use fearless_simd::prelude::*;

use super::angles::angles;
use super::block::{Block, SpatialVector};
use super::group::prefetch_ahead;
use super::lanes::{Floats, Mask, Slots, Vector, splat};
use super::matrices::{Rotation, Tensor, Triad};
use super::shared::{Motions, Poses, Responses, Shared};
use super::solver_body::{SolverBody, has, quad};
use crate::islands::JacobiRow;
use crate::joints::Constraint;

/// One of a constraint's two frames, and the body that carries it.
#[derive(Clone, Copy)]
pub(super) struct Side<S: Simd> {
    pub solver_body: SolverBody<S>,
    solved: Mask<S>,
    /// Whether any lane has a kinematic body here.
    driven: bool,
    pub gyroscopic: Mask<S>,
    pub arm: Vector<S>,
    rotation: Rotation<S>,
    /// Of the split body, in its own axes.
    pub response: Responses<S>,
}

/// A side as it stands, in world axes.
struct Posed<S: Simd> {
    travel: Vector<S>,
    arm: Vector<S>,
    rotation: Rotation<S>,
}

impl<S: Simd> Side<S> {
    pub fn blank(simd: S) -> Self {
        let (arm, none) = (Vector::splat(simd, [0.0; 3]), Mask::<S>::splat(simd, false));
        let (rotation, response) = (Rotation::identity(simd), Responses::zero(simd));
        Self {
            solver_body: SolverBody::blank(simd),
            solved: none,
            driven: false,
            gyroscopic: none,
            arm,
            rotation,
            response,
        }
    }

    #[inline(always)]
    pub fn load(
        flags: Floats<S>,
        constraints: (&Slots, usize),
        end: usize,
        plan: &[JacobiRow],
        shared: &Shared,
        h: f32,
    ) -> Self {
        let simd = flags.token();
        let (solver_body, arm) = SolverBody::<S>::load(flags, constraints, end, plan, shared);
        let (axis, w) = Vector::<S>::split(shared.constraints.gather(
            simd,
            constraints.0,
            quad::ENDS + 2 * end + 1,
        ));
        let (_, linear) = shared.dynamics(simd, &solver_body.bodies, 1);
        let (_, gyroscopic) = shared.dynamics(simd, &solver_body.bodies, 2);
        let (moments, _) = shared.dynamics(simd, &solver_body.bodies, 3);
        let (products, _) = shared.dynamics(simd, &solver_body.bodies, 4);
        let mut response =
            Responses { linear, angular: Tensor { moments, products } }.scaled(splat(simd, h));
        let links = gyroscopic.simd_lt(0.0);
        if links.any_true() {
            let Tensor { moments, products } =
                Responses::load(simd, &shared.responses, &solver_body.bodies).angular;
            response.angular.moments = Vector::select(links, moments, response.angular.moments);
            response.angular.products = Vector::select(links, products, response.angular.products);
        }
        let solved = has::<S>(flags, Constraint::SOLVED << end);
        Self {
            solver_body,
            solved,
            driven: (has::<S>(flags, Constraint::PRESENT << end) & !solved).any_true(),
            gyroscopic: gyroscopic.simd_gt(0.0) & solver_body.split.simd_gt(0.0),
            arm,
            rotation: Rotation { axis, w },
            response: response.scaled(solver_body.split),
        }
    }

    #[inline(always)]
    fn pose(&self, motion: &Motions<S>, shared: &Shared, time: f32) -> Posed<S> {
        let (simd, time) = (self.arm.x.token(), splat(self.arm.x.token(), time));
        let Poses { rotation, travel } = Poses::load(simd, &shared.poses, &self.solver_body.bodies);
        let driven = if self.driven {
            Rotation::exp(motion.angular * time)
        } else {
            Rotation::identity(simd)
        };
        let rotation = Rotation::select(self.solved, rotation, driven);
        let travel = Vector::select(self.solved, travel, motion.linear * time);
        Posed { travel, arm: rotation.turn(self.arm), rotation: rotation.after(self.rotation) }
    }

    /// The response of the body as it is now turned.
    #[inline(always)]
    pub fn response(&self, shared: &Shared) -> Responses<S> {
        if self.gyroscopic.all_false() {
            return self.response;
        }
        let pose = Poses::load(self.arm.x.token(), &shared.poses, &self.solver_body.bodies);
        let (own, turned) = (self.response.angular, self.response.angular.turned(pose.rotation));
        let moments = Vector::select(self.gyroscopic, turned.moments, own.moments);
        let products = Vector::select(self.gyroscopic, turned.products, own.products);
        Responses { angular: Tensor { moments, products }, ..self.response }
    }
}

/// What does not change within a step, of what a Jacobian is made from.
#[derive(Clone, Copy)]
pub(super) struct Setup<S: Simd> {
    pub sides: [Side<S>; 2],
    pub offset: Vector<S>,
    /// As in `Constraint`, if any lane is assembling.
    pub drift: Option<Vector<S>>,
    /// Whether any lane has the flag `TURNS`.
    pub turns: bool,
    /// Whether any lane moves a body whose moments of inertia differ.
    pub tumbles: bool,
    pub assembling: Mask<S>,
    pub cardan: Mask<S>,
    pub locks_angles: Mask<S>,
}

#[derive(Clone, Copy)]
pub(super) struct Jacobian<S: Simd> {
    /// The first frame's axes, along which the linear coordinates run.
    pub axes: Triad<S>,
    /// From each mass centre to the second frame.
    pub arms: [Vector<S>; 2],
    pub responses: [Responses<S>; 2],
    pub block: Block<S>,
    /// What the curvature of the coordinates adds to their rates over the substep.
    pub curve: SpatialVector<S>,
    /// The part of that which comes from tumbling.
    pub tumble: SpatialVector<S>,
    pub values: SpatialVector<S>,
    /// The directions of the angular rows.
    pub basis: Triad<S>,
    /// The rates of the three angles, in terms of those rows.
    pub angle_rows: Triad<S>,
    /// The second frame in the first.
    pub turn: Rotation<S>,
}

impl<S: Simd> Jacobian<S> {
    pub fn blank(simd: S) -> Self {
        let (spatial, triad) = (SpatialVector::zero(simd), Triad::identity(simd));
        Self {
            axes: triad,
            arms: [spatial.linear; 2],
            responses: [Responses::zero(simd); 2],
            block: Block::blank(simd),
            curve: spatial,
            tumble: spatial,
            values: spatial,
            basis: triad,
            angle_rows: triad,
            turn: Rotation::identity(simd),
        }
    }

    /// Takes the bodies as they stand `time` into the step.
    #[inline(always)]
    pub fn take(&mut self, setup: &Setup<S>, pair: &[Motions<S>; 2], shared: &Shared, time: f32) {
        let (a, b) = (
            setup.sides[0].pose(&pair[0], shared, time),
            setup.sides[1].pose(&pair[1], shared, time),
        );
        let mut centres = setup.offset + (b.travel - a.travel);
        if let Some(drift) = setup.drift {
            centres = centres.plus(drift, splat(drift.x.token(), -time));
        }
        let reach = centres + b.arm;
        (self.axes, self.arms) = (a.rotation.axes(), [reach, b.arm]);
        self.values.linear = self.axes.along(reach - a.arm);

        if !setup.turns {
            return;
        }

        self.turn = a.rotation.inverse().after(b.rotation);
        let (values, rows) = angles(self.turn, setup.cardan, self.values.angular);
        let identity = Triad::identity(reach.x.token());
        let Triad([x, y, z]) = Triad::select(setup.locks_angles, rows, identity);
        self.basis = Triad([self.axes.mix(x), self.axes.mix(y), self.axes.mix(z)]);
        (self.values.angular, self.angle_rows) =
            (values, Triad::select(setup.locks_angles, identity, rows));
    }

    /// Works out `curve` from the velocities before the warm start.
    #[inline(always)]
    pub fn bend(&mut self, setup: &Setup<S>, pair: &[Motions<S>; 2], h: f32) {
        let (spin_a, spin_b, half) = (pair[0].angular, pair[1].angular, half_substep(pair, h));
        let (swept_a, swept_b) = (spin_a.cross(self.arms[0]), spin_b.cross(self.arms[1]));
        let drift = (pair[1].linear - pair[0].linear) + (swept_b - swept_a);
        self.curve.linear =
            self.axes.along(spin_b.cross(swept_b) - spin_a.cross(swept_a + drift + drift)) * half;
        if let Some(drift) = setup.drift {
            self.curve.linear =
                self.curve.linear + self.axes.along(spin_a.cross(drift + drift) * half - drift);
        }
        if setup.turns {
            let (rates, mut bend) =
                (self.basis.along(spin_b - spin_a), self.basis.along(spin_b.cross(spin_a)));
            bend.x = setup.cardan.select(bend.x - rates.y * rates.z, bend.x);
            self.curve.angular = bend * half;
        }
        if setup.tumbles {
            self.allow_for_tumbling(setup, pair, half);
        }
    }

    /// Takes the bodies' inertia as they are now turned, and factors the block.
    #[inline(always)]
    pub fn weigh(&mut self, setup: &Setup<S>, locks: &SpatialVector<S>, shared: &Shared) {
        let (a, b) = (setup.sides[0].response(shared), setup.sides[1].response(shared));
        self.responses = [a, b];
        let (turns_a, turns_b) =
            (self.axes.crossed_by(self.arms[0]), self.axes.crossed_by(self.arms[1]));
        let (spins_a, spins_b) = (turns_a.through(a.angular), turns_b.through(b.angular));
        let (of_a, of_b) =
            (Tensor::between(&turns_a, &spins_a), Tensor::between(&turns_b, &spins_b));
        let linear = a.linear + b.linear;
        let moments = of_a.moments + of_b.moments + Vector { x: linear, y: linear, z: linear };
        self.block.linear = Tensor { moments, products: of_a.products + of_b.products };
        if setup.turns {
            let (Triad([x, y, z]), Triad(of_a), Triad(of_b)) = (self.basis, spins_a, spins_b);
            let spins = Triad([of_a[0] + of_b[0], of_a[1] + of_b[1], of_a[2] + of_b[2]]);
            self.block.mixed = Triad([spins.along(x), spins.along(y), spins.along(z)]);
            let (moments, products) =
                (a.angular.moments + b.angular.moments, a.angular.products + b.angular.products);
            self.block.angular =
                Tensor::between(&self.basis, &self.basis.through(Tensor { moments, products }));
        }
        self.block.factor(locks, setup.turns);
    }

    #[inline(always)]
    fn allow_for_tumbling(&mut self, setup: &Setup<S>, pair: &[Motions<S>; 2], half: Floats<S>) {
        let mut changes = [Vector::splat(half.token(), [0.0; 3]); 2];
        for (side, change) in changes.iter_mut().enumerate() {
            let (tensor, spin) = (self.responses[side].angular, pair[side].angular);
            let tensor =
                tensor.scaled((tensor.moments.x + tensor.moments.y + tensor.moments.z).recip());
            let rate = tensor.times(tensor.inverse().times(spin).cross(spin));
            *change = Vector::select(setup.sides[side].gyroscopic, rate * half, *change);
        }
        self.tumble.linear =
            self.axes.along(changes[1].cross(self.arms[1]) - changes[0].cross(self.arms[0]));
        self.tumble.angular = self.basis.along(changes[1] - changes[0]);
        self.curve.add(&self.tumble, splat(half.token(), 1.0), setup.turns);
    }

    /// Fetches what the sweeps of a constraint that does not turn read.
    #[inline(always)]
    pub fn prefetch_ahead<B>(&self) {
        prefetch_ahead::<B, _>(&self.axes);
        prefetch_ahead::<B, _>(&self.arms);
        prefetch_ahead::<B, _>(&self.responses);
        prefetch_ahead::<B, _>(&self.curve.linear);
        self.block.prefetch_ahead::<B>();
    }

    /// The mean rate of each coordinate over the substep, at these velocities.
    #[inline(always)]
    pub fn rates(&self, pair: &[Motions<S>; 2], turns: bool) -> SpatialVector<S> {
        let mut rates = self.present_rates(pair, turns);
        rates.linear = rates.linear + self.curve.linear;
        if turns {
            rates.angular = rates.angular + self.curve.angular;
        }
        rates
    }

    /// The rates of the coordinates at this instant, without their curvature.
    #[inline(always)]
    pub fn present_rates(&self, [a, b]: &[Motions<S>; 2], turns: bool) -> SpatialVector<S> {
        let drift =
            (b.linear - a.linear) + (b.angular.cross(self.arms[1]) - a.angular.cross(self.arms[0]));
        let mut rates = SpatialVector::zero(drift.x.token());
        rates.linear = self.axes.along(drift);
        if turns {
            rates.angular = self.basis.along(b.angular - a.angular);
        }
        rates
    }

    /// The force and the torque, in world axes, of `forces` along the coordinates.
    #[inline(always)]
    pub fn wrench(&self, forces: &SpatialVector<S>, turns: bool) -> SpatialVector<S> {
        let angular = if turns {
            self.basis.mix(forces.angular)
        } else {
            Vector::splat(forces.linear.x.token(), [0.0; 3])
        };
        SpatialVector { linear: self.axes.mix(forces.linear), angular }
    }

    /// Applies `wrench` to B at its anchor, and the opposite to A.
    #[inline(always)]
    pub fn apply(&self, [a, b]: &mut [Motions<S>; 2], wrench: &SpatialVector<S>) {
        let ([response_a, response_b], force) = (&self.responses, wrench.linear);
        a.linear = a.linear.plus(force, -response_a.linear);
        a.angular =
            a.angular - response_a.angular.times(self.arms[0].cross(force) + wrench.angular);
        b.linear = b.linear.plus(force, response_b.linear);
        b.angular =
            b.angular + response_b.angular.times(self.arms[1].cross(force) + wrench.angular);
    }
}

#[inline(always)]
fn half_substep<S: Simd>([a, b]: &[Motions<S>; 2], h: f32) -> Floats<S> {
    ((a.angular.dot(a.angular) + b.angular.dot(b.angular)) * (h * h)).max(1.0).recip() * (0.5 * h)
}
