//! Hulls, cylinders and cones, and rays and sweeps of every convex shape, against brute force and
//! parry.

use std::cell::Cell;

use glam::{DVec3, Quat, Vec3, Vec3A};
use parry3d::mass_properties::MassProperties;
use parry3d::math::Vector;
use parry3d::query::{Ray, ShapeCastOptions, cast_shapes};
use proptest::array::uniform3;
use proptest::prelude::*;

use super::cases::{any_direction, any_rotation, awkward_case, check, solid};
use super::oracle::{self, parry_pose, parry_shape};
use super::{Case, used_points};
use crate::geometry::piece_sweep::PieceSweep;
use crate::geometry::pieces::Piece;
use crate::geometry::{Motion, PosedBody, Proximity, Shape, ShapeKind, SweptPair};

const CASES: u32 = 2_000;

fn posed_body(shape: &Shape, rotation: Quat) -> PosedBody<'_> {
    PosedBody { shape, rotation: rotation.into(), centre: Vec3A::ZERO, is_solid: true }
}

fn piece_sweep(case: &Case) -> PieceSweep<'_> {
    let rotations = [case.rotation_a, case.rotation_b];
    let arms = [(&case.a, case.rotation_a), (&case.b, case.rotation_b)];
    let arms = arms.map(|(shape, rotation)| rotation * -shape.middle());
    PieceSweep {
        a: Piece::Convex(&case.a),
        b: &case.b,
        rotations: rotations.map(Into::into),
        arms,
        offset: case.offset,
    }
}

/// Any two convex shapes, with their origins this share of their radii apart.
fn pair(shares: std::ops::Range<f32>) -> impl Strategy<Value = Case> {
    (solid(), solid(), any_rotation(), any_rotation(), any_direction(), shares).prop_map(
        |(a, b, rotation_a, rotation_b, away, share)| {
            let radii = a.radius_about(Vec3A::ZERO) + b.radius_about(Vec3A::ZERO);
            let case = Case::new(a, b, (away * share * radii).into());
            Case { margin: 1e3, ..case.turned(rotation_a, rotation_b) }
        },
    )
}

/// The gap between the shapes' shadows on `normal`, by parry's farthest points.
fn shadow_gap(case: &Case, normal: Vec3A) -> f32 {
    let farthest = |shape: &Shape, rotation: Quat, way: Vec3A| {
        let (pose, way) = (parry_pose(Vec3A::ZERO, rotation), Vector::from_array(way.to_array()));
        parry_shape(shape).as_support_map().unwrap().support_point(&pose, way).dot(way)
    };
    case.offset.dot(normal)
        - farthest(&case.a, case.rotation_a, normal)
        - farthest(&case.b, case.rotation_b, -normal)
}

fn as_hull(shape: &Shape) -> Shape {
    let &ShapeKind::Cuboid { half_extents } = shape.kind() else { return shape.clone() };
    let signs =
        (0..8).map(|bits| Vec3::from([1, 2, 4].map(|bit| (bits & bit).min(1) as f32 - 0.5)));
    let corners = signs.map(|signs| (2.0 * signs * Vec3::from(half_extents)).into());
    Shape::hull(&corners.collect::<Vec<_>>()).unwrap()
}

#[test]
fn boxes_as_hulls_agree_with_brute_force_in_awkward_poses() {
    check(2 * CASES, (awkward_case(), any_direction(), any::<bool>()), |(case, guess, guesses)| {
        let (truth, width) = (oracle::separation(&case), case.width());
        let hulls = Case { a: as_hull(&case.a), b: as_hull(&case.b), ..case.clone() };
        let allowed = 3e-3 * width + 1e-6 * (case.a.radius() + case.b.radius());
        match hulls.collide_from(if guesses { guess.into() } else { Vec3A::ZERO }) {
            Proximity::Apart { clearance, .. } => assert!(clearance <= truth + allowed),
            Proximity::Near(manifold) => {
                // An overlap may take a way out that is not quite the shortest.
                let detour = if truth < 0.0 { 0.03 * width - 0.5 * truth } else { 0.0 };
                let least = manifold.least_separation();
                assert!(least <= truth + allowed, "{truth} but {manifold:?}");
                assert!(least >= truth - allowed - detour, "{truth} but {manifold:?}");
            }
        }
    });
}

