//! Bodies that touch nothing.

use glam::{Mat3, Quat, Vec3};
use rockfall::{Backend, Body, Edit, Shape};

use crate::support::*;

on_every_backend!(
    a_tumbling_rod_keeps_its_spin_and_lands_without_gaining_energy,
    a_tumbling_box_keeps_its_momentum_and_energy,
    a_steady_spin_turns_by_the_exact_angle,
    a_needle_spun_wildly_gains_no_energy,
    damping_decays_at_its_rate,
    a_body_turns_about_its_mass_centre,
    forces_last_one_step_and_impulses_act_at_once,
    groups_and_masks_decide_who_collides,
);

fn a_tumbling_box_keeps_its_momentum_and_energy(backend: Backend) {
    let mut world = weightless(backend);
    let inertia = Mat3::from_cols_array(&[0.52, 0.03, 0.0, 0.03, 0.4, -0.02, 0.0, -0.02, 0.2]);
    let brick = Body::dynamic(Shape::cuboid(0.1, 0.2, 0.3))
        .inertia_tensor([0.52, 0.4, 0.2, 0.03, 0.0, -0.02])
        .mask(0);
    let spins = [[0.05, 5.0, 0.0], [2.0, 2.5, 2.0]];
    let bricks = world.add_all(spins.map(|spin| brick.clone().angular_velocity(spin))).unwrap();
    world.run(30.0);
    for (brick, start) in bricks.into_iter().zip(spins.map(Vec3::from)) {
        let (turn, spin) = (world.turn(brick), world.spin(brick));
        let momentum = turn * (inertia * (turn.inverse() * spin));
        assert_below(momentum.distance(inertia * start) / momentum.length(), 0.003);
        assert_near(momentum.dot(spin) / start.dot(inertia * start), 1.0, 0.003);
    }
}

fn a_steady_spin_turns_by_the_exact_angle(backend: Backend) {
    for rate in [0.01, 100.0, 5000.0] {
        let mut world = weightless(backend);
        let top = world.add(ball([0.0; 3]).angular_velocity([0.0, rate, 0.0])).unwrap();
        world.run(0.1);
        assert_eq!(world.spin(top), Vec3::Y * rate);
        assert!(world.turn(top).abs_diff_eq(Quat::from_rotation_y(rate * 0.1), 1e-6 + 1e-7 * rate));
    }
}

fn a_needle_spun_wildly_gains_no_energy(backend: Backend) {
    let mut world = weightless(backend);
    world
        .add(Body::dynamic(Shape::cuboid(0.01, 1.0, 0.02)).angular_velocity([60.0, 900.0, 40.0]))
        .unwrap();
    let start = world.energy();
    world.run(3.0);
    assert_below((world.energy() / start) as f32, 1.01);
}

fn damping_decays_at_its_rate(backend: Backend) {
    let mut world = weightless(backend);
    let moving = ball([0.0; 3]).velocity([3.0, 0.0, 0.0]).angular_velocity([0.0, 2.0, 0.0]);
    let body = world.add(moving.linear_damping(0.5).angular_damping(1.0)).unwrap();
    world.run(2.0);
    assert_near(world.velocity(body).x, 3.0 * (-1f32).exp(), 0.003);
    assert_near(world.spin(body).y, 2.0 * (-2f32).exp(), 0.003);
}

fn a_body_turns_about_its_mass_centre(backend: Backend) {
    let mut world = weightless(backend);
    let spin = [0.0, 0.0, std::f32::consts::PI];
    let body =
        world.add(ball([0.0; 3]).center_of_mass([0.3, 0.0, 0.0]).angular_velocity(spin)).unwrap();
    world.run(1.0);
    assert_below(world.place(body).distance(Vec3::X * 0.6), 1e-4);
}

fn forces_last_one_step_and_impulses_act_at_once(backend: Backend) {
    let mut world = weightless(backend);
    let body = world.add(ball([0.0; 3]).mass(2.0).inertia([4.0; 3])).unwrap();
    world.step().unwrap();
    world
        .edit_all(&[
            (body, Edit::Force([60.0, 0.0, 0.0])),
            (body, Edit::Force([60.0, 0.0, 0.0])),
            (body, Edit::Torque([0.0, 0.0, 240.0])),
        ])
        .unwrap();
    world.run(0.5);
    assert_near(world.velocity(body).x, 1.0, 1e-5);
    assert_near(world.spin(body).z, 1.0, 1e-5);

    let point = (world.precise(body) + glam::DVec3::Y).into();
    world.edit(body, Edit::ImpulseAt { impulse: [4.0, 0.0, 0.0], point }).unwrap();
    world.step().unwrap();
    assert_near(world.velocity(body).x, 3.0, 1e-5);
    assert_near(world.spin(body).z, 0.0, 1e-5);
}

fn groups_and_masks_decide_who_collides(backend: Backend) {
    let mut world = world_with(backend, |_| {});
    world.add(floor().group(0b01).mask(0b11)).unwrap();
    let filters = [(0b10, 0b01), (0b10, 0b10), (0b100, 0b01)];
    let bodies = world
        .add_all(filters.map(|(group, mask)| ball([0.0, 0.5, 0.0]).group(group).mask(mask)))
        .unwrap();
    world.run(1.0);
    assert_near(world.place(bodies[0]).y, 0.5, 0.001);
    assert_below(world.place(bodies[1]).y.max(world.place(bodies[2]).y), -4.0);
}

fn a_tumbling_rod_keeps_its_spin_and_lands_without_gaining_energy(backend: Backend) {
    let mut world = floored(backend);
    let flying = Body::dynamic(Shape::cuboid(0.01, 0.5, 0.01)).at([9.0, 0.0, 0.0]).mask(0);
    let flying = world.add(flying.angular_velocity([80.0, 5.0, 0.0])).unwrap();
    world.run(0.2);
    assert_near(world.spin(flying).length(), 80f32.hypot(5.0), 0.1);
    world.remove(flying).unwrap();
    let landing = Body::dynamic(Shape::capsule(0.005, 0.1))
        .at([0.0, 0.15, 0.0])
        .rotation([0.6, 1.1, -0.4, -1.4]);
    world.add(landing.velocity([0.0, -5.0, 0.0]).angular_velocity([13.0, 33.0, 35.0])).unwrap();
    let start = world.energy();
    for _ in 0..60 {
        world.step().unwrap();
        assert_below((world.energy() / start) as f32, 1.05);
    }
}
