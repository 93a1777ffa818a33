//! The shape of a mechanism's factor, which follows from its graph alone.
//!
//! The matrix is made of 3 × 3 blocks. A node is the three linear or the three angular coordinates
//! of a constraint. Held nodes, which have locks, are eliminated in order. Loose nodes, on which
//! joint rows act, follow them and are not: what is left of each is its response with every lock
//! holding.

use std::collections::BTreeSet;

use bytemuck::{Pod, Zeroable};

use super::elimination;
use crate::joints::{Constraint, ConstraintLink};
use crate::slots::{self, NONE};

/// The most turns of its loops that one GPU thread takes for a mechanism in one dispatch. Mesa
/// before 23 stops at 65,535. A mechanism that would need more is left to the sweeps.
pub(super) const MOST_LOOPS: usize = 56_000;
/// The most times that a solution is repeated because a joint broke in it.
const MOST_ATTEMPTS: usize = 16;
/// Conjugate gradients solve the joint rows of up to this many constraints together. On a longer
/// row of stops they do not converge in the rounds allowed, and firm stops that do not converge are
/// unstable.
const MOST_REFINED_CONSTRAINTS: usize = 8;
/// Their rounds for each such constraint.
const ROUNDS_PER_CONSTRAINT: usize = 4;

/// A constraint in a mechanism's graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Bond {
    /// Its bodies' places among the links, or `NONE`.
    pub ends: [u32; 2],
    /// As in [`ConstraintLink`].
    pub rows: u8,
}

impl Bond {
    pub(super) fn has_locks(&self) -> bool {
        self.rows & ConstraintLink::LOCKS != 0
    }

    pub(super) fn links(&self) -> impl Iterator<Item = usize> + use<> {
        self.ends.into_iter().filter(|&end| end != NONE).map(|end| end as usize)
    }
}

