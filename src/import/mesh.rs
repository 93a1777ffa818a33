//! The triangles of a mesh file, whatever its format.

use std::path::Path;

use glam::{DAffine3, Vec3};

use super::{Origin, Refusal, collada, extension, gltf, msh, name_of, obj, read_with, stl};
use crate::loader::Loader;
use crate::{Error, Result, Shape};

/// The triangles of an STL, OBJ, COLLADA, MSH or glTF file, all its objects together.
#[derive(Clone, Debug, Default)]
pub struct MeshFile {
    /// The path, safe to print.
    pub(super) name: String,
    pub(super) format: &'static str,
    pub(super) objects: usize,
    /// The first triangle of each object, where the format tells.
    pub(super) starts: Vec<usize>,
    pub(super) vertices: Vec<[f32; 3]>,
    pub(super) triangles: Vec<[u32; 3]>,
    pub(super) warnings: Vec<String>,
}

type Reader = fn(Vec<u8>, &Path, Origin, &Loader) -> Result<MeshFile, Refusal>;

fn reader(path: &Path) -> Option<Reader> {
    match extension(path).as_str() {
        "stl" => Some(|bytes, _, origin, _| stl::read(bytes, origin)),
        "obj" => Some(|bytes, _, _, _| obj::read(bytes)),
        "msh" => Some(|bytes, _, _, _| msh::read(&bytes)),
        "dae" => Some(|bytes, _, _, _| collada::read(bytes)),
        "gltf" | "glb" => {
            Some(|bytes, path, _, loader| gltf::Document::read(path, bytes, loader)?.whole_mesh())
        }
        _ => None,
    }
}

impl Loader {
    /// Reads a mesh as [`MeshFile::load`] does.
    pub fn mesh(&self, path: impl AsRef<Path>) -> Result<MeshFile> {
        MeshFile::read(path.as_ref(), Origin::Inside, self)
    }
}

impl MeshFile {
    /// Whether the path's extension, in any case, is one that [`load`](Self::load) reads.
    pub fn reads(path: impl AsRef<Path>) -> bool {
        reader(path.as_ref()).is_some()
    }

