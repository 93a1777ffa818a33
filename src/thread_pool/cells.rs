//! Arrays of cells that the tasks of a parallel loop read and write at scattered places.
//!
//! A cell is read and written by copy, so no reference to its content exists to be aliased. The
//! compiler also keeps cells on one thread, and [`Lent`] is the only way past that. So the code
//! within a task is safe, and each loop states once why its tasks do not race.

use std::cell::Cell;
use std::ops::Deref;

use bytemuck::Pod;

/// A reference to something that holds cells, which other threads may use.
pub(crate) struct Lent<'a, T>(&'a T);

// SAFETY: the caller of `new` has promised that the threads do not race.
unsafe impl<T> Sync for Lent<'_, T> {}

impl<'a, T> Lent<'a, T> {
    /// # Safety
    /// While the result lives, no thread may write a cell of `cells` that another thread reads or
    /// writes, unless the start or the end of a parallel loop lies between the two. The contents of
    /// the cells must be `Send`, and the rest of `T` must be `Sync`.
    #[inline(always)]
    pub unsafe fn new(cells: &'a T) -> Self {
        Self(cells)
    }
}

impl<T> Deref for Lent<'_, T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        self.0
    }
}

/// A cell for each of `items`.
#[inline(always)]
pub(crate) fn cells<T>(items: &mut [T]) -> &[Cell<T>] {
    Cell::from_mut(items).as_slice_of_cells()
}

/// A cell for each element of the array in `cell`.
#[inline(always)]
pub(crate) fn elements<T, const N: usize>(cell: &Cell<[T; N]>) -> &[Cell<T>] {
    Cell::<[T]>::as_slice_of_cells(cell)
}

/// The content of `cell` as the `vec4`s that a shader would load.
#[inline(always)]
pub(crate) fn quads<T: Pod>(cell: &Cell<T>) -> &[Cell<[f32; 4]>] {
    const { assert!(align_of::<T>() >= align_of::<f32>()) };
    // SAFETY: the quads are aligned and lie within the cell, which has the layout of its content.
    // Both types are `Pod`, so whatever is written as one can be read as the other.
    unsafe { std::slice::from_raw_parts(cell.as_ptr().cast(), size_of::<T>() / 16) }
}

/// The `first` of the [`quads`] of `cell` and the next, as one.
#[inline(always)]
pub(crate) fn quad_pair<T: Pod>(cell: &Cell<T>, first: usize) -> &Cell<[[f32; 4]; 2]> {
    // SAFETY: two cells in a row have the layout of a cell of both.
    unsafe { &*quads(cell)[first..first + 2].as_ptr().cast() }
}

/// The cell of one field of a struct, so that a large struct need not be copied whole:
/// `field!(row, Row.load).set(0.0)`.
macro_rules! field {
    ($cell:expr, $name:ident.$field:ident) => {
        $crate::thread_pool::field_at($cell, std::mem::offset_of!($name, $field), |it: &$name| {
            &it.$field
        })
    };
}
pub(crate) use field;

/// The `F` that lies `offset` bytes into `cell`. The function only names the types, for [`field`].
#[inline(always)]
pub(crate) fn field_at<T: Pod, F: Pod>(cell: &Cell<T>, offset: usize, _: fn(&T) -> &F) -> &Cell<F> {
    const { assert!(size_of::<F>() <= size_of::<T>() && align_of::<F>() <= align_of::<T>()) };
    assert!(offset <= size_of::<T>() - size_of::<F>() && offset.is_multiple_of(align_of::<F>()));
    // SAFETY: the field is aligned and lies within the cell, which has the layout of its content.
    // Both types are `Pod`, so whatever is written as one can be read as the other.
    unsafe { &*cell.as_ptr().byte_add(offset).cast() }
}

#[cfg(test)]
mod tests {
    use bytemuck::Zeroable;

    use super::*;
    use crate::collision::Row;

    #[test]
    fn a_field_and_a_quad_are_views_of_their_cell() {
        let mut rows = [Row::zeroed(); 2];
        let row = &cells(&mut rows)[1];
        let (load, quads) = (field!(row, Row.load), quads(row));
        load.set(3.0);
        assert_eq!((quads.len(), quads[2].get()), (size_of::<Row>() / 16, [0.0, 0.0, 0.0, 3.0]));
        row.set(Row { load: 5.0, ..row.get() });
        elements(field!(row, Row.forces))[2].set(load.get());
        assert_eq!(rows.map(|row| row.forces), [[0.0; 4], [0.0, 0.0, 5.0, 0.0]]);
    }

    #[test]
    #[should_panic(expected = "offset <=")]
    fn a_field_past_the_end_of_its_cell_is_refused() {
        field_at(&Cell::new([0u32; 2]), 8, |pair| &pair[0]);
    }
}
