//! The convex region that the cuts of a decomposition leave to one piece of a mesh.
//!
//! The part of a solid that lies in a cell has two kinds of corners: those of the surface in the
//! cell, and the cell's own corners that are inside the solid. A hull needs both to hold it.

use glam::Vec3;

use super::{Hull, Mesh};

/// Far more corners than the cuts can give a cell.
const MOST_CORNERS: usize = 256;
/// A corner is tested at these shares of the way to its cell's centre, since it may lie on the
/// surface. The first keeps out a corner that is just outside, and the second is clear of rounding.
const INWARD: [f32; 2] = [1e-4, 5e-3];

pub(super) struct Cell {
    /// `None` if it is flat, or if the mesh is open and so has no inside.
    region: Option<Hull>,
}

impl Cell {
    /// A box that clears the mesh by `margin`.
    pub(super) fn around(mesh: &Mesh, margin: f32) -> Self {
        let ends = [mesh.bounds.low - margin, mesh.bounds.high + margin];
        let corner = |at: usize| Vec3::new(ends[at % 2].x, ends[at / 2 % 2].y, ends[at / 4].z);
        let corners: Vec<_> = (0..8).map(corner).collect();
        Self { region: Hull::new(&corners, MOST_CORNERS).filter(|_| mesh.is_closed()) }
    }

    /// The corners at which the cell is filled by the mesh's solid.
    pub(super) fn corners_inside(&self, mesh: &Mesh) -> Vec<Vec3> {
        let Some(region) = &self.region else { return Vec::new() };
        let centre = region.mass_properties.centre.as_vec3();
        let is_inside = |at: &Vec3| INWARD.iter().all(|&by| mesh.encloses(at.lerp(centre, by)));
        region.points().iter().map(|&at| Vec3::from(at)).filter(is_inside).collect()
    }

    /// The cells behind a plane and before it. `height` tells how far a point is before the plane.
    pub(super) fn cut(&self, height: impl Fn(Vec3) -> f32) -> [Self; 2] {
        let (mut corners, mut crossings) = (Vec::new(), Vec::new());
        if let Some(region) = &self.region {
            corners.extend(region.points().iter().map(|&at| (Vec3::from(at), height(at.into()))));
            for face in region.faces() {
                for (&from, &to) in face.iter().zip(face.iter().cycle().skip(1)) {
                    // The two faces at an edge run along it in opposite ways, so one of them rises.
                    let ((from, low), (to, high)) = (corners[from as usize], corners[to as usize]);
                    if low < 0.0 && high > 0.0 {
                        crossings.push(from.lerp(to, low / (low - high)));
                    }
                }
            }
        }
        [-1.0, 1.0].map(|sign: f32| {
            let kept =
                corners.iter().filter(|corner| corner.1 * sign >= 0.0).map(|corner| corner.0);
            let points: Vec<_> = kept.chain(crossings.iter().copied()).collect();
            Self { region: Hull::new(&points, MOST_CORNERS) }
        })
    }
}
