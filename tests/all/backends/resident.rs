//! What only `gpu-resident` does: queues, small transfers, tables past one binding, and refusals.

use rockfall::embed::wgpu31::{self, wgpu};
use rockfall::{Backend, Edit, Error, Settings, World};

use crate::embed::kit::Host;
use crate::support::*;

const RESIDENT: Backend = Backend::GpuResident;

/// Balls and cubes that fall into a heap.
fn pour(world: &mut World, side: u32) -> rockfall::Result<()> {
    world.add(floor())?;
    for layer in 0..4u8 {
        let places = grid(side, 1.02 - 0.01 * f32::from(layer), 0.6 + 1.1 * f32::from(layer));
        world.add_all(places.map(if layer % 2 == 0 { cube } else { ball }))?;
    }
    Ok(())
}

#[test]
fn queued_steps_that_outgrow_their_buffers_give_the_bits_of_single_steps() {
    let [mut single, mut queued] = [20_000, 0].map(|room| {
        let mut world = world_with(RESIDENT, |settings| {
            (settings.reserve_contacts, settings.substeps) = (room, Some(4));
        });
        pour(&mut world, 6).unwrap();
        world
    });
    single.run(1.0);
    queued.step_many(60).unwrap();
    assert_eq!((queued.hash(), queued.steps()), (single.hash(), 60));
    assert_eq!(queued.counts(), single.counts());
}

#[test]
fn a_step_moves_few_bytes_and_an_edit_few_more() {
    let mut run = built_in("towers", 100, RESIDENT, |settings| {
        (settings.sleep, settings.substeps) = (false, Some(4));
    });
    let world = run.world_mut();
    let top = world.bodies().last().unwrap().handle();
    let costs = |world: &World| world.stats().gpu.clone().unwrap();
    world.run(0.6);
    let alone = costs(world);
    assert!(alone.dispatches <= 60 && alone.waits == 1, "{alone:?}");
    assert!(alone.upload_bytes < 4096 && alone.readback_bytes < 4096, "{alone:?}");

    world.step_many(20).unwrap();
    assert_eq!((costs(world).waits, costs(world).dispatches), (1, 20 * alone.dispatches));

    world.edit(top, Edit::Velocity([0.0, 3.0, 0.0])).unwrap();
    world.add(ball([0.0, 50.0, 0.0])).unwrap();
    world.step().unwrap();
    let edited = costs(world);
    assert!(edited.upload_bytes < 4096 && edited.readback_bytes < 4096, "{edited:?}");
    assert_near(world.velocity(top).y, 3.0 - G / 60.0, 1e-3);
}

/// A world on a device whose bindings hold this many bytes.
fn cramped(bytes: u64, buffers: u32) -> World {
    let host = Host::with_limits(wgpu::Limits {
        max_storage_buffer_binding_size: bytes,
        max_storage_buffers_per_shader_stage: buffers,
        ..wgpu31::required_limits()
    });
    let mut settings = Settings::default();
    (settings.backend, settings.substeps) = (RESIDENT, Some(4));
    wgpu31::new_world(&host.device, &host.queue, settings).unwrap()
}

#[test]
fn tables_that_outgrow_a_binding_give_the_same_motion() {
    let [whole, cut] = [(128 << 20, 8), (256 << 10, 24)].map(|(bytes, buffers)| {
        let mut world = cramped(bytes, buffers);
        pour(&mut world, 14).unwrap();
        world.step_many(30).unwrap();
        world
    });
    assert!(192 * cut.counts().manifolds > 256 << 10, "{:?}", cut.counts());
    assert_eq!(cut.hash(), whole.hash());
}

