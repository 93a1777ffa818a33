//! Constraints as they stand at one instant. Forces, impacts and drift are all solved from these.

use glam::DVec3;

use super::dual::Moving;
use super::state::{SpatialVector, State};

/// One scalar function of the bodies' motion.
#[derive(Clone, Copy, Debug, Default)]
pub struct Row {
    /// The Jacobian, body by body.
    terms: [(usize, SpatialVector); 4],
    count: usize,
    pub value: f64,
    pub rate: f64,
    /// The second derivative when no body accelerates.
    pub bias: f64,
}

impl Row {
    /// A row whose unit multiplier puts `force`, at its point, and `couple` on the second body, and
    /// their opposites on the first.
    pub fn between(
        states: &[State],
        bodies: [usize; 2],
        points: [Moving; 2],
        [force, couple]: [Moving; 2],
    ) -> Self {
        let mut row = Self::default();
        for (side, sign) in [(0, -1.0), (1, 1.0)] {
            let state = &states[bodies[side]];
            let torque = (points[side] - state.centre()).cross(force) + couple;
            let jacobian = SpatialVector { linear: force.value, angular: torque.value } * sign;
            row.act_on(states, bodies[side], jacobian);
            row.bias += sign
                * state.velocity.dot(SpatialVector { linear: force.rate, angular: torque.rate });
        }
        row
    }

    pub fn pushing(states: &[State], bodies: [usize; 2], points: [Moving; 2], way: Moving) -> Self {
        Self::between(states, bodies, points, [way, Moving::default()])
    }

    pub fn turning(states: &[State], bodies: [usize; 2], about: Moving) -> Self {
        Self::between(states, bodies, [Moving::default(); 2], [Moving::default(), about])
    }

    /// Adds a constant Jacobian on one body.
    pub fn act_on(&mut self, states: &[State], body: usize, jacobian: SpatialVector) {
        self.rate += jacobian.dot(states[body].velocity);
        self.add_term(body, jacobian);
    }

    fn add_term(&mut self, body: usize, jacobian: SpatialVector) {
        let place = self.terms().iter().position(|term| term.0 == body).unwrap_or(self.count);
        self.terms[place] = (body, self.terms[place].1 + jacobian);
        self.count = self.count.max(place + 1);
    }

    pub fn terms(&self) -> &[(usize, SpatialVector)] {
        &self.terms[..self.count]
    }

    pub fn valued(self, value: f64) -> Self {
        Self { value, ..self }
    }

    /// This row plus `factor` times the other.
    pub fn plus(mut self, other: &Self, factor: f64) -> Self {
        other.terms().iter().for_each(|&(body, jacobian)| self.add_term(body, jacobian * factor));
        self.value += factor * other.value;
        self.rate += factor * other.rate;
        self.bias += factor * other.bias;
        self
    }

    /// The Jacobian times a vector for each body.
    pub fn times(&self, vectors: &[SpatialVector]) -> f64 {
        self.terms().iter().map(|&(body, jacobian)| jacobian.dot(vectors[body])).sum()
    }
}

/// What limits a force that works on speed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Bound {
    /// The ends of its range, on one row.
    Range(f64, f64),
    /// Its size, over several rows.
    Size(f64),
    /// Its size is at most `share` times the force of the constraint `of`: Coulomb's law.
    Load { of: usize, share: f64 },
}

impl Bound {
    pub fn is_endless(self) -> bool {
        match self {
            Self::Range(low, high) => low == f64::NEG_INFINITY && high == f64::INFINITY,
            Self::Size(size) | Self::Load { share: size, .. } => size == f64::INFINITY,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rule {
    /// The value stays at 0.
    Lock,
    /// The value stays at 0 or above.
    Stop { restitution: f64 },
    /// The rates stay at 0 if a force within the bound can keep them there: friction, or a motor.
    Hold(Bound),
    /// The row has this much inertia of its own.
    Inertia(f64),
}

/// What a constraint belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Owner {
    Joint(usize),
    /// Two bodies, the lower first.
    Pair([usize; 2]),
}

/// One to three rows under one rule.
#[derive(Clone, Copy, Debug)]
pub struct Constraint {
    pub rule: Rule,
    pub owner: Owner,
    /// With the owner, it tells this constraint from others, from step to step.
    pub label: u64,
    first: usize,
    size: usize,
}

/// All constraints, and the forces that need no solving.
#[derive(Clone, Debug, Default)]
pub struct Rows {
    pub constraints: Vec<Constraint>,
    rows: Vec<Row>,
    /// For each body.
    pub pushes: Vec<SpatialVector>,
}

impl Rows {
    pub fn reset(&mut self, bodies: usize) {
        self.constraints.clear();
        self.rows.clear();
        self.pushes.clear();
        self.pushes.resize(bodies, SpatialVector::default());
    }

    pub fn add(&mut self, (owner, label): (Owner, u64), rule: Rule, rows: &[Row]) {
        let (first, size) = (self.rows.len(), rows.len());
        self.constraints.push(Constraint { rule, owner, label, first, size });
        self.rows.extend_from_slice(rows);
    }

    /// Applies a known force along a row.
    pub fn push(&mut self, row: &Row, force: f64) {
        row.terms().iter().for_each(|&(body, jacobian)| self.pushes[body] += jacobian * force);
    }

    pub fn of(&self, constraint: usize) -> &[Row] {
        let Constraint { first, size, .. } = self.constraints[constraint];
        &self.rows[first..first + size]
    }

    /// One number from each row of a constraint.
    pub fn read(&self, constraint: usize, number: impl Fn(&Row) -> f64) -> DVec3 {
        let mut numbers = DVec3::ZERO;
        self.of(constraint)
            .iter()
            .enumerate()
            .for_each(|(place, row)| numbers[place] = number(row));
        numbers
    }

    pub fn rates(&self, constraint: usize) -> DVec3 {
        self.read(constraint, |row| row.rate)
    }

    /// The bodies of a constraint, static ones too.
    pub fn bodies(&self, constraint: usize) -> impl Iterator<Item = usize> {
        self.of(constraint)[0].terms().iter().map(|term| term.0)
    }
}
