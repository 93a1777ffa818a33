//! Tests of contact generation and of the shapes' properties.

mod cases;
mod oracle;
mod properties;
mod round_shapes;
mod solids;
mod stacked_boxes;

use glam::{Quat, Vec3A};

use super::{ContactPoint, Manifold, Pairing, Proximity, Shape, collide};

/// A pairing that owns its shapes.
#[derive(Clone, Debug)]
struct Case {
    a: Shape,
    b: Shape,
    rotation_a: Quat,
    rotation_b: Quat,
    offset: Vec3A,
    margin: f32,
    fallback_normal: Vec3A,
}

impl Case {
    fn new(a: Shape, b: Shape, offset: [f32; 3]) -> Self {
        Self {
            margin: 0.05 * a.width().min(b.width()),
            a,
            b,
            rotation_a: Quat::IDENTITY,
            rotation_b: Quat::IDENTITY,
            offset: offset.into(),
            fallback_normal: Vec3A::Y,
        }
    }

    fn turned(self, rotation_a: Quat, rotation_b: Quat) -> Self {
        Self { rotation_a, rotation_b, ..self }
    }

    fn swapped(&self) -> Self {
        Self {
            a: self.b.clone(),
            b: self.a.clone(),
            rotation_a: self.rotation_b,
            rotation_b: self.rotation_a,
            offset: -self.offset,
            margin: self.margin,
            fallback_normal: -self.fallback_normal,
        }
    }

    fn width(&self) -> f32 {
        self.a.width().min(self.b.width())
    }

    fn collide(&self) -> Proximity {
        self.collide_from(Vec3A::ZERO)
    }

    fn collide_from(&self, guess: Vec3A) -> Proximity {
        collide(&Pairing {
            a: &self.a,
            b: &self.b,
            rotation_a: self.rotation_a.into(),
            rotation_b: self.rotation_b.into(),
            offset: self.offset,
            margin: self.margin,
            guess,
            fallback_normal: self.fallback_normal,
        })
    }

    #[track_caller]
    fn manifold(&self) -> Manifold {
        match self.collide() {
            Proximity::Near(manifold) => manifold,
            apart => panic!("{apart:?} for {self:?}"),
        }
    }

    /// Asserts the normal, and the points in any order, each as a position and a separation.
    #[track_caller]
    fn assert_contact(&self, normal: Vec3A, points: &[([f32; 3], f32)], tolerance: f32) {
        let manifold = self.manifold();
        let is_found = |&(position, separation): &([f32; 3], f32)| {
            used_points(&manifold).iter().any(|point| {
                point.position().abs_diff_eq(position.into(), tolerance)
                    && (point.separation() - separation).abs() <= tolerance
            })
        };
        assert!(
            manifold.normal.abs_diff_eq(normal, 1e-5)
                && manifold.count == points.len()
                && points.iter().all(is_found),
            "expected {normal} and {points:?}\nfound {manifold:?}\nfor {self:?}"
        );
    }
}

fn used_points(manifold: &Manifold) -> &[ContactPoint] {
    &manifold.points[..manifold.count]
}
