//! Tests of the shaders' text, and of single kernels. Those of whole steps are with the world's.

mod kernels;
pub(crate) mod text;

use super::Resident;
use crate::settings::Settings;
use crate::solver::Gpu;

fn resident() -> Resident {
    let settings = Settings::default();
    Resident::new(Gpu::open(&settings).unwrap(), &settings).unwrap()
}
