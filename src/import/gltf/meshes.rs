//! The triangles of a glTF's meshes.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use glam::DAffine3;

use super::{Document, Json};
use crate::import::{MeshFile, Refusal};

impl Document {
    /// Every mesh of the scene, where its node puts it.
    pub fn whole_mesh(&self) -> Result<MeshFile, Refusal> {
        let placed = self.scene.iter().map(|&node| (node, self.nodes[node].world));
        MeshFile { format: "glTF", ..self.joined(placed)? }.filled()
    }

    /// The meshes of these nodes, each under its transform.
    pub fn joined(
        &self,
        placed: impl Iterator<Item = (usize, DAffine3)>,
    ) -> Result<MeshFile, Refusal> {
        let (nodes, meshes) = (self.list("nodes"), self.list("meshes"));
        let (mut file, mut known) = (MeshFile::default(), HashMap::new());
        for (node, place) in placed {
            let node = nodes.at(node);
            self.spend(&node, size_of::<DAffine3>())?;
            let Some(index) = node.key("mesh").index_in(&meshes)? else { continue };
            let mesh = match known.entry(index) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => entry.insert(self.mesh(&meshes.at(index))?),
            };
            file.append(mesh, place)?;
            if node.key("skin").is_given() {
                file.warn("skins were ignored");
            }
            if node.extension("EXT_mesh_gpu_instancing").is_given() {
                file.warn("the copies of EXT_mesh_gpu_instancing were ignored");
            }
        }
        Ok(file)
    }

    pub(super) fn mesh(&self, mesh: &Json) -> Result<MeshFile, Refusal> {
        let mut file = MeshFile::default();
        for primitive in mesh.key("primitives").items() {
            file.append(&self.primitive(&primitive)?, DAffine3::IDENTITY)?;
        }
        Ok(file)
    }

    pub fn primitive(&self, primitive: &Json) -> Result<MeshFile, Refusal> {
        const TRIANGLES: usize = 4;
        const FAN: usize = 6;
        let (mut file, positions) =
            (MeshFile::default(), primitive.key("attributes").key("POSITION"));
        let mode = primitive.key("mode").whole()?.unwrap_or(TRIANGLES);
        if !(TRIANGLES..=FAN).contains(&mode) || !positions.is_given() {
            file.warn("points and lines were ignored");
            return Ok(file);
        }
        if primitive.extension("KHR_draco_mesh_compression").is_given() {
            return Err(primitive.refuse("Draco compression is not read; export without it"));
        }
        if primitive.key("targets").is_given() {
            file.warn("morph targets were ignored");
        }
        let vertices = self.accessor::<3>(&positions)?;
        file.vertices = vertices.into_iter().map(|vertex| vertex.map(|it| it as f32)).collect();
        let (count, indices) = (file.vertices.len() as u32, primitive.key("indices"));
        let corners: Vec<u32> = match indices.is_given() {
            true => self.accessor(&indices)?.into_iter().map(|[index]| index as u32).collect(),
            false => (0..count).collect(),
        };
        if let Some(index) = corners.iter().find(|&&index| index >= count) {
            let problem = format!("index {index} is out of range: there are {count} vertices");
            return Err(indices.refuse(problem));
        }
        match mode {
            TRIANGLES => file.triangles = corners.as_chunks().0.to_vec(),
            _ => file.add_run(&corners, mode == FAN),
        }
        Ok(file)
    }
}
