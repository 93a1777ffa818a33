//! The buffers of loads and impacts.

use rockfall::embed::wgpu31::{self, Impacts, ImpactsTo, wgpu};
use rockfall::{Backend, Body, Event, Shape, World};

use super::kit::Host;
use crate::support::*;

on_every_backend!(
    the_buffer_of_loads_agrees_with_the_bodies,
    a_shader_gets_each_impact_once,
    impacts_wait_through_a_change_of_backend,
);

fn the_buffer_of_loads_agrees_with_the_bodies(backend: Backend) {
    let host = Host::new();
    let mut world = host.world(backend, G);
    let ground = world.add(floor()).unwrap();
    let cubes = column(&mut world, 0.0, 4);
    // The ground's sum outgrows 32 bits, and these are a millionth as heavy.
    let beside = grid(18, 1.1, 0.5).map(|[x, y, z]| ball([x + 20.0, y, z]).mass(4.0));
    world.add_all(beside.chain([ball([-5.0, 0.5, 0.0]).mass(4e-6)])).unwrap();
    world.add(Body::passive(Shape::sphere(0.2)).at([0.0, 4.2, 0.0])).unwrap();
    let check = |world: &mut World| {
        let buffer = wgpu31::loads(world).unwrap();
        let loads = world.loads().unwrap();
        let shown: Vec<f32> = host.read(&buffer, loads.len() as u32);
        shown.iter().zip(loads).for_each(|(&shown, load)| assert_near(shown, load, 1e-5 * load));
        shown
    };
    check(&mut world);
    for steps in [20, 60] {
        world.step_many(steps).unwrap();
        let shown = check(&mut world);
        assert_near(shown[cubes[1].slot()], 3.0 * G, 0.03 * G);
        assert_near(shown[ground.slot()] / G, 1300.0, 13.0);
    }
    assert!(world.body(cubes[0]).unwrap().is_asleep());
    world.remove(cubes[3]).unwrap();
    world.add_all(grid(15, 1.1, 9.0).map(ball)).unwrap();
    assert_eq!(check(&mut world)[cubes[3].slot()], 0.0);

    if backend == Backend::GpuResident {
        world.step_many(2).unwrap();
        let mut read = |asks: bool| {
            asks.then(|| wgpu31::loads(&mut world).unwrap());
            world.step().unwrap();
            world.stats().gpu.as_ref().map(|it| (it.waits, it.readback_bytes))
        };
        assert_eq!(read(true), read(false));
    }
}

/// 300 balls that strike the floor with 4.5 N·s in the second step, and then 25 in the fourth.
fn hail(host: &Host, backend: Backend, to: ImpactsTo) -> World {
    let mut world = host.world(backend, 0.0);
    wgpu31::enable_impacts(&mut world, to).unwrap();
    world.add(floor().impact_threshold(1.0).tag(5 << 32 | 6)).unwrap();
    let late = grid(5, 3.0, 0.68).map(|[x, y, z]| [x, y, z + 80.0]);
    let thrown =
        |(at, tag)| ball(at).mass(1.0).velocity([1.0, -3.0, 0.0]).restitution(0.5).tag(tag);
    world.add_all(grid(20, 3.0, 0.57).take(300).chain(late).zip(1..).map(thrown)).unwrap();
    world
}

/// What an indirect dispatch finds: of each impact, its point and impulse, its normal and speed, its
/// sliding and the second slot, and its tags.
fn seen(host: &Host, impacts: &Impacts) -> Vec<[[f32; 4]; 4]> {
    let Host { device, queue } = host;
    let source = rockfall::embed::wgsl_impacts(0, 0)
        + "@group(0) @binding(1) var<storage, read_write> out: array<mat4x4f>;
        @compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {
            if id.x < rockfall_impacts.count {
                let it = rockfall_impacts.list[id.x];
                let rest = vec4(it.sliding, f32(it.slots.y + it.generations.y));
                out[id.x] = mat4x4(vec4(it.point, it.impulse), vec4(it.normal, it.speed), rest, vec4f(vec4(it.tags[0], it.tags[1])));
            }
        }";
    let pipeline = host.pipeline(source);
    let usage = wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_SRC;
    let out = host.buffer(64 * 1024, usage);
    let entry = |(binding, buffer)| wgpu::BindGroupEntry {
        binding,
        resource: wgpu::Buffer::as_entire_binding(buffer),
    };
    let group = device.create_bind_group(&wgpu::BindGroupDescriptor {
        label: None,
        layout: &pipeline.get_bind_group_layout(0),
        entries: &[(0, &impacts.buffer), (1, &out)].map(entry),
    });
    let mut encoder = device.create_command_encoder(&Default::default());
    let mut pass = encoder.begin_compute_pass(&Default::default());
    pass.set_pipeline(&pipeline);
    pass.set_bind_group(0, &group, &[]);
    pass.dispatch_workgroups_indirect(&impacts.buffer, 0);
    drop(pass);
    queue.submit([encoder.finish()]);
    let mut all: Vec<[[f32; 4]; 4]> = host.read(&out, 1024);
    all.retain(|it| it[0][3] != 0.0);
    all.sort_by(|a, b| a[3][2].total_cmp(&b[3][2]));
    assert_eq!((all.len(), impacts.missed), (impacts.count as usize, 0));
    all
}

