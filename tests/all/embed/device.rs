//! Worlds on the application's device: its shaders read the bodies and push them.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use glam::Vec3;
use rockfall::embed::wgpu31::{self, wgpu};
use rockfall::{Backend, Edit, Error, Settings, Shape, World};

use crate::embed::kit::{Host, Kernel};
use crate::support::*;

const READ: &str = "
    let body = rockfall_bodies[index];
    out[6u * index] = vec4(rockfall_poses[index].position, f32(rockfall_is_alive(index)));
    out[6u * index + 1u] = rockfall_poses[index].rotation;
    out[6u * index + 2u] = vec4(rockfall_velocities[index].linear, f32(body.tag.x));
    out[6u * index + 3u] = vec4(rockfall_velocities[index].angular, f32(body.tag.y));
    out[6u * index + 4u] = vec4(rockfall_previous_poses[index].position, f32(body.generation));
    out[6u * index + 5u] = vec4(body.half_size, f32(body.shape == ROCKFALL_SPHERE));";

/// Checks what a shader sees against what the API reports. Returns the buffers' version.
#[track_caller]
fn compare(world: &mut World, read: &Kernel) -> u64 {
    let buffers = wgpu31::buffers(world).unwrap();
    let seen = read.run(&buffers, buffers.slots + 1, 6 * (buffers.slots + 1));
    assert_eq!(seen.chunks(6).filter(|slot| slot[0][3] == 1.0).count(), world.counts().bodies);
    let previous = world.mirror().previous_poses().to_vec();
    for body in world.bodies() {
        let (slot, with) =
            (body.handle().slot(), |[x, y, z]: [f32; 3], w: u64| [x, y, z, w as f32]);
        let is_ball = *body.shape() == Shape::sphere(0.5);
        let expected = [
            with(body.position(), 1),
            body.rotation(),
            with(body.velocity(), body.tag() & 0xffff_ffff),
            with(body.angular_velocity(), body.tag() >> 32),
            with(previous[slot].position, body.handle().to_bits() >> 32),
            if is_ball { [0.5, 0.5, 0.5, 1.0] } else { [200.0, 1.0, 200.0, 0.0] },
        ];
        assert_eq!(seen[6 * slot..][..6], expected, "{}", body.handle());
    }
    buffers.version
}

#[test]
fn a_shader_finds_the_poses_that_the_api_reports_across_growth_and_removal() {
    let host = Host::new();
    let (mut world, read) = (host.world(Backend::Gpu, G), host.kernel(READ));
    let spinning =
        |(tag, at): (u64, _)| ball(at).angular_velocity([1.0, 2.0, 3.0]).tag(7 << 32 | tag);
    let first = compare(&mut world, &read);
    world.add(floor()).unwrap();
    let few = world.add_all((0..).zip(grid(4, 1.5, 0.5)).map(spinning)).unwrap();
    world.add(ball([0.0, 20.0, 0.0]).center_of_mass([0.1, 0.0, 0.0]).lifetime(0.1)).unwrap();
    world.run(0.05);
    assert_eq!(compare(&mut world, &read), first);

    let many = world.add_all((0..).zip(grid(36, 1.5, 3.0)).map(spinning)).unwrap();
    let grown = compare(&mut world, &read);
    assert_ne!(grown, first);
    world.run(0.1);
    compare(&mut world, &read);

    // Changes that lie far apart are sent apart.
    world.remove_all(&[few[2], few[3], many[700]]).unwrap();
    world.add(ball([0.0, 9.0, 0.0]).tag(99)).unwrap();
    world.edit(many[1295], Edit::Position([0.0, 30.0, 0.0])).unwrap();
    compare(&mut world, &read);
    let step = world.begin_step();
    assert_eq!(step.steps(), 9);
    step.finish().unwrap();
    assert_eq!(compare(&mut world, &read), grown);
    let gpu = world.stats().gpu.as_ref().unwrap();
    assert_eq!(gpu.waits, 1);
}

fn coupled(host: &Host, backend: Backend, gravity: f32) -> World {
    let mut world = host.world(backend, gravity);
    wgpu31::enable_forces(&mut world).unwrap();
    world
}

fn push(world: &mut World, kernel: &Kernel, threads: u32) {
    kernel.run(&wgpu31::buffers(world).unwrap(), threads, 0);
}

