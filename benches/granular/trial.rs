//! One run of a built-in scene, seen in the grains' own units.
//!
//! Lengths are in grains, and times in √(grain / g). In these units rigid grains behave alike at
//! every size, so whatever differs between two sizes is the engine's error, or chance.

use glam::{DVec3, Vec3};
use rockfall::scene::{Scale, Scene, Simulation};
use rockfall::{BodyHandle, BodyKind, BodyRef, World};

use crate::Result;

/// Grains count as at rest below this root mean square of their speeds.
const REST_SPEED: f64 = 0.003;
/// The most time that grains get to come to rest.
const LONGEST_SETTLING: f64 = 60.0;

pub struct Trial {
    simulation: Simulation,
    /// In metres.
    pub grain: f64,
    /// In m/s².
    pub gravity: f64,
    /// The time that the scene takes to play out.
    pub duration: f64,
}

impl Trial {
    pub fn new(name: &str, size: u64, grain: f64, parameters: &[(&str, f64)]) -> Result<Self> {
        let mut scene = Scene::built_in(name, Scale::Size(size))?;
        scene.set_parameters(&[parameters, &[("grain", grain)]].concat())?;
        let gravity = -f64::from(scene.settings().gravity[1]);
        let duration = scene.duration().unwrap_or_default() * (gravity / grain).sqrt();
        Ok(Self { simulation: Simulation::new(scene)?, grain, gravity, duration })
    }

    /// The world. Stepping it directly leaves out the timeline, so that no gate opens by itself.
    pub fn world(&mut self) -> &mut World {
        self.simulation.world_mut()
    }

    /// The unit of speed, in m/s.
    pub fn speed_unit(&self) -> f64 {
        (self.gravity * self.grain).sqrt()
    }

    pub fn time(&self) -> f64 {
        self.simulation.world().time() * (self.gravity / self.grain).sqrt()
    }

    pub fn named(&self, name: &str) -> Result<BodyRef<'_>> {
        let body = self.simulation.body(self.simulation.find(name)?);
        body.ok_or_else(|| format!("{name} has left the world").into())
    }

    pub fn remove(&mut self, name: &str) -> Result<()> {
        let handle = self.named(name)?.handle();
        Ok(self.world().remove(handle)?)
    }

    pub fn bodies(&self, kind: BodyKind) -> impl Iterator<Item = BodyRef<'_>> {
        self.simulation.world().bodies().filter(move |body| body.kind() == kind)
    }

    pub fn place(&self, body: BodyRef) -> DVec3 {
        DVec3::from(body.precise_position()) / self.grain
    }

    /// Each grain, and where it is.
    pub fn grains(&self) -> impl Iterator<Item = (BodyHandle, DVec3)> {
        self.bodies(BodyKind::Dynamic).map(|body| (body.handle(), self.place(body)))
    }

    /// The height of the level bed whose mass centre is as far above `floor` as that of the grains.
    pub fn bed_height(&self, floor: f64) -> f64 {
        2.0 * crate::fit::mean(self.grains().map(|(_, place)| place.y - floor))
    }

    /// Steps until the grains have moved and come to rest, or their time is up.
    pub fn settle(&mut self) -> Result<()> {
        let start = self.time();
        loop {
            self.world().step()?;
            let square = |body: BodyRef| f64::from(Vec3::from(body.velocity()).length_squared());
            let squares = self.bodies(BodyKind::Dynamic).map(square);
            let speed = crate::fit::mean(squares).sqrt() / self.speed_unit();
            let spent = self.time() - start;
            if (speed < REST_SPEED && spent > 5.0) || spent > LONGEST_SETTLING {
                return Ok(());
            }
        }
    }
}
