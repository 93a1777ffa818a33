//! The user's own scenes, which are timed at their own size and settings.

use std::path::Path;

use super::Bench;
use crate::Solver;
use crate::export::Destination;
use crate::failure::Failure;
use crate::scene::{Scale, built_ins};

/// Whether a scene's name is that of a file, by the rule of `run`.
pub fn is_file(scene: &str) -> bool {
    built_ins().iter().all(|it| it.name != scene)
        && (scene.contains(['.', '/', '\\']) || Path::new(scene).exists())
}

pub struct SceneFile {
    pub name: String,
    pub solver: Solver,
    /// Of its bytes, which tells a baseline that the scene is no longer the same.
    pub hash: String,
}

impl SceneFile {
    /// Opens it once, so that a bad file is refused before any timing, and `out` cannot replace it.
    pub fn check(name: &str, bench: &Bench, out: Option<&Destination>) -> Result<Self, Failure> {
        let path = Path::new(name);
        let unreadable = |error| Failure::io(name, &error);
        let is_asked_for = bench.scenes.iter().any(|scene| scene == name);
        let here = Path::new(".").canonicalize().map_err(unreadable)?;
        if !is_asked_for && !path.canonicalize().is_ok_and(|path| path.starts_with(here)) {
            let problem = "the baseline has this scene, but it is not in the working folder; run \
                where the baseline was recorded, or name the scene in --scenes";
            return Err(Failure::input(name, problem));
        }
        if !path.metadata().map_err(unreadable)?.is_file() {
            return Err(Failure::input(
                name,
                "it is read for each run, so it must be an ordinary file",
            ));
        }
        let simulation = bench.loader.open(name, Scale::Default, |_| Ok(()))?.into_simulation()?;
        out.map(|out| out.spare(simulation.input_files().chain([path]))).transpose()?;
        let hash = xxhash_rust::xxh3::xxh3_64(&std::fs::read(path).map_err(unreadable)?);
        let solver = simulation.world().settings().solver;
        Ok(Self { name: name.to_owned(), solver, hash: format!("{hash:016x}") })
    }
}
