//! Shapes as placed and scaled copies of a few shared surfaces.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{DVec3, Mat3, Quat, Vec3};

use super::surface::Surface;
use crate::{BodyRef, Shape, ShapeKind};

/// An endless plane is drawn this far, in metres, to each side of its body.
pub const PLANE_REACH: f32 = 2000.0;
/// This many models more than are needed are not worth clearing away.
const SPARE_MODELS: usize = 256;

/// How finely round shapes are cut.
#[derive(Clone, Copy)]
pub enum Detail {
    Coarse,
    Medium,
    Fine,
}

impl Detail {
    const SEGMENTS: [u32; 3] = [8, 16, 40];

    /// The least at which the outline of a ball of this radius in pixels looks round.
    pub fn for_pixels(radius: f32) -> Self {
        match radius {
            ..4.0 => Self::Coarse,
            ..14.0 => Self::Medium,
            _ => Self::Fine,
        }
    }
}

/// The round surfaces. Each is a model at every detail, after the cuboid and the plane.
#[derive(Clone, Copy)]
pub enum Round {
    Sphere,
    Dome,
    Tube,
    Cylinder,
    Cone,
}

impl Round {
    const MAKERS: [fn(u32) -> Surface; 5] =
        [Surface::sphere, Surface::dome, Surface::tube, Surface::cylinder, Surface::cone];

    pub fn model(self, detail: Detail) -> usize {
        2 + Detail::SEGMENTS.len() * self as usize + detail as usize
    }
}

pub const CUBOID: usize = 0;
pub const PLANE: usize = 1;

pub struct Model {
    pub surface: Surface,
    /// Of the box around it.
    pub middle: Vec3,
    pub reach: Vec3,
    /// The sum over its triangles of the area times the normal's outer product with itself.
    facing: Mat3,
}

impl From<Surface> for Model {
    fn from(surface: Surface) -> Self {
        let [low, high] = surface.bounds();
        let of_triangle = |triangle: &[u32; 3]| {
            let [a, b, c] = triangle.map(|at| surface.vertices[at as usize].position);
            let area = (b - a).cross(c - a) / 2.0;
            let normal = area.normalize_or_zero();
            Mat3::from_cols(area * normal.x, area * normal.y, area * normal.z)
        };
        let facing = surface.triangles.iter().map(of_triangle).sum();
        Self { surface, middle: low.midpoint(high), reach: (high - low) / 2.0, facing }
    }
}

/// A model in a body's axes: scaled, then turned, then moved.
#[derive(Clone, Copy)]
pub struct Piece {
    pub model: usize,
    pub position: Vec3,
    pub rotation: Quat,
    pub scale: Vec3,
}

impl Piece {
    pub fn is_plane(&self) -> bool {
        self.model == PLANE
    }

    pub fn is_cuboid(&self) -> bool {
        self.model == CUBOID
    }

    /// Whether it can turn without its outline showing that.
    pub fn can_spin_unseen(&self) -> bool {
        let is = |round: Round| {
            (round.model(Detail::Coarse)..=round.model(Detail::Fine)).contains(&self.model)
        };
        is(Round::Sphere) || is(Round::Cylinder)
    }

    /// The middle and the half extents of a box around it, when its body is turned by `turn`.
    pub fn bounds(&self, model: &Model, turn: Quat) -> (Vec3, Vec3) {
        let middle = turn * (self.position + self.rotation * (self.scale * model.middle));
        let reach = Mat3::from_quat(turn * self.rotation).abs() * (self.scale * model.reach);
        (middle, reach.min(Vec3::splat((self.scale * model.reach).length())))
    }
}

pub struct Models {
    pub list: Vec<Model>,
    /// By the address of a hull or a mesh. Holding the shape keeps that from being used again.
    shared: HashMap<usize, (usize, Shape)>,
    /// How often it has started afresh, which gives the models other numbers.
    pub generation: u64,
    /// The frames begun since then, and the models that the first of those needed.
    frames: u64,
    first_needed: usize,
}

impl Default for Models {
    fn default() -> Self {
        let round = Round::MAKERS.into_iter().flat_map(|make| Detail::SEGMENTS.map(make));
        let surfaces = [Surface::cuboid(), Surface::plane()].into_iter().chain(round);
        let list = surfaces.map(Model::from).collect();
        Self { list, shared: HashMap::new(), generation: 0, frames: 0, first_needed: 0 }
    }
}

impl Models {
    /// Starts afresh once the models have doubled, so that those of bodies long gone do not pile up.
    pub fn begin_frame(&mut self) {
        if self.frames == 1 {
            self.first_needed = self.list.len();
        } else if self.frames > 1 && self.list.len() > 2 * self.first_needed + SPARE_MODELS {
            *self = Self { generation: self.generation + 1, ..Self::default() };
        }
        self.frames += 1;
    }

