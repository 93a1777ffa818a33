//! Rockfall itself, on either backend.

use rockfall::{Backend, StageTimes, World};

use crate::{Engine, Pose, Result};

/// `substeps` replaces the scene's own setting.
pub fn copy(
    start: &World,
    backend: Backend,
    adapter: Option<String>,
    threads: u32,
    substeps: Option<u32>,
) -> Result<World> {
    let mut settings = start.settings().clone();
    (settings.backend, settings.adapter, settings.threads) = (backend, adapter, Some(threads));
    settings.substeps = substeps.or(settings.substeps);
    let mut world = World::new(settings)?;
    world.add_all(start.bodies().map(|body| body.to_body()))?;
    copy_joints(start, &mut world)?;
    Ok(world)
}

/// Opens the world's backend, and says what it runs on.
pub fn introduce(mut world: World) -> Result<World> {
    let info = world.prepare()?;
    match &info.adapter {
        Some(adapter) => println!("  gpu is {}, {}", adapter.name, adapter.driver),
        None => println!("  cpu uses {}", info.instruction_set.unwrap_or_default()),
    }
    Ok(world)
}

/// `world` has the same bodies, added in the same order, so it knows them by the same handles.
pub fn copy_joints(start: &World, world: &mut World) -> Result<()> {
    Ok(start.joints().try_for_each(|joint| world.add_joint(joint.to_joint()).map(drop))?)
}

impl Engine for World {
    fn step(&mut self) -> Result<()> {
        Ok(World::step(self)?)
    }

    fn poses(&self) -> Vec<Pose> {
        self.bodies()
            .map(|body| Pose { position: body.precise_position(), rotation: body.rotation() })
            .collect()
    }

    fn substeps(&self) -> Option<u32> {
        Some(self.counts().max_substeps)
    }

    fn stages(&self) -> Option<StageTimes> {
        Some(self.stats().stages)
    }
}
