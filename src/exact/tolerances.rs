//! The thresholds of the exact backend, with their reasons. Lengths are in metres.

/// Features no farther apart than this touch.
pub const TOUCH: f64 = 1e-9;
/// A step ends where anything has sunk this far. It is half of what the backend promises.
pub const SINK: f64 = 5e-10;
/// An impact happens within this of its true place. Rounding widens it far from the origin.
pub const ARRIVAL: f64 = 2e-11;
/// A feature may hang over the rim of another by this much, so that flush sides do not flicker.
pub const OVERHANG: f64 = 1e-8;
/// Features this near are kept from being pushed together when drift is taken out.
pub const NEAR: f64 = 1e-6;
/// Doubles resolve [`SINK`] only this far from the origin.
pub const FARTHEST: f64 = 1e5;

/// In m/s. A slower approach is drift, and no impact.
pub const STILL: f64 = 1e-7;
/// What parts or slips more slowly than this may come to rest, which ends a Zeno sequence.
pub const RESTING: f64 = 1e-5;
/// A slower approach does not bounce. Under the Earth's gravity it would rise by 50 nm.
pub const BOUNCING: f64 = 1e-3;

/// The most that a body turns in a step, in radians. The exponential map is singular at 2π.
pub const WIDEST_TURN: f64 = 1.0;
/// In seconds. A step that must be shorter has met a force without bound.
pub const SHORTEST_STEP: f64 = 1e-13;
/// A run gives up when this many steps together cover less than [`LEAST_PROGRESS`] seconds.
pub const PATIENCE: u32 = 20_000;
pub const LEAST_PROGRESS: f64 = 0.01;

/// Bodies that start deeper in each other than this share of the smaller one's size are refused.
pub const DEEPEST_START: f64 = 0.05;
/// The most bodies of all kinds, and the most joints and force elements.
pub const MOST_BODIES: usize = 500;
pub const MOST_ELEMENTS: usize = 5000;
/// The most convex parts and triangles in all.
pub const MOST_PARTS: usize = 250_000;
