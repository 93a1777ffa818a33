//! The WGSL twin of contact generation, in wgsl/geometry.
//!
//! It has no entry point. The module that it joins brings wgsl/math.wgsl, the words of a
//! [`ShapeTable`](super::ShapeTable) as `shapes: array<vec4u>`, a table `patches` to work in, and
//! `fn is_covered(probe: SeamProbe) -> bool`, as [`SweptPair`](super::SweptPair) has it.

use std::fmt::Write;

use super::convex::{CROWDED, MOST_CORNERS, MOST_ITERATIONS, MOST_LIFTS};
use super::patches::{MOST_GUARDS, MOST_PATCHES};
use super::piece_sweep::MOST_ADVANCES;
use super::shapes::{ENDLESS, FACE_WEIGHT};
use super::table::{Kinds, Tag, WEDGE_COUNT_BITS};
use super::tolerance::{self, ALIKE, Tolerance};

const FILES: [&str; 28] = [
    include_str!("../../wgsl/geometry/vectors.wgsl"),
    include_str!("../../wgsl/geometry/table.wgsl"),
    include_str!("../../wgsl/geometry/measures.wgsl"),
    include_str!("../../wgsl/geometry/contact.wgsl"),
    include_str!("../../wgsl/geometry/polygon.wgsl"),
    include_str!("../../wgsl/geometry/candidates.wgsl"),
    include_str!("../../wgsl/geometry/spread.wgsl"),
    include_str!("../../wgsl/geometry/segment.wgsl"),
    include_str!("../../wgsl/geometry/local_box.wgsl"),
    include_str!("../../wgsl/geometry/face.wgsl"),
    include_str!("../../wgsl/geometry/sphere.wgsl"),
    include_str!("../../wgsl/geometry/box_box.wgsl"),
    include_str!("../../wgsl/geometry/box_capsule.wgsl"),
    include_str!("../../wgsl/geometry/capsule_capsule.wgsl"),
    include_str!("../../wgsl/geometry/convex/solid.wgsl"),
    include_str!("../../wgsl/geometry/convex/simplex.wgsl"),
    include_str!("../../wgsl/geometry/convex/gap.wgsl"),
    include_str!("../../wgsl/geometry/convex/feature.wgsl"),
    include_str!("../../wgsl/geometry/convex/manifold.wgsl"),
    include_str!("../../wgsl/geometry/pairing.wgsl"),
    include_str!("../../wgsl/geometry/pieces.wgsl"),
    include_str!("../../wgsl/geometry/inner_edges.wgsl"),
    include_str!("../../wgsl/geometry/rounding.wgsl"),
    include_str!("../../wgsl/geometry/seams.wgsl"),
    include_str!("../../wgsl/geometry/sides.wgsl"),
    include_str!("../../wgsl/geometry/patches.wgsl"),
    include_str!("../../wgsl/geometry/piece_sweep.wgsl"),
    include_str!("../../wgsl/geometry/swept_pair.wgsl"),
];

