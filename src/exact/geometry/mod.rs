//! Shapes, and where two of their convex parts meet.

mod feature;
pub mod hull;
mod round;
mod shape;
mod sharp;
mod solid;

use glam::DVec3;

use super::state::State;
pub use feature::{ContactPoint, Feature};
pub use shape::{Moments, Shape};
pub use solid::Solid;

/// A feature that was found, with the solid that is its first.
#[derive(Clone, Copy, Debug)]
pub struct Found {
    pub feature: Feature,
    pub first: usize,
}

/// Looks at pairs of solids, and keeps its memory from one to the next.
#[derive(Default)]
pub struct Survey {
    placed: Solid,
    /// The features that are within the margin.
    pub found: Vec<Found>,
}

/// A plane between two solids.
#[derive(Clone, Copy, Debug)]
pub struct Separation {
    /// No more than their distance. Where they overlap it is minus the depth.
    pub gap: f64,
    /// From the first to the second.
    pub normal: DVec3,
}

impl Survey {
    /// Each state is that of its solid's origin. The normal is in world axes.
    pub fn look(&mut self, solids: [&Solid; 2], states: [&State; 2], margin: f64) -> Separation {
        // Seen from the larger solid, a turn has the least leverage on rounding.
        let large = usize::from(solids[1].size() > solids[0].size());
        let (host, guest) = (states[large], states[1 - large]);
        self.placed.place(solids[1 - large], &host.pose.view(&guest.pose));
        self.found.clear();
        let pair = [solids[large], &self.placed];
        let Separation { gap, normal } = if pair.iter().any(|solid| solid.radius > 0.0) {
            round::look(pair, margin, &mut self.found)
        } else {
            let middle = host.pose.point(self.placed.middle);
            let drift = guest.velocity_at(middle) - host.velocity_at(middle);
            sharp::look(pair, host.pose.rotation.inverse() * drift, margin, &mut self.found)
        };
        self.found.iter_mut().for_each(|found| found.first ^= large);
        Separation { gap, normal: host.pose.rotation * if large == 0 { normal } else { -normal } }
    }
}

/// How far along each of two edges their lines come nearest. `None` if the sine between them is
/// below `least_sine`.
fn crossing([a, b]: [&Solid; 2], edges: [usize; 2], least_sine: f64) -> Option<[f64; 2]> {
    let (u, v) = (a.edges[edges[0]].direction, b.edges[edges[1]].direction);
    let (apart, across) = (b.start(edges[1]) - a.start(edges[0]), u.cross(v));
    let square = across.length_squared();
    (square > least_sine * least_sine)
        .then(|| [v, u].map(|way| apart.cross(way).dot(across) / square))
}
