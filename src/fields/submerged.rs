//! The part of a body that is under water. The twin of `submerged` in wgsl/resident/fields.wgsl.

use std::f32::consts::PI;

use glam::Vec3A;

use super::profile::Profile;
use super::surface::{Triangle, stretched};
use crate::portable::Directions;

#[derive(Clone, Copy, Default)]
pub(super) struct Submerged {
    /// Of its volume.
    pub share: f32,
    /// From its centroid to a point straight above or below the centre of buoyancy.
    pub offset: Vec3A,
    /// The area that the surface cuts from it, or if that is more, the mean of all such cuts. 0 unless
    /// it is at the surface, or will be once it has moved by the margin.
    pub waterplane: f32,
}

/// For a body whose centroid is at this `depth`. `up` is in its principal axes.
///
/// The volume is summed from the prisms between each triangle and the surface, which count against it
/// where the triangle faces up.
pub(super) fn submerged(
    profile: &Profile,
    triangles: &[Triangle],
    up: Vec3A,
    depth: f32,
    margin: f32,
) -> Submerged {
    let (mut sums, mut span) = (Sums::default(), [f32::MAX, f32::MIN]);
    let mut whole = 0.0;
    for corners in &triangles[profile.triangles()] {
        let corners = corners.map(|corner| stretched(corner, profile.scale.into(), profile.shift));
        let heights = corners.map(|corner| corner.dot(up));
        let area = -0.5 * (corners[1] - corners[0]).crossed(corners[2] - corners[0]).dot(up);
        whole -= area * (heights[0] + heights[1] + heights[2]) / 3.0;
        span = heights.iter().fold(span, |[low, high], &it| [low.min(it), high.max(it)]);
        sums.add_wet_part(corners, heights.map(|height| depth - height), area);
    }
    if profile.count == 0 {
        let radius = profile.scale.x;
        let wet = (depth + radius).clamp(0.0, 2.0 * radius);
        (span, whole) = ([-radius, radius], profile.volume);
        sums.volume = PI * wet * wet * (radius - wet / 3.0);
        sums.area = PI * wet * (2.0 * radius - wet);
    }
    let is_near = depth > span[0] - margin && depth < span[1] + margin;
    let is_wet = sums.volume > 1e-6 * whole;
    Submerged {
        share: (sums.volume / whole).clamp(0.0, 1.0),
        offset: if is_wet && depth < span[1] { sums.moment / sums.volume } else { Vec3A::ZERO },
        waterplane: match is_near {
            true => sums.area.max(whole / (span[1] - span[0])) * (profile.volume / whole),
            false => 0.0,
        },
    }
}

#[derive(Default)]
struct Sums {
    area: f32,
    volume: f32,
    moment: Vec3A,
}

impl Sums {
    /// `area` is that of the triangle's shadow on the surface, and negative if it faces up.
    fn add(&mut self, [a, b, c]: Triangle, depths: [f32; 3], area: f32) {
        let depth = depths[0] + depths[1] + depths[2];
        self.area += area;
        self.volume += area * depth / 3.0;
        self.moment +=
            (a * depths[0] + b * depths[1] + c * depths[2] + (a + b + c) * depth) * (area / 12.0);
    }

    /// The surface cuts one corner off. The wet part is that corner, or the whole without it.
    fn add_wet_part(&mut self, mut corners: Triangle, mut depths: [f32; 3], area: f32) {
        let wet = depths.iter().filter(|&&depth| depth > 0.0).count();
        if wet >= 2 {
            self.add(corners, depths, area);
        }
        let Some(lone) = depths.iter().position(|&it| wet % 3 != 0 && (it > 0.0) == (wet == 1))
        else {
            return;
        };
        corners.rotate_left(lone);
        depths.rotate_left(lone);
        let [first, second] = [1, 2].map(|other| depths[0] / (depths[0] - depths[other]));
        let tip = corners[0];
        let cut = [tip, tip + (corners[1] - tip) * first, tip + (corners[2] - tip) * second];
        self.add(cut, [depths[0], 0.0, 0.0], if wet == 1 { area } else { -area } * first * second);
    }
}
