//! Things that hang from a point: after Stępień (2013) the pendulum, and after Kleppmann (2007) the
//! cradle, the gyroscope and the rope.

use std::f64::consts::{FRAC_PI_4, PI};

use glam::{DQuat, DVec3, dvec3};

use super::kit::{Kit, placed, rod};
use super::place::{centred, grid_place, ground, ground_under};
use crate::description::format::Parts;
use crate::portable::Turns;
use crate::{Body, BodyHandle, Joint, Shape};

const Z: [f32; 3] = [0.0, 0.0, 1.0];

pub(super) fn chain(links: u64) -> Parts<'static> {
    let along = |x: f64| dvec3(x, 2.0 * links as f64 + 5.0, 0.0);
    let mut kit = Kit::on(ground(links as f64 + 50.0));
    let mut last = kit.add(Body::fixed(Shape::cuboid(0.1, 0.1, 0.1)).at_precise(along(-0.1)));
    for link in 0..=links {
        // The benchmark's own digits, which other engines are given too.
        #[allow(clippy::approx_constant)]
        let body = match link < links {
            true => Body::dynamic(Shape::capsule(0.1, 0.4))
                .rotation([0.0, 0.0, 0.7071068, 0.7071068])
                .mass(1.0),
            false => Body::dynamic(Shape::sphere(0.5)).mass(1000.0),
        };
        let next = kit.add(body.at_precise(along(link as f64 + 0.5)));
        kit.join(along(link as f64), Joint::ball(last, next));
        last = next;
    }
    kit.finish()
}

/// `count` links in a straight line from `top`, the first joined to the world.
fn string(
    kit: &mut Kit,
    (top, stride, count): (DVec3, DVec3, u64),
    link: impl Fn(DVec3, DVec3) -> Body,
    joint: impl Fn(Option<BodyHandle>, BodyHandle) -> Joint,
) {
    let mut last = None;
    for number in 0..count {
        let start = top + stride * number as f64;
        let next = kit.add(link(start, start + stride));
        kit.join(start, joint(last, next));
        last = Some(next);
    }
}

pub(super) fn pendulum(links: u64) -> Parts<'static> {
    let mut kit = Kit::on(ground(links as f64 + 20.0));
    let line = (DVec3::Y * (links as f64 + 1.0), dvec3(1.0, -1.0, 0.0).normalize(), links);
    let link = |from, to| rod(from, to, 0.05).mass(1.0);
    string(&mut kit, line, link, |above, below| Joint::hinge(above, below).axis(Z));
    kit.finish()
}

pub(super) fn rope(links: u64) -> Parts<'static> {
    const LINK: f64 = 0.1;
    let length = LINK * links as f64;
    let mut kit = Kit::on(ground(length + 20.0));
    let line = (DVec3::Y * (0.6 * length), DVec3::X * LINK, links);
    let link = |from, to| rod(from, to, 0.02).rolling_resistance(0.002);
    string(&mut kit, line, link, |above, below| match above {
        None => Joint::ball(above, below),
        Some(_) => Joint::ball(above, below).cone(15f32.to_radians()).limits(-0.26, 0.26),
    });
    kit.finish()
}

pub(super) fn cradle(balls: u64) -> Parts<'static> {
    const RADIUS: f64 = 0.1;
    const WIRE: f64 = 1.0;
    let mut kit = Kit::on(ground(balls as f64 * RADIUS + 20.0));
    for number in 0..balls {
        let nail = dvec3(2.0 * RADIUS * centred(number, balls), WIRE + 0.5, 0.0);
        let swing = DQuat::about_z(if number == 0 { -0.5 } else { 0.0 });
        let ball = placed(Shape::sphere(RADIUS as f32), nail - swing * DVec3::Y * WIRE, swing);
        let ball = kit.add(ball.mass(1.0).restitution(1.0).friction(0.0));
        kit.join(nail, Joint::hinge(None, ball).axis(Z));
    }
    kit.finish()
}

/// Each starts in steady precession, with its axle level.
pub(super) fn gyroscopes(count: u64) -> Parts<'static> {
    const RADIUS: f64 = 0.1;
    const SPIN: f64 = 40.0 * PI;
    const PRECESSION: f64 = FRAC_PI_4;
    // The weight's torque, m g arm, is the precession times the spin's momentum, ½ m r² ω.
    let arm = PRECESSION * 0.5 * RADIUS * RADIUS * SPIN / 9.81;
    let mut kit = Kit::on(ground_under(count, 0.5, 20.0));
    for number in 0..count {
        let [x, z] = grid_place(number, count, 0.5);
        let (nail, moment) = (dvec3(x, 0.5, z), (0.5 * RADIUS * RADIUS) as f32);
        let axle = DQuat::from_rotation_arc(DVec3::Y, DVec3::X);
        let disc = placed(Shape::cylinder(RADIUS as f32, 0.005), nail + DVec3::X * arm, axle)
            .mass(1.0)
            .inertia([moment / 2.0, moment, moment / 2.0])
            // It meets nothing, so the exact backend takes it although it is a cylinder.
            .mask(0)
            .angular_velocity(dvec3(SPIN, PRECESSION, 0.0).as_vec3())
            .velocity([0.0, 0.0, -(PRECESSION * arm) as f32]);
        let disc = kit.add(disc);
        kit.join(nail, Joint::ball(None, disc));
    }
    kit.finish()
}
