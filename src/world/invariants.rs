//! Property tests of what every step must keep true, under random bodies, joints and edits.
//!
//! Every solve here also passes through solver/cpu/races.rs, which refuses a schedule that would let
//! two threads race.

use std::cell::RefCell;
use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use crate::collision::Link;
use crate::islands::Family;
use crate::{
    Backend, Body, BodyKind, CustomRow, Edit, Force, Joint, JointKind, Motor, Settings, Shape,
    World,
};

/// The pairs must be those that brute force finds, each row must be one pair's, and the
/// colours and sleep must be consistent.
fn check_invariants(world: &World) {
    let World { bodies, contacts, joints, broad_phase, .. } = world;
    let broad_phase = broad_phase.read();
    let mut expected = BTreeSet::new();
    for a in bodies.alive.iter() {
        for b in bodies.alive.iter().filter(|&b| b > a) {
            let [first, second] = [a, b].map(|slot| &bodies.fixtures[slot as usize]);
            let may_collide = first.group & second.mask != 0 && second.group & first.mask != 0;
            let moves = first.kind.is_solved() || second.kind.is_solved();
            let may_collide =
                may_collide && !joints.keeps_apart([a, b]) && !bodies.pass_each_other([a, b]);
            if may_collide && moves && broad_phase.reported(a).overlaps(&broad_phase.reported(b)) {
                expected.insert([a, b]);
            }
        }
    }
    let sorted = |[a, b]: [u32; 2]| [a.min(b), a.max(b)];
    let mut found: Vec<_> = contacts
        .live_pairs
        .iter()
        .map(|pair| sorted(contacts.pairs[pair as usize].bodies))
        .collect();
    found.sort_unstable();
    assert_eq!(found, Vec::from_iter(expected));

    // The narrow phase's threads write a pair's rows on the strength of this.
    let mut owned: Vec<_> =
        contacts.live_pairs.iter().flat_map(|it| contacts.rows_of(it)).collect();
    owned.sort_unstable();
    assert_eq!(owned, Vec::from_iter(contacts.live_rows.iter()));

    let mut taken = BTreeSet::new();
    for row in contacts.live_rows.iter() {
        let link = &contacts.links[row as usize];
        for &body in link.solved_bodies() {
            assert!(link.colour == Link::UNCOLOURED || taken.insert((body, link.colour)));
            assert_eq!(bodies.awake.contains(body), contacts.awake_rows.contains(row));
        }
    }
    for constraint in joints.live_constraints.iter() {
        let link = &joints.links[constraint as usize];
        for body in link.solved_bodies() {
            assert!(link.colour == Link::UNCOLOURED || taken.insert((body, link.colour)));
            assert_eq!(bodies.awake.contains(body), joints.awake_constraints.contains(constraint));
        }
    }
}

/// Kind, size as a power of ten, position, group and mask; then which body to act on, and how.
type Action = (u8, f32, [f32; 3], [u32; 2], Index, u8);

fn action() -> impl Strategy<Value = Action> {
    (
        0..6u8,
        -1.2f32..0.9,
        [-4f32..4.0, 0f32..4.0, -4f32..4.0],
        [0..4u32, 1..4u32],
        any::<Index>(),
        0..16u8,
    )
}

fn act(world: &mut World, (kind, power, at, [group, mask], which, what): Action) {
    let size = 10f32.powf(power);
    let shape = [Shape::sphere(size), Shape::cuboid(size, 0.3, 0.5), Shape::capsule(0.2, size)]
        [usize::from(what % 3)]
    .clone();
    let make =
        [Body::fixed, Body::kinematic, Body::passive, Body::dynamic][usize::from(kind.min(3))];
    let added = world
        .add(
            make(shape.clone())
                .at(at)
                .group(group)
                .mask(mask)
                .restitution(f32::from(what % 2) * 0.7),
        )
        .unwrap();
    let handles: Vec<_> = world.bodies().skip(1).map(|body| body.handle()).collect();
    let target = *which.get(&handles);
    match what {
        0 | 1 => world.remove(target).unwrap(),
        2 => {
            let moved = world.edit(target, Edit::Position(at.map(|it| f64::from(-it))));
            unless_refused(moved, "would open a reduced joint");
        }
        3 => world.edit(target, Edit::Position([1e9, 0.0, 0.0])).unwrap(),
        4 if kind > 0 => world.edit(added, Edit::Velocity(at)).unwrap(),
        5 => {
            let kinds =
                [BodyKind::Static, BodyKind::Kinematic, BodyKind::Passive, BodyKind::Dynamic];
            let changed = world.edit_body(target, |body| body.kind(kinds[group as usize]));
            unless_refused(changed, "both dynamic and passive");
        }
        6 => world.edit_body(target, |body| body.shape(shape)).unwrap(),
        7 => world.edit_body(target, |body| body.group(group).mask(mask)).unwrap(),
        8 => {
            let rolling = f32::from(kind % 2) * 0.01;
            let change = |body: Body| {
                body.friction(size)
                    .rolling_resistance(rolling)
                    .cohesion(1e5 * rolling)
                    .restitution(at[1] / 4.0)
            };
            world.edit_body(target, |body| change(body).density(1000.0 * size)).unwrap();
        }
        9 => {
            world.edit_body(target, |body| body.gravity_scale(at[0]).asleep(kind % 2 == 0)).unwrap()
        }
        _ => {}
    }
}

/// What to do, the bodies or joints to do it to, and whether a new joint is reduced.
type Joining = (u8, [Index; 2], bool);

