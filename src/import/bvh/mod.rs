//! Motion capture in Biovision's BVH format, as a clip for the humanoid.

mod anatomy;
mod parse;
mod retarget;

use std::path::Path;

use super::{name_of, read_with, text_of};
use crate::description::built_in::figure::Clip;
use crate::description::format::Scene;
use crate::loader::Loader;
use crate::{Error, Result};
use anatomy::Anatomy;
use parse::Motion;

const NOT_HUMAN: &str =
    "its skeleton has no pair of legs and pair of arms for the humanoid to follow";

/// The frames of a BVH file.
#[derive(Clone, Debug)]
pub struct MotionFile {
    /// The path, safe to print.
    name: String,
    joints: usize,
    frames: usize,
    frame_time: f64,
    /// With the metres in one of the file's units.
    clip: Option<(Clip, f64)>,
    warnings: Vec<String>,
}

impl Loader {
    /// Reads a motion as [`MotionFile::load`] does.
    pub fn motion(&self, path: impl AsRef<Path>) -> Result<MotionFile> {
        MotionFile::read(path.as_ref(), self)
    }
}

impl MotionFile {
    /// Whether the path ends in `.bvh`, in any case.
    pub fn reads(path: impl AsRef<Path>) -> bool {
        super::extension(path.as_ref()) == "bvh"
    }

    /// Reads a file of up to 1,000 joints and 200,000 frames.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Loader::default().motion(path)
    }

    fn read(path: &Path, loader: &Loader) -> Result<Self> {
        let mut motion =
            read_with(path, super::Origin::Inside, loader, |bytes| Motion::read(&text_of(bytes)?))?;
        let mut warnings = std::mem::take(&mut motion.warnings);
        if motion.joints.iter().filter(|joint| joint.parent.is_none()).count() > 1 {
            warnings.push("only the first of its skeletons is followed".into());
        }
        let places: Vec<_> = motion.pose(0).into_iter().map(|(place, _)| place).collect();
        let anatomy = Anatomy::of(&motion.joints, &places);
        let clip = anatomy.and_then(|anatomy| retarget::clip(&motion, &anatomy, &mut warnings));
        warnings.extend(clip.is_none().then(|| NOT_HUMAN.into()));
        Ok(Self {
            name: name_of(path),
            joints: motion.joints.iter().filter(|joint| !joint.is_end).count(),
            frames: motion.frames,
            frame_time: motion.frame_time,
            clip,
            warnings,
        })
    }

    /// How many joints its skeletons have, without their end sites.
    pub fn joints(&self) -> usize {
        self.joints
    }

    /// How many whole frames it holds.
    pub fn frames(&self) -> usize {
        self.frames
    }

    /// The seconds from one frame to the next.
    pub fn frame_time(&self) -> f64 {
        self.frame_time
    }

    /// The metres that one of its units is taken for, so that its legs are as long as the humanoid's.
    /// A skeleton that the humanoid cannot follow has none.
    pub fn unit(&self) -> Option<f64> {
        self.clip.as_ref().map(|&(_, unit)| unit)
    }

    /// What was left out or guessed.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The humanoid, with tracks that take it through the frames once.
    pub fn to_scene(&self) -> Result<Scene> {
        let refusal = || Error::invalid(&self.name, format!("{NOT_HUMAN}; use a person's motion"));
        let (clip, _) = self.clip.as_ref().ok_or_else(refusal)?;
        Ok(Scene::of_clip(clip, &self.name, &self.warnings))
    }
}
