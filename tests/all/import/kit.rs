//! What the tests of the importers share.

use glam::{DVec3, Quat};
use rockfall::import::{Model, Placement};
use rockfall::scene::{Scene, Simulation};
use rockfall::{BodyRef, JointRef, Result};
use tempfile::TempDir;

use crate::scene::kit::body;

/// A cube from −1 to 1.
pub const CUBE_OBJ: &str =
    "v -1 -1 -1\nv 1 -1 -1\nv 1 1 -1\nv -1 1 -1\nv -1 -1 1\nv 1 -1 1\nv 1 1 1
v -1 1 1\nf 4 3 2 1\nf 5 6 7 8\nf 1 2 6 5\nf 2 3 7 6\nf 3 4 8 7\nf 4 1 5 8\n";

/// A folder of these files.
pub fn folder_of(files: &[(&str, &[u8])]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, contents) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, contents).unwrap();
    }
    folder
}

/// Loads the first of these files.
pub fn load_among(files: &[(&str, &[u8])]) -> Result<Model> {
    Model::load(folder_of(files).path().join(files[0].0))
}

pub fn load(name: &str, text: &str) -> Result<Model> {
    load_among(&[(name, text.as_bytes())])
}

pub fn placed(model: &Model, placement: Placement) -> Result<Simulation> {
    let mut scene = Scene::from_model(model, &placement)?;
    scene.settings_mut().set("backend", "cpu")?;
    scene.settings_mut().threads = Some(1);
    Simulation::new(scene)
}

#[track_caller]
pub fn alone(model: &Model) -> Simulation {
    placed(model, Placement::default()).unwrap()
}

#[track_caller]
pub fn named<'a>(simulation: &'a Simulation, name: &str) -> BodyRef<'a> {
    body(simulation, simulation.find(name).unwrap())
}

#[track_caller]
pub fn joint<'a>(simulation: &'a Simulation, name: &str) -> JointRef<'a> {
    simulation.world().joint(simulation.joint_handle(name).unwrap()).unwrap()
}

/// Where a point of a body is.
pub fn point_of(body: BodyRef, point: [f64; 3]) -> [f32; 3] {
    let turned = Quat::from_array(body.rotation()).as_dquat() * DVec3::from(point);
    (DVec3::from(body.precise_position()) + turned).as_vec3().into()
}

#[track_caller]
pub fn assert_close(found: impl Into<f64>, expected: f64, within: f64) {
    let found = found.into();
    assert!((found - expected).abs() <= within, "{found} is not within {within} of {expected}");
}

/// Checks that each of `parts` is in a warning, and that there is no other warning.
#[track_caller]
pub fn assert_warnings(simulation: &Simulation, parts: &[&str]) {
    let warnings = simulation.warnings();
    let lacking = parts.iter().find(|part| !warnings.iter().any(|it| it.contains(**part)));
    let stray = warnings.iter().find(|it| !parts.iter().any(|part| it.contains(part)));
    assert_eq!((lacking, stray), (None, None), "in {warnings:#?}");
}
