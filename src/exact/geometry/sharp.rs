//! Two polytopes: their separating axis, and the corners of the region where they touch.

use glam::DVec3;

use super::{Feature, Found, Separation, Solid, crossing};
use crate::exact::tolerances::{OVERHANG, TOUCH};

/// Edges that cross at a smaller sine have a normal that turns too fast to follow.
const LEAST_SINE: f64 = 1e-3;
/// Features that touch have normals this near to the separating one, in radians.
const ALIGNED: f64 = 1e-4;
/// Features that are yet to touch are listed if their normals' cosine with it is above this.
const FACING: f64 = 0.9;

/// Calls `visit` for each plane that may separate two cores: the faces of both, and pairs of edges.
/// It stops at the first plane for which that returns true.
pub fn axes(pair: [&Solid; 2], mut visit: impl FnMut(Separation, Option<Feature>) -> bool) {
    for (side, sign) in [(0, 1.0), (1, -1.0)] {
        for face in &pair[side].faces {
            let gap = pair[1 - side].lowest(face.normal) - face.level;
            if visit(Separation { gap, normal: face.normal * sign }, None) {
                return;
            }
        }
    }
    for (first, mine) in pair[0].edges.iter().enumerate() {
        for (second, theirs) in pair[1].edges.iter().enumerate() {
            let across = mine.direction.cross(theirs.direction);
            let [a, b] = mine.wings.map(|wing| wing.dot(across));
            if a * b < 0.0 || across.length_squared() < 1e-16 {
                continue;
            }
            let [c, d] = theirs.wings.map(|wing| wing.dot(across));
            for sign in [1.0, -1.0] {
                // Both edges must be the outermost of their solids.
                if (a * sign).max(b * sign) <= 0.0 && (c * sign).min(d * sign) >= 0.0 {
                    let normal = across.normalize() * sign;
                    let gap = normal.dot(pair[1].start(second) - pair[0].start(first));
                    let feature = Feature::Edges { edges: [first, second], sign };
                    if visit(Separation { gap, normal }, Some(feature)) {
                        return;
                    }
                }
            }
        }
    }
}

/// `drift` is the second solid's velocity against the first.
pub fn look(pair: [&Solid; 2], drift: DVec3, margin: f64, found: &mut Vec<Found>) -> Separation {
    let (mut widest, mut ties) = (f64::NEG_INFINITY, Vec::new());
    axes(pair, |axis, feature| {
        if axis.gap >= widest - TOUCH {
            widest = widest.max(axis.gap);
            ties.retain(|tie: &(Separation, _)| tie.0.gap >= widest - TOUCH);
            ties.push((axis, feature));
        }
        widest > margin
    });
    // Where rims meet, several planes separate. The one that is crossed least keeps seams smooth.
    let (mut axis, mut edges) = ties[0];
    for &tie in &ties[1..] {
        if (tie.0.normal - axis.normal).dot(drift) > ALIGNED * drift.length() + 1e-9 {
            (axis, edges) = tie;
        }
    }
    if widest <= margin {
        let mut patch = Patch { pair, axis, margin, found, places: Vec::new() };
        patch.clip_all();
        if let Some(Feature::Edges { edges, sign }) = edges {
            patch.cross(0, edges, sign, 0.0);
        }
    }
    Separation { gap: widest, normal: axis.normal }
}

struct Patch<'a> {
    pair: [&'a Solid; 2],
    axis: Separation,
    margin: f64,
    found: &'a mut Vec<Found>,
    /// Where each of `found` is.
    places: Vec<DVec3>,
}

impl Patch<'_> {
    fn normal_from(&self, side: usize) -> DVec3 {
        if side == 0 { self.axis.normal } else { -self.axis.normal }
    }

    /// Corners come first, so that they are kept where a crossing falls on one.
    fn clip_all(&mut self) {
        let mut facing = Vec::new();
        for side in [0, 1] {
            let faces = self.pair[side].faces.iter().enumerate();
            let faces = faces.filter(|(_, face)| face.normal.dot(self.normal_from(side)) > FACING);
            facing.extend(faces.map(|(face, _)| (side, face)));
        }
        for &(side, face) in &facing {
            for (corner, &point) in self.pair[1 - side].corners.iter().enumerate() {
                if self.pair[side].overhang(face, point) <= OVERHANG {
                    self.stand(side, face, Feature::Face { face, corner, along: None }, point);
                }
            }
        }
        for (side, face) in facing {
            (0..self.pair[1 - side].edges.len()).for_each(|edge| self.clip(side, face, edge));
        }
    }

    /// Adds the points at which an edge of the other solid passes over the rim of a face.
    fn clip(&mut self, side: usize, face: usize, edge: usize) {
        let (host, guest) = (self.pair[side], self.pair[1 - side]);
        let (plane, line) = (&host.faces[face], &guest.edges[edge]);
        let ends = line.ends.map(|end| guest.corners[end]);
        if ends.iter().all(|end| plane.normal.dot(*end) - plane.level > self.margin) {
            return;
        }
        let mut cuts = [(0.0, None), (line.length, None)];
        for rim in host.sides(face) {
            let [from, to] = ends.map(|end| rim.outward.dot(end) - rim.level - OVERHANG);
            let cut = (line.length * from / (from - to), Some(rim.edge));
            match (from > 0.0, to > 0.0) {
                (true, true) => return,
                (true, false) if cut.0 >= cuts[0].0 => cuts[0] = cut,
                (false, true) if cut.0 <= cuts[1].0 => cuts[1] = cut,
                _ => {}
            }
        }
        for (at, rim) in cuts.into_iter().filter(|_| cuts[0].0 <= cuts[1].0) {
            let Some(rim) = rim else { continue };
            let across = host.edges[rim].direction.cross(line.direction);
            if across.length() > LEAST_SINE {
                self.cross(side, [rim, edge], across.dot(plane.normal).signum(), LEAST_SINE);
            } else {
                let feature = Feature::Face { face, corner: line.ends[0], along: Some((edge, at)) };
                self.stand(side, face, feature, ends[0] + line.direction * at);
            }
        }
    }

    fn stand(&mut self, side: usize, face: usize, feature: Feature, point: DVec3) {
        let plane = &self.pair[side].faces[face];
        let gap = plane.normal.dot(point) - plane.level;
        self.offer(Found { feature, first: side }, Separation { gap, normal: plane.normal }, point);
    }

    fn cross(&mut self, side: usize, edges: [usize; 2], sign: f64, least_sine: f64) {
        let (host, guest) = (self.pair[side], self.pair[1 - side]);
        let Some([_, along]) = crossing([host, guest], edges, least_sine) else { return };
        let (mine, theirs) = (&host.edges[edges[0]], &guest.edges[edges[1]]);
        let normal = mine.direction.cross(theirs.direction).normalize() * sign;
        let point = guest.start(edges[1]) + theirs.direction * along;
        let gap = normal.dot(point - host.start(edges[0]));
        let found = Found { feature: Feature::Edges { edges, sign }, first: side };
        self.offer(found, Separation { gap, normal }, point);
    }

    fn offer(&mut self, found: Found, own: Separation, point: DVec3) {
        let wanted = self.normal_from(found.first);
        let fits = match own.gap > TOUCH.max(self.axis.gap) {
            true => own.gap <= self.margin && own.normal.dot(wanted) > FACING,
            false => own.normal.distance(wanted) <= ALIGNED,
        };
        let place = point - own.normal * (0.5 * own.gap);
        if fits && self.places.iter().all(|known| known.distance(place) > 10.0 * OVERHANG) {
            self.places.push(place);
            self.found.push(found);
        }
    }
}
