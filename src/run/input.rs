//! The scene that a command works on.

use crate::failure::Failure;
use crate::scene::{Loader, Scale, Scene, Source};
use crate::{Result, Settings};

/// Changes a scene's settings before it starts.
pub type Adjust = Box<dyn Fn(&mut Settings) -> Result<()> + Send + Sync>;

/// The scene that a command works on. Make one from a name or from a [`Scene`], with `into`.
#[non_exhaustive]
pub struct Input {
    /// A built-in scene, a scene file, a snapshot or a model. The report gives this name.
    pub source: String,
    /// The size of a built-in scene.
    pub scale: Scale,
    /// Parameters of a built-in scene. Of two with one name, the later counts.
    pub parameters: Vec<(String, f64)>,
    /// Which folders the scene may read.
    pub loader: Loader,
    /// Overrides the scene's settings.
    pub adjust: Adjust,
    /// A scene that is in memory already, in place of what `source` names.
    scene: Option<Box<Scene>>,
}

impl From<&str> for Input {
    fn from(source: &str) -> Self {
        let (scale, loader, adjust) =
            (Scale::Default, Loader::default(), Box::new(|_: &mut _| Ok(())));
        Self { source: source.into(), scale, parameters: Vec::new(), loader, adjust, scene: None }
    }
}

impl From<Scene> for Input {
    fn from(scene: Scene) -> Self {
        Self { scene: Some(scene.into()), .."scene".into() }
    }
}

impl Input {
    /// Reads the scene, or resumes the snapshot.
    pub fn open(&self) -> Result<Source, Failure> {
        self.open_with(&self.adjust)
    }

    pub(super) fn open_with(
        &self,
        adjust: &dyn Fn(&mut Settings) -> Result<()>,
    ) -> Result<Source, Failure> {
        let mut opened = match self.scene.clone() {
            Some(mut scene) => adjust(scene.settings_mut()).map(|()| Source::Scene(scene))?,
            None => self.loader.open(&self.source, self.scale, adjust)?,
        };
        let parameters: Vec<_> = self.parameters.iter().map(|it| (it.0.as_str(), it.1)).collect();
        if let Source::Scene(scene) = &mut opened {
            scene.set_parameters(&parameters)?;
        } else if let Some((name, _)) = parameters.first() {
            let problem = format!("a snapshot has no {name:?} to set; its bodies are made already");
            return Err(Failure::arguments(format!("{}: {problem}", self.source)));
        }
        Ok(opened)
    }
}
