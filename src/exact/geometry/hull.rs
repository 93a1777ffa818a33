//! The faces of a convex hull, by gift wrapping. Only corners that are level to rounding share a face.

use std::collections::BTreeSet;

use glam::DVec3;

struct Wrapping<'a> {
    points: &'a [DVec3],
    /// What rounding may put between a corner and its face.
    slack: f64,
}

/// The outline of each face, anticlockwise from outside. `None` if they do not close up.
pub fn outlines(points: &[DVec3]) -> Option<Vec<Vec<usize>>> {
    let size = points.iter().map(|point| point.length()).fold(0.0, f64::max);
    let wrapping = Wrapping { points, slack: 1e-12 * size };
    let mut normal = DVec3::X;
    // A plane that touches a corner is tipped onto an edge, and then onto a face.
    for _ in 0..2 {
        normal = match wrapping.outline(normal)[..] {
            [corner] => wrapping.tip(normal, corner, normal.any_orthonormal_vector())?,
            [from, to] => wrapping.tip(normal, from, (points[to] - points[from]).normalize())?,
            _ => normal,
        };
    }
    let (mut outlines, mut edges) = (Vec::new(), BTreeSet::new());
    let mut waiting = vec![(None, normal)];
    while let Some((edge, normal)) = waiting.pop() {
        if edge.is_some_and(|edge| edges.contains(&edge)) {
            continue;
        }
        let outline = wrapping.outline(normal);
        for (&from, &to) in outline.iter().zip(outline.iter().cycle().skip(1)) {
            if outline.len() < 3 || !edges.insert([from, to]) {
                return None;
            }
            let along = (points[to] - points[from]).normalize();
            waiting.push((Some([to, from]), wrapping.tip(normal, from, along)?));
        }
        outlines.push(outline);
    }
    edges.iter().all(|&[from, to]| edges.contains(&[to, from])).then_some(outlines)
}

impl Wrapping<'_> {
    /// The normal of a touching plane, once it has turned about a line until it meets another point.
    fn tip(&self, normal: DVec3, corner: usize, along: DVec3) -> Option<DVec3> {
        let outward = along.cross(normal);
        let offsets = self.points.iter().map(|&point| point - self.points[corner]);
        let below = offsets.filter(|offset| offset.dot(normal) < -self.slack);
        let angle = |offset: &DVec3| (-offset.dot(normal)).atan2(offset.dot(outward));
        let first = below.min_by(|a, b| angle(a).total_cmp(&angle(b)))?;
        first.cross(along).try_normalize()
    }

    /// The outline of the points that are highest along `normal`, by Andrew's monotone chain.
    fn outline(&self, normal: DVec3) -> Vec<usize> {
        let points = self.points;
        let top = points.iter().map(|point| point.dot(normal)).fold(f64::MIN, f64::max);
        let is_level = |&at: &usize| points[at].dot(normal) >= top - self.slack;
        let mut level: Vec<_> = (0..points.len()).filter(is_level).collect();
        // No edge of an ordinary shape is square to this.
        let order = DVec3::new(0.5772, 0.3271, 0.7519).cross(normal);
        level.sort_by(|&a, &b| points[a].dot(order).total_cmp(&points[b].dot(order)));
        if level.len() < 3 {
            return level;
        }
        let mut outline = Vec::new();
        for _ in 0..2 {
            let first = outline.len();
            for &next in &level {
                while let [.., before, last] = outline[first..] {
                    let [from, middle, to]: [DVec3; 3] = [before, last, next].map(|at| points[at]);
                    if (middle - from).cross(to - from).dot(normal) > self.slack * to.distance(from)
                    {
                        break;
                    }
                    outline.pop();
                }
                outline.push(next);
            }
            outline.pop();
            level.reverse();
        }
        outline
    }
}
