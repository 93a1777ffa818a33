//! A step in two halves, with the application's own work between them.

use std::borrow::BorrowMut;
use std::ops::Deref;

use super::World;
use super::step::Launched;
use crate::error::Result;

enum Progress {
    /// The forces of the application's shaders are on their way to the host.
    Gathering,
    Launched(Result<Launched>),
}

/// A step that has begun. It borrows its world, or owns it so as to be kept between frames.
///
/// It derefs to the world, with every pose as it was before the step. Nothing can be edited
/// until it is finished. Dropping it finishes it too, but loses the error.
///
/// On `gpu-resident` the world fetches its poses at the first look, so [fetch them](World::fetch_poses)
/// before the step begins if you will need them during it. The mirror and the buffers need no such
/// care. Read contacts before it too: they are refused while they are being solved.
///
/// ```
/// # let mut world = rockfall::World::new(Default::default())?;
/// let step = world.begin_step();
/// assert_eq!(step.steps(), 0); // Draw here, while the GPU solves.
/// step.finish()?;
/// assert_eq!(world.steps(), 1);
/// # Ok::<(), rockfall::Error>(())
/// ```
#[must_use = "finish the step to learn whether it failed"]
pub struct Step<W: BorrowMut<World>> {
    /// Both are there until the step is finished.
    world: Option<W>,
    progress: Option<Progress>,
}

const UNFINISHED: &str = "finishing a step consumes it";

impl World {
    /// The first half of a [`step`](Self::step): it finds the contacts and starts the solver, and
    /// does not wait for the GPU. A step that divides itself leaves its solving to the second half.
    /// An error is kept for [`Step::finish`].
    pub fn begin_step(&mut self) -> Step<&mut World> {
        Step::begin(self)
    }

    /// Begins a step that owns the world, and so can outlast a borrow. Finishing it gives the world
    /// back.
    pub fn into_step(self) -> Step<World> {
        Step::begin(self)
    }
}

impl<W: BorrowMut<World>> Step<W> {
    fn begin(mut holder: W) -> Self {
        let world = holder.borrow_mut();
        let progress = match world.request_pushes() {
            Ok(true) => Progress::Gathering,
            Ok(false) => Progress::Launched(world.launch(None)),
            Err(error) => Progress::Launched(Err(error)),
        };
        Self { world: Some(holder), progress: Some(progress) }
    }

    /// Takes the step as far as it goes without waiting, and says whether `finish` need not wait.
    ///
    /// A world that takes forces from shaders finds its contacts only once those have arrived, in
    /// this call or in `finish`.
    pub fn poll(&mut self) -> bool {
        let world: &mut World = self.world.as_mut().expect(UNFINISHED).borrow_mut();
        if matches!(self.progress, Some(Progress::Gathering)) {
            if !world
                .shared_device
                .as_ref()
                .is_none_or(|shared_device| shared_device.pushes_are_ready())
            {
                return false;
            }
            self.progress = Some(Progress::Launched(world.launch(None)));
        }
        matches!(self.progress, Some(Progress::Launched(Err(_))))
            || world.engine.as_ref().is_none_or(|engine| engine.driver.is_ready())
    }

    fn complete(&mut self) -> Result<()> {
        let (Some(progress), Some(holder)) = (self.progress.take(), &mut self.world) else {
            return Ok(());
        };
        let world: &mut World = holder.borrow_mut();
        let launched = match progress {
            Progress::Gathering => world.launch(None),
            Progress::Launched(launched) => launched,
        };
        world.land(launched?, None)
    }
}

impl Step<&mut World> {
    /// Waits for the solver, and moves the bodies. If it fails, no body has moved.
    pub fn finish(mut self) -> Result<()> {
        self.complete()
    }
}

impl Step<World> {
    /// Waits for the solver, and moves the bodies. If it fails, no body has moved. The world comes
    /// back either way.
    pub fn finish(mut self) -> (World, Result<()>) {
        let result = self.complete();
        (self.world.take().expect(UNFINISHED), result)
    }
}

impl<W: BorrowMut<World>> Deref for Step<W> {
    type Target = World;

    fn deref(&self) -> &World {
        self.world.as_ref().expect(UNFINISHED).borrow()
    }
}

impl<W: BorrowMut<World>> Drop for Step<W> {
    fn drop(&mut self) {
        if !std::thread::panicking() {
            _ = self.complete();
        }
    }
}

impl<W: BorrowMut<World>> std::fmt::Debug for Step<W> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Step").field(&**self).finish()
    }
}
