//! Outputs with a file for each frame. The files wait in a hidden folder until the run ends.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::files::Destination;
use crate::failure::Failure;

/// The most digits that a frame's number is padded to.
const MOST_DIGITS: usize = 20;

/// File names that differ by a number.
#[derive(Clone)]
pub struct Numbered {
    before: String,
    digits: usize,
    after: String,
}

impl Numbered {
    pub fn new(before: &str, digits: usize, after: &str) -> Self {
        Self { before: before.to_owned(), digits, after: after.to_owned() }
    }

    /// The names that a file name with `%d` or `%04d` stands for, if it has such a mark.
    pub fn of(path: &Path) -> Result<Option<Self>, Failure> {
        let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
        let mut marks = name.match_indices('%').filter_map(|(at, _)| {
            let rest = &name[at + 1..];
            let (width, rest) = rest.split_at(rest.find(|it: char| !it.is_ascii_digit())?);
            let digits = if width.is_empty() { 0 } else { width.parse().unwrap_or(usize::MAX) };
            Some(Self::new(&name[..at], digits, rest.strip_prefix('d')?))
        });
        let first = marks.next();
        if marks.next().is_some() || first.as_ref().is_some_and(|it| it.digits > MOST_DIGITS) {
            return Err(Failure::arguments(format!(
                "--out {}: give the frame's number once, with at most {MOST_DIGITS} digits, as in \
                 f_%04d.png",
                path.display()
            )));
        }
        Ok(first)
    }

    pub fn name(&self, number: u64) -> String {
        format!("{}{number:0digits$}{}", self.before, self.after, digits = self.digits)
    }

    fn has(&self, name: &str) -> bool {
        let number = name.strip_prefix(&self.before).and_then(|it| it.strip_suffix(&self.after));
        number.and_then(|it| it.parse().ok()).is_some_and(|number| self.name(number) == name)
    }
}

/// Where the frames of an output go.
#[derive(Clone)]
pub struct Places {
    pub folder: PathBuf,
    /// A frame has a file by each of these.
    pub names: Vec<Numbered>,
}

impl Places {
    /// Whether a frame may be written to this resolved path.
    pub fn include(&self, path: &Path) -> bool {
        let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
        path.parent() == Some(&self.folder) && self.names.iter().any(|names| names.has(name))
    }

    /// The first frame's first file.
    pub fn first(&self) -> PathBuf {
        self.folder.join(self.names[0].name(0))
    }

    /// The files there that frames may replace.
    pub fn taken(&self) -> io::Result<Vec<PathBuf>> {
        let entries = match fs::read_dir(&self.folder) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries?,
        };
        let paths = entries.map(|entry| entry.map(|entry| entry.path()));
        paths.filter(|path| path.as_ref().map_or(true, |path| self.include(path))).collect()
    }
}

/// Frames being written. Dropping it leaves their places as they were.
pub struct Series {
    destination: Destination,
    places: Places,
    waiting: TempDir,
    /// The frames that are complete.
    pub count: u64,
}

impl Series {
    pub fn new(destination: &Destination, places: Places) -> Result<Self, Failure> {
        // A folder of frames may be a link to another disk, which a rename could not reach.
        let beside = if places.folder.is_dir() { &places.folder } else { destination.folder() };
        let waiting = destination.begin_folder(beside)?;
        Ok(Self { destination: destination.clone(), places, waiting, count: 0 })
    }

    /// Adds a frame. `contents` is called for each of its files, with that file's place in the names.
    pub fn add(
        &mut self,
        mut contents: impl FnMut(usize, &mut BufWriter<File>) -> io::Result<()>,
    ) -> Result<(), Failure> {
        let written = self.places.names.iter().enumerate().try_for_each(|(part, names)| {
            let file = File::create_new(self.waiting.path().join(names.name(self.count)))?;
            let mut file = BufWriter::with_capacity(1 << 16, file);
            contents(part, &mut file)?;
            file.flush().and_then(|()| file.get_ref().sync_all())
        });
        self.count += 1;
        written.map_err(|error| self.destination.failure(&error))
    }

    pub fn commit(self) -> Result<(), Failure> {
        let Places { folder, names } = &self.places;
        let mut all = (0..self.count).flat_map(|frame| names.iter().map(move |it| it.name(frame)));
        let moved = fs::create_dir_all(folder).and_then(|()| {
            all.try_for_each(|name| fs::rename(self.waiting.path().join(&name), folder.join(&name)))
        });
        moved.map_err(|error| self.destination.failure(&error))
    }
}
