//! A step's events, by scene index.

use serde::Serialize;

use super::Simulation;
use crate::Event;
use crate::description::format::target::Noun;
use crate::kinds::EventKind;

/// An [`Event`] with scene indices in place of handles. What does not apply to it is `None`.
#[serde_with::skip_serializing_none]
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct SceneEvent {
    /// The step that reported it, counted from 1.
    pub step: u64,
    /// What happened.
    pub event: EventKind,
    /// The body that it happened to.
    pub body: Option<u64>,
    /// The second body of a contact or an impact, the sensor that was entered or left, or the piece that came off.
    pub other: Option<u64>,
    /// The speed at which a contact began, or the bodies of an impact met.
    pub speed: Option<f32>,
    /// The joint that broke.
    pub joint: Option<u64>,
    /// The force that was on it, in newtons.
    pub force: Option<f32>,
    /// The torque that was on it, in newton metres.
    pub torque: Option<f32>,
    /// What an impact gave `other` along the normal, in newton seconds.
    pub impulse: Option<f32>,
    /// Where it was.
    pub point: Option<[f64; 3]>,
    /// Its normal, from `body` to `other`.
    pub normal: Option<[f32; 3]>,
    /// The velocity of the surface of `other` over that of `body`, as they met.
    pub sliding: Option<[f32; 3]>,
    /// The tags of the two.
    pub tags: Option<[u64; 2]>,
}

impl Simulation {
    /// The events of the last step.
    pub fn events(&self) -> impl Iterator<Item = SceneEvent> {
        let plain = |event| SceneEvent { step: self.world.steps(), event, ..SceneEvent::default() };
        let single = move |event, body| SceneEvent { body: self.index_of(body), ..plain(event) };
        let pair =
            move |event, [a, b]: [_; 2]| SceneEvent { other: self.index_of(b), ..single(event, a) };
        self.world.events().iter().map(move |event| match *event {
            Event::ContactBegan { bodies, speed } => {
                SceneEvent { speed: Some(speed), ..pair(EventKind::Began, bodies) }
            }
            Event::ContactEnded { bodies } => pair(EventKind::Ended, bodies),
            Event::Impact { bodies, tags, point, normal, impulse, speed, sliding } => SceneEvent {
                speed: Some(speed),
                impulse: Some(impulse),
                point: Some(point),
                normal: Some(normal),
                sliding: Some(sliding),
                tags: Some(tags),
                ..pair(EventKind::Impact, bodies)
            },
            Event::OverlapBegan { sensor, body } => pair(EventKind::Entered, [body, sensor]),
            Event::OverlapEnded { sensor, body } => pair(EventKind::Left, [body, sensor]),
            Event::Fractured { body, piece } => pair(EventKind::Fractured, [body, piece]),
            Event::Expired { body } => single(EventKind::Expired, body),
            Event::Escaped { body } => single(EventKind::Escaped, body),
            Event::JointBroke { joint, force, torque } => SceneEvent {
                joint: self.handle_table.elements[Noun::Joint as usize].index_of(joint.to_bits()),
                force: Some(force),
                torque: Some(torque),
                ..plain(EventKind::Broke)
            },
        })
    }
}
