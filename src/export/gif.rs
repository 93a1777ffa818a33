//! A looping GIF, in which each frame holds only the pixels that changed.

use std::io::{self, Write};

use super::colour_table::{ColourTable, UNCHANGED};
use super::files::{Destination, Draft};
use crate::failure::Failure;
use crate::render::Picture;

/// In hundredths of a second. Browsers slow down frames that ask for less.
const SHORTEST_DELAY: f64 = 2.0;

pub fn check_rate(destination: &Destination, rate: Option<f64>) -> Result<(), Failure> {
    let most = 100.0 / SHORTEST_DELAY;
    if rate.is_some_and(|rate| rate > most) {
        let problem =
            format!("a GIF plays at most {most} frames a second; lower --fps, or write an .mp4");
        return Err(destination.refusal(&problem));
    }
    Ok(())
}

pub struct Gif {
    draft: Draft,
    /// It writes to memory, which is emptied into the draft after each frame.
    encoder: gif::Encoder<Vec<u8>>,
    table: ColourTable,
    shown: Vec<u8>,
    frames: u32,
    delay: f64,
}

impl Gif {
    pub fn new(
        destination: &Destination,
        size: [u32; 2],
        frame_time: f64,
    ) -> Result<Self, Failure> {
        let encoder = gif::Encoder::new(Vec::new(), size[0] as u16, size[1] as u16, &[])
            .and_then(|mut encoder| encoder.set_repeat(gif::Repeat::Infinite).map(|()| encoder))
            .map_err(|error| destination.failure(&io::Error::other(error)))?;
        Ok(Self {
            draft: destination.begin()?,
            encoder,
            table: ColourTable::default(),
            shown: vec![UNCHANGED; (size[0] * size[1]) as usize],
            frames: 0,
            delay: (100.0 * frame_time).max(SHORTEST_DELAY),
        })
    }

    pub fn add(&mut self, picture: &Picture) -> Result<(), Failure> {
        let mut entries = self.table.index(&picture.pixels);
        for (entry, shown) in entries.iter_mut().zip(&mut self.shown) {
            if std::mem::replace(shown, *entry) == *entry {
                *entry = UNCHANGED;
            }
        }
        // Rounding the ends, and not the delay, keeps the film in time.
        let [start, end] = [0, 1].map(|more| (f64::from(self.frames + more) * self.delay).round());
        self.frames += 1;
        let frame = gif::Frame {
            width: picture.size[0] as u16,
            height: picture.size[1] as u16,
            delay: (end - start) as u16,
            dispose: gif::DisposalMethod::Keep,
            transparent: Some(UNCHANGED),
            palette: Some(self.table.bytes()),
            buffer: entries.into(),
            ..Default::default()
        };
        self.draft.append(|file| {
            self.encoder.write_frame(&frame).map_err(io::Error::other)?;
            file.write_all(&std::mem::take(self.encoder.get_mut()))
        })
    }

    pub fn finish(mut self) -> Result<(), Failure> {
        let encoder = self.encoder;
        self.draft
            .append(|file| file.write_all(&encoder.into_inner().map_err(io::Error::other)?))?;
        self.draft.commit()
    }
}
