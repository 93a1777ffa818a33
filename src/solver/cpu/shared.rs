//! The per-body arrays that all threads of a step read and write, and their lane-wide forms.

use bytemuck::{Pod, cast};
use fearless_simd::prelude::*;

use super::lanes::{Floats, Slots, Vector, gather, splat, spread};
use super::matrices::{Rotation, Tensor};
use crate::articulation::Trees;
use crate::bodies::State;
use crate::collision::Row;
use crate::crew::Disjoint;
use crate::joints::{Placements, Tie};
use crate::settings::Settings;
use crate::solver::{Motion, Outcome, Response};

/// An array that the schedule keeps free of races.
///
/// Groups share only static and kinematic bodies, which no phase writes. Within a group, a body
/// phase reaches each body through one lane, a colour holds one row per moving body, a Jacobi pass
/// writes only pushes of its own, and a level of sums writes each target once. Phases do not
/// overlap. The safe methods below rely on that, which is why the type is private to this backend.
pub(super) struct Scheduled<'a, T>(Disjoint<'a, T>);

impl<'a, T: Pod + Send + Sync> Scheduled<'a, T> {
    /// # Safety
    /// It must be used only by the phases of a valid schedule.
    pub unsafe fn new(items: &'a mut [T]) -> Self {
        Self(Disjoint::new(items))
    }

    #[inline(always)]
    pub fn get(&self, index: u32) -> T {
        // SAFETY: the schedule has no concurrent writer; see the type.
        unsafe { *self.0.get(index as usize) }
    }

    /// The same without a copy. The caller must be done with it before it writes the item.
    #[inline(always)]
    pub fn peek(&self, index: u32) -> &T {
        // SAFETY: as in `get`.
        unsafe { self.0.get(index as usize) }
    }

    /// Fetches the first `count` `vec4`s of each of these items.
    #[inline(always)]
    pub fn prefetch(&self, indices: &[u32], count: usize) {
        for &index in indices {
            // SAFETY: as in `get`.
            crate::slots::prefetch(&quads(unsafe { self.0.get(index as usize) })[..count]);
        }
    }

    #[inline(always)]
    pub fn update(&self, index: u32, change: impl FnOnce(&mut T)) {
        // SAFETY: the schedule has no concurrent reader or writer; see the type.
        change(unsafe { self.0.get_mut(index as usize) })
    }

    #[inline(always)]
    pub fn set(&self, index: u32, value: T) {
        self.update(index, |item| *item = value);
    }

    /// The `quad`th four floats of each lane's item.
    #[inline(always)]
    pub fn gather<S: Simd>(&self, simd: S, slots: &Slots, quad: usize) -> [Floats<S>; 4] {
        gather(
            simd,
            #[inline(always)]
            |lane| {
                // SAFETY: as in `get`.
                quads(unsafe { self.0.get(slots[lane] as usize) })[quad]
            },
        )
    }

    /// Writes a pair of quads for each lane whose bit is set in `lanes`.
    #[inline(always)]
    pub fn scatter<S: Simd>(&self, slots: &Slots, lanes: u32, pair: [[Floats<S>; 4]; 2]) {
        let (first, second) = (spread::<S>(pair[0]), spread::<S>(pair[1]));
        for lane in 0..Floats::<S>::LEN {
            if lanes >> lane & 1 == 1 {
                self.set(slots[lane], cast([first[lane], second[lane]]));
            }
        }
    }
}

/// `item` as the `vec4`s that a shader would load.
#[inline(always)]
fn quads<T: Pod>(item: &T) -> &[[f32; 4]] {
    bytemuck::cast_slice(std::slice::from_ref(item))
}

/// Everything that a phase can reach.
pub(super) struct Shared<'a> {
    pub states: &'a [State],
    pub rows: Scheduled<'a, Row>,
    pub ties: Scheduled<'a, Tie>,
    pub placements: Placements<'a>,
    pub trees: &'a Trees,
    /// As in the schedule.
    pub places: &'a [(u32, u32)],
    /// Kept only in groups that have joints or impacts.
    pub poses: Scheduled<'a, Pose>,
    pub motions: Scheduled<'a, Motion>,
    /// The velocities with which the bodies last advanced. In a group with joints, until they
    /// advance, those that they had before the warm start.
    pub moved: Scheduled<'a, Motion>,
    pub responses: Scheduled<'a, Response>,
    pub pushes: Scheduled<'a, Motion>,
    pub outcomes: Scheduled<'a, Outcome>,
    pub settings: &'a Settings,
}