fn a_force_from_a_shader_gives_force_over_mass_once(backend: Backend) {
    let host = Host::new();
    let mut world = coupled(&host, backend, 0.0);
    let masses = [1e-6, 2.0, 1e6];
    let balls =
        (0..3).map(|i| ball([0.0, 3.0 * i as f32, 0.0]).mass(masses[i]).inertia([masses[i]; 3]));
    let balls = world.add_all(balls).unwrap();
    // For each ball, a thousand threads add up to 2 × (300, −700, 0) N at 1 m along z.
    let kernel = host.kernel(
        "let slot = index % 3u;
        let share = select(-1.5, 3.5, index % 2u == 0u);
        let point = rockfall_center_of_mass(slot) + vec3(0.0, 0.0, 1.0);
        let scale = select(1.0, 1e-6, slot == 0u);
        rockfall_add_force_at(slot, share * scale * vec3(0.6, -1.4, 0.0), point);",
    );
    push(&mut world, &kernel, 3000);
    let mut step = world.begin_step();
    while !step.poll() {
        std::thread::yield_now();
    }
    step.finish().unwrap();
    if backend != Backend::GpuResident {
        // One wait is for the forces, and one for a solver on the device.
        assert_eq!(
            world.stats().gpu.as_ref().unwrap().waits,
            1 + u32::from(backend == Backend::Gpu)
        );
    }
    for _ in 0..2 {
        for (&ball, per_kilogram) in balls.iter().zip([1.0, 0.5, 1e-6]) {
            let gain = Vec3::new(600.0, -1400.0, 0.0) * per_kilogram / 60.0;
            assert_below(world.velocity(ball).distance(gain), 1e-3 * gain.length());
            assert_below(world.spin(ball).distance(Vec3::Z.cross(gain)), 1e-3 * gain.length());
        }
        world.step().unwrap();
    }
}

on_every_backend!(
    a_force_from_a_shader_gives_force_over_mass_once,
    a_push_wakes_a_sleeper_and_reaches_only_the_body_that_it_was_meant_for,
);

#[test]
fn on_gpu_resident_forces_outlive_a_snapshot_and_a_failed_step() {
    let host = Host::new();
    let wind = host.kernel("rockfall_add_force(index, vec3(0.7, 0.0, 0.0));");
    let speeds = [0, 1, 2].map(|case| {
        let mut world = coupled(&host, Backend::GpuResident, 0.0);
        let blown = world.add(ball([0.0; 3]).mass(0.3)).unwrap();
        world.step().unwrap();
        push(&mut world, &wind, 1);
        if case == 1 {
            world.save().unwrap();
        } else if case == 2 {
            let runaway =
                world.add(ball([1e9, 0.0, 0.0]).velocity([6e9, 0.0, 0.0]).mask(0)).unwrap();
            world.step().unwrap_err();
            world.remove(runaway).unwrap();
        }
        world.step().unwrap();
        world.velocity(blown).x
    });
    assert_near(speeds[0], 0.7 / 0.3 / 60.0, 1e-6);
    assert_eq!(speeds, [speeds[0]; 3]);
}

#[test]
fn on_gpu_resident_forces_and_contact_events_move_few_bytes_for_many_bodies() {
    let host = Host::new();
    let mut world = coupled(&host, Backend::GpuResident, G);
    world.add(floor()).unwrap();
    let balls = world
        .add_all(grid(70, 2.0, 0.5).map(|at| ball(at).mass(1.0).contact_events(true)))
        .unwrap();
    let wind = host.kernel("rockfall_add_force(index, vec3(1.4, 0.0, 0.0));");
    for step in 0..8 {
        push(&mut world, &wind, 4901);
        world.step().unwrap();
        let gpu = world.stats().gpu.as_ref().unwrap();
        assert_eq!(world.events().len(), if step == 0 { 4900 } else { 0 });
        assert!(
            step < 4 || gpu.waits == 1 && gpu.upload_bytes + gpu.readback_bytes < 4096,
            "{gpu:?}"
        );
    }
    // A rolling ball gains 5/7 of what a sliding one would.
    assert_near(world.velocity(balls[4899]).x, 8.0 / 60.0, 1e-3);
}

