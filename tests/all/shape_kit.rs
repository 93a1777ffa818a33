//! Meshes and hulls for the tests of shapes.

use rockfall::{Part, Shape};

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

/// The same surface as a mesh.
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
