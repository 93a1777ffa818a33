//! Rays, shape casts and overlaps.

use serde::{Deserialize, Serialize};

use super::{Answer, answer};
use crate::description::format::body::Type;
use crate::description::format::messages::within;
use crate::description::format::numbers::narrow;
use crate::description::format::shape::ShapeSpec;
use crate::description::format::target::{Noun, Targets};
use crate::simulation::Simulation;
use crate::simulation::source::IMPORTERS;
use crate::{BodyHandle, Error, Hit, QueryFilter, QueryShape, Ray, Result};

pub(super) const PROBES: [&str; 4] = ["ray", "rays", "cast", "overlap"];

/// One of the [`PROBES`], and a filter.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Probe {
    ray: Option<RaySpec>,
    rays: Option<Vec<RaySpec>>,
    cast: Option<PlacedShape>,
    overlap: Option<PlacedShape>,
    mask: Option<u32>,
    types: Option<Vec<Type>>,
    sensors: Option<bool>,
    exclude: Option<Targets>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = r#"a ray with an "origin" and a "direction""#)]
struct RaySpec {
    origin: [f64; 3],
    direction: [f32; 3],
    length: Option<f32>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = r#"an object with a "shape" and a "position""#)]
struct PlacedShape {
    shape: ShapeSpec,
    position: Option<[f64; 3]>,
    rotation: Option<[f64; 4]>,
    travel: Option<[f32; 3]>,
}

#[derive(Serialize)]
struct HitState {
    body: Option<u64>,
    distance: f32,
    point: [f64; 3],
    normal: [f32; 3],
}

impl RaySpec {
    fn to_ray(&self) -> Ray {
        Ray::precise(self.origin, self.direction).length(self.length.unwrap_or(f32::INFINITY))
    }
}

impl Simulation {
    pub(super) fn probe(&mut self, probe: Probe) -> Result<Answer> {
        let filter = self.filter_of(&probe)?;
        match (probe.ray, probe.rays, probe.cast, probe.overlap) {
            (Some(ray), None, None, None) => {
                let hit = self.world.cast_ray(&ray.to_ray(), &filter);
                answer(self.hit_state(hit.map_err(|error| within("ray", error))?))
            }
            (None, Some(rays), None, None) => {
                let rays: Vec<_> = rays.iter().map(RaySpec::to_ray).collect();
                let hits = self.world.cast_rays(&rays, &filter)?;
                answer(hits.into_iter().map(|hit| self.hit_state(hit)).collect::<Vec<_>>())
            }
            (None, None, Some(cast), None) => {
                self.cast(cast, &filter).map_err(|error| within("cast", error))
            }
            (None, None, None, Some(overlap)) => {
                self.overlap(overlap, &filter).map_err(|error| within("overlap", error))
            }
            _ => Err(Error::invalid("", format!("give exactly one of {}", PROBES.join(", ")))),
        }
    }

    fn cast(&mut self, placed: PlacedShape, filter: &QueryFilter) -> Result<Answer> {
        let Some(travel) = placed.travel else {
            return Err(Error::invalid("travel", "this key is required; give the shape's way"));
        };
        let shape = self.query_shape(placed)?;
        let hit = self.world.cast_shape(&shape, travel, filter)?;
        answer(self.hit_state(hit))
    }

    fn overlap(&mut self, placed: PlacedShape, filter: &QueryFilter) -> Result<Answer> {
        if placed.travel.is_some() {
            return Err(Error::invalid("travel", "an overlap stands still; leave it out, or cast"));
        }
        let shape = self.query_shape(placed)?;
        let found = self.world.overlap_shape(&shape, filter)?;
        let mut indices: Vec<_> = found.into_iter().map(|body| self.index_of(body)).collect();
        indices.sort_unstable();
        answer(indices)
    }

    fn query_shape(&mut self, mut placed: PlacedShape) -> Result<QueryShape> {
        self.assets.resolve(&mut placed.shape, IMPORTERS.read_mesh)?;
        let shape = QueryShape::new(placed.shape.to_shape()?);
        let rotation = placed.rotation.map_or([0.0, 0.0, 0.0, 1.0], narrow);
        Ok(shape.at_precise(placed.position.unwrap_or_default()).rotation(rotation))
    }

    fn filter_of(&self, probe: &Probe) -> Result<QueryFilter> {
        let mut filter = QueryFilter::default().sensors(probe.sensors.unwrap_or(false));
        filter = probe.mask.into_iter().fold(filter, QueryFilter::mask);
        filter = probe.types.iter().flatten().map(|&it| it.into()).fold(filter, QueryFilter::kind);
        for target in probe.exclude.iter().flat_map(|targets| &targets.0) {
            let found = self.handle_table.require(Noun::Body, target, &self.world);
            let (_, bits) = found.map_err(|problem| Error::invalid("exclude", problem))?;
            filter = filter.exclude(BodyHandle::from_bits(bits));
        }
        Ok(filter)
    }

    fn hit_state(&self, hit: Option<Hit>) -> Option<HitState> {
        let Hit { body, distance, point, normal } = hit?;
        Some(HitState { body: self.index_of(body), distance, point, normal })
    }
}
