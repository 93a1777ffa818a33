//! The shapes that are made from lists, and the checks on those lists.

use std::sync::Arc;

use glam::Vec3;

use super::repair::Soup;
use super::{
    Compound, HeightField, Hull, LARGEST_SIZE, Mesh, Part, SMALLEST_SIZE, Shape, ShapeKind,
};
use crate::error::{Error, Result, check_range};
use crate::geometry::checked_rotation;

/// A hull that is thinner than this share of its radius is flat but for rounding.
const FLAT: f32 = 2e-5;

impl Shape {
    /// The most points that [`hull`](Self::hull) takes.
    pub const MOST_HULL_POINTS: usize = 1_000_000;
    /// The most corners that a hull keeps.
    pub const MOST_HULL_CORNERS: usize = 1024;
    /// The most triangles in a mesh or a height field. A mesh may list three times the vertices.
    pub const MOST_TRIANGLES: usize = 4_000_000;
    /// The most parts in a compound, with those of nested ones.
    pub const MOST_PARTS: usize = 10_000;

    /// The smallest convex solid around the points, which must not all lie in a plane.
    ///
    /// Past [`MOST_HULL_CORNERS`](Self::MOST_HULL_CORNERS) it keeps those that stand out most,
    /// with a [warning](Self::warnings).
    pub fn hull(points: &[[f32; 3]]) -> Result<Self> {
        const PLACE: &str = "shape.hull";
        check_count(PLACE, points.len(), Self::MOST_HULL_POINTS, "points")?;
        if points.len() < 4 {
            let problem = format!("a hull needs at least 4 points, and has {}", points.len());
            return Err(Error::invalid(PLACE, problem));
        }
        let hull = Hull::new(&checked_points(PLACE, points)?, Self::MOST_HULL_CORNERS);
        let Some(hull) = hull.filter(|hull| hull.width >= SMALLEST_SIZE.max(FLAT * hull.radius))
        else {
            let problem = "the hull is flat: its points lie in one plane, or within 1e-5 of one; add a point off that plane";
            return Err(Error::invalid(PLACE, problem));
        };
        Ok(Self(ShapeKind::Hull(Arc::new(hull))))
    }

    /// A surface of triangles, each three indices into `vertices`.
    ///
    /// Duplicate vertices are welded, triangles without area are dropped, and the winding is made
    /// consistent and outward; [`warnings`](Self::warnings) says what was done. On a static or
    /// kinematic body both sides of each triangle collide. On any other, its
    /// [decomposition](Mesh::decomposition) does.
    pub fn mesh(vertices: &[[f32; 3]], triangles: &[[u32; 3]]) -> Result<Self> {
        let mut soup = checked_soup(vertices, triangles)?;
        soup.repair();
        Self::from_soup(soup)
    }

    /// A mesh that has been through [`mesh`](Self::mesh) before, exactly as it came out.
    pub(crate) fn repaired_mesh(vertices: &[[f32; 3]], triangles: &[[u32; 3]]) -> Result<Self> {
        Self::from_soup(checked_soup(vertices, triangles)?)
    }

    fn from_soup(soup: Soup) -> Result<Self> {
        if soup.triangles.is_empty() {
            let problem = "the mesh is empty; give at least one triangle that has an area";
            return Err(Error::invalid("shape.mesh.triangles", problem));
        }
        let mut mesh = Mesh::new(soup, true);
        if mesh.bounds.low.distance(mesh.bounds.high) < SMALLEST_SIZE {
            let problem = "the mesh is smaller than 1e-5; scale it up";
            return Err(Error::invalid("shape.mesh.vertices", problem));
        }
        if !mesh.is_closed() {
            let warning = "the mesh is open, so its volume and mass are those of its convex hull";
            mesh.warnings.push(warning.into());
        }
        Ok(Self(ShapeKind::Mesh(Arc::new(mesh))))
    }

