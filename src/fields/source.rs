//! What a step reads of the fields: their keys with the defaults filled in, about a point of their own.

use glam::{DVec3, Vec3, Vec3A};

use super::turbulence::Waves;
use super::{Field, FieldKind, FieldList};

/// Stands for infinity in a region.
const FAR: f32 = 1e37;
/// Air at sea level: its density and its viscosity.
pub(super) const AIR: [f32; 2] = [1.2, 1.8e-5];
const WATER: [f32; 2] = [1000.0, 1e-3];

#[derive(Clone, Debug)]
pub(crate) struct Source {
    pub kind: FieldKind,
    pub mask: u32,
    /// Its position, or else a point that is near the world's origin and on water's surface.
    pub origin: DVec3,
    /// The corners of its region, from the origin.
    pub region: [Vec3A; 2],
    /// A fluid's velocity, or a vortex's unit axis.
    pub vector: Vec3A,
    /// | Kind | Numbers |
    /// |---|---|
    /// | Air, water | Density, viscosity |
    /// | Attractor | Strength, radius |
    /// | Vortex | Speed, radius, inflow, updraft |
    /// | Blast | Speed, radius, impulse |
    pub numbers: [f32; 4],
    pub waves: Option<Box<Waves>>,
}

impl Source {
    /// `clock` is the time from which steps are counted, and their length.
    pub fn new(field: &Field, up: Vec3A, clock: [f64; 2]) -> Self {
        let (kind, region) = (field.kind(), field.region.map(|it| it.map(DVec3::from)));
        let nearest = region.map_or(DVec3::ZERO, |[low, high]| DVec3::ZERO.clamp(low, high));
        let rise = field.level.unwrap_or(0.0) - nearest.dot(up.as_dvec3());
        let origin = match kind {
            FieldKind::Air | FieldKind::Turbulence => nearest,
            FieldKind::Water => nearest + up.as_dvec3() * rise,
            _ => field.position.unwrap_or_default().into(),
        };
        let or_zero = |key: Option<f32>| key.unwrap_or(0.0);
        let fluid = |[density, viscosity]: [f32; 2]| {
            [field.density.unwrap_or(density), field.viscosity.unwrap_or(viscosity), 0.0, 0.0]
        };
        let (speed, radius) = (or_zero(field.speed), or_zero(field.radius));
        let axis = field.axis.map_or(up, |axis| Vec3::from(axis).as_dvec3().normalize().as_vec3a());
        Self {
            kind,
            mask: field.mask.unwrap_or(u32::MAX),
            origin,
            region: region.map_or([Vec3A::splat(-FAR), Vec3A::splat(FAR)], |corners| {
                corners.map(|corner| (corner - origin).as_vec3a())
            }),
            vector: match kind {
                FieldKind::Vortex => axis,
                _ => field.velocity.unwrap_or_default().into(),
            },
            numbers: match kind {
                FieldKind::Air => fluid(AIR),
                FieldKind::Water => fluid(WATER),
                FieldKind::Attractor => [or_zero(field.strength), radius, 0.0, 0.0],
                FieldKind::Blast => [speed, radius, field.impulse.unwrap_or(1e18), 0.0],
                _ => [speed, radius, or_zero(field.inflow), or_zero(field.updraft)],
            },
            waves: (field.size).map(|size| {
                Box::new(Waves::new(
                    size,
                    speed,
                    field.seed.unwrap_or(0),
                    [field.age.unwrap_or(0.0) + clock[0], clock[1]],
                ))
            }),
        }
    }

    /// From its origin to a mass centre, if a body of this `group` that is there feels it. What is
    /// over water's region may dip into it.
    #[inline(always)]
    pub fn reach(&self, position: DVec3, group: u32, up: Vec3A) -> Option<Vec3A> {
        let offset = (position - self.origin).as_vec3a();
        let point = match self.kind {
            FieldKind::Water => offset - up * offset.dot(up).max(0.0),
            _ => offset,
        };
        let is_inside = (point.cmpge(self.region[0]) & point.cmple(self.region[1])).all();
        (is_inside && group & self.mask != 0).then_some(offset)
    }

    /// The velocity that this blast adds at `offset`, to what shows it so much `area_per_mass` from
    /// that direction.
    pub fn blow(&self, offset: Vec3A, area_per_mass: impl Fn(Vec3A) -> f32) -> Vec3A {
        let ([speed, radius, impulse, _], distance) = (self.numbers, offset.length());
        if distance == 0.0 || distance >= radius {
            return Vec3A::ZERO;
        }
        let out = offset / distance;
        out * (speed.abs().min(impulse * area_per_mass(out)).copysign(speed)
            * (1.0 - distance / radius))
    }
}

/// The fields that act in every step.
#[derive(Default)]
pub(crate) struct Sources {
    pub list: Vec<Source>,
    /// Against gravity, or along y without any.
    pub up: Vec3A,
    /// Changes whenever the list does.
    pub version: u64,
    /// The gravity and the clock that the list was made for, or `None` if a field has changed.
    made_for: Option<([f32; 3], [f64; 2])>,
}

impl Sources {
    pub fn outdate(&mut self) {
        self.made_for = None;
    }

    pub fn refresh(&mut self, fields: &FieldList, gravity: [f32; 3], clock: [f64; 2]) {
        if self.made_for.replace((gravity, clock)) == Some((gravity, clock)) {
            return;
        }
        self.up = (-Vec3::from(gravity)).as_dvec3().normalize_or(DVec3::Y).as_vec3a();
        let acting = fields.iter().map(|(_, field)| field);
        let steady = acting.filter(|it| it.is_enabled() && it.kind() != FieldKind::Blast);
        self.list = steady.map(|field| Source::new(field, self.up, clock)).collect();
        self.version += 1;
    }

    pub fn has(&self, kind: FieldKind) -> bool {
        self.list.iter().any(|source| source.kind == kind)
    }
}
