//! The densest regular fill: balls in a face-centred cubic crystal, and other shapes as bricks.

use std::f64::consts::FRAC_1_SQRT_2;

use glam::{DVec3, U64Vec3, Vec3A};

use super::fill::Place;
use super::{Fill, Stock};
use crate::description::format::random::{Draws, Stream};
use crate::geometry::{Bounds, Content};
use crate::portable::Quat;
use crate::{Error, Result, Shape, ShapeKind};

/// The most points of a lattice that are looked at.
const MOST_POINTS: f64 = 16.0 * Fill::MOST_BODIES as f64;
/// Bodies that fit exactly may stick out by this share of the region's size, which is rounding.
const ROUNDING: f64 = 5e-7;

/// The room that each body gets.
struct Cell {
    /// It holds any copy.
    envelope: Shape,
    /// From a body's origin to the envelope's.
    offset: DVec3,
    size: DVec3,
    /// Between the points of the lattice.
    pitch: DVec3,
    /// Whether every second point is left out, as on a chessboard.
    is_round: bool,
}

/// The distance from a shape's origin to its farthest point. The lattice is as loose as this is.
fn reach(shape: &Shape) -> f32 {
    let length = |point: &[f32; 3]| Vec3A::from(*point).length();
    match shape.kind() {
        &ShapeKind::Cone { radius, half_height } => length(&[radius, half_height, 0.0]),
        ShapeKind::Hull(hull) => hull.points().iter().map(length).fold(0.0, f32::max),
        ShapeKind::Mesh(mesh) => mesh.vertices().iter().map(length).fold(0.0, f32::max),
        ShapeKind::Compound(compound) => {
            let parts = compound.parts().iter();
            parts.map(|part| length(&part.position) + reach(&part.shape)).fold(0.0, f32::max)
        }
        _ => shape.radius(),
    }
}

impl Fill {
    fn cell(&self, stock: &Stock) -> Cell {
        let gap = f64::from(self.gap);
        let is_ball = |shape: &Shape| matches!(shape.kind(), ShapeKind::Sphere { .. });
        if self.random_rotation || stock.extremes().all(is_ball) {
            let radius = stock.extremes().map(reach).fold(0.0, f32::max);
            let (envelope, size) = (Shape::sphere(radius), 2.0 * f64::from(radius));
            let [size, pitch] = [size, (size + gap) * FRAC_1_SQRT_2].map(DVec3::splat);
            return Cell { envelope, offset: DVec3::ZERO, size, pitch, is_round: true };
        }
        let extents = stock.extremes().map(|shape| shape.extent(Quat::IDENTITY));
        let [low, high] = extents
            .fold([Vec3A::MAX, Vec3A::MIN], |all, own| [all[0].min(own[0]), all[1].max(own[1])]);
        let (half, size) = (0.5 * (high - low), (high - low).as_dvec3());
        let (envelope, offset) = (Shape::cuboid(half.x, half.y, half.z), (low + half).as_dvec3());
        Cell { envelope, offset, size, pitch: size + gap, is_round: false }
    }

    /// The lattice is centred in the region's bounds.
    pub(super) fn on_lattice(&self, stock: &Stock) -> Result<Vec<Place>> {
        let Cell { envelope, offset, size, pitch, is_round } = self.cell(stock);
        let [low, high] = self.region.extent(Quat::IDENTITY).map(|corner| corner.as_dvec3());
        let slack = (ROUNDING * low.abs().max(high.abs()).length()).min(0.01 * size.min_element());
        let gap = f64::from(self.gap) - slack;
        let counts = (((high - low - size - 2.0 * gap) / pitch).floor() + 1.0).max(DVec3::ZERO);
        let first = low.midpoint(high) - 0.5 * (counts - 1.0) * pitch;

        // A point on the border of two boxes belongs to the upper.
        let indices = |bounds: &Bounds| {
            [bounds.low, bounds.high].map(|corner| {
                ((corner.as_dvec3() - first) / pitch).ceil().clamp(DVec3::ZERO, counts)
            })
        };
        let blocks: Vec<_> =
            self.cover(counts.element_product() as u64).iter().map(indices).collect();
        if blocks.iter().map(|[from, to]| (to - from).element_product()).sum::<f64>() > MOST_POINTS
        {
            return Err(Self::too_many());
        }
        let (centre, mut points) = (|point: U64Vec3| first + point.as_dvec3() * pitch, Vec::new());
        for [from, to] in blocks.into_iter().map(|ends| ends.map(|end| end.as_u64vec3())) {
            let rows = (from.y..to.y).flat_map(|y| (from.z..to.z).map(move |z| (y, z)));
            let all = rows.flat_map(|(y, z)| (from.x..to.x).map(move |x| U64Vec3::new(x, y, z)));
            for point in all.filter(|point| !is_round || point.element_sum().is_multiple_of(2)) {
                let (position, rotation) = (centre(point).as_vec3a(), Quat::IDENTITY);
                if self.region.holds(Content { shape: &envelope, position, rotation }, gap as f32) {
                    points.push(point);
                }
                if points.len() as u64 > Self::MOST_BODIES {
                    return Err(Self::too_many());
                }
            }
        }

        let room = points.len() as u64;
        if let Some(count) = self.count.filter(|&count| count > room) {
            let problem = format!(
                "the lattice has room for {room} bodies, not {count}; ask for fewer or smaller ones"
            );
            return Err(Error::invalid("count", problem));
        }
        points.sort_unstable_by_key(|point| (point.y, point.z, point.x));
        let place = |(number, point)| Place {
            number,
            position: centre(point) - offset,
            rotation: self.rotation(&mut Draws::of(Stream::Fill, self.seed, number)),
        };
        Ok((0..self.count.unwrap_or(room)).zip(points).map(place).collect())
    }
}
