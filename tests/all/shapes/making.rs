//! Making shapes: their volumes, what is repaired, and what is refused.

use std::f32::consts::TAU;

use glam::{Quat, Vec3};
use rockfall::{Backend, Body, Part, QueryFilter, Ray, Shape, ShapeKind, World};

use crate::shapes::kit::{
    Dice, Lists, box_corners, circle, corner_lists, cube_lists, mesh, pitted_cube, ring, table,
    terrain,
};
use crate::support::{assert_near, weightless};

fn pieces(shape: &Shape) -> Vec<Shape> {
    let ShapeKind::Mesh(mesh) = shape.kind() else { panic!("{shape:?}") };
    match mesh.decomposition().kind() {
        ShapeKind::Compound(all) => all.parts().iter().map(|part| part.shape.clone()).collect(),
        _ => vec![mesh.decomposition().clone()],
    }
}

fn joined((mut vertices, mut triangles): Lists, other: &Lists, shift: f32) -> Lists {
    triangles.extend(other.1.iter().map(|triangle| triangle.map(|at| at + vertices.len() as u32)));
    vertices.extend(other.0.iter().map(|&[x, y, z]| [x + shift, y, z]));
    (vertices, triangles)
}

fn inside_out((vertices, triangles): Lists) -> Lists {
    (vertices, triangles.into_iter().map(|[a, b, c]| [a, c, b]).collect())
}

#[test]
fn a_hull_keeps_its_corners_and_merges_its_faces() {
    let lattice = (0..125).map(|at| [at % 5, at / 5 % 5, at / 25].map(|step| 0.1 * step as f32));
    let turn = glam::Quat::from_scaled_axis([0.3, 0.5, 0.7].into());
    let points: Vec<_> = lattice.map(|point| (turn * glam::Vec3::from(point)).into()).collect();
    let shape = Shape::hull(&points).unwrap();
    let ShapeKind::Hull(hull) = shape.kind() else { panic!("{shape:?}") };
    assert_eq!(hull.points().len(), 8);
    assert_eq!(hull.faces().map(<[u32]>::len).collect::<Vec<_>>(), [4; 6]);
    assert_near(shape.volume() as f32, 0.064, 1e-6);
    assert_eq!(Shape::hull(hull.points()).unwrap(), shape);
}

#[test]
fn a_hull_of_too_many_corners_is_cut_down_and_says_so() {
    let on_ball = |index: u32| {
        let (y, angle) = (index as f32 / 1000.0 - 1.0, index as f32 * 2.399_963);
        [(1.0 - y * y).sqrt() * angle.cos(), y, (1.0 - y * y).sqrt() * angle.sin()]
    };
    let shape = Shape::hull(&(0..2000).map(on_ball).collect::<Vec<_>>()).unwrap();
    assert_eq!(shape.warnings(), ["the hull was cut down to 1024 corners"]);
    assert_near(shape.volume() as f32, 2.0 * TAU / 3.0, 0.04);
}

#[test]
fn a_mesh_is_repaired_and_says_how() {
    let (vertices, triangles) = cube_lists(1.0);
    let mut loose: Lists = (
        triangles.as_flattened().iter().map(|&at| vertices[at as usize]).collect(),
        (0..12).map(|at| [3 * at, 3 * at + 2, 3 * at + 1]).collect(),
    );
    loose.1[5].swap(0, 1);
    loose.1.push([0, 1, 1]);
    let shape = mesh(&loose);
    let expected = [
        "28 duplicate vertices were welded",
        "1 triangle without area was dropped",
        "1 triangle was wound against its neighbours, and was turned",
        "1 surface was inside out, and was turned",
    ];
    assert_eq!(shape.warnings(), expected);
    assert_near(shape.volume() as f32, 8.0, 1e-6);
    assert!(mesh(&cube_lists(1.0)).warnings().is_empty());

    let open = mesh(&(vertices, triangles[1..].to_vec()));
    assert!(open.warnings()[0].contains("open"));
    assert_near(open.volume() as f32, 8.0, 1e-6);
}

#[test]
fn separate_surfaces_add_up_and_a_cavity_is_taken_away() {
    let small = inside_out(cube_lists(0.5));
    assert_near(mesh(&joined(cube_lists(1.0), &small, 5.0)).volume() as f32, 9.0, 1e-6);
    let hollow = joined(cube_lists(1.0), &small, 0.1);
    assert_near(mesh(&hollow).volume() as f32, 7.0, 1e-6);
    assert_near(mesh(&inside_out(hollow)).volume() as f32, 7.0, 1e-6);
}

#[test]
fn a_moving_mesh_is_covered_by_few_hulls() {
    let volume = |pieces: &[Shape]| pieces.iter().map(Shape::volume).sum::<f64>() as f32;
    assert_eq!(pieces(&mesh(&cube_lists(1.0))).len(), 1);
    let corner = pieces(&mesh(&corner_lists()));
    assert_eq!(corner.len(), 2);
    assert_near(volume(&corner), 3.0, 1e-5);

    let ring = mesh(&ring(&circle(12, 0.25).map(|[x, y]| [1.0 + x, y]).collect::<Vec<_>>(), 32));
    assert_near(volume(&pieces(&ring)) / ring.volume() as f32, 1.0, 0.1);
}

