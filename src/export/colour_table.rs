//! The at most 255 colours of a GIF.
//!
//! The table only grows, and a colour never changes its entry. A table chosen afresh for each
//! frame would make all that stands still flicker, and leave nothing to skip between frames.

/// The entry that is kept for pixels which stay as they were.
pub const UNCHANGED: u8 = u8::MAX;

/// Colours are told apart by this many bits of each channel.
const BITS: usize = 6;

pub struct ColourTable {
    colours: Vec<[u8; 3]>,
    /// The entry of each cell of the colour cube, or `UNCHANGED` until a pixel falls in it.
    entries: Vec<u8>,
}

impl Default for ColourTable {
    fn default() -> Self {
        Self { colours: Vec::new(), entries: vec![UNCHANGED; 1 << (3 * BITS)] }
    }
}

impl ColourTable {
    /// The entry of each pixel. New colours are admitted in the order of how much they cover.
    pub fn index(&mut self, pixels: &[[u8; 3]]) -> Vec<u8> {
        let is_new = |pixel: &[u8; 3]| self.entries[cell(*pixel)] == UNCHANGED;
        let mut new: Vec<_> = pixels.iter().copied().filter(is_new).collect();
        new.sort_by_key(|&pixel| cell(pixel));
        let mut groups: Vec<_> = new.chunk_by(|&a, &b| cell(a) == cell(b)).collect();
        groups.sort_by_key(|group| std::cmp::Reverse(group.len()));
        for group in groups {
            let colour = group[group.len() / 2];
            self.entries[cell(colour)] = self.admit(colour);
        }
        pixels.iter().map(|&pixel| self.entries[cell(pixel)]).collect()
    }

    /// All 256 entries, as red, green and blue.
    pub fn bytes(&self) -> Vec<u8> {
        let mut bytes = self.colours.as_flattened().to_vec();
        bytes.resize(3 * 256, 0);
        bytes
    }

    fn admit(&mut self, colour: [u8; 3]) -> u8 {
        let apart = |other: &[u8; 3]| -> u32 {
            other.iter().zip(colour).map(|(&a, b)| u32::from(a.abs_diff(b)).pow(2)).sum()
        };
        // The fuller the table, the more a colour must differ, which saves room for later frames.
        let tolerance = 2.0 + 36.0 * (self.colours.len() as f32 / 255.0).powi(3);
        let is_full = self.colours.len() == usize::from(UNCHANGED);
        match self.colours.iter().map(apart).zip(0..=u8::MAX).min() {
            Some((apart, entry)) if is_full || apart as f32 <= tolerance * tolerance => entry,
            _ => {
                self.colours.push(colour);
                (self.colours.len() - 1) as u8
            }
        }
    }
}

fn cell(colour: [u8; 3]) -> usize {
    colour.into_iter().fold(0, |cell, channel| cell << BITS | usize::from(channel) >> (8 - BITS))
}
