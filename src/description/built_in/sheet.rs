//! Static surfaces that are put together from four-cornered faces.

use glam::DVec3;

use super::place::rounded;
use crate::Shape;

#[derive(Default)]
pub(super) struct Sheet {
    vertices: Vec<[f32; 3]>,
    triangles: Vec<[u32; 3]>,
}

impl Sheet {
    /// Adds a face whose corners run round it. The mesh welds it to its neighbours.
    pub(super) fn face(&mut self, corners: [DVec3; 4]) {
        let first = self.vertices.len() as u32;
        self.vertices
            .extend(corners.map(|corner| corner.to_array().map(|it| rounded(it, 4) as f32)));
        self.triangles.extend([[0, 1, 2], [0, 2, 3]].map(|half| half.map(|at| first + at)));
    }

    pub(super) fn finish(self) -> Shape {
        Shape::mesh(&self.vertices, &self.triangles).expect("its faces have an area")
    }
}
