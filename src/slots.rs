//! Small containers that are indexed by slot.

use std::ops::Range;

use fixedbitset::FixedBitSet;

/// Stands for no slot.
pub(crate) const NONE: u32 = u32::MAX;

/// A set of slots that is walked in ascending order, whatever order they joined in.
#[derive(Clone, Default)]
pub(crate) struct SlotSet {
    bits: FixedBitSet,
    length: usize,
}

impl SlotSet {
    pub fn len(&self) -> usize {
        self.length
    }

    pub fn is_empty(&self) -> bool {
        self.length == 0
    }

    #[inline]
    pub fn contains(&self, slot: u32) -> bool {
        self.bits.contains(slot as usize)
    }

    #[inline]
    pub fn insert(&mut self, slot: u32) {
        if slot as usize >= self.bits.len() {
            self.bits.grow((slot as usize + 1).next_power_of_two());
        }
        self.length += usize::from(!self.bits.put(slot as usize));
    }

    #[inline]
    pub fn remove(&mut self, slot: u32) {
        if self.contains(slot) {
            self.bits.remove(slot as usize);
            self.length -= 1;
        }
    }

    pub fn set(&mut self, slot: u32, member: bool) {
        if member { self.insert(slot) } else { self.remove(slot) }
    }

    pub fn clear(&mut self) {
        if self.length > 0 {
            self.bits.clear();
            self.length = 0;
        }
    }

    /// Moves the members that are `chosen` to `other`.
    pub fn move_to(&mut self, other: &mut Self, chosen: impl Fn(u32) -> bool) {
        other.bits.grow(self.bits.len());
        let words = self.bits.as_mut_slice().iter_mut().zip(other.bits.as_mut_slice());
        for (first, (from, to)) in (0..).step_by(usize::BITS as usize).zip(words) {
            let (mut left, mut moved) = (*from, 0usize);
            while left != 0 {
                moved |=
                    usize::from(chosen(first + left.trailing_zeros())) << left.trailing_zeros();
                left &= left - 1;
            }
            self.length -= moved.count_ones() as usize;
            other.length += (moved & !*to).count_ones() as usize;
            (*from, *to) = (*from & !moved, *to | moved);
        }
    }

    /// Moves all the members of `other` here.
    pub fn take_all(&mut self, other: &mut Self) {
        if !other.is_empty() {
            self.bits.union_with(&other.bits);
            self.length = self.bits.count_ones(..);
            other.clear();
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = u32> {
        self.within(0..if self.is_empty() { 0 } else { self.bits.len() })
    }

    /// The members in `range`, which starts at a multiple of 64 and ends at one or past all members.
    pub fn within(&self, range: Range<usize>) -> impl Iterator<Item = u32> {
        const BITS: usize = usize::BITS as usize;
        let words = self.bits.as_slice();
        let (mut next, end) = (range.start / BITS, range.end.div_ceil(BITS).min(words.len()));
        let mut word = 0;
        std::iter::from_fn(move || {
            while word == 0 {
                word = *words[..end].get(next)?;
                next += 1;
            }
            let bit = word.trailing_zeros();
            word &= word - 1;
            Some(((next - 1) * BITS) as u32 + bit)
        })
    }
}

/// Stores `item` in the most recently freed slot, or in a new one.
pub(crate) fn place<T>(items: &mut Vec<T>, free: &mut Vec<u32>, item: T) -> u32 {
    let slot = free.pop().unwrap_or(items.len() as u32);
    // Freed slots lie anywhere, and one is seldom taken alone.
    if let Some(&later) = free.iter().nth_back(3) {
        prefetch_at(items.as_ptr().wrapping_add(later as usize));
    }
    put(items, slot, item);
    slot
}

/// Stores `item` at `slot`, which is at most one past the end.
pub(crate) fn put<T>(items: &mut Vec<T>, slot: u32, item: T) {
    match items.get_mut(slot as usize) {
        Some(old) => *old = item,
        None => items.push(item),
    }
}

/// The bytes that `items` has allocated.
pub(crate) fn bytes<T>(items: &Vec<T>) -> usize {
    items.capacity() * size_of::<T>()
}

/// `range` as indices.
pub(crate) fn indices(range: &Range<u32>) -> Range<usize> {
    range.start as usize..range.end as usize
}

/// Asks for `item` to be brought into the cache, where the processor cannot foresee the need.
#[inline(always)]
pub(crate) fn prefetch<T: ?Sized>(item: &T) {
    prefetch_beyond(item, 0);
}

/// The same for whatever lies so many `bytes` past `item`.
#[inline(always)]
pub(crate) fn prefetch_beyond<T: ?Sized>(item: &T, bytes: usize) {
    let start = std::ptr::from_ref(item).cast::<u8>().wrapping_add(bytes);
    (0..size_of_val(item)).step_by(64).for_each(|offset| prefetch_line(start.wrapping_add(offset)));
}

/// As [`prefetch`], for an item that another thread may write, or that need not start a cache line.
#[inline(always)]
pub(crate) fn prefetch_at<T>(item: *const T) {
    let latest_start = 64 - align_of::<T>().min(64);
    for offset in (0..latest_start + size_of::<T>()).step_by(64) {
        prefetch_line(item.cast::<u8>().wrapping_add(offset.min(size_of::<T>() - 1)));
    }
}

#[inline(always)]
fn prefetch_line(byte: *const u8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch reads nothing, and every x86-64 processor has it.
    unsafe {
        std::arch::x86_64::_mm_prefetch::<{ std::arch::x86_64::_MM_HINT_T1 }>(byte.cast())
    }
    let _ = byte;
}

/// The ranges that cover ascending `slots`, joined wherever at most `gap` other slots lie between.
pub(crate) fn runs(
    slots: impl Iterator<Item = u32>,
    gap: u32,
) -> impl Iterator<Item = Range<usize>> {
    let mut slots = slots.peekable();
    std::iter::from_fn(move || {
        let first = slots.next()?;
        let mut last = first;
        while let Some(next) = slots.next_if(|&next| next - last - 1 <= gap) {
            last = next;
        }
        Some(first as usize..last as usize + 1)
    })
}
