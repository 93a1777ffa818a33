//! Joints among contacts, sleep, edits and snapshots; and those that are refused.

use glam::{Quat, Vec3};
use rockfall::{
    AngularMotor, Axis, Backend, Body, Edit, Error, Event, Force, Freedom, InstructionSet, Joint,
    Motor, Settings, Shape, Solver, World,
};

use crate::joints::kit::*;
use crate::support::*;

on_every_backend!(
    an_overloaded_joint_breaks_with_an_event,
    joined_bodies_collide_only_when_asked,
    joints_follow_static_and_kinematic_bodies_and_spare_dynamic_ones,
    a_passive_body_that_is_torn_between_two_stays_between_them,
    jointed_islands_sleep_and_wake_together,
    a_machine_resumes_from_a_snapshot_to_the_same_bits,
);

fn a_passive_body_that_is_torn_between_two_stays_between_them(backend: Backend) {
    let mut world = weightless(backend);
    let link = world.add(Body::passive(Shape::cuboid(0.45, 0.05, 0.1))).unwrap();
    let ends = [-1.0, 1.0].map(|side| {
        let cube = Body::dynamic(Shape::cuboid(0.5, 0.5, 0.5)).at([1.5 * side, 0.0, 0.0]);
        world.add(cube.velocity([3.0 * side, side, 0.0]).angular_velocity([0.0, 1.0, 2.0])).unwrap()
    });
    world.add_joint(Joint::fixed(ends[0], link).anchor([-0.5, 0.0, 0.0])).unwrap();
    world.add_joint(Joint::hinge(link, ends[1]).anchor([0.5, 0.0, 0.0]).axis(Vec3::Z)).unwrap();
    world.step_many(180).unwrap();
    let [link, end] = [link, ends[1]].map(|it| Vec3::from(world.body(it).unwrap().position()));
    assert_below(end.distance(Vec3::new(10.5, 3.0, 0.0)), 1e-3);
    assert_below(link.length(), end.length() + 2.0);
}

fn an_overloaded_joint_breaks_with_an_event(backend: Backend) {
    let mut world = world_with(backend, |_| {});
    let [(_, holds), (_, snaps), (_, bends)] =
        [(1.1, 9.0), (0.9, 9.0), (9.0, 1.9)].map(|(force, torque)| {
            let body = world.add(wheel().at([2.0, 0.0, 0.0])).unwrap();
            let weld = Joint::fixed(None, body)
                .anchor(Vec3::ZERO)
                .break_force(force * G)
                .break_torque(torque * G);
            (body, world.add_joint(weld).unwrap())
        });
    let mut broken = Vec::new();
    for _ in 0..20 {
        world.step().unwrap();
        broken.extend(world.events().iter().filter_map(|event| match *event {
            Event::JointBroke { joint, .. } => Some(joint),
            _ => None,
        }));
    }
    assert_eq!(broken, [snaps, bends]);
    assert!(matches!(world.joint(snaps), Err(Error::StaleJoint(_))));
    let reaction = world.joint_reaction(holds).unwrap();
    assert_below(Vec3::from(reaction.force).distance(Vec3::Y * G), 0.02);
    assert_below(Vec3::from(reaction.torque).distance(Vec3::Z * 2.0 * G), 0.04);
}

fn joined_bodies_collide_only_when_asked(backend: Backend) {
    let mut world = weightless(backend);
    let [a, b] = [0.0, 0.5].map(|x| world.add(ball([x, 0.0, 0.0])).unwrap());
    let joint = world.add_joint(Joint::slider(a, b)).unwrap();
    world.run(0.2);
    assert_eq!((world.counts().pairs, world.max_penetration().unwrap()), (0, 0.0));
    world.edit_joint(joint, |it| it.collide(true)).unwrap();
    world.step().unwrap();
    assert_eq!(world.counts().manifolds, 1);
    world.edit_joint(joint, |it| it.collide(false)).unwrap();
    world.catch_up();
    assert_eq!(world.counts().manifolds, 0);
    world.remove_joint(joint).unwrap();
    world.run(1.0);
    assert_near(world.place(a).distance(world.place(b)), 1.0, 0.01);
}

