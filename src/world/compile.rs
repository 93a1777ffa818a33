//! Compiling the GPU's kernels ahead of the steps that need them.

use std::ops::ControlFlow;

use super::World;
use crate::error::Result;

/// Which kernels [`World::compile_kernels`] compiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kernels {
    /// Those that the first step surely needs. It may add a few quick ones.
    First,
    /// All that the present kinds of shape and joint may come to need.
    All,
}

/// The kernel that [`World::compile_kernels`] is about to compile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Compiling {
    /// Its name, as in the times of kernels.
    pub kernel: &'static str,
    /// How many came before it.
    pub done: usize,
    /// How many there are.
    pub total: usize,
}

impl World {
    /// Compiles kernels now, which a step would otherwise compile when it first needs them. Call it
    /// once the world is built, as on a loading screen. It does nothing on `cpu`.
    ///
    /// `progress` is called before each kernel, and can stop the work. The rest is then left to the steps.
    ///
    /// ```
    /// # use std::ops::ControlFlow;
    /// # let mut world = rockfall::World::new(Default::default())?;
    /// world.compile_kernels(rockfall::Kernels::All, |it| {
    ///     println!("{} of {}: {}", it.done + 1, it.total, it.kernel);
    ///     ControlFlow::Continue(())
    /// })?;
    /// # Ok::<(), rockfall::Error>(())
    /// ```
    pub fn compile_kernels(
        &mut self,
        which: Kernels,
        mut progress: impl FnMut(Compiling) -> ControlFlow<()>,
    ) -> Result<()> {
        self.prepare()?;
        let kernels = self.list_kernels(which == Kernels::All)?;
        for (done, &kernel) in kernels.iter().enumerate() {
            if progress(Compiling { kernel, done, total: kernels.len() }).is_break() {
                break;
            }
            self.compile_kernel(kernel)?;
        }
        Ok(())
    }
}
