//! The prototypes of the point instancer: a mesh for each shape in each colour, and its material.

use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::io::{self, BufWriter, Write};

use glam::Vec3;

use super::text::{Array, pour};
use crate::export::looks::{Looks, linear};
use crate::render::{Colour, Detail, Models, Piece, Placed, Surface, Vertex};
use crate::scene::Simulation;
use crate::{Shape, ShapeKind};

/// Capsules share a prototype if their proportions differ only in this many last bits, or 0.02%.
const LOOSE_BITS: u32 = 11;
/// This many prototypes more than a frame uses are not worth forgetting.
const SPARE: usize = 256;

/// What makes two shapes the same but for their scale.
#[derive(PartialEq, Eq, Hash)]
enum Form {
    /// A model, and the bits of its rotation.
    Plain(usize, [u32; 4]),
    Capsule(u32),
    /// The address of a hull, a compound or a mesh.
    Shared(usize),
}

struct Known {
    number: u32,
    /// The last frame that used it.
    frame: u64,
    /// Holding it keeps its address from being used again.
    _shape: Shape,
}

pub struct Prototypes {
    known: HashMap<(Form, Colour), Known>,
    colours: BTreeSet<Colour>,
    spool: BufWriter<File>,
    count: u32,
    frame: u64,
    /// How many the present frame has used.
    used: usize,
}

impl Prototypes {
    pub fn new(spool: File) -> Self {
        let (known, colours) = Default::default();
        Self { known, colours, spool: BufWriter::new(spool), count: 0, frame: 0, used: 0 }
    }

    /// Forgets those that are no longer used, once they are many.
    pub fn begin_frame(&mut self) {
        if self.known.len() > 2 * self.used + SPARE {
            self.known.retain(|_, known| known.frame == self.frame);
        }
        (self.frame, self.used) = (self.frame + 1, 0);
    }

    /// The number of a body's prototype, and the scale that makes it that body.
    pub fn of(
        &mut self,
        simulation: &Simulation,
        placed: Placed,
        colour: Colour,
        looks: &mut Looks,
    ) -> io::Result<(u32, Vec3)> {
        let shape = placed.body.shape();
        let (form, scale) = match (shape.shared(), shape.kind()) {
            (Some((address, _)), _) => (Form::Shared(address), Vec3::ONE),
            (_, &ShapeKind::Capsule { radius, half_height }) => {
                (Form::Capsule((half_height / radius).to_bits() >> LOOSE_BITS), Vec3::splat(radius))
            }
            _ => {
                let piece = looks.pieces(simulation, placed, Detail::Fine)[0];
                (Form::Plain(piece.model, piece.rotation.to_array().map(f32::to_bits)), piece.scale)
            }
        };
        let fresh = || Known { number: self.count, frame: 0, _shape: shape.clone() };
        let known = self.known.entry((form, colour)).or_insert_with(fresh);
        self.used += usize::from(std::mem::replace(&mut known.frame, self.frame) != self.frame);
        let number = known.number;
        if number == self.count {
            let pieces = looks.pieces(simulation, placed, Detail::Fine);
            self.add_mesh(&joined(&pieces, &looks.models, scale), colour)?;
        }
        Ok((number, scale))
    }

    fn add_mesh(&mut self, surface: &Surface, colour: Colour) -> io::Result<()> {
        let (number, material) = (self.count, material_name(colour));
        self.count += 1;
        self.colours.insert(colour);
        let Surface { vertices, triangles } = surface;
        let extent = Array::of_tuples(surface.bounds().map(Into::into));
        let counts = Array::of_numbers(triangles.iter().map(|corners| corners.len()));
        let corners = Array::of_numbers(triangles.as_flattened());
        let points = Array::of_tuples(vertices.iter().map(|vertex| vertex.position.into()));
        let normals = Array::of_tuples(vertices.iter().map(|vertex| vertex.normal.into()));
        let [red, green, blue, opacity] = linear(colour);
        write!(
            self.spool,
            r#"            def Mesh "Shape{number}" (prepend apiSchemas = ["MaterialBindingAPI"])
            {{
                uniform token subdivisionScheme = "none"
                float3[] extent = {extent}
                int[] faceVertexCounts = {counts}
                int[] faceVertexIndices = {corners}
                point3f[] points = {points}
                normal3f[] normals = {normals} (interpolation = "vertex")
                color3f[] primvars:displayColor = [({red}, {green}, {blue})]
                float[] primvars:displayOpacity = [{opacity}]
                rel material:binding = </World/Materials/{material}>
            }}
"#
        )
    }

    /// Ends the instancer with its prototypes, and writes the materials after it.
    pub fn write(self, file: &mut impl Write) -> io::Result<()> {
        writeln!(file, "        rel prototypes = [")?;
        for number in 0..self.count {
            writeln!(file, "            </World/Bodies/Prototypes/Shape{number}>,")?;
        }
        writeln!(file, "        ]\n        def Scope \"Prototypes\"\n        {{")?;
        pour(self.spool, file)?;
        writeln!(file, "        }}\n    }}\n    def Scope \"Materials\"\n    {{")?;
        for colour in self.colours {
            let (name, [red, green, blue, opacity]) = (material_name(colour), linear(colour));
            write!(
                file,
                r#"        def Material "{name}"
        {{
            token outputs:surface.connect = </World/Materials/{name}/Surface.outputs:surface>
            def Shader "Surface"
            {{
                uniform token info:id = "UsdPreviewSurface"
                color3f inputs:diffuseColor = ({red}, {green}, {blue})
                float inputs:opacity = {opacity}
                float inputs:roughness = 0.6
                token outputs:surface
            }}
        }}
"#
            )?;
        }
        writeln!(file, "    }}")
    }
}

fn material_name(colour: Colour) -> String {
    format!("Color_{:08x}", u32::from_be_bytes(colour))
}

/// The pieces as one surface, which `scale` brings back to their size.
fn joined(pieces: &[Piece], models: &Models, scale: Vec3) -> Surface {
    let mut whole = Surface::default();
    for piece in pieces {
        let (surface, first) = (&models.list[piece.model].surface, whole.vertices.len() as u32);
        // Only a piece that is not turned has an uneven `scale`, so the order does not matter.
        let stretch = piece.scale / scale;
        whole.vertices.extend(surface.vertices.iter().map(|vertex| Vertex {
            position: piece.position / scale + piece.rotation * (stretch * vertex.position),
            normal: piece.rotation * (vertex.normal / stretch).normalize(),
        }));
        whole.triangles.extend(surface.triangles.iter().map(|it| it.map(|corner| first + corner)));
    }
    whole
}
