//! The run as a USD stage in text form: one point instancer, with an instance for each body.

mod prototypes;
mod text;

use std::collections::BTreeMap;
use std::io::{self, Write};

use glam::{DQuat, DVec3, Vec3};

use super::files::Destination;
use super::frames::Frames;
use super::looks::Looks;
use crate::failure::Failure;
use crate::render::{Moment, Selection};
use prototypes::Prototypes;
use text::{Array, Samples};

/// The attributes that seldom change, and are sampled only where they do.
const STEADY: [&str; 4] =
    ["int64[] ids", "int[] protoIndices", "float3[] scales", "int64[] invisibleIds"];
/// `orientations` has half precision. USD 24.03 and later prefer `orientationsf`.
const MOVING: [&str; 5] = [
    "point3f[] positions",
    "quath[] orientations",
    "quatf[] orientationsf",
    "vector3f[] velocities",
    "vector3f[] angularVelocities",
];

pub struct Usd {
    destination: Destination,
    looks: Looks,
    prototypes: Prototypes,
    steady: Vec<Samples>,
    moving: Vec<Samples>,
    times: Samples,
    /// The exact backend has none.
    loads: Option<Samples>,
    /// By scene index. They come from the scene's file, so they cannot pile up.
    names: BTreeMap<u64, String>,
    codes_per_second: f64,
    last_code: f64,
}

impl Usd {
    pub fn new(
        destination: Destination,
        looks: Looks,
        frames: &Frames,
        has_loads: bool,
    ) -> Result<Self, Failure> {
        let spool = || destination.scratch().map_err(|error| destination.failure(&error));
        let samples = |_| spool().map(Samples::new);
        Ok(Self {
            looks,
            prototypes: Prototypes::new(spool()?),
            steady: STEADY.into_iter().map(samples).collect::<Result<_, _>>()?,
            moving: MOVING.into_iter().map(samples).collect::<Result<_, _>>()?,
            times: Samples::new(spool()?),
            loads: has_loads.then(spool).transpose()?.map(Samples::new),
            destination,
            names: BTreeMap::new(),
            codes_per_second: nearly_whole(1.0 / frames.frame_time),
            last_code: 0.0,
        })
    }

    pub fn add(
        &mut self,
        moment: Moment,
        frames: &Frames,
        selection: &Selection,
    ) -> Result<(), Failure> {
        self.add_frame(moment, frames, selection).map_err(|error| self.destination.failure(&error))
    }

    fn add_frame(
        &mut self,
        moment: Moment,
        frames: &Frames,
        selection: &Selection,
    ) -> io::Result<()> {
        let simulation = moment.simulation;
        self.looks.models.begin_frame();
        self.prototypes.begin_frame();
        let [mut ids, mut numbers, mut scales, mut hidden] = <[Array; 4]>::default();
        let [mut positions, mut coarse, mut fine, mut velocities, mut spins] =
            <[Array; 5]>::default();
        // A reader carries instances on from a sample by these speeds, in seconds of the animation.
        let pace = (1.0 / frames.slow_motion) as f32;
        for placed in moment.bodies().filter(|placed| selection.contains(placed.index)) {
            let (index, motion) = (placed.index, placed.motion);
            let mut colour = self.looks.colour(simulation, placed);
            if colour[3] == 0 {
                hidden.push(index);
                colour[3] = u8::MAX;
            }
            let (number, scale) =
                self.prototypes.of(simulation, placed, colour, &mut self.looks)?;
            if let Some(name) = simulation.body_name(index) {
                self.names.entry(index).or_insert_with(|| name.to_owned());
            }
            let [x, y, z, w] = motion.rotation.to_array();
            ids.push(index);
            numbers.push(number);
            scales.push_tuple(scale.into());
            positions.push_tuple(motion.position.as_vec3().into());
            coarse.push_tuple([w, x, y, z].map(|it| (1e4 * it).round() / 1e4));
            fine.push_tuple([w, x, y, z]);
            velocities.push_tuple((pace * placed.velocity_at(Vec3::ZERO)).into());
            spins.push_tuple((pace * motion.spin).to_array().map(f32::to_degrees));
        }
        let code = nearly_whole(frames.shown_at(moment.time) * self.codes_per_second);
        self.last_code = code;
        for (samples, array) in self.steady.iter_mut().zip([ids, numbers, scales, hidden]) {
            samples.add_if_changed(code, array)?;
        }
        for (samples, array) in
            self.moving.iter_mut().zip([positions, coarse, fine, velocities, spins])
        {
            samples.add(code, array)?;
        }
        if let Some(samples) = &mut self.loads {
            let bodies = moment.bodies().filter(|placed| selection.contains(placed.index));
            samples.add(code, Array::of_numbers(bodies.map(|placed| placed.load())))?;
        }
        self.times.add(code, moment.time)
    }

    pub fn finish(self) -> Result<(), Failure> {
        let destination = self.destination.clone();
        destination.write(|file| self.write(file))
    }

    fn write(self, file: &mut impl Write) -> io::Result<()> {
        let (engine, rate, end) = (super::ENGINE, self.codes_per_second, self.last_code);
        // A stage has y or z up. Any other world is turned as a whole.
        let (axis, up) = if self.looks.up == DVec3::Z { ("Z", DVec3::Z) } else { ("Y", DVec3::Y) };
        let [x, y, z, w] = DQuat::from_rotation_arc(self.looks.up, up).to_array();
        let (named, mut names) = (Array::of_numbers(self.names.keys()), Array::default());
        self.names.values().for_each(|name| names.push_string(name));
        write!(
            file,
            r#"#usda 1.0
(
    doc = "{engine}"
    defaultPrim = "World"
    metersPerUnit = 1
    upAxis = "{axis}"
    startTimeCode = 0
    endTimeCode = {end}
    timeCodesPerSecond = {rate}
    framesPerSecond = {rate}
)

def Xform "World"
{{
    quatd xformOp:orient = ({w}, {x}, {y}, {z})
    uniform token[] xformOpOrder = ["xformOp:orient"]
    def PointInstancer "Bodies"
    {{
        custom int64[] rockfall:namedIds = {named}
        custom string[] rockfall:names = {names}
        custom double rockfall:time
"#
        )?;
        self.times.write("double rockfall:time", file)?;
        let all = self.steady.into_iter().chain(self.moving);
        for (samples, declaration) in all.zip(STEADY.into_iter().chain(MOVING)) {
            samples.write(declaration, file)?;
        }
        if let Some(samples) = self.loads {
            writeln!(file, r#"        float[] primvars:load (interpolation = "vertex")"#)?;
            samples.write("float[] primvars:load", file)?;
        }
        self.prototypes.write(file)?;
        writeln!(file, "}}")
    }
}

/// A reader at a whole frame would take the sample before one that lay a rounding error later.
fn nearly_whole(number: f64) -> f64 {
    let whole = number.round();
    if whole > 0.0 && (number - whole).abs() < 1e-6 { whole } else { number }
}
