//! Adding and changing fields, and having them act on the host's bodies.

use glam::Vec3A;
use serde::{Deserialize, Serialize};

use super::{Edit, World};
use crate::bodies::{FieldPush, Horizon, TICKS, level_of, stride};
use crate::error::{Error, Result};
use crate::fields::{Conditions, Field, FieldKind, FieldList, Profile, Profiles};
use crate::fields::{Source, Sources, push_on};
use crate::handles::{BodyHandle, FieldHandle};
use crate::settings::Backend;
use crate::tuning::{DIVISION_FALL, FEWEST_SUBSTEPS, GUST_STEPS, MOST_HURRY, MOST_SPLASH};

const BODIES_PER_TASK: usize = 512;
/// After more changes than this between two steps, every body is woken.
const MOST_CHANGES: usize = 256;

/// What a snapshot keeps.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Described {
    pub list: FieldList,
    /// The fields that have come, gone or changed since the last step, which wake what they reach.
    changed: Vec<Field>,
}

impl Described {
    pub fn checked(self) -> Result<Self> {
        self.changed.iter().try_for_each(Field::validate)?;
        Ok(Self { list: self.list.checked()?, ..self })
    }
}

#[derive(Default)]
pub(super) struct Fields {
    pub described: Described,
    pub sources: Sources,
    pub profiles: Profiles,
    findings: Vec<Findings>,
}

/// What one task found out about its bodies.
#[derive(Default)]
struct Findings {
    hurried: Vec<(u32, u8)>,
    afloat: Vec<u32>,
    gusted: Vec<u32>,
}

impl World {
    /// Adds a field, which wakes the bodies in its reach.
    pub fn add_field(&mut self, field: Field) -> Result<FieldHandle> {
        let index = self.fields.described.list.count();
        self.put_field(index, field).map(|()| FieldHandle { slot: index, generation: 0 })
    }

    /// Puts another field in the place of one. Turn a blast on again to have it strike again.
    pub fn set_field(&mut self, handle: FieldHandle, field: Field) -> Result<()> {
        if *self.field(handle)? == field { Ok(()) } else { self.put_field(handle.slot, field) }
    }

    /// Removes a field, and wakes the bodies in its reach.
    pub fn remove_field(&mut self, handle: FieldHandle) -> Result<()> {
        self.field(handle)?;
        let old = self.fields.described.list.remove(handle.slot);
        self.note_field(old.filter(|it| it.kind() != FieldKind::Blast));
        Ok(())
    }

    /// A field as it is now.
    pub fn field(&self, handle: FieldHandle) -> Result<&Field> {
        let field = self.fields.described.list.get(handle.slot).filter(|_| handle.generation == 0);
        field.ok_or(Error::StaleField(handle))
    }

    /// Every field, in the order of adding. A handle's bits are the field's index in a scene.
    pub fn fields(&self) -> impl Iterator<Item = (FieldHandle, &Field)> {
        self.field_list().iter().map(|(slot, field)| (FieldHandle { slot, generation: 0 }, field))
    }

    pub(crate) fn field_list(&self) -> &FieldList {
        &self.fields.described.list
    }

    fn put_field(&mut self, index: u32, field: Field) -> Result<()> {
        let old = self.fields.described.list.put(index, field.clone())?;
        self.note_field(old.filter(|it| it.kind() != FieldKind::Blast));
        self.note_field(Some(field));
        Ok(())
    }

    fn note_field(&mut self, field: Option<Field>) {
        let Some(field) = field.filter(Field::is_enabled) else { return };
        let changed = &mut self.fields.described.changed;
        if changed.len() >= MOST_CHANGES {
            *changed = vec![Field::air()];
        }
        changed.push(field);
        self.fields.sources.outdate();
    }

    /// The ticks since `dt` last changed, at this `tick` of the coming step. The count wraps round.
    pub(super) fn ticks_at(&self, tick: u16) -> u32 {
        (self.since_dt_changed().1 as u32).wrapping_mul(TICKS.into()).wrapping_add(tick.into())
    }

    /// The blasts of the coming step. A blast that has yet to act is always among the changes.
    pub(super) fn blasts(&self) -> Vec<Source> {
        let Described { list, changed } = &self.fields.described;
        let listed = list.iter().map(|(_, field)| field).take_while(|_| !changed.is_empty());
        let blasts = listed.filter(|field| field.kind() == FieldKind::Blast && field.is_enabled());
        blasts.map(|blast| Source::new(blast, Vec3A::Y, [0.0; 2])).collect()
    }

