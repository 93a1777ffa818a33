//! The run as a series of VTK files, which a `.pvd` file lists for ParaView.
//!
//! Each frame has two: a point for each body, and the surfaces of the bodies that are not balls.

mod grid;

use std::collections::HashMap;
use std::io::{self, Write};

use glam::Vec3;

use super::files::{Destination, Draft};
use super::looks::Looks;
use super::series::{Numbered, Places, Series};
use crate::ShapeKind;
use crate::failure::Failure;
use crate::render::{Colour, Detail, Moment, Piece, Placed, Selection, Surface};
use grid::{Array, Cell, Grid};

const PARTS: [&str; 2] = ["bodies", "surfaces"];

/// The frames of `run.pvd` go in the folder `run_frames` beside it.
pub fn places(destination: &Destination) -> Result<Places, Failure> {
    let stem = destination.path.file_stem().and_then(|stem| stem.to_str());
    let Some(stem) = stem.filter(|stem| !stem.contains(char::is_control)) else {
        let problem = "XML cannot hold its name; use printable Unicode";
        return Err(destination.refusal(problem));
    };
    let names = PARTS.map(|part| Numbered::new(&format!("{part}_"), 4, ".vtu")).into();
    Ok(Places { folder: destination.folder().join(format!("{stem}_frames")), names })
}

struct Shown<'a> {
    placed: Placed<'a>,
    colour: Colour,
    load: f32,
}

/// A surface whose triangles share their corners, which takes a third of the room.
struct Welded {
    points: Vec<Vec3>,
    triangles: Vec<[u32; 3]>,
}

impl From<&Surface> for Welded {
    fn from(surface: &Surface) -> Self {
        let (mut points, mut numbers) = (Vec::new(), HashMap::new());
        let mut weld = |corner: u32| {
            let point = surface.vertices[corner as usize].position;
            // Adding 0 makes the two zeros one.
            *numbers.entry((point + 0.0).to_array().map(f32::to_bits)).or_insert_with(|| {
                points.push(point);
                points.len() as u32 - 1
            })
        };
        let triangles = surface.triangles.iter().map(|corners| corners.map(&mut weld)).collect();
        Self { points, triangles }
    }
}

pub struct Vtk {
    list: Draft,
    series: Series,
    places: Places,
    looks: Looks,
    /// By model, for the models of this generation.
    welded: (u64, HashMap<usize, Welded>),
}

