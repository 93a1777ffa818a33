//! A camera on a simulation, and what it last saw.

use std::sync::Arc;

use glam::DVec2;

use super::director::Director;
use super::moment::{Moment, Past};
use super::options::{ColorBy, Look, Options};
use super::selection::Opacities;
use super::stage::Stage;
use crate::failure::Failure;
use crate::scene::Simulation;

/// The radians by which a drag over the picture's height orbits.
const ORBIT: f64 = 3.0;

/// A camera on one simulation, and what it last saw. A [`Screen`](super::Screen) draws it.
pub struct View {
    /// Colours and overlays.
    pub look: Look,
    /// Whether the camera keeps the moving bodies in the picture. Clear it to move the camera.
    pub is_framing: bool,
    pub(super) director: Director,
    pub(super) stage: Stage,
    opacities: Opacities,
    past: Past,
    /// Its address tells this stage from every other.
    pub(super) identity: Arc<()>,
}

impl View {
    /// Refuses options that are out of range, or that name a body which the scene never has.
    pub fn new(options: &Options, simulation: &Simulation) -> Result<Self, Failure> {
        if options.look.color_by == ColorBy::Load && !simulation.knows_loads() {
            let problem = "the exact backend gives no loads; use another backend";
            return Err(Failure::arguments(format!("--color-by load: {problem}")));
        }
        let (look, director) = (options.look.clone(), Director::new(options, simulation)?);
        Ok(Self {
            look,
            is_framing: true,
            director,
            stage: Stage::default(),
            opacities: Opacities::new(options, simulation)?,
            past: Past::default(),
            identity: Arc::default(),
        })
    }

    /// Takes in the present state. The camera moves as far as it gets in `elapsed` seconds.
    pub fn update(&mut self, simulation: &mut Simulation, elapsed: f64) -> Result<(), Failure> {
        self.show(Moment::now(simulation), elapsed)
    }

    /// Notes the poses before a step, for [`update_at`](Self::update_at).
    pub fn remember(&mut self, simulation: &Simulation) {
        self.past.remember(simulation);
    }

    /// An [`update`](Self::update) to a simulated `time` within the last step, as for slow motion.
    /// The poses are blended with those that were [remembered](Self::remember) before that step.
    pub fn update_at(
        &mut self,
        simulation: &Simulation,
        time: f64,
        elapsed: f64,
    ) -> Result<(), Failure> {
        let past = std::mem::take(&mut self.past);
        let shown = self.show(Moment::at(simulation, &past, time), elapsed);
        self.past = past;
        shown
    }

    pub(super) fn show(&mut self, moment: Moment, elapsed: f64) -> Result<(), Failure> {
        self.stage.models.begin_frame();
        if self.is_framing {
            self.director.aim(moment, &self.opacities, &mut self.stage.models, elapsed);
        }
        self.stage.set(moment, &self.director.camera, &self.look, &self.opacities, elapsed)
    }

    /// Makes the next update frame the bodies at once.
    pub fn reframe(&mut self) {
        (self.is_framing, self.stage.top_load) = (true, 0.0);
        self.director.cut();
    }

    /// Readies it for another simulation than the last.
    pub fn restart(&mut self) {
        (self.stage, self.identity, self.past) = Default::default();
        self.director.cut();
    }

    /// Pixels across and down.
    pub fn size(&self) -> [u32; 2] {
        self.director.camera.size
    }

    /// Sets the pixels across and down.
    pub fn resize(&mut self, size: [u32; 2]) {
        self.director.camera.size = size.map(|side| side.max(1));
    }

    /// Swings the camera round its target, as a drag of this many pixels would.
    pub fn orbit(&mut self, pixels: [f64; 2]) {
        self.director.camera.orbit(ORBIT * DVec2::from(pixels) / f64::from(self.size()[1]));
    }

    /// Slides the camera, so that what is near its target moves by this many pixels.
    pub fn pan(&mut self, pixels: [f64; 2]) {
        self.director.camera.pan(pixels.into());
    }

    /// Multiplies the camera's distance from its target.
    pub fn dolly(&mut self, factor: f64) {
        let distance = &mut self.director.camera.distance;
        *distance = (*distance * factor).clamp(1e-5, 1e8);
    }

    /// The eye, and the way from it to what a pixel shows at a depth of 1 m.
    pub fn ray(&self, pixel: [f64; 2]) -> [[f64; 3]; 2] {
        let camera = &self.director.camera;
        [camera.eye().into(), camera.through(pixel.into()).into()]
    }

    /// The speed that is drawn red, in m/s.
    pub fn top_speed(&self) -> f32 {
        self.stage.top_speed
    }

    /// The load that is drawn red, in newtons.
    pub fn top_load(&self) -> f32 {
        self.stage.top_load
    }
}