    /// Ground for a static or kinematic body, centred on its origin in x and z.
    ///
    /// `heights` holds rows of `columns` each. A row runs along x, and the rows follow each other
    /// along z. `spacing` is the distance between neighbours along x and along z.
    pub fn height_field(heights: &[f32], columns: usize, spacing: [f32; 2]) -> Result<Self> {
        const PLACE: &str = "shape.height_field.heights";
        let rows = heights.len().checked_div(columns).unwrap_or(0);
        if columns < 2 || rows < 2 || rows * columns != heights.len() {
            let problem = format!(
                "{} heights in rows of {columns} are no grid; give at least 2 whole rows of at least 2",
                heights.len()
            );
            return Err(Error::invalid(PLACE, problem));
        }
        check_count(PLACE, 2 * (rows - 1) * (columns - 1), Self::MOST_TRIANGLES, "triangles")?;
        for (step, count) in spacing.into_iter().zip([columns, rows]) {
            let widest = 2.0 * LARGEST_SIZE / count as f32;
            check_range("shape.height_field.spacing", step, SMALLEST_SIZE, widest)?;
        }
        if let Some(index) = heights.iter().position(|&height| !is_in_range(height)) {
            let place = format!("{PLACE}[{}][{}]", index / columns, index % columns);
            return Err(out_of_range(place, &heights[index]));
        }
        Ok(Self(ShapeKind::HeightField(Arc::new(HeightField::new(heights, columns, spacing)))))
    }

    /// Shapes that move as one, all of the body's density. A part that is a compound gives its own
    /// parts. A plane or a height field cannot be a part.
    pub fn compound(parts: impl IntoIterator<Item = Part>) -> Result<Self> {
        let mut flat = Vec::new();
        for (index, part) in parts.into_iter().enumerate() {
            let part = checked_part(part)
                .map_err(|error| error.within(&format!("shape.compound[{index}]")))?;
            let (position, rotation) = part.pose();
            match part.shape.kind() {
                ShapeKind::Compound(inner) => flat.extend(inner.parts().iter().map(|inner| {
                    let (offset, turn) = inner.pose();
                    let placed = inner.clone().at(position + rotation * offset);
                    placed.rotation((rotation * turn).normalize())
                })),
                _ => flat.push(part),
            }
            if flat.len() > Self::MOST_PARTS {
                let limit = Self::MOST_PARTS;
                let problem = format!("it passes the limit of {limit} parts; use fewer, or a mesh");
                return Err(Error::invalid("shape.compound", problem));
            }
        }
        if flat.is_empty() {
            return Err(Error::invalid("shape.compound", "it is empty; give at least one part"));
        }
        Ok(Self(ShapeKind::Compound(Arc::new(Compound::new(flat)))))
    }
}

fn checked_part(part: Part) -> Result<Part> {
    part.shape.validate()?;
    if !part.shape.can_be_solved() {
        let problem = "a plane or a height field cannot be a part; give it a body of its own";
        return Err(Error::invalid("shape", problem));
    }
    if !part.position.into_iter().all(is_in_range) {
        return Err(out_of_range("position".into(), &part.position));
    }
    let rotation = checked_rotation(part.rotation)?;
    Ok(part.rotation(rotation))
}

fn checked_soup(vertices: &[[f32; 3]], triangles: &[[u32; 3]]) -> Result<Soup> {
    check_count("shape.mesh.triangles", triangles.len(), Shape::MOST_TRIANGLES, "triangles")?;
    check_count("shape.mesh.vertices", vertices.len(), 3 * Shape::MOST_TRIANGLES, "vertices")?;
    let indices = triangles.as_flattened();
    if let Some(at) = indices.iter().position(|&index| index as usize >= vertices.len()) {
        let problem = format!(
            "index {} is out of range: there are {} vertices, counted from 0",
            indices[at],
            vertices.len()
        );
        return Err(Error::invalid(format!("shape.mesh.triangles[{}]", at / 3), problem));
    }
    let vertices = checked_points("shape.mesh.vertices", vertices)?;
    Ok(Soup { vertices, triangles: triangles.to_vec(), warnings: Vec::new() })
}

fn checked_points(place: &str, points: &[[f32; 3]]) -> Result<Vec<Vec3>> {
    match points.iter().position(|point| !point.iter().copied().all(is_in_range)) {
        Some(index) => Err(out_of_range(format!("{place}[{index}]"), &points[index])),
        None => Ok(points.iter().copied().map(Vec3::from).collect()),
    }
}

fn check_count(place: &str, count: usize, limit: usize, what: &str) -> Result<()> {
    if count <= limit {
        return Ok(());
    }
    let problem = format!("{count} {what} pass the limit of {limit}; simplify it, or split it up");
    Err(Error::invalid(place, problem))
}

fn is_in_range(coordinate: f32) -> bool {
    coordinate.abs() <= LARGEST_SIZE
}

fn out_of_range(place: String, value: &dyn std::fmt::Debug) -> Error {
    Error::invalid(place, format!("{value:?} is out of range; use finite numbers within ±1e7"))
}