impl Vtk {
    pub fn new(destination: &Destination, places: Places, looks: Looks) -> Result<Self, Failure> {
        let mut list = destination.begin()?;
        list.append(|file| {
            writeln!(file, r#"<?xml version="1.0"?>"#)?;
            writeln!(file, "<VTKFile type=\"Collection\" version=\"1.0\">\n<Collection>")
        })?;
        let series = Series::new(destination, places.clone())?;
        Ok(Self { list, series, places, looks, welded: Default::default() })
    }

    pub fn add(&mut self, moment: Moment, selection: &Selection) -> Result<(), Failure> {
        let (simulation, time) = (moment.simulation, moment.time);
        // The exact backend has none.
        let has_loads = simulation.knows_loads();
        let Self { looks, welded: (generation, welded), .. } = self;
        looks.models.begin_frame();
        if std::mem::replace(generation, looks.models.generation) != looks.models.generation {
            welded.clear();
        }
        let (mut bodies, mut pieces) = (Vec::new(), Vec::new());
        for placed in moment.bodies().filter(|placed| selection.contains(placed.index)) {
            let colour = looks.colour(simulation, placed);
            if colour[3] > 0 && radius(placed) == 0.0 {
                for piece in looks.pieces(simulation, placed, Detail::Medium) {
                    let surface = &looks.models.list[piece.model].surface;
                    welded.entry(piece.model).or_insert_with(|| surface.into());
                    pieces.push((bodies.len(), piece));
                }
            }
            bodies.push(Shown {
                placed,
                colour,
                load: if has_loads { placed.load() } else { 0.0 },
            });
        }
        let frame = self.series.count;
        self.series.add(|part, file| {
            let mut grid = match part {
                0 => points(time, &bodies),
                _ => surfaces(time, &bodies, &pieces, welded),
            };
            grid.point_data.retain(|array| has_loads || array.name != "load");
            grid.write(file)
        })?;
        let folder = self.places.folder.file_name().unwrap_or_default().to_string_lossy();
        self.list.append(|file| -> io::Result<()> {
            for (part, (name, names)) in PARTS.iter().zip(&self.places.names).enumerate() {
                let path = quick_xml::escape::escape(format!("{folder}/{}", names.name(frame)));
                writeln!(
                    file,
                    r#"<DataSet timestep="{time}" part="{part}" name="{name}" file="{path}"/>"#
                )?;
            }
            Ok(())
        })
    }

    /// The list comes last, so that it never names a frame which is not there.
    pub fn finish(mut self) -> Result<(), Failure> {
        self.list.append(|file| {
            writeln!(file, "</Collection>\n</VTKFile>").and_then(|()| file.flush())
        })?;
        self.series.commit()?;
        self.list.commit()
    }
}

/// A ball's, and 0 for any other shape.
fn radius(placed: Placed) -> f32 {
    if let &ShapeKind::Sphere { radius } = placed.body.shape().kind() { radius } else { 0.0 }
}

fn points<'a>(time: f64, bodies: &'a [Shown]) -> Grid<'a> {
    let placed = || bodies.iter().map(|it| it.placed);
    let w_first = |[x, y, z, w]: [f32; 4]| [w, x, y, z];
    Grid {
        time,
        point_count: bodies.len(),
        points: Array::new("position", placed().map(|it| it.motion.position.to_array())),
        point_data: vec![
            Array::new("body", placed().map(|it| [it.index as i64])),
            Array::new("orientation", placed().map(move |it| w_first(it.motion.rotation.into()))),
            Array::new("velocity", placed().map(|it| it.motion.velocity.to_array())),
            Array::new("angular_velocity", placed().map(|it| it.motion.spin.to_array())),
            Array::new("load", bodies.iter().map(|it| [it.load])),
            Array::new("mass", placed().map(|it| [it.body.mass()])),
            Array::new("radius", placed().map(|it| [radius(it)])),
            Array::new("asleep", placed().map(|it| [u8::from(it.body.is_asleep())])),
            Array::new("color", bodies.iter().map(|it| it.colour)),
        ],
        cell: Cell::Vertex,
        cell_count: bodies.len(),
        corners: Box::new(0..bodies.len()),
    }
}

/// `pieces` go with their bodies' places in `bodies`.
fn surfaces<'a>(
    time: f64,
    bodies: &'a [Shown],
    pieces: &'a [(usize, Piece)],
    welded: &'a HashMap<usize, Welded>,
) -> Grid<'a> {
    let models = || pieces.iter().map(|(_, piece)| &welded[&piece.model]);
    // Each point's body, and its place in that body's axes.
    let points = || {
        pieces.iter().zip(models()).flat_map(move |((body, piece), model)| {
            let local =
                move |&point: &Vec3| piece.position + piece.rotation * (piece.scale * point);
            model.points.iter().map(move |point| (&bodies[*body], local(point)))
        })
    };
    let position = |(body, local): (&Shown, Vec3)| {
        let motion = body.placed.motion;
        (motion.position + (motion.rotation * local).as_dvec3()).as_vec3().to_array()
    };
    let corners = models().scan(0, |next, model| {
        let first = std::mem::replace(next, *next + model.points.len());
        Some(model.triangles.as_flattened().iter().map(move |&corner| first + corner as usize))
    });
    Grid {
        time,
        point_count: models().map(|model| model.points.len()).sum(),
        points: Array::new("position", points().map(position)),
        point_data: vec![
            Array::new("body", points().map(|(it, _)| [it.placed.index as i64])),
            Array::new("velocity", points().map(|(it, at)| it.placed.velocity_at(at).to_array())),
            Array::new("load", points().map(|(it, _)| [it.load])),
            Array::new("color", points().map(|(it, _)| it.colour)),
        ],
        cell: Cell::Triangle,
        cell_count: models().map(|model| model.triangles.len()).sum(),
        corners: Box::new(corners.flatten()),
    }
}