#[test]
fn a_scene_past_the_adapter_is_told_how_many_bodies_fit() {
    let mut world = cramped(256 << 10, 8);
    world.add_all(grid(60, 2.0, 0.0).map(ball)).unwrap();
    let Err(Error::AdapterLimit { what: "bodies", needed: 3600, limit, .. }) = world.step() else {
        panic!("the scene was not refused for its bodies");
    };
    let surplus: Vec<_> = world.bodies().skip(limit as usize).map(|body| body.handle()).collect();
    world.remove_all(&surplus).unwrap();
    world.step().unwrap();
    assert_eq!(world.counts().awake as u64, limit);
}

#[test]
fn what_it_lacks_is_refused_by_name_and_nothing_is_lost() {
    let mut world = floored(RESIDENT);
    let falling = world.add(ball([0.0, 9.0, 0.0])).unwrap();
    world.step().unwrap();
    assert!(world.step_traced().unwrap_err().to_string().contains("residuals"));

    world.step().unwrap();
    assert_near(world.velocity(falling).y, -2.0 * G / 60.0, 1e-5);

    world.edit(falling, Edit::Position([2e9, 0.0, 0.0])).unwrap();
    assert!(world.step().unwrap_err().to_string().contains("no positions past"));
    world.set_backend(Backend::Cpu).unwrap();
    world.step().unwrap();
    assert_near(world.velocity(falling).y, -3.0 * G / 60.0, 1e-5);
}

#[test]
fn penetration_is_measured_where_the_bodies_are_now() {
    let mut world = floored(RESIDENT);
    let fallen = world.add(cube([0.0, 3.0, 0.0])).unwrap();
    world.step_many(120).unwrap();
    let depth = world.max_penetration().unwrap();
    assert!(depth > 1e-6);
    assert_near(depth, 0.5 - world.place(fallen).y, 2e-5);
}

#[test]
fn a_snapshot_keeps_the_bits_far_from_the_origin_and_near_the_memory_limit() {
    let mut unbroken = world_with(RESIDENT, |settings| {
        (settings.memory_limit_mb, settings.substeps) = (3, Some(4));
    });
    unbroken.add(ball([1e8, 0.0, -3e8]).velocity([0.123, 0.0, 0.0456])).unwrap();
    unbroken.add(floor()).unwrap();
    let layers = (0..4u8).flat_map(|layer| grid(10, 1.0, 0.5 + f32::from(layer)));
    unbroken.add_all(layers.map(ball)).unwrap();
    unbroken.step_many(7).unwrap();
    assert!(unbroken.counts().pairs > 3200);
    let mut resumed = World::restore(&unbroken.save().unwrap(), |_| {}).unwrap();
    assert_eq!(resumed.warnings(), [""; 0]);
    unbroken.step_many(13).unwrap();
    resumed.step_many(13).unwrap();
    assert_eq!(resumed.hash(), unbroken.hash());
}

#[test]
fn a_failed_step_ends_no_contact_and_keeps_no_room() {
    let mut world = world_with(RESIDENT, |settings| settings.memory_limit_mb = 8);
    world.add_all([floor(), cube([-90.0, 0.5, 0.0]).contact_events(true)]).unwrap();
    world.step().unwrap();
    assert_eq!(world.events().len(), 1);
    let crowd = world.add_all((0..600).map(|_| ball([90.0, 9.0, 0.0]))).unwrap();
    assert!(matches!(world.step(), Err(Error::MemoryLimit { .. })));
    world.remove_all(&crowd).unwrap();
    world.add_all(grid(40, 2.0, 0.5).map(cube)).unwrap();
    world.step().unwrap();
    assert_eq!((world.events(), world.counts().manifolds), (&[][..], 1601));
}

#[test]
fn a_crowd_that_masks_itself_out_costs_no_pairs() {
    let mut world = floored(RESIDENT);
    for mask in [0, 1] {
        world.add_all((0..70_000).map(|_| ball([0.0, 9.0, 0.0]).group(2).mask(mask))).unwrap();
    }
    world.step().unwrap();
    assert_eq!((world.counts().awake, world.counts().pairs), (140_000, 0));
}
