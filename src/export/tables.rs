//! The rows of the CSV outputs. They hold numbers and fixed words only, so nothing needs quoting.

use std::io::{self, Write};
use std::time::Duration;

pub(super) use crate::render::Selection;
use crate::scene::{Simulation, TimedEvent};
use crate::{StageTimes, SweepResidual, World};

pub const TRAJECTORY_HEADER: &str = "step,time,body,x,y,z,qx,qy,qz,qw,vx,vy,vz,wx,wy,wz";
/// What `--loads` adds to it.
pub const LOAD_COLUMN: &str = ",load";
pub const EVENTS_HEADER: &str =
    "step,time,event,body,other,speed,joint,force,torque,impulse,x,y,z,nx,ny,nz,tag,other_tag";
pub const RESIDUALS_HEADER: &str = "step,substeps,substep,sweep,biased,rms,max";

pub fn milliseconds(time: Duration) -> f64 {
    time.as_nanos() as f64 / 1e6
}

/// Writes a comma and a number. JSON's writer gives the shortest text that reads back to the same
/// bits, at several times the speed of `write!`.
pub fn cell(file: &mut impl Write, number: impl serde::Serialize) -> io::Result<()> {
    file.write_all(b",")?;
    Ok(serde_json::to_writer(file, &number)?)
}

pub fn cell_or_blank(
    file: &mut impl Write,
    number: Option<impl serde::Serialize>,
) -> io::Result<()> {
    match number {
        Some(number) => cell(file, number),
        None => file.write_all(b","),
    }
}

fn cells_or_blanks<const N: usize>(
    file: &mut impl Write,
    numbers: Option<[impl serde::Serialize; N]>,
) -> io::Result<()> {
    (0..N).try_for_each(|at| cell_or_blank(file, numbers.as_ref().map(|it| &it[at])))
}

pub fn step_and_time(world: &World) -> String {
    format!("{},{:?}", world.steps(), world.time())
}

pub fn trajectory_header(has_loads: bool) -> String {
    [TRAJECTORY_HEADER, if has_loads { LOAD_COLUMN } else { "" }].concat()
}

pub fn write_frame(
    file: &mut impl Write,
    simulation: &Simulation,
    selection: &Selection,
    has_loads: bool,
) -> io::Result<()> {
    let start = step_and_time(simulation.world());
    for (index, body) in simulation.bodies().filter(|(index, _)| selection.contains(*index)) {
        file.write_all(start.as_bytes())?;
        cell(file, index)?;
        if let Some(motion) = simulation.followed(index) {
            motion.numbers().try_for_each(|number| cell(file, number))?;
        } else {
            body.precise_position().into_iter().try_for_each(|number| cell(file, number))?;
            let rest = body.rotation().into_iter().chain(body.velocity());
            rest.chain(body.angular_velocity()).try_for_each(|number| cell(file, number))?;
        }
        if has_loads {
            // A lost device takes the loads with it. The next step says so.
            cell_or_blank(file, body.load().ok())?;
        }
        file.write_all(b"\n")?;
    }
    Ok(())
}

pub fn write_events(
    file: &mut impl Write,
    simulation: &Simulation,
    timed: &[TimedEvent],
) -> io::Result<()> {
    for event in timed {
        write!(file, "{},{:?},{}", simulation.world().steps(), event.time, event.event)?;
        cells_or_blanks(file, event.bodies)?;
        cell_or_blank(file, event.speed)?;
        cell_or_blank(file, event.joint)?;
        file.write_all(b",,,,,,,,,,,\n")?;
    }
    let start = step_and_time(simulation.world());
    for event in simulation.events() {
        write!(file, "{start},{}", event.event)?;
        cell_or_blank(file, event.body)?;
        cell_or_blank(file, event.other)?;
        cell_or_blank(file, event.speed)?;
        cell_or_blank(file, event.joint)?;
        cell_or_blank(file, event.force)?;
        cell_or_blank(file, event.torque)?;
        cell_or_blank(file, event.impulse)?;
        cells_or_blanks(file, event.point)?;
        cells_or_blanks(file, event.normal)?;
        cells_or_blanks(file, event.tags)?;
        file.write_all(b"\n")?;
    }
    Ok(())
}

pub fn steps_header() -> String {
    let stages: String =
        StageTimes::default().iter().map(|(name, _)| format!("{name}_ms,")).collect();
    format!(
        "step,time,step_ms,{stages}bodies,awake,pairs,manifolds,islands,colours,jacobi_rows,\
         max_substeps,joints,max_overlap,max_joint_gap,islands_over_tolerance,energy,memory_bytes,\
         dispatches,upload_bytes,readback_bytes,gpu_memory_bytes,divisions"
    )
}

pub fn write_step(file: &mut impl Write, world: &World, time: Duration) -> io::Result<()> {
    let (stats, counts) = (world.stats(), world.counts());
    file.write_all(step_and_time(world).as_bytes())?;
    cell(file, milliseconds(time))?;
    stats.stages.iter().try_for_each(|(_, time)| cell(file, milliseconds(time)))?;
    let crate::Counts { bodies, awake, pairs, manifolds, islands, colours, .. } = counts;
    for count in [bodies, awake, pairs, manifolds, islands, colours, counts.jacobi_rows] {
        cell(file, count)?;
    }
    cell(file, counts.max_substeps)?;
    cell(file, counts.joints)?;
    cell(file, stats.max_overlap)?;
    cell(file, stats.max_joint_gap)?;
    cell(file, stats.over_tolerance.map_or(0, |over| over.islands))?;
    cell(file, world.energy())?;
    cell(file, world.memory_bytes())?;
    let gpu = stats.gpu.clone().unwrap_or_default();
    for count in [gpu.dispatches.into(), gpu.upload_bytes, gpu.readback_bytes, gpu.memory_bytes] {
        cell(file, count)?;
    }
    cell(file, counts.divisions)?;
    file.write_all(b"\n")
}

pub fn write_residuals(
    file: &mut impl Write,
    step: u64,
    residuals: &[SweepResidual],
) -> io::Result<()> {
    for &SweepResidual { substeps, substep, sweep, biased, rms, max, .. } in residuals {
        let biased = u8::from(biased);
        writeln!(file, "{step},{substeps},{substep},{sweep},{biased},{rms:?},{max:?}")?;
    }
    Ok(())
}
