//! Reading meshes from STL and OBJ files. It needs the `import` feature.

mod obj;
mod stl;

use std::path::Path;

use crate::text::{excerpt, printable};
use crate::{Error, Result, Shape};

/// A text STL of the most triangles that a mesh may have is about this long.
const LARGEST_FILE: u64 = 1 << 30;

/// The triangles of an STL or OBJ file, all its objects together.
#[derive(Clone, Debug, Default)]
pub struct MeshFile {
    /// The path, safe to print.
    name: String,
    format: &'static str,
    objects: usize,
    vertices: Vec<[f32; 3]>,
    triangles: Vec<[u32; 3]>,
    warnings: Vec<String>,
}

/// What is wrong with a file, and the cure.
type Refusal = String;

type Reader = fn(Vec<u8>) -> Result<MeshFile, Refusal>;

fn reader(path: &Path) -> Option<Reader> {
    match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
        "stl" => Some(stl::read),
        "obj" => Some(obj::read),
        _ => None,
    }
}

impl MeshFile {
    /// Whether the path's extension, in any case, is one that [`load`](Self::load) reads.
    pub fn reads(path: impl AsRef<Path>) -> bool {
        reader(path.as_ref()).is_some()
    }

    /// Reads a file of up to 1 GiB and [`Shape::MOST_TRIANGLES`].
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let name = excerpt(&path.to_string_lossy(), 300);
        let refuse = |problem: &str| Error::invalid(&name, printable(problem));
        let failed = |source| Error::Io { path: name.clone(), source };
        let read =
            reader(path).ok_or_else(|| refuse("a mesh file ends in .stl or .obj; convert it"))?;
        let metadata = path.metadata().map_err(failed)?;
        if !metadata.is_file() {
            return Err(refuse("this is not an ordinary file; name one that is"));
        }
        if metadata.len() > LARGEST_FILE {
            return Err(refuse("the file is past the limit of 1 GiB; simplify the mesh"));
        }
        let mut file = read(std::fs::read(path).map_err(failed)?).map_err(|why| refuse(&why))?;
        if file.objects > 1 {
            file.warnings.push(format!("its {} objects were joined into one mesh", file.objects));
        }
        Ok(Self { name, ..file })
    }

    /// `binary STL`, `text STL` or `OBJ`.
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
}

fn check_triangle_count(count: usize) -> Result<(), Refusal> {
    match Shape::MOST_TRIANGLES {
        limit if count <= limit => Ok(()),
        limit => Err(format!("it is past the limit of {limit} triangles; simplify the mesh")),
    }
}

/// A file's text. Names and comments may be in any encoding, since they are not used.
fn text_of(bytes: Vec<u8>) -> Result<String, Refusal> {
    let text = match crate::text::from_utf16(&bytes) {
        Some(text) => text.ok_or("this is broken UTF-16; save the file as UTF-8")?,
        None => String::from_utf8(bytes)
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()),
    };
    if text.starts_with("version https://git-lfs") {
        return Err("this is a Git LFS pointer; fetch the mesh itself with git lfs pull".into());
    }
    // Classic Mac OS ended lines with a carriage return alone.
    Ok(if text.contains('\n') { text } else { text.replace('\r', "\n") })
}

/// Each line's number, and the line without its byte-order mark or surrounding space.
fn numbered_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let is_blank =
        |character: char| character.is_whitespace() || "\u{feff}\0\u{1a}".contains(character);
    (1..).zip(text.lines().map(move |line| line.trim_matches(is_blank)))
}
