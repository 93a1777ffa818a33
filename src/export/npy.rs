//! The trajectory as a structured array, in version 1.0 of NumPy's format.

use std::io::{self, Seek, Write};

use super::files::{Destination, Draft};
use super::tables::{Selection, trajectory_header};
use crate::failure::Failure;
use crate::scene::Simulation;

const MAGIC: &[u8] = b"\x93NUMPY\x01\x00";
/// A multiple of 64 with room for any count of rows, so that the count can be filled in last.
const HEADER_BYTES: usize = 384;

pub struct Npy {
    draft: Draft,
    rows: u64,
    /// Whether every number is a double, as those of the exact backend are.
    is_precise: bool,
    has_loads: bool,
}

impl Npy {
    pub fn new(destination: &Destination, has_loads: bool) -> Result<Self, Failure> {
        let mut draft = destination.begin()?;
        draft.append(|file| write_header(file, 0, false, has_loads))?;
        Ok(Self { draft, rows: 0, is_precise: false, has_loads })
    }

    pub fn add(&mut self, simulation: &Simulation, selection: &Selection) -> Result<(), Failure> {
        let world = simulation.world();
        self.draft.append(|file| {
            for (index, body) in simulation.bodies().filter(|(index, _)| selection.contains(*index))
            {
                let start = [world.steps(), world.time().to_bits(), index];
                file.write_all(start.map(u64::to_le_bytes).as_flattened())?;
                self.rows += 1;
                if let Some(motion) = simulation.followed(index) {
                    self.is_precise = true;
                    motion
                        .numbers()
                        .try_for_each(|number| file.write_all(&number.to_le_bytes()))?;
                    continue;
                }
                file.write_all(body.precise_position().map(f64::to_le_bytes).as_flattened())?;
                let rest = body.rotation().into_iter().chain(body.velocity());
                // A lost device takes the loads with it. The next step says so.
                let load = self.has_loads.then(|| body.load().unwrap_or(f32::NAN));
                rest.chain(body.angular_velocity())
                    .chain(load)
                    .try_for_each(|number| file.write_all(&number.to_le_bytes()))?;
            }
            Ok(())
        })
    }

    pub fn finish(mut self) -> Result<(), Failure> {
        self.draft.append(|file| {
            file.rewind()
                .and_then(|()| write_header(file, self.rows, self.is_precise, self.has_loads))
        })?;
        self.draft.commit()
    }
}

fn write_header(
    file: &mut impl Write,
    rows: u64,
    is_precise: bool,
    has_loads: bool,
) -> io::Result<()> {
    let names = trajectory_header(has_loads);
    let field = |name| match name {
        "step" | "body" => format!("('{name}', '<i8')"),
        "time" | "x" | "y" | "z" => format!("('{name}', '<f8')"),
        _ if is_precise => format!("('{name}', '<f8')"),
        _ => format!("('{name}', '<f4')"),
    };
    let fields = names.split(',').map(field).collect::<Vec<_>>().join(", ");
    let text = format!("{{'descr': [{fields}], 'fortran_order': False, 'shape': ({rows},)}}");
    let length = HEADER_BYTES - MAGIC.len() - 2;
    file.write_all(MAGIC)?;
    file.write_all(&(length as u16).to_le_bytes())?;
    writeln!(file, "{text:width$}", width = length - 1)
}
