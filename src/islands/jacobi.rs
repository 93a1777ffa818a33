//! The bookkeeping of mass-split Jacobi (Tonge, Benevolenski and Voroshilov 2012).
//!
//! A body with n Jacobi rows is split into n parts, one for each. Every row moves its own part
//! and writes the change as a push; the body then takes the sum of its pushes. Sums run in a
//! fixed order, through a tree where there are many.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::linked::Linked;
use crate::slots::{self, NONE};

/// The most pushes that one sum adds, which bounds the length of a GPU thread's loop.
const FAN_IN: u32 = 64;

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct JacobiRow {
    pub row: u32,
    /// For each of its ends, where it writes its push, or `NONE` if it moves no body there.
    pub pushes: [u32; 4],
    /// The parts that each end's body is split into.
    pub splits: [f32; 4],
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Sum {
    pub first: u32,
    pub count: u32,
    /// The body that takes the sum, or `NONE` if it is a partial one.
    pub body: u32,
    /// Where a partial sum is written.
    pub push: u32,
}

#[derive(Default)]
pub(crate) struct JacobiPlan {
    pub rows: Vec<JacobiRow>,
    pub sums: Vec<Sum>,
    /// Parts of `sums`. Each reads what those before it in its group wrote.
    pub levels: Vec<Range<u32>>,
    /// The room that pushes and partial sums need.
    pub pushes: u32,
    /// Per body, its number of rows and its next push. Zero between calls.
    tallies: Vec<(u32, u32)>,
    /// Bodies whose pushes are still to be summed.
    pending: Vec<Sum>,
}

impl JacobiPlan {
    pub(super) fn clear(&mut self, bodies: usize) {
        self.rows.clear();
        self.sums.clear();
        self.levels.clear();
        self.pushes = 0;
        self.tallies.resize(bodies, (0, 0));
    }

    /// Sorts and plans one group's rows. Returns its parts of `rows` and `levels`.
    pub(super) fn add_group(
        &mut self,
        rows: &mut [u32],
        links: &[impl Linked],
    ) -> (Range<u32>, Range<u32>) {
        let (first_row, first_level) = (self.rows.len() as u32, self.levels.len() as u32);
        rows.sort_unstable_by_key(|&row| links[row as usize].rank());
        let moved = |row: u32| {
            links[row as usize].moved().into_iter().enumerate().filter(|&(_, body)| body != NONE)
        };
        for (_, body) in rows.iter().flat_map(|&row| moved(row)) {
            let count = &mut self.tallies[body as usize].0;
            if *count == 0 {
                self.pending.push(Sum { body, push: NONE, ..Sum::zeroed() });
            }
            *count += 1;
        }
        for sum in &mut self.pending {
            let tally = &mut self.tallies[sum.body as usize];
            (sum.first, sum.count, tally.1) = (self.pushes, tally.0, self.pushes);
            self.pushes += sum.count;
        }
        for &row in &*rows {
            let mut entry = JacobiRow { row, pushes: [NONE; 4], splits: [1.0; 4] };
            for (side, body) in moved(row) {
                let (count, next) = &mut self.tallies[body as usize];
                (entry.pushes[side], entry.splits[side]) = (*next, *count as f32);
                *next += 1;
            }
            self.rows.push(entry);
        }
        self.pending.iter().for_each(|sum| self.tallies[sum.body as usize] = (0, 0));
        while !self.pending.is_empty() {
            self.add_level();
        }
        (first_row..self.rows.len() as u32, first_level..self.levels.len() as u32)
    }

    fn add_level(&mut self) {
        let first_sum = self.sums.len() as u32;
        self.pending.retain_mut(|sum| {
            if sum.count <= FAN_IN {
                self.sums.push(*sum);
                return false;
            }
            let (end, partials) = (sum.first + sum.count, self.pushes);
            for first in (sum.first..end).step_by(FAN_IN as usize) {
                let count = FAN_IN.min(end - first);
                self.sums.push(Sum { first, count, body: NONE, push: self.pushes });
                self.pushes += 1;
            }
            (sum.first, sum.count) = (partials, self.pushes - partials);
            true
        });
        self.levels.push(first_sum..self.sums.len() as u32);
    }

    pub(super) fn memory_bytes(&self) -> usize {
        slots::bytes(&self.rows) + slots::bytes(&self.sums) + slots::bytes(&self.tallies)
    }
}
