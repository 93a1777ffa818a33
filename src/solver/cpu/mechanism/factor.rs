//! A batch of mechanisms' Cholesky factor. The twin of wgsl/mechanism/factor.wgsl, which explains it.

use fearless_simd::prelude::*;

use super::Member;
use crate::mechanism::{Joint, Pattern};
use crate::slots::{self, NONE};
use crate::solver::cpu::block::SpatialVector;
use crate::solver::cpu::group::first;
use crate::solver::cpu::lanes::{Floats, Vector, splat};
use crate::solver::cpu::matrices::{Tensor, Triad};
use crate::tuning::LEAST_PIVOT;

/// For A and B, the torques of a unit force along three of a constraint's coordinates, and the
/// spins that those give.
#[derive(Clone, Copy)]
struct Levers<S: Simd> {
    torques: [Triad<S>; 2],
    spins: [Triad<S>; 2],
}

/// A block on the factor's diagonal.
#[derive(Clone, Copy)]
struct Root<S: Simd> {
    /// Its entries yx, zx and zy.
    lower: Vector<S>,
    /// The inverses of its diagonal, or 0 for a coordinate that is not locked.
    scales: Vector<S>,
}

impl<S: Simd> Root<S> {
    #[inline(always)]
    fn new(matrix: Tensor<S>, least: Vector<S>, locks: Vector<S>) -> Self {
        let (d, p) = (matrix.moments, matrix.products);
        let x = locks.x / d.x.max(least.x).max(1e-36).sqrt();
        let (yx, zx) = (p.x * x, p.y * x);
        let y = locks.y / (d.y - yx * yx).max(least.y).max(1e-36).sqrt();
        let zy = (p.z - yx * zx) * y;
        let z = locks.z / (d.z - zx * zx - zy * zy).max(least.z).max(1e-36).sqrt();
        Self { lower: Vector { x: yx, y: zx, z: zy }, scales: Vector { x, y, z } }
    }

    #[inline(always)]
    fn forward(&self, right: Vector<S>) -> Vector<S> {
        let Vector { x: yx, y: zx, z: zy } = self.lower;
        let x = right.x * self.scales.x;
        let y = (right.y - yx * x) * self.scales.y;
        Vector { x, y, z: (right.z - zx * x - zy * y) * self.scales.z }
    }

    #[inline(always)]
    fn backward(&self, right: Vector<S>) -> Vector<S> {
        let Vector { x: yx, y: zx, z: zy } = self.lower;
        let z = right.z * self.scales.z;
        let y = (right.y - zy * z) * self.scales.y;
        Vector { x: (right.x - yx * y - zx * z) * self.scales.x, y, z }
    }
}

#[derive(Clone)]
pub(super) struct Factor<S: Simd> {
    /// Two for each constraint.
    levers: Vec<Levers<S>>,
    roots: Vec<Root<S>>,
    /// Row by row.
    blocks: Vec<Triad<S>>,
    /// For each held node: its rates, and once they are substituted the forces that give those.
    pub values: Vec<Vector<S>>,
    spare_values: Vec<Vector<S>>,
}

impl<S: Simd> Factor<S> {
    pub fn new() -> Self {
        Self {
            levers: Vec::new(),
            roots: Vec::new(),
            blocks: Vec::new(),
            values: Vec::new(),
            spare_values: Vec::new(),
        }
    }

    pub fn make_room(&mut self, simd: S, pattern: &Pattern) {
        let (vector, triad) = (Vector::splat(simd, [0.0; 3]), Triad::identity(simd));
        let (levers, held) = (Levers { torques: [triad; 2], spins: [triad; 2] }, pattern.held);
        first(&mut self.levers, 2 * pattern.joints.len(), || levers);
        first(&mut self.roots, held as usize, || Root { lower: vector, scales: vector });
        first(&mut self.blocks, pattern.blocks.len(), || triad);
        first(&mut self.values, held as usize, || vector);
        first(&mut self.spare_values, held as usize, || vector);
    }