/// All its files, with the switches and constants in front.
pub(crate) fn source(kinds: Kinds) -> String {
    let switches = [
        ("HAS_SPHERES", kinds.spheres),
        ("HAS_BOXES", kinds.boxes),
        ("HAS_CAPSULES", kinds.capsules),
        ("HAS_SOLIDS", kinds.solids),
        ("HAS_PIECES", kinds.pieces),
    ];
    let integers = [
        ("SHAPE_SPHERE", Tag::Sphere as u32),
        ("SHAPE_CAPSULE", Tag::Capsule as u32),
        ("SHAPE_BOX", Tag::Box as u32),
        ("SHAPE_CYLINDER", Tag::Cylinder as u32),
        ("SHAPE_CONE", Tag::Cone as u32),
        ("SHAPE_PLANE", Tag::Plane as u32),
        ("SHAPE_HULL", Tag::Hull as u32),
        ("SHAPE_COMPOUND", Tag::Compound as u32),
        ("SHAPE_MESH", Tag::Mesh as u32),
        ("SHAPE_HEIGHT_FIELD", Tag::HeightField as u32),
        ("WEDGE_COUNT_BITS", WEDGE_COUNT_BITS),
        ("MOST_PATCHES", MOST_PATCHES as u32),
        ("MOST_GUARDS", MOST_GUARDS as u32),
        ("MOST_ADVANCES", MOST_ADVANCES),
        ("MOST_GAP_ITERATIONS", MOST_ITERATIONS),
        ("MOST_LIFTS", MOST_LIFTS),
        ("MOST_FEATURE_CORNERS", MOST_CORNERS as u32),
        ("ALIKE_LEVELS", ALIKE.len() as u32),
    ];
    let per_width = Tolerance::of(1.0);
    let floats = [
        ("FACING_COSINE", tolerance::FACING_COSINE),
        ("ALONGSIDE_SINE", tolerance::ALONGSIDE_SINE),
        ("PARALLEL_SINE", tolerance::PARALLEL_SINE),
        ("AREA_GAIN", tolerance::AREA_GAIN),
        ("MUCH_LARGER", tolerance::MUCH_LARGER),
        ("STEEPEST_COSINE", tolerance::STEEPEST_COSINE),
        ("SNAP_COSINE", tolerance::SNAP_COSINE),
        ("LEVEL_SINE", tolerance::LEVEL_SINE),
        ("COVERED_SINE", tolerance::COVERED_SINE),
        ("FLUSH_SINE", tolerance::FLUSH_SINE),
        ("CREASE_COSINE", tolerance::CREASE_COSINE),
        ("FAST", tolerance::FAST),
        ("ASKEW", tolerance::ASKEW),
        ("STRIKING", tolerance::STRIKING),
        ("HORIZON", tolerance::HORIZON),
        ("PIERCING", tolerance::PIERCING),
        ("HEART_WIDTHS", tolerance::CORE),
        ("LOOK_AHEAD", tolerance::LOOK_AHEAD),
        ("WIDEST_DEFLECTION", tolerance::WIDEST_DEFLECTION),
        ("PRECISION_WIDTHS", per_width.precision()),
        ("LIFT_WIDTHS", per_width.lift()),
        ("TOUCH_WIDTHS", per_width.touch()),
        ("LEVEL_WIDTHS", per_width.level()),
        ("DEEP_WIDTHS", per_width.deep()),
        ("AHEAD_WIDTHS", per_width.ahead()),
        ("FLUSH_WIDTHS", per_width.flush()),
        ("NOISE_WIDTHS", per_width.noise()),
        ("SLACK_WIDTHS", per_width.slack()),
        ("MERGE_WIDTHS", per_width.merge()),
        ("SIDEWAYS_WIDTHS", per_width.sideways()),
        ("ENDLESS_EXTENT", ENDLESS),
        ("FACE_WEIGHT", FACE_WEIGHT),
    ];
    let lists = [
        ("ALIKE_COSINES", ALIKE.map(|(cosine, _)| format!("{cosine:?}f")).join(", ")),
        ("ALIKE_COUNTS", ALIKE.map(|(_, count)| format!("{count}u")).join(", ")),
        ("CROWDED_TURNS", CROWDED.map(|turns| format!("{turns:?}f")).join(", ")),
    ];
    let constants = (switches.map(|(name, value)| (name, value.to_string())).into_iter())
        .chain(integers.map(|(name, value)| (name, format!("{value}u"))))
        .chain(floats.map(|(name, value)| (name, format!("{value:?}f"))))
        .chain(lists.map(|(name, values)| (name, format!("array({values})"))));
    let mut source = String::new();
    for (name, value) in constants {
        _ = writeln!(source, "const {name} = {value};");
    }
    source + &FILES.concat()
}
