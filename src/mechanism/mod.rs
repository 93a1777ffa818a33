//! Mechanisms: sets of bodies that ordinary joints lock together, whose locks are solved at once.
//!
//! Sweeps pass a force along one joint at a time, and hardly at all through a light or thin link.
//! So each substep factors a mechanism's whole response, by a sparse Cholesky decomposition in the
//! order of its graph (Baraff 1996). This module finds the mechanisms and plans that. The arithmetic
//! is in wgsl/mechanism/, and in its twin src/solver/cpu/mechanism/.

mod elimination;
mod pattern;
mod words;

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

pub(crate) use pattern::{Bond, Joint, Pattern};
pub(crate) use words::constants;

use crate::articulation::Trees;
use crate::joints::{ConstraintLink, Joints};
use crate::slots::{self, NONE, indices};

/// A rope or a spring joins two mechanisms into one only up to this many constraints.
const MOST_ROPED_CONSTRAINTS: u32 = 128;

pub(crate) struct Mechanism {
    /// Mechanisms with the same graph share it, and have the same `kind`.
    pub pattern: Arc<Pattern>,
    pub kind: u32,
    constraints: Range<u32>,
    links: Range<u32>,
}

#[derive(Default)]
pub(crate) struct Mechanisms {
    pub list: Vec<Mechanism>,
    /// Changes whenever the list does.
    pub version: u64,
    /// The slots of constraints and of bodies, mechanism by mechanism, in the order of its pattern.
    constraints: Vec<u32>,
    links: Vec<u32>,
    /// By graph: its kind and its pattern, unless that would cost too much.
    patterns: HashMap<Vec<Bond>, Option<(u32, Arc<Pattern>)>>,
    kinds: u32,
}

impl Mechanisms {
    pub fn constraints_of(&self, mechanism: u32) -> &[u32] {
        &self.constraints[indices(&self.list[mechanism as usize].constraints)]
    }

    pub fn links_of(&self, mechanism: u32) -> &[u32] {
        &self.links[indices(&self.list[mechanism as usize].links)]
    }

    /// Finds the mechanisms afresh, and marks their constraints and their links. What it finds
    /// depends on the slots of elements and bodies, which a snapshot keeps, and not on those of
    /// constraints.
    pub fn find(&mut self, joints: &mut Joints, trees: &Trees, bodies: usize) {
        self.version += 1;
        self.list.clear();
        self.constraints.clear();
        self.links.clear();
        joints.linked.clear();
        joints.links.iter_mut().for_each(|link| link.in_mechanism = false);
        let mut known = std::mem::take(&mut self.patterns);
        let mut place_of = vec![NONE; bodies];
        for set in sets_of_constraints(joints, trees, bodies).chunk_by(|a, b| a.0 == b.0) {
            let first_link = self.links.len();
            let mut place = |body: u32| {
                if body != NONE && place_of[body as usize] == NONE {
                    place_of[body as usize] = (self.links.len() - first_link) as u32;
                    self.links.push(body);
                }
                place_of.get(body as usize).copied().unwrap_or(NONE)
            };
            let bond = |&(_, constraint): &(u32, u32)| {
                let link = &joints.links[constraint as usize];
                Bond { ends: [place(link.bodies[0]), place(link.bodies[1])], rows: link.rows }
            };
            let graph: Vec<_> = set.iter().map(bond).collect();
            let entry = self.patterns.entry(graph).or_insert_with_key(|graph| {
                self.kinds += 1;
                let planned = || Pattern::new(graph).map(|it| (self.kinds, Arc::new(it)));
                known.remove(graph).unwrap_or_else(planned)
            });
            let Some((kind, pattern)) = entry.clone() else {
                self.links.truncate(first_link);
                continue;
            };
            let first_constraint = self.constraints.len() as u32;
            for &(_, constraint) in set {
                joints.links[constraint as usize].in_mechanism = true;
                self.constraints.push(constraint);
            }
            self.links[first_link..].iter().for_each(|&body| joints.linked.insert(body));
            let constraints = first_constraint..self.constraints.len() as u32;
            let links = first_link as u32..self.links.len() as u32;
            self.list.push(Mechanism { pattern, kind, constraints, links });
        }
    }

    pub fn memory_bytes(&self) -> usize {
        let patterns = self.patterns.values().flatten().map(|(_, it)| it.memory_bytes());
        slots::bytes(&self.list)
            + slots::bytes(&self.constraints)
            + slots::bytes(&self.links)
            + patterns.sum::<usize>()
    }
}

/// The constraints that may be in mechanisms, each after the body that stands for its set, set by set.
///
/// Constraints with locks make the sets. One with joint rows alone joins a set that it touches, so
/// that those joint rows feel the set's whole inertia.
fn sets_of_constraints(joints: &Joints, trees: &Trees, bodies: usize) -> Vec<(u32, u32)> {
    let may_join = |link: &ConstraintLink| {
        let moves_all = link.solved_bodies().count() == link.moves.count_ones() as usize;
        !link.coupling && moves_all && !link.solved_bodies().any(|body| trees.holds(body))
    };
    let (mut parents, mut sizes) = (Vec::from_iter(0..bodies as u32), vec![0; bodies]);
    let mut members = Vec::new();
    for has_locks in [true, false] {
        for &constraint in joints.iter().flat_map(|(_, element)| element.constraints()) {
            let link = &joints.links[constraint as usize];
            if !may_join(link) || has_locks != (link.rows & ConstraintLink::LOCKS != 0) {
                continue;
            }
            let [a, b, ..] = link.bodies;
            let ends = if a == NONE || b == NONE { [a.min(b); 2] } else { [a, b] };
            let [a, b] = ends.map(|body| root(&mut parents, body) as usize);
            let size = sizes[a] + if a == b { 0 } else { sizes[b] };
            if has_locks || size > 0 && (a == b || size < MOST_ROPED_CONSTRAINTS) {
                (parents[a.max(b)], sizes[a.min(b)]) = (a.min(b) as u32, size + 1);
                members.push((a as u32, constraint));
            }
        }
    }
    members.iter_mut().for_each(|(set, _)| *set = root(&mut parents, *set));
    members.sort_by_key(|&(set, _)| set);
    members
}

fn root(parents: &mut [u32], mut body: u32) -> u32 {
    while parents[body as usize] != body {
        parents[body as usize] = parents[parents[body as usize] as usize];
        body = parents[body as usize];
    }
    body
}
