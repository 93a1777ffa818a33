//! Writing each shared shape once, under a name that its users then give in its place.

use std::collections::{HashMap, HashSet};

use crate::description::format::assets::{Assets, NamedShapes};
use crate::description::format::body::BodySpec;
use crate::description::format::emitter::Emitter;
use crate::description::format::listed_shape::{HullSpec, PartSpec, widened};
use crate::description::format::shape::ShapeSpec;
use crate::description::format::timeline::Entry;
use crate::{Shape, ShapeKind};

/// Shapes are told apart by the address of their data.
pub(crate) struct ShapeTable<'a> {
    /// The names that the scene gave.
    given: HashMap<usize, &'a str>,
    taken: HashSet<&'a str>,
    /// Each holds on to its shape, so that no other can come to have its address.
    written: HashMap<usize, (String, Shape)>,
    invented: u64,
    pub(crate) shapes: NamedShapes,
}

impl<'a> ShapeTable<'a> {
    pub(crate) fn new(assets: &'a Assets) -> Self {
        let address = |(name, spec): (&'a str, &ShapeSpec)| match spec {
            ShapeSpec::Built(shape, _) => Some((shape.shared()?.0, name)),
            _ => None,
        };
        Self {
            given: assets.named().filter_map(address).collect(),
            taken: assets.named().map(|(name, _)| name).collect(),
            written: HashMap::new(),
            invented: 0,
            shapes: NamedShapes::default(),
        }
    }

    pub(crate) fn body(&mut self, mut body: BodySpec) -> BodySpec {
        self.hoist(&mut body.shape);
        body.fill.iter_mut().for_each(|fill| self.hoist(&mut fill.shape));
        body
    }

    pub(crate) fn emitter(&mut self, mut emitter: Emitter) -> Emitter {
        self.hoist(&mut emitter.body.shape);
        emitter
    }

    pub(crate) fn entry(&mut self, mut entry: Entry) -> Entry {
        entry.add = entry.add.map(|body| Box::new(self.body(*body)));
        entry.set.iter_mut().flat_map(|keys| &mut keys.shape).for_each(|shape| self.hoist(shape));
        entry
    }

    fn hoist(&mut self, spec: &mut ShapeSpec) {
        match spec {
            ShapeSpec::Built(shape, _) => *spec = self.reference(shape),
            ShapeSpec::Mix(choices) => choices.iter_mut().for_each(|it| self.hoist(&mut it.shape)),
            _ => {}
        }
    }

    /// A small shape itself, or the name of a shared one, which is entered if it is new.
    fn reference(&mut self, shape: &Shape) -> ShapeSpec {
        let Some((address, _)) = shape.shared() else { return shape.into() };
        if let Some((name, _)) = self.written.get(&address) {
            return ShapeSpec::Named(name.clone());
        }
        let (word, listed) = match shape.kind() {
            ShapeKind::Hull(hull) => {
                ("hull", ShapeSpec::Hull(HullSpec::Points(widened(hull.points())).into()))
            }
            ShapeKind::Mesh(mesh) => ("mesh", ShapeSpec::Mesh(Box::new((&**mesh).into()))),
            ShapeKind::HeightField(field) => {
                ("field", ShapeSpec::HeightField(Box::new((&**field).into())))
            }
            ShapeKind::Compound(compound) => {
                let parts = compound.parts().iter();
                let parts = parts.map(|part| PartSpec::of(part, self.reference(&part.shape)));
                ("compound", ShapeSpec::Compound(parts.collect()))
            }
            _ => return shape.into(),
        };
        let name = self.given.get(&address).map(|&name| name.to_owned());
        let name = name.unwrap_or_else(|| self.invent(word));
        self.written.insert(address, (name.clone(), shape.clone()));
        self.shapes.0.insert(name.clone(), listed);
        ShapeSpec::Named(name)
    }

    fn invent(&mut self, word: &str) -> String {
        loop {
            self.invented += 1;
            let name = format!("{word}-{}", self.invented);
            if !self.taken.contains(name.as_str()) {
                return name;
            }
        }
    }
}
