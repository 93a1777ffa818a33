//! The three loops of the solver, on bodies that constraints connect.

use std::collections::BTreeSet;
use std::ops::Range;

use glam::DVec3;

use super::anderson::{Anderson, Flow};
use super::law::{Block, Law, Slope};
use super::matrix::Matrix;
use super::{Mass, Unsolved, response};
use crate::exact::rows::{Owner, Rows};
use crate::exact::state::SpatialVector;

/// The penalties, as multiples of a row's own mass. Each round of multipliers gains that factor.
/// Rounding times the penalty decides how redundant rows share a load, and friction feels that.
const JOINT_PENALTY: f64 = 1e8;
const CONTACT_PENALTY: f64 = 1e6;
/// What the answer may be off by, as a share of the island's largest force or motion.
const TOLERANCE: f64 = 1e-11;
/// What is put up with where friction converges slowly.
const WORST_TOLERANCE: f64 = 1e-6;
const MOST_ROUNDS: usize = 40;
const MOST_LOAD_UPDATES: usize = 800;
/// After so many, acceleration has failed, and the rest follow the flow.
const ACCELERATED_UPDATES: usize = 200;
/// After so many without progress, acceleration gives way to plain steps for a while.
const MOST_IDLE_UPDATES: usize = 8;
/// After so many that are still far off, the next guess is that nothing slips.
const FRESH_START: usize = 110;
const MOST_NEWTON_STEPS: usize = 400;

pub struct Island {
    bodies: Vec<usize>,
    constraints: Vec<usize>,
    matrix: Matrix,
    /// The place in `bodies` of each body up to the last of them.
    places: Vec<Option<usize>>,
}

/// A block that is not off, while it is solved.
struct Member {
    constraint: usize,
    terms: Range<usize>,
    block: Block,
    penalty: f64,
    /// The multipliers of the last round.
    centre: DVec3,
    /// `centre` − `penalty` × residual. It is kept by increments, which leaves it free of noise.
    trial: DVec3,
    /// The slope that the factors were made for.
    slope: Slope,
    /// What the present Newton step does to the residual.
    change: DVec3,
}

/// The Jacobian of one of a member's rows, on the body at one place in the island.
struct Term {
    row: usize,
    place: usize,
    jacobian: SpatialVector,
}

struct Work<'a> {
    matrix: &'a mut Matrix,
    terms: Vec<Term>,
    masses: Vec<Mass>,
    pushes: Vec<SpatialVector>,
    members: Vec<Member>,
    unknowns: Vec<SpatialVector>,
    step: Vec<SpatialVector>,
    is_factored: bool,
}

impl Island {
    /// `members` are constraints, each with its dynamic bodies.
    pub fn new(bodies: Vec<usize>, members: &[(usize, &[usize])]) -> Self {
        let last = bodies.last().copied().unwrap_or(0);
        let places: Vec<_> = (0..=last).map(|body| bodies.binary_search(&body).ok()).collect();
        let mut pairs = BTreeSet::new();
        for (_, ends) in members {
            let ends = || ends.iter().filter_map(|&body| places[body]);
            pairs.extend(ends().flat_map(|a| ends().filter(move |&b| a < b).map(move |b| [a, b])));
        }
        let constraints = members.iter().map(|member| member.0).collect();
        Self { matrix: Matrix::new(bodies.len(), &pairs), bodies, constraints, places }
    }

