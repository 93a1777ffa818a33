//! `.npy` and `.glb`, read back by hand and held against the `.csv` of the same run.

use serde_json::{Value, json};

use crate::program::folder::{Folder, number};

fn floats(bytes: &[u8]) -> Vec<f32> {
    bytes.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect()
}

#[test]
fn an_array_holds_the_numbers_of_the_table() {
    let folder = Folder::new();
    folder.report("run drop.json --steps 40 --every 7 --bodies 1-2 --out a.csv --out a.npy");
    let bytes = std::fs::read(folder.path("a.npy")).unwrap();
    let (header, rows) = bytes.split_at(10 + usize::from(u16::from_le_bytes([bytes[8], bytes[9]])));
    let text = std::str::from_utf8(&header[10..]).unwrap();
    assert!(header.starts_with(b"\x93NUMPY\x01\x00") && header.len() % 64 == 0);
    assert!(text.contains("'shape': (14,)") && text.ends_with('\n'), "{text}");
    assert_eq!(rows.len(), 14 * 88);
    let mut offset = 0;
    for name in folder.read("a.csv").lines().next().unwrap().split(',') {
        let kind = &text.split_once(&format!("('{name}', '<")).unwrap().1[..2];
        for (row, cell) in rows.chunks(88).zip(folder.column("a.csv", name)) {
            let wide = || row[offset..offset + 8].try_into().unwrap();
            match kind {
                "i8" => assert_eq!(Ok(i64::from_le_bytes(wide())), cell.parse()),
                "f8" => assert_eq!(Ok(f64::from_le_bytes(wide())), cell.parse()),
                _ => assert_eq!(Ok(floats(&row[offset..])[0]), cell.parse()),
            }
        }
        offset += kind[1..].parse::<usize>().unwrap();
    }
}

pub struct Glb {
    pub json: Value,
    binary: Vec<u8>,
}

impl Glb {
    pub fn read(folder: &Folder, name: &str) -> Self {
        let bytes = std::fs::read(folder.path(name)).unwrap();
        let word = |at: usize| u32::from_le_bytes(bytes.as_chunks().0[at]) as usize;
        assert_eq!((&bytes[..4], word(1), word(2)), (&b"glTF"[..], 2, bytes.len()));
        let (text, rest) = bytes[20..].split_at(word(3));
        Self { json: serde_json::from_slice(text).unwrap(), binary: rest[8..].to_vec() }
    }

    pub fn entry(&self, list: &str, index: &Value) -> &Value {
        &self.json[list][number(index) as usize]
    }

    /// The times and the values of a node's channel, if it has that.
    pub fn channel(&self, name: &str, path: &str) -> Option<[Vec<f32>; 2]> {
        let animation = &self.json["animations"][0];
        let channel = animation["channels"].as_array().unwrap().iter().find(|channel| {
            let target = &channel["target"];
            self.entry("nodes", &target["node"])["name"] == name && target["path"] == path
        })?;
        let sampler = &animation["samplers"][number(&channel["sampler"]) as usize];
        Some(["input", "output"].map(|side| self.floats(&sampler[side])))
    }

    pub fn floats(&self, accessor: &Value) -> Vec<f32> {
        let accessor = self.entry("accessors", accessor);
        let view = self.entry("bufferViews", &accessor["bufferView"]);
        let start = (number(&view["byteOffset"]) + number(&accessor["byteOffset"])) as usize;
        let kind = accessor["type"].as_str().unwrap();
        let width = if kind == "MAT4" { 16 } else { kind[3..].parse().unwrap_or(1) };
        floats(&self.binary[start..][..4 * width * number(&accessor["count"]) as usize])
    }
}

#[test]
fn an_animation_plays_the_trajectory_and_hides_what_is_gone() {
    let folder = Folder::new();
    folder.write_scene("s.json", json!({"timeline": [{"time": 0.25, "remove": 2}]}));
    folder.report("run s.json --steps 20 --every 4 --out a.glb --out a.csv");
    let glb = Glb::read(&folder, "a.glb");
    let [times, positions] = glb.channel("bob", "translation").unwrap();
    let of_bob = |column| -> Vec<f32> {
        let rows = folder.numbers("a.csv", column).into_iter().zip(folder.column("a.csv", "body"));
        rows.filter(|(_, body)| body == "1").map(|(value, _)| value as f32).collect()
    };
    assert_eq!(times, of_bob("time"));
    assert_eq!(positions.chunks(3).map(|point| point[1]).collect::<Vec<_>>(), of_bob("y"));
    assert_eq!(glb.channel("bob", "rotation").unwrap()[1][..4], [0.0, 0.0, 0.0, 1.0]);
    assert_eq!(glb.channel("body 0", "translation"), None);
    assert_eq!(glb.json["nodes"][0]["scale"], json!([20.0, 1.0, 20.0]));
    let vanishing = [vec![0.0, times[4]], vec![0.5, 0.5, 0.5, 0.0, 0.0, 0.0]];
    assert_eq!(glb.channel("body 2", "scale"), Some(vanishing));
    assert_eq!(folder.files(), ["a.csv", "a.glb", "drop.json", "s.json"]);
}

#[test]
fn an_animation_stands_upright_whichever_way_gravity_pulls() {
    let folder = Folder::new();
    folder.report("run drop.json --steps 0 --set gravity=[0,0,-9] --out a.glb");
    let glb = Glb::read(&folder, "a.glb");
    let root = glb.entry("nodes", &glb.json["scenes"][0]["nodes"][0]);
    let turn = glam::DQuat::from_array([0, 1, 2, 3].map(|at| number(&root["rotation"][at])));
    assert!((turn * glam::DVec3::Z).distance(glam::DVec3::Y) < 1e-6);
    assert_eq!(root["children"], json!([0, 1, 2]));
    assert!(glb.json.get("animations").is_none());
}
