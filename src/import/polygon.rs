//! Dividing polygons, which may be concave, into triangles.

use earcut::Earcut;
use earcut::utils3d::project3d_to_2d;

/// Dividing a polygon can take a time that grows with the square of this.
pub(super) const MOST_CORNERS: usize = 10_000;

/// Adds triangles that cover a polygon and are wound as it is.
pub(super) fn divide(
    polygon: &[u32],
    vertices: &[[f32; 3]],
    earcut: &mut Earcut<f64>,
    triangles: &mut Vec<[u32; 3]>,
) {
    let corners: Vec<_> = polygon.iter().map(|&at| vertices[at as usize].map(f64::from)).collect();
    let (mut flat, mut places) = (Vec::new(), Vec::<u32>::new());
    let is_finite = corners.as_flattened().iter().all(|coordinate| coordinate.is_finite());
    if polygon.len() > 3 && is_finite && project3d_to_2d(&corners, corners.len(), &mut flat) {
        earcut.earcut(flat.iter().copied(), &[], &mut places);
    }
    if places.is_empty() {
        return triangles
            .extend((2..polygon.len()).map(|at| [polygon[0], polygon[at - 1], polygon[at]]));
    }
    let area = |ring: &mut dyn Iterator<Item = [usize; 2]>| -> f64 {
        ring.map(|[a, b]| flat[a][0] * flat[b][1] - flat[a][1] * flat[b][0]).sum()
    };
    let own = area(&mut (0..flat.len()).map(|at| [at, (at + 1) % flat.len()]));
    let found = places.as_chunks::<3>().0.iter().map(|triangle| triangle.map(|at| at as usize));
    let theirs = area(&mut found.clone().flat_map(|[a, b, c]| [[a, b], [b, c], [c, a]]));
    let wound = |[a, b, c]: [usize; 3]| if own * theirs < 0.0 { [a, c, b] } else { [a, b, c] };
    triangles.extend(found.map(|triangle| wound(triangle).map(|at| polygon[at])));
}
