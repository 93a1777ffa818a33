//! Keeps each pair's row true to its bodies' poses.
//!
//! A manifold is reused while its bodies have barely moved against each other, an idea from Erin
//! Catto's Box3D. A reused row costs a comparison here, and no upload.

use glam::Vec3A;

use super::{Contacts, Pair, Row};
use crate::bodies::Bodies;
use crate::crew::{Crew, Disjoint};
use crate::geometry::Proximity;
use crate::settings::Settings;
use crate::slots::{self, NONE, SlotSet};
use crate::tuning::{BOUNCE_FALL_STEPS, BOUNCE_SPEED, REUSE_SINK, REUSE_SLIP, SKIN};

const PAIRS_PER_TASK: usize = 512;

/// What one task found, for the caller to apply in order.
#[derive(Default)]
pub(crate) struct Changes {
    /// Pairs that need a row, with the row.
    pub started: Vec<(u32, Row)>,
    /// Pairs that no longer need their row.
    pub ended: Vec<u32>,
    /// Pairs whose bounds have parted. Those with a row are in `ended` too.
    pub parted: Vec<u32>,
    /// Pairs of which neither body moves.
    pub idle: Vec<u32>,
    /// Rows that were given new geometry, and whether they have one point.
    pub refreshed: Vec<(u32, bool)>,
    /// Bodies that may bounce in this step.
    pub bouncing: Vec<u32>,
}

impl Changes {
    fn clear(&mut self) {
        self.started.clear();
        self.refreshed.clear();
        for list in [&mut self.ended, &mut self.parted, &mut self.idle, &mut self.bouncing] {
            list.clear();
        }
    }

    pub fn memory_bytes(&self) -> usize {
        slots::bytes(&self.started) + slots::bytes(&self.refreshed) + slots::bytes(&self.idle)
    }
}

/// Looks at every active pair, and rewrites the rows that have gone out of date.
pub(crate) fn narrow_phase<'c>(
    contacts: &mut Contacts,
    bodies: &Bodies,
    settings: &Settings,
    changes: &'c mut Vec<Changes>,
    crew: &mut Crew,
) -> &'c mut [Changes] {
    let Contacts { pairs, active_pairs, rows, changed_rows, .. } = contacts;
    if active_pairs.is_empty() {
        return &mut [];
    }
    let stage = Stage {
        bodies,
        unsent: changed_rows,
        rows: Disjoint::new(rows),
        gravity: settings.gravity.into(),
        fall: settings.fall(),
        dt: settings.dt as f32,
    };
    crew.chunks_noting(pairs, PAIRS_PER_TASK, changes, |first, pairs, changes| {
        changes.clear();
        for slot in active_pairs.within(first..first + PAIRS_PER_TASK) {
            stage.update(slot, &mut pairs[slot as usize - first], changes);
        }
    })
}

struct Stage<'a> {
    bodies: &'a Bodies,
    unsent: &'a SlotSet,
    rows: Disjoint<'a, Row>,
    gravity: Vec3A,
    fall: f32,
    dt: f32,
}

/// How far a pair may close in the coming step.
struct Reach {
    /// The part that does not depend on direction.
    around: f32,
    travels: [Vec3A; 2],
}

impl Reach {
    /// Counts each body's own approach, since the other may be stopped dead within the step. A
    /// zero `normal` stands for any direction.
    #[inline]
    fn along(&self, normal: Vec3A) -> f32 {
        let [a, b] = self.travels;
        if normal == Vec3A::ZERO {
            return self.around + a.length() + b.length();
        }
        self.around + a.dot(normal).max(0.0) + (-b.dot(normal)).max(0.0)
    }
}