fn joints_follow_static_and_kinematic_bodies_and_spare_dynamic_ones(backend: Backend) {
    let mut world = weightless(backend);
    let far = Vec3::X * 5000.0;
    let post = world.add(Body::fixed(Shape::sphere(0.1)).at(far)).unwrap();
    let crank = world
        .add(Body::kinematic(Shape::sphere(0.1)).velocity(Vec3::Y).angular_velocity(Vec3::Z * 3.0))
        .unwrap();
    let [flag, seat, tug] =
        [far + Vec3::X, Vec3::X, -Vec3::X].map(|at| world.add(wheel().at(at)).unwrap());
    let litter =
        world.add(Body::passive(Shape::sphere(0.2)).at([-3.0, 0.0, 0.0]).mass(99.0)).unwrap();
    for joint in [Joint::fixed(post, flag), Joint::fixed(seat, crank), Joint::distance(litter, tug)]
    {
        world.add_joint(joint).unwrap();
    }
    world.edit(post, Edit::Rotation(Quat::from_rotation_z(1.0).into())).unwrap();
    world.edit(tug, Edit::Velocity([1.0, 0.0, 0.0])).unwrap();
    world.run(1.0);
    assert_below(world.place(flag).distance(far + Quat::from_rotation_z(1.0) * Vec3::X), 0.002);
    assert_below(world.place(seat).distance(Vec3::Y + Quat::from_rotation_z(3.0) * Vec3::X), 0.002);
    assert_eq!(world.velocity(tug), Vec3::X);
    assert_near(world.place(litter).x, -2.0, 0.002);
    world.remove(crank).unwrap();
    assert_eq!(world.counts().joints, 2);
}

fn jointed_islands_sleep_and_wake_together(backend: Backend) {
    let mut world = world_with(backend, |settings| settings.sleep = true);
    let chain = rods(&mut world, Vec3::ZERO, &[0.0; 3], Joint::ball);
    let (creeper, _) = mount(&mut world, wheel(), |it| it.motor(Motor::velocity(0.001)));
    let (idler, idle) = mount(&mut world, wheel(), |it| it.motor(Motor::velocity(0.0)));
    let (weakling, _) =
        mount(&mut world, wheel(), |it| it.motor(Motor::position(1.0).max_force(0.001)));
    let asleep = |world: &World| {
        [chain[0], chain[2], creeper, idler].map(|body| world.body(body).unwrap().is_asleep())
    };
    world.run(1.5);
    assert_eq!(asleep(&world), [true, true, false, true]);
    assert!(!world.body(weakling).unwrap().is_asleep());
    let top = world.joints().next().unwrap().handle();
    assert_near(world.joint_reaction(top).unwrap().force[1], 3.0 * G, 0.03 * G);
    world.edit_joint(idle, |it| it.motor(Motor::velocity(1.0))).unwrap();
    world.remove_joint(top).unwrap();
    let freed = world.time();
    world.catch_up();
    assert_eq!(asleep(&world), [false; 4]);
    world.run(0.5);
    assert_near(world.velocity(chain[2]).y, (freed - world.time()) as f32 * G, 0.05);
}

/// Every kind of tie, on the ground and in the air, with a freed slot and a pending edit.
fn machine(backend: Backend, adjust: impl FnOnce(&mut Settings)) -> World {
    let mut world = world_with(backend, adjust);
    world.add(floor()).unwrap();
    rods(&mut world, Vec3::new(9.0, 9.0, 0.0), &[0.0; 2], Joint::hinge);
    let hull = world.add(Body::dynamic(Shape::cuboid(1.0, 0.2, 0.4)).at([0.0, 0.8, 0.0])).unwrap();
    let axles = [[-0.8, 0.9], [0.8, 0.9], [-0.8, -0.9], [0.8, -0.9]].map(|[x, z]| {
        let tyre = ball([x, 0.55, z])
            .rolling_resistance(0.01)
            .friction_along(Vec3::Z, 2.0)
            .restitution(0.3);
        let tyre = world.add(tyre).unwrap();
        world.add_joint(Joint::hinge(hull, tyre).axis(Vec3::Z).break_force(1e9)).unwrap()
    });
    world.add_joint(Joint::gear(axles[0], axles[2], 0.8)).unwrap();
    let mast = world.add(Body::dynamic(Shape::capsule(0.1, 0.4)).at([0.0, 1.9, 0.0])).unwrap();
    let socket = Joint::ball(hull, mast)
        .anchors([0.0, 1.0, 0.0], [0.0, 1.4, 0.0])
        .axis(Vec3::Y)
        .assembly_time(0.3);
    let lean = AngularMotor::rotation(Quat::from_rotation_y(0.6)).max_force(90.0);
    world.add_joint(socket.cone(0.4).limits(-0.2, 0.2).friction(1.0).angular_motor(lean)).unwrap();
    let doomed = world.add_force(Force::brake(hull, 5.0)).unwrap();
    world.add_force(Force::thruster(mast, [30.0, 0.0, 10.0])).unwrap();
    world
        .add_force(
            Force::spring(None, mast, 50.0).anchors([3.0, 5.0, 0.0], [0.0, 2.0, 0.0]).damping(2.0),
        )
        .unwrap();
    world.edit_joint(axles[0], |it| it.motor(Motor::velocity(-9.0).max_force(4000.0))).unwrap();
    world.run(1.0);
    world.remove_force(doomed).unwrap();
    world.edit_joint(axles[0], |it| it.motor(Motor::velocity(-5.0).max_force(4000.0))).unwrap();
    world
}