#[test]
fn every_convex_pair_agrees_with_parry_when_apart_and_barely_overlapping() {
    let overruled = Cell::new(0);
    check(CASES, (pair(1.0..1.5), -0.02f32..0.05), |(far, gap)| {
        let first = far.manifold();
        let closer = first.normal * (gap * far.width() - first.least_separation());
        for case in [Case { offset: far.offset + closer, ..far.clone() }, far] {
            let (manifold, allowed) = (case.manifold(), 3e-3 * case.width());
            let least = manifold.least_separation();
            assert!((least - shadow_gap(&case, manifold.normal)).abs() < allowed, "{manifold:?}");
            // Parry iterates, and now and then stops short. The shadows prove that the gap is no
            // less than ours, and the points below that it is no more.
            let agrees =
                oracle::parry_separation(&case).is_some_and(|it| (it - least).abs() < allowed);
            overruled.set(overruled.get() + u32::from(!agrees));

            let distance = |shape: &Shape, rotation: Quat, point: Vec3A| {
                let point = Vector::from_array(point.to_array());
                parry_shape(shape).distance_to_point(
                    &parry_pose(Vec3A::ZERO, rotation),
                    point,
                    true,
                )
            };
            for point in used_points(&manifold) {
                let on_a = case.offset + point.position() - manifold.normal * point.separation();
                let off_a = distance(&case.a, case.rotation_a, on_a);
                let off = off_a.max(distance(&case.b, case.rotation_b, point.position()));
                // The ends of two skew edges share a normal, so they are only near.
                // Across a gap, the normal's own small error moves a point sideways.
                let allowed = if point.separation() == least {
                    allowed + 5e-3 * least.max(0.0)
                } else {
                    0.15 * case.width()
                };
                assert!(off < allowed, "{off} in {manifold:?}");
            }
        }
    });
    assert!(overruled.get() < CASES / 10, "parry differs in {} cases", overruled.get());
}

#[test]
fn advancement_never_passes_the_time_of_impact() {
    const SAMPLES: u32 = 64;
    let hits = Cell::new(0);
    let vector = || uniform3(-1f32..1.0).prop_map(Vec3A::from);
    check(
        CASES / 4,
        (pair(1.0..2.0), vector(), vector(), vector()),
        |(case, aim, first, second)| {
            let travel = 0.6 * aim * case.offset.length() - case.offset;
            let motion = Motion { travels: [-travel, 0.5 * travel], turns: [first, 3.0 * second] };
            let (piece_sweep, tolerance) = (piece_sweep(&case), 2e-3 * case.width());
            let touch = piece_sweep.advance(
                &motion,
                piece_sweep.gap(f32::MAX, Vec3A::ZERO),
                tolerance,
                1.0,
            );
            hits.set(
                hits.get() + u32::from(touch.is_some_and(|it| it.gap.separation <= tolerance)),
            );
            for sample in 0..=SAMPLES {
                let time = touch.map_or(1.0, |touch| touch.time) * sample as f32 / SAMPLES as f32;
                let turned =
                    |side: usize| Quat::from_scaled_axis((motion.turns[side] * time).into());
                let moved = |side: usize| {
                    motion.travels[side] * time + turned(side) * piece_sweep.arms[side]
                        - piece_sweep.arms[side]
                };
                let then = Case { offset: case.offset + moved(1) - moved(0), ..case.clone() };
                let then = then.turned(turned(0) * case.rotation_a, turned(1) * case.rotation_b);
                let gap = oracle::parry_separation(&then).unwrap_or(0.0);
                assert!(gap > -0.1 * tolerance, "{gap} at {time}, before {touch:?}");
            }
        },
    );
    assert!(hits.get() > CASES / 10, "only {} hits", hits.get());
}

#[test]
fn rays_and_casts_agree_with_parry() {
    let (hits, disputed) = (Cell::new(0), Cell::new(0));
    let compare = |own: Option<f32>, parry: Option<f32>| {
        hits.set(hits.get() + u32::from(own.is_some()));
        let differ = (own.unwrap_or(9.0) - parry.unwrap_or(9.0)).abs() > 2e-3;
        disputed.set(disputed.get() + u32::from(differ));
    };
    check(CASES, (pair(1.0..2.0), any_direction()), |(case, aim)| {
        let travel = 0.4 * Vec3A::from(aim) * case.a.radius() - 1.5 * case.offset;
        let posed_bodies =
            [posed_body(&case.a, case.rotation_a), posed_body(&case.b, case.rotation_b)];
        let (a, b) = (parry_shape(&case.a), parry_shape(&case.b));
        let pose_a = parry_pose(Vec3A::ZERO, case.rotation_a);
        let [start, way] = [case.offset, travel].map(|vector| Vector::from_array(vector.into()));

        let ray = posed_bodies[0].cast_ray(case.offset, travel);
        compare(ray.map(|hit| hit.time), a.cast_ray(&pose_a, &Ray::new(start, way), 1.0, true));
        if let Some(hit) = ray {
            let step = hit.normal * (1e-3 * case.a.width());
            assert!(
                posed_bodies[0].cast_ray(case.offset + hit.point + step, Vec3A::ZERO).is_none(),
                "{hit:?}"
            );
        }

        let motion = Motion { travels: [Vec3A::ZERO, travel], ..Motion::default() };
        let cast = SweptPair { motion, ..SweptPair::still(posed_bodies, case.offset) }.cast();
        let (pose_b, options) = (
            parry_pose(case.offset, case.rotation_b),
            ShapeCastOptions::with_max_time_of_impact(1.0),
        );
        let parry = cast_shapes(&pose_a, Vector::ZERO, &*a, &pose_b, way, &*b, options).unwrap();
        compare(cast.map(|hit| hit.time), parry.map(|hit| hit.time_of_impact));
    });
    // Parry iterates for curved shapes, and so may decide a graze the other way.
    assert!(hits.get() > CASES && disputed.get() < CASES / 100, "{disputed:?} of {hits:?}");
}

