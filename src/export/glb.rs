//! The run as a baked animation in binary glTF: a node for each body, with its pose at each frame.
//! A skinned character has a node for each of its bones instead.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::io::{self, Write};
use std::sync::Arc;

use bytemuck::cast_slice;
use glam::{DQuat, DVec3, Quat, Vec3};
use serde::Serialize;
use serde_json::{Value, json};

use super::files::Destination;
use super::gltf::{Document, Lists};
use super::keys::{KEY_BYTES, Keys, PARTS};
use super::looks::Looks;
use super::skin::Stored;
use crate::Shape;
use crate::failure::Failure;
use crate::import::Skin;
use crate::render::{Detail, Moment, Piece, Placed, Selection};
use crate::scene::Simulation;

/// Programs that play glTF give up long before this many nodes.
const MOST_BODIES: usize = 200_000;
/// The format counts its bytes in 32 bits, and the rest of the file needs room too.
const MOST_KEYS: u64 = 100_000_000;
const CURE: &str = "raise --every, take fewer --steps, choose --bodies, or write a .npy";

struct Track {
    /// Without its pose.
    node: Value,
    /// The track of a bone's parent, in whose axes its poses are.
    parent: Option<usize>,
    scale: Vec3,
    first_pose: [f32; 7],
    pose: [f32; 7],
    /// The times of the first frame that it is in, and of the first that it is gone from.
    born: f32,
    died: Option<f32>,
    /// The times of its first and last keys. A body has none for as long as it lies still.
    keyed: Option<[f32; 2]>,
}

/// A body's track, which serves for as long as the body looks the same.
struct Living {
    track: usize,
    shape: Shape,
    opacity: Option<u8>,
}

struct Character {
    skin: Arc<Skin>,
    /// Its bodies' scene indices.
    bodies: std::ops::Range<u64>,
    first_track: usize,
}

pub struct Glb {
    destination: Destination,
    document: Document,
    looks: Looks,
    keys: Keys,
    tracks: Vec<Track>,
    /// The tracks of the last frame's bodies, by scene index.
    living: BTreeMap<u64, Living>,
    /// In the order of their bodies.
    characters: Vec<Character>,
    /// Of the last frame, from the start.
    time: Option<f32>,
}

impl Glb {
    pub fn new(destination: Destination, looks: Looks) -> Result<Self, Failure> {
        Ok(Self {
            keys: Keys::new(destination.scratch().map_err(|error| destination.failure(&error))?),
            destination,
            document: Document::default(),
            looks,
            tracks: Vec::new(),
            living: BTreeMap::new(),
            characters: Vec::new(),
            time: None,
        })
    }

    /// Adds a frame that is shown after `elapsed` seconds.
    pub fn add(
        &mut self,
        moment: Moment,
        elapsed: f64,
        selection: &Selection,
    ) -> Result<(), Failure> {
        let added = self.add_frame(moment, elapsed as f32, selection);
        added.map_err(|error| self.destination.failure(&error))
    }

    fn add_frame(&mut self, moment: Moment, elapsed: f32, selection: &Selection) -> io::Result<()> {
        // Times must rise, even where single precision cannot tell two steps apart.
        let time = self.time.map_or(elapsed, |before| elapsed.max(before.next_up()));
        if self.time.is_none() {
            self.enrol_characters(moment, selection)?;
        }
        let before = self.time.replace(time).unwrap_or(time);
        for character in 0..self.characters.len() {
            let Character { skin, bodies, first_track } = &self.characters[character];
            for (number, pose) in (*first_track..).zip(bone_poses(skin, bodies.start, moment)) {
                self.key(number, pose, [before, time])?;
            }
        }
        let mut missing = std::mem::take(&mut self.living);
        for placed in moment.bodies().filter(|placed| selection.contains(placed.index)) {
            let (index, shape) = (placed.index, placed.body.shape());
            let after = self.characters.partition_point(|it| it.bodies.end <= index);
            if self.characters.get(after).is_some_and(|it| it.bodies.contains(&index)) {
                continue;
            }
            let opacity = self.looks.opacity(moment.simulation, placed);
            if opacity == Some(0) {
                continue;
            }
            let living = match missing.entry(index) {
                Entry::Occupied(old)
                    if old.get().opacity == opacity && is_same(&old.get().shape, shape) =>
                {
                    old.remove()
                }
                _ => {
                    let track = self.enrol(moment.simulation, placed, time)?;
                    Living { track, shape: shape.clone(), opacity }
                }
            };
            self.key(living.track, pose_of(placed), [before, time])?;
            self.living.insert(index, living);
        }
        missing.into_values().for_each(|gone| self.tracks[gone.track].died = Some(time));
        if self.keys.total > MOST_KEYS {
            return Err(io::Error::other(format!(
                "a .glb holds at most {MOST_KEYS} poses; {CURE}"
            )));
        }
        Ok(())
    }

