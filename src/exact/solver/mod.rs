//! Finds the multipliers of all constraints at once, as a complementarity problem.
//!
//! The unknowns x are accelerations, changes of velocity or displacements, with M x = pushes + Jᵀλ.
//! Each block of λ obeys its [`Law`]. Three loops solve that, island by island:
//!
//! 1. Newton's method minimises the augmented Lagrangian, which is convex while the bounds on friction
//!    are fixed. Its matrix M + JᵀρJ is sparse, and definite even if rows repeat or links have no mass.
//! 2. The bounds on friction are brought to agree with the normal forces.
//! 3. The method of multipliers takes out what the penalty ρ let through. It starts from no force, so
//!    redundant rows share their load as equal springs would, and contradictory ones compromise.

mod anderson;
mod island;
mod law;
mod matrix;

use std::collections::{BTreeMap, BTreeSet};

use glam::DMat3;

use super::rows::{Row, Rows};
use super::state::SpatialVector;
use island::Island;
pub use law::{Block, Law, Radius};

/// A dynamic body's resistance to being moved, in world axes.
#[derive(Clone, Copy, Debug)]
pub struct Mass {
    pub mass: f64,
    pub inertia: DMat3,
    /// The inverses of both. They only set scales, so a massless link borrows some.
    pub inverse_mass: f64,
    pub inverse_inertia: DMat3,
}

impl Mass {
    pub fn times(&self, vector: SpatialVector) -> SpatialVector {
        SpatialVector { linear: vector.linear * self.mass, angular: self.inertia * vector.angular }
    }

    pub fn divide(&self, push: SpatialVector) -> SpatialVector {
        SpatialVector {
            linear: push.linear * self.inverse_mass,
            angular: self.inverse_inertia * push.angular,
        }
    }
}

/// What a unit force along a row would do to it, if nothing else held its bodies.
pub fn response(row: &Row, masses: &[Option<Mass>]) -> f64 {
    let of_term = |&(body, jacobian): &(usize, SpatialVector)| {
        masses[body].as_ref().map_or(0.0, |mass| jacobian.dot(mass.divide(jacobian)))
    };
    row.terms().iter().map(of_term).sum()
}

/// The solver found no forces for these bodies.
#[derive(Debug)]
pub struct Unsolved(pub Vec<usize>);

/// Keeps the islands and their sparse patterns while the constraints join the same bodies.
#[derive(Default)]
pub struct Solver {
    /// The dynamic bodies of each constraint, with `usize::MAX` after each.
    joined: Vec<usize>,
    islands: Vec<Island>,
}

impl Solver {
    /// Solves for one block per constraint, and gives the unknowns of each body. Without `pushed`,
    /// the rows' known forces are left out.
    pub fn solve(
        &mut self,
        rows: &Rows,
        masses: &[Option<Mass>],
        blocks: &mut [Block],
        pushed: bool,
    ) -> Result<Vec<SpatialVector>, Unsolved> {
        let joined = || {
            let of = |constraint| rows.bodies(constraint).filter(|&body| masses[body].is_some());
            (0..blocks.len()).flat_map(move |constraint| of(constraint).chain([usize::MAX]))
        };
        if !joined().eq(self.joined.iter().copied()) {
            self.joined = joined().collect();
            self.islands = islands(&self.joined, masses.len());
        }
        let none = vec![SpatialVector::default(); masses.len()];
        let pushes = if pushed { &rows.pushes } else { &none };
        let alone = |(mass, &push): (&Option<Mass>, _)| mass.map_or(none[0], |it| it.divide(push));
        let mut unknowns: Vec<_> = masses.iter().zip(pushes).map(alone).collect();
        for island in &mut self.islands {
            island.solve(rows, masses, pushes, blocks, &mut unknowns)?;
        }
        Ok(unknowns)
    }
}

fn islands(joined: &[usize], bodies: usize) -> Vec<Island> {
    fn root(parents: &mut [usize], mut body: usize) -> usize {
        while parents[body] != body {
            parents[body] = parents[parents[body]];
            body = parents[body];
        }
        body
    }
    let constraints = || joined.split(|&body| body == usize::MAX);
    let mut parents: Vec<_> = (0..bodies).collect();
    for pair in constraints().flat_map(|ends| ends.windows(2)) {
        let [first, second] = [pair[0], pair[1]].map(|body| root(&mut parents, body));
        parents[first] = second;
    }
    let mut groups = BTreeMap::<usize, Vec<_>>::new();
    for (constraint, ends) in constraints().enumerate().filter(|(_, ends)| !ends.is_empty()) {
        groups.entry(root(&mut parents, ends[0])).or_default().push((constraint, ends));
    }
    let island = |members: Vec<(usize, &[usize])>| {
        let bodies: BTreeSet<_> = members.iter().flat_map(|member| member.1).copied().collect();
        Island::new(bodies.into_iter().collect(), &members)
    };
    groups.into_values().map(island).collect()
}
