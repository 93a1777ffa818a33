//! A character's meshes and skins, in a glTF document.

use bytemuck::{Pod, cast_slice};
use glam::Vec3;
use serde_json::{Value, json};

use super::gltf::{ARRAY_BUFFER, Document};
use crate::import::SkinnedMesh;

const UNSIGNED_SHORT: u32 = 5123;

/// What the copies of a mesh share: its index, and the accessor of its inverse bind matrices.
#[derive(Clone, Copy)]
pub struct Stored {
    mesh: usize,
    inverses: usize,
}

impl Document {
    pub fn store_skinned(&mut self, mesh: &SkinnedMesh) -> Stored {
        let points = || mesh.positions.iter().copied().map(Vec3::from);
        let bounds = [points().fold(Vec3::MAX, Vec3::min), points().fold(Vec3::MIN, Vec3::max)];
        let mut attributes = json!({
            "POSITION": self.attribute(&mesh.positions, Some([bounds[0].as_ref(), bounds[1].as_ref()])),
            "WEIGHTS_0": self.attribute(&mesh.weights, None),
        });
        if !mesh.normals.is_empty() {
            attributes["NORMAL"] = self.attribute(&mesh.normals, None).into();
        }
        if !mesh.texture_coordinates.is_empty() {
            attributes["TEXCOORD_0"] = self.attribute(&mesh.texture_coordinates, None).into();
        }
        let view = self.store(cast_slice(&mesh.joints), json!({"target": ARRAY_BUFFER}));
        let joints = json!({
            "bufferView": view, "componentType": UNSIGNED_SHORT, "type": "VEC4", "count": mesh.joints.len(),
        });
        attributes["JOINTS_0"] = self.lists.push("accessors", joints).into();
        let (indices, material) = (self.indices(&mesh.triangles), self.material(mesh.color));
        let primitive = json!({"attributes": attributes, "indices": indices, "material": material});

        let inverses: Vec<_> = mesh.bindings.iter().map(|&(_, inverse)| inverse).collect();
        let view = self.store(cast_slice(&inverses), json!({}));
        Stored {
            inverses: self.floats(view, 0, inverses.len() as u64, 16, None),
            mesh: self.lists.push("meshes", json!({"name": mesh.name, "primitives": [primitive]})),
        }
    }

    fn attribute<T: Pod>(&mut self, rows: &[T], bounds: Option<[&[f32]; 2]>) -> usize {
        let view = self.store(cast_slice(rows), json!({"target": ARRAY_BUFFER}));
        self.floats(view, 0, rows.len() as u64, size_of::<T>() / size_of::<f32>(), bounds)
    }

    /// Adds the node that shows a stored mesh on the bones whose nodes start at `first_bone`.
    pub fn bind(&mut self, mesh: &SkinnedMesh, stored: Stored, first_bone: usize) -> usize {
        let joints: Value = mesh.bindings.iter().map(|&(bone, _)| first_bone + bone).collect();
        let skin = json!({"joints": joints, "inverseBindMatrices": stored.inverses});
        let skin = self.lists.push("skins", skin);
        self.lists.push("nodes", json!({"name": mesh.name, "mesh": stored.mesh, "skin": skin}))
    }
}
