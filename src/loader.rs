//! Opening files with more folders allowed than their own.

use std::path::{Path, PathBuf};

use crate::text::printable;
use crate::{Error, Result};

/// Opens scenes, models and meshes, and says where the files that they name may lie.
///
/// A file from a stranger must not be able to copy private data into a run's outputs. So raw data, such
/// as a glTF's buffer, comes only from the folder of the file that names it, and below, with links
/// resolved. A file that lies elsewhere is read only if it proves to be a mesh or a model, and no error
/// quotes it. [`allow_folder`](Self::allow_folder) lifts both rules for one more folder.
///
/// `Scene::load`, `Model::load` and their like use the default loader, which allows no other folder.
///
/// ```no_run
/// use rockfall::scene::{Loader, Simulation};
///
/// let loader = Loader::default().allow_folder("assets")?;
/// let simulation = Simulation::new(loader.scene("assets/levels/first.json")?)?;
/// # Ok::<(), rockfall::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Loader {
    /// Absolute, with links resolved.
    pub(crate) allowed: Vec<PathBuf>,
}

impl Loader {
    /// Lets any file name whatever lies in `folder` or below it. The folder must exist.
    pub fn allow_folder(mut self, folder: impl AsRef<Path>) -> Result<Self> {
        let name = printable(&folder.as_ref().to_string_lossy());
        match folder.as_ref().canonicalize() {
            Ok(real) if real.is_dir() => self.allowed.push(real),
            Ok(_) => return Err(Error::invalid(name, "this is not a folder; name one that is")),
            Err(source) => return Err(Error::Io { path: name, source }),
        }
        Ok(self)
    }
}
