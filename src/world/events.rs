//! What happened in a step, for those who asked.

use glam::Vec3;

use super::World;
use crate::bodies::BodyHandle;
use crate::collision::Pair;
use crate::joints::JointHandle;

/// Something that happened in the last step, or between it and the one before.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event {
    /// Two bodies came to touch, of which at least one asks for
    /// [contact events](crate::Body::contact_events).
    #[non_exhaustive]
    ContactBegan {
        /// The two, in the order that the contact's end will have too.
        bodies: [BodyHandle; 2],
        /// The speed along the normal at which they met.
        speed: f32,
    },
    /// They parted, or one was removed. Each beginning has one end.
    #[non_exhaustive]
    ContactEnded {
        /// The two.
        bodies: [BodyHandle; 2],
    },
    /// Two bodies struck each other, with an impulse that reaches the
    /// [threshold](crate::Body::impact_threshold) of at least one. It needs neither body to be still there.
    ///
    /// Bodies that rest, slide or roll on each other have none, nor do those that only pass a blow on.
    /// A pair that strikes in places with different normals has one for each.
    #[non_exhaustive]
    Impact {
        /// The two.
        bodies: [BodyHandle; 2],
        /// The [tags](crate::Body::tag) that they had.
        tags: [u64; 2],
        /// Where they met, in world space. For a flat landing it is the middle of the face.
        point: [f64; 3],
        /// From the first to the second.
        normal: [f32; 3],
        /// What the second got along the normal, in newton seconds. It is all that the contact passed
        /// in that division of the step, with what it still takes to stop their approach. So it holds
        /// up to a step of any weight on the contact.
        impulse: f32,
        /// The speed along the normal at which they met. It leaves out what another blow within the
        /// same division added.
        speed: f32,
        /// The velocity of the second's surface over the first's, as they met.
        sliding: [f32; 3],
    },
    /// A joint was removed because its load passed what it [bears](crate::Joint::break_force).
    #[non_exhaustive]
    JointBroke {
        /// The handle that it had.
        joint: JointHandle,
        /// The mean force on it in that step.
        force: f32,
        /// The mean torque.
        torque: f32,
    },
    /// A part of a body with a [fracture](crate::Body::fracture) came off, and is now a body itself.
    #[non_exhaustive]
    Fractured {
        /// The body that broke, which goes on as its largest part.
        body: BodyHandle,
        /// The new one.
        piece: BodyHandle,
    },
    /// A body was removed at the end of its [lifetime](crate::Body::lifetime).
    #[non_exhaustive]
    Expired {
        /// The handle that it had.
        body: BodyHandle,
    },
    /// A body came to overlap a [sensor](crate::Body::sensor), or passed right through it.
    #[non_exhaustive]
    OverlapBegan {
        /// The sensor.
        sensor: BodyHandle,
        /// The body.
        body: BodyHandle,
    },
    /// It left the sensor, or one of the two was removed. Each beginning has one end.
    #[non_exhaustive]
    OverlapEnded {
        /// The sensor.
        sensor: BodyHandle,
        /// The body.
        body: BodyHandle,
    },
    /// A body was removed because it left the [bounds](crate::Settings::bounds).
    #[non_exhaustive]
    Escaped {
        /// The handle that it had.
        body: BodyHandle,
    },
}

#[derive(Default)]
pub(super) struct Events {
    pub published: Vec<Event>,
    /// The events that the next successful step will publish.
    pub pending: Vec<Event>,
    /// For each watched row of the schedule, the speed at which its pair would meet in this step.
    approaches: Vec<f32>,
    /// The rows that may have an impact in the division that is being solved.
    pub onsets: Vec<super::impacts::Onset>,
    /// How many of `pending` come from steps that `gpu-resident` took before one that failed.
    pub left_over: usize,
}

impl Events {
    pub fn push(&mut self, event: Event) {
        self.pending.push(event);
    }

    /// Orders the events by body, keeping each pair's in the order in which they happened.
    pub fn publish(&mut self) {
        self.pending.sort_by_key(|event| match *event {
            Event::ContactBegan { bodies, .. } | Event::ContactEnded { bodies } => (0, bodies),
            Event::OverlapBegan { sensor, body } | Event::OverlapEnded { sensor, body } => {
                (0, [sensor, body])
            }
            Event::Impact { bodies, .. } => (1, bodies),
            Event::JointBroke { joint, .. } => (2, [BodyHandle::from_bits(joint.to_bits()); 2]),
            // They keep their order, since a piece may break again.
            Event::Fractured { .. } => (2, [BodyHandle::from_bits(0); 2]),
            Event::Expired { body } | Event::Escaped { body } => (3, [body; 2]),
        });
        std::mem::swap(&mut self.published, &mut self.pending);
        self.pending.clear();
        self.left_over = 0;
    }

