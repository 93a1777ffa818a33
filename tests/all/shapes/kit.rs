//! Meshes and hulls for the tests of shapes.

use std::f32::consts::TAU;

use glam::{Quat, Vec3};
use rockfall::{Body, Part, Shape};

pub type Lists = (Vec<[f32; 3]>, Vec<[u32; 3]>);

pub fn box_corners([x, y, z]: [f32; 3]) -> Vec<[f32; 3]> {
    let end = |half: f32, bit: u32| if bit == 0 { -half } else { half };
    (0..8).map(|bits| [end(x, bits & 1), end(y, bits & 2), end(z, bits & 4)]).collect()
}

/// An outline in x and y, drawn out from −`depth` to `depth`. It runs anticlockwise, and its first
/// corner can see all the others.
pub fn prism(outline: &[[f32; 2]], depth: f32) -> Lists {
    let count = outline.len() as u32;
    let at = |z: f32| outline.iter().map(move |&[x, y]| [x, y, z]);
    let caps = (2..count).flat_map(|i| [[0, i - 1, i], [count, count + i, count + i - 1]]);
    let walls = (0..count).flat_map(|i| {
        let next = (i + 1) % count;
        [[i, count + i, next], [next, count + i, count + next]]
    });
    (at(depth).chain(at(-depth)).collect(), caps.chain(walls).collect())
}

pub fn cube_lists(half: f32) -> Lists {
    prism(&[[-half, -half], [half, -half], [half, half], [-half, half]], half)
}

/// An L of three unit cubes, with its outer corner at the origin.
pub fn corner_lists() -> Lists {
    prism(&[[0.0, 0.0], [2.0, 0.0], [2.0, 1.0], [1.0, 1.0], [1.0, 2.0], [0.0, 2.0]], 0.5)
}

/// A cube from −1 to 1 with a pit in each face: a pyramid whose base is the middle half of the face,
/// and whose tip is `depth` below it.
pub fn pitted_cube(depth: f32) -> Lists {
    let mut corners = Vec::new();
    for (axis, sign) in (0..3).flat_map(|axis| [(axis, -1.0), (axis, 1.0)]) {
        let [out, along, across] = [0, 1, 2].map(|step| Vec3::AXES[(axis + step) % 3]);
        let rim = [along + across, across - along, -along - across, along - across];
        let at = |place: usize, scale: f32| sign * out + scale * rim[place % 4];
        for place in 0..4 {
            let (from, to) = if sign > 0.0 { (place, place + 1) } else { (place + 1, place) };
            corners.extend([at(from, 1.0), at(to, 1.0), at(to, 0.5)]);
            corners.extend([at(from, 1.0), at(to, 0.5), at(from, 0.5)]);
            corners.extend([at(from, 0.5), at(to, 0.5), sign * (1.0 - depth) * out]);
        }
    }
    let triangles = (0..corners.len() as u32 / 3).map(|at| [3 * at, 3 * at + 1, 3 * at + 2]);
    (corners.iter().map(Vec3::to_array).collect(), triangles.collect())
}

/// An outline of radii and heights, turned about y in `steps` steps.
pub fn ring(outline: &[[f32; 2]], steps: u32) -> Lists {
    let (count, all) = (outline.len() as u32, outline.len() as u32 * steps);
    let point = |at: u32| {
        let ([radius, y], angle) =
            (outline[(at % count) as usize], (at / count) as f32 * TAU / steps as f32);
        [radius * angle.cos(), y, radius * angle.sin()]
    };
    let quad = |at: u32| {
        let beside = at / count * count + (at + 1) % count;
        [[at, beside, (at + count) % all], [beside, (beside + count) % all, (at + count) % all]]
    };
    ((0..all).map(point).collect(), (0..all).flat_map(quad).collect())
}

pub fn circle(corners: u32, radius: f32) -> impl Iterator<Item = [f32; 2]> {
    let angles = (0..corners).map(move |at| at as f32 * TAU / corners as f32);
    angles.map(move |angle| [radius * angle.cos(), radius * angle.sin()])
}

pub fn mesh((vertices, triangles): &Lists) -> Shape {
    Shape::mesh(vertices, triangles).unwrap()
}

/// Ground of `side` × `side` points, `spacing` apart and centred.
pub fn terrain(side: usize, spacing: f32, height: impl Fn(f32, f32) -> f32) -> Shape {
    let along = |index: usize| (index as f32 - (side - 1) as f32 / 2.0) * spacing;
    let heights: Vec<_> =
        (0..side * side).map(|at| height(along(at % side), along(at / side))).collect();
    Shape::height_field(&heights, side, [spacing; 2]).unwrap()
}

/// The ground that [`terrain`] makes, as a mesh.
pub fn sheet(side: usize, spacing: f32, height: impl Fn(f32, f32) -> f32) -> Shape {
    let ground = terrain(side, spacing, height);
    let rockfall::ShapeKind::HeightField(field) = ground.kind() else { unreachable!() };
    Shape::mesh(field.mesh().vertices(), field.mesh().triangles()).unwrap()
}

/// A slab on four legs, from y = −0.5 to 0.5.
pub fn table() -> Shape {
    let leg = |[x, z]: [f32; 2]| Part::new(Shape::cuboid(0.1, 0.4, 0.1)).at([x, -0.1, z]);
    let legs = [[-0.4, -0.4], [-0.4, 0.4], [0.4, -0.4], [0.4, 0.4]].map(leg);
    let top = Part::new(Shape::cuboid(0.6, 0.1, 0.6)).at([0.0, 0.4, 0.0]);
    Shape::compound(legs.into_iter().chain([top])).unwrap()
}

/// A concave mesh from y = −0.5 to 0.5: a bar with a groove down each side.
pub fn channel() -> Shape {
    let half = [[0.3, 0.0], [0.6, 0.5], [-0.6, 0.5]];
    let outline = [half, half.map(|[x, y]| [-x, -y])].concat();
    mesh(&prism(&outline, 0.6))
}

/// Numbers from −1 to 1, the same in every run.
pub struct Dice(pub u64);

impl Dice {
    pub fn roll(&mut self) -> f32 {
        self.0 =
            self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 40) as f32 / (1 << 23) as f32 - 1.0
    }

    pub fn vector(&mut self) -> Vec3 {
        Vec3::new(self.roll(), self.roll(), self.roll())
    }

    pub fn rotation(&mut self) -> Quat {
        Quat::from_scaled_axis(3.0 * self.vector())
    }
}

/// One of each kind that can move, none more than 1 from its origin.
pub fn assortment() -> [Shape; 8] {
    let mut dice = Dice(1);
    let stone: Vec<_> = (0..16).map(|_| (0.6 * dice.vector().normalize()).into()).collect();
    [
        Shape::sphere(0.4),
        Shape::cuboid(0.5, 0.3, 0.4),
        Shape::capsule(0.3, 0.4),
        Shape::cylinder(0.4, 0.5),
        Shape::cone(0.5, 0.5),
        Shape::hull(&stone).unwrap(),
        table(),
        channel(),
    ]
}

/// Turned bodies of the assortment, in layers of `side` × `side` from the height `y` up.
pub fn rubble(count: u32, side: u32, y: f32) -> impl Iterator<Item = Body> {
    let (shapes, mut dice) = (assortment(), Dice(2));
    let along = move |index: u32| 2.0 * (index % side) as f32 - (side - 1) as f32;
    (0..count).map(move |index| {
        let at = [along(index), y + 2.0 * (index / side / side) as f32, along(index / side)];
        Body::dynamic(shapes[index as usize % 8].clone()).at(at).rotation(dice.rotation())
    })
}
