//! Counts the memory of the shapes that bodies share, each once.

use std::collections::HashMap;

use crate::geometry::{Shape, ShapeKind};

#[derive(Default)]
pub(crate) struct SharedShapes {
    /// By address, the bodies and compounds that hold each.
    holders: HashMap<usize, u32>,
    bytes: usize,
}

impl SharedShapes {
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    pub fn hold(&mut self, shape: &Shape) {
        let Some((address, bytes)) = shape.shared() else { return };
        let holders = self.holders.entry(address).or_default();
        *holders += 1;
        if *holders == 1 {
            self.bytes += bytes;
            parts_of(shape).for_each(|part| self.hold(part));
        }
    }

    pub fn release(&mut self, shape: &Shape) {
        let Some((address, bytes)) = shape.shared() else { return };
        let Some(holders) = self.holders.get_mut(&address) else { return };
        *holders -= 1;
        if *holders == 0 {
            self.holders.remove(&address);
            self.bytes -= bytes;
            parts_of(shape).for_each(|part| self.release(part));
        }
    }

    /// The bytes that would be held with these shapes too.
    pub fn bytes_with<'a>(&mut self, shapes: impl Iterator<Item = &'a Shape> + Clone) -> usize {
        shapes.clone().for_each(|shape| self.hold(shape));
        let bytes = self.bytes;
        shapes.for_each(|shape| self.release(shape));
        bytes
    }
}

fn parts_of(shape: &Shape) -> impl Iterator<Item = &Shape> {
    let parts = match shape.kind() {
        ShapeKind::Compound(compound) => compound.parts(),
        _ => &[],
    };
    parts.iter().map(|part| &part.shape)
}
