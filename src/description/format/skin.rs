//! The skeleton and meshes of an imported character, which a scene keeps beside its bodies.

use glam::{DAffine3, DMat3, DQuat, DVec3};

use super::pose::Pose;

/// A character's skeleton, and the meshes that it bends.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Skin {
    /// The file's joints and all nodes above them, each after its parent.
    pub bones: Vec<Bone>,
    /// One for each primitive.
    pub meshes: Vec<SkinnedMesh>,
}

/// A node of a skeleton.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Bone {
    /// As the file has it.
    pub name: String,
    /// An index into [`Skin::bones`].
    pub parent: Option<usize>,
    /// Along its own axes. No body changes it.
    pub scale: [f32; 3],
    /// As the file poses it: in its parent's axes, and in the model's.
    pub(crate) local: DAffine3,
    pub(crate) world: DAffine3,
    /// Which of the model's bodies is its own, and its place in that body's axes.
    pub(crate) body: Option<(u64, DAffine3)>,
}

/// Triangles that follow bones. The lists of vertices are of one length, but for those that are empty.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SkinnedMesh {
    /// The name of its node.
    pub name: String,
    /// Indices into [`Skin::bones`], each with its inverse bind matrix, column by column.
    pub bindings: Vec<(usize, [f32; 16])>,
    /// In the pose that it was bound in.
    pub positions: Vec<[f32; 3]>,
    /// It may be empty.
    pub normals: Vec<[f32; 3]>,
    /// It may be empty.
    pub texture_coordinates: Vec<[f32; 2]>,
    /// Indices into `bindings`.
    pub joints: Vec<[u16; 4]>,
    /// Each four add up to 1.
    pub weights: Vec<[f32; 4]>,
    /// Indices of vertices.
    pub triangles: Vec<[u32; 3]>,
    /// Its material's base colour, in linear red, green, blue and alpha.
    pub color: [f32; 4],
}

impl Skin {
    /// Each bone's translation and rotation in its parent, given the position and rotation of the
    /// model's bodies, by number. A bone that has no body, or has lost it, keeps its place in its
    /// parent.
    pub fn pose(
        &self,
        body: impl Fn(u64) -> Option<([f64; 3], [f32; 4])>,
    ) -> Vec<([f32; 3], [f32; 4])> {
        let mut worlds: Vec<DAffine3> = Vec::with_capacity(self.bones.len());
        let place = |bone: &Bone| {
            let above = bone.parent.map_or(DAffine3::IDENTITY, |parent| worlds[parent]);
            let carried = bone.body.and_then(|(number, within)| {
                let (position, rotation) = body(number)?;
                let rotation = DQuat::from_array(rotation.map(f64::from));
                Some(DAffine3::from_rotation_translation(rotation, position.into()) * within)
            });
            let local = carried.map_or(bone.local, |world| above.inverse() * world);
            let scale = DVec3::from(bone.scale.map(f64::from));
            let turn = local.matrix3 * DMat3::from_diagonal(scale.recip());
            let rotation = Pose::rigid_part(DAffine3::from_mat3(turn)).rotation;
            let shown =
                DAffine3::from_scale_rotation_translation(scale, rotation, local.translation);
            worlds.push(above * shown);
            (local.translation.as_vec3().into(), rotation.as_quat().into())
        };
        self.bones.iter().map(place).collect()
    }

    /// How many bodies the model has.
    pub fn bodies(&self) -> u64 {
        self.bones.iter().filter(|bone| bone.body.is_some()).count() as u64
    }
}
