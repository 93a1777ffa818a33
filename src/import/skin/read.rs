//! The skins of a glTF document.

use std::collections::BTreeMap;

use glam::{DMat4, DVec3, Vec3, Vec4};

use super::{Bone, Skin, SkinnedMesh};
use crate::Shape;
use crate::import::Refusal;
use crate::import::gltf::{Document, Json};
use crate::import::notes::Notes;
use crate::portable::total;

/// With the nodes above them.
const MOST_BONES: usize = 1000;
const MOST_MESHES: usize = 1000;

/// Each of a skin's joints as a node, with its inverse bind matrix.
type Bindings = Vec<(usize, [f32; 16])>;

/// It has no meshes if the scene has no skinned triangles.
pub(super) fn skin(document: &Document, notes: &mut Notes) -> Result<Skin, Refusal> {
    let (mut meshes, mut vertices) = (Vec::new(), 0);
    for &index in &document.scene {
        let (node, name) = (document.list("nodes").at(index), document.name_of(index));
        let mesh = node.key("mesh").entry_of(&document.list("meshes"))?;
        let skin = node.key("skin").entry_of(&document.list("skins"))?;
        if !skin.is_given() || !mesh.is_given() {
            mesh.is_given().then(|| notes.add("meshes without a skin were left out", &name));
            continue;
        }
        let bindings = bindings(document, &skin)?;
        for primitive in mesh.key("primitives").items() {
            let Some(mesh) = skinned(document, &primitive, &bindings, notes)? else { continue };
            vertices += mesh.positions.len();
            if meshes.len() == MOST_MESHES || vertices > Shape::MOST_TRIANGLES {
                let limits =
                    format!("{MOST_MESHES} primitives or {} vertices", Shape::MOST_TRIANGLES);
                return Err(primitive.refuse(format!("the skins are past the limit of {limits}")));
            }
            meshes.push(SkinnedMesh { name: name.clone(), ..mesh });
        }
    }
    let bones = bones(document, &mut meshes)?;
    Ok(Skin { bones, meshes })
}

fn bindings(document: &Document, skin: &Json) -> Result<Bindings, Refusal> {
    let (joints, matrices) = (skin.key("joints"), skin.key("inverseBindMatrices"));
    if !(1..=MOST_BONES).contains(&joints.len()) {
        return Err(joints.refuse(format!("a skin has 1 to {MOST_BONES} joints here")));
    }
    let inverses = match matrices.is_given() {
        true => document.accessor::<16>(&matrices)?,
        false => vec![DMat4::IDENTITY.to_cols_array(); joints.len()],
    };
    if inverses.len() < joints.len() {
        return Err(matrices.refuse("there are fewer than there are joints; export it again"));
    }
    let bind = |(joint, inverse): (Json, [f64; 16])| {
        Ok((joint.required(joint.index_in(&document.list("nodes"))?)?, narrow(inverse)))
    };
    joints.items().zip(inverses).map(bind).collect()
}

fn narrow<const N: usize>(numbers: [f64; N]) -> [f32; N] {
    numbers.map(|number| number as f32)
}

/// One of a primitive's attributes, which is empty if it is not given.
fn attribute<const N: usize>(
    document: &Document,
    (primitive, key): (&Json, &str),
    count: usize,
) -> Result<Vec<[f32; N]>, Refusal> {
    let reference = primitive.key("attributes").key(key);
    match reference.is_given().then(|| document.accessor::<N>(&reference)).transpose()? {
        Some(rows) if rows.len() != count => {
            Err(reference.refuse(format!("it is not given for each of {count} vertices; mend it")))
        }
        rows => Ok(rows.into_iter().flatten().map(narrow).collect()),
    }
}

