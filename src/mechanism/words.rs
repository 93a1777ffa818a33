//! The mechanisms as a device takes them: one list of words, and room to work in.
//! wgsl/mechanism/layout.wgsl reads both.

use std::collections::HashMap;

use bytemuck::cast_slice;

use super::pattern::MOST_LOOPS;
use super::{Mechanisms, Pattern};
use crate::joints::Constraint;

/// The `vec4`s of working room for each end, constraint, node and block.
const END_VECTORS: u32 = 12;
const CONSTRAINT_VECTORS: u32 = 11 + 5 * Constraint::MOST_JOINT_ROWS as u32;
const NODE_VECTORS: u32 = 5;
const BLOCK_VECTORS: u32 = 3;

pub(crate) const fn constants() -> [(&'static str, u32); 4] {
    [
        ("END_VECTORS", END_VECTORS),
        ("CONSTRAINT_VECTORS", CONSTRAINT_VECTORS),
        ("NODE_VECTORS", NODE_VECTORS),
        ("BLOCK_VECTORS", BLOCK_VECTORS),
    ]
}

impl Pattern {
    /// Appends its counts and then its lists. Returns where it starts.
    fn write(&self, words: &mut Vec<u32>) -> u32 {
        let start = words.len() as u32;
        let [joints, nodes, blocks] =
            [self.joints.len(), self.nodes.len(), self.blocks.len()].map(|count| count as u32);
        words.extend([
            self.links,
            self.ends,
            self.held,
            self.attempts,
            joints,
            nodes,
            blocks,
            self.rounds,
        ]);
        words.extend_from_slice(cast_slice(&self.joints));
        words.extend_from_slice(cast_slice(&self.nodes));
        words.extend_from_slice(cast_slice(&self.blocks));
        words.extend_from_slice(cast_slice(&self.products));
        start
    }

    fn vectors(&self) -> usize {
        (END_VECTORS * self.ends) as usize
            + CONSTRAINT_VECTORS as usize * self.joints.len()
            + NODE_VECTORS as usize * self.nodes.len()
            + BLOCK_VECTORS as usize * self.blocks.len()
    }
}

impl Mechanisms {
    /// The threads from one mechanism to the next in a dispatch. Threads that run in lockstep take
    /// the turns of each other's loops, so large mechanisms of different kinds are kept apart.
    pub fn spacing(&self) -> u32 {
        const LOCKSTEP: usize = 16;
        let patterns = self.patterns.values().flatten();
        let mut loops: Vec<_> = patterns.map(|(_, pattern)| pattern.loops()).collect();
        loops.sort_unstable_by(|a, b| b.cmp(a));
        if loops.iter().take(LOCKSTEP).sum::<usize>() > MOST_LOOPS { LOCKSTEP as u32 } else { 1 }
    }

    /// Whether any solves its joint rows together.
    pub fn are_refined(&self) -> bool {
        self.patterns.values().flatten().any(|(_, pattern)| pattern.rounds > 0)
    }

    /// Appends a word for each of these mechanisms, which says where the rest of it is: the places
    /// of its pattern and of its working room, its constraints, and its links. Returns the room
    /// that all take.
    pub fn write(&self, chosen: impl ExactSizeIterator<Item = u32>, words: &mut Vec<u32>) -> usize {
        let (list, mut vectors, mut written) = (words.len(), 0, HashMap::new());
        words.resize(list + chosen.len(), 0);
        for (place, index) in chosen.enumerate() {
            let mechanism = &self.list[index as usize];
            let pattern =
                *written.entry(mechanism.kind).or_insert_with(|| mechanism.pattern.write(words));
            words[list + place] = words.len() as u32;
            words.extend([pattern, vectors as u32]);
            words.extend_from_slice(self.constraints_of(index));
            words.extend_from_slice(self.links_of(index));
            vectors += mechanism.pattern.vectors();
        }
        vectors
    }
}