/// Tells whether a point is in one of the hulls of a mesh's decomposition.
fn covered_by(shape: &Shape) -> impl Fn(Vec3) -> bool + use<> {
    let planes_of = |piece: &Shape| {
        let ShapeKind::Hull(hull) = piece.kind() else { panic!("{piece:?}") };
        let plane = |face: &[u32]| {
            let at = |place: usize| Vec3::from(hull.points()[face[place] as usize]);
            let areas =
                (2..face.len()).map(|place| (at(place - 1) - at(0)).cross(at(place) - at(0)));
            (areas.sum::<Vec3>().normalize(), at(0))
        };
        hull.faces().map(plane).collect::<Vec<_>>()
    };
    let hulls: Vec<_> = pieces(shape).iter().map(planes_of).collect();
    move |point| hulls.iter().any(|hull| hull.iter().all(|&(out, on)| out.dot(point - on) < 1e-4))
}

/// Checks that a solid's hulls hold all of it, and less than half of the volume of its `dents`.
fn assert_filled((vertices, triangles): &Lists, dents: f64, is_inside: impl Fn(Vec3) -> bool) {
    for turn in [Quat::IDENTITY, Quat::from_scaled_axis(Vec3::new(0.7, 0.2, -0.5))] {
        let turned = vertices.iter().map(|&at| (turn * Vec3::from(at)).into()).collect();
        let shape = mesh(&(turned, triangles.clone()));
        let (is_covered, mut dice) = (covered_by(&shape), Dice(3));
        for point in (0..2000).map(|_| dice.vector()).filter(|&point| is_inside(point)) {
            assert!(is_covered(turn * point), "{point} is in no hull, turned by {turn}");
        }
        let excess = pieces(&shape).iter().map(Shape::volume).sum::<f64>() - shape.volume();
        assert!(excess < 0.5 * dents, "{excess} too much, turned by {turn}");
    }
}

#[test]
fn the_hulls_of_a_closed_mesh_fill_it() {
    // Each of the six pits has a base of 1, so its volume is a third of its depth.
    for depth in [0.1, 0.6] {
        assert_filled(&pitted_cube(depth), 2.0 * f64::from(depth), |point| {
            let mut sizes = point.abs().to_array();
            sizes.sort_by(f32::total_cmp);
            sizes[2] < 1.0 - depth * (1.0 - 2.0 * sizes[1])
        });
    }
    let hollow = joined(cube_lists(1.0), &inside_out(cube_lists(0.5)), 0.1);
    assert_filled(&hollow, 1.0, |point| (point - 0.1 * Vec3::X).abs().max_element() > 0.5);
}

#[test]
fn a_moving_ring_keeps_its_hole() {
    let washer = [[0.4, 0.0], [0.5, 0.0], [0.5, 0.1], [0.4, 0.1]];
    let tube: Vec<_> = circle(8, 0.1).map(|[x, y]| [0.4 + x, 0.1 + y]).collect();
    for (index, (vertices, triangles)) in
        [ring(&washer, 24), ring(&tube, 16), ring(&tube, 32)].into_iter().enumerate()
    {
        for turn in [Quat::IDENTITY, Quat::from_scaled_axis(Vec3::new(0.7, 0.2, -0.5))] {
            let turned = vertices.iter().map(|&at| (turn * Vec3::from(at)).into()).collect();
            let mut world = weightless(Backend::Cpu);
            world.add(Body::dynamic(mesh(&(turned, triangles.clone())))).unwrap();
            for (radius, is_solid) in [(0.0, false), (0.15, false), (0.27, false), (0.45, true)] {
                for [x, z] in circle(17, radius) {
                    let ray = Ray::new(
                        (turn * Vec3::new(x, 1.0, z)).to_array(),
                        (turn * -Vec3::Y).to_array(),
                    );
                    let hit = world.cast_ray(&ray, &QueryFilter::default()).unwrap();
                    assert_eq!(hit.is_some(), is_solid, "ring {index}, {turn}, at {x}, {z}");
                }
            }
        }
    }
}

#[test]
fn holes_that_face_each_other_leave_a_mesh_open_and_a_seam_does_not() {
    let (mut vertices, mut triangles) = cube_lists(0.5);
    for kept in [&[4, 5, 6, 7, 8, 9, 10, 11][..], &[0, 1, 2, 3]] {
        let tube = mesh(&(vertices.clone(), kept.iter().map(|&at| triangles[at]).collect()));
        assert!(tube.warnings().iter().any(|warning| warning.contains("open")));
        assert_near(tube.volume() as f32, 1.0, 1e-6);
    }
    vertices.push([0.1, -0.5, 0.5]);
    triangles[0] = [0, 8, 2];
    triangles.push([8, 1, 2]);
    assert!(mesh(&(vertices, triangles)).warnings().is_empty());
}

