//! The SIMD of collision detection, whose answers are the same in every instruction set.

use fearless_simd::Level;

use crate::settings::InstructionSet;

/// The best that the processor has and the settings allow.
pub(super) fn level(widest: InstructionSet) -> Level {
    match widest {
        InstructionSet::Auto => Level::new(),
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        InstructionSet::Avx2 => Level::new().as_avx2().map_or(Level::baseline(), Level::Avx2),
        _ => Level::baseline(),
    }
}
