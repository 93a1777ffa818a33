//! Throws a ball at a wall of cubes, and reports each thing that it hits.
//!
//! `cargo run --release --example wall`

use rockfall::{Body, Event, Settings, Shape, World};

fn main() -> rockfall::Result<()> {
    let mut world = World::new(Settings::default())?;
    world.add(Body::fixed(Shape::cuboid(50.0, 1.0, 50.0)).at([0.0, -1.0, 0.0]))?;
    let brick = Body::dynamic(Shape::cuboid(0.5, 0.5, 0.5)).density(500.0);
    let wall =
        (0..25u8).map(|i| brick.clone().at([0.0, f32::from(i / 5) + 0.5, f32::from(i % 5) - 2.0]));
    let wall = world.add_all(wall)?;
    let ball = Body::dynamic(Shape::sphere(0.4)).density(8000.0).contact_events(true);
    world.add(ball.at([-8.0, 3.0, 0.0]).velocity([20.0, 1.0, 0.0]))?;

    while world.time() < 4.0 {
        world.step()?;
        for event in world.events() {
            if let Event::ContactBegan { bodies: [a, b], speed, .. } = event {
                println!("{:.2} s: {a} met {b} at {speed:.1} m/s", world.time());
            }
        }
    }
    let mut standing = 0;
    for brick in wall {
        standing += usize::from(world.body(brick)?.position()[0].abs() < 0.5);
    }
    println!("{standing} of 25 cubes are still in the wall");
    Ok(())
}
