//! Models and meshes from other programs' files.

#[cfg(feature = "cli")]
mod folders;
mod gltf;
mod kit;
mod mjcf;
mod urdf;
