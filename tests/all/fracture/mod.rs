//! Bodies that break.

mod blows;
mod pieces;
mod scenes;
mod strength;

use glam::Vec3;
use rockfall::{Body, Fracture, Shape, World};

/// A wall of 4 m by 3 m and 4,800 kg, which stands on y = 0.
fn wall(pieces: u32, strength: f32) -> Body {
    let wall = Body::dynamic(Shape::cuboid(2.0, 1.5, 0.1)).density(2000.0);
    wall.at([0.0, 1.5, 0.0]).fracture(Fracture::new(pieces, strength))
}

/// A ball of 510 kg that reaches the middle of that wall in the second step.
fn cannonball() -> Body {
    Body::dynamic(Shape::sphere(0.25))
        .density(7800.0)
        .at([0.0, 1.5, 1.0])
        .velocity([0.0, 0.0, -30.0])
}

fn momentum(world: &World) -> Vec3 {
    world.bodies().map(|body| Vec3::from(body.velocity()) * body.mass()).sum()
}
