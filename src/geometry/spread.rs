//! The choice of at most four points from any number, in no order.

use glam::{Vec2, Vec3A};

use super::tolerance::Tolerance;
use super::{ContactPoint, Manifold};

/// Starts from the deepest point. Each further one is the point that would touch first if the
/// body tipped over those chosen so far, so a tray keeps its short feet and not its wide rim.
///
/// Heights below `closing` count for little, since the step may close them. Without it they count for
/// nothing, as suits one face: its far side comes down with the rest, and must not go unheld.
pub(super) fn spread(
    normal: Vec3A,
    points: &[ContactPoint],
    closing: Option<f32>,
    tolerance: Tolerance,
) -> Manifold {
    let (first_axis, second_axis) = normal.any_orthonormal_pair();
    let flat = |point: &ContactPoint| {
        Vec2::new(first_axis.dot(point.position()), second_axis.dot(point.position()))
    };
    let least = points.iter().fold(f32::MAX, |least, point| least.min(point.separation()));
    // Among equally deep points the outermost, in a direction to which no upright edge is square.
    let mut deepest = (f32::MIN, &points[0]);
    for point in points.iter().filter(|point| point.separation() <= least + tolerance.noise()) {
        let along = flat(point).dot(Vec2::new(0.8, 0.6));
        deepest = if along > deepest.0 { (along, point) } else { deepest };
    }
    let mut manifold = Manifold::single(normal, *deepest.1);
    let mut chosen = [flat(deepest.1); 4];
    while manifold.count < points.len().min(4) {
        let mut best = (0.0, None);
        for point in points {
            let distance = squared_distance(flat(point), &chosen[..manifold.count]);
            let height = closing
                .map_or(1.0, |closing| point.separation() - least + tolerance.level() + closing);
            if distance > tolerance.merge().powi(2) && distance > best.0 * height * height {
                best = (distance / (height * height), Some(point));
            }
        }
        let Some(point) = best.1 else { break };
        (manifold.points[manifold.count], chosen[manifold.count]) = (*point, flat(point));
        manifold.count += 1;
    }
    // The second is across from the first. Solved in that order, stacks of them lean.
    if manifold.count == 4 {
        manifold.points.swap(1, 2);
    }
    manifold
}

/// From the point, segment or triangle with these corners.
#[inline]
fn squared_distance(point: Vec2, corners: &[Vec2]) -> f32 {
    let from_side = |from: Vec2, to: Vec2| {
        let (along, away) = (to - from, point - from);
        (away - along * (away.dot(along) / along.length_squared()).clamp(0.0, 1.0)).length_squared()
    };
    match *corners {
        [a, b] => from_side(a, b),
        [a, b, c] => {
            let sides = [(a, b), (b, c), (c, a)];
            let turns = sides.map(|(from, to)| (to - from).perp_dot(point - from));
            if turns[0] * turns[1] > 0.0 && turns[1] * turns[2] > 0.0 {
                return 0.0;
            }
            from_side(a, b).min(from_side(b, c)).min(from_side(c, a))
        }
        _ => point.distance_squared(corners[0]),
    }
}