    /// Brings what steps read of the fields up to date. Returns what acts once in the coming step:
    /// the blasts, and the fields whose change wakes bodies.
    pub(super) fn tend_fields(&mut self) -> Vec<Source> {
        if self.field_list().count() == 0 {
            return Vec::new();
        }
        let (clock, mut once) = ([self.since_dt_changed().0, self.settings.dt], self.blasts());
        let Fields { described: Described { list, changed }, sources, .. } = &mut self.fields;
        sources.refresh(list, self.settings.gravity, clock);
        let wakers = changed.iter().filter(|field| field.kind() != FieldKind::Blast);
        once.extend(wakers.map(|field| Source::new(field, sources.up, clock)));
        let reached = sources.list.iter().chain(&once).fold(0, |mask, source| mask | source.mask);
        let is_idle = sources.list.is_empty();
        self.audit_fields(reached);
        if is_idle && !self.bodies.field_pushes.is_empty() {
            (self.bodies.field_pushes, self.bodies.afloat) = Default::default();
            self.bodies.changed.clone_from(&self.bodies.alive);
        }
        self.with_current(&[], |Self { fields, bodies, .. }| match is_idle && once.is_empty() {
            true if fields.profiles.of_bodies.is_empty() => {}
            true => fields.profiles.clear(),
            false => fields.profiles.refresh(bodies),
        });
        once
    }

    /// Records that all which [`tend_fields`](Self::tend_fields) returned has acted.
    pub(super) fn spend_fields(&mut self) {
        let Described { list, changed } = &mut self.fields.described;
        if !std::mem::take(changed).is_empty() {
            list.spend_blasts();
        }
    }

    /// At the top of a step, sets off the blasts, and wakes what a change or a gust has reached.
    pub(super) fn stir_by_fields(&mut self) -> Result<()> {
        let once = self.tend_fields();
        self.spend_fields();
        let (up, dt) = (self.fields.sources.up, self.settings.dt as f32);
        let (blasts, wakers) =
            once.split_at(once.partition_point(|it| it.kind == FieldKind::Blast));
        for (body, impulse) in self.impulses_of(blasts) {
            self.edit(body, Edit::Force((impulse / dt).into()))?;
        }
        let Self { bodies, .. } = &*self;
        let reached = bodies.alive.iter().take_while(|_| !wakers.is_empty()).filter(|&slot| {
            let (at, group) =
                (bodies.states[slot as usize].position, bodies.fixtures[slot as usize].group);
            wakers.iter().any(|source| source.reach(at, group, up).is_some())
        });
        reached.collect::<Vec<_>>().into_iter().for_each(|slot| self.rouse(slot));
        if self.settings.sleep && self.fields.sources.has(FieldKind::Turbulence) {
            self.wake_in_gusts();
        }
        Ok(())
    }

    /// What these blasts give to each body that they reach, as a whole.
    pub(super) fn impulses_of(&mut self, blasts: &[Source]) -> Vec<(BodyHandle, Vec3A)> {
        if blasts.is_empty() {
            return Vec::new();
        }
        let Self { bodies, fields: Fields { profiles, .. }, .. } = self;
        profiles.refresh(bodies);
        let on_body = |slot: u32| {
            let (state, profile) =
                (&bodies.states[slot as usize], &profiles.of_bodies[slot as usize]);
            let blow = |blast: &Source| {
                let offset = blast.reach(state.position, profile.group, Vec3A::Y)?;
                Some(blast.blow(offset, |way| profile.area_per_mass(state.dynamics.rotation, way)))
            };
            let impulse = blasts.iter().filter_map(blow).sum::<Vec3A>() * profile.mass;
            (impulse != Vec3A::ZERO).then(|| (bodies.handle(slot), impulse))
        };
        bodies.alive.iter().filter_map(on_body).collect()
    }

    fn rouse(&mut self, slot: u32) {
        self.islands.wake(slot, &mut self.bodies, &mut self.contacts, &mut self.joints);
        self.bodies.states[slot as usize].history.rest = 0;
    }

