//! The rows of the CSV file of contact forces.

use std::io::{self, Write};

use super::tables::{Selection, cell, cell_or_blank, step_and_time};
use crate::scene::Simulation;

pub const HEADER: &str = "step,time,body,other,x,y,z,nx,ny,nz,fx,fy,fz,separation";

/// Writes the contacts of the selected bodies, in the order of their scene indices.
pub fn write_frame(
    file: &mut impl Write,
    simulation: &Simulation,
    selection: &Selection,
) -> io::Result<()> {
    // A lost device takes the contacts with it. The next step says so, and the file keeps the earlier frames.
    let contacts = simulation.world().contacts().unwrap_or_default();
    let mut rows: Vec<_> = (contacts.iter())
        .map(|contact| (contact.bodies.map(|body| simulation.index_of(body)), contact))
        .filter(|(indices, _)| indices.iter().flatten().any(|&index| selection.contains(index)))
        .collect();
    rows.sort_unstable_by_key(|(indices, _)| *indices);
    let start = step_and_time(simulation.world());
    for (indices, contact) in rows {
        file.write_all(start.as_bytes())?;
        indices.into_iter().try_for_each(|index| cell_or_blank(file, index))?;
        contact.point.into_iter().try_for_each(|number| cell(file, number))?;
        let rest = contact.normal.into_iter().chain(contact.force);
        rest.chain([contact.separation]).try_for_each(|number| cell(file, number))?;
        file.write_all(b"\n")?;
    }
    Ok(())
}
