//! The lists of a glTF 2.0 document, and the binary data that is known before its key frames.

use std::collections::{BTreeMap, HashMap};

use bytemuck::cast_slice;
use glam::Vec3;
use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};

use super::looks::linear;
use crate::render::{Models, Vertex};

const FLOAT: u32 = 5126;
const UNSIGNED_INT: u32 = 5125;
pub const ARRAY_BUFFER: u32 = 34962;
const ELEMENT_ARRAY_BUFFER: u32 = 34963;

/// Entries are kept as text, which takes a tenth of the memory. glTF forbids empty lists.
#[derive(Default, Serialize)]
pub struct Lists(BTreeMap<&'static str, Vec<Box<RawValue>>>);

impl Lists {
    /// Gives the new entry's index.
    pub fn push(&mut self, list: &'static str, entry: impl Serialize) -> usize {
        let list = self.0.entry(list).or_default();
        list.push(to_raw_value(&entry).expect("entries have string keys"));
        list.len() - 1
    }

    pub fn len(&self, list: &str) -> usize {
        self.0.get(list).map_or(0, Vec::len)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

#[derive(Default)]
pub struct Document {
    pub lists: Lists,
    pub data: Vec<u8>,
    /// The accessors of each model's positions, normals and indices.
    surfaces: HashMap<usize, [usize; 3]>,
    /// By the bits of their colours.
    materials: HashMap<[u32; 4], usize>,
    meshes: HashMap<(usize, [u8; 4]), usize>,
}

impl Document {
    /// The mesh that shows a model in a colour.
    pub fn mesh(&mut self, models: &Models, model: usize, colour: [u8; 4]) -> usize {
        if let Some(&mesh) = self.meshes.get(&(model, colour)) {
            return mesh;
        }
        let [position, normal, indices] = match self.surfaces.get(&model) {
            Some(&accessors) => accessors,
            None => self.add_surface(models, model),
        };
        let material = self.material(linear(colour));
        let attributes = json!({"POSITION": position, "NORMAL": normal});
        let primitive = json!({"attributes": attributes, "indices": indices, "material": material});
        let mesh = self.lists.push("meshes", json!({"primitives": [primitive]}));
        self.meshes.insert((model, colour), mesh);
        mesh
    }

    /// The material of a linear colour.
    pub fn material(&mut self, colour: [f32; 4]) -> usize {
        *self.materials.entry(colour.map(f32::to_bits)).or_insert_with(|| {
            let finish =
                json!({"baseColorFactor": colour, "metallicFactor": 0, "roughnessFactor": 0.6});
            let mode = if colour[3] == 1.0 { "OPAQUE" } else { "BLEND" };
            self.lists.push("materials", json!({"pbrMetallicRoughness": finish, "alphaMode": mode}))
        })
    }

    /// Stores triangles, and gives their accessor.
    pub fn indices(&mut self, triangles: &[[u32; 3]]) -> usize {
        let view = self.store(cast_slice(triangles), json!({"target": ELEMENT_ARRAY_BUFFER}));
        let accessor = json!({
            "bufferView": view, "componentType": UNSIGNED_INT, "type": "SCALAR",
            "count": 3 * triangles.len(),
        });
        self.lists.push("accessors", accessor)
    }

    fn add_surface(&mut self, models: &Models, model: usize) -> [usize; 3] {
        let surface = &models.list[model].surface;
        let layout = json!({"target": ARRAY_BUFFER, "byteStride": size_of::<Vertex>()});
        let vertices = self.store(cast_slice(&surface.vertices), layout);
        let count = surface.vertices.len() as u64;
        let bounds = surface.bounds().map(|corner| corner.to_array());
        let accessors = [
            self.floats(vertices, 0, count, 3, Some([&bounds[0], &bounds[1]])),
            self.floats(vertices, size_of::<Vec3>() as u64, count, 3, None),
            self.indices(&surface.triangles),
        ];
        self.surfaces.insert(model, accessors);
        accessors
    }

    /// Appends to the data, and gives a buffer view of that with the keys of `view`.
    pub fn store(&mut self, bytes: &[u8], view: Value) -> usize {
        let start = self.data.len() as u64;
        self.data.extend_from_slice(bytes);
        self.view(start, bytes.len() as u64, view)
    }

    pub fn view(&mut self, start: u64, length: u64, mut view: Value) -> usize {
        (view["buffer"], view["byteOffset"], view["byteLength"]) =
            (0.into(), start.into(), length.into());
        self.lists.push("bufferViews", view)
    }

    /// An accessor of `count` items of `width` floats, with their least and greatest if given.
    pub fn floats(
        &mut self,
        view: usize,
        offset: u64,
        count: u64,
        width: usize,
        bounds: Option<[&[f32]; 2]>,
    ) -> usize {
        let kind = match width {
            1 => "SCALAR".to_owned(),
            16 => "MAT4".to_owned(),
            _ => format!("VEC{width}"),
        };
        let mut accessor = json!({
            "bufferView": view, "byteOffset": offset, "componentType": FLOAT, "type": kind,
            "count": count,
        });
        if let Some([least, greatest]) = bounds {
            (accessor["min"], accessor["max"]) = (least.into(), greatest.into());
        }
        self.lists.push("accessors", accessor)
    }
}
