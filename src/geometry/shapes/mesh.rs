//! Triangle meshes and height fields.

use std::sync::OnceLock;

use glam::{Vec3, Vec3A};

use super::Shape;
use super::decompose::{decompose, envelope};
use super::mass_properties::MassProperties;
use super::repair::Soup;
use crate::geometry::convex::triangle_normal;
use crate::geometry::tolerance::CREASE_COSINE;
use crate::geometry::{Bounds, Tree};
use crate::slots::{bytes, indices};

/// Triangles that share vertices. [`Shape::mesh`] makes one.
pub struct Mesh {
    vertices: Vec<[f32; 3]>,
    triangles: Vec<[u32; 3]>,
    is_closed: bool,
    /// The triangles at each vertex in turn, and where each vertex's start.
    pub(in crate::geometry) fans: Vec<u32>,
    pub(in crate::geometry) first_fans: Vec<u32>,
    /// Whether each vertex is on a brink: on the surface's rim, or on a sharp crease.
    brinks: Vec<bool>,
    pub(in crate::geometry) tree: Tree<()>,
    pub(in crate::geometry) bounds: Bounds,
    pub(super) warnings: Vec<String>,
    mass_properties: OnceLock<MassProperties>,
    solid: OnceLock<Shape>,
}

impl Mesh {
    /// The vertices, after welding.
    pub fn vertices(&self) -> &[[f32; 3]] {
        &self.vertices
    }

    /// The triangles, after repair, as indices into [`vertices`](Self::vertices).
    pub fn triangles(&self) -> &[[u32; 3]] {
        &self.triangles
    }

    /// Whether the triangles enclose a volume.
    pub fn is_closed(&self) -> bool {
        self.is_closed
    }

    /// The hull, or the compound of hulls, that collides in the mesh's place on a dynamic or
    /// passive body. The first call computes it.
    pub fn decomposition(&self) -> &Shape {
        self.solid.get_or_init(|| decompose(self))
    }

    /// `may_be_closed` saves the search for a rim where there is known to be one.
    pub(super) fn new(soup: Soup, may_be_closed: bool) -> Self {
        let is_sealed = may_be_closed && soup.is_closed();
        let Soup { vertices, triangles, warnings } = soup;
        let mut first_fans = vec![0; vertices.len() + 1];
        triangles.as_flattened().iter().for_each(|&vertex| first_fans[vertex as usize] += 1);
        (1..first_fans.len()).for_each(|vertex| first_fans[vertex] += first_fans[vertex - 1]);
        let mut fans = vec![0; 3 * triangles.len()];
        for (number, &vertex) in triangles.as_flattened().iter().enumerate() {
            first_fans[vertex as usize] -= 1;
            fans[first_fans[vertex as usize] as usize] = number as u32 / 3;
        }
        let corners = |triangle: &[u32; 3]| triangle.map(|at| vertices[at as usize]);
        let bounds = Bounds::of(vertices.iter().copied());
        // Two sheets back to back have no rim, and no volume either.
        let least = 1e-9 * f64::from(bounds.low.distance(bounds.high)).powi(3);
        let enclosed = is_sealed.then(|| MassProperties::enclosed(triangles.iter().map(corners)));
        let enclosed = enclosed.filter(|mass_properties| mass_properties.volume > least);
        let mut mesh = Self {
            tree: Tree::over(triangles.iter().map(|triangle| Bounds::of(corners(triangle)))),
            vertices: vertices.iter().map(Vec3::to_array).collect(),
            triangles,
            is_closed: enclosed.is_some(),
            fans,
            first_fans,
            brinks: Vec::new(),
            bounds,
            warnings,
            mass_properties: enclosed.map_or_else(OnceLock::new, OnceLock::from),
            solid: OnceLock::new(),
        };
        mesh.brinks = (0..vertices.len() as u32).map(|vertex| mesh.is_on_brink(vertex)).collect();
        mesh
    }

    fn is_on_brink(&self, vertex: u32) -> bool {
        // A fan that closes names each other vertex twice.
        let others = self.fan(vertex).flatten().filter(|&&other| other != vertex);
        let is_open = others.fold(0, |odd, other| odd ^ other) != 0;
        let mut normals =
            self.fan(vertex).map(|triangle| triangle_normal(&triangle.map(|at| self.vertex(at))));
        let first = normals.next().unwrap_or_default();
        is_open || normals.any(|normal| normal.dot(first) < CREASE_COSINE)
    }

    /// Which of a triangle's corners are on the surface's rim, or on a sharp crease.
    #[inline]
    pub(in crate::geometry) fn brinks(&self, triangle: u32) -> [bool; 3] {
        self.triangles[triangle as usize].map(|vertex| self.brinks[vertex as usize])
    }

    /// An open mesh has no inside of its own, and takes its hull's.
    pub(super) fn mass_properties(&self) -> MassProperties {
        *self
            .mass_properties
            .get_or_init(|| envelope(&self.all_corners().collect::<Vec<_>>()).mass_properties())
    }

