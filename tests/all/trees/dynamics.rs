//! Seeded random trees, against a dense solve in double precision.

use glam::{DMat3, DVec3, Quat, Vec3};
use rand_mt::Mt;
use rockfall::{Backend, Body, BodyHandle, CustomRow, Edit, Joint, Shape, TreeRef, World};

use crate::support::*;

on_every_backend!(
    accelerations_match_a_dense_solve,
    impulse_responses_match_a_dense_solve,
    rows_within_one_tree_match_a_dense_solve,
    inverse_dynamics_holds_the_speeds,
);

const TREES: u32 = 24;
/// Short enough that a tree barely moves.
const INSTANT: f64 = 1e-6;
/// Every link's mass centre, in its own axes.
const CENTRE: Vec3 = Vec3::new(0.05, -0.1, 0.08);

pub struct Dice(pub Mt);

impl Dice {
    pub fn between(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * (self.0.next_u32() as f32 / u32::MAX as f32)
    }

    pub fn vector(&mut self, most: f32) -> Vec3 {
        [(); 3].map(|()| self.between(-most, most)).into()
    }

    fn list(&mut self, count: usize, most: f32) -> Vec<f64> {
        (0..count).map(|_| self.between(-most, most).into()).collect()
    }

    pub fn below(&mut self, count: usize) -> usize {
        self.0.next_u32() as usize % count
    }
}

/// Up to 12 links, on every kind of joint either way round. Odd seeds hang from the world.
fn random_tree(world: &mut World, dice: &mut Dice, seed: u32) -> Vec<BodyHandle> {
    let mut links = Vec::<BodyHandle>::new();
    for _ in 0..3 + dice.below(10) {
        let parent = (!links.is_empty()).then(|| links[dice.below(links.len())]);
        let anchor = parent.map_or(Vec3::ZERO, |parent| world.place(parent)) + dice.vector(0.5);
        let half = dice.vector(0.1) + 0.2;
        let link = Body::dynamic(Shape::cuboid(half.x, half.y, half.z))
            .at(anchor + dice.vector(0.4))
            .rotation(Quat::from_scaled_axis(dice.vector(2.0)))
            .center_of_mass(CENTRE);
        let link = world.add(link.mass(dice.between(0.5, 5.0)).mask(0)).unwrap();
        links.push(link);
        if parent.is_none() && seed.is_multiple_of(2) {
            continue;
        }
        let [a, b] = if dice.below(2) == 0 { [parent, Some(link)] } else { [Some(link), parent] };
        let joint = match dice.below(if links.len() < 4 { 5 } else { 6 }) {
            0 => Joint::hinge(a, b).armature(dice.between(0.0, 0.2)),
            1 => Joint::slider(a, b).armature(dice.between(0.0, 0.2)),
            2 => Joint::ball(a, b),
            3 => Joint::universal(a, b),
            4 => Joint::screw(a, b, dice.between(-1.0, 1.0)),
            _ => Joint::fixed(a, b),
        };
        world.add_joint(joint.anchor(anchor).axis(dice.vector(1.0)).reduced(true)).unwrap();
    }
    let count = world.tree(links[0]).unwrap().positions().len();
    world.set_tree_positions(links[0], &dice.list(count, 0.8)).unwrap();
    links
}

fn random_trees(world: &mut World) -> Vec<(Dice, Vec<BodyHandle>)> {
    let grow = |seed| {
        let mut dice = Dice(Mt::new(seed));
        let links = random_tree(world, &mut dice, seed);
        (dice, links)
    };
    (0..TREES).map(grow).collect()
}

