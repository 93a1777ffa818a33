//! A 4-way bounding-volume tree, built by median splits.
//!
//! The tree is complete, so it needs no links: node `i` of a level covers nodes `4i..4i + 4` of
//! the level below. Median splits, unlike a grid or Morton codes, do not care how large or how far
//! away any one body is.

use fearless_simd::Simd;
use glam::{Vec3, Vec3A, Vec4};

use super::{Bounds, Packet};
use crate::portable::total;
use crate::slots;
use crate::thread_pool::ThreadPool;

/// Leaves below which one thread finishes the sort alone.
const SERIAL_SPAN: usize = 1024;
const NODES_PER_TASK: usize = 512;
/// The nodes of one level that a packet's search opens at one go.
const NODES_AT_ONCE: usize = 32;

/// What a leaf, or any of a set of leaves, may meet. It lets a search skip whole branches.
pub(crate) trait Sieve: Copy + Default + Send + Sync {
    fn meets(&self, other: &Self) -> bool;
    fn union(self, other: Self) -> Self;
}

impl Sieve for () {
    fn meets(&self, _: &Self) -> bool {
        true
    }

    fn union(self, _: Self) {}
}

#[derive(Clone, Copy)]
pub(crate) struct Leaf<F> {
    pub bounds: Bounds,
    pub filter: F,
    pub slot: u32,
}

/// The bounds of four children, one per lane, and the union of their filters.
#[derive(Clone, Copy)]
struct Node<F> {
    low: [Vec4; 3],
    high: [Vec4; 3],
    filter: F,
}

impl<F: Sieve> Node<F> {
    fn new(children: impl Iterator<Item = (Bounds, F)>) -> Self {
        let mut node =
            Self { low: [Vec4::INFINITY; 3], high: [Vec4::NEG_INFINITY; 3], filter: F::default() };
        for (lane, (bounds, filter)) in children.enumerate() {
            for axis in 0..3 {
                node.low[axis][lane] = bounds.low[axis];
                node.high[axis][lane] = bounds.high[axis];
            }
            node.filter = node.filter.union(filter);
        }
        node
    }

    fn summary(&self) -> (Bounds, F) {
        let low = Vec3::from(self.low.map(Vec4::min_element));
        (Bounds { low, high: Vec3::from(self.high.map(Vec4::max_element)) }, self.filter)
    }

    /// The sum of each child's three sides, or 0 where there is none.
    fn girths(&self) -> Vec4 {
        let side = |axis: usize| self.high[axis] - self.low[axis];
        (side(0) + side(1) + side(2)).max(Vec4::ZERO)
    }
}

/// Room for what [`Tree::query_packet`] has yet to open, on each of at most 16 levels and among
/// the leaves.
pub(crate) struct Frontier([[u32; 4 * NODES_AT_ONCE]; 17]);

impl Frontier {
    pub fn new() -> Self {
        Self([[0; _]; _])
    }
}

#[derive(Default)]
pub(crate) struct Tree<F> {
    /// Filled by the owner before `build`, which sorts them, or changed before `refit`.
    pub leaves: Vec<Leaf<F>>,
    nodes: Vec<Node<F>>,
    /// Where each level starts in `nodes`, from the one above the leaves to the root.
    levels: Vec<usize>,
}

impl Tree<()> {
    /// A tree whose leaves' slots count through `bounds`.
    pub fn over(bounds: impl Iterator<Item = Bounds>) -> Self {
        let leaves = bounds.zip(0..).map(|(bounds, slot)| Leaf { bounds, filter: (), slot });
        let mut tree = Self { leaves: leaves.collect(), ..Self::default() };
        tree.build(&mut ThreadPool::new(1));
        tree
    }
}

impl<F: Sieve> Tree<F> {
    pub fn build(&mut self, pool: &mut ThreadPool) {
        let mut span = self.leaves.len().next_power_of_two();
        while span > SERIAL_SPAN {
            pool.chunks(&mut self.leaves, span, |_, leaves| split(leaves, span / 2));
            span /= 2;
        }
        pool.chunks(&mut self.leaves, span, |_, leaves| sort(leaves, span));

        self.levels.clear();
        self.levels.push(0);
        let mut level = 0..self.leaves.len().div_ceil(4);
        while level.len() > 1 {
            self.levels.push(level.end);
            level = level.end..level.end + level.len().div_ceil(4);
        }
        self.nodes.resize(level.end, Node::new(std::iter::empty()));
        self.refit(pool);
    }