fn a_machine_resumes_from_a_snapshot_to_the_same_bits(backend: Backend) {
    for max_colours in [24, 3] {
        let mut unbroken = machine(backend, |settings| {
            (settings.sleep, settings.max_colours) = (true, max_colours)
        });
        let mut resumed =
            World::restore(&unbroken.save().unwrap(), |it| it.threads = Some(1)).unwrap();
        assert_eq!(resumed.warnings(), [""; 0]);
        let [first, second] = [&mut unbroken, &mut resumed].map(|world| {
            let body = world.bodies().nth(3).unwrap().handle();
            let added = world.add_force(Force::brake(body, 9.0)).unwrap();
            world.run(0.3);
            (added, world.hash(), world.counts())
        });
        assert_eq!(first, second);
    }
}

#[test]
fn one_step_of_a_machine_agrees_on_every_backend_and_solver_setting() {
    let snapshot = machine(Backend::Cpu, |_| {}).save().unwrap();
    let variants: [fn(&mut Settings); 3] = [
        |_| {},
        |settings| settings.solver = Solver::Jacobi,
        |settings| {
            (settings.warm_start, settings.unbiased_sweep, settings.iterations) = (false, false, 9)
        },
    ];
    for variant in variants {
        let stepped = |backend, instruction_set| {
            let mut world = World::restore(&snapshot, |settings| {
                (settings.backend, settings.instruction_set) = (backend, instruction_set);
                variant(settings);
            })
            .unwrap();
            world.step().unwrap();
            world
        };
        let reference = stepped(Backend::Cpu, InstructionSet::Auto);
        for other in [
            stepped(Backend::Gpu, InstructionSet::Auto),
            stepped(Backend::Cpu, InstructionSet::Baseline),
        ] {
            for body in reference.bodies().map(|body| body.handle()) {
                assert_below(other.place(body).distance(reference.place(body)), 2e-5);
                assert_below(other.velocity(body).distance(reference.velocity(body)), 2e-3);
                assert_below(other.spin(body).distance(reference.spin(body)), 5e-3);
            }
        }
    }
}

#[test]
fn a_linkage_follows_one_path_whatever_shares_its_batch() {
    let path = |neighbours: bool| {
        let mut world = if neighbours {
            machine(Backend::Cpu, |it| it.substeps = Some(4))
        } else {
            world_with(Backend::Cpu, |it| it.substeps = Some(4))
        };
        let chain = rods(&mut world, Vec3::new(0.0, 30.0, 0.0), &[1.0, 0.5, 2.0], Joint::ball);
        world.edit(chain[2], Edit::Velocity([0.0, 0.0, 2.0])).unwrap();
        world.run(1.0);
        world.body(chain[2]).unwrap().to_body()
    };
    assert_eq!(path(true), path(false));
}

#[test]
fn a_joint_that_makes_no_sense_is_refused_by_its_key() {
    let mut world = weightless(Backend::Cpu);
    let [a, b, gone] = [(); 3].map(|()| world.add(wheel()).unwrap());
    world.remove(gone).unwrap();
    let pin = world.add_joint(Joint::ball(a, b)).unwrap();
    for (joint, words) in [
        (Joint::hinge(a, gone), "body 2 is not in the world"),
        (Joint::hinge(a, a), "bodies: both are one body"),
        (Joint::hinge(None, None), "bodies: both are the world"),
        (Joint::hinge(a, b).axis(Vec3::ZERO), "axis: [0, 0, 0] has no direction"),
        (Joint::hinge(a, b).limits(1.0, -1.0), "limits: 1 is above -1"),
        (Joint::hinge(a, b).limits(f32::NAN, 1.0), "limits: NaN"),
        (Joint::hinge(a, b).anchor([f32::INFINITY; 3]), "anchor: inf"),
        (Joint::hinge(a, b).cone(0.5), "cone: this hinge joint has no use"),
        (Joint::hinge(a, b).motor(Motor::velocity(1.0).max_force(-1.0)), "motor.max_force"),
        (Joint::hinge(a, b).with(Axis::Y, Freedom::free().friction(1.0)), "axes.y.friction"),
        (Joint::universal(a, b).second_axis(Vec3::X), "second_axis: it lies along"),
        (Joint::distance(a, b), "length: it is 0"),
        (Joint::gear(pin, pin, 2.0), "joints: a gear couples"),
    ] {
        let message = world.add_joint(joint).unwrap_err().to_string();
        assert!(message.starts_with(words), "{message}");
    }
    assert!(world.edit_joint(pin, |_| Joint::hinge(a, b)).is_err());
    assert!(world.add_force(Force::brake(a, 1.0).stiffness(2.0)).is_err());
    assert_eq!((world.counts().joints, world.forces().count()), (1, 0));
}
