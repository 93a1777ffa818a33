//! Sends the device the fields and the bodies' profiles, whenever they change.
//!
//! wgsl/resident/fields.wgsl gives the layout of the table of fields.

use bytemuck::{Pod, Zeroable};
use glam::{Vec3A, Vec4};

use super::Resident;
use super::header::FARTHEST;
use super::records::to_fixed;
use super::tables::Room;
use super::upload::all;
use crate::error::Result;
use crate::fields::{FieldKind, Profile, Profiles, Source, Sources};
use crate::slots::runs;

type Word = [u32; 4];

const HEADER: usize = 2;
const SOURCE_WORDS: usize = 7;

/// A profile, and room for what the kernels set aside of the body's `Dynamics`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Exposure {
    profile: [Word; size_of::<Profile>() / 16],
    set_aside: [Word; 2],
}

/// What the device has been sent since it was given the world.
#[derive(Default)]
pub(super) struct SentFields {
    /// Whether any field acts in every step.
    pub are_steady: bool,
    /// The version of the sources, and the generation of the profiles.
    version: Option<u64>,
    generation: Option<u64>,
    triangles: usize,
}

fn word(vector: Vec3A, last: u32) -> Word {
    [vector.x.to_bits(), vector.y.to_bits(), vector.z.to_bits(), last]
}

impl Resident {
    /// Sends what has changed, and has the sources that act `once` do so. `clock` has the world's
    /// counts of steps and of ticks.
    pub fn send_fields(
        &mut self,
        sources: &Sources,
        profiles: &mut Profiles,
        once: &[Source],
        clock: [u32; 2],
    ) -> Result<()> {
        self.fields.are_steady = !sources.list.is_empty();
        if !self.fields.are_steady && once.is_empty() {
            return Ok(());
        }
        if sources.list.iter().chain(once).any(|it| it.origin.abs().max_element() > FARTHEST) {
            return Err(Self::too_far("a field", None));
        }
        let watch = self.gpu.watch();
        let sent = self
            .send_profiles(profiles)
            .and_then(|()| self.send_sources(sources, profiles, once, clock));
        watch.end(sent.and_then(|()| match once.is_empty() {
            true => Ok(()),
            false => self.run("stir_by_fields", self.plan.slots as usize, 0),
        }))
    }

    fn send_profiles(&mut self, profiles: &mut Profiles) -> Result<()> {
        self.make_room(Room { exposed: self.tables.room.bodies, ..Room::default() })?;
        let slots = self.plan.slots;
        let changed: Vec<_> = match self.fields.generation == Some(profiles.generation) {
            true => runs(profiles.unsent.iter().filter(|&slot| slot < slots), 0).collect(),
            false => {
                (self.fields.version, self.fields.triangles) = (None, 0);
                all(slots as usize).into()
            }
        };
        self.tables.exposures.write(&self.gpu, changed, |slot| Exposure {
            profile: bytemuck::cast(profiles.of_bodies[slot as usize]),
            set_aside: Default::default(),
        })?;
        profiles.unsent.clear();
        self.fields.generation = Some(profiles.generation);
        Ok(())
    }

    fn send_sources(
        &mut self,
        sources: &Sources,
        profiles: &Profiles,
        once: &[Source],
        [steps, ticks]: [u32; 2],
    ) -> Result<()> {
        let sent = self.fields.triangles;
        let count = if sources.has(FieldKind::Water) { profiles.triangles.len() } else { sent };
        if self.fields.version == Some(sources.version) && count == sent && once.is_empty() {
            return Ok(());
        }
        let corners = profiles.triangles[sent..count].as_flattened().iter();
        let mut words: Vec<_> = corners.map(|&corner| word(corner, 0)).collect();
        let (start, first) = (HEADER + 3 * sent, HEADER + 3 * count);
        let listed = [&sources.list, once].map(<[Source]>::len);
        let mut waves = Vec::new();
        for source in sources.list.iter().chain(once) {
            let (whole, fraction) = to_fixed(source.origin);
            let first_wave = first + SOURCE_WORDS * (listed[0] + listed[1]) + waves.len();
            words.extend([
                [source.kind as u32, source.mask, first_wave as u32, 0],
                [whole[0] as u32, whole[1] as u32, whole[2] as u32, 0],
                [fraction[0], fraction[1], fraction[2], 0],
                word(source.region[0], 0),
                word(source.region[1], 0),
                word(source.vector, 0),
                bytemuck::cast(Vec4::from(source.numbers)),
            ]);
            for wave in source.waves.iter().flat_map(|it| &it.all) {
                waves.extend([
                    word(wave.direction, wave.phase_at(ticks)),
                    word(wave.amplitude, wave.rate),
                ]);
            }
        }
        words.append(&mut waves);
        let header = [
            [first as u32, listed[0] as u32, listed[1] as u32, self.status.steps],
            word(sources.up, steps.wrapping_sub(self.status.steps)),
        ];
        let end = start + words.len();
        self.make_room(Room { fields: end, ..Room::default() })?;
        self.tables.fields.write(&self.gpu, [0..HEADER, start..end], |at| match at as usize {
            at @ ..HEADER => header[at],
            at => words[at - start],
        })?;
        (self.fields.version, self.fields.triangles) = (Some(sources.version), count);
        Ok(())
    }
}
