//! The flow out of a flat-bottomed silo against its orifice.
//!
//! Beverloo's law is W = C ρ √g (D − k d)^(5/2), for the bulk density ρ, the orifice D and the grain d.
//!
//! 8,000 spheres of friction 0.5 settle once in a `silo` 24 grains wide, and ρ is measured in their
//! bulk. That bed then drains through each orifice in turn. Grains are counted, and removed, 2
//! grains below the floor. The rate is the slope of their number against time, from 5 to 20 √(d/g)
//! after the gate opens, in which under a third leave. k is not fitted, but is Beverloo's 1.4 for
//! spheres. The exponent is the slope of log W against log (D − k d).

use std::f64::consts::FRAC_PI_6;

use rockfall::Edit;

use crate::trial::Trial;
use crate::{Result, Row, fit, packing};

const GRAINS: u64 = 8000;
const WIDTH: f64 = 24.0;
const ORIFICES: [f64; 4] = [6.0, 7.0, 8.0, 9.5];
/// Beverloo's k: the grains by which the rim narrows the orifice.
const EMPTY_RIM: f64 = 1.4;
/// When the flow is measured, after the gate has opened.
const WINDOW: [f64; 2] = [5.0, 20.0];
const SOURCE: &str = "Beverloo 1961";

pub fn measure(grain: f64) -> Result<Vec<Row>> {
    let silo =
        |orifice| Trial::new("silo", GRAINS, grain, &[("width", WIDTH), ("orifice", orifice)]);
    let mut bed = silo(ORIFICES[0])?;
    bed.settle()?;
    let packing = packing::in_bulk(&bed, WIDTH)?;
    let (mut rows, mut logarithms) = (Vec::new(), Vec::new());
    for orifice in ORIFICES {
        let bulk_flow = drain(silo(orifice)?, &bed)? * FRAC_PI_6 / packing;
        let opening = orifice - EMPTY_RIM;
        let found = format!("{:.2}", bulk_flow / opening.powf(2.5));
        let quantity = format!("Discharge coefficient C, orifice of {orifice} grains");
        rows.push(Row::new(quantity, found, "0.55 to 0.65", SOURCE));
        logarithms.push([opening.ln(), bulk_flow.ln()]);
    }
    rows.push(Row::new(
        "Exponent of discharge",
        format!("{:.2}", fit::slope(&logarithms)),
        "2.5",
        SOURCE,
    ));
    Ok(rows)
}

/// The grains that leave `silo` in unit time, when it starts with its grains where `bed` has them.
fn drain(mut silo: Trial, bed: &Trial) -> Result<f64> {
    let moves: Vec<_> = (silo.grains().zip(bed.grains()))
        .map(|((handle, _), (_, place))| (handle, Edit::Position((place * bed.grain).into())))
        .collect();
    silo.world().edit_all(&moves)?;
    let exit = silo.place(silo.named("floor")?).y - 2.0;
    silo.remove("gate")?;
    let (mut gone, mut counts) = (0, Vec::new());
    while silo.time() < WINDOW[1] {
        silo.world().step()?;
        let out: Vec<_> =
            silo.grains().filter(|(_, place)| place.y < exit).map(|it| it.0).collect();
        silo.world().remove_all(&out)?;
        gone += out.len();
        if silo.time() >= WINDOW[0] {
            counts.push([silo.time(), gone as f64]);
        }
    }
    Ok(fit::slope(&counts))
}