impl Stage<'_> {
    #[inline]
    fn update(&self, slot: u32, pair: &mut Pair, changes: &mut Changes) {
        let bodies = self.bodies;
        let [slot_a, slot_b] = pair.bodies;
        let [a, b] = [&bodies.states[slot_a as usize], &bodies.states[slot_b as usize]];
        let refitted = bodies.refitted.contains(slot_a) | bodies.refitted.contains(slot_b);
        if refitted && !a.bounds.overlaps(&b.bounds) {
            changes.ended.extend((pair.row != NONE).then_some(slot));
            return changes.parted.push(slot);
        }
        if !bodies.awake.contains(slot_b) && !bodies.is_moving(slot_a) {
            changes.idle.push(slot);
        }

        let width = a.width.min(b.width);
        let sweep = a.sweep(self.dt) + b.sweep(self.dt);
        let skin = SKIN * width * if pair.row == NONE { 1.0 } else { 2.0 };
        let travels = [a.travel(self.dt), b.travel(self.dt)];
        let reach = Reach { around: skin + sweep + self.fall, travels };
        let offset = (b.position - a.position).as_vec3a();
        let (normal, shift) = (Vec3A::from(pair.normal), offset - Vec3A::from(pair.offset));
        let turned = pair.turned([a, b]);
        let has_row = if pair.row == NONE {
            if pair.gap - shift.length() - turned > reach.along(normal) {
                return;
            }
            self.measure(slot, pair, offset, &reach, changes)
        } else {
            let rise = shift.dot(normal);
            let current = pair.gap > f32::NEG_INFINITY
                && pair.gap + rise - turned < reach.along(normal)
                && rise.abs() < REUSE_SINK * width
                && (shift - rise * normal).length() + turned < REUSE_SLIP * width;
            current || self.measure(slot, pair, offset, &reach, changes)
        };

        let bouncy = |slot: u32| bodies.fixtures[slot as usize].restitution > 0.0;
        let normal = Vec3A::from(pair.normal);
        let closing = (travels[0] - travels[1]).dot(normal) + sweep;
        // One step of falling is still to come.
        let fall = (BOUNCE_FALL_STEPS - 1.0) * self.gravity.dot(normal).abs() * self.dt;
        let fast = closing > (fall + BOUNCE_SPEED * width) * self.dt;
        if has_row && fast && (bouncy(slot_a) || bouncy(slot_b)) {
            changes.bouncing.push(slot_b);
        }
    }

    /// Collides the two shapes, and says whether they need a row.
    fn measure(
        &self,
        slot: u32,
        pair: &mut Pair,
        offset: Vec3A,
        reach: &Reach,
        changes: &mut Changes,
    ) -> bool {
        let [a, b] = pair.bodies.map(|slot| &self.bodies.states[slot as usize]);
        let proximity = pair.collide(self.bodies, reach.along(Vec3A::ZERO));
        let (gap, normal) = match &proximity {
            Proximity::Apart { clearance } => (*clearance, Vec3A::ZERO),
            Proximity::Near(manifold) => {
                let points = manifold.points[..manifold.count].iter();
                (
                    points.fold(f32::INFINITY, |gap, point| gap.min(point.separation)),
                    manifold.normal,
                )
            }
        };
        pair.record(gap, normal, offset, [a.dynamics.rotation, b.dynamics.rotation]);
        let manifold = match &proximity {
            Proximity::Near(manifold) if gap <= reach.along(normal) => manifold,
            _ => {
                changes.ended.extend((pair.row != NONE).then_some(slot));
                return false;
            }
        };
        let centre_offset = self.bodies.fixtures[pair.bodies[1] as usize].centre_offset(b);
        if pair.row == NONE {
            let mut row = pair.blank_row(self.bodies);
            row.set_geometry(manifold, centre_offset, offset);
            row.set_surface(self.bodies);
            changes.started.push((slot, row));
            return true;
        }
        // SAFETY: a row belongs to one pair, and a pair to one task.
        let row = unsafe { self.rows.get_mut(pair.row as usize) };
        let old = *row;
        row.set_geometry(manifold, centre_offset, offset);
        row.set_surface(self.bodies);
        row.inherit_forces(&old);
        if !self.unsent.contains(pair.row) {
            row.flags |= Row::INHERITS;
        }
        changes.refreshed.push((pair.row, manifold.count == 1));
        true
    }
}
