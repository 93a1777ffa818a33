//! Output files that appear whole or not at all, and never replace an input.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use tempfile::{TempDir, TempPath};

use super::series::Places;
use crate::failure::Failure;

/// As many links in a row as Linux follows.
const MOST_LINKS: usize = 40;

/// Every temporary file and folder made so far, for an exit that runs no destructors.
static TEMPORARY: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn temporary_paths() -> MutexGuard<'static, Vec<PathBuf>> {
    TEMPORARY.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Removes the temporary files of all unfinished outputs, for an exit that runs no destructors.
pub fn discard_unfinished() {
    for path in temporary_paths().iter() {
        // Those that were finished have another name by now.
        let _ = fs::remove_file(path);
        // A frame that is begun meanwhile makes the first try fail.
        let _ = fs::remove_dir_all(path).or_else(|_| fs::remove_dir_all(path));
    }
}

/// The path's extension in lower case, or nothing.
pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// The files that one command reads and writes.
pub struct Claims<'a> {
    input: Option<&'a Path>,
    taken: Vec<Destination>,
    /// The labels of the outputs that have a file for each frame, and where those go.
    series: Vec<(String, Places)>,
}

impl<'a> Claims<'a> {
    pub fn new(input: Option<&'a Path>) -> Self {
        Self { input, taken: Vec::new(), series: Vec::new() }
    }

    /// Checks that `path` can be written, and is neither the input nor another output.
    pub fn claim(&mut self, flag: &str, path: &Path) -> Result<Destination, Failure> {
        let label = format!("{flag} {}", path.display());
        let refuse = |problem: &str| Err(Failure::arguments(format!("{label}: {problem}")));
        let target = match resolve(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                return refuse("its folder does not exist; create the folder first");
            }
            resolved => resolved.map_err(|error| Failure::io(&label, &error))?,
        };
        if let Some(problem) =
            fs::metadata(&target).ok().and_then(|it| self.objection(&target, &it))
        {
            return refuse(problem);
        }
        let files = self.taken.iter().filter(|other| other.target == target).map(|it| &it.label);
        let frames = self.series.iter().filter(|(_, places)| places.include(&target));
        if let Some(other) = files.chain(frames.map(|(label, _)| label)).next() {
            return refuse(&format!("{other} writes the same file; choose another name"));
        }
        let destination = Destination { label, path: path.to_owned(), target };
        // Only a real attempt tells whether the folder takes new files.
        destination.begin()?;
        self.taken.push(destination.clone());
        Ok(destination)
    }

    /// Checks likewise the places of the frames that go with `destination`.
    pub fn claim_frames(
        &mut self,
        destination: &Destination,
        places: &Places,
    ) -> Result<(), Failure> {
        let refuse = |path: &Path, problem: &str| {
            Err(destination.refusal(&format!("its frames need {}, but {problem}", path.display())))
        };
        if places.folder.symlink_metadata().is_ok() && !places.folder.is_dir() {
            return refuse(&places.folder, "it exists and is not a folder; choose another name");
        }
        for path in places.taken().map_err(|error| destination.failure(&error))? {
            // A rename would replace a link itself, and not write where that leads.
            if let Some(problem) =
                path.symlink_metadata().ok().and_then(|it| self.objection(&path, &it))
            {
                return refuse(&path, problem);
            }
        }
        if let Some(other) = self.taken.iter().find(|other| places.include(&other.target)) {
            return refuse(&other.path, "another output writes that; choose another name");
        }
        if let Some((other, _)) =
            self.series.iter().find(|(_, other)| other.include(&places.first()))
        {
            return refuse(&places.first(), &format!("{other} writes that; choose another name"));
        }
        self.series.push((destination.label.clone(), places.clone()));
        Ok(())
    }

    /// Why a file that exists must not be replaced.
    fn objection(&self, path: &Path, existing: &fs::Metadata) -> Option<&'static str> {
        if !existing.is_file() {
            Some("it exists and is not an ordinary file; choose another name")
        } else if self.input.is_some_and(|input| is_same_file(input, path)) {
            Some("it is the input, which is never replaced; choose another name")
        } else if existing.permissions().readonly() {
            Some("it is read-only; choose another name, or make it writable")
        } else {
            None
        }
    }
}

fn is_same_file(input: &Path, target: &Path) -> bool {
    // The comparison opens both, and opening a named pipe would take its writer from the reader.
    input.is_file() && same_file::is_same_file(input, target).unwrap_or(false)
}

/// The real path that writing to `path` would reach, whether or not the file exists yet.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..MOST_LINKS {
        let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else {
            return Err(io::Error::other("it names no file"));
        };
        let folder = folder.canonicalize()?;
        let file = folder.join(name);
        match fs::read_link(&file) {
            Ok(link) => path = folder.join(link),
            Err(_) => {
                return match fs::metadata(&file) {
                    Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
                    _ => Ok(file),
                };
            }
        }
    }
    Err(io::Error::other("its symbolic links form a loop; choose another name"))
}

