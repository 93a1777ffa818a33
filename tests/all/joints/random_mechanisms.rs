//! Seeded random mechanisms: none may gain energy or lose momentum, and each starts as `exact` does.
//! scripts/soak-mechanisms runs many more of them.

use std::f64::consts::PI;

use glam::{DMat3, DQuat, DVec3};
use rand_mt::Mt64;
use rockfall::scene::{Reference, Simulation};
use rockfall::{Backend, BodyKind};
use serde_json::{Value, json};

use crate::exact::kit::{G, scene, with};
use crate::support::on_every_backend;

struct Dice(Mt64);

impl Dice {
    fn between(&mut self, low: f64, high: f64) -> f64 {
        low + (high - low) * (self.0.next_u64() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// Even in its logarithm.
    fn scale(&mut self, low: f64, high: f64) -> f64 {
        self.between(low.ln(), high.ln()).exp()
    }

    fn below(&mut self, count: usize) -> usize {
        self.between(0.0, count as f64) as usize
    }

    fn chance(&mut self, share: f64) -> bool {
        self.between(0.0, 1.0) < share
    }

    fn direction(&mut self) -> DVec3 {
        let (z, angle) = (self.between(-1.0, 1.0), self.between(-PI, PI));
        (glam::DVec2::from_angle(angle) * (1.0 - z * z).sqrt()).extend(z)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Setting {
    Hung,
    /// Hung or not, over a floor.
    Falling,
    /// Tumbling, with no gravity.
    Adrift,
}

/// Two to seven boxes of 1 mm to 10 m, whose masses and moments differ by up to 1,000 times.
struct Mechanism {
    /// The size of its links.
    size: f64,
    /// How far the whole reaches from its first joint.
    reach: f64,
    mass: f64,
    /// The most power of its motors.
    power: f64,
    gravity: f64,
    bodies: Vec<Value>,
    joints: Vec<Value>,
}

impl Mechanism {
    fn new(seed: u64, setting: Setting) -> Self {
        let dice = &mut Dice(Mt64::new(seed));
        let (size, count) = (dice.scale(1e-3, 10.0), 2 + dice.below(6));
        let gravity = if setting == Setting::Adrift { 0.0 } else { G };
        let (bodies, joints) = (Vec::new(), Vec::new());
        let mut it = Self { size, reach: 0.0, mass: 0.0, power: 0.0, gravity, bodies, joints };
        let is_hung = setting == Setting::Hung || setting == Setting::Falling && dice.chance(0.5);
        let (mut centres, mut lowest) = (Vec::<DVec3>::new(), 0f64);
        for index in 0..count {
            let parent = (index > 0).then(|| dice.below(index));
            let anchor = parent.map_or(DVec3::ZERO, |parent| centres[parent])
                + dice.direction() * (size * dice.between(0.1, 0.5));
            let length = size * dice.between(0.1, 0.4);
            let [high, wide] = [0; 2].map(|_| (length * dice.scale(0.022, 1.0)).max(2e-5));
            let turn = DQuat::from_axis_angle(dice.direction(), dice.between(0.0, PI));
            let (centre, mass) =
                (anchor + turn * DVec3::X * length, dice.scale(1.0, 1e3) * size.powi(3));
            let half = DVec3::new(length, high, wide);
            lowest = lowest.min(centre.y - (turn.inverse() * DVec3::Y).abs().dot(half));
            let spin = dice.direction() * it.rate() * f64::from(setting == Setting::Adrift);
            it.bodies.push(json!({
                "shape": {"box": half.to_array()}, "mass": mass,
                "position": centre.to_array(), "rotation": turn.to_array(),
                "angular_velocity": spin.to_array(), "velocity": spin.cross(centre).to_array(),
                "group": 2, "mask": u32::from(setting == Setting::Falling),
            }));
            centres.push(centre);
            (it.mass, it.reach) = (it.mass + mass, it.reach.max(centre.length() + length));
            if index > 0 || is_hung {
                let kinds = ["ball", "ball", "hinge", "hinge", "slider", "universal", "fixed"];
                it.join(kinds[dice.below(kinds.len())], parent, index, anchor, dice);
            }
        }
        if dice.chance(0.3) {
            let other = Some(dice.below(count - 1)).filter(|_| !is_hung || dice.chance(0.7));
            let anchor = centres[count - 1] + dice.direction() * (0.2 * size);
            it.join(
                ["ball", "hinge", "distance", "rope"][dice.below(4)],
                other,
                count - 1,
                anchor,
                dice,
            );
        }
        if setting == Setting::Falling {
            let restitution = [0.0, 0.0, 0.5, 1.0][dice.below(4)];
            it.bodies.push(json!({
                "type": "static", "shape": {"box": [30.0 * size, size, 30.0 * size]},
                "position": [0, lowest - 1.1 * size, 0], "restitution": restitution, "group": 1,
            }));
        }
        it
    }

    /// How many radians a second it swings by.
    fn rate(&self) -> f64 {
        (G / self.size).sqrt()
    }

    fn join(
        &mut self,
        kind: &str,
        first: Option<usize>,
        second: usize,
        at: DVec3,
        dice: &mut Dice,
    ) {
        let (axis, size) = (dice.direction(), self.size);
        let place = match kind {
            "distance" | "rope" => {
                json!({"anchors": [(at + axis * 0.4 * size).to_array(), at.to_array()]})
            }
            _ => json!({"anchor": at.to_array(), "axis": axis.to_array()}),
        };
        let rule = match kind {
            "slider" => json!({"limits": [-0.3 * size, 0.3 * size]}),
            "ball" if dice.chance(0.3) => json!({"cone": 0.8}),
            "hinge" if dice.chance(0.3) => json!({"limits": [-0.3, 0.3]}),
            "hinge" if dice.chance(0.3) => {
                let torque = self.mass * G * size * dice.scale(1e-3, 1.0);
                let speed = self.rate() * f64::from(dice.chance(0.3));
                self.power += torque * speed;
                json!({"motor": {"velocity": speed, "max_force": torque}})
            }
            _ => json!({}),
        };
        self.joints.push(with(with(json!({"type": kind, "bodies": [first, second]}), place), rule));
    }

    fn keys(&self, dt: f64) -> Value {
        json!({
            "dt": dt, "gravity": [0, -self.gravity, 0], "settings": {"sleep": false},
            "bodies": self.bodies, "joints": self.joints,
        })
    }

    fn start(&self, backend: Backend, dt: f64) -> Simulation {
        let mut scene = scene(self.keys(dt));
        (scene.settings_mut().backend, scene.settings_mut().threads) = (backend, Some(1));
        Simulation::new(scene).unwrap()
    }

    /// The most energy that it gains beyond its motors' work, as a share of its weight times its reach.
    fn gain(&self, backend: Backend, steps: u32) -> f64 {
        let mut run = self.start(backend, 1.0 / 60.0);
        let (first, mut most) = (run.world().energy(), 0f64);
        for _ in 0..steps {
            if run.step().is_err() {
                return f64::INFINITY;
            }
            most = most.max(run.world().energy() - first - self.power * run.world().time());
        }
        most / (self.mass * G * self.reach)
    }

    /// Its momentum, and its angular momentum about its mass centre.
    fn momenta(&self, run: &Simulation) -> [DVec3; 2] {
        let [mut linear, mut angular, mut moment] = [DVec3::ZERO; 3];
        for (index, body) in run.bodies().filter(|(_, body)| body.kind() == BodyKind::Dynamic) {
            let half = &self.bodies[index as usize]["shape"]["box"];
            let squares = DVec3::from([0, 1, 2].map(|axis| half[axis].as_f64().unwrap().powi(2)));
            let (mass, at) = (f64::from(body.mass()), DVec3::from(body.precise_position()));
            let axes = DMat3::from_quat(DQuat::from_array(body.rotation().map(f64::from)));
            let spin = axes.transpose() * DVec3::from(body.angular_velocity().map(f64::from));
            let momentum = DVec3::from(body.velocity().map(f64::from)) * mass;
            let own = axes * (spin * (squares.element_sum() - squares) * (mass / 3.0));
            (linear, angular, moment) =
                (linear + momentum, angular + own + at.cross(momentum), moment + at * mass);
        }
        [linear, angular - (moment / self.mass).cross(linear)]
    }
}

/// Runs these seeds, and prints the scene of each that gains 1%.
fn assert_no_gain(backend: Backend, seeds: std::ops::Range<u64>, steps: u32) {
    let (count, mut most, mut failed) = (seeds.clone().count(), 0f64, Vec::new());
    for seed in seeds {
        let setting = if seed % 4 == 3 { Setting::Falling } else { Setting::Hung };
        let mechanism = Mechanism::new(seed, setting);
        let gain = mechanism.gain(backend, steps);
        if gain > 0.01 {
            println!("seed {seed} gains {gain}: {}", mechanism.keys(1.0 / 60.0));
            failed.push(seed);
        }
        most = most.max(gain);
    }
    println!("{count} mechanisms: the greatest gain is {most:.2e} of weight times reach");
    assert!(failed.is_empty(), "the seeds {failed:?} gain energy");
}

/// `ROCKFALL_MECHANISMS`, as `first..end`, chooses other seeds.
#[test]
fn none_gains_energy_in_ten_seconds() {
    let range = std::env::var("ROCKFALL_MECHANISMS").unwrap_or("0..60".into());
    let (first, end) = range.split_once("..").unwrap();
    assert_no_gain(Backend::Cpu, first.parse().unwrap()..end.parse().unwrap(), 600);
}

/// Both are a few millimetres long, and take thousands of substeps. One has a hinge that rattles so
/// fast that its turns could be miscounted, and in the other rounding could build up in the warm
/// start.
#[test]
fn nor_do_two_that_are_tiny_and_fast() {
    assert_no_gain(Backend::Cpu, 318..319, 60);
    assert_no_gain(Backend::Cpu, 438..439, 300);
}

/// A thin rod whips between stops in a row.
#[test]
fn nor_does_one_that_whips() {
    assert_no_gain(Backend::Cpu, 508..509, 120);
}

fn none_gains_energy_as_it_starts(backend: Backend) {
    let is_large = |&seed: &u64| Mechanism::new(seed, Setting::Hung).size > 1.0;
    for seed in (100..).filter(is_large).take(4) {
        assert_no_gain(backend, seed..seed + 1, 60);
    }
}

on_every_backend!(none_gains_energy_as_it_starts);

#[test]
fn those_adrift_keep_their_momenta() {
    for seed in 0..40 {
        let mechanism = Mechanism::new(seed, Setting::Adrift);
        let mut run = mechanism.start(Backend::Cpu, 0.05 / mechanism.rate());
        let before = mechanism.momenta(&run);
        (0..100).for_each(|_| run.step().unwrap());
        let (after, unit) =
            (mechanism.momenta(&run), mechanism.mass * mechanism.size * mechanism.rate());
        let misses = [
            after[0].distance(before[0]) / unit,
            after[1].distance(before[1]) / (unit * mechanism.size),
        ];
        assert!(misses[0] < 1e-3 && misses[1] < 5e-3, "seed {seed} is off by {misses:?}");
    }
}

#[test]
fn each_starts_as_exact_does() {
    for seed in 0..30 {
        let mechanism = Mechanism::new(seed, Setting::Hung);
        let dt = 0.05 / mechanism.rate();
        let mut run = mechanism.start(Backend::Cpu, dt);
        let mut exact = Reference::new(&scene(mechanism.keys(dt))).unwrap();
        for _ in 0..10 {
            run.step().unwrap();
            exact.step().unwrap();
        }
        for (index, motion) in exact.bodies() {
            let at = DVec3::from(run.body(index).unwrap().precise_position());
            let miss = at.distance(motion.position.into()) / mechanism.size;
            assert!(miss < 0.01, "body {index} of seed {seed} is {miss} sizes off");
        }
    }
}