fn a_push_wakes_a_sleeper_and_reaches_only_the_body_that_it_was_meant_for(backend: Backend) {
    let host = Host::new();
    let mut world = coupled(&host, backend, G);
    world.add(floor()).unwrap();
    let cubes = world.add_all(grid(2, 3.0, 0.5).map(|at| cube(at).mass(1.0))).unwrap();
    // The floor, slots that do not exist and forces that are not finite are passed over.
    let lift = host.kernel(
        "let nan = bitcast<f32>(0x7fc00000u + index);
        rockfall_add_force(index, vec3(0.0, select(69.81, nan, index == 2u), 0.0));",
    );
    world.run(2.0);
    assert_eq!(world.counts().awake, 0);

    push(&mut world, &lift, 300);
    world.remove_all(&cubes[2..]).unwrap();
    let seen = world.add(cube([0.0, 9.0, 0.0]).mass(1.0)).unwrap();
    world.add_all(grid(17, 2.0, 20.0).map(ball)).unwrap();
    // The push outlives the buffer that it was written to.
    wgpu31::buffers(&mut world).unwrap();
    world.step().unwrap();
    assert_near(world.velocity(cubes[0]).y, 1.0, 0.01);
    assert!(world.body(cubes[1]).unwrap().is_asleep());
    assert_near(world.velocity(seen).y, -G / 60.0, 1e-4);

    push(&mut world, &lift, 5);
    world.remove(seen).unwrap();
    let unseen = world.add(cube([0.0, 9.0, 0.0]).mass(1.0)).unwrap();
    let mut twin = World::restore(&world.save().unwrap(), |_| {}).unwrap();
    world.step().unwrap();
    twin.step().unwrap();
    assert_near(world.velocity(cubes[0]).y, 2.0, 0.01);
    assert_near(world.velocity(unseen).y, -G / 60.0, 1e-4);
    assert_eq!((unseen.slot(), twin.hash()), (seen.slot(), world.hash()));
}

#[test]
fn the_application_keeps_its_handlers_and_the_world_outlives_its_device() {
    let host = Host::new();
    let [errors, losses] = [0; 2].map(|_| Arc::new(AtomicU32::new(0)));
    let (on_error, on_loss) = (errors.clone(), losses.clone());
    host.device.on_uncaptured_error(Arc::new(move |_| _ = on_error.fetch_add(1, Relaxed)));
    host.device.set_device_lost_callback(move |_, _| _ = on_loss.fetch_add(1, Relaxed));
    let mut world = host.world(Backend::Gpu, G);
    let falling = world.add(ball([0.0; 3])).unwrap();
    // A buffer cannot be both read and written by the host. That is no failure of the world's.
    _ = host.device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size: 4,
        usage: wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::MAP_WRITE,
        mapped_at_creation: false,
    });
    // A step that is leaked does not count, and does no harm.
    std::mem::forget(world.begin_step());
    world.step().unwrap();
    assert_near(world.velocity(falling).y, -G / 60.0, 1e-5);

    let hash = world.hash();
    host.device.destroy();
    for _ in 0..2 {
        assert!(matches!(world.begin_step().finish(), Err(Error::DeviceLost(_))));
    }
    _ = host.device.poll(wgpu::PollType::wait_indefinitely());
    assert_eq!((world.hash(), errors.load(Relaxed), losses.load(Relaxed)), (hash, 1, 1));

    world.set_backend(Backend::Cpu).unwrap();
    world.step().unwrap();
    let next = Host::new();
    wgpu31::attach(&mut world, &next.device, &next.queue).unwrap();
    compare(&mut world, &next.kernel(READ));

    wgpu31::enable_forces(&mut world).unwrap();
    wgpu31::buffers(&mut world).unwrap();
    next.device.destroy();
    assert!(matches!(world.step(), Err(Error::DeviceLost(_))));
    assert!(matches!(wgpu31::buffers(&mut world), Err(Error::DeviceLost(_))));
    world.step().unwrap();
    assert_near(world.velocity(falling).y, -G / 20.0, 1e-5);
}