    /// Reads a file of up to 1 GiB and [`Shape::MOST_TRIANGLES`].
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Loader::default().mesh(path)
    }

    pub(crate) fn read(path: &Path, origin: Origin, loader: &Loader) -> Result<Self> {
        let name = name_of(path);
        let Some(read) = reader(path) else {
            let problem = "a mesh file ends in .stl, .obj, .dae, .msh, .gltf or .glb; convert it";
            return Err(Error::invalid(name, problem));
        };
        let mut file = read_with(path, origin, loader, |bytes| read(bytes, path, origin, loader))?;
        if file.objects > 1 {
            file.warnings.push(format!("its {} objects were joined into one mesh", file.objects));
        }
        Ok(Self { name, ..file })
    }

    /// `binary STL`, `text STL`, `OBJ`, `COLLADA`, `MSH` or `glTF`.
    pub fn format(&self) -> &'static str {
        self.format
    }

    /// How many solids, objects or groups held triangles.
    pub fn objects(&self) -> usize {
        self.objects
    }

    /// What was left out or joined in reading. [`Shape::warnings`] has the repairs.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The triangles as a [`Shape::mesh`], scaled along each axis.
    pub fn to_mesh(&self, scale: [f32; 3]) -> Result<Shape> {
        Shape::mesh(&self.scaled(scale), &self.triangles).map_err(|error| self.blamed(error))
    }

    /// The vertices' [`Shape::hull`], scaled along each axis.
    pub fn to_hull(&self, scale: [f32; 3]) -> Result<Shape> {
        Shape::hull(&self.scaled(scale)).map_err(|error| self.blamed(error))
    }

    /// A [`Shape::compound`] with a part for each object of an OBJ, glTF or COLLADA file, scaled along
    /// each axis. A convex object is a hull, and any other a mesh. With
    /// [`Fracture::of_parts`](crate::Fracture::of_parts) they are a body's pieces.
    pub fn to_compound(&self, scale: [f32; 3]) -> Result<Shape> {
        /// An object that fills this share of its hull is convex.
        const CONVEX: f64 = 0.995;
        let (count, limit) = (self.starts.len(), Shape::MOST_PARTS);
        if !(2..=limit).contains(&count) {
            let problem = format!(
                "only 2 to {limit} objects can be kept separate, and it has {}; export each piece as an object of an OBJ or glTF file",
                count.max(1)
            );
            return Err(Error::invalid(&self.name, problem));
        }
        let vertices = self.scaled(scale);
        let ends = self.starts.iter().copied().skip(1).chain([self.triangles.len()]);
        let part = |(number, (&start, end)): (usize, (&usize, usize))| {
            let corners = self.triangles[start..end].as_flattened().iter();
            let corners: Vec<_> = corners.map(|&at| Vec3::from(vertices[at as usize])).collect();
            let middle = crate::geometry::Bounds::of(corners.iter().copied()).centre();
            let corners: Vec<_> = corners.iter().map(|&at| (at - middle).to_array()).collect();
            let order: Vec<_> = (0..corners.len() as u32).collect();
            let mesh = Shape::mesh(&corners, order.as_chunks().0).map_err(|error| match error {
                Error::Invalid { problem, .. } => {
                    Error::invalid(&self.name, format!("object {number}: {problem}"))
                }
                other => other,
            })?;
            let hull =
                Shape::hull(&corners).ok().filter(|it| mesh.volume() >= CONVEX * it.volume());
            Ok(crate::Part::new(hull.unwrap_or(mesh)).at(middle))
        };
        let parts = self.starts.iter().zip(ends).enumerate().map(part);
        Shape::compound(parts.collect::<Result<Vec<_>>>()?).map_err(|error| self.blamed(error))
    }

    /// The warnings but the last, if that says that its objects were joined.
    pub(super) fn warnings_of_parts(&self) -> &[String] {
        &self.warnings[..self.warnings.len() - usize::from(self.objects > 1)]
    }

    fn scaled(&self, scale: [f32; 3]) -> Vec<[f32; 3]> {
        self.vertices
            .iter()
            .map(|vertex| [0, 1, 2].map(|axis| vertex[axis] * scale[axis]))
            .collect()
    }

    fn blamed(&self, error: Error) -> Error {
        match error {
            Error::Invalid { problem, .. } => Error::invalid(&self.name, problem),
            other => other,
        }
    }

    /// Adds a copy of `part` as one more object. A mirrored one stays right side out.
    pub(super) fn append(&mut self, part: &Self, place: DAffine3) -> Result<(), Refusal> {
        for warning in &part.warnings {
            self.warn(warning);
        }
        if part.triangles.is_empty() {
            return Ok(());
        }
        check_triangle_count(self.triangles.len() + part.triangles.len())?;
        check_triangle_count((self.vertices.len() + part.vertices.len()) / 3)?;
        let (first, is_mirrored) = (self.vertices.len() as u32, place.matrix3.determinant() < 0.0);
        self.vertices.extend(part.vertices.iter().map(|&vertex| {
            place.transform_point3(Vec3::from(vertex).as_dvec3()).as_vec3().to_array()
        }));
        self.starts.push(self.triangles.len());
        self.triangles.extend(part.triangles.iter().map(|&[a, b, c]| {
            if is_mirrored { [a, c, b] } else { [a, b, c] }.map(|index| first + index)
        }));
        self.objects += 1;
        Ok(())
    }

    /// Adds the triangles of a strip, or of a fan.
    pub(super) fn add_run(&mut self, corners: &[u32], is_fan: bool) {
        self.triangles.extend(corners.windows(3).enumerate().map(|(number, run)| match is_fan {
            true => [corners[0], run[1], run[2]],
            false if number % 2 == 0 => [run[0], run[1], run[2]],
            false => [run[1], run[0], run[2]],
        }));
    }

    /// Adds a warning, unless it is there.
    pub(super) fn warn(&mut self, warning: &str) {
        if !self.warnings.iter().any(|other| other == warning) {
            self.warnings.push(warning.into());
        }
    }

    /// Itself, unless it is empty.
    pub(super) fn filled(self) -> Result<Self, Refusal> {
        match self.triangles.is_empty() {
            true => Err("the file holds no triangles; export the mesh again".into()),
            false => Ok(self),
        }
    }
}

pub(super) fn check_triangle_count(count: usize) -> Result<(), Refusal> {
    match Shape::MOST_TRIANGLES {
        limit if count <= limit => Ok(()),
        limit => Err(format!("it is past the limit of {limit} triangles; simplify the mesh")),
    }
}
