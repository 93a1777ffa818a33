//! Stępień's (2013) tank and Schröder's (1990) car. Both face +x.

use std::f64::consts::{FRAC_PI_2, PI};

use glam::{DQuat, DVec2, DVec3, dvec2, dvec3};
use serde_json::json;

use super::kit::{Kit, placed};
use super::place::{grid_place, ground_under};
use crate::description::format::Parts;
use crate::description::format::target::Noun;
use crate::portable::{Functions, Turns, direction};
use crate::{Axis, Body, BodyHandle, Force, Freedom, Joint, Motor, Shape, Spring};

/// The plates round half of an end wheel, and along the straight between the two.
const BEND_PLATES: usize = 5;
const STRAIGHT_PLATES: usize = 11;
const PLATES: usize = 2 * (BEND_PLATES + STRAIGHT_PLATES);
/// A hull, and on each side a track, two end wheels, three road wheels and two return rollers.
pub(super) const TANK_PARTS: f64 = (1 + 2 * (PLATES + 7)) as f64;

const END_WHEEL: f64 = 0.4;
const PLATE_THICKNESS: f64 = 0.08;
const HALF_GAUGE: f64 = 1.3;
/// In rad/s and N·m.
const DRIVE_SPEED: f32 = 4.0;
const DRIVE_TORQUE: f32 = 20_000.0;
const Z: [f32; 3] = [0.0, 0.0, 1.0];

/// Collision groups. Wheels and plates meet each other, but not their own kind or the hull.
const HULL: u32 = 1;
const WHEEL: u32 = 2;
const PLATE: u32 = 4;

/// Tanks that drive ahead, and from 10 s turn on the spot. Each hull is its tank's first body.
pub(super) fn tanks<const REDUCED: bool>(count: u64) -> Parts<'static> {
    const PITCH: f64 = 8.0;
    let mut kit = Kit::on(ground_under(count, PITCH, 100.0));
    let mut left_drives = Vec::new();
    for number in 0..count {
        let [x, z] = grid_place(number, count, PITCH);
        let centre = dvec3(x, END_WHEEL + PLATE_THICKNESS, z);
        let hull =
            Body::dynamic(Shape::cuboid(1.9, 0.35, 0.95)).at_precise(centre + DVec3::Y * 0.2);
        let hull = kit.add(hull.mass(1500.0).group(HULL).mask(!(WHEEL | PLATE)));
        let [left, _] = [-HALF_GAUGE, HALF_GAUGE]
            .map(|z| track(&mut kit, hull, centre + DVec3::Z * z, REDUCED));
        left_drives.push(left);
    }
    let reverse = json!({"motor": Motor::velocity(DRIVE_SPEED).max_force(DRIVE_TORQUE)});
    kit.schedule(10.0, Noun::Joint, &left_drives, reverse);
    kit.finish()
}

/// The pins of a track about its centre, and the distance from there to an end wheel's axle.
fn pins() -> (Vec<DVec2>, f64) {
    let (reach, bend) = (END_WHEEL + PLATE_THICKNESS / 2.0, PI / BEND_PLATES as f64);
    let pitch = 2.0 * reach * (bend / 2.0).libm_tan();
    let half_base = pitch * STRAIGHT_PLATES as f64 / 2.0;
    let bottom =
        (0..STRAIGHT_PLATES).map(|pin| dvec2(pitch * (pin as f64 + 0.5) - half_base, -reach));
    let front = (0..BEND_PLATES).map(|pin| {
        let way = direction(bend * (pin as f64 + 0.5) - FRAC_PI_2);
        DVec2::X * half_base + way * reach / (bend / 2.0).libm_cos()
    });
    let half: Vec<_> = bottom.chain(front).collect();
    (half.iter().copied().chain(half.iter().map(|&pin| -pin)).collect(), half_base)
}

