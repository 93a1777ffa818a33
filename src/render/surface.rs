//! Triangles with normals, for each kind of shape. The plain shapes are of unit size.

use std::f32::consts::{FRAC_PI_2, TAU};

use crate::{Hull, Mesh};
use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3};

/// A mesh is shaded smoothly where a face is within the angle of this cosine of its neighbours.
const SMOOTH: f32 = 0.9;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Vertex {
    pub position: Vec3,
    pub normal: Vec3,
}

/// Triangles are anticlockwise from the side that is seen.
#[derive(Default)]
pub struct Surface {
    pub vertices: Vec<Vertex>,
    pub triangles: Vec<[u32; 3]>,
}

/// A point of an outline and its normal, as distances from the y axis and along it.
type Station = (Vec2, Vec2);

impl Surface {
    pub fn sphere(segments: u32) -> Self {
        Self::lathed(segments, &[&arc(-FRAC_PI_2, segments / 2)])
    }

    /// The upper half of a sphere.
    pub fn dome(segments: u32) -> Self {
        Self::lathed(segments, &[&arc(0.0, segments / 4)])
    }

    pub fn cylinder(segments: u32) -> Self {
        let top = [(Vec2::ONE, Vec2::Y), (Vec2::Y, Vec2::Y)];
        Self::lathed(segments, &[&BASE, &SIDE, &top])
    }

    /// A cylinder without its ends.
    pub fn tube(segments: u32) -> Self {
        Self::lathed(segments, &[&SIDE])
    }

    pub fn cone(segments: u32) -> Self {
        let normal = Vec2::new(2.0, 1.0).normalize();
        // With one band, the normals that meet at the tip would show as stripes.
        let slope = [0.0, 0.6, 0.9, 1.0].map(|share| (RIM.lerp(Vec2::Y, share), normal));
        Self::lathed(segments, &[&BASE, &slope])
    }

    pub fn cuboid() -> Self {
        let mut surface = Self::default();
        for normal in Vec3::AXES.into_iter().flat_map(|axis| [axis, -axis]) {
            surface.add_square(normal, normal);
        }
        surface
    }

    /// A square that faces along y.
    pub fn plane() -> Self {
        let mut surface = Self::default();
        surface.add_square(Vec3::ZERO, Vec3::Y);
        surface
    }

    pub fn hull(hull: &Hull) -> Self {
        let mut surface = Self::default();
        for face in hull.faces() {
            let corners: Vec<_> =
                face.iter().map(|&at| hull.points()[at as usize].into()).collect();
            surface.add_face(&corners);
        }
        surface
    }

    /// An open mesh can be seen from both sides.
    pub fn mesh(mesh: &Mesh) -> Self {
        let corners = |triangle: &[u32; 3]| triangle.map(|at| mesh.vertices()[at as usize].into());
        let mut means = vec![Vec3::ZERO; mesh.vertices().len()];
        for triangle in mesh.triangles() {
            let normal = normal_of(&corners(triangle));
            triangle.iter().for_each(|&at| means[at as usize] += normal);
        }
        let mut surface = Self::default();
        for triangle in mesh.triangles() {
            let first = surface.vertices.len();
            surface.add_face(&corners(triangle));
            let smooth = triangle.map(|at| means[at as usize].normalize_or_zero());
            if smooth.iter().all(|mean| mean.dot(surface.vertices[first].normal) > SMOOTH) {
                surface.vertices[first..].iter_mut().zip(smooth).for_each(|(it, n)| it.normal = n);
            }
        }
        if !mesh.is_closed() {
            let (vertices, triangles) = (surface.vertices.len(), surface.triangles.len());
            surface.vertices.extend_from_within(..);
            surface.triangles.extend_from_within(..);
            surface.vertices[vertices..].iter_mut().for_each(|it| it.normal = -it.normal);
            for triangle in &mut surface.triangles[triangles..] {
                *triangle = [0, 2, 1].map(|corner| triangle[corner] + vertices as u32);
            }
        }
        surface
    }

    /// The lowest and the highest corner of the box around it.
    pub fn bounds(&self) -> [Vec3; 2] {
        let points = || self.vertices.iter().map(|vertex| vertex.position);
        [points().fold(Vec3::MAX, Vec3::min), points().fold(Vec3::MIN, Vec3::max)]
    }

    fn add_square(&mut self, middle: Vec3, normal: Vec3) {
        let across = Vec3::new(normal.y, normal.z, normal.x);
        let along = normal.cross(across);
        let corners = [across + along, along - across, -across - along, across - along];
        self.add_face(&corners.map(|corner| middle + corner));
    }

    /// Adds a flat, convex polygon.
    fn add_face(&mut self, corners: &[Vec3]) {
        let (first, normal) = (self.vertices.len() as u32, normal_of(corners));
        self.vertices.extend(corners.iter().map(|&position| Vertex { position, normal }));
        let fan = (2..corners.len() as u32).map(|last| [first, first + last - 1, first + last]);
        self.triangles.extend(fan);
    }

    /// Sweeps outlines, which run from the bottom up, round the y axis.
    fn lathed(segments: u32, outlines: &[&[Station]]) -> Self {
        let mut surface = Self::default();
        for outline in outlines {
            for (number, &(point, normal)) in outline.iter().enumerate() {
                let ring = surface.vertices.len() as u32;
                for segment in 0..segments {
                    let (sin, cos) = (TAU * segment as f32 / segments as f32).sin_cos();
                    let turned = |it: Vec2| Vec3::new(it.x * sin, it.y, it.x * cos);
                    surface
                        .vertices
                        .push(Vertex { position: turned(point), normal: turned(normal) });
                    if number > 0 {
                        let [here, next] = [ring + segment, ring + (segment + 1) % segments];
                        // A ring on the axis is one point, and leaves a triangle of each quad.
                        if outline[number - 1].0.x > 1e-6 {
                            surface.triangles.push([here - segments, next - segments, next]);
                        }
                        if point.x > 1e-6 {
                            surface.triangles.push([here - segments, next, here]);
                        }
                    }
                }
            }
        }
        surface
    }
}

const RIM: Vec2 = Vec2::new(1.0, -1.0);
const BASE: [Station; 2] = [(Vec2::NEG_Y, Vec2::NEG_Y), (RIM, Vec2::NEG_Y)];
const SIDE: [Station; 2] = [(RIM, Vec2::X), (Vec2::ONE, Vec2::X)];

/// The unit circle from the latitude `start` to the top.
fn arc(start: f32, bands: u32) -> Vec<Station> {
    let point = |band| Vec2::from_angle(start + (FRAC_PI_2 - start) * band as f32 / bands as f32);
    (0..=bands).map(|band| (point(band), point(band))).collect()
}

fn normal_of(corners: &[Vec3]) -> Vec3 {
    let arm = |corner: Vec3| (corner - corners[0]).as_dvec3();
    let area: glam::DVec3 = corners.windows(2).map(|edge| arm(edge[0]).cross(arm(edge[1]))).sum();
    area.normalize_or(glam::DVec3::Y).as_vec3()
}