fn instant_world(backend: Backend, gravity: f32, iterations: u32) -> World {
    world_with(backend, |settings| {
        (settings.dt, settings.substeps) = (INSTANT, Some(1));
        (settings.gravity, settings.iterations) = ([0.0, -gravity, 0.0], iterations);
    })
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// Gauss–Jordan elimination with the mass matrix.
fn solve(tree: TreeRef, right: &[f64]) -> Vec<f64> {
    let (matrix, size) = (tree.mass_matrix().unwrap(), right.len());
    let mut rows: Vec<_> =
        matrix.chunks(size).zip(right).map(|(row, &end)| [row, &[end]].concat()).collect();
    for pivot in 0..size {
        let leading = rows[pivot].clone();
        for (_, row) in rows.iter_mut().enumerate().filter(|(index, _)| *index != pivot) {
            let share = row[pivot] / leading[pivot];
            row.iter_mut().zip(&leading).for_each(|(entry, above)| *entry -= share * above);
        }
    }
    (0..size).map(|index| rows[index][size] / rows[index][index]).collect()
}

/// With a floating root's.
fn all_speeds(world: &World, link: BodyHandle) -> Vec<f64> {
    let tree = world.tree(link).unwrap();
    let root = [world.velocity(tree.root()), world.spin(tree.root())];
    let root = root.into_iter().flat_map(|it| it.to_array()).filter(|_| tree.is_floating());
    tree.speeds().into_iter().chain(root.map(f64::from)).collect()
}

/// What a force and a torque at a link's mass centre do to each speed.
fn on_speeds(world: &World, link: BodyHandle, wrench: [f32; 6]) -> Vec<f64> {
    let centre = world.precise(link) + (world.turn(link) * CENTRE).as_dvec3();
    let columns = world.tree(link).unwrap().jacobian(link, centre.into()).unwrap();
    columns.iter().map(|column| dot(column, &wrench.map(f64::from))).collect()
}

#[track_caller]
fn assert_alike(found: &[f64], expected: &[f64], share: f64) {
    let misses: Vec<_> = found.iter().zip(expected).map(|(a, b)| a - b).collect();
    let error = (dot(&misses, &misses) / dot(expected, expected)).sqrt();
    assert!(
        found.len() == expected.len() && error < share,
        "{error:e}: {found:?} for {expected:?}"
    );
}

fn accelerations_match_a_dense_solve(backend: Backend) {
    let (mut world, mut expected) = (instant_world(backend, G, 1), Vec::new());
    for (mut dice, links) in random_trees(&mut world) {
        let tree = world.tree(links[0]).unwrap();
        let torques = dice.list(tree.speeds().len(), 20.0);
        let mut net = tree.inverse_dynamics(&all_speeds(&world, links[0])).unwrap();
        net.iter_mut()
            .enumerate()
            .for_each(|(at, it)| *it = (torques.get(at).unwrap_or(&0.0) - *it) * INSTANT);
        expected.push((links[0], solve(tree, &net)));
        world.apply_tree_torques(links[0], &torques).unwrap();
    }
    world.step().unwrap();
    expected
        .iter()
        .for_each(|(link, speeds)| assert_alike(&all_speeds(&world, *link), speeds, 1e-4));
}

fn impulse_responses_match_a_dense_solve(backend: Backend) {
    let (mut world, mut expected) = (instant_world(backend, 0.0, 1), Vec::new());
    for (mut dice, links) in random_trees(&mut world) {
        let (link, blow, twist) =
            (links[dice.below(links.len())], dice.vector(1.0), dice.vector(0.3));
        let blows = on_speeds(&world, link, [blow.x, blow.y, blow.z, twist.x, twist.y, twist.z]);
        expected.push((link, solve(world.tree(link).unwrap(), &blows)));
        world.edit(link, Edit::Impulse(blow.into())).unwrap();
        world.edit(link, Edit::AngularImpulse(twist.into())).unwrap();
    }
    world.step().unwrap();
    expected
        .iter()
        .for_each(|(link, speeds)| assert_alike(&all_speeds(&world, *link), speeds, 1e-4));
}

fn rows_within_one_tree_match_a_dense_solve(backend: Backend) {
    let (mut world, mut expected) = (instant_world(backend, 0.0, 500), Vec::new());
    for (mut dice, links) in random_trees(&mut world) {
        let ends = [links[1], links[links.len() - 1]];
        let [first, second] =
            [(); 2].map(|()| [1.0, 1.0, 1.0, 0.2, 0.2, 0.2].map(|most| dice.between(-most, most)));
        let (of_first, of_second) =
            (on_speeds(&world, ends[0], first), on_speeds(&world, ends[1], second));
        let row: Vec<_> = of_first.iter().zip(of_second).map(|(a, b)| a + b).collect();
        let response = solve(world.tree(ends[0]).unwrap(), &row);
        expected.push((
            ends[0],
            response.iter().map(|it| it / dot(&row, &response)).collect::<Vec<_>>(),
        ));
        world
            .add_joint(Joint::custom(ends[0], ends[1], CustomRow::new(first, second).target(1.0)))
            .unwrap();
    }
    world.step().unwrap();
    expected
        .iter()
        .for_each(|(link, speeds)| assert_alike(&all_speeds(&world, *link), speeds, 1e-4));
}

/// The solver's terms in the squares of the speeds, against the model's.
fn inverse_dynamics_holds_the_speeds(backend: Backend) {
    let mut world =
        world_with(backend, |settings| (settings.dt, settings.substeps) = (1e-3, Some(4)));
    let mut held = Vec::new();
    for (mut dice, links) in random_trees(&mut world).into_iter().skip(1).step_by(2) {
        let speeds = dice.list(world.tree(links[0]).unwrap().speeds().len(), 2.0);
        world.set_tree_speeds(links[0], &speeds).unwrap();
        held.push((links[0], speeds));
    }
    for _ in 0..50 {
        for (link, speeds) in &held {
            let torques = world.tree(*link).unwrap().inverse_dynamics(&vec![0.0; speeds.len()]);
            world.apply_tree_torques(*link, &torques.unwrap()).unwrap();
        }
        world.step().unwrap();
    }
    held.iter().for_each(|(link, speeds)| assert_alike(&all_speeds(&world, *link), speeds, 0.02));
}

/// The dense solve rests on these two.
#[test]
fn jacobians_and_mass_matrices_agree_with_the_bodies() {
    let mut world = instant_world(Backend::Cpu, 0.0, 1);
    for (mut dice, links) in random_trees(&mut world) {
        let tree = world.tree(links[0]).unwrap();
        let (positions, speeds) = (tree.positions(), dice.list(tree.speeds().len(), 1.0));
        let before = world.energy();
        world.set_tree_speeds(links[0], &speeds).unwrap();
        let (tree, all) = (world.tree(links[0]).unwrap(), all_speeds(&world, links[0]));
        assert_alike(&tree.speeds(), &speeds, 1e-5);

        let (mut rotors, mut at) = (0.0, 0);
        for joint in tree.joints().into_iter().map(|joint| world.joint(joint).unwrap()) {
            let described =
                serde_json::to_value(joint.to_joint().freedom(main_axis(joint.kind()))).unwrap();
            rotors += described["armature"].as_f64().map_or(0.0, |it| it * speeds[at] * speeds[at]);
            at += freedoms(joint.kind());
        }
        let momenta: Vec<_> =
            tree.mass_matrix().unwrap().chunks(all.len()).map(|row| dot(row, &all)).collect();
        assert_alike(&[dot(&momenta, &all) - rotors], &[2.0 * (world.energy() - before)], 1e-4);

        let tip = links[links.len() - 1];
        let columns = tree.jacobian(tip, world.precise(tip).into()).unwrap();
        let velocity = columns
            .iter()
            .zip(&all)
            .map(|(column, speed)| DVec3::from_slice(column) * speed)
            .sum::<DVec3>();
        let arm = -(world.turn(tip) * CENTRE).as_dvec3();
        let moving = world.velocity(tip).as_dvec3() + world.spin(tip).as_dvec3().cross(arm);
        assert!(velocity.abs_diff_eq(moving, 1e-5), "{velocity} for {moving}");

        let axes = DMat3::from_quat(world.turn(tip).as_dquat());
        world.set_tree_positions(links[0], &positions).unwrap();
        assert!(DMat3::from_quat(world.turn(tip).as_dquat()).abs_diff_eq(axes, 1e-5));
        assert_alike(&world.tree(tip).unwrap().positions(), &positions, 1e-5);
    }
}

fn main_axis(kind: rockfall::JointKind) -> rockfall::Axis {
    if kind == rockfall::JointKind::Slider { rockfall::Axis::X } else { rockfall::Axis::Twist }
}

fn freedoms(kind: rockfall::JointKind) -> usize {
    use rockfall::JointKind::{Ball, Fixed, Universal};
    [(Ball, 3), (Universal, 2), (Fixed, 0)].iter().find(|it| it.0 == kind).map_or(1, |it| it.1)
}
