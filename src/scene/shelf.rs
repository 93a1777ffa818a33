//! A scene's named shapes and mesh files. Each is built once, and then shared by all who use it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::key::without_repeats;
use super::listed_shape::{HullSpec, checked_scale, narrowed};
use super::messages::{each, map_place, quoted, unknown};
use super::shape::ShapeSpec;
#[cfg(feature = "import")]
use crate::import::{MeshFile, Model, Origin};
use crate::loader::Loader;
use crate::{Error, Result, Shape};

/// How deep named compounds may be nested.
const DEEPEST: usize = 32;
const MOST_WARNINGS: usize = 100;

/// The file's `shapes`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(transparent)]
pub(super) struct NamedShapes(
    #[serde(deserialize_with = "without_repeats")] pub(super) BTreeMap<String, ShapeSpec>,
);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Use {
    Mesh,
    Hull,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Shelf {
    /// What mesh files are named from.
    #[cfg_attr(not(feature = "import"), expect(dead_code, reason = "no file is read"))]
    folder: PathBuf,
    /// The other folders in which files are trusted.
    pub(super) loader: Loader,
    /// Set while a snapshot's shapes are read. It holds them in full, so it has no cause to name a file.
    pub(super) refuses_files: bool,
    /// Resolved, all of them.
    named: BTreeMap<String, ShapeSpec>,
    /// By name, use and the bits of the scale.
    files: BTreeMap<(String, Use, [u32; 3]), Shape>,
    warnings: BTreeSet<String>,
    /// The meshes and models that were read.
    pub(super) inputs: BTreeSet<PathBuf>,
    /// How many bits of a group the models' filters have taken.
    #[cfg(feature = "import")]
    pub(super) bits: u32,
    /// The models' skins, each with the index of its first body.
    #[cfg(feature = "import")]
    pub(super) skins: Vec<(std::sync::Arc<crate::import::Skin>, u64)>,
}

impl Shelf {
    pub(super) fn in_folder(folder: &Path, loader: &Loader) -> Self {
        Self { folder: folder.to_owned(), loader: loader.clone(), ..Self::default() }
    }

    /// Where a file that the scene names lies. It is one of the scene's inputs from then on.
    #[cfg(feature = "import")]
    fn find(&mut self, file: &str) -> Result<(PathBuf, Origin)> {
        let path = crate::import::local(&self.folder, file)
            .map_err(|why| Error::invalid(quoted(file), why))?;
        self.inputs.insert(path.clone());
        let origin = Origin::of(&path, &self.folder, &self.loader);
        Ok((path, origin))
    }

    /// Reads a model that the scene names.
    #[cfg(feature = "import")]
    pub(super) fn model(&mut self, file: &str) -> Result<Model> {
        let (path, origin) = self.find(file)?;
        Model::read(&path, origin, &self.loader)
    }

    /// A copy for a scene whose bodies are numbered afresh.
    pub(super) fn without_skins(&self) -> Self {
        Self {
            #[cfg(feature = "import")]
            skins: Vec::new(),
            ..self.clone()
        }
    }

    pub(super) fn named(&self) -> impl Iterator<Item = (&str, &ShapeSpec)> {
        self.named.iter().map(|(name, spec)| (name.as_str(), spec))
    }

    /// What was repaired, joined or left out.
    pub(super) fn warnings(&self) -> impl Iterator<Item = &str> {
        self.warnings.iter().map(String::as_str)
    }

    /// Takes more names. A compound's parts may use the others, in any order.
    pub(super) fn stock(&mut self, NamedShapes(mut pending): NamedShapes) -> Result<()> {
        if let Some(name) = pending.keys().find(|name| self.named.contains_key(*name)) {
            let problem = format!("another shape is named {}; choose a new name", quoted(name));
            return Err(Error::invalid("shapes", problem));
        }
        while let Some((name, spec)) = pending.pop_first() {
            self.define(name, spec, &mut pending, &mut Vec::new())?;
        }
        Ok(())
    }

    /// `waiting` names the compounds that this shape is a part of.
    fn define(
        &mut self,
        name: String,
        mut spec: ShapeSpec,
        pending: &mut BTreeMap<String, ShapeSpec>,
        waiting: &mut Vec<String>,
    ) -> Result<()> {
        let place = format!("shapes.{name}");
        waiting.push(name.clone());
        for used in spec.names() {
            if let ShapeSpec::Named(_) = spec {
                let problem = format!("{} is a name; give the shape itself here", quoted(used));
                return Err(Error::invalid(place, problem));
            }
            if waiting.len() > DEEPEST || waiting.iter().any(|outer| outer == used) {
                let problem =
                    format!("it holds itself, or is nested over {DEEPEST} deep; flatten it");
                return Err(Error::invalid(place, problem));
            }
            if let Some((used, part)) = pending.remove_entry(used) {
                self.define(used, part, pending, waiting)?;
            }
        }
        waiting.pop();
        let built = self.build(&mut spec, &format!("shape {}", quoted(&name)));
        let checked = built.and_then(|()| spec.to_shape()?.validate());
        checked.map_err(|error| map_place(error, |key| key.replacen("shape", &place, 1)))?;
        self.named.insert(name, spec);
        Ok(())
    }

    /// Puts the shape itself in place of a name, a list or a file.
    pub(super) fn resolve(&mut self, spec: &mut ShapeSpec) -> Result<()> {
        self.build(spec, "a shape without a name")
    }

    /// Warnings speak of it as `called`.
    fn build(&mut self, spec: &mut ShapeSpec, called: &str) -> Result<()> {
        let shape = match spec {
            ShapeSpec::Named(name) => return self.look_up(name).map(|found| *spec = found),
            ShapeSpec::Hull(hull) => match &**hull {
                HullSpec::Points(points) => self.noted(called, Shape::hull(&narrowed(points))?),
                HullSpec::File(source) => self.import(
                    &source.file,
                    Use::Hull,
                    checked_scale("shape.hull", source.scale)?,
                )?,
            },
            ShapeSpec::Mesh(mesh) => {
                let shape = mesh.build(|file, scale| self.import(file, Use::Mesh, scale))?;
                if mesh.file.is_some() { shape } else { self.noted(called, shape) }
            }
            ShapeSpec::HeightField(field) => field.build()?,
            ShapeSpec::Compound(specs) => {
                let mut parts = Vec::with_capacity(specs.len());
                each("shape.compound", specs.iter_mut().enumerate(), |part| {
                    self.build(&mut part.shape, called)?;
                    part.to_part().map(|part| parts.push(part))
                })?;
                Shape::compound(parts)?
            }
            _ => return Ok(()),
        };
        *spec = ShapeSpec::Built(shape);
        Ok(())
    }

    fn look_up(&self, name: &str) -> Result<ShapeSpec> {
        let problem = match self.named.get(name) {
            Some(shape) => return Ok(shape.clone()),
            None if self.named.is_empty() => format!(
                r#"no shape is named {}; define it under "shapes", or give one such as {{"sphere": 0.5}}"#,
                quoted(name)
            ),
            None => unknown("shape name", name, self.named.keys().map(String::as_str)),
        };
        Err(Error::invalid("shape", problem))
    }

    fn noted(&mut self, called: &str, shape: Shape) -> Shape {
        self.note(called, shape.warnings());
        shape
    }

    pub(super) fn note(&mut self, called: &str, warnings: &[String]) {
        let room = MOST_WARNINGS.saturating_sub(self.warnings.len());
        self.warnings.extend(warnings.iter().take(room).map(|text| format!("{called}: {text}")));
    }

    fn import(&mut self, file: &str, usage: Use, scale: [f32; 3]) -> Result<Shape> {
        let key = (file.to_owned(), usage, scale.map(f32::to_bits));
        if let Some(shape) = self.files.get(&key) {
            return Ok(shape.clone());
        }
        let place = if usage == Use::Mesh { "shape.mesh.file" } else { "shape.hull.file" };
        if self.refuses_files {
            let problem =
                format!("{} is a file, which a snapshot never names; save it again", quoted(file));
            return Err(Error::invalid(place, problem));
        }
        let (shape, warnings) = self
            .read(file, usage, scale)
            .map_err(|error| Error::invalid(place, error.to_string()))?;
        self.note(&quoted(file), &[&warnings, shape.warnings()].concat());
        self.files.insert(key, shape.clone());
        Ok(shape)
    }

    #[cfg(feature = "import")]
    fn read(&mut self, file: &str, usage: Use, scale: [f32; 3]) -> Result<(Shape, Vec<String>)> {
        let (path, origin) = self.find(file)?;
        let file = MeshFile::read(&path, origin, &self.loader)?;
        let shape = if usage == Use::Mesh { file.to_mesh(scale) } else { file.to_hull(scale) };
        Ok((shape?, file.warnings().to_vec()))
    }

    #[cfg(not(feature = "import"))]
    fn read(&mut self, _: &str, _: Use, _: [f32; 3]) -> Result<(Shape, Vec<String>)> {
        Err(Error::invalid("this build reads no mesh files", "turn on rockfall's import feature"))
    }
}
