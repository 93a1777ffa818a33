//! Finds the cheapest settings at which a peer's error is no larger than a given one.
//!
//! Substeps cost time and stiffness does not, so a trial that fails is first repeated stiffer. How
//! stiff a solver can be is a share of its substep rate, so the best share at one count of substeps
//! is kept for the others.

/// Both peers' default: 30 Hz at 4 substeps of a 60th of a second.
pub const USUAL_STIFFNESS: f64 = 0.125;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tuning {
    pub substeps: u32,
    /// The natural frequency of a contact between moving bodies, as a share of the substep rate.
    /// `None` leaves every setting but the substeps at the peer's default.
    pub stiffness: Option<f64>,
}

impl Tuning {
    pub const DEFAULT: Self = Self { substeps: 4, stiffness: None };

    pub fn hertz(self, dt: f64) -> Option<f32> {
        self.stiffness.map(|share| (share * f64::from(self.substeps) / dt) as f32)
    }

    pub fn label(self, dt: f64) -> String {
        self.hertz(dt).map_or("default".into(), |hertz| format!("{hertz:.1} Hz"))
    }
}

/// Every count up to 16, and then eight to each doubling, so that no rung is more than an eighth
/// above the last.
fn ladder(most: u32) -> Vec<u32> {
    (1..most)
        .filter(|count| count % (1 << count.ilog2().saturating_sub(3)) == 0)
        .chain([most])
        .collect()
}

/// The tuning with the fewest substeps whose error is at most `goal`, or else the one with the least
/// error. `stiffnesses` rise. `trial` gives a tuning's error, which is infinite if it is unstable.
pub fn cheapest<E>(
    goal: f64,
    stiffnesses: &[f64],
    most_substeps: u32,
    mut trial: impl FnMut(Tuning) -> Result<f64, E>,
) -> Result<Tuning, E> {
    let mut best = (Tuning::DEFAULT, trial(Tuning::DEFAULT)?);
    // The rungs between the highest that failed and the lowest that passed.
    let mut open = ladder(most_substeps);
    let (mut level, mut may_stiffen) = (0, true);
    let mut last_miss = f64::INFINITY;
    let mut substeps = Tuning::DEFAULT.substeps;
    if best.1 <= goal {
        open.retain(|&rung| rung < substeps);
        substeps = predict(&open, substeps, best.1 / goal);
    }
    while !open.is_empty() {
        let at = |level: usize| Tuning { substeps, stiffness: Some(stiffnesses[level]) };
        let mut error = trial(at(level))?;
        while error > goal && may_stiffen && level + 1 < stiffnesses.len() {
            let stiffer = trial(at(level + 1))?;
            may_stiffen = stiffer <= goal || stiffer < 0.9 * error;
            if may_stiffen {
                (level, error) = (level + 1, stiffer);
            }
        }
        // More substeps did harm, so this stiffness may only have looked stable.
        if error > goal && error > last_miss && level > 0 {
            let softer = trial(at(level - 1))?;
            if softer <= error {
                (level, error, may_stiffen) = (level - 1, softer, false);
            }
        }
        last_miss = if error > goal { error } else { f64::INFINITY };
        if error <= goal || error < best.1 {
            best = (at(level), error);
        }
        open.retain(|&rung| if error <= goal { rung < substeps } else { rung > substeps });
        substeps = predict(&open, substeps, error / goal);
    }
    Ok(best.0)
}

/// The open rung at which an error of `excess` times the goal at `substeps` should just meet it,
/// since the error falls as the square of the substeps. A collapse says little, so one leap is bounded.
fn predict(open: &[u32], substeps: u32, excess: f64) -> u32 {
    let wanted = f64::from(substeps) * excess.sqrt().min(4.0);
    let enough = open.iter().find(|&&rung| f64::from(rung) >= wanted);
    enough.or(open.last()).copied().unwrap_or(substeps)
}