    /// Fits the nodes to the leaves, which keep their places.
    pub fn refit(&mut self, pool: &mut ThreadPool) {
        let Self { leaves, nodes, levels } = self;
        pool.chunks(&mut nodes[..leaves.len().div_ceil(4)], NODES_PER_TASK, |first, nodes| {
            for (node, four) in nodes.iter_mut().zip(leaves[4 * first..].chunks(4)) {
                *node = Node::new(four.iter().map(|leaf| (leaf.bounds, leaf.filter)));
            }
        });
        for starts in levels.windows(2) {
            let (below, above) = nodes.split_at_mut(starts[1]);
            for (node, four) in above.iter_mut().zip(below[starts[0]..].chunks(4)) {
                *node = Node::new(four.iter().map(Node::summary));
            }
        }
    }

    /// The sizes of its branches, for [`Self::swelling`].
    pub fn girths(&self) -> impl Iterator<Item = Vec4> {
        self.nodes[self.leaves.len().div_ceil(4)..].iter().map(Node::girths)
    }

    /// The mean share by which the branches of the worst level have outgrown the area that they had
    /// with these `girths`. It is a mean of shares, so that a vast body hides nothing.
    pub fn swelling(&self, girths: &[Vec4]) -> f32 {
        let of_level = |starts: &[usize]| {
            let branches = starts[1] - starts[0];
            let nodes = &self.nodes[starts[1]..][..branches.div_ceil(4)];
            let growths =
                nodes.iter().zip(&girths[starts[1] - self.levels[1]..]).map(|(node, old)| {
                    let ratio = node.girths() / old.max(Vec4::splat(f32::MIN_POSITIVE));
                    (ratio * ratio - 1.0).max(Vec4::ZERO)
                });
            total(growths.sum()) / branches as f32
        };
        self.levels.windows(2).map(of_level).fold(0.0, f32::max)
    }

    /// Calls `found` for each leaf that overlaps `probe` and may collide with it.
    #[inline]
    pub fn query(&self, probe: &Leaf<F>, mut found: impl FnMut(&Leaf<F>)) {
        let low = probe.bounds.low.to_array().map(Vec4::splat);
        let high = probe.bounds.high.to_array().map(Vec4::splat);
        // Each of at most 16 levels leaves at most three siblings waiting.
        let mut stack = [(0u32, 0u32); 52];
        stack[0] = (self.levels.len() as u32 - 1, 0);
        let mut depth = usize::from(!self.nodes.is_empty());
        while depth > 0 {
            depth -= 1;
            let (level, index) = stack[depth];
            let node = &self.nodes[self.levels[level as usize] + index as usize];
            if !node.filter.meets(&probe.filter) {
                continue;
            }
            let on =
                |axis: usize| node.low[axis].cmple(high[axis]) & low[axis].cmple(node.high[axis]);
            let mut hits = (on(0) & on(1) & on(2)).bitmask();
            while hits != 0 {
                let child = 4 * index + hits.trailing_zeros();
                hits &= hits - 1;
                if level > 0 {
                    stack[depth] = (level - 1, child);
                    depth += 1;
                } else if self.leaves[child as usize].filter.meets(&probe.filter) {
                    found(&self.leaves[child as usize]);
                }
            }
        }
    }

    /// Finds the leaves that overlap any of several probes, whose filters together are `filter`.
    /// `found` is given a bit for each that overlaps the leaf. Neighbours share most of their way
    /// down, and so its branches.
    ///
    /// It opens many nodes of a level before any of the next, so that no test waits for another.
    #[inline(always)]
    pub fn query_packet<S: Simd>(
        &self,
        (probes, filter): (&Packet<S>, &F),
        Frontier(waiting): &mut Frontier,
        mut found: impl FnMut(&Leaf<F>, u32),
    ) {
        let (mut counts, top) = ([0usize; 17], self.levels.len());
        (waiting[top][0], counts[top]) = (0, usize::from(!self.nodes.is_empty()));
        let mut height = top;
        while height <= top {
            let end = counts[height];
            if end == 0 {
                height += 1;
                continue;
            }
            counts[height] = end.saturating_sub(NODES_AT_ONCE);
            let (below, own) = waiting.split_at_mut(height);
            let (children, mut count) = (&mut below[height - 1], 0);
            let nodes = &self.nodes[self.levels[height - 1]..];
            for &index in &own[0][counts[height]..end] {
                let node = &nodes[index as usize];
                if !node.filter.meets(filter) {
                    continue;
                }
                for lane in 0..4 {
                    let corner = |sides: &[Vec4; 3]| {
                        Vec3::new(sides[0][lane], sides[1][lane], sides[2][lane])
                    };
                    let bounds = Bounds { low: corner(&node.low), high: corner(&node.high) };
                    children[count] = 4 * index + lane as u32;
                    count += usize::from(probes.overlaps(&bounds) != 0);
                }
            }
            if height > 1 {
                height -= 1;
                counts[height] = count;
                continue;
            }
            for &child in &children[..count] {
                let leaf = &self.leaves[child as usize];
                found(leaf, probes.overlaps(&leaf.bounds));
            }
        }
    }