    /// Gives a track its pose in this frame, after one in the frame `before` if it lay still till then.
    fn key(&mut self, number: usize, pose: [f32; 7], [before, time]: [f32; 2]) -> io::Result<()> {
        let track = &mut self.tracks[number];
        if pose != track.pose {
            if track.keyed.is_none_or(|[_, last]| last < before) {
                self.keys.add(number, before, track.pose)?;
            }
            self.keys.add(number, time, pose)?;
            (track.pose, track.keyed) =
                (pose, Some([track.keyed.map_or(before, |it| it[0]), time]));
        }
        Ok(())
    }

    /// A character of which only some bodies are chosen, or some are hidden or seen through, is shown
    /// by its bodies.
    fn enrol_characters(&mut self, moment: Moment, selection: &Selection) -> io::Result<()> {
        for (skin, first) in moment.simulation.skins() {
            let (bodies, first_track) = (first..first + skin.bodies(), self.tracks.len());
            let opacity = |index| self.looks.opacity(moment.simulation, moment.body(index)?);
            let is_whole =
                |index| selection.contains(index) && opacity(index).is_none_or(|it| it == u8::MAX);
            if !bodies.clone().all(is_whole) {
                continue;
            }
            for (bone, pose) in skin.bones.iter().zip(bone_poses(skin, first, moment)) {
                let number =
                    self.push_track(json!({"name": bone.name}), bone.scale.into(), pose, 0.0)?;
                self.tracks[number].parent = bone.parent.map(|parent| first_track + parent);
            }
            self.characters.push(Character { skin: skin.clone(), bodies, first_track });
        }
        Ok(())
    }

    fn push_track(
        &mut self,
        node: Value,
        scale: Vec3,
        pose: [f32; 7],
        born: f32,
    ) -> io::Result<usize> {
        if self.tracks.len() == MOST_BODIES {
            let cure = "choose --bodies, or write a .npy";
            return Err(io::Error::other(format!(
                "a .glb holds at most {MOST_BODIES} bodies; {cure}"
            )));
        }
        let (parent, died, keyed) = (None, None, None);
        self.tracks.push(Track { node, parent, scale, first_pose: pose, pose, born, died, keyed });
        self.keys.counts.push(0);
        Ok(self.tracks.len() - 1)
    }

    fn enrol(&mut self, simulation: &Simulation, placed: Placed, born: f32) -> io::Result<usize> {
        let pieces = self.looks.pieces(simulation, placed, Detail::Fine);
        let (index, colour) = (placed.index, self.looks.colour(simulation, placed));
        let name =
            simulation.body_name(index).map_or_else(|| format!("body {index}"), str::to_owned);
        let (mut node, mut scale) = (json!({"name": name}), Vec3::ONE);
        match pieces[..] {
            [piece @ Piece { position: Vec3::ZERO, .. }] if piece.rotation == Quat::IDENTITY => {
                node["mesh"] = self.document.mesh(&self.looks.models, piece.model, colour).into();
                scale = piece.scale;
            }
            _ => {
                let child = |piece: &Piece| {
                    let child = json!({
                        "mesh": self.document.mesh(&self.looks.models, piece.model, colour),
                        "translation": piece.position.to_array(),
                        "rotation": piece.rotation.normalize().to_array(),
                        "scale": piece.scale.to_array(),
                    });
                    self.document.lists.push("nodes", child)
                };
                node["children"] = pieces.iter().map(child).collect();
            }
        }
        self.push_track(node, scale, pose_of(placed), born)
    }

    pub fn finish(self) -> Result<(), Failure> {
        let destination = self.destination.clone();
        destination.write(|file| self.write(file))
    }

    fn write(mut self, file: &mut (impl Write + io::Seek)) -> io::Result<()> {
        // The animation lasts as long as its last key, so bodies at rest get one at the end.
        let end = self.time.unwrap_or(0.0);
        for (number, track) in self.tracks.iter_mut().enumerate() {
            if let Some([_, last]) = track.keyed.as_mut().filter(|[_, last]| *last < end) {
                self.keys.add(number, end, track.pose)?;
                *last = end;
            }
        }
        self.describe();
        let Document { mut lists, data, .. } = self.document;
        let binary = data.len() as u64 + KEY_BYTES * self.keys.total;
        if binary > 0 {
            lists.push("buffers", json!({"byteLength": binary}));
        }
        #[derive(Serialize)]
        struct Root {
            asset: Value,
            scene: u32,
            #[serde(flatten)]
            lists: Lists,
        }
        let asset = json!({"version": "2.0", "generator": super::ENGINE});
        let mut text = serde_json::to_vec(&Root { asset, scene: 0, lists })?;
        text.resize(text.len().next_multiple_of(4), b' ');
        let total = 20 + text.len() as u64 + if binary > 0 { 8 + binary } else { 0 };
        let total = u32::try_from(total)
            .map_err(|_| io::Error::other(format!("a .glb holds at most 4 GB; {CURE}")))?;
        let [version, total, length] = [2, total, text.len() as u32].map(u32::to_le_bytes);
        file.write_all([*b"glTF", version, total, length, *b"JSON"].as_flattened())?;
        file.write_all(&text)?;
        if binary > 0 {
            file.write_all([(binary as u32).to_le_bytes(), *b"BIN\0"].as_flattened())?;
            file.write_all(&data)?;
        }
        self.keys.write_tracks(file)
    }