    pub fn solve(
        &mut self,
        rows: &Rows,
        masses: &[Option<Mass>],
        pushes: &[SpatialVector],
        blocks: &mut [Block],
        unknowns: &mut [SpatialVector],
    ) -> Result<(), Unsolved> {
        let mut members = Vec::with_capacity(self.constraints.len());
        let mut terms = Vec::with_capacity(2 * self.constraints.len());
        for &constraint in &self.constraints {
            blocks[constraint].force = DVec3::ZERO;
            let block = blocks[constraint];
            let Some(penalty) = penalty(constraint, rows, masses, block.law) else { continue };
            let first = terms.len();
            for (row, all) in rows.of(constraint).iter().enumerate() {
                for &(body, jacobian) in all.terms() {
                    if let Some(&Some(place)) = self.places.get(body) {
                        terms.push(Term { row, place, jacobian });
                    }
                }
            }
            members.push(Member {
                constraint,
                terms: first..terms.len(),
                block,
                penalty,
                centre: DVec3::ZERO,
                trial: block.offset * -penalty,
                slope: Slope::default(),
                change: DVec3::ZERO,
            });
        }
        let is_idle = |member: &Member| match member.block.law {
            Law::Range(low, high) if low == 0.0 && high > 0.0 => member.block.offset.x >= 0.0,
            _ => member.block.offset == DVec3::ZERO && member.block.project(DVec3::ZERO).x == 0.0,
        };
        let is_unpushed = self.bodies.iter().all(|&body| pushes[body] == SpatialVector::default());
        if members.is_empty() || is_unpushed && members.iter().all(is_idle) {
            return Ok(());
        }
        let free = self.bodies.iter().map(|&body| unknowns[body].largest()).fold(0.0, f64::max);
        let mut work = Work {
            matrix: &mut self.matrix,
            terms,
            masses: self.bodies.iter().filter_map(|&body| masses[body]).collect(),
            pushes: self.bodies.iter().map(|&body| pushes[body]).collect(),
            members,
            unknowns: vec![SpatialVector::default(); self.bodies.len()],
            step: vec![SpatialVector::default(); self.bodies.len()],
            is_factored: false,
        };
        work.run(free).ok_or_else(|| Unsolved(self.bodies.clone()))?;
        self.bodies.iter().zip(work.unknowns).for_each(|(&body, found)| unknowns[body] = found);
        work.members.iter().for_each(|member| blocks[member.constraint] = member.block);
        Ok(())
    }
}

/// A block's penalty, unless it is off or can move nothing.
fn penalty(constraint: usize, all: &Rows, masses: &[Option<Mass>], law: Law) -> Option<f64> {
    let rows = all.of(constraint);
    let is_contact = matches!(all.constraints[constraint].owner, Owner::Pair(_));
    let penalty = match law {
        Law::Off => return None,
        Law::Inertia(inertia) => inertia,
        // The points of a pair are equally stiff, wherever they lie.
        _ if is_contact && rows[0].terms()[0].1.linear != DVec3::ZERO => {
            let bodies = all.bodies(constraint).filter_map(|body| masses[body].as_ref());
            CONTACT_PENALTY / bodies.map(|mass| mass.inverse_mass).sum::<f64>()
        }
        _ => {
            let response = rows.iter().map(|row| response(row, masses)).fold(0.0, f64::max);
            (if law == Law::EQUAL { JOINT_PENALTY } else { CONTACT_PENALTY }) / response
        }
    };
    penalty.is_finite().then_some(penalty)
}

impl Member {
    /// The force at `trial`, were the law linear about the block's own trial.
    fn expected(&self) -> DVec3 {
        let block = &self.block;
        match self.slope.gain {
            1.0 => self.trial,
            _ => block.project(block.trial) + self.slope.times(self.trial - block.trial),
        }
    }
}

