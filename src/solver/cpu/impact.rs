//! One row's bounce. The twin of wgsl/impact.wgsl, which explains the method.
//!
//! A row strikes once and then parts, so this is not worth doing in lanes.

use glam::{Mat4, Vec3, Vec4};

use super::shared::Shared;
use crate::collision::Row;
use crate::islands::JacobiRow;
use crate::solver::{Motion, Response};
use crate::tuning::{BOUNCE_FALL_STEPS, BOUNCE_SPEED, IMPACT_SPREAD, IMPACT_SWEEPS};

/// What a pass over the rows does about impacts.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ImpactPass {
    /// Counts the Jacobi rows that strike each body, which is the number to split it by.
    Count,
    Bounce,
}

/// One row's part in an impact pass. Returns its normal force, if it strikes.
#[inline(never)]
pub(super) fn impact(
    row: &Row,
    plan: Option<&JacobiRow>,
    pass: ImpactPass,
    shared: &Shared,
    h: f32,
) -> Option<f32> {
    let bodies = [row.body_a, row.body_b];
    let before = bodies.map(|body| shared.motions.get(body));
    let strike = find_strike(row, &before, shared.settings, h)?;
    let moved = usize::from(row.has(Row::ONE_WAY))..2;
    if let (Some(plan), ImpactPass::Count) = (plan, pass) {
        let one = Motion { linear: Vec3::X, ..Motion::default() };
        moved.for_each(|side| shared.pushes.set(plan.pushes[side], one));
        return Some(0.0);
    }
    let (mut responses, mut splits, mut pair) = ([Response::default(); 2], [1.0; 2], before);
    for side in moved.clone() {
        let response = shared.responses.get(bodies[side]);
        splits[side] = if plan.is_some() { response.strikes.max(1.0) } else { 1.0 };
        responses[side] = turned(response, bodies[side], shared, h).scaled(splits[side]);
    }
    let force = bounce(row, &strike, &mut pair, &responses);
    for side in moved {
        let linear = (pair[side].linear - before[side].linear) / splits[side];
        let angular = (pair[side].angular - before[side].angular) / splits[side];
        match plan {
            Some(plan) => {
                shared.pushes.set(plan.pushes[side], Motion { linear, angular, ..pair[side] })
            }
            None => shared.motions.set(bodies[side], pair[side]),
        }
    }
    Some(force)
}

/// A body's response as it is now turned. With that of the step's start, a tumbling body would
/// gain energy.
fn turned(response: Response, body: u32, shared: &Shared, h: f32) -> Response {
    let dynamics = &shared.states[body as usize].dynamics;
    if dynamics.gyroscopic <= 0.0 {
        return response;
    }
    let axes = glam::Mat3::from_quat(glam::Quat::from_vec4(shared.poses.get(body)[0]));
    let [xx, xy, xz, _, yy, yz, _, _, zz] =
        (axes * dynamics.inverse_inertia() * axes.transpose() * h).to_cols_array();
    Response { moments: Vec3::new(xx, yy, zz), products: Vec3::new(xy, xz, yz), ..response }
}

/// The points of a row that meet in this substep.
struct Strike {
    /// 1 for each point that takes part.
    shares: Vec4,
    approach: Vec4,
    restitution: f32,
}

fn turns(row: &Row, index: usize) -> [Vec3; 2] {
    let arm = row.points[index].arm;
    [(arm + row.offset).cross(row.normal), arm.cross(row.normal)]
}

fn find_strike(
    row: &Row,
    [a, b]: &[Motion; 2],
    settings: &crate::settings::Settings,
    h: f32,
) -> Option<Strike> {
    let fall = -Vec3::from(settings.gravity).dot(row.normal);
    let pull = if row.has(Row::ANCHORED) { fall } else { 0.0 };
    let threshold = BOUNCE_FALL_STEPS * fall.abs() * crate::solver::beat(settings, row.width, h)
        + BOUNCE_SPEED * row.width;
    let mut strike = Strike { shares: Vec4::ZERO, approach: Vec4::ZERO, restitution: 0.0 };
    let (mut fastest, mut gap) = (0.0, 0.0);
    for (index, point) in row.points().iter().enumerate() {
        let [turn_a, turn_b] = turns(row, index);
        let approach =
            row.normal.dot(a.linear - b.linear) + turn_a.dot(a.angular) - turn_b.dot(b.angular);
        let travel = (approach.max(0.0) + fall.abs() * h) * h;
        strike.approach[index] = approach + 0.5 * pull * h;
        strike.shares[index] = f32::from(point.separation < travel + IMPACT_SPREAD * row.width);
        if point.separation < travel && approach > threshold && strike.approach[index] > fastest {
            (fastest, gap) = (strike.approach[index], point.separation.max(0.0));
        }
    }
    let kept = row.restitution * row.restitution;
    strike.restitution =
        (kept - (1.0 - kept) * 2.0 * pull * gap / (fastest * fastest)).clamp(0.0, 1.0).sqrt();
    (row.restitution > 0.0 && fastest > 0.0).then_some(strike)
}

/// Applies the strike to `pair`, and returns its normal force over one substep.
fn bounce(row: &Row, strike: &Strike, pair: &mut [Motion; 2], [a, b]: &[Response; 2]) -> f32 {
    let turns = [0, 1, 2, 3].map(|index| turns(row, index));
    let coupling = Mat4::from_cols_array_2d(&turns.map(|[turn_a, turn_b]| {
        let (spin_a, spin_b) = (a.spin(turn_a), b.spin(turn_b));
        turns.map(|other| a.linear + b.linear + other[0].dot(spin_a) + other[1].dot(spin_b))
    }));
    let stopping = |forces: Vec4| {
        let response = forces.dot(coupling * forces);
        if response > 0.0 {
            forces * (forces.dot(strike.approach) / response).max(0.0)
        } else {
            Vec4::ZERO
        }
    };
    let mut forces = stopping(strike.shares);
    for index in (0..4).cycle().take(4 * IMPACT_SWEEPS as usize) {
        let column = coupling.col(index);
        let change = (strike.approach[index] - column.dot(forces)) / column[index];
        forces[index] = (forces[index] + change).max(0.0) * strike.shares[index];
    }
    let forces = stopping(forces) * (1.0 + strike.restitution);
    let total = forces.element_sum();
    if total <= 0.0 {
        return 0.0;
    }
    let arm = (0..4).map(|index| row.points[index].arm * (forces[index] / total)).sum::<Vec3>();
    let arms = [arm + row.offset, arm];
    let apply = |[motion_a, motion_b]: &mut [Motion; 2], force: Vec3| {
        motion_a.linear -= force * a.linear;
        motion_a.angular -= a.spin(arms[0].cross(force));
        motion_b.linear += force * b.linear;
        motion_b.angular += b.spin(arms[1].cross(force));
    };
    apply(pair, row.normal * total);

    let at_contact = |side: usize| pair[side].linear + pair[side].angular.cross(arms[side]);
    let (way, slip) =
        (at_contact(1) - at_contact(0)).reject_from_normalized(row.normal).normalize_and_length();
    if slip > 0.0 {
        let (turn_a, turn_b) = (arms[0].cross(way), arms[1].cross(way));
        let response =
            a.linear + b.linear + turn_a.dot(a.spin(turn_a)) + turn_b.dot(b.spin(turn_b));
        apply(pair, way * -(slip / response).min(row.friction * total));
    }
    total
}