    /// Hands over each piece of a shape. `detail` chooses by a round piece's radius.
    pub fn pieces(
        &mut self,
        shape: &Shape,
        detail: impl Fn(f32) -> Detail + Copy,
        take: &mut dyn FnMut(Piece, &Model),
    ) {
        let plain =
            |model, scale| Piece { model, position: Vec3::ZERO, rotation: Quat::IDENTITY, scale };
        let round = |round: Round, radius, half_height| {
            plain(round.model(detail(radius)), Vec3::new(radius, half_height, radius))
        };
        let mut shared = |address: usize, make: &dyn Fn() -> Surface| {
            let entry = self.shared.entry(address).or_insert_with(|| {
                self.list.push(make().into());
                (self.list.len() - 1, shape.clone())
            });
            plain(entry.0, Vec3::ONE)
        };
        let piece = match shape.kind() {
            &ShapeKind::Sphere { radius } => round(Round::Sphere, radius, radius),
            &ShapeKind::Cuboid { half_extents } => plain(CUBOID, half_extents.into()),
            &ShapeKind::Cylinder { radius, half_height } => {
                round(Round::Cylinder, radius, half_height)
            }
            &ShapeKind::Cone { radius, half_height } => round(Round::Cone, radius, half_height),
            &ShapeKind::Capsule { radius, half_height: 0.0 } => {
                round(Round::Sphere, radius, radius)
            }
            &ShapeKind::Capsule { radius, half_height } => {
                let dome = round(Round::Dome, radius, radius);
                for rotation in [Quat::IDENTITY, Quat::from_xyzw(1.0, 0.0, 0.0, 0.0)] {
                    let position = rotation * Vec3::Y * half_height;
                    take(Piece { position, rotation, ..dome }, &self.list[dome.model]);
                }
                round(Round::Tube, radius, half_height)
            }
            &ShapeKind::Plane { normal } => Piece {
                rotation: Quat::from_rotation_arc(Vec3::Y, normal.into()),
                ..plain(PLANE, Vec3::splat(PLANE_REACH))
            },
            ShapeKind::Hull(hull) => shared(Arc::as_ptr(hull).addr(), &|| Surface::hull(hull)),
            ShapeKind::Mesh(mesh) => shared(Arc::as_ptr(mesh).addr(), &|| Surface::mesh(mesh)),
            ShapeKind::HeightField(field) => {
                shared(Arc::as_ptr(field).addr(), &|| Surface::mesh(field.mesh()))
            }
            ShapeKind::Compound(compound) => {
                for part in compound.parts() {
                    let turn = Quat::from_array(part.rotation).normalize();
                    self.pieces(&part.shape, detail, &mut |piece, model| {
                        let position = Vec3::from(part.position) + turn * piece.position;
                        take(Piece { position, rotation: turn * piece.rotation, ..piece }, model);
                    });
                }
                return;
            }
        };
        take(piece, &self.list[piece.model]);
    }

    /// How far the shape reaches from its origin along each of its axes.
    pub fn reach(&mut self, shape: &Shape) -> Vec3 {
        let mut farthest = Vec3::ZERO;
        self.pieces(shape, |_| Detail::Coarse, &mut |piece, model| {
            let (middle, reach) = piece.bounds(model, Quat::IDENTITY);
            farthest = farthest.max(middle.abs() + reach);
        });
        farthest
    }

    pub fn radius(&mut self, shape: &Shape) -> f32 {
        self.reach(shape).max_element()
    }

    pub fn is_floor(&mut self, body: BodyRef, up: DVec3) -> bool {
        matches!(body.shape().kind(), ShapeKind::HeightField(_)) || self.levelness(body, up) > 0.7
    }

    pub fn is_wall(&mut self, body: BodyRef, up: DVec3) -> bool {
        self.levelness(body, up) < 0.3
    }

    /// The mean, by area, of the squared cosine between its normals and `up`. A cube has a third.
    fn levelness(&mut self, body: BodyRef, up: DVec3) -> f32 {
        let up = Quat::from_array(body.rotation()).inverse() * up.as_vec3();
        let (mut level, mut whole) = (0.0, 0.0);
        self.pieces(body.shape(), |_| Detail::Coarse, &mut |piece, model| {
            // Exact for all but the stretched round pieces, and near enough for those.
            let stretch = Mat3::from_diagonal(piece.scale.element_product() / piece.scale);
            let (facing, up) = (stretch * model.facing, piece.rotation.inverse() * up);
            level += up.dot(facing * up);
            whole += facing.x_axis.x + facing.y_axis.y + facing.z_axis.z;
        });
        level / whole
    }
}
