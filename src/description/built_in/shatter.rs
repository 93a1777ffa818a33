//! A wall that a cannonball goes through.

use super::kit::Kit;
use super::place::ground;
use crate::description::format::Parts;
use crate::{Body, Fracture, Shape};

/// Each wall has a ball of its own, and they stand side by side.
pub(super) fn walls(count: u64) -> Parts<'static> {
    let mut kit = Kit::on(ground(40.0 + 3.0 * count as f64));
    for number in 0..count {
        let x = 6.0 * super::place::centred(number, count);
        let wall = Body::dynamic(Shape::cuboid(2.0, 1.5, 0.15)).density(2000.0);
        kit.add(wall.at_precise([x, 1.5, 0.0]).fracture(Fracture::new(200, 2e5).seed(number % 4)));
        let ball = Body::dynamic(Shape::sphere(0.3)).density(7800.0).rolling_resistance(0.05);
        kit.add(ball.at_precise([x, 1.5, -4.0]).velocity([0.0, 1.0, 22.0]));
    }
    kit.finish()
}
