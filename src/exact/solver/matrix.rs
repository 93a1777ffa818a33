//! A sparse symmetric matrix of 6 × 6 blocks, and its LDLᵀ factors in minimum-degree order.

use std::collections::BTreeSet;

use super::Mass;
use crate::exact::state::SpatialVector;

pub struct Matrix {
    /// Each body's place in the order of elimination.
    places: Vec<usize>,
    /// For each place, the places up to and including it that it is coupled with.
    above: Vec<Vec<usize>>,
    upper: Columns,
    lower: Columns,
    diagonal: Vec<f64>,
    inverse_diagonal: Vec<f64>,
    counts: Vec<usize>,
    parents: Vec<Option<usize>>,
    markers: Vec<ldl::Marker>,
    indices: Vec<usize>,
    numbers: Vec<f64>,
}

/// Compressed sparse columns.
struct Columns {
    starts: Vec<usize>,
    rows: Vec<usize>,
    values: Vec<f64>,
}

impl Matrix {
    /// Room for `bodies` diagonal blocks, and those of these pairs.
    pub fn new(bodies: usize, pairs: &BTreeSet<[usize; 2]>) -> Self {
        let places = elimination_places(bodies, pairs);
        let mut above: Vec<_> = (0..bodies).map(|place| vec![place]).collect();
        for pair in pairs {
            let [a, b] = pair.map(|body| places[body]);
            above[a.max(b)].push(a.min(b));
        }
        let (size, mut starts, mut rows) = (6 * bodies, vec![0], Vec::new());
        for (place, coupled) in above.iter_mut().enumerate() {
            coupled.sort_unstable();
            for column in 6 * place..6 * place + 6 {
                let all = coupled.iter().flat_map(|&other| 6 * other..6 * other + 6);
                rows.extend(all.filter(|&row| row <= column));
                starts.push(rows.len());
            }
        }
        let (mut indices, mut counts) = (vec![0; 3 * size], vec![0; size]);
        let mut parents = vec![None; size];
        let fill = ldl::etree(size, &starts, &rows, &mut indices, &mut counts, &mut parents)
            .expect("the pattern is upper triangular, with a full diagonal");
        Self {
            places,
            above,
            upper: Columns { values: vec![0.0; rows.len()], starts, rows },
            lower: Columns {
                starts: vec![0; size + 1],
                rows: vec![0; fill],
                values: vec![0.0; fill],
            },
            diagonal: vec![0.0; size],
            inverse_diagonal: vec![0.0; size],
            counts,
            parents,
            markers: vec![ldl::Marker::Unused; size],
            indices,
            numbers: vec![0.0; size],
        }
    }

    pub fn clear(&mut self) {
        self.upper.values.fill(0.0);
    }

    pub fn add_mass(&mut self, body: usize, mass: &Mass) {
        // A column ends on the diagonal.
        let ends = &self.upper.starts[6 * self.places[body] + 1..];
        for (axis, column) in mass.inertia.to_cols_array_2d().into_iter().enumerate() {
            self.upper.values[ends[axis] - 1] += mass.mass;
            let values = &mut self.upper.values[ends[3 + axis] - 1 - axis..ends[3 + axis]];
            values.iter_mut().zip(column).for_each(|(value, entry)| *value += entry);
        }
    }

    /// Adds `left · rightᵀ` to the block of two bodies. What falls below the diagonal is dropped, so
    /// the caller adds the mirror image too.
    #[inline]
    pub fn add(
        &mut self,
        (first, left): (usize, SpatialVector),
        (second, right): (usize, SpatialVector),
    ) {
        let (row, column) = (self.places[first], self.places[second]);
        if row > column {
            return;
        }
        let skipped = 6 * self.above[column].partition_point(|&other| other < row);
        let (left, right) = (left.to_array(), right.to_array());
        let starts = &self.upper.starts[6 * column..][..6];
        let mut add_to = |offset: usize, length: usize| {
            let values = &mut self.upper.values[starts[offset] + skipped..][..length];
            values.iter_mut().zip(&left).for_each(|(value, left)| *value += left * right[offset]);
        };
        match row == column {
            true => (0..6).for_each(|offset| add_to(offset, offset + 1)),
            false => (0..6).for_each(|offset| add_to(offset, 6)),
        }
    }

    /// Factors it. False if it is not positive definite.
    pub fn factor(&mut self) -> bool {
        let (size, upper, lower) = (self.diagonal.len(), &self.upper, &mut self.lower);
        let positive = ldl::factor(
            size,
            &upper.starts,
            &upper.rows,
            &upper.values,
            &mut lower.starts,
            &mut lower.rows,
            &mut lower.values,
            &mut self.diagonal,
            &mut self.inverse_diagonal,
            &self.counts,
            &self.parents,
            &mut self.markers,
            &mut self.indices,
            &mut self.numbers,
        );
        positive == Ok(size)
    }

    /// Multiplies by the inverse, in place.
    pub fn solve(&mut self, vectors: &mut [SpatialVector]) {
        let Self { places, lower, numbers, inverse_diagonal, .. } = self;
        for (vector, place) in vectors.iter().zip(&*places) {
            numbers[6 * place..][..6].copy_from_slice(&vector.to_array());
        }
        let size = numbers.len();
        ldl::solve(size, &lower.starts, &lower.rows, &lower.values, inverse_diagonal, numbers);
        for (vector, place) in vectors.iter_mut().zip(&*places) {
            *vector = SpatialVector::from_slice(&numbers[6 * place..]);
        }
    }
}

fn elimination_places(bodies: usize, pairs: &BTreeSet<[usize; 2]>) -> Vec<usize> {
    let entries: BTreeSet<_> = pairs.iter().copied().chain((0..bodies).map(|at| [at; 2])).collect();
    let rows: Vec<_> = entries.iter().map(|entry| entry[1]).collect();
    let columns: Vec<_> = entries.iter().map(|entry| entry[0]).collect();
    let starts: Vec<_> = (0..=bodies).map(|at| columns.partition_point(|&it| it < at)).collect();
    let (_, places, _) = amd::order(bodies, &starts, &rows, &amd::Control::default())
        .expect("the pattern is square and sorted");
    places
}
