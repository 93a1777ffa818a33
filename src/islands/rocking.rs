//! Gives more substeps to the island of a slender body that rocks from edge to edge, unless that
//! island is a heap.
//!
//! In a large heap some stone is always teetering, and none goes on rocking. A heap is told by its
//! contacts, which lie aslant in every direction. In masonry each is level, upright, or has a face on
//! a face, and a few wedged things do not change that.

use glam::Vec3;

use super::effort::ask_for_rate;
use super::partition::Partition;
use crate::bodies::{Bodies, Horizon};
use crate::collision::{Contacts, Row};
use crate::settings::Settings;
use crate::tuning::{LEVEL_GROUND, ROCKING_SUBSTEPS, SMALL_ISLAND};

/// Empties the list of `rocking` bodies.
pub(super) fn brace_for_rocking(
    rocking: &mut Vec<u32>,
    partition: &Partition,
    (bodies, contacts): (&mut Bodies, &Contacts),
    settings: &Settings,
) {
    let up = -Vec3::from(settings.gravity).normalize_or(Vec3::Y);
    rocking.retain(|&body| bodies.awake.contains(body));
    let island_of = |&body: &u32| partition.island_of[body as usize];
    rocking.sort_unstable_by_key(island_of);
    for together in rocking.chunk_by(|a, b| island_of(a) == island_of(b)) {
        let members = partition.members_of(&partition.islands[island_of(&together[0]) as usize]);
        if members.len() <= SMALL_ISLAND as usize || !is_heap(members, contacts, up) {
            for &body in together {
                let level = bodies.own_level(body, Horizon::of_step(settings));
                ask_for_rate(ROCKING_SUBSTEPS << level.min(settings.finest_level()), body, bodies);
            }
        }
    }
    rocking.clear();
}

fn is_heap(members: &[u32], contacts: &Contacts, up: Vec3) -> bool {
    let mut slants = 0;
    members.iter().any(|&body| {
        let mut pairs = contacts.pairs_of(body);
        while let Some((pair, _)) = pairs.next(contacts) {
            for row in contacts.rows_of(pair) {
                slants |= slant(&contacts.rows[row as usize], up);
            }
        }
        slants == u16::MAX
    })
}

/// Where a corner, an edge or a curve lies aslant between two bodies that move, one bit of 16 for
/// the way that it faces: eight round the compass, each steep or shallow.
fn slant(row: &Row, up: Vec3) -> u16 {
    let (rise, (east, north)) = (row.normal.dot(up), up.any_orthonormal_pair());
    let [x, y] = [east, north].map(|axis| row.normal.dot(axis) * rise);
    let rise = rise.abs();
    let is_aslant =
        !row.has(Row::FLAT | Row::ONE_WAY) && rise < LEVEL_GROUND && rise > 1.0 - LEVEL_GROUND;
    let halves = [x > 0.0, y > 0.0, x.abs() > y.abs(), rise > 0.5];
    u16::from(is_aslant) << halves.into_iter().fold(0, |way, half| 2 * way + u8::from(half))
}