    /// Sets the values aside, or brings them back.
    #[inline(always)]
    pub fn swap_values(&mut self) {
        std::mem::swap(&mut self.values, &mut self.spare_values);
    }

    pub fn memory_bytes(&self) -> usize {
        let nodes = slots::bytes(&self.roots) + 2 * slots::bytes(&self.values);
        nodes + slots::bytes(&self.levers) + slots::bytes(&self.blocks)
    }

    /// Factors the constraints as they stand. Each is left with the response of its loose nodes as
    /// its block.
    #[inline(never)]
    pub fn take(&mut self, simd: S, pattern: &Pattern, members: &mut [Member<S>]) {
        simd.vectorize(
            #[inline(always)]
            || {
                for (index, joint) in pattern.joints.iter().enumerate() {
                    let jacobian = &members[index].constraint.jacobian;
                    for part in 0..2 {
                        if joint.held[part] & joint.loose[part] == NONE {
                            continue;
                        }
                        let levers = &mut self.levers[2 * index + part];
                        for end in 0..2 {
                            let torques = match part {
                                0 => jacobian.axes.crossed_by(jacobian.arms[end]),
                                _ => jacobian.basis,
                            };
                            levers.torques[end] = torques;
                            levers.spins[end] = torques.through(jacobian.responses[end].angular);
                        }
                    }
                }
                for (index, node) in pattern.nodes.iter().enumerate() {
                    let (constraint, part) = (node.constraint as usize, node.angular as usize);
                    let Levers { torques, spins } = &self.levers[2 * constraint + part];
                    let (of_a, of_b) = (
                        Tensor::between(&torques[0], &spins[0]),
                        Tensor::between(&torques[1], &spins[1]),
                    );
                    let [a, b] = &members[constraint].constraint.jacobian.responses;
                    let linear = if part == 0 { a.linear + b.linear } else { splat(simd, 0.0) };
                    let whole = of_a.moments + of_b.moments + all(linear);
                    let least = whole * splat(simd, LEAST_PIVOT);
                    let mut left =
                        Tensor { moments: whole + least, products: of_a.products + of_b.products };
                    let (joint, is_held) =
                        (&pattern.joints[constraint], index < pattern.held as usize);
                    let has_mixed = !is_held && part == 1 && joint.mixed != NONE;
                    for block in node.row[0]..node.row[1] + u32::from(has_mixed) {
                        let Triad([x, y, z]) =
                            self.reduced(simd, pattern, members, index, block as usize);
                        if block == node.row[1] {
                            members[constraint].constraint.jacobian.block.mixed = Triad([x, y, z]);
                            break;
                        }
                        let root = &self.roots[pattern.blocks[block as usize].column as usize];
                        let rows = Triad([root.forward(x), root.forward(y), root.forward(z)]);
                        let taken = Tensor::between(&rows, &rows);
                        left.moments = left.moments - taken.moments;
                        left.products = left.products - taken.products;
                        self.blocks[block as usize] = rows;
                    }
                    let member = &mut members[constraint];
                    if is_held {
                        left.moments = left.moments + all(member.slack[part]);
                        let locks =
                            [member.constraint.locks.linear, member.constraint.locks.angular][part];
                        let locks =
                            Vector::select(member.is_whole, locks, Vector::splat(simd, [0.0; 3]));
                        self.roots[index] = Root::new(left, least, locks);
                    } else if part == 0 {
                        (member.constraint.jacobian.block.linear, member.least.linear) =
                            (left, least);
                    } else {
                        (member.constraint.jacobian.block.angular, member.least.angular) =
                            (left, least);
                    }
                }
            },
        )
    }

