//! Chooses among the three axes, and reads along the chosen one, without branches.
//!
//! Which axis of a tumbling body is nearest to a direction cannot be foreseen, and glam's own
//! functions for this may branch on it.

use std::hint::select_unpredictable;

use glam::{Mat3A, Vec3A};

/// The first axis along which `vector` is greatest.
#[inline]
pub(super) fn greatest(vector: Vec3A) -> usize {
    let [x, y, z] = vector.to_array();
    select_unpredictable((z > x) & (z > y), 2, usize::from(y > x))
}

/// The first axis along which `vector` is least.
#[inline]
pub(super) fn least(vector: Vec3A) -> usize {
    greatest(-vector)
}

#[inline]
pub(super) fn component(vector: Vec3A, axis: usize) -> f32 {
    vector.to_array()[axis]
}

#[inline]
pub(super) fn column(matrix: &Mat3A, axis: usize) -> Vec3A {
    [matrix.x_axis, matrix.y_axis, matrix.z_axis][axis]
}

/// `vector`, with 0 along `axis`.
#[inline]
pub(super) fn without(vector: Vec3A, axis: usize) -> Vec3A {
    Vec3A::select(Vec3A::AXES[axis].cmpgt(Vec3A::ZERO), Vec3A::ZERO, vector)
}
