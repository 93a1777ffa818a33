//! MuJoCo's old binary meshes: four counts, and then positions, normals, texture coordinates and faces.

use super::mesh::check_triangle_count;
use super::{MeshFile, Refusal};

pub(super) fn read(bytes: &[u8]) -> Result<MeshFile, Refusal> {
    let misfit =
        || "the file is truncated, or no MSH of MuJoCo's: its counts do not fit its length";
    let (words, _) = bytes.as_chunks::<4>();
    let (counts, words) = words.split_first_chunk::<4>().ok_or_else(misfit)?;
    let [vertices, normals, places, faces] = counts.map(|it| u64::from(u32::from_le_bytes(it)));
    if 3 * (vertices + normals + faces) + 2 * places != words.len() as u64 {
        return Err(misfit().into());
    }
    let (vertices, faces) = (vertices as usize, faces as usize);
    check_triangle_count(faces.max(vertices / 3))?;
    let [corners, indices] =
        [&words[..3 * vertices], &words[words.len() - 3 * faces..]].map(<[_]>::as_chunks);
    let file = MeshFile {
        format: "MSH",
        objects: 1,
        vertices: corners.0.iter().map(|corner| corner.map(f32::from_le_bytes)).collect(),
        triangles: indices.0.iter().map(|triangle| triangle.map(u32::from_le_bytes)).collect(),
        ..MeshFile::default()
    };
    match file.triangles.as_flattened().iter().find(|&&index| index as usize >= vertices) {
        Some(index) => Err(format!("index {index} is out of range: there are {vertices} vertices")),
        None => file.filled(),
    }
}