fn join(world: &mut World, (what, which, reduced): Joining) {
    let bodies: Vec<_> = world.bodies().map(|body| body.handle()).collect();
    let moving: Vec<_> =
        bodies.iter().filter(|it| world.bodies.kind(it.slot).is_solved()).collect();
    if moving.is_empty() {
        return;
    }
    let second = **which[1].get(&moving);
    let first = Some(*which[0].get(&bodies)).filter(|&first| first != second);
    let anchor = world.body(second).unwrap().position();
    let hinge = Joint::hinge(first, second).anchor(anchor).reduced(reduced);
    let joints: Vec<_> = world.joints().map(|joint| joint.handle()).collect();
    let hinges = world.joints().filter(|joint| joint.kind() == JointKind::Hinge);
    let hinges: Vec<_> = hinges.map(|joint| joint.handle()).collect();
    let geared = (!hinges.is_empty()).then(|| which.map(|it| *it.get(&hinges)));
    let row = CustomRow::new([0.0, -1.0, 0.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0, 0.0, 0.0]);
    let done = match (what, geared) {
        (0, _) => {
            world.add_joint(Joint::ball(first, second).anchor(anchor).reduced(reduced)).map(drop)
        }
        (1, _) => world
            .add_joint(hinge.limits(-1.0, 1.0).motor(Motor::velocity(1.0).max_force(5.0)))
            .map(drop),
        (2, _) => world.add_joint(Joint::custom(first, second, row.bounds(-5.0, 5.0))).map(drop),
        (3, _) => world.add_force(Force::thruster(second, [0.0, 1.0, 0.0])).map(drop),
        (4, _) => world.add_force(Force::spring(first, second, 10.0)).map(drop),
        (5 | 6, Some([a, b])) if a != b => world.add_joint(Joint::gear(a, b, 2.0)).map(drop),
        (7, Some([hinge, _])) => world.edit_joint(hinge, |joint| joint.reduced(reduced)),
        (8, _) if !joints.is_empty() => world.remove_joint(*which[0].get(&joints)),
        _ => world.add_joint(hinge).map(drop),
    };
    unless_refused(done, "both dynamic and passive");
}

/// Fails on any error but the refusal that has these words.
fn unless_refused(outcome: crate::Result<()>, words: &str) {
    if let Err(error) = outcome {
        assert!(error.to_string().contains(words), "{error}");
    }
}

/// The kinds of work in the last step's schedule.
fn kinds_of_work(world: &World) -> Vec<String> {
    let mut kinds = Vec::new();
    for group in &world.islands.schedule.groups {
        let how = if group.effort.packed { "packed" } else { "shared" };
        kinds.extend((group.trees.len() > 1).then(|| format!("{how} trees")));
        for family in Family::ALL {
            let part = group.part(family);
            kinds.extend((!part.colours.is_empty()).then(|| format!("{how} {family:?}")));
            kinds.extend((!part.jacobi_rows.is_empty()).then(|| format!("Jacobi {family:?}")));
        }
    }
    kinds
}

fn floored() -> World {
    let settings = Settings {
        backend: Backend::Cpu,
        max_colours: 4,
        substeps: Some(2),
        dt: 0.05,
        ..Settings::default()
    };
    let mut world = World::new(settings).unwrap();
    world.add(Body::fixed(Shape::cuboid(1e3, 1.0, 1e3)).at([0.0, -1.0, 0.0])).unwrap();
    world
}

/// Takes a few steps beside a twin that was restored from a snapshot, and checks each.
fn step_and_check(world: &mut World) {
    let mut twin = World::restore(&world.save().unwrap(), |_| {}).unwrap();
    for _ in 0..8 {
        for world in [&mut *world, &mut twin] {
            // Random joints contradict each other, and may diverge. Contacts alone never do.
            match world.step() {
                Err(crate::Error::NonFinite { .. }) if world.joints().next().is_some() => {}
                stepped => stepped.unwrap(),
            }
        }
        check_invariants(world);
    }
    assert_eq!(twin.hash(), world.hash());
}

fn config() -> Config {
    Config {
        cases: 24,
        rng_seed: RngSeed::Fixed(2),
        failure_persistence: None,
        ..Config::default()
    }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn pairs_colours_and_sleep_stay_right_under_any_edits(rounds in prop::collection::vec(prop::collection::vec(action(), 0..12), 12)) {
        let mut world = floored();
        for actions in rounds {
            actions.into_iter().for_each(|action| act(&mut world, action));
            step_and_check(&mut world);
        }
    }
}

#[test]
fn schedules_stay_disjoint_with_joints_couplings_and_trees() {
    // A joint cannot hold a body that is thrown a million kilometres.
    let action = action().prop_filter("too far", |action| action.5 != 3);
    let joining = (0..12u8, any::<[Index; 2]>(), any::<bool>());
    let round = (prop::collection::vec(action, 0..8), prop::collection::vec(joining, 0..6));
    let seen = RefCell::new(BTreeSet::new());
    let result = TestRunner::new(config()).run(&prop::collection::vec(round, 10), |rounds| {
        let mut world = floored();
        for (actions, joinings) in rounds {
            actions.into_iter().for_each(|action| act(&mut world, action));
            joinings.into_iter().for_each(|joining| join(&mut world, joining));
            step_and_check(&mut world);
            seen.borrow_mut().extend(kinds_of_work(&world));
        }
        Ok(())
    });
    result.unwrap();
    // Trees, packed or shared; and each of three families packed, shared or by Jacobi.
    assert_eq!(seen.borrow().len(), 2 + 3 * 3, "only {seen:?} were tried");
}
