//! On `cpu`, trees of one kind share SIMD lanes, and none may notice the others.

use glam::{Quat, Vec3};
use rand_mt::Mt;
use rockfall::{
    AngularMotor, Backend, Body, BodyHandle, InstructionSet, Joint, JointHandle, Motor, Shape,
    Spring, World,
};

use super::dynamics::Dice;
use crate::support::*;

const TREES: u32 = 44;

/// A joint of any kind, with any rules. Their bounds are low enough to be reached.
fn random_joint(dice: &mut Dice, [a, b]: [Option<BodyHandle>; 2]) -> Joint {
    let turned = AngularMotor::rotation(Quat::from_scaled_axis(dice.vector(0.5)));
    let mut joint = match dice.below(9) {
        0 => return Joint::fixed(a, b),
        1 => return Joint::ball(a, b).angular_motor(turned.max_force(10.0)),
        2 => Joint::ball(a, b).angular_motor(turned.gains(40.0, 2.0)),
        3 => Joint::ball(a, b).cone(0.4),
        4 => Joint::slider(a, b),
        5 => Joint::universal(a, b),
        6 => Joint::screw(a, b, 0.5),
        _ => Joint::hinge(a, b),
    };
    for _ in 0..dice.below(4) {
        joint = match dice.below(7) {
            0 => joint.limits(-0.2, 0.3),
            1 => joint.friction(dice.between(0.1, 5.0)),
            2 => joint.spring(Spring::new(50.0, 0.1)),
            3 => joint.armature(0.1),
            4 => joint.motor(Motor::velocity(1.0).max_force(5.0)),
            5 => joint.motor(Motor::position(0.2).max_force(20.0)),
            _ => joint.motor(Motor::position(0.2).gains(300.0, 5.0).max_force(8.0)),
        };
    }
    joint
}

/// Six links just above the floor, in a place of their own. Odd seeds hang from the world.
fn plant(world: &mut World, seed: u32) -> (Vec<BodyHandle>, Vec<JointHandle>) {
    let (mut dice, mut links, mut joints) = (Dice(Mt::new(seed)), Vec::new(), Vec::new());
    let origin = Vec3::new(20.0 * (seed % 7) as f32, 0.5, 20.0 * (seed / 7) as f32);
    for (place, parent) in [0, 0, 1, 1, 0, 4].into_iter().enumerate() {
        let (half, at) = (dice.vector(0.03) + 0.1, origin + Vec3::X * 0.4 * place as f32);
        let link = Body::dynamic(Shape::cuboid(half.x, half.y, half.z))
            .at(at + dice.vector(0.05))
            .angular_velocity(dice.vector(3.0))
            .mass(if place == 0 { 5.0 } else { dice.between(1.0, 3.0) });
        let mut ends = [links.get(parent).copied(), Some(world.add(link).unwrap())];
        links.extend(ends[1]);
        if place > 0 || seed % 2 == 1 {
            ends.rotate_left(dice.below(2));
            let joint = random_joint(&mut dice, ends).anchor(at + dice.vector(0.2));
            joints.push(world.add_joint(joint.axis(dice.vector(1.0)).reduced(true)).unwrap());
        }
    }
    (links, joints)
}

/// For each of these trees, the bits of its links' states and of its joints' loads after 0.6 s.
fn bits(
    seeds: std::ops::Range<u32>,
    instruction_set: InstructionSet,
    threads: u32,
) -> Vec<Vec<u32>> {
    let mut world = world_with(Backend::Cpu, |settings| {
        (settings.substeps, settings.threads) = (Some(4), Some(threads));
        settings.instruction_set = instruction_set;
    });
    world.add(floor()).unwrap();
    let trees: Vec<_> = seeds.map(|seed| plant(&mut world, seed)).collect();
    world.run(0.6);
    let of_tree = |(links, joints): (Vec<BodyHandle>, Vec<JointHandle>)| {
        let mut floats = Vec::<f32>::new();
        for link in links {
            let vectors = [world.place(link), world.velocity(link), world.spin(link)];
            floats.extend(vectors.iter().flat_map(Vec3::to_array));
            floats.extend(world.turn(link).to_array());
        }
        for joint in joints {
            let reaction = world.joint_reaction(joint).unwrap();
            floats.extend(reaction.force.into_iter().chain(reaction.torque));
            floats.push(reaction.effort);
        }
        floats.into_iter().map(f32::to_bits).collect()
    };
    trees.into_iter().map(of_tree).collect()
}

#[test]
fn a_tree_moves_to_the_same_bits_alone_and_among_others() {
    for set in [InstructionSet::Auto, InstructionSet::Avx2, InstructionSet::Baseline] {
        let (crowd, few) = (bits(0..TREES, set, 2), bits(0..6, set, 1));
        for (seed, among_others) in (0..).zip(&crowd) {
            assert_eq!(&bits(seed..seed + 1, set, 1)[0], among_others, "tree {seed} on {set:?}");
        }
        assert_eq!(few, crowd[..few.len()], "on {set:?}");
    }
}

#[test]
fn trees_move_to_the_same_bits_in_8_lanes_and_in_16() {
    assert_eq!(bits(0..TREES, InstructionSet::Avx2, 1), bits(0..TREES, InstructionSet::Auto, 1));
}
