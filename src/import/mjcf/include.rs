//! Puts the contents of included files in the place of each `include`.

use std::path::{Path, PathBuf};

use crate::import::xml::{self, Element, Included};
use crate::import::{LARGEST_FILE, Origin, Refusal, locate, problem_of, quoted, read_with};
use crate::loader::Loader;

const MOST_INCLUDES: usize = 1000;

struct Expansion<'a> {
    /// The folder of the main file.
    folder: &'a Path,
    loader: &'a Loader,
    /// The files that are being read, each included by the one before.
    open: Vec<PathBuf>,
    includes: usize,
    elements: usize,
    bytes: u64,
}

pub(super) fn expand(root: &mut Element, path: &Path, loader: &Loader) -> Result<(), Refusal> {
    let (folder, open) =
        (path.parent().unwrap_or(path), loader.real_path(path).into_iter().collect());
    Expansion { folder, loader, open, includes: 0, elements: 0, bytes: 0 }.within(root, 1)
}

fn past_limits() -> Refusal {
    format!("it is past the limit of {MOST_INCLUDES} includes, or of 1 GiB in them; use fewer")
}

impl Expansion<'_> {
    fn within(&mut self, parent: &mut Element, depth: usize) -> Result<(), Refusal> {
        self.elements += parent.children.len();
        if depth > xml::DEEPEST {
            return Err(parent.refuse(xml::too_deep()));
        }
        if self.elements > xml::MOST_ELEMENTS {
            return Err(parent.refuse(xml::too_many()));
        }
        for mut child in std::mem::take(&mut parent.children) {
            if child.tag == "include" {
                let mut included = self.open(&child)?;
                self.within(&mut included, depth + 1)?;
                self.open.pop();
                parent.children.append(&mut included.children);
            } else {
                self.within(&mut child, depth + 1)?;
                parent.children.push(child);
            }
        }
        Ok(())
    }

    /// The file is named from the main one's folder, or else from the includer's.
    fn open(&mut self, include: &Element) -> Result<Element, Refusal> {
        let name = include.require("file")?;
        let refuse = |problem: &str| include.refuse(format!("{}: {problem}", quoted(name)));
        let [first, second] = [self.folder, include.folder().unwrap_or(self.folder)]
            .map(|folder| locate::local(folder, name).map_err(|why| refuse(&why)));
        let [first, second] = [first?, second?].map(|path| self.loader.real_path(&path));
        let path =
            first.ok().filter(|path| self.loader.resolves(path) != Some(false)).map_or(second, Ok);
        let path = path.map_err(|error| refuse(&error.to_string()))?;
        if self.open.contains(&path) {
            return Err(refuse("the file includes itself, directly or through others; remove one"));
        }
        self.includes += 1;
        if self.includes > MOST_INCLUDES {
            return Err(refuse(&past_limits()));
        }
        let origin = Origin::of(&path, self.folder, self.loader);
        let root = read_with(&path, origin, self.loader, |bytes| {
            self.bytes += bytes.len() as u64;
            if self.bytes > LARGEST_FILE {
                return Err(past_limits());
            }
            let root = xml::parse(bytes, Some(Included { path: path.clone(), origin }.into()))?;
            match origin == Origin::Inside || super::ROOTS.contains(&root.tag.as_str()) {
                true => Ok(root),
                false => Err("this is no MJCF".into()),
            }
        });
        self.open.push(path);
        // The resolved path would tell where a link leads, so the file goes by the name it was given.
        root.map_err(|error| refuse(&problem_of(error)))
    }
}
