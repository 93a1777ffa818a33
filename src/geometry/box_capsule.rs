//! A box, as A, against a capsule.

use glam::Vec3A;

use super::candidates::Candidates;
use super::face::Face;
use super::local_box::{LocalBox, crossed_with_axes};
use super::segment::{self, Segment};
use super::tolerance::FACING_COSINE;
use super::{ContactPoint, Manifold, Pairing, Proximity};

pub(super) fn collide(
    pairing: &Pairing,
    half_extents: Vec3A,
    radius: f32,
    half_height: f32,
) -> Proximity {
    let axes = pairing.axes_a();
    let block = LocalBox::new(half_extents, axes.transpose() * pairing.offset);
    let core = Segment::centred(Vec3A::ZERO, pairing.relative_rotation() * Vec3A::Y, half_height);
    let tolerance = pairing.tolerance();

    let reach = core.direction.abs() * half_height;
    let face = block.best_face(reach, pairing.local_fallback(), tolerance);
    if face.separation - radius > pairing.margin {
        return Proximity::apart(face.separation - radius);
    }
    let (rows, ruled_out) = crossed_with_axes(core.direction);
    let best = block.gaps_along(rows, ruled_out).best(face);
    if best.separation - radius > pairing.margin {
        return Proximity::apart(best.separation - radius);
    }

    let (normal, position, separation) = if best.separation > tolerance.noise() {
        let position = nearest_on_core(&block, &core);
        let outward = block.outward(position);
        (outward.normalize_or(best.normal), position, outward.length())
    } else if best.separation > face.separation {
        let (_, position) = segment::nearest_points(&block.support_edge(best.normal), &core);
        (best.normal, position, best.separation)
    } else {
        let lower_end = half_height.copysign(-core.direction.dot(face.normal));
        (face.normal, core.at(lower_end), face.separation)
    };
    if separation - radius > pairing.margin {
        return Proximity::apart(separation - radius);
    }

    let deepest = ContactPoint::new(position, separation);
    let cores = if normal.abs().max_element() > FACING_COSINE {
        match Face::towards(&block, normal).clip_segment(&core, tolerance) {
            Some(ends) => Candidates::along_line(normal, ends, deepest, tolerance),
            None => Manifold::single(normal, deepest),
        }
    } else {
        segment::manifold(&block.support_edge(normal), &core, normal, deepest, tolerance)
    };
    Proximity::Near(cores.turned(&axes).rounded(0.0, radius))
}

/// The point of `core`, which is outside the box, that is nearest to it.
///
/// Along the core, the slope of the squared distance only rises, and is linear between the planes
/// of the box's faces. Its zero is bracketed by those planes and then interpolated.
fn nearest_on_core(block: &LocalBox, core: &Segment) -> Vec3A {
    let slope_at = |t| block.outward(core.at(t)).dot(core.direction);
    let (mut start, mut end) = (core.start, core.end);
    let (mut falling, mut rising) = (slope_at(start), slope_at(end));
    if falling >= 0.0 {
        return core.at(start);
    }
    if rising <= 0.0 {
        return core.at(end);
    }
    for planes in [block.low, block.high] {
        // A plane parallel to the core gives an infinity or a NaN, which is in no bracket.
        for t in ((planes - core.origin) / core.direction).to_array() {
            if start < t && t < end {
                let slope = slope_at(t);
                if slope < 0.0 {
                    (start, falling) = (t, slope);
                } else {
                    (end, rising) = (t, slope);
                }
            }
        }
    }
    core.at(start + (end - start) * (falling / (falling - rising)))
}