    /// Calls `found` for each leaf that `bounds` overlap as they move by `travel`, nearer branches
    /// first. `found` gives the share of the travel that is still of interest, and the last such
    /// share is returned.
    #[inline]
    pub fn sweep(
        &self,
        admits: impl Fn(&F) -> bool,
        bounds: &Bounds,
        travel: Vec3A,
        mut found: impl FnMut(&Leaf<F>) -> f32,
    ) -> f32 {
        let low = bounds.low.to_array().map(Vec4::splat);
        let high = bounds.high.to_array().map(Vec4::splat);
        // Finite, so that a side which is touched and never left gives 0 and not NaN.
        let slowness = travel.recip().clamp(Vec3A::MIN, Vec3A::MAX).to_array().map(Vec4::splat);
        let mut stack = [(0u32, 0u32, 0f32); 52];
        stack[0].0 = self.levels.len() as u32;
        let (mut depth, mut limit) = (usize::from(!self.nodes.is_empty()), 1.0);
        while depth > 0 {
            depth -= 1;
            let (height, index, entry) = stack[depth];
            if entry > limit {
                continue;
            }
            if height == 0 {
                let leaf = &self.leaves[index as usize];
                limit = if admits(&leaf.filter) { found(leaf).min(limit) } else { limit };
                continue;
            }
            let node = &self.nodes[self.levels[height as usize - 1] + index as usize];
            if !admits(&node.filter) {
                continue;
            }
            let (mut entries, mut exits) = (Vec4::ZERO, Vec4::splat(limit));
            for axis in 0..3 {
                let near = (node.low[axis] - high[axis]) * slowness[axis];
                let far = (node.high[axis] - low[axis]) * slowness[axis];
                (entries, exits) = (entries.max(near.min(far)), exits.min(near.max(far)));
            }
            let mut hits = (entries.cmple(exits) & node.low[0].cmple(node.high[0])).bitmask();
            let first = depth;
            while hits != 0 {
                let lane = hits.trailing_zeros();
                hits &= hits - 1;
                let (entry, mut place) = (entries[lane as usize], depth);
                while place > first && stack[place - 1].2 < entry {
                    (stack[place], place) = (stack[place - 1], place - 1);
                }
                stack[place] = (height - 1, 4 * index + lane, entry);
                depth += 1;
            }
        }
        limit
    }

    pub fn memory_bytes(&self) -> usize {
        slots::bytes(&self.leaves) + slots::bytes(&self.nodes)
    }
}

/// Orders up to `span` leaves so that every aligned run of four, sixteen and so on is compact.
fn sort<F>(leaves: &mut [Leaf<F>], span: usize) {
    if leaves.len() > 4 {
        split(leaves, span / 2);
        leaves.chunks_mut(span / 2).for_each(|half| sort(half, span / 2));
    }
}

/// Puts first the `count` leaves that lie lowest along the axis on which the leaves spread most.
fn split<F>(leaves: &mut [Leaf<F>], count: usize) {
    if leaves.len() <= count {
        return;
    }
    let point = |leaf: &Leaf<F>| Bounds { low: leaf.bounds.centre(), high: leaf.bounds.centre() };
    let sample = leaves.iter().step_by(leaves.len().div_ceil(61));
    let spread = sample.fold(Bounds::EMPTY, |all, leaf| all.union(&point(leaf)));
    match (spread.high - spread.low).max_position() {
        0 => select(leaves, count, |bounds| bounds.low.x + bounds.high.x),
        1 => select(leaves, count, |bounds| bounds.low.y + bounds.high.y),
        _ => select(leaves, count, |bounds| bounds.low.z + bounds.high.z),
    }
}

fn select<F>(leaves: &mut [Leaf<F>], count: usize, key: impl Fn(&Bounds) -> f32) {
    leaves.select_nth_unstable_by(count, |a, b| key(&a.bounds).total_cmp(&key(&b.bounds)));
}
