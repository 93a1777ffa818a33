//! Gives the application's shaders the world's loads and impacts.

use glam::{DVec3, Vec3};

use super::{Event, World};
use crate::bodies::BodyHandle;
use crate::error::{Error, Result};
use crate::resident::Resident;
use crate::sharing::{ImpactOutlet, ImpactRecord, Impacts, ImpactsTo, MOST_WAITING};

fn record_of(event: &Event) -> Option<ImpactRecord> {
    let Event::Impact { bodies, tags, point, normal, impulse, speed, sliding } = *event else {
        return None;
    };
    Some(ImpactRecord {
        point: point.map(|it| it as f32),
        impulse,
        normal,
        speed,
        sliding,
        step: 0,
        slots: bodies.map(|body| body.slot),
        generations: bodies.map(|body| (body.to_bits() >> 32) as u32),
        tags,
        rest: [0.0; 4],
    })
}

/// The event of an impact that `gpu-resident` has found.
pub(super) fn event_of(record: &ImpactRecord) -> Event {
    let ImpactRecord { point, impulse, normal, speed, sliding, tags, rest, .. } = *record;
    let bits = |at: usize| u64::from(record.generations[at]) << 32 | u64::from(record.slots[at]);
    let point: DVec3 = Vec3::from(point).as_dvec3() + Vec3::from_slice(&rest).as_dvec3();
    let bodies = [0, 1].map(|at| BodyHandle::from_bits(bits(at)));
    Event::Impact { bodies, tags, point: point.into(), normal, impulse, speed, sliding }
}

impl World {
    fn outlet(&mut self) -> Option<&mut ImpactOutlet> {
        self.shared_device.as_mut()?.feeds.impacts.as_mut()
    }

    /// Brings the buffer of loads up to date.
    pub(crate) fn publish_loads(&mut self) -> Result<wgpu::Buffer> {
        self.application_device()?;
        let by_kernel = self.resident().is_some_and(Resident::has_stepped) && !self.is_underway();
        let (slots, loads) =
            (self.bodies.fixtures.len(), if by_kernel { Vec::new() } else { self.loads()? });
        let (feeds, gpu) = self.application_device()?.feeds_and_gpu();
        let buffer = feeds.loads(gpu, slots, &loads)?;
        if by_kernel {
            self.send_edits()?;
            self.resident_mut().map_or(Ok(()), |resident| resident.show_loads(&buffer, slots))?;
        }
        Ok(buffer)
    }

    pub(crate) fn send_impacts_to(&mut self, to: ImpactsTo) -> Result<()> {
        let outlet = &mut self.application_device()?.feeds.impacts;
        outlet.get_or_insert_with(|| ImpactOutlet::new(to)).to = to;
        Ok(())
    }

    /// Puts the impacts that have come since the last call in their buffer.
    pub(crate) fn publish_impacts(&mut self) -> Result<Impacts> {
        if self.is_underway() {
            return Err(Error::invalid("impacts", "a step is finding them; finish it first"));
        }
        let kept = self.resident().map(Resident::kept_impacts);
        let kept = kept.map(|(table, count)| (table.clone(), count));
        let (feeds, gpu) = self.application_device()?.feeds_and_gpu();
        let problem = "the world has no buffer for them; call `enable_impacts` before its steps";
        let outlet = feeds.impacts.as_mut().ok_or_else(|| Error::invalid("impacts", problem))?;
        let impacts = outlet.show(gpu, kept.as_ref().map(|(table, count)| (table, *count)))?;
        self.resident_mut().into_iter().for_each(Resident::forget_kept_impacts);
        Ok(impacts)
    }

    /// Runs before a step adds to the impacts that wait. Returns where they go.
    pub(super) fn limit_waiting_impacts(&mut self) -> Option<ImpactsTo> {
        let kept = self.resident().map_or(0, |resident| resident.kept_impacts().1 as usize);
        let outlet = self.outlet()?;
        let (to, count) = (outlet.to, outlet.waiting.len() + kept);
        if count > MOST_WAITING {
            outlet.missed += count as u64;
            outlet.waiting.clear();
            self.resident_mut().into_iter().for_each(Resident::forget_kept_impacts);
        }
        Some(to)
    }

    /// Has the impacts that the host found in this step wait for the buffer, if there is one.
    pub(super) fn divert_impacts(&mut self) {
        let Some(to) = self.limit_waiting_impacts() else { return };
        let mut events = std::mem::take(&mut self.events.pending);
        // The earliest may be left over from `gpu-resident`, which has put them by already.
        let found = events.iter().skip(self.events.left_over).filter_map(record_of);
        self.outlet().into_iter().for_each(|outlet| outlet.waiting.extend(found.clone()));
        if to == ImpactsTo::Buffer {
            events.retain(|event| !matches!(event, Event::Impact { .. }));
        }
        self.events.pending = events;
    }

    /// Takes the impacts that wait on the device, before `gpu-resident` gives up its tables.
    pub(super) fn rescue_impacts(&mut self) {
        let Some(resident) = self.resident_mut().filter(|it| it.kept_impacts().1 > 0) else {
            return;
        };
        let (count, fetched) = (resident.kept_impacts().1, resident.fetch_kept_impacts());
        resident.forget_kept_impacts();
        match (self.outlet(), fetched) {
            (Some(outlet), Ok(mut records)) => outlet.waiting.append(&mut records),
            (Some(outlet), Err(_)) => outlet.missed += u64::from(count),
            (None, _) => {}
        }
    }
}