impl Shared<'_> {
    /// The `quad`th `vec3` of each body's `Dynamics`, and the float after it.
    #[inline(always)]
    pub fn dynamics<S: Simd>(&self, simd: S, slots: &Slots, quad: usize) -> (Vector<S>, Floats<S>) {
        Vector::<S>::split(gather(
            simd,
            #[inline(always)]
            |lane| quads(&self.states[slots[lane] as usize].dynamics)[quad],
        ))
    }
}

/// A body's rotation, and its travel since the top of the step.
pub(super) type Pose = [glam::Vec4; 2];

#[derive(Clone, Copy)]
pub(super) struct Poses<S: Simd> {
    pub rotation: Rotation<S>,
    pub travel: Vector<S>,
}

impl<S: Simd> Poses<S> {
    #[inline(always)]
    pub fn load(simd: S, from: &Scheduled<Pose>, slots: &Slots) -> Self {
        let (axis, w) = Vector::<S>::split(from.gather(simd, slots, 0));
        Self {
            rotation: Rotation { axis, w },
            travel: Vector::<S>::split(from.gather(simd, slots, 1)).0,
        }
    }

    #[inline(always)]
    pub fn store(self, to: &Scheduled<Pose>, slots: &Slots, lanes: u32) {
        let Rotation { axis, w } = self.rotation;
        to.scatter::<S>(slots, lanes, [axis.join(w), self.travel.join(w)]);
    }
}

#[derive(Clone, Copy)]
pub(super) struct Motions<S: Simd> {
    pub linear: Vector<S>,
    pub error: Floats<S>,
    pub angular: Vector<S>,
    pub overlap: Floats<S>,
}

impl<S: Simd> Motions<S> {
    #[inline(always)]
    pub fn new(linear: Vector<S>, angular: Vector<S>) -> Self {
        let zero = splat(linear.x.token(), 0.0);
        Self { linear, error: zero, angular, overlap: zero }
    }

    #[inline(always)]
    pub fn zero(simd: S) -> Self {
        Self::new(Vector::splat(simd, [0.0; 3]), Vector::splat(simd, [0.0; 3]))
    }

    #[inline(always)]
    pub fn load(simd: S, from: &Scheduled<Motion>, slots: &Slots) -> Self {
        let (linear, error) = Vector::<S>::split(from.gather(simd, slots, 0));
        let (angular, overlap) = Vector::<S>::split(from.gather(simd, slots, 1));
        Self { linear, error, angular, overlap }
    }

    #[inline(always)]
    pub fn store(self, to: &Scheduled<Motion>, slots: &Slots, lanes: u32) {
        to.scatter::<S>(
            slots,
            lanes,
            [self.linear.join(self.error), self.angular.join(self.overlap)],
        );
    }

    /// The change of velocity since `before`, times `scale`, with this one's errors.
    #[inline(always)]
    pub fn since(self, before: Self, scale: Floats<S>) -> Self {
        let (linear, angular) = (self.linear - before.linear, self.angular - before.angular);
        Self { linear: linear * scale, angular: angular * scale, ..self }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Responses<S: Simd> {
    pub linear: Floats<S>,
    pub angular: Tensor<S>,
}

impl<S: Simd> Responses<S> {
    pub fn zero(simd: S) -> Self {
        let vector = Vector::splat(simd, [0.0; 3]);
        Self { linear: vector.x, angular: Tensor { moments: vector, products: vector } }
    }

    #[inline(always)]
    pub fn load(simd: S, from: &Scheduled<Response>, slots: &Slots) -> Self {
        let (moments, linear) = Vector::<S>::split(from.gather(simd, slots, 0));
        let (products, _) = Vector::<S>::split(from.gather(simd, slots, 1));
        Self { linear, angular: Tensor { moments, products } }
    }

    #[inline(always)]
    pub fn store(self, to: &Scheduled<Response>, slots: &Slots, lanes: u32) {
        let Tensor { moments, products } = self.angular;
        to.scatter::<S>(
            slots,
            lanes,
            [moments.join(self.linear), products.join(splat(self.linear.token(), 0.0))],
        );
    }

    #[inline(always)]
    pub fn scaled(self, by: Floats<S>) -> Self {
        Self { linear: self.linear * by, angular: self.angular.scaled(by) }
    }

    /// The speed along a unit force whose torque is `turn` that this force gives.
    #[inline(always)]
    pub fn along(self, turn: Vector<S>) -> Floats<S> {
        self.linear + turn.dot(self.angular.times(turn))
    }
}