/// Adds one side's wheels and plates, and gives the index of the joint that drives them.
fn track(kit: &mut Kit, hull: BodyHandle, centre: DVec3, reduced: bool) -> u64 {
    let (pins, half_base) = pins();
    let mut mount =
        |x: f64, y: f64, radius: f64, grip: f32, joint: &dyn Fn(BodyHandle) -> Joint| {
            let axle = centre + dvec3(x, y, 0.0);
            let wheel =
                placed(Shape::cylinder(radius as f32, 0.2), axle, DQuat::about_x(FRAC_PI_2));
            // Endless friction along the axle stands for a flange, and all round for a sprocket's teeth.
            let wheel = wheel.friction(grip).friction_along([0.0, 1.0, 0.0], f32::INFINITY);
            let wheel = kit.add(wheel.mass(60.0).group(WHEEL).mask(PLATE));
            kit.join(axle, joint(wheel).axis(Z).second_axis([1.0, 0.0, 0.0]))
        };
    let free = |wheel| Joint::hinge(hull, wheel).reduced(reduced);
    let ahead = Motor::velocity(-DRIVE_SPEED).max_force(DRIVE_TORQUE);
    let drive = mount(-half_base, 0.0, END_WHEEL, f32::INFINITY, &|wheel| free(wheel).motor(ahead));
    // The idler is sprung forwards, which keeps the track taut as its plates round the wheels.
    mount(half_base, 0.0, END_WHEEL, 0.6, &|wheel| {
        let locked = [Axis::X, Axis::Z, Axis::SwingY, Axis::SwingZ].into_iter();
        let travel = Freedom::free().spring(Spring::new(1e5, 5e3).rest(0.15)).limits(-0.03, 0.1);
        let sliding = Joint::general(hull, wheel).with(Axis::Y, travel);
        locked.fold(sliding, |joint, axis| joint.with(axis, Freedom::locked()))
    });
    for x in [-0.75, 0.0, 0.75] {
        mount(x, 0.28 - END_WHEEL, 0.28, 0.6, &free);
    }
    for x in [-0.4, 0.4] {
        mount(x, END_WHEEL - 0.12, 0.12, 0.6, &free);
    }

    let plates: Vec<_> = (0..PLATES)
        .map(|pin| {
            let [from, to] = [pins[pin], pins[(pin + 1) % PLATES]];
            let half = dvec3(from.distance(to) / 2.0, PLATE_THICKNESS / 2.0, 0.25).as_vec3();
            let rotation = DQuat::about_z((to.y - from.y).libm_atan2(to.x - from.x));
            let middle = centre + from.midpoint(to).extend(0.0);
            let plate = placed(Shape::cuboid(half.x, half.y, half.z), middle, rotation);
            kit.add(plate.mass(20.0).group(PLATE).mask(!(PLATE | HULL)))
        })
        .collect();
    for pin in 0..PLATES {
        let hinge = Joint::hinge(plates[(pin + PLATES - 1) % PLATES], plates[pin]);
        kit.join(centre + pins[pin].extend(0.0), hinge.axis(Z).reduced(reduced));
    }
    // Friction alone lets a track creep sideways in a turn. Like his, it is held in a plane too.
    for (&plate, pin) in plates.iter().zip(pins).step_by(8) {
        let guide = Joint::general(hull, plate).with(Axis::X, Freedom::locked());
        kit.join(centre + pin.extend(0.0), guide.axis(Z));
    }
    drive
}

/// Cars that speed up for 3 s, steer left for 1.5 s, and then brake.
pub(super) fn cars(count: u64) -> Parts<'static> {
    const PITCH: f64 = 8.0;
    /// Each front wheel's, in newtons, and the angle by which it is steered.
    const THRUST: f32 = 3000.0;
    const STEERING: f32 = 0.11;
    let mut kit = Kit::on(ground_under(count, PITCH, 100.0));
    let (mut thrusters, mut brakes) = (Vec::new(), Vec::new());
    for number in 0..count {
        let [x, z] = grid_place(number, count, PITCH);
        let car = Body::dynamic(Shape::cuboid(2.3, 0.35, 0.9)).at_precise([x, 0.65, z]);
        let car = kit.add(car.mass(2000.0));
        for (ahead, damping, braking) in [(1.95, 2500.0, 1000.0), (-1.521, 3500.0, 500.0)] {
            for side in [-0.897, 0.897] {
                let wheel = [dvec3(x + ahead, 0.0, z + side); 2];
                kit.attach(wheel, Force::support(car, 50_000.0).damping(damping));
                brakes.push(kit.attach(wheel, Force::brake(car, braking).enabled(false)));
                if ahead > 0.0 {
                    thrusters.push(kit.attach(wheel, Force::thruster(car, [THRUST, 0.0, 0.0])));
                }
            }
        }
    }
    let steered =
        [STEERING.libm_cos(), 0.0, -STEERING.libm_sin()].map(|share| (THRUST * share).round());
    kit.schedule(3.0, Noun::Force, &thrusters, json!({"force": steered}));
    kit.schedule(4.5, Noun::Force, &thrusters, json!({"enabled": false}));
    kit.schedule(4.5, Noun::Force, &brakes, json!({"enabled": true}));
    kit.finish()
}