#[test]
fn one_solid_has_one_mass_however_it_is_described() {
    let block =
        |x: f32, y: f32| Part::new(Shape::hull(&box_corners([0.5; 3])).unwrap()).at([x, y, 0.0]);
    let quarter_turn = [0.0, 0.0, 1.0, 1.0];
    let arm = Shape::compound([block(0.0, 0.0), block(1.0, 0.0)]).unwrap();
    let nested = [Part::new(arm).at([0.5, 0.5, 0.0]).rotation(quarter_turn), block(1.5, 0.5)];
    for shape in [mesh(&corner_lists()), Shape::compound(nested).unwrap()] {
        let centre = glam::Vec3::from(shape.center_of_mass());
        assert_near(centre.distance([5.0 / 6.0, 5.0 / 6.0, 0.0].into()), 0.0, 1e-6);
        // Three unit cubes: xx = yy = 1/2 + 2/3, and xy = 1/3.
        for (spin, moment) in [([1.0, 0.0, 0.0], 7.0 / 6.0), ([1.0, 1.0, 0.0], 3.0)] {
            let mut world = weightless(Backend::Cpu);
            world.add(Body::dynamic(shape.clone()).density(1.0).angular_velocity(spin)).unwrap();
            assert_near(2.0 * world.energy() as f32, moment, 1e-5);
        }
    }
}

#[test]
fn bad_shapes_are_refused_by_name() {
    let flat = [[0.0; 3], [1.0, 1.0, 0.0], [0.0, 1.0, 1.0], [0.1, 0.4, 0.3]];
    let (vertices, _) = cube_lists(1.0);
    let ball = || Part::new(Shape::sphere(1.0));
    let refusals = [
        (Shape::hull(&[]), "shape.hull: a hull needs at least 4 points"),
        (Shape::hull(&flat), "shape.hull: the hull is flat"),
        (Shape::hull(&[[1.0; 3]; 9]), "shape.hull: the hull is flat"),
        (Shape::hull(&[[f32::NAN; 3]; 4]), "shape.hull[0]: [NaN, NaN, NaN] is out of range"),
        (Shape::hull(&vec![[0.0; 3]; 1_000_001]), "pass the limit of 1000000"),
        (Shape::mesh(&vertices, &[[0, 1, 2], [0, 1, 8]]), "triangles[1]: index 8 is out of range"),
        (Shape::mesh(&vertices, &[[0, 1, 1]]), "the mesh is empty"),
        (Shape::mesh(&[[f32::INFINITY; 3]], &[]), "shape.mesh.vertices[0]"),
        (Shape::mesh(&vertices, &vec![[0; 3]; 4_000_001]), "pass the limit of 4000000"),
        (Shape::height_field(&[0.0; 5], 2, [1.0; 2]), "are no grid"),
        (Shape::height_field(&[0.0; 4], 0, [1.0; 2]), "are no grid"),
        (Shape::height_field(&[0.0; 4], 2, [0.0, 1.0]), "shape.height_field.spacing"),
        (Shape::height_field(&[0.0, 0.0, f32::NAN, 0.0], 2, [1.0; 2]), "heights[1][0]"),
        (Shape::compound([]), "shape.compound: it is empty"),
        (Shape::compound(std::iter::repeat_with(ball)), "the limit of 10000 parts"),
        (Shape::compound([ball(), ball().rotation([0.0; 4])]), "shape.compound[1].rotation"),
        (Shape::compound([Part::new(Shape::sphere(0.0))]), "shape.compound[0].shape.sphere"),
        (Shape::compound([Part::new(Shape::plane([0.0, 1.0, 0.0]))]), "cannot be a part"),
    ];
    for (outcome, expected) in refusals {
        let message = outcome.unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
    let mut world = weightless(Backend::Cpu);
    for (body, expected) in [
        (Body::dynamic(Shape::plane([0.0, 1.0, 0.0])), "static or kinematic"),
        (Body::passive(terrain(2, 1.0, |_, _| 0.0)), "static or kinematic"),
        (Body::fixed(Shape::plane([0.0; 3])), "shape.plane"),
        (Body::fixed(Shape::cone(1.0, 0.0)), "shape.cone.half_height"),
    ] {
        let message = world.add(body).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn a_snapshot_holds_a_shared_shape_once() {
    let ground = terrain(40, 1.0, |x, z| (x * z).sin());
    let others = [table(), mesh(&corner_lists()), Shape::cone(1.0, 2.0), Shape::plane([1.0; 3])];
    let mut world = weightless(Backend::Cpu);
    world.add_all(others.into_iter().chain([ground.clone()]).map(Body::fixed)).unwrap();
    let alone = world.save().unwrap().len();
    world.add_all((0..10).map(|_| Body::fixed(ground.clone()))).unwrap();
    let saved = world.save().unwrap();
    assert!(saved.len() < alone + 40 * 40 * 4);
    let restored = World::restore(&saved, |_| {}).unwrap();
    assert!(restored.bodies().zip(world.bodies()).all(|(new, old)| new.shape() == old.shape()));
}
