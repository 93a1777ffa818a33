//! Measures how far the normal rows are from solved. It changes nothing.

use glam::Vec3;

use super::{Motion, Response, Softness};
use crate::collision::Row;
use crate::settings::Settings;
use crate::stats::SweepResidual;
use crate::tuning::PUSH_SPEED;

/// Fills in `rms` and `max` of `sweep`, from `rows` and each body's state.
pub(super) fn measure<'r>(
    sweep: SweepResidual,
    rows: impl Iterator<Item = &'r Row>,
    body: impl Fn(u32) -> (Motion, Response),
    settings: &Settings,
) -> SweepResidual {
    let h = settings.dt as f32 / sweep.substeps as f32;
    let gravity = Vec3::from(settings.gravity).length();
    let softness = Softness::both(settings);
    let (mut squares, mut count, mut max) = (0.0, 0u64, 0f32);
    for row in rows {
        let ((a, response_a), (b, response_b)) = (body(row.body_a), body(row.body_b));
        let response_a = if row.has(Row::ONE_WAY) { Response::default() } else { response_a };
        let soft = softness[usize::from(row.has(Row::ANCHORED))];
        let push_limit = (PUSH_SPEED * row.width).max((gravity * row.width).sqrt());
        for (point, force) in row.points().iter().zip(row.forces) {
            let (turn_a, turn_b) =
                ((point.arm + row.offset).cross(row.normal), point.arm.cross(row.normal));
            let speed =
                row.normal.dot(b.linear - a.linear) + turn_b.dot(b.angular) - turn_a.dot(a.angular);
            let response = response_a.linear
                + response_b.linear
                + turn_a.dot(response_a.spin(turn_a))
                + turn_b.dot(response_b.spin(turn_b));
            let bias = match (point.separation > 0.0, sweep.biased) {
                (true, _) => point.separation / h,
                (false, true) => {
                    (soft.rate * point.separation / h).max(-push_limit)
                        + soft.compliance * response * force
                }
                (false, false) => 0.0,
            };
            let residual = (speed + bias).min(force * response).abs();
            (squares, count, max) =
                (squares + f64::from(residual).powi(2), count + 1, max.max(residual));
        }
    }
    SweepResidual { rms: (squares / count.max(1) as f64).sqrt() as f32, max, ..sweep }
}
