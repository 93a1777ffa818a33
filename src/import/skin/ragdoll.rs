//! From a skin to links. glTF says nothing of masses or of how far a joint bends, so those are guessed.

use std::f64::consts::PI;
use std::sync::Arc;

use glam::{DAffine3, DMat4, DVec3, Mat4, Vec3, Vec4};

use super::{Skin, SkinnedMesh, read};
use crate::import::Refusal;
use crate::import::gltf::Document;
use crate::import::model::{
    Collider, DENSITY, Format, Inertia, Link, Model, Mount, Pivot, Pose, Surface,
};
use crate::import::notes::Notes;
use crate::portable::Functions;
use crate::{JointKind, Shape};

/// A bone with less than this share of the volume, such as a finger's, moves with its parent.
const SMALLEST_SHARE: f64 = 0.003;
/// A bone's hull keeps the point that lies farthest in each of this many directions.
const DIRECTIONS: u32 = 64;
/// The most that a joint swings or twists from the file's pose, in radians.
const BEND: f64 = 0.7;
/// A joint's friction, as a share of its link's weight times its length.
const FRICTION: f64 = 0.06;

/// The rag-doll of a document's skins, if it has any. `empty` has the notes so far.
pub(in crate::import) fn model(
    document: &Document,
    empty: &Model,
) -> Result<Option<Model>, Refusal> {
    let mut notes = empty.notes.clone();
    let mut skin = read::skin(document, &mut notes)?;
    if skin.meshes.is_empty() {
        return Ok(None);
    }
    let poses: Vec<_> = skin.bones.iter().map(|bone| Pose::rigid_part(bone.world)).collect();
    let hulls = hulls(&skin, &poses, &mut notes);
    // For each link its bone and its corners, and for each bone the link that it moves with.
    let (mut links, mut made, mut owners) =
        (Vec::new(), Vec::<(usize, Vec<DVec3>)>::new(), Vec::new());
    for (index, hull) in hulls.into_iter().enumerate() {
        let above = skin.bones[index].parent.and_then(|parent| owners[parent]);
        owners.push(if hull.is_some() { Some(links.len()) } else { above });
        let Some((shape, corners)) = hull else { continue };
        let pose = poses[index];
        let parent = above.or_else(|| nearest(&skin, index, pose.position, &made));
        let bone = &mut skin.bones[index];
        let rigid = DAffine3::from_rotation_translation(pose.rotation, pose.position);
        bone.body = Some((links.len() as u64, rigid.inverse() * bone.world));
        let within = parent.map_or(pose, |parent| poses[made[parent].0].inverse() * pose);
        links.push(Link { parent, pose: within, ..link(&bone.name, shape, parent.is_some()) });
        made.push((index, corners));
    }
    if links.is_empty() {
        return Err("its skin is flat, or of no usable size, and so gives no bone a body".into());
    }
    notes.say("its skin became a rag-doll at 1000 kg/m³, whose joints each bend by up to 40°");
    if document.list("animations").is_given() {
        notes.say("its animations were ignored");
    }
    Ok(Some(Model { links, notes, skin: Some(Arc::new(skin)), ..Model::new(Format::SkinnedGltf) }))
}

fn link(name: &str, shape: Shape, is_jointed: bool) -> Link {
    let inertia = Inertia::of(&shape).times(DENSITY);
    let length = f64::from(shape.radius_about(glam::Vec3A::ZERO));
    let along = Pose::along(DVec3::ZERO, inertia.centre.normalize_or(DVec3::Y));
    let pivot = Pivot {
        limits: [-BEND, BEND],
        friction: FRICTION * 9.81 * inertia.mass * length,
        ..Pivot::new(name, JointKind::Ball, along)
    };
    let (pose, surface) = (Pose::default(), Surface::default());
    Link {
        name: name.into(),
        mount: if is_jointed { Mount::Jointed(Box::new(pivot)) } else { Mount::Free },
        colliders: vec![Collider { shape, pose, surface, color: None }],
        inertia,
        ..Link::default()
    }
}

/// For a bone with no body above it, the nearest link that shares a mesh with it. Many rigs hang the
/// bones that bend the mesh on others that do not.
fn nearest(skin: &Skin, bone: usize, place: DVec3, made: &[(usize, Vec<DVec3>)]) -> Option<usize> {
    let mut shares = vec![false; skin.bones.len()];
    for mesh in skin.meshes.iter().filter(|mesh| mesh.bindings.iter().any(|it| it.0 == bone)) {
        mesh.bindings.iter().for_each(|&(other, _)| shares[other] = true);
    }
    let away =
        |link: usize| made[link].1.iter().map(|it| it.distance(place)).fold(f64::MAX, f64::min);
    (0..made.len())
        .filter(|&link| shares[made[link].0])
        .min_by(|&a, &b| away(a).total_cmp(&away(b)))
}