fn skinned(
    document: &Document,
    primitive: &Json,
    bindings: &Bindings,
    notes: &mut Notes,
) -> Result<Option<SkinnedMesh>, Refusal> {
    let file = document.primitive(primitive)?;
    file.warnings.iter().for_each(|warning| notes.say(warning));
    let count = file.vertices.len();
    if file.triangles.is_empty() {
        return Ok(None);
    }
    let joints = attribute::<4>(document, (primitive, "JOINTS_0"), count)?;
    let weights = attribute::<4>(document, (primitive, "WEIGHTS_0"), count)?;
    if joints.is_empty() || weights.is_empty() {
        return Err(primitive.refuse("its node has a skin, so it needs JOINTS_0 and WEIGHTS_0"));
    }
    if primitive.key("attributes").key("JOINTS_1").is_given() {
        notes.say("only the first four joints of each vertex were kept");
    }
    let material = primitive.key("material").entry_of(&document.list("materials"))?;
    let color = material.key("pbrMetallicRoughness").key("baseColorFactor").numbers()?;
    let mut mesh = SkinnedMesh {
        bindings: bindings.clone(),
        normals: attribute(document, (primitive, "NORMAL"), count)?,
        texture_coordinates: attribute(document, (primitive, "TEXCOORD_0"), count)?,
        color: color.map_or([1.0; 4], narrow).map(|share| share.clamp(0.0, 1.0)),
        positions: file.vertices,
        triangles: file.triangles,
        ..SkinnedMesh::default()
    };
    mesh.normals.iter_mut().for_each(|it| *it = Vec3::from(*it).normalize_or(Vec3::Y).into());
    for (joints, weights) in joints.into_iter().zip(weights) {
        let weights = Vec4::from(weights).clamp(Vec4::ZERO, Vec4::splat(1e9));
        let weights = if total(weights) > 1e-9 { weights } else { Vec4::X };
        // A joint without weight may be any number.
        let joints = [0, 1, 2, 3].map(|at| if weights[at] > 0.0 { joints[at] as u16 } else { 0 });
        if joints.iter().any(|&joint| usize::from(joint) >= bindings.len()) {
            let problem = format!("JOINTS_0 is out of range: its skin has {}", bindings.len());
            return Err(primitive.refuse(problem));
        }
        mesh.joints.push(joints);
        mesh.weights.push((weights / total(weights)).into());
    }
    Ok(Some(mesh))
}

/// Makes bones of the nodes that the meshes are bound to, and has the meshes name those.
fn bones(document: &Document, meshes: &mut [SkinnedMesh]) -> Result<Vec<Bone>, Refusal> {
    let (mut places, mut bones) = (BTreeMap::new(), Vec::new());
    for (bound, _) in meshes.iter_mut().flat_map(|mesh| &mut mesh.bindings) {
        let above = std::iter::successors(Some(*bound), |&node| document.nodes[node].parent);
        let new: Vec<_> = above.take_while(|node| !places.contains_key(node)).collect();
        if bones.len() + new.len() > MOST_BONES {
            return Err(format!("its skeletons are past the limit of {MOST_BONES} nodes"));
        }
        for &index in new.iter().rev() {
            let (node, json) = (&document.nodes[index], document.list("nodes").at(index));
            let matrix = node.local.matrix3;
            let lengths = [matrix.x_axis, matrix.y_axis, matrix.z_axis].map(DVec3::length);
            let mirror = DVec3::ONE.with_x(matrix.determinant().signum());
            let scale =
                json.key("scale").numbers()?.unwrap_or((mirror * DVec3::from(lengths)).into());
            let inverse = node.world.inverse();
            if !inverse.is_finite() || !narrow(scale).iter().all(|factor| factor.is_normal()) {
                return Err(json.refuse("a bone cannot have a scale of 0; give it one"));
            }
            places.insert(index, bones.len());
            bones.push(Bone {
                name: document.name_of(index),
                parent: node.parent.map(|parent| places[&parent]),
                scale: narrow(scale),
                local: node.local,
                world: node.world,
                body: None,
            });
        }
        *bound = places[bound];
    }
    Ok(bones)
}