#[test]
fn a_device_that_is_too_small_is_refused_by_name() {
    let Host { device, queue } = Host::with_limits(wgpu::Limits::downlevel_defaults());
    let message = wgpu31::new_world(&device, &queue, Settings::default()).unwrap_err().to_string();
    assert!(message.contains("max_storage_buffers_per_shader_stage is 4 where 8"), "{message}");
    let message = wgpu31::buffers(&mut weightless(Backend::Cpu)).unwrap_err().to_string();
    assert!(message.contains("attach"), "{message}");

    let limits =
        wgpu::Limits { max_storage_buffer_binding_size: 6400, ..wgpu31::required_limits() };
    let host = Host::with_limits(limits);
    let mut world = host.world(Backend::Cpu, G);
    world.add_all(grid(10, 2.0, 0.0).map(ball)).unwrap();
    assert_eq!(wgpu31::buffers(&mut world).unwrap().slots, 100);
    world.add(ball([0.0, 9.0, 0.0])).unwrap();
    let refusal = wgpu31::buffers(&mut world);
    assert!(matches!(refusal, Err(Error::AdapterLimit { needed: 101, limit: 100, .. })));
}

#[test]
fn auto_goes_on_with_the_cpu_when_the_scene_outgrows_the_device() {
    let limits =
        wgpu::Limits { max_storage_buffer_binding_size: 65_536, ..wgpu31::required_limits() };
    let Host { device, queue } = Host::with_limits(limits);
    // Naming an adapter has `auto` take the device for a scene of any size.
    let mut world = wgpu31::new_world(&device, &queue, Settings::default().adapter("0")).unwrap();
    let first = world.add(ball([0.0, 9.0, 0.0])).unwrap();
    world.step().unwrap();
    assert_eq!(world.backend().unwrap().backend, Backend::Gpu);
    world.add_all(grid(40, 2.0, 0.0).map(ball)).unwrap();
    world.step_many(2).unwrap();
    assert_eq!(world.backend().unwrap().backend, Backend::Cpu);
    assert!(world.warnings()[0].contains("with cpu after step 1, since the scene needs room"));
    assert_near(world.velocity(first).y, -G / 20.0, 1e-5);
}

#[test]
fn a_shaders_drag_lets_bodies_sleep_and_its_shove_wakes_them() {
    let host = Host::new();
    let drag = host.kernel(
        "let stale = vec3(1e-4, 0.0, 0.0);
        rockfall_add_force(index, -1000.0 * (rockfall_velocities[index].linear + stale));",
    );
    let shove = host.kernel("rockfall_add_force(index, vec3(0.0, 2e4, 0.0));");
    for backend in [Backend::Cpu, Backend::Gpu, Backend::GpuResident] {
        let mut world = host.world(backend, G);
        let [_, cube] = [floor(), cube([0.0, 0.6, 0.0])].map(|body| world.add(body).unwrap());
        wgpu31::enable_forces(&mut world).unwrap();
        for step in 0..90 {
            drag.run(&wgpu31::buffers(&mut world).unwrap(), 2, 0);
            world.step().unwrap();
            assert!(step < 80 || world.counts().awake == 0);
        }
        shove.run(&wgpu31::buffers(&mut world).unwrap(), 2, 0);
        world.step().unwrap();
        assert_near(world.velocity(cube).y, (20.0 - G) / 60.0, 0.03);
    }
}

#[test]
fn shaders_get_each_bodys_volume_and_inertia() {
    let host = Host::new();
    for backend in [Backend::Cpu, Backend::GpuResident] {
        let mut world = host.world(backend, G);
        let [_, body] = [floor(), cube([0.0, 0.6, 0.0])].map(|body| world.add(body).unwrap());
        world.step().unwrap();
        wgpu31::enable_masses(&mut world).unwrap();
        let masses = |world: &mut rockfall::World| {
            host.read::<[f32; 8]>(&wgpu31::buffers(world).unwrap().masses.unwrap(), 2)
        };
        let moment = 1000.0 / 6.0;
        assert_eq!(
            masses(&mut world),
            [[0.0; 8], [moment, moment, moment, 1e3, 0.0, 0.0, 0.0, 1.0]]
        );
        world.edit_body(body, |it| it.mass(6.0)).unwrap();
        world.step().unwrap();
        assert_eq!(masses(&mut world)[1], [1.0, 1.0, 1.0, 6.0, 0.0, 0.0, 0.0, 1.0]);
        assert_eq!(world.poses_are_fetched(), backend == Backend::Cpu);
        assert_eq!(world.mirror().bodies()[1].inverse_mass, 1.0 / 6.0);
    }
}