/// A constraint in a pattern. Its nodes are the linear and the angular one, or `NONE`.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Joint {
    /// An end that the solver does not move has a place of its own, after the links.
    pub ends: [u32; 2],
    pub held: [u32; 2],
    pub loose: [u32; 2],
    /// The block between its two loose nodes, or `NONE`.
    pub mixed: u32,
    /// 1 if its locks lie in a loop.
    pub looped: u32,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Node {
    pub constraint: u32,
    /// 0 or 1.
    pub angular: u32,
    /// The first and the end of its blocks, which lie in the columns of earlier held nodes.
    pub row: [u32; 2],
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Block {
    pub column: u32,
    /// A bit for each end of the row's constraint and each of the column's that are the same link:
    /// bit 0 for both first ends, and bit 1 for the row's first and the column's second.
    pub shared: u32,
    /// The first and the end of its [`Pattern::products`].
    pub products: [u32; 2],
}

#[derive(Debug, Default)]
pub(crate) struct Pattern {
    pub links: u32,
    /// The links, and the ends that do not move.
    pub ends: u32,
    /// How many of the nodes are held.
    pub held: u32,
    /// How many solutions in a row may each break joints.
    pub attempts: u32,
    /// The most rounds of conjugate gradients on its joint rows, or 0 if they are only swept.
    pub rounds: u32,
    pub joints: Vec<Joint>,
    pub nodes: Vec<Node>,
    pub blocks: Vec<Block>,
    /// Pairs of blocks in one column, whose product elimination takes off a third.
    pub products: Vec<[u32; 2]>,
}

impl Pattern {
    /// `None` if solving it directly would cost too much.
    pub(super) fn new(graph: &[Bond]) -> Option<Self> {
        (graph.len() * Constraint::MOST_JOINT_ROWS < MOST_LOOPS).then_some(())?;
        let links = graph.iter().flat_map(Bond::links).max()? as u32 + 1;
        let on_link = elimination::bonds_on_links(graph, links);
        let order = elimination::order(graph, &on_link, MOST_LOOPS)?;
        let mut pattern = Self { links, ends: links, ..Self::default() };
        for (bond, looped) in graph.iter().zip(elimination::in_loops(graph, links)) {
            let ends = bond.ends.map(|end| end.min(pattern.ends));
            pattern.ends += u32::from(bond.ends.contains(&NONE));
            let (held, loose, looped) = ([NONE; 2], [NONE; 2], looped.into());
            pattern.joints.push(Joint { ends, held, loose, mixed: NONE, looped });
        }

        // For each held node, the first later one with a block in its column.
        let mut parents = Vec::new();
        let held = order.into_iter().map(|constraint| (constraint, true));
        for (constraint, is_held) in
            held.chain((0..graph.len()).map(|constraint| (constraint, false)))
        {
            let rows = graph[constraint].rows >> if is_held { 0 } else { 2 };
            for angular in (0..2).filter(|angular| rows >> angular & 1 == 1) {
                let near = graph[constraint].links().flat_map(|link| &on_link[link]);
                let near: Vec<_> = near.flat_map(|&other| pattern.joints[other].held).collect();
                pattern.add_node((constraint, angular, is_held), &near, &mut parents);
                (pattern.loops() <= MOST_LOOPS).then_some(())?;
            }
            if let (false, 0b11) = (is_held, rows) {
                pattern.joints[constraint].mixed = pattern.blocks.len() as u32;
                let [linear, angular] = pattern.joints[constraint].loose;
                pattern.add_block(angular, linear);
            }
        }
        let with_joint_rows =
            pattern.joints.iter().filter(|joint| joint.loose != [NONE; 2]).count();
        if (2..=MOST_REFINED_CONSTRAINTS).contains(&with_joint_rows) {
            pattern.rounds = (ROUNDS_PER_CONSTRAINT * with_joint_rows) as u32;
            pattern.rounds *= u32::from(pattern.loops() <= MOST_LOOPS);
        }
        pattern.attempts = (MOST_LOOPS / pattern.loops()).clamp(1, MOST_ATTEMPTS) as u32;
        Some(pattern)
    }

    /// Its row has a block for each held node that is `near`, and for all that elimination joins to
    /// those.
    fn add_node(
        &mut self,
        (constraint, angular, is_held): (usize, usize, bool),
        near: &[u32],
        parents: &mut Vec<u32>,
    ) {
        let (node, first) = (self.nodes.len() as u32, self.blocks.len() as u32);
        let mut columns = BTreeSet::new();
        for mut column in near.iter().copied() {
            while column < node && columns.insert(column) {
                let parent = &mut parents[column as usize];
                if is_held {
                    *parent = node.min(*parent);
                }
                column = *parent;
            }
        }
        self.nodes.push(Node {
            constraint: constraint as u32,
            angular: angular as u32,
            row: [first; 2],
        });
        for column in columns {
            self.add_block(node, column);
            self.nodes[node as usize].row[1] += 1;
        }
        let joint = &mut self.joints[constraint];
        if is_held {
            (joint.held[angular], self.held) = (node, node + 1);
            parents.push(NONE);
        } else {
            joint.loose[angular] = node;
        }
    }

    fn add_block(&mut self, row: u32, column: u32) {
        let [own, other] = [row, column].map(|node| self.nodes[node as usize]);
        let first = self.products.len() as u32;
        let others = &self.blocks[other.row[0] as usize..other.row[1] as usize];
        for left in own.row[0]..own.row[1] {
            let column = self.blocks[left as usize].column;
            let right = others.binary_search_by_key(&column, |block| block.column);
            self.products.extend(right.map(|right| [left, other.row[0] + right as u32]));
        }
        let [own, other] = [own, other].map(|node| self.joints[node.constraint as usize].ends);
        let is_shared = |bit: usize| own[bit / 2] == other[bit % 2] && own[bit / 2] < self.links;
        let shared = (0..4).map(|bit| u32::from(is_shared(bit)) << bit).sum();
        self.blocks.push(Block { column, shared, products: [first, self.products.len() as u32] });
    }

    /// An upper bound on the turns of all loops in factoring and solving it once.
    pub(super) fn loops(&self) -> usize {
        let of_joints = self.joints.len() * (3 * Constraint::MOST_JOINT_ROWS + 16);
        let of_rounds =
            if self.rounds > 0 { (self.rounds as usize + 2) * self.loops_of_round() } else { 0 };
        of_joints + 6 * self.nodes.len() + 6 * self.blocks.len() + self.products.len() + of_rounds
    }

    /// An upper bound on the turns of all loops in one round of conjugate gradients.
    fn loops_of_round(&self) -> usize {
        let loose = self.nodes[self.held as usize..].iter();
        let blocks: u32 = loose.map(|node| node.row[1] - node.row[0] + 1).sum();
        let of_joint_rows = 5 * MOST_REFINED_CONSTRAINTS * Constraint::MOST_JOINT_ROWS;
        of_joint_rows + 10 * self.joints.len() + (self.ends + self.held + 2 * blocks) as usize
    }

    pub(super) fn memory_bytes(&self) -> usize {
        let lists = slots::bytes(&self.joints) + slots::bytes(&self.nodes);
        lists + slots::bytes(&self.blocks) + slots::bytes(&self.products)
    }
}
