//! Gives more substeps to the island of a slender body that rocks from edge to edge, unless that
//! island is a heap, or is falling.
//!
//! In a large heap some stone is always teetering, and none goes on rocking. Masonry is told from a
//! heap by its contacts, each of which is level, upright, or has a face on a face.

use glam::Vec3;

use super::effort::ask_for_rate;
use super::partition::Partition;
use super::sleep::is_held;
use crate::bodies::{Bodies, Horizon};
use crate::collision::{Contacts, Row};
use crate::joints::Joints;
use crate::settings::Settings;
use crate::tuning::{LEVEL_GROUND, ROCKING_SUBSTEPS, SMALL_ISLAND};

/// Empties the list of `rocking` bodies.
pub(super) fn brace_for_rocking(
    rocking: &mut Vec<u32>,
    partition: &Partition,
    (bodies, contacts, joints): (&mut Bodies, &Contacts, &Joints),
    settings: &Settings,
) {
    let up = -Vec3::from(settings.gravity).normalize_or_zero();
    rocking.retain(|&body| bodies.awake.contains(body));
    let island_of = |&body: &u32| partition.island_of[body as usize];
    rocking.sort_unstable_by_key(island_of);
    for together in rocking.chunk_by(|a, b| island_of(a) == island_of(b)) {
        let members = partition.members_of(&partition.islands[island_of(&together[0]) as usize]);
        let is_heap = members.len() > SMALL_ISLAND as usize
            && members.iter().any(|&body| is_heaped(body, contacts, up));
        if !is_heap && members.iter().any(|&body| is_held(body, bodies, contacts, joints)) {
            for &body in together {
                let level = bodies.own_level(body, Horizon::of_step(settings));
                ask_for_rate(ROCKING_SUBSTEPS << level.min(settings.finest_level()), body, bodies);
            }
        }
    }
    rocking.clear();
}

/// Whether a corner, an edge or a curve lies aslant between `body` and another that moves.
fn is_heaped(body: u32, contacts: &Contacts, up: Vec3) -> bool {
    let is_aslant = |row: u32| {
        let row = &contacts.rows[row as usize];
        let rise = row.normal.dot(up).abs();
        !row.has(Row::FLAT | Row::ONE_WAY) && rise < LEVEL_GROUND && rise > 1.0 - LEVEL_GROUND
    };
    let mut pairs = contacts.pairs_of(body);
    std::iter::from_fn(|| pairs.next(contacts))
        .any(|(pair, _)| contacts.rows_of(pair).any(is_aslant))
}
