//! What a shape is cut into.

use glam::Vec3;
use rockfall::{Backend, Body, Fracture, Part, Shape, World};

use super::momentum;
use crate::support::*;

/// Glue without strength lets go in the first step.
fn fallen_apart(body: Body, fracture: Fracture) -> World {
    let mut world = weightless(Backend::Cpu);
    world.add(body.fracture(fracture)).unwrap();
    world.step().unwrap();
    world
}

/// A closed mesh in the shape of an L.
fn bracket(size: f32) -> Shape {
    let outline = [[0.0, 0.0], [2.0, 0.0], [2.0, 1.0], [1.0, 1.0], [1.0, 2.0], [0.0, 2.0]];
    let at = |z: f32| outline.map(|[x, y]| [x * size, y * size, z * size]);
    let sides =
        (0..6).flat_map(|a| [[a, (a + 1) % 6, a + 6], [(a + 1) % 6, (a + 1) % 6 + 6, a + 6]]);
    let ends = (1..5).flat_map(|a| [[0, a + 1, a], [6, a + 6, a + 7]]);
    Shape::mesh(&[at(0.0), at(1.0)].concat(), &sides.chain(ends).collect::<Vec<_>>()).unwrap()
}

fn solids(size: f32) -> [Shape; 9] {
    let corners =
        [[1.0, 0.0, 0.0], [-1.0, 0.2, 0.0], [0.0, 1.0, 1.0], [0.0, -1.0, 1.0], [0.0, 0.0, -1.0]];
    let block = |x: f32| Part::new(Shape::cuboid(size, size, size)).at([x * size, 0.0, 0.0]);
    [
        Shape::cuboid(size, 2.0 * size, 0.5 * size),
        Shape::cuboid(4.0 * size, 4.0 * size, 0.05 * size),
        Shape::sphere(size),
        Shape::capsule(size, size),
        Shape::cylinder(size, 2.0 * size),
        Shape::cone(size, size),
        Shape::hull(&corners.map(|corner| corner.map(|it: f32| it * size))).unwrap(),
        Shape::compound([block(0.0), block(2.0)]).unwrap(),
        bracket(size),
    ]
}

#[test]
fn pieces_keep_volume_mass_and_centre_and_do_not_overlap() {
    for size in [0.001, 1.0, 100.0] {
        for shape in solids(size) {
            let world =
                fallen_apart(Body::dynamic(shape.clone()).density(500.0), Fracture::new(24, 0.0));
            assert_eq!(world.counts().bodies, 24, "{shape:?}");
            let volume: f64 = world.bodies().map(|piece| piece.shape().volume()).sum();
            assert!((volume / shape.volume() - 1.0).abs() < 1e-4, "{volume} of {shape:?}");
            let mass: f32 = world.bodies().map(|piece| piece.mass()).sum();
            assert_near(mass / (500.0 * shape.volume() as f32), 1.0, 1e-5);
            let moments = world.bodies().map(|piece| {
                (Vec3::from(piece.position()) + Vec3::from(piece.center_of_mass())) * piece.mass()
            });
            let centre = moments.sum::<Vec3>() / mass;
            assert_below(centre.distance(shape.center_of_mass().into()), 1e-3 * size);
            assert_below(world.max_penetration().unwrap(), 1e-3 * size);
        }
    }
}

#[test]
fn parts_that_overlap_give_pieces_that_lie_still() {
    let weight = |y| Part::new(Shape::sphere(0.5)).at([0.0, y, 0.0]);
    let parts = [Part::new(Shape::cylinder(0.2, 1.0)), weight(-1.0), weight(1.0)];
    let dumbbell = Body::dynamic(Shape::compound(parts).unwrap()).mass(30.0);
    let mut world = fallen_apart(dumbbell, Fracture::new(30, 0.0));
    assert_near(world.bodies().map(|piece| piece.mass()).sum(), 30.0, 1e-4);
    world.run(0.2);
    assert_below(world.max_penetration().unwrap(), 2e-3);
    assert_below(world.top_speed(), 0.01);
}

#[test]
fn pieces_go_on_as_their_body_moved_and_are_made_of_the_same() {
    let body = Body::dynamic(Shape::cuboid(1.0, 0.5, 0.7)).rotation([0.2, 0.4, 0.1, 0.9]).mask(0);
    let body =
        body.velocity([1.0, 2.0, 3.0]).angular_velocity([0.5, 0.0, 0.3]).friction(0.2).tag(9);
    let mut whole = weightless(Backend::Cpu);
    whole.add(body.clone()).unwrap();
    let broken = fallen_apart(body, Fracture::new(20, 0.0));
    assert_below(momentum(&broken).distance(momentum(&whole)), 1e-5 * momentum(&whole).length());
    assert_near((broken.energy() / whole.energy()) as f32, 1.0, 1e-5);
    assert!(broken.bodies().all(|it| (it.friction(), it.tag(), it.fracture()) == (0.2, 9, None)));
}

#[test]
fn the_seed_alone_decides_the_cuts() {
    let block = Body::dynamic(Shape::cuboid(1.0, 1.0, 1.0));
    let [a, again, b] =
        [1, 1, 2].map(|seed| fallen_apart(block.clone(), Fracture::new(9, 0.0).seed(seed)).hash());
    assert!(a == again && a != b);
}
