//! Putting islands to sleep, and waking them.

use glam::Vec3;

use crate::bodies::{Bodies, Dynamics, State};
use crate::collision::Contacts;
use crate::joints::Joints;
use crate::settings::Settings;
use crate::slots::NONE;
use crate::tuning::{REST_FALL_TIME, REST_SPEED, STILL_FALL_TIME};

/// The speed below which a body of this width that rolls, slides, tips or swings is still.
pub(crate) fn still_speed(width: f32, settings: &Settings) -> f32 {
    let gravity = Vec3::from(settings.gravity).length();
    STILL_FALL_TIME * if gravity > 0.0 { gravity } else { REST_SPEED / REST_FALL_TIME * width }
}

/// In an island whose bodies are all slow, one that is yet not in equilibrium, if there is one.
///
/// Speed alone does not tell: a tower sways as fast as a ball starts down a gentle slope. But the
/// tower's blocks keep their places on each other, and the ball moves on what it touches. Where
/// there are joints any motion counts, since a long chain swings with little turn at each.
pub(super) fn creeper(
    members: &[u32],
    is_jointed: bool,
    bodies: &Bodies,
    contacts: &Contacts,
    settings: &Settings,
) -> Option<u32> {
    let state = |body: u32| &bodies.states[body as usize];
    if members.iter().any(|&body| state(body).history.rest == 0) {
        return None;
    }
    members.iter().copied().find(|&body| {
        let State { position, dynamics, width, radius, .. } = state(body);
        let still = still_speed(*width, settings);
        let moves =
            |linear: Vec3, angular: Vec3| linear.length().max(angular.length() * radius) > still;
        let moves_on = |other: &State| {
            let Dynamics { linear, angular, .. } = other.dynamics;
            let carried = linear + angular.cross((*position - other.position).as_vec3());
            moves(dynamics.linear - carried, dynamics.angular - angular)
        };
        let mut pairs = contacts.pairs_of(body);
        let mut touched = std::iter::from_fn(|| pairs.next(contacts))
            .filter(|&(pair, _)| contacts.pairs[pair as usize].row != NONE);
        moves(dynamics.linear, dynamics.angular)
            && (is_jointed || touched.any(|(_, other)| moves_on(state(other))))
    })
}

/// Stops stepping these bodies, which make up an island.
pub(super) fn put_to_sleep(
    members: &[u32],
    bodies: &mut Bodies,
    contacts: &mut Contacts,
    joints: &mut Joints,
) {
    for &body in members {
        let dynamics = &mut bodies.states[body as usize].dynamics;
        (dynamics.linear, dynamics.angular) = (Vec3::ZERO, Vec3::ZERO);
        let outlook = &mut bodies.outlooks[body as usize];
        (outlook.travel, outlook.sweep) = (Vec3::ZERO, 0.0);
        bodies.awake.remove(body);
        bodies.changed.insert(body);
        joints.set_awake(body, false, |_| {});
        let mut pairs = contacts.pairs_of(body);
        while let Some((pair, _)) = pairs.next(contacts) {
            contacts.set_awake(pair, false);
        }
    }
}

/// Wakes the island of `body`, if it has one that sleeps, and says whether it did.
pub(super) fn wake(
    body: u32,
    stack: &mut Vec<u32>,
    bodies: &mut Bodies,
    contacts: &mut Contacts,
    joints: &mut Joints,
) -> bool {
    let rouse = |body: u32, bodies: &mut Bodies| {
        let asleep = !bodies.awake.contains(body)
            && !bodies.waiting.contains(body)
            && bodies.kind(body).is_solved();
        if asleep {
            bodies.awake.insert(body);
            bodies.states[body as usize].history.rest = 0;
        }
        asleep.then_some(body)
    };
    stack.extend(rouse(body, bodies));
    let woke = !stack.is_empty();
    while let Some(body) = stack.pop() {
        joints.set_awake(body, true, |other| stack.extend(rouse(other, bodies)));
        let mut pairs = contacts.pairs_of(body);
        while let Some((pair, other)) = pairs.next(contacts) {
            contacts.active_pairs.insert(pair);
            if contacts.pairs[pair as usize].row != NONE {
                contacts.set_awake(pair, true);
                stack.extend(rouse(other, bodies));
            }
        }
    }
    woke
}

/// Whether the body floats, or a row holds it to something that the solver does not move.
pub(super) fn is_held(body: u32, bodies: &Bodies, contacts: &Contacts, joints: &Joints) -> bool {
    let mut pairs = contacts.pairs_of(body);
    while let Some((pair, other)) = pairs.next(contacts) {
        if contacts.pairs[pair as usize].row != crate::slots::NONE
            && !bodies.kind(other).is_solved()
        {
            return true;
        }
    }
    let mut constraints =
        joints.on_body(body).iter().flat_map(|&slot| joints.element(slot).constraints());
    bodies.afloat.contains(body)
        || constraints
            .any(|&constraint| joints.links[constraint as usize].solved_bodies().count() == 1)
}