    /// Adds the bodies' nodes, the scene and the animation to the document.
    fn describe(&mut self) {
        let (document, mut animation) = (&mut self.document, Lists::default());
        let mut animate = |node: usize, path, interpolation, [input, output]: [usize; 2]| {
            let sampler = json!({"input": input, "output": output, "interpolation": interpolation});
            let sampler = animation.push("samplers", sampler);
            animation.push(
                "channels",
                json!({"sampler": sampler, "target": {"node": node, "path": path}}),
            );
        };
        let (first_node, mut tops) = (document.lists.len("nodes"), Vec::new());
        for (node, number) in (first_node..).zip(0..self.tracks.len()) {
            match self.tracks[number].parent.map(|parent| &mut self.tracks[parent].node["children"])
            {
                Some(Value::Array(children)) => children.push(node.into()),
                Some(none) => *none = json!([node]),
                None => tops.push(node),
            }
        }
        for track in &mut self.tracks {
            let mut node = track.node.take();
            node["translation"] = track.first_pose[..3].into();
            node["rotation"] = track.first_pose[3..].into();
            node["scale"] = track.scale.to_array().into();
            let node = document.lists.push("nodes", node);
            if let Some(accessors) = store_lifetime(document, track) {
                animate(node, "scale", "STEP", accessors);
            }
        }
        let mut roots = bind_skins(document, &self.characters, first_node);
        let mut start = document.data.len() as u64;
        for ((track, &count), node) in self.tracks.iter().zip(&self.keys.counts).zip(first_node..) {
            let Some([first, last]) = track.keyed else { continue };
            let view = document.view(start, KEY_BYTES * count, json!({}));
            start += KEY_BYTES * count;
            let span: [&[f32]; 2] = [&[first], &[last]];
            let [times, positions, rotations] = [0, 1, 2].map(|part| {
                let bounds = (part == 0).then_some(span);
                document.floats(view, Keys::offset(part, count), count, PARTS[part].len(), bounds)
            });
            animate(node, "translation", "LINEAR", [times, positions]);
            animate(node, "rotation", "LINEAR", [times, rotations]);
        }
        // glTF has y up.
        let upright = DQuat::from_rotation_arc(self.looks.up, DVec3::Y);
        let mut root = json!({"name": "world", "rotation": upright.to_array()});
        if !tops.is_empty() {
            root["children"] = tops.into();
        }
        roots.insert(0, document.lists.push("nodes", root));
        document.lists.push("scenes", json!({"nodes": roots}));
        if !animation.is_empty() {
            document.lists.push("animations", animation);
        }
    }
}

/// Gives the meshes' nodes. Copies of a character share their vertices.
fn bind_skins(document: &mut Document, characters: &[Character], first_node: usize) -> Vec<usize> {
    let (mut stored, mut nodes) = (BTreeMap::<_, Vec<Stored>>::new(), Vec::new());
    for Character { skin, first_track, .. } in characters {
        let store = || skin.meshes.iter().map(|mesh| document.store_skinned(mesh)).collect();
        let meshes =
            skin.meshes.iter().zip(&*stored.entry(Arc::as_ptr(skin)).or_insert_with(store));
        nodes.extend(meshes.map(|(mesh, &it)| document.bind(mesh, it, first_node + first_track)));
    }
    nodes
}

fn bone_poses(skin: &Skin, first: u64, moment: Moment) -> Vec<[f32; 7]> {
    let motion = |number| moment.body(first + number).map(|placed| placed.motion);
    let body = |number| motion(number).map(|it| (it.position.to_array(), it.rotation.to_array()));
    skin.pose(body).into_iter().map(|([x, y, z], [i, j, k, w])| [x, y, z, i, j, k, w]).collect()
}

/// glTF cannot hide a node, so a body has a scale of 0 before it is added and after it has gone.
fn store_lifetime(document: &mut Document, track: &Track) -> Option<[usize; 2]> {
    let unborn = (track.born > 0.0).then_some((0.0, Vec3::ZERO));
    let gone = track.died.map(|time| (time, Vec3::ZERO));
    unborn.or(gone)?;
    let (times, scales): (Vec<f32>, Vec<Vec3>) =
        unborn.into_iter().chain([(track.born, track.scale)]).chain(gone).unzip();
    let view =
        document.store(&[cast_slice::<_, u8>(&times), cast_slice(&scales)].concat(), json!({}));
    let (count, span) = (times.len() as u64, [&times[..1], &times[times.len() - 1..]]);
    Some([
        document.floats(view, 0, count, 1, Some(span)),
        document.floats(view, 4 * count, count, 3, None),
    ])
}

/// Comparing large shapes by their contents would take long.
fn is_same(old: &Shape, new: &Shape) -> bool {
    old.shared().map_or_else(|| old == new, |data| Some(data) == new.shared())
}

fn pose_of(Placed { motion, .. }: Placed) -> [f32; 7] {
    let ([x, y, z], [i, j, k, w]) = (motion.position.as_vec3().into(), motion.rotation.into());
    [x, y, z, i, j, k, w]
}
