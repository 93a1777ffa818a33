//! Key frames, which come step by step and are stored body by body. They wait on disk between.

use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};

use bytemuck::{Pod, Zeroable, bytes_of, cast_slice, cast_slice_mut};

/// How many keys are sorted in memory at once.
const BATCH: usize = 1 << 19;

/// The floats of a key's time, position and rotation. A track stores each part in a row.
pub const PARTS: [std::ops::Range<usize>; 3] = [0..1, 1..4, 4..8];
pub const KEY_BYTES: u64 = 32;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Key {
    track: u32,
    numbers: [f32; 8],
}

pub struct Keys {
    spool: BufWriter<File>,
    /// How many each track has.
    pub counts: Vec<u64>,
    pub total: u64,
}

impl Keys {
    pub fn new(spool: File) -> Self {
        Self { spool: BufWriter::new(spool), counts: Vec::new(), total: 0 }
    }

    pub fn add(&mut self, track: usize, time: f32, pose: [f32; 7]) -> io::Result<()> {
        let mut numbers = [time; 8];
        numbers[1..].copy_from_slice(&pose);
        self.counts[track] += 1;
        self.total += 1;
        self.spool.write_all(bytes_of(&Key { track: track as u32, numbers }))
    }

    /// Where a part of a track of `count` keys lies in that track.
    pub fn offset(part: usize, count: u64) -> u64 {
        4 * PARTS[part].start as u64 * count
    }

    /// Writes the tracks one after the other, from where `file` stands.
    pub fn write_tracks(self, file: &mut (impl Write + Seek)) -> io::Result<()> {
        let mut spool = self.spool.into_inner()?;
        spool.rewind()?;
        let mut end = file.stream_position()?;
        let mut reserve = |count: &u64| {
            end += KEY_BYTES * count;
            end - KEY_BYTES * count
        };
        let starts: Vec<u64> = self.counts.iter().map(&mut reserve).collect();
        let (mut written, mut batch) = (vec![0; starts.len()], Vec::new());
        for first in (0..self.total).step_by(BATCH) {
            batch.resize(BATCH.min((self.total - first) as usize), Key::zeroed());
            spool.read_exact(cast_slice_mut(&mut batch))?;
            batch.sort_by_key(|key| key.track);
            for keys in batch.chunk_by(|a, b| a.track == b.track) {
                let track = keys[0].track as usize;
                for (part, floats) in PARTS.into_iter().enumerate() {
                    let start = starts[track] + Self::offset(part, self.counts[track]);
                    file.seek(SeekFrom::Start(start + 4 * floats.len() as u64 * written[track]))?;
                    for key in keys {
                        file.write_all(cast_slice(&key.numbers[floats.clone()]))?;
                    }
                }
                written[track] += keys.len() as u64;
            }
        }
        Ok(())
    }
}
