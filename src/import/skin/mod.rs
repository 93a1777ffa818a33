//! A skinned glTF character as a rag-doll, after Kleppmann (2007): the mesh gives its bones their
//! bodies, and the bodies then move the bones.

mod ragdoll;
mod read;

use super::{Bone, Skin, SkinnedMesh};
pub(super) use ragdoll::model;
