//! Scenes: the file format, the built-in ones, and running them.
//!
//! `docs/scenes.md` is the format's reference.

mod body;
mod built_in;
mod cast;
mod color;
mod diagnose;
mod drive;
mod element;
mod emitter;
mod events;
mod file;
mod force;
mod friction;
mod joint;
mod key;
mod ledger;
mod lenient;
mod listed_shape;
mod messages;
#[cfg(feature = "import")]
mod model;
mod numbers;
#[cfg(feature = "import")]
pub(crate) mod placement;
mod playback;
mod precise;
mod random;
mod read;
mod reference;
mod renumber;
mod repeat;
mod roster;
#[cfg(feature = "schema")]
mod schema;
mod script;
mod set;
mod shape;
mod shape_table;
mod shelf;
mod simulation;
mod snapshot;
mod source;
mod target;
mod timeline;
mod to_scene;
mod track;
mod write;

use std::path::Path;

pub use crate::exact::Work;
pub use crate::loader::Loader;
use crate::{Result, Settings};
use body::BodySpec;
use built_in::Layout;
#[cfg(feature = "import")]
pub(crate) use built_in::figure;
pub use built_in::{BuiltIn, Parameter, Scale, built_ins};
pub use drive::Driver;
use emitter::Emitter;
pub use events::SceneEvent;
use force::ForceSpec;
use joint::JointSpec;
#[cfg(feature = "import")]
pub(crate) use messages::unknown;
pub use reference::{Motion, Reference, TimedEvent};
use shelf::Shelf;
pub use simulation::Simulation;
pub use source::Source;
use timeline::Entry;
use track::Track;

/// The version of the scene file that this release reads and writes.
const VERSION: u64 = 1;
/// The most bodies that a scene may hold at once, whatever the memory limit.
const MOST_BODIES: u64 = 10_000_000;

/// A checked description of a world: its settings, its bodies and joints, and what happens to them later.
///
/// Grids and built-in scenes are expanded only when they are run or written, so a scene can be
/// loaded first and have its memory limit changed afterwards.
#[derive(Clone, Debug)]
pub struct Scene {
    /// The file or built-in name, for errors.
    source: Option<String>,
    settings: Settings,
    /// The file's gravity, before it was narrowed to fit the settings.
    precise_gravity: Option<[f64; 3]>,
    /// The file, if it is small enough for the exact backend, which reads it again.
    text: Option<std::sync::Arc<str>>,
    shelf: Shelf,
    origin: Origin,
}

#[derive(Clone, Debug)]
enum Origin {
    Listed(Lists),
    BuiltIn(Layout),
}

#[derive(Clone, Debug, Default)]
struct Lists {
    bodies: Vec<BodySpec>,
    joints: Vec<JointSpec>,
    forces: Vec<ForceSpec>,
    emitters: Vec<Emitter>,
    /// Sorted by time.
    timeline: Vec<Entry>,
    tracks: Vec<Track>,
}

/// The same, with the lists that can be longest made as they are read.
struct Parts<'a> {
    /// An entry with `repeat` stands for several bodies.
    bodies: Box<dyn Iterator<Item = BodySpec> + 'a>,
    joints: Box<dyn Iterator<Item = JointSpec> + 'a>,
    forces: Vec<ForceSpec>,
    emitters: Vec<Emitter>,
    timeline: Vec<Entry>,
    tracks: Vec<Track>,
}

impl Scene {
    /// Reads the text of a scene file. Mesh files are named from the working directory.
    ///
    /// ```
    /// let scene = rockfall::scene::Scene::from_json(r#"{"bodies": [{"shape": {"sphere": 1}}]}"#)?;
    /// assert_eq!(scene.settings().dt, 1.0 / 60.0);
    /// # Ok::<(), rockfall::Error>(())
    /// ```
    pub fn from_json(text: &str) -> Result<Self> {
        Loader::default().scene_from_json(text)
    }

    /// Reads a scene file, and the mesh files that it names from its own folder.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Loader::default().scene(path)
    }

    /// One of the scenes that [`built_ins`] lists.
    pub fn built_in(name: &str, scale: Scale) -> Result<Self> {
        built_in::scene(name, scale)
    }

    /// The settings, gravity and `dt` included.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The settings, to override. They are checked again when the scene is run.
    pub fn settings_mut(&mut self) -> &mut Settings {
        &mut self.settings
    }

    /// The gravity in force, with the file's own digits unless it has been overridden.
    fn gravity(&self) -> [f64; 3] {
        self.precise_gravity
            .filter(|&gravity| numbers::narrow(gravity) == self.settings.gravity)
            .unwrap_or_else(|| self.settings.gravity.map(numbers::widen))
    }
}

impl Origin {
    fn parts(&self, settings: &Settings) -> Parts<'_> {
        match self {
            Self::Listed(lists) => Parts {
                bodies: Box::new(lists.bodies.iter().cloned()),
                joints: Box::new(lists.joints.iter().cloned()),
                forces: lists.forces.clone(),
                emitters: lists.emitters.clone(),
                timeline: lists.timeline.clone(),
                tracks: lists.tracks.clone(),
            },
            Self::BuiltIn(layout) => layout.parts(settings),
        }
    }

    /// How many bodies there must be room for.
    fn count(&self) -> u64 {
        match self {
            Self::Listed(lists) => lists.bodies.iter().map(BodySpec::count).sum(),
            Self::BuiltIn(layout) => layout.count(),
        }
    }
}

impl<'a> Parts<'a> {
    fn of_bodies(bodies: impl Iterator<Item = BodySpec> + 'a) -> Self {
        Self { bodies: Box::new(bodies), ..Lists::default().into() }
    }
}

impl From<Lists> for Parts<'_> {
    fn from(Lists { bodies, joints, forces, emitters, timeline, tracks }: Lists) -> Self {
        let (bodies, joints) = (Box::new(bodies.into_iter()), Box::new(joints.into_iter()));
        Self { bodies, joints, forces, emitters, timeline, tracks }
    }
}