    /// Drops the impacts of a step that is undone.
    pub fn undo_impacts(&mut self) {
        let of_step = self.pending.split_off(self.left_over);
        self.pending.extend(of_step.into_iter().filter(|it| !matches!(it, Event::Impact { .. })));
    }
}

impl World {
    /// The events of the last step: contacts and overlaps, impacts, broken joints, then removals.
    pub fn events(&self) -> &[Event] {
        &self.events.published
    }

    /// Runs before the solver, which stops the approach.
    pub(super) fn note_approaches(&mut self) {
        let gravity = Vec3::from(self.settings.gravity);
        let meetings = |row: u32| {
            let row = &self.contacts.rows[row as usize];
            let [a, b] =
                [row.body_a, row.body_b].map(|slot| &self.bodies.states[slot as usize].dynamics);
            let pull = gravity.dot(row.normal) * (a.gravity_scale - b.gravity_scale);
            row.points().iter().map(move |point| {
                let of_a = a.linear + a.angular.cross(point.arm + row.offset);
                let speed = row.normal.dot(of_a - b.linear - b.angular.cross(point.arm)).max(0.0);
                let gap = point.separation.max(0.0);
                let arrival = (speed * speed + 2.0 * pull * gap).max(0.0).sqrt();
                (gap / (speed + arrival).max(f32::MIN_POSITIVE), arrival)
            })
        };
        let approach = |&row: &u32| {
            let rows = self.contacts.rows_of(self.contacts.kin[row as usize].pair);
            rows.flat_map(meetings)
                .min_by(|a, b| a.0.total_cmp(&b.0).then(b.1.total_cmp(&a.1)))
                .map_or(0.0, |(_, speed)| speed)
        };
        self.events.approaches.clear();
        self.events.approaches.extend(self.islands.schedule.watched.iter().map(approach));
    }

    pub(super) fn note_touches(&mut self) {
        for index in 0..self.islands.schedule.watched.len() {
            let pair = self.contacts.kin[self.islands.schedule.watched[index] as usize].pair;
            let contacts = &self.contacts;
            if !self.gives_contact_events(contacts.pairs[pair as usize].bodies) {
                continue;
            }
            if contacts.rows_of(pair).any(|row| contacts.rows[row as usize].is_touching()) {
                self.note_touching(pair, self.events.approaches[index]);
            } else {
                self.note_parting(pair);
            }
        }
    }

    pub(super) fn gives_contact_events(&self, pair: [u32; 2]) -> bool {
        pair.iter().any(|&body| self.bodies.fixtures[body as usize].contact_events)
    }

    /// Begins the pair's contact or overlap, unless it has begun.
    pub(super) fn note_touching(&mut self, pair: u32, speed: f32) {
        if !self.contacts.touching_pairs.contains(pair) {
            self.contacts.touching_pairs.insert(pair);
            self.events.push(match self.sensor_and_body(pair) {
                Some([sensor, body]) => Event::OverlapBegan { sensor, body },
                None => Event::ContactBegan { bodies: self.handles_of(pair), speed },
            });
        }
    }

    /// Ends the pair's contact or overlap, if one has begun.
    pub(super) fn note_parting(&mut self, pair: u32) {
        if self.contacts.touching_pairs.contains(pair) {
            self.contacts.touching_pairs.remove(pair);
            self.events.push(match self.sensor_and_body(pair) {
                Some([sensor, body]) => Event::OverlapEnded { sensor, body },
                None => Event::ContactEnded { bodies: self.handles_of(pair) },
            });
        }
    }

    fn sensor_and_body(&self, pair: u32) -> Option<[BodyHandle; 2]> {
        let [a, b] = self.handles_of(pair);
        let in_order =
            || if self.bodies.fixtures[a.slot as usize].sensor { [a, b] } else { [b, a] };
        self.contacts.pairs[pair as usize].has(Pair::SENSES).then(in_order)
    }

    pub(super) fn handles_of(&self, pair: u32) -> [BodyHandle; 2] {
        self.contacts.pairs[pair as usize].bodies.map(|slot| self.bodies.handle(slot))
    }
}
