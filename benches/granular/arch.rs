//! The least thickness at which a half-circle arch stands, as a share of its centre line's radius R.
//!
//! The `arch` has 21 stones of friction 1, so it fails by hinging. It has fallen once its keystone
//! has moved by R / 10, and stands if that has not happened within 25 √(R/g). Bisection from 0.08
//! and 0.208 finds the thickness to 0.0005. The published value is for a smooth ring that may hinge
//! anywhere. For these 21 flat-faced stones, the thinnest ring that holds a line of thrust is
//! 0.1067.

use crate::trial::Trial;
use crate::{Result, Row};

const BRACKET: [f64; 2] = [0.08, 0.208];

pub fn measure(grain: f64) -> Result<Vec<Row>> {
    let [mut falls, mut stands] = BRACKET;
    for _ in 0..8 {
        let middle = falls.midpoint(stands);
        *(if is_stable(grain, middle)? { &mut stands } else { &mut falls }) = middle;
    }
    let found = if stands == BRACKET[1] {
        format!("over {falls:.4}")
    } else if falls == BRACKET[0] {
        format!("under {stands:.4}")
    } else {
        format!("{falls:.4} to {stands:.4}")
    };
    Ok(vec![Row::new("Least thickness of an arch, in radii", found, "0.1075", "Milankovitch 1907")])
}

fn is_stable(grain: f64, thickness: f64) -> Result<bool> {
    let mut arch = Trial::new("arch", 1, grain, &[("thickness", thickness)])?;
    let start = arch.place(arch.named("keystone")?);
    while arch.time() < arch.duration {
        arch.world().step()?;
        if arch.place(arch.named("keystone")?).distance(start) > start.y / 10.0 {
            return Ok(false);
        }
    }
    Ok(true)
}
