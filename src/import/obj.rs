//! Wavefront OBJ. `tobj` reads the vertices and faces, once all else has been taken out, so that a
//! fault in a texture coordinate or a material never stops a collision mesh.

use std::io::Cursor;

use earcut::Earcut;
use tobj::LoadError;

use super::mesh::check_triangle_count;
use super::polygon::{MOST_CORNERS, divide};
use super::{MeshFile, Refusal, numbered_lines, text_of};

pub(super) fn read(bytes: Vec<u8>) -> Result<MeshFile, Refusal> {
    let Geometry { text, objects, warnings, firsts, .. } = Geometry::of(&text_of(bytes)?)?;
    let mut cursor = Cursor::new(text.as_bytes());
    let loaded = tobj::load_obj_buf(&mut cursor, &Default::default(), |_| Ok(Default::default()));
    let (models, _) = loaded.map_err(|error| {
        let line = text[..cursor.position() as usize].lines().count();
        match error {
            LoadError::PositionParseError => {
                format!("line {line}: a vertex is three numbers; mend it")
            }
            LoadError::FaceParseError => {
                format!("line {line}: a face is a list of indices; mend it")
            }
            other => format!("{other}; export the mesh again"),
        }
    })?;
    let mut file = MeshFile { format: "OBJ", objects, warnings, ..MeshFile::default() };
    // With its groups taken out, the file is one model.
    let Some(tobj::Model { mesh, .. }) = models.into_iter().find(|it| !it.mesh.indices.is_empty())
    else {
        return Err(
            "the file holds no faces, so it is truncated or no mesh; export it again".into()
        );
    };
    file.vertices = mesh.positions.as_chunks().0.to_vec();
    if mesh.face_arities.is_empty() {
        file.triangles = mesh.indices.as_chunks().0.to_vec();
    }
    // Groups may split an object by material, so they count only in a file without objects.
    let mut firsts = if firsts[0].len() > 1 { &firsts[0] } else { &firsts[1] }.iter().peekable();
    let (mut rest, mut earcut) = (&mesh.indices[..], Earcut::new());
    for (face, &corners) in mesh.face_arities.iter().enumerate() {
        file.starts.extend(firsts.next_if_eq(&&face).map(|_| file.triangles.len()));
        let polygon = rest.split_off(..corners as usize).unwrap_or_default();
        divide(polygon, &file.vertices, &mut earcut, &mut file.triangles);
    }
    file.starts.extend(firsts.filter(|_| mesh.face_arities.is_empty()));
    Ok(file)
}

/// A file's vertices and faces alone, each on the line where it was.
#[derive(Default)]
struct Geometry {
    text: String,
    objects: usize,
    warnings: Vec<String>,
    vertices: i64,
    triangles: usize,
    /// Whether the object or group that is being read has had a face.
    is_counted: bool,
    faces: usize,
    /// The first face of each object, and of each object or group.
    firsts: [Vec<usize>; 2],
    is_in_object: bool,
    /// The highest index, which may point ahead, and its line.
    highest: (i64, usize),
    /// Points, lines and curved surfaces.
    ignored: usize,
}

impl Geometry {
    fn of(text: &str) -> Result<Self, Refusal> {
        let (mut geometry, mut statement) = (Self::default(), String::new());
        let last = text.lines().count();
        for (number, line) in numbered_lines(text) {
            let line = line.split('#').next().unwrap_or_default();
            statement.extend([line.strip_suffix('\\').unwrap_or(line), " "]);
            if !line.ends_with('\\') || number == last {
                let is_cut = number == last && (line.ends_with('\\') || !text.ends_with('\n'));
                geometry
                    .take(&statement, number, is_cut)
                    .map_err(|why| format!("line {number}: {why}"))?;
                statement.clear();
            }
            geometry.text.push('\n');
        }
        let (index, line) = geometry.highest;
        if index > geometry.vertices {
            return Err(format!("line {line}: {}", geometry.out_of_range(index)));
        }
        if geometry.ignored > 0 {
            let count = geometry.ignored;
            geometry
                .warnings
                .push(format!("points, lines and curved surfaces were ignored: {count}"));
        }
        Ok(geometry)
    }

    /// `is_cut` says that the file ends within this statement's line.
    fn take(&mut self, statement: &str, line: usize, is_cut: bool) -> Result<(), Refusal> {
        let mut words = statement.split_whitespace();
        let keyword = words.next().unwrap_or_default();
        let count = words.clone().count();
        match keyword {
            "v" | "f" if is_cut && count < 3 => {
                return Err("the file is truncated; copy or export it again".into());
            }
            "v" => {
                self.vertices += 1;
                self.text.push('v');
                words.take(3).for_each(|word| self.text.extend([" ", word]));
            }
            "f" if count > MOST_CORNERS => {
                return Err(format!(
                    "the face is past the limit of {MOST_CORNERS} corners; divide it"
                ));
            }
            "f" if count >= 3 => {
                self.triangles += count - 2;
                check_triangle_count(self.triangles)?;
                self.firsts[0].extend((!self.is_in_object).then_some(self.faces));
                self.firsts[1].extend((!self.is_counted).then_some(self.faces));
                (self.faces, self.is_in_object) = (self.faces + 1, true);
                self.objects += usize::from(!std::mem::replace(&mut self.is_counted, true));
                self.text.push('f');
                words.try_for_each(|corner| self.corner(corner, line))?;
            }
            "o" => (self.is_counted, self.is_in_object) = (false, false),
            "g" => self.is_counted = false,
            "f" | "l" | "p" | "curv" | "surf" => self.ignored += 1,
            _ => {}
        }
        Ok(())
    }

    /// `tobj` would say of a bad index neither which nor where.
    fn corner(&mut self, corner: &str, line: usize) -> Result<(), Refusal> {
        let word = corner.split('/').next().filter(|word| !word.is_empty()).unwrap_or("?");
        self.text.extend([" ", word]);
        match word.parse::<i64>() {
            Ok(index) if index == 0 || index < -self.vertices => {
                return Err(self.out_of_range(index));
            }
            Ok(index) if index > self.highest.0 => self.highest = (index, line),
            _ => {}
        }
        Ok(())
    }

    fn out_of_range(&self, index: i64) -> Refusal {
        format!(
            "index {index} is out of range: there are {} vertices, counted from 1",
            self.vertices
        )
    }
}