/// For each bone that is large enough, a hull in its axes, and the corners of that in the model's.
fn hulls(skin: &Skin, poses: &[Pose], notes: &mut Notes) -> Vec<Option<(Shape, Vec<DVec3>)>> {
    let mut clouds = vec![Vec::new(); skin.bones.len()];
    skin.meshes.iter().for_each(|mesh| share_out(skin, mesh, &mut clouds));
    let volume = |cloud: &[DVec3], bone: usize| extents(cloud, poses[bone]).element_product();
    let whole: f64 = clouds.iter().enumerate().map(|(bone, cloud)| volume(cloud, bone)).sum();
    let mut hulls = vec![None; clouds.len()];
    for (index, bone) in skin.bones.iter().enumerate().rev() {
        let corners = outermost(&clouds[index], poses[index]);
        let back = poses[index].inverse();
        let local: Vec<_> = corners.iter().map(|&it| back.point(it).as_vec3().into()).collect();
        match Shape::hull(&local) {
            Ok(hull) if volume(&corners, index) >= SMALLEST_SHARE * whole => {
                hulls[index] = Some((hull, corners));
            }
            _ if corners.is_empty() => {}
            _ => {
                notes.add("small bones move with the one above them", &bone.name);
                bone.parent.into_iter().for_each(|parent| clouds[parent].extend(&corners));
            }
        }
    }
    hulls
}

/// Gives each vertex, as the file poses it, to the bone that weighs most on it. An edge between two
/// bones gives both its middle, so that a coarse mesh leaves no gap.
fn share_out(skin: &Skin, mesh: &SkinnedMesh, clouds: &mut [Vec<DVec3>]) {
    let matrix = |&(bone, inverse): &(usize, [f32; 16])| {
        DMat4::from(skin.bones[bone].world) * Mat4::from_cols_array(&inverse).as_dmat4()
    };
    let matrices: Vec<_> = mesh.bindings.iter().map(matrix).collect();
    let posed = |vertex: usize| {
        let (joints, weights) =
            (mesh.joints[vertex].map(usize::from), Vec4::from(mesh.weights[vertex]));
        let bound = Vec3::from(mesh.positions[vertex]).extend(1.0).as_dvec4();
        let parts =
            (0..4).map(|at| (matrices[joints[at]] * bound).truncate() * f64::from(weights[at]));
        (mesh.bindings[joints[weights.max_position()]].0, parts.sum::<DVec3>())
    };
    let vertices: Vec<_> = (0..mesh.positions.len()).map(posed).collect();
    vertices.iter().for_each(|&(bone, point)| clouds[bone].push(point));
    for &[a, b, c] in &mesh.triangles {
        for [from, to] in [[a, b], [b, c], [c, a]].map(|edge| edge.map(|it| vertices[it as usize]))
        {
            if from.0 != to.0 {
                [from.0, to.0]
                    .into_iter()
                    .for_each(|bone| clouds[bone].push(from.1.midpoint(to.1)));
            }
        }
    }
}

/// The sides of the box around `cloud` on the axes of `pose`.
fn extents(cloud: &[DVec3], pose: Pose) -> DVec3 {
    let local = || cloud.iter().map(|&point| pose.rotation.conjugate() * point);
    local().reduce(DVec3::max).unwrap_or_default() - local().reduce(DVec3::min).unwrap_or_default()
}

/// The directions are spread evenly once the cloud is stretched to a cube.
fn outermost(cloud: &[DVec3], pose: Pose) -> Vec<DVec3> {
    let sides = extents(cloud, pose).max(DVec3::splat(1e-9));
    let farthest = |number: u32| {
        let height = 1.0 - (2.0 * f64::from(number) + 1.0) / f64::from(DIRECTIONS);
        let (sine, cosine) = (PI * (3.0 - 5f64.sqrt()) * f64::from(number)).libm_sin_cos();
        let ring = (1.0 - height * height).sqrt();
        let way = pose.rotation * (DVec3::new(ring * cosine, height, ring * sine) / sides);
        cloud.iter().copied().max_by(|a, b| a.dot(way).total_cmp(&b.dot(way)))
    };
    (0..DIRECTIONS).filter_map(farthest).collect()
}