impl Work<'_> {
    /// The method of multipliers. `free` is the largest unknown that the pushes alone would give.
    fn run(&mut self, free: f64) -> Option<()> {
        let mut anderson = Anderson::default();
        for round in 0..MOST_ROUNDS {
            let before = self.unknowns.clone();
            self.agree_on_loads(&mut anderson, if round == 0 { 1e-7 } else { TOLERANCE })?;
            let (mut scale, mut moved, mut missed) = (free, 0.0f64, 0.0f64);
            for (&now, before) in self.unknowns.iter().zip(before) {
                (scale, moved) = (scale.max(now.largest()), moved.max((now - before).largest()));
            }
            for member in &mut self.members {
                if member.slope.gain > 0.0 && !matches!(member.block.law, Law::Inertia(_)) {
                    let change = member.block.force - member.centre;
                    missed = missed.max(change.abs().max_element() / member.penalty);
                    if member.slope.gain == 1.0 {
                        scale = scale.max(member.block.offset.abs().max_element());
                    }
                    member.trial += change;
                    member.centre += change;
                }
            }
            // Rows that contradict each other go on missing, but no longer move anything.
            if round > 0 && missed.min(moved) <= TOLERANCE * scale {
                break;
            }
        }
        self.unknowns.iter().all(|unknown| unknown.is_finite()).then_some(())
    }

    fn largest_force(&self) -> f64 {
        let forces = self.members.iter().map(|member| member.block.force.abs().max_element());
        forces.chain(self.pushes.iter().map(|push| push.largest())).fold(0.0, f64::max)
    }

    /// Solves until each bound on friction is the one that its normal force gives.
    fn agree_on_loads(&mut self, anderson: &mut Anderson, mut tolerance: f64) -> Option<()> {
        let carried = |(place, member): (usize, &Member)| {
            let of = member.block.carrier()?;
            Some((place, self.members.binary_search_by_key(&of, |it| it.constraint).ok()?))
        };
        let pairs: Vec<_> = self.members.iter().enumerate().filter_map(carried).collect();
        let (mut least_miss, mut plain_steps, mut idle) = (f64::INFINITY, 0, 0);
        let mut flow = Flow::default();
        anderson.shift();
        for update in 0..MOST_LOAD_UPDATES {
            self.minimise()?;
            let found: Vec<_> =
                pairs.iter().map(|pair| self.members[pair.1].block.force.x).collect();
            let miss = |(pair, &load): (&(usize, usize), &f64)| {
                let block = self.members[pair.0].block;
                Block { load: Some(load), ..block }.project(block.trial).distance(block.force)
            };
            let miss = pairs.iter().zip(&found).map(miss).fold(0.0, f64::max);
            let is_done = miss <= tolerance * self.largest_force();
            let assumed: Option<Vec<_>> =
                pairs.iter().map(|pair| self.members[pair.0].block.load).collect();
            idle = if miss < 0.9 * least_miss || plain_steps > 0 { 0 } else { idle + 1 };
            if (miss > 2.0 * least_miss || idle > MOST_IDLE_UPDATES) && plain_steps == 0 {
                (*anderson, plain_steps, least_miss) = (Anderson::default(), 3 + update / 8, miss);
            }
            if update == FRESH_START && miss > 1e-3 * self.largest_force() {
                // Friction that drives its own contact in has no answer until it sticks.
                pairs.iter().for_each(|pair| self.members[pair.0].block.load = None);
                (*anderson, least_miss) = (Anderson::default(), f64::INFINITY);
                continue;
            }
            least_miss = least_miss.min(miss);
            let next = match assumed.filter(|_| !is_done) {
                None => found,
                Some(assumed) if update >= ACCELERATED_UPDATES => flow.next(&assumed, &found),
                Some(assumed) if plain_steps > 0 => {
                    plain_steps -= 1;
                    assumed
                        .iter()
                        .zip(found)
                        .map(|(assumed, found)| assumed.midpoint(found))
                        .collect()
                }
                Some(assumed) => anderson.next(&assumed, found),
            };
            for (pair, load) in pairs.iter().zip(next) {
                self.members[pair.0].block.load = Some(load.max(0.0));
            }
            if is_done {
                return Some(());
            }
            if update > 20 {
                tolerance = (1.5 * tolerance).min(WORST_TOLERANCE);
            }
        }
        None
    }

    /// Newton's method. The first step trusts the bounds that were met last time; if that was wrong,
    /// the others search along their lines.
    fn minimise(&mut self) -> Option<()> {
        for number in 0..MOST_NEWTON_STEPS {
            self.factor()?;
            let descent = self.find_step();
            let length = if number == 0 { 1.0 } else { self.search_line(descent) };
            self.unknowns.iter_mut().zip(&self.step).for_each(|(it, &step)| *it += step * length);
            let mut miss = 0.0f64;
            for member in &mut self.members {
                member.trial -= member.change * (length * member.penalty);
                member.block.force = member.block.project(member.trial);
                miss = miss.max((member.block.force - member.expected()).abs().max_element());
                member.block.trial = member.trial;
            }
            let tolerance = TOLERANCE * (1 + number * number) as f64;
            if length == 1.0 && miss <= tolerance * self.largest_force() {
                return Some(());
            }
        }
        None
    }

    /// Factors the matrix, unless the last factors will do.
    fn factor(&mut self) -> Option<()> {
        let slope = |member: &Member| member.block.slope(member.block.trial);
        if self.is_factored && self.members.iter().all(|it| it.slope.is_like(&slope(it))) {
            return Some(());
        }
        self.matrix.clear();
        for (place, mass) in self.masses.iter().enumerate() {
            self.matrix.add_mass(place, mass);
        }
        for member in &mut self.members {
            member.slope = slope(member);
            if member.slope.gain == 0.0 {
                continue;
            }
            let weights = (member.slope.matrix() * member.penalty).to_cols_array_2d();
            let terms = &self.terms[member.terms.clone()];
            for left in terms {
                for right in terms.iter().filter(|right| weights[left.row][right.row] != 0.0) {
                    let weighted = left.jacobian * weights[left.row][right.row];
                    self.matrix.add((left.place, weighted), (right.place, right.jacobian));
                }
            }
        }
        self.is_factored = self.matrix.factor();
        self.is_factored.then_some(())
    }

    /// Finds Newton's step and what it does to each residual. Gives the slope of descent along it.
    fn find_step(&mut self) -> f64 {
        for (place, step) in self.step.iter_mut().enumerate() {
            *step = self.pushes[place] - self.masses[place].times(self.unknowns[place]);
        }
        for member in &self.members {
            let forces = member.expected().to_array();
            for term in &self.terms[member.terms.clone()] {
                self.step[term.place] += term.jacobian * forces[term.row];
            }
        }
        let unbalanced = self.step.clone();
        self.matrix.solve(&mut self.step);
        for member in &mut self.members {
            let mut change = [0.0; 3];
            for term in &self.terms[member.terms.clone()] {
                change[term.row] += term.jacobian.dot(self.step[term.place]);
            }
            member.change = change.into();
        }
        unbalanced.iter().zip(&self.step).map(|(force, &step)| force.dot(step)).sum()
    }

    /// How much of the step brings the least, to at most all of it.
    fn search_line(&self, descent: f64) -> f64 {
        let steps = self.step.iter().zip(&self.masses);
        let curvature: f64 = steps.map(|(&step, mass)| step.dot(mass.times(step))).sum();
        let derivatives = |length: f64| {
            let (mut first, mut second) = (length * curvature - descent, curvature);
            for member in &self.members {
                let Member { block, change, penalty, .. } = member;
                let trial = member.trial - *change * (length * penalty);
                first -= (block.project(trial) - block.project(member.trial)).dot(*change);
                second += penalty * block.slope(trial).times(*change).dot(*change);
            }
            (first, second)
        };
        let (mut low, mut high, mut length) = (0.0, 1.0, 1.0);
        for _ in 0..100 {
            let (first, second) = derivatives(length);
            if first.abs() <= 1e-3 * descent || length == 1.0 && (first < 0.0 || descent <= 0.0) {
                break;
            }
            *(if first < 0.0 { &mut low } else { &mut high }) = length;
            let newton = length - first / second;
            length = if low < newton && newton < high { newton } else { low.midpoint(high) };
        }
        length
    }
}
