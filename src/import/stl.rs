//! STL, binary and text. `stl_io` reads the triangles, once the file has been told apart and rid of
//! the irregularities that exporters leave and that it would refuse.

use std::collections::HashMap;
use std::io::{Cursor, ErrorKind};

use encoding_rs::{Encoding, UTF_8};

use super::mesh::check_triangle_count;
use super::{MeshFile, Origin, Refusal, numbered_lines, text_of};
use crate::text::excerpt;

/// A binary file's title, and that with its count of triangles.
const TITLE: usize = 80;
const HEADER: usize = TITLE + 4;
const TRIANGLE: usize = 50;

pub(super) fn read(bytes: Vec<u8>, origin: Origin) -> Result<MeshFile, Refusal> {
    let mut gathering = Gathering::default();
    match declared_count(&bytes) {
        // Only its length proves a binary STL: with a loose count, almost any bytes are triangles.
        Some(count) if origin == Origin::Outside && !fits(&bytes, count) => {
            gathering.text(&text_of(bytes)?)?;
        }
        Some(count) if is_binary(&bytes, count) => gathering.binary(bytes, count)?,
        _ => gathering.text(&text_of(bytes)?)?,
    }
    gathering.file.filled()
}

fn declared_count(bytes: &[u8]) -> Option<usize> {
    Some(u32::from_le_bytes(*bytes.get(TITLE..)?.first_chunk()?) as usize)
}

/// Whether the file is exactly as long as a binary STL of `count` triangles.
fn fits(bytes: &[u8], count: usize) -> bool {
    (bytes.len() - HEADER) as u64 == count as u64 * TRIANGLE as u64
}

/// Many binary files start with "solid" as text ones do, so that word decides nothing. Text, read
/// as a count, gives hundreds of millions; any real count has a control character for its top byte.
fn is_binary(bytes: &[u8], count: usize) -> bool {
    let is_utf16 = Encoding::for_bom(bytes).is_some_and(|(encoding, _)| encoding != UTF_8);
    fits(bytes, count)
        || !is_utf16
            && bytes.iter().take(HEADER + 10 * TRIANGLE).skip(TITLE).any(|&byte| byte < b'\t')
}

/// The format repeats a vertex in each of its triangles; this keeps it once.
#[derive(Default)]
struct Gathering {
    file: MeshFile,
    indices: HashMap<[u32; 3], u32>,
}

impl Gathering {
    fn binary(&mut self, mut bytes: Vec<u8>, declared: usize) -> Result<(), Refusal> {
        self.file.format = "binary STL";
        let body = bytes.len() - HEADER;
        let held = body / TRIANGLE;
        if declared > held {
            return Err(format!(
                "the file is truncated, or no STL: its header counts {declared} triangles, and it \
                 holds {held}; copy or export it again"
            ));
        }
        // Some exporters never go back to fill the count in.
        let count = if declared == 0 && body.is_multiple_of(TRIANGLE) { held } else { declared };
        check_triangle_count(count)?;
        if count != declared {
            self.file
                .warnings
                .push(format!("its header counts no triangles; all {held} were read"));
        } else if body > count * TRIANGLE {
            let extra = body - count * TRIANGLE;
            self.file.warnings.push(format!("{extra} bytes after its last triangle were ignored"));
        }
        bytes[..TITLE].fill(0);
        bytes[TITLE..HEADER].copy_from_slice(&(count as u32).to_le_bytes());
        self.solid(&bytes, |triangle| format!("triangle {}", triangle + 1))
    }

    fn text(&mut self, text: &str) -> Result<(), Refusal> {
        self.file.format = "text STL";
        // The solid that is being tidied, and the line at which each of its facets starts.
        let (mut solid, mut starts) = (None::<String>, Vec::new());
        for (number, line) in numbered_lines(text).filter(|(_, line)| !line.is_empty()) {
            let line = line.to_ascii_lowercase();
            let ends = line.starts_with("endsolid") || line.starts_with("end solid");
            match &mut solid {
                None if line.starts_with("solid") => solid = Some("solid \n".into()),
                None if self.file.objects == 0 => {
                    return Err(
                        "this is no STL: it is not binary, and does not start with \"solid\"; \
                                export the mesh again"
                            .into(),
                    );
                }
                None => self.ignore_line(number),
                Some(tidy) if ends => {
                    *tidy += "endsolid\n";
                    let place = |facet| {
                        format!("the facet at line {}", starts.get(facet).unwrap_or(&number))
                    };
                    self.solid(tidy.as_bytes(), place)?;
                    (solid, starts) = (None, Vec::new());
                }
                // Normals are not used, and are often missing or not numbers.
                Some(tidy) if line.starts_with("facet") => {
                    starts.push(number);
                    check_triangle_count(self.file.triangles.len() + starts.len())?;
                    *tidy += "facet normal 0 0 0\n";
                }
                Some(_) if line.starts_with("color") || line.starts_with('#') => {}
                Some(tidy) => tidy.extend([&line, "\n"]),
            }
        }
        match solid {
            Some(_) => {
                Err("the file is truncated: it ends before \"endsolid\"; copy or export it again"
                    .into())
            }
            None => Ok(()),
        }
    }

    fn ignore_line(&mut self, number: usize) {
        if self.file.warnings.is_empty() {
            self.file
                .warnings
                .push(format!("text outside any solid was ignored, from line {number}"));
        }
    }

    /// Adds the triangles of one well-formed solid. `place` names one by its number.
    fn solid(&mut self, bytes: &[u8], place: impl Fn(usize) -> String) -> Result<(), Refusal> {
        let refusal = |number, error: std::io::Error| match error.kind() {
            ErrorKind::UnexpectedEof => {
                format!("{} is truncated; export the mesh again", place(number))
            }
            _ => format!(
                "{} is malformed ({}); export the mesh again",
                place(number),
                excerpt(&error.to_string(), 120)
            ),
        };
        let (mut cursor, before) = (Cursor::new(bytes), self.file.triangles.len());
        let triangles =
            stl_io::create_stl_reader(&mut cursor).map_err(|error| refusal(0, error))?;
        for (number, triangle) in triangles.enumerate() {
            let corners = triangle.map_err(|error| refusal(number, error))?.vertices.map(|it| it.0);
            if !corners.as_flattened().iter().all(|coordinate| coordinate.is_finite()) {
                return Err(format!("{} has a corner that is not finite; mend it", place(number)));
            }
            let triangle = corners.map(|corner| self.index(corner));
            self.file.triangles.push(triangle);
        }
        self.file.objects += usize::from(self.file.triangles.len() > before);
        Ok(())
    }

    fn index(&mut self, corner: [f32; 3]) -> u32 {
        let vertices = &mut self.file.vertices;
        // Adding 0 makes −0 the same bits as 0.
        *self.indices.entry(corner.map(|coordinate| (coordinate + 0.0).to_bits())).or_insert_with(
            || {
                vertices.push(corner);
                vertices.len() as u32 - 1
            },
        )
    }
}