/// A checked place for a file that is to appear whole or not at all.
#[derive(Clone)]
pub struct Destination {
    label: String,
    /// As the user gave it.
    pub path: PathBuf,
    target: PathBuf,
}

impl Destination {
    /// Checks that `path` can be written, and is not `input`. Errors name it by `flag`.
    pub fn new(flag: &str, path: &Path, input: Option<&Path>) -> Result<Self, Failure> {
        Claims::new(input).claim(flag, path)
    }

    /// Refuses to replace a mesh or a model that the scene was made from.
    pub(crate) fn spare<'a>(
        &self,
        mut inputs: impl Iterator<Item = &'a Path>,
    ) -> Result<(), Failure> {
        if inputs.any(|input| is_same_file(input, &self.target)) {
            let problem = "the scene is made from it, so it is never replaced; choose another name";
            return Err(self.refusal(problem));
        }
        Ok(())
    }

    /// Starts the file under a temporary name in its folder, from which a rename is atomic.
    pub(super) fn begin(&self) -> Result<Draft, Failure> {
        let made = partial()
            // Opened by hand for the permissions of any new file: tempfile's are private.
            .make_in(self.folder(), |path| File::create_new(path));
        let (file, temporary) = made.map_err(|error| self.failure(&error))?.into_parts();
        temporary_paths().push(temporary.to_path_buf());
        if let Ok(replaced) = fs::metadata(&self.target) {
            // Some file systems keep no permissions, and the contents matter more.
            let _ = file.set_permissions(replaced.permissions());
        }
        let writer = BufWriter::with_capacity(1 << 16, file);
        Ok(Draft { destination: self.clone(), writer, temporary, failure: None })
    }

    /// Makes a temporary folder in `parent`, for the frames that go with the file.
    pub(super) fn begin_folder(&self, parent: &Path) -> Result<TempDir, Failure> {
        let folder = partial().tempdir_in(parent).map_err(|error| self.failure(&error))?;
        temporary_paths().push(folder.path().to_owned());
        Ok(folder)
    }

    /// Writes the whole file in one go.
    pub fn write(
        &self,
        contents: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
    ) -> Result<(), Failure> {
        let mut draft = self.begin()?;
        draft.append(contents)?;
        draft.commit()
    }

    /// A file without a name beside the output, where there is room if there is for that.
    pub(super) fn scratch(&self) -> io::Result<File> {
        tempfile::tempfile_in(self.folder())
    }

    pub(super) fn folder(&self) -> &Path {
        self.target.parent().expect("a resolved path has a folder")
    }

    pub(super) fn failure(&self, error: &io::Error) -> Failure {
        Failure::io(&self.label, error)
    }

    pub(super) fn refusal(&self, problem: &str) -> Failure {
        Failure::arguments(format!("{}: {problem}", self.label))
    }
}

fn partial() -> tempfile::Builder<'static, 'static> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(".rockfall-").suffix(".partial");
    builder
}

/// An output being written. Dropping it leaves the destination as it was.
pub struct Draft {
    pub destination: Destination,
    writer: BufWriter<File>,
    temporary: TempPath,
    failure: Option<Failure>,
}

impl Draft {
    /// Adds to the file. After one failure it has a hole, and can never be committed.
    pub fn append(
        &mut self,
        contents: impl FnOnce(&mut BufWriter<File>) -> io::Result<()>,
    ) -> Result<(), Failure> {
        if self.failure.is_none() {
            self.failure = contents(&mut self.writer).err().map(|e| self.destination.failure(&e));
        }
        self.failure.clone().map_or(Ok(()), Err)
    }

    /// Where the file grows, for another program to write it. The path is absolute.
    pub fn temporary_path(&self) -> &Path {
        &self.temporary
    }

    pub fn commit(mut self) -> Result<(), Failure> {
        self.append(|writer| writer.flush().and_then(|()| writer.get_ref().sync_all()))?;
        drop(self.writer);
        let renamed = self.temporary.persist(&self.destination.target);
        renamed.map_err(|refusal| self.destination.failure(&refusal.error))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_draft_with_a_failed_write_leaves_the_old_file() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out.csv");
        fs::write(&path, "old").unwrap();
        let mut draft = Claims::new(None).claim("--out", &path).unwrap().begin().unwrap();
        draft.append(|file| file.write_all(b"new")).unwrap();
        assert!(draft.append(|_| Err(io::ErrorKind::StorageFull.into())).is_err());
        assert_eq!(draft.commit().unwrap_err().kind, "io");
        assert_eq!(fs::read_to_string(&path).unwrap(), "old");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}
