//! Shapes that stand still, kept so that it is quick to ask whether there is room for one more.
//!
//! Each is listed in one cell of a hashed grid. There is a grid for each power of two in size, so
//! that dust and boulders can be mixed.

use glam::{DVec3, Vec3, Vec3A};

use super::piece_sweep::PieceSweep;
use super::{PosedBody, Shape, ShapeKind, SweptPair};
use crate::portable::Quat;
use crate::slots::NONE;

const MOST_BUCKETS: usize = 1 << 22;

/// A shape where it stands.
#[derive(Clone, Debug)]
pub(crate) struct Occupant {
    pub shape: Shape,
    /// Of the shape's origin.
    pub position: DVec3,
    pub rotation: Quat,
    /// As [`PosedBody::is_solid`].
    pub is_solid: bool,
}

impl Occupant {
    fn posed_body(&self) -> PosedBody<'_> {
        let Self { ref shape, rotation, is_solid, .. } = *self;
        PosedBody { shape, rotation, centre: Vec3A::ZERO, is_solid }
    }

    fn is_within(&self, gap: f32, newcomer: &Self) -> bool {
        let offset = (newcomer.position - self.position).as_vec3a();
        match (self.shape.kind(), newcomer.shape.kind()) {
            (ShapeKind::Sphere { radius: a }, ShapeKind::Sphere { radius: b }) => {
                offset.length() < a + b + gap
            }
            _ => {
                SweptPair::still([self.posed_body(), newcomer.posed_body()], offset).is_within(gap)
            }
        }
    }

    fn spot(&self) -> Spot {
        let [low, high] = self.shape.extent(self.rotation);
        Spot {
            centre: self.position + (0.5 * (low + high)).as_dvec3(),
            half: (0.5 * (high - low)).into(),
            middle: (self.rotation * self.shape.middle() - 0.5 * (low + high)).into(),
            radius: self.shape.radius(),
            next: NONE,
        }
    }
}

impl SweptPair<'_> {
    /// Whether the shapes are less than `gap` apart. A negative one asks for an overlap that deep.
    pub(super) fn is_within(&self, gap: f32) -> bool {
        let (margin, mut is_within) = (gap.max(0.0), false);
        self.each_piece_sweep(margin, &mut |piece_sweep: &PieceSweep| {
            is_within |= piece_sweep.gap(margin, Vec3A::ZERO).separation < gap;
            if is_within { -1.0 } else { 1.0 }
        });
        is_within
    }
}

/// The box and the ball around an occupant.
#[derive(Clone, Copy)]
struct Spot {
    centre: DVec3,
    half: Vec3,
    /// From the centre of the box to that of the ball.
    middle: Vec3,
    radius: f32,
    /// The next in its bucket.
    next: u32,
}

impl Spot {
    #[inline]
    fn is_within(&self, gap: f32, other: &Self) -> bool {
        let offset = (other.centre - self.centre).as_vec3();
        offset.abs().cmple(self.half + other.half + gap).all()
            && (offset + other.middle - self.middle).length() <= self.radius + other.radius + gap
    }
}

/// The occupants whose radius is at most a quarter of a cell, and over an eighth.
struct Grid {
    cell: f64,
    /// The largest half extents among them.
    half: Vec3,
    members: Vec<u32>,
}

/// Each occupant has a mark of type `T`, by which a question can pass it over.
pub(crate) struct Crowd<T> {
    /// The radius that suits one of the grids best.
    radius: f32,
    grids: Vec<Grid>,
    /// The first occupant of each.
    buckets: Vec<u32>,
    spots: Vec<Spot>,
    occupants: Vec<(Occupant, T)>,
    planes: Vec<(Occupant, T)>,
}

impl<T> Crowd<T> {
    /// It is quickest with about `count` occupants of this `radius`, and takes any.
    pub fn new(radius: f32, count: usize) -> Self {
        let buckets = vec![NONE; count.min(MOST_BUCKETS).next_power_of_two()];
        let (grids, spots, occupants, planes) = Default::default();
        Self { radius, grids, buckets, spots, occupants, planes }
    }

    /// Cells that follow each other along x have neighbouring buckets.
    fn bucket(&self, grid: usize, [x, y, z]: [i64; 3]) -> usize {
        let row = (y as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15)
            ^ (z as u64).wrapping_add((grid as u64) << 24).wrapping_mul(0xc2b2_ae3d_27d4_eb4f);
        (row >> 32).wrapping_add(x as u64) as usize & (self.buckets.len() - 1)
    }

    pub fn insert(&mut self, occupant: Occupant, mark: T) {
        if matches!(occupant.shape.kind(), ShapeKind::Plane { .. }) {
            return self.planes.push((occupant, mark));
        }
        let (spot, index) = (occupant.spot(), self.spots.len() as u32);
        // Filling up the mantissa rounds up to a power of two.
        let times =
            f32::from_bits(((spot.radius / self.radius).to_bits() + 0x7f_ffff) & !0x7f_ffff);
        let cell = 4.0 * f64::from(self.radius) * f64::from(times);
        let number = self.grids.iter().position(|grid| grid.cell == cell).unwrap_or_else(|| {
            self.grids.push(Grid { cell, half: Vec3::ZERO, members: Vec::new() });
            self.grids.len() - 1
        });
        let grid = &mut self.grids[number];
        grid.half = grid.half.max(spot.half);
        grid.members.push(index);
        let bucket = self.bucket(number, (spot.centre / cell).floor().as_i64vec3().into());
        self.spots.push(Spot { next: std::mem::replace(&mut self.buckets[bucket], index), ..spot });
        self.occupants.push((occupant, mark));
    }

    /// Whether `newcomer` is at least `gap` from each occupant whose mark `counts`. It is taken as a
    /// solid, and must be neither a plane nor a height field.
    pub fn has_room(&self, newcomer: &Occupant, gap: f32, counts: impl Fn(&T) -> bool) -> bool {
        let spot = newcomer.spot();
        let blocks = |(other, mark): &(Occupant, T)| counts(mark) && other.is_within(gap, newcomer);
        let is_in_the_way = |index: u32| {
            self.spots[index as usize].is_within(gap.max(0.0), &spot)
                && blocks(&self.occupants[index as usize])
        };
        let is_taken = |(number, grid): (usize, &Grid)| {
            let reach = (spot.half + grid.half + gap.max(0.0)).as_dvec3();
            let [low, high] = [-reach, reach].map(|way| ((spot.centre + way) / grid.cell).floor());
            if (high - low + 1.0).element_product() > grid.members.len() as f64 {
                return grid.members.iter().copied().any(is_in_the_way);
            }
            let (low, high) = (low.as_i64vec3(), high.as_i64vec3());
            let is_taken = |cell: [i64; 3]| {
                let mut index = self.buckets[self.bucket(number, cell)];
                while index != NONE && !is_in_the_way(index) {
                    index = self.spots[index as usize].next;
                }
                index != NONE
            };
            (low.z..=high.z)
                .any(|z| (low.y..=high.y).any(|y| (low.x..=high.x).any(|x| is_taken([x, y, z]))))
        };
        !self.planes.iter().any(blocks) && !self.grids.iter().enumerate().any(is_taken)
    }
}
