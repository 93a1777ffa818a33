//! One step of Dormand and Prince's Runge–Kutta pair of orders 5 and 4, and the path that it gives.
//!
//! After Munthe-Kaas, a body's rotation within the step is the exponential of a vector, and it is
//! that vector which is integrated.

use crate::exact::state::{SpatialVector, State, turn_rate};

const NODES: [f64; 7] = [0.0, 0.2, 0.3, 0.8, 8.0 / 9.0, 1.0, 1.0];
/// The last row is the fifth-order answer.
const WEIGHTS: [&[f64]; 7] = [
    &[],
    &[0.2],
    &[3.0 / 40.0, 9.0 / 40.0],
    &[44.0 / 45.0, -56.0 / 15.0, 32.0 / 9.0],
    &[19372.0 / 6561.0, -25360.0 / 2187.0, 64448.0 / 6561.0, -212.0 / 729.0],
    &[9017.0 / 3168.0, -355.0 / 33.0, 46732.0 / 5247.0, 49.0 / 176.0, -5103.0 / 18656.0],
    &[35.0 / 384.0, 0.0, 500.0 / 1113.0, 125.0 / 192.0, -2187.0 / 6784.0, 11.0 / 84.0],
];
/// The difference between the two orders.
const ERROR: [f64; 7] = [
    71.0 / 57600.0,
    0.0,
    -71.0 / 16695.0,
    71.0 / 1920.0,
    -17253.0 / 339200.0,
    22.0 / 525.0,
    -1.0 / 40.0,
];
/// The quartic term of Shampine's interpolant.
const BULGE: [f64; 7] = [
    -12715105075.0 / 11282082432.0,
    0.0,
    87487479700.0 / 32700410799.0,
    -10690763975.0 / 1880347072.0,
    701980252875.0 / 199316789632.0,
    -1453857185.0 / 822651844.0,
    69997945.0 / 29380423.0,
];

/// The motion of all bodies through one step.
pub struct Path {
    pub length: f64,
    start: Vec<State>,
    /// For each body and stage, the rates of its displacement and of its velocity.
    pub slopes: Vec<[[SpatialVector; 2]; 7]>,
}

impl Path {
    /// `accelerate` gives the accelerations for states, and the time since the start.
    pub fn integrate<E>(
        start: &[State],
        first: &[SpatialVector],
        length: f64,
        mut accelerate: impl FnMut(&[State], f64) -> Result<Vec<SpatialVector>, E>,
    ) -> Result<Self, E> {
        let slopes = start.iter().zip(first).map(|(state, &first)| [[state.velocity, first]; 7]);
        let mut path = Self { length, start: start.to_vec(), slopes: slopes.collect() };
        let mut states = start.to_vec();
        for stage in 1..NODES.len() {
            for (body, state) in states.iter_mut().enumerate() {
                let change = path.sum(body, WEIGHTS[stage]);
                *state = path.changed(body, change);
                let angular = turn_rate(change[0].angular, state.velocity.angular);
                path.slopes[body][stage][0] = SpatialVector { angular, ..state.velocity };
            }
            let accelerations = accelerate(&states, NODES[stage] * length)?;
            path.slopes.iter_mut().zip(accelerations).for_each(|(it, found)| it[stage][1] = found);
        }
        Ok(path)
    }

    fn sum(&self, body: usize, weights: &[f64]) -> [SpatialVector; 2] {
        let mut sum = [SpatialVector::default(); 2];
        for (slope, weight) in self.slopes[body].iter().zip(weights) {
            (0..2).for_each(|part| sum[part] += slope[part] * (weight * self.length));
        }
        sum
    }

    fn changed(&self, body: usize, [displacement, gain]: [SpatialVector; 2]) -> State {
        let mut state = self.start[body];
        state.displace(displacement);
        state.velocity += gain;
        state
    }

    /// The estimated errors of a body's pose and of its velocity.
    pub fn error(&self, body: usize) -> [SpatialVector; 2] {
        self.sum(body, &ERROR)
    }

    /// A body's state at a time since the start.
    pub fn state(&self, body: usize, time: f64) -> State {
        let (done, left) = (time / self.length, 1.0 - time / self.length);
        let weights: [f64; 7] = std::array::from_fn(|stage| {
            let whole = WEIGHTS[6].get(stage).copied().unwrap_or(0.0);
            let lead = f64::from(stage == 0) - whole;
            let lag = whole - f64::from(stage == 6) - lead;
            done * (whole + left * (lead + done * (lag + left * BULGE[stage])))
        });
        self.changed(body, self.sum(body, &weights))
    }

    pub fn states(&self, time: f64) -> Vec<State> {
        (0..self.start.len()).map(|body| self.state(body, time)).collect()
    }

    /// Bounds on a body's speed and spin against another's centre, and on the rates of both.
    pub fn bounds(&self, body: usize, against: usize) -> [[f64; 2]; 2] {
        /// The stages sample the step, and may miss its extremes.
        const SAFETY: f64 = 1.5;
        let mut bounds = [[0.0f64; 2]; 2];
        for (mine, theirs) in self.slopes[body].iter().zip(&self.slopes[against]) {
            for (order, [linear, angular]) in bounds.iter_mut().enumerate() {
                *linear = linear.max(mine[order].linear.distance_squared(theirs[order].linear));
                *angular = angular.max(mine[order].angular.length_squared());
            }
        }
        bounds.map(|squares| squares.map(|square| SAFETY * square.sqrt()))
    }
}