fn a_shader_gets_each_impact_once(backend: Backend) {
    let host = Host::new();
    let mut world = hail(&host, backend, ImpactsTo::BufferAndEvents);
    for (steps, count) in [(3, 300), (0, 0), (3, 25), (1, 0)] {
        world.step_many(steps).unwrap();
        let expected = world.events().iter().map(|event| {
            let Event::Impact { bodies, tags, point, normal, impulse, speed, sliding, .. } = *event
            else {
                panic!("{event:?}")
            };
            let with = |[x, y, z]: [f32; 3], w| [x, y, z, w];
            let second = bodies[1].slot() as u64 + (bodies[1].to_bits() >> 32);
            let (point, tags) = (point.map(|it| it as f32), [6.0, 5.0, tags[1] as f32, 0.0]);
            [with(point, impulse), with(normal, speed), with(sliding, second as f32), tags]
        });
        let expected: Vec<_> = expected.collect();
        let found = seen(&host, &wgpu31::impacts(&mut world).unwrap());
        assert_eq!((found.len(), expected.len()), (count, count));
        let numbers = |all: Vec<[[f32; 4]; 4]>| all.into_iter().flatten().flatten();
        numbers(found)
            .zip(numbers(expected))
            .for_each(|(found, expected)| assert_near(found, expected, 1e-5));
    }
}

fn impacts_wait_through_a_change_of_backend(backend: Backend) {
    let host = Host::new();
    let refusal = wgpu31::impacts(&mut host.world(Backend::Cpu, G)).unwrap_err();
    assert!(refusal.to_string().contains("enable_impacts"), "{refusal}");
    let mut world = hail(&host, backend, ImpactsTo::Buffer);
    world.step_many(3).unwrap();
    assert!(world.events().is_empty());
    world
        .set_backend(if backend == Backend::Cpu { Backend::GpuResident } else { Backend::Cpu })
        .unwrap();
    world.step_many(3).unwrap();
    let found = seen(&host, &wgpu31::impacts(&mut world).unwrap());
    assert_eq!(Vec::from_iter(found.iter().map(|it| it[3][2] as u32)), Vec::from_iter(1..=325));
    found.iter().for_each(|it| assert_near(it[0][3], 4.5, 0.05));
}

#[test]
fn impacts_that_nobody_takes_are_discarded_and_counted() {
    let mut world = Host::new().world(Backend::Cpu, 0.0);
    wgpu31::enable_impacts(&mut world, ImpactsTo::BufferAndEvents).unwrap();
    // Each ball crosses the gap between two plates about once in a step.
    world.add_all([-1.0, 2.1].map(|y| floor().at([0.0, y, 0.0]).impact_threshold(0.0))).unwrap();
    let rattling = |at| ball(at).velocity([0.0, 6.0, 0.0]).restitution(1.0);
    world.add_all(grid(60, 3.0, 0.55).map(rattling)).unwrap();
    let mut all = 0;
    while all < 280_000 && world.steps() < 200 {
        world.step().unwrap();
        all += world.events().len() as u64;
    }
    let Impacts { count, missed, .. } = wgpu31::impacts(&mut world).unwrap();
    assert!(missed > 262_144 && missed + u64::from(count) == all, "{missed} + {count} of {all}");
    assert_eq!(wgpu31::impacts(&mut world).unwrap().missed, 0);
}
