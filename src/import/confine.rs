//! Which files a file may read through the names in it. [`Loader`] states the rule.

use std::path::Path;

use super::{Refusal, locate, problem_of, quoted, read_with};
use crate::loader::Loader;

const ALLOW: &str = "allow its folder with --allow-folder, or Loader::allow_folder";

/// Where a file lies, for the file that names it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Origin {
    /// The user named or supplied it, or it lies in the naming file's folder or in an allowed one.
    #[default]
    Inside,
    /// It may be anything of the user's, so it must prove its format, and is never quoted.
    Outside,
}

impl Origin {
    /// Where `file` lies for a file in `folder`. A path whose links cannot be resolved is outside.
    pub(crate) fn of(file: &Path, folder: &Path, loader: &Loader) -> Self {
        if loader.resolves(file).is_some() {
            return Self::Inside;
        }
        let Ok(real) = file.canonicalize() else { return Self::Outside };
        let own = folder.join(".").canonicalize();
        match own.iter().chain(&loader.allowed).any(|folder| real.starts_with(folder)) {
            true => Self::Inside,
            false => Self::Outside,
        }
    }

    /// What may be said of a fault in the file. A parser's own words may quote what it found.
    pub(super) fn tell(self, problem: &str) -> Refusal {
        match self {
            Self::Inside => problem.into(),
            Self::Outside => format!(
                "it is malformed or of another format, and lies outside the folder of the file that \
                 names it; to see why, {ALLOW}"
            ),
        }
    }
}

/// The bytes of the file that `name` gives from `folder`, for a format in which any bytes are valid.
pub(super) fn raw_data(folder: &Path, name: &str, loader: &Loader) -> Result<Vec<u8>, Refusal> {
    let path = locate::local(&folder.join("."), name)?;
    // A missing file is judged by its folder, so that the refusal does not tell what exists outside.
    let exists = |path: &&Path| loader.resolves(path).is_some() || path.symlink_metadata().is_ok();
    let nearest = path.ancestors().find(exists).unwrap_or(&path);
    if Origin::of(nearest, folder, loader) == Origin::Outside {
        let name = quoted(name);
        return Err(format!("{name} lies outside this file's folder; move it there, or {ALLOW}"));
    }
    read_with(&path, Origin::Inside, loader, Ok)
        .map_err(|error| format!("{}: {}", quoted(name), problem_of(error)))
}