    /// Each sleeper is looked at in one step of every few.
    fn wake_in_gusts(&mut self) {
        self.advance_waves();
        let Self { bodies, fields, settings, .. } = &*self;
        let with = conditions(fields, Horizon::of_step(settings));
        let first = (self.steps() % u64::from(GUST_STEPS)) as u32;
        let due = (first..bodies.fixtures.len() as u32).step_by(GUST_STEPS as usize);
        let sleepers = due.filter(|&it| !bodies.awake.contains(it) && bodies.alive.contains(it));
        let gusted = sleepers.filter(|&slot| {
            let (state, profile) =
                (&bodies.states[slot as usize], &fields.profiles.of_bodies[slot as usize]);
            profile.mass > 0.0 && push_on(state, profile, [with.dt, 1.0], &with).is_gusted
        });
        gusted.collect::<Vec<_>>().into_iter().for_each(|slot| self.rouse(slot));
    }

    fn advance_waves(&mut self) {
        let ticks = self.ticks_at(self.scratch.now);
        let waves = self.fields.sources.list.iter_mut().filter_map(|it| it.waves.as_mut());
        waves.for_each(|waves| waves.advance_to(ticks));
    }

    /// Finds the push on each awake body for the division that it is about to be given.
    pub(super) fn apply_fields(&mut self) {
        if self.fields.sources.list.is_empty() {
            return;
        }
        self.advance_waves();
        let is_uploaded = self.backend().is_some_and(|info| info.backend == Backend::Gpu);
        let Self { bodies, fields, settings, pool, .. } = self;
        let (mut pushes, mut findings) =
            (std::mem::take(&mut bodies.field_pushes), std::mem::take(&mut fields.findings));
        pushes.resize(bodies.fixtures.len(), FieldPush::default());
        let step = Horizon::of_step(settings);
        let (with, states) = (conditions(fields, step), &bodies.states[..]);
        let task = |first: usize, pushes: &mut [FieldPush], findings: &mut Findings| {
            for slot in bodies.awake.within(first..first + BODIES_PER_TASK) {
                let (state, profile) =
                    (&states[slot as usize], &fields.profiles.of_bodies[slot as usize]);
                if profile.mass == 0.0 {
                    pushes[slot as usize - first] = FieldPush::default();
                    continue;
                }
                let level = bodies.paces[slot as usize].level;
                let wanted = (u32::from(state.history.wanted) >> level).max(FEWEST_SUBSTEPS);
                let pace = [step.dt * stride(level), settings.substeps.unwrap_or(wanted) as f32];
                let felt = push_on(state, profile, pace, &with);
                pushes[slot as usize - first] = felt.push;
                // Rows allow for gravity alone, so a division is kept too short for a field to add more.
                let fall = felt.acceleration * (step.dt * step.dt);
                if fall.length_squared() > (DIVISION_FALL * state.width).powi(2)
                    && profile.flags & Profile::COLLIDES != 0
                {
                    let level = Horizon { fall: fall.length(), ..step }.level_for(state.width);
                    findings.hurried.push((slot, level.min(MOST_HURRY)));
                }
                if felt.divisions > 1.0 {
                    findings.hurried.push((slot, level_of(felt.divisions).min(MOST_SPLASH)));
                }
                findings.afloat.extend(felt.is_afloat.then_some(slot));
                findings.gusted.extend(felt.is_gusted.then_some(slot));
            }
        };
        let all = pool.get_mut().chunks_noting(&mut pushes, BODIES_PER_TASK, &mut findings, task);
        bodies.afloat.clear();
        for Findings { hurried, afloat, gusted } in all {
            for (slot, level) in hurried.drain(..) {
                let pace = &mut bodies.paces[slot as usize];
                pace.hurried = pace.hurried.max(level);
            }
            afloat.drain(..).for_each(|slot| bodies.afloat.insert(slot));
            gusted.drain(..).for_each(|slot| bodies.states[slot as usize].history.rest = 0);
        }
        if is_uploaded {
            bodies.awake.iter().for_each(|slot| bodies.changed.insert(slot));
        }
        (bodies.field_pushes, fields.findings) = (pushes, findings);
    }
}

fn conditions(Fields { sources, profiles, .. }: &Fields, step: Horizon) -> Conditions<'_> {
    let (gravity, weight) = (step.gravity.into(), step.gravity.length());
    Conditions { sources, triangles: &profiles.triangles, gravity, weight, dt: step.dt }
}
