//! Scan and sort, each against the standard library.

use std::iter::once;

use bytemuck::Zeroable;
use rand_mt::Mt;

use super::resident;
use crate::resident::Resident;
use crate::resident::commands::Length;
use crate::resident::header::{HEADER_WORDS, List, SCAN_BLOCK as BLOCK};
use crate::resident::table::Table;
use crate::resident::tables::Room;
use crate::slots::NONE;
use crate::solver::shader::{Dispatch, WORKGROUP};

impl Resident {
    fn with_room(slots: usize, pairs: usize) -> Self {
        let mut resident = resident();
        resident.plan.slots = slots as u32;
        resident.make_room(Room { bodies: slots, pairs, ..Room::default() }).unwrap();
        resident
    }

    fn fill<T: bytemuck::Pod>(&self, table: &Table, first: usize, items: &[T]) {
        let item = |at: u32| items[at as usize - first];
        table.write(&self.gpu, once(first..first + items.len()), item).unwrap();
    }

    fn words_from(&self, first: u32, count: usize) -> Vec<u32> {
        let first = first as usize;
        self.tables.words.read_first(&self.gpu, first + count).unwrap().split_off(first)
    }

    /// Runs kernels over a list of `count` items, whose length the `control` kernel would set.
    fn run_over(&mut self, list: List, count: usize, kernels: &[&'static str]) {
        let length = [(count as u32).div_ceil(WORKGROUP), 1, 1, count as u32];
        let offset = 16 * list as u64;
        self.gpu.queue.write_buffer(&self.tables.lists, offset, bytemuck::bytes_of(&length));
        self.commands.clear();
        for kernel in kernels {
            self.commands.push(kernel, Length::Listed(list as u32), Dispatch::zeroed());
        }
        self.submit().unwrap();
    }

    fn scan(&mut self, first: u32, count: usize) {
        let length = [count.div_ceil(BLOCK) as u32, 1, 1, count as u32];
        let (offset, list) = (16 * List::Scan as u64, Length::Listed(List::Scan as u32));
        self.gpu.queue.write_buffer(&self.tables.lists, offset, bytemuck::bytes_of(&length));
        self.commands.clear();
        for kernel in ["scan_sums", "scan_blocks"] {
            self.commands.push(kernel, list, Dispatch { first, ..Zeroable::zeroed() });
        }
        self.submit().unwrap();
    }
}

fn sums_before(values: &[u32]) -> Vec<u32> {
    values.iter().scan(0, |sum, value| Some(std::mem::replace(sum, *sum + value))).collect()
}

#[test]
fn a_scan_sums_what_comes_before_and_touches_nothing_after() {
    let (mut resident, mut random) = (Resident::with_room(66 * BLOCK, 0), Mt::new(1));
    for count in [1, 63, 64, 65, BLOCK - 1, BLOCK, BLOCK + 1, 65 * BLOCK + 7] {
        let values: Vec<_> = (0..=count).map(|_| random.next_u32() % 100).collect();
        resident.fill(&resident.tables.words, HEADER_WORDS, &values);
        resident.scan(HEADER_WORDS as u32, count);
        let expected = [sums_before(&values[..count]), vec![values[count]]].concat();
        assert!(resident.words_from(HEADER_WORDS as u32, count + 1) == expected, "{count} words");
    }
}

#[test]
fn pairs_are_sorted_in_whatever_order_they_were_found() {
    let (slots, count, mut random) = (300, 5000, Mt::new(3));
    let mut resident = Resident::with_room(slots, count);
    // An owner, another body, and the place among the owner's finds. One owner meets all.
    let mut counts = vec![0; slots + 1];
    let mut finds: Vec<[u32; 4]> = Vec::new();
    while finds.len() < count {
        let owner = [7, random.next_u32() % slots as u32][usize::from(random.next_u32() % 3 > 0)];
        let other = random.next_u32() % slots as u32;
        if finds.iter().all(|find| find[..2] != [owner, other]) {
            finds.push([owner, other, counts[owner as usize], NONE]);
            counts[owner as usize] += 1;
        }
    }
    resident.fill(&resident.tables.finds, 0, &finds);
    resident.fill(&resident.tables.words, resident.plan.starts as usize, &sums_before(&counts));
    resident.run_over(List::Finds, count, &["group_pairs", "match_pairs"]);
    let mut placed: Vec<[u32; 4]> = resident.tables.finds.read_first(&resident.gpu, count).unwrap();
    placed.sort_unstable();
    assert!(placed.iter().map(|find| find[2] >> 2).eq(0..count as u32));
}