    /// Whether a point is inside a closed mesh: a ray from it leaves more often than it enters.
    pub(in crate::geometry) fn encloses(&self, point: Vec3) -> bool {
        // A skew ray, so that it runs along no face of an upright shape.
        let travel =
            Vec3A::new(0.5377, 0.8622, 0.3188) * self.bounds.low.distance(self.bounds.high);
        let (ray, mut exits) = (travel.as_dvec3(), 0);
        let count = |triangle: u32| {
            let [a, b, c] = self.corners(triangle).map(|at| at.as_dvec3() - point.as_dvec3());
            let side = a.dot(b.cross(c)).signum();
            let is_hit =
                [a.cross(b), b.cross(c), c.cross(a)].iter().all(|it| it.dot(ray) * side > 0.0);
            if is_hit { side as i32 } else { 0 }
        };
        self.tree.sweep(
            |_| true,
            &Bounds::of([point]),
            travel,
            |leaf| {
                exits += count(leaf.slot);
                1.0
            },
        );
        exits > 0
    }

    pub(super) fn all_corners(&self) -> impl Iterator<Item = [Vec3; 3]> {
        (0..self.triangles.len() as u32).map(|triangle| self.corners(triangle).map(Vec3::from))
    }

    #[inline]
    pub(in crate::geometry) fn vertex(&self, index: u32) -> Vec3A {
        self.vertices[index as usize].into()
    }

    #[inline]
    pub(in crate::geometry) fn corners(&self, triangle: u32) -> [Vec3A; 3] {
        let [a, b, c] = self.triangles[triangle as usize];
        [self.vertex(a), self.vertex(b), self.vertex(c)]
    }

    /// The triangles that have this vertex.
    pub(in crate::geometry) fn fan(&self, vertex: u32) -> impl Iterator<Item = &[u32; 3]> {
        let range = self.first_fans[vertex as usize]..self.first_fans[vertex as usize + 1];
        self.fans[indices(&range)].iter().map(|&triangle| &self.triangles[triangle as usize])
    }

    pub(super) fn memory_bytes(&self) -> usize {
        let fans = bytes(&self.fans) + bytes(&self.first_fans) + bytes(&self.brinks);
        let lists = bytes(&self.vertices) + bytes(&self.triangles) + fans;
        size_of::<Self>() + lists + self.tree.memory_bytes()
    }
}

impl PartialEq for Mesh {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
            || (self.vertices == other.vertices && self.triangles == other.triangles)
    }
}

impl std::fmt::Debug for Mesh {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Mesh({} vertices, {} triangles)", self.vertices.len(), self.triangles.len())
    }
}

/// Ground whose height is given on a grid. [`Shape::height_field`] makes one.
#[derive(Debug, PartialEq)]
pub struct HeightField {
    columns: usize,
    spacing: [f32; 2],
    mesh: Mesh,
}

impl HeightField {
    pub(super) fn new(heights: &[f32], columns: usize, spacing: [f32; 2]) -> Self {
        let rows = heights.len() / columns;
        let centred = |index: usize, count: usize| index as f32 - 0.5 * (count - 1) as f32;
        let vertex = |(index, &y): (usize, &f32)| {
            let (x, z) = (centred(index % columns, columns), centred(index / columns, rows));
            Vec3::new(x * spacing[0], y, z * spacing[1])
        };
        let step = columns as u32;
        let cells = (0..(heights.len() - columns) as u32).filter(|at| at % step != step - 1);
        let halves = |at: u32| [[at, at + step, at + 1], [at + 1, at + step, at + step + 1]];
        let soup = Soup {
            vertices: heights.iter().enumerate().map(vertex).collect(),
            triangles: cells.flat_map(halves).collect(),
            warnings: Vec::new(),
        };
        Self { columns, spacing, mesh: Mesh::new(soup, false) }
    }

    /// Visits the triangles of the cells under `bounds` that reach into their heights.
    #[inline]
    pub(in crate::geometry) fn each_within(&self, bounds: &Bounds, mut visit: impl FnMut(u32)) {
        let Mesh { vertices, bounds: whole, .. } = &self.mesh;
        if !whole.overlaps(bounds) {
            return;
        }
        let cells = |axis: usize, spacing: f32, count: usize| {
            // The allowance covers the rounding of the vertices.
            let cell = |at: f32, allowance: f32| {
                let place = (at - whole.low[axis]) / spacing + allowance * count as f32;
                (place as usize).min(count - 2)
            };
            cell(bounds.low[axis], -2e-7)..cell(bounds.high[axis], 2e-7) + 1
        };
        for row in cells(2, self.spacing[1], vertices.len() / self.columns) {
            for column in cells(0, self.spacing[0], self.columns) {
                let at = row * self.columns + column;
                let (first, second) = (vertices[at + 1][1], vertices[at + self.columns][1]);
                for (half, tip) in [at, at + self.columns + 1].into_iter().enumerate() {
                    let heights = Vec3A::new(first, second, vertices[tip][1]);
                    if heights.max_element() >= bounds.low.y
                        && heights.min_element() <= bounds.high.y
                    {
                        visit((2 * (at - row) + half) as u32);
                    }
                }
            }
        }
    }

    /// The heights, row by row. A row runs along x, and the rows follow each other along z.
    pub fn heights(&self) -> impl ExactSizeIterator<Item = f32> {
        self.mesh.vertices.iter().map(|vertex| vertex[1])
    }

    /// The heights in one row.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// The distances between neighbouring heights, along x and z.
    pub fn spacing(&self) -> [f32; 2] {
        self.spacing
    }

    /// The surface, as two triangles for each cell.
    pub fn mesh(&self) -> &Mesh {
        &self.mesh
    }
}