    /// A block of the matrix in the row of `node`, less what eliminating earlier nodes takes off it.
    #[inline(always)]
    fn reduced(
        &self,
        simd: S,
        pattern: &Pattern,
        members: &[Member<S>],
        node: usize,
        block: usize,
    ) -> Triad<S> {
        let block = &pattern.blocks[block];
        let (row, column) = (&pattern.nodes[node], &pattern.nodes[block.column as usize]);
        let own = &self.levers[(2 * row.constraint + row.angular) as usize];
        let other = &self.levers[(2 * column.constraint + column.angular) as usize];
        let mut sum = [Vector::splat(simd, [0.0; 3]); 3];
        for bit in 0..4 {
            if block.shared >> bit & 1 == 0 {
                continue;
            }
            let (end, other_end) = (bit / 2, bit % 2);
            let sign = splat(simd, if end == other_end { 1.0 } else { -1.0 });
            for (sum, torque) in sum.iter_mut().zip(own.torques[end].0) {
                *sum = sum.plus(other.spins[other_end].along(torque), sign);
            }
            if row.angular + column.angular == 0 {
                let jacobian = &members[row.constraint as usize].constraint.jacobian;
                let axes = &members[column.constraint as usize].constraint.jacobian.axes;
                for (sum, axis) in sum.iter_mut().zip(jacobian.axes.0) {
                    *sum = sum.plus(axes.along(axis), jacobian.responses[end].linear * sign);
                }
            }
        }
        for &[left, right] in
            &pattern.products[slots::indices(&(block.products[0]..block.products[1]))]
        {
            for (sum, left) in sum.iter_mut().zip(self.blocks[left as usize].0) {
                *sum = *sum - self.blocks[right as usize].along(left);
            }
        }
        Triad(sum)
    }

    /// What is left of a node's `rates` once the locks before it have answered theirs.
    #[inline(always)]
    fn answered(&self, pattern: &Pattern, node: u32, mut rates: Vector<S>) -> Vector<S> {
        let [first, end] = pattern.nodes[node as usize].row;
        for block in first as usize..end as usize {
            let column = pattern.blocks[block].column as usize;
            rates = rates - self.blocks[block].along(self.values[column]);
        }
        rates
    }

    /// Tells the locks before a node of `forces` on it.
    #[inline(always)]
    fn pass_on(&mut self, pattern: &Pattern, node: u32, forces: Vector<S>) {
        let [first, end] = pattern.nodes[node as usize].row;
        for block in first as usize..end as usize {
            let value = &mut self.values[pattern.blocks[block].column as usize];
            *value = *value + self.blocks[block].mix(forces);
        }
    }

    /// What is left of the `rates` of a joint's loose nodes once all locks have answered theirs.
    #[inline(always)]
    pub fn answered_at(
        &self,
        pattern: &Pattern,
        joint: &Joint,
        mut rates: SpatialVector<S>,
    ) -> SpatialVector<S> {
        for (node, rates) in joint.loose.into_iter().zip([&mut rates.linear, &mut rates.angular]) {
            if node != NONE {
                *rates = self.answered(pattern, node, *rates);
            }
        }
        rates
    }

    /// Tells the locks of `forces` on a joint's loose nodes.
    #[inline(always)]
    pub fn pass_on_at(&mut self, pattern: &Pattern, joint: &Joint, forces: &SpatialVector<S>) {
        for (node, forces) in joint.loose.into_iter().zip([forces.linear, forces.angular]) {
            if node != NONE {
                self.pass_on(pattern, node, forces);
            }
        }
    }

    /// Returns the power that stopping the rates takes.
    #[inline(always)]
    pub fn substitute_forward(&mut self, simd: S, pattern: &Pattern) -> Floats<S> {
        let mut power = splat(simd, 0.0);
        for node in 0..pattern.held {
            let rates = self.answered(pattern, node, self.values[node as usize]);
            let value = self.roots[node as usize].forward(rates);
            (self.values[node as usize], power) = (value, power + value.dot(value));
        }
        power
    }

    /// Leaves the forces that stop the rates.
    #[inline(always)]
    pub fn substitute_backward(&mut self, pattern: &Pattern) {
        for node in (0..pattern.held).rev() {
            let forces = -self.roots[node as usize].backward(self.values[node as usize]);
            self.values[node as usize] = forces;
            self.pass_on(pattern, node, forces);
        }
    }
}

#[inline(always)]
fn all<S: Simd>(value: Floats<S>) -> Vector<S> {
    Vector { x: value, y: value, z: value }
}