#[test]
fn mass_properties_and_bounds_agree_with_parry() {
    check(500, (solid(), any_rotation()), |(shape, rotation)| {
        let (properties, size) = (shape.mass_properties(), f64::from(shape.radius()));
        let mass = match shape.kind() {
            // Parry's own polyhedron merges faces that are only nearly flush.
            ShapeKind::Hull(hull) => {
                let points: Vec<_> =
                    hull.points().iter().copied().map(Vector::from_array).collect();
                let (corners, triangles) = parry3d::transformation::convex_hull(&points);
                MassProperties::from_convex_polyhedron(1.0, &corners, &triangles)
            }
            _ => parry_shape(&shape).mass_properties(1.0),
        };
        assert!(
            (properties.volume / f64::from(mass.mass()) - 1.0).abs() < 1e-4,
            "{properties:?} {mass:?}"
        );
        let centre = DVec3::from(mass.local_com.to_array().map(f64::from));
        assert!(properties.centre.abs_diff_eq(centre, 1e-4 * size));
        let entries = mass.reconstruct_inertia_matrix().to_cols_array();
        for (own, other) in properties.inertia.to_cols_array().into_iter().zip(entries) {
            assert!((own - f64::from(other) / properties.volume).abs() < 1e-3 * size * size);
        }

        let case = Case::new(shape.clone(), Shape::sphere(0.0), [0.0; 3]);
        let (case, [low, high]) =
            (case.turned(rotation, Quat::IDENTITY), shape.extent(rotation.into()));
        for axis in Vec3A::AXES {
            let ends = [
                shadow_gap(&case, -axis) - low.dot(axis),
                shadow_gap(&case, axis) + high.dot(axis),
            ];
            assert!(ends.iter().all(|end| f64::from(end.abs()) < 1e-4 * size), "{ends:?}");
        }
    });
}

#[test]
fn hulls_of_awkward_points_hold_them_all_and_come_back_the_same() {
    let lattice =
        uniform3(-2..=2).prop_map(|steps| Vec3::from(steps.map(|step| step as f32 / 2.0)));
    let on_rims = (0..48, any::<bool>()).prop_map(|(step, is_top)| {
        let (sine, cosine) = (step as f32 * std::f32::consts::TAU / 48.0).sin_cos();
        Vec3::new(cosine, f32::from(is_top), sine)
    });
    let cloud = |point: BoxedStrategy<Vec3>| proptest::collection::vec(point, 4..90);
    let clouds =
        prop_oneof![cloud(lattice.boxed()), cloud(on_rims.boxed()), cloud(any_direction().boxed())];
    let rotation = prop_oneof![Just(Quat::IDENTITY), any_rotation()];
    let made = Cell::new(0);
    let placing = (uniform3(-2.5f32..0.0), rotation, -9f32..-3.0, -2f32..1.5);
    check(CASES / 2, (clouds, placing), |(cloud, (squeeze, rotation, noise, away))| {
        let place = |(point, index): (&Vec3, u16)| {
            let jitter = Vec3::from([1.0, 2.3, 3.7].map(|rate| (rate * f32::from(index)).sin()));
            let squeezed = *point * Vec3::from(squeeze.map(|exponent| 10f32.powf(exponent)));
            let size = 10f32.powf(Vec3::from(squeeze).max_element());
            (rotation * (squeezed / size + jitter * 10f32.powf(noise)) + 10f32.powf(away)).into()
        };
        let points: Vec<[f32; 3]> = cloud.iter().zip(0..).map(place).collect();
        let Ok(shape) = Shape::hull(&points) else { return };
        let ShapeKind::Hull(hull) = shape.kind() else { unreachable!() };
        made.set(made.get() + 1);
        assert_eq!(Shape::hull(hull.points()).unwrap(), shape);
        for way in
            hull.facets.iter().flat_map(|facet| [facet.normal, -facet.normal]).chain(Vec3A::AXES)
        {
            let farthest =
                points.iter().map(|&point| way.dot(point.into())).fold(f32::MIN, f32::max);
            let lost = farthest - way.dot(hull.corner(hull.farthest(way)));
            assert!(lost < 2e-3, "{lost} along {way}");
        }
        // Without a face, a ray would find the hull open on that side.
        let middle = shape.middle();
        for way in Vec3A::AXES.into_iter().flat_map(|axis| [axis, -axis]) {
            let past = (hull.corner(hull.farthest(way)) - middle) * 1.1;
            assert!(
                posed_body(&shape, Quat::IDENTITY).cast_ray(middle + past, Vec3A::ZERO).is_none(),
                "open along {way}"
            );
        }
    });
    assert!(made.get() > CASES / 3, "only {} hulls", made.get());
}
