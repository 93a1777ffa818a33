//! A slice that several threads write, each at indices of its own.

use std::marker::PhantomData;
use std::ops::Range;

/// Indices are checked against the length. That no two threads share one is the caller's promise.
pub(crate) struct Disjoint<'a, T> {
    start: *mut T,
    length: usize,
    borrow: PhantomData<&'a mut [T]>,
}

// SAFETY: sharing it lets other threads reach `&mut T`, which needs `T: Send`.
unsafe impl<T: Send> Sync for Disjoint<'_, T> {}

#[expect(clippy::mut_from_ref, reason = "callers promise that their indices are their own")]
impl<'a, T> Disjoint<'a, T> {
    pub fn new(items: &'a mut [T]) -> Self {
        Self { start: items.as_mut_ptr(), length: items.len(), borrow: PhantomData }
    }

    /// Where the item is, for a prefetch.
    #[inline(always)]
    pub fn place(&self, index: usize) -> *const T {
        self.start.wrapping_add(index)
    }

    /// # Safety
    /// Nothing else may read or write the item while the reference lives.
    #[inline(always)]
    pub unsafe fn get_mut(&self, index: usize) -> &mut T {
        assert!(index < self.length);
        // SAFETY: in bounds, and unshared by the caller's promise.
        unsafe { &mut *self.start.add(index) }
    }

    /// # Safety
    /// Nothing else may read or write the items while the reference lives.
    #[inline(always)]
    pub unsafe fn slice(&self, range: Range<usize>) -> &mut [T] {
        assert!(range.start <= range.end && range.end <= self.length);
        // SAFETY: in bounds, and unshared by the caller's promise.
        unsafe { std::slice::from_raw_parts_mut(self.start.add(range.start), range.len()) }
    }
}
