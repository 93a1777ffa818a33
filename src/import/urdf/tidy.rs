//! What must be mended or refused before a URDF's numbers can be read.

use crate::import::Refusal;
use crate::import::notes::Notes;
use crate::import::xml::Element;

/// The attributes that hold numbers, with the most that each may.
const NUMERIC: [(&str, usize); 20] = [
    ("xyz", 3),
    ("rpy", 3),
    ("size", 3),
    ("scale", 3),
    ("radius", 1),
    ("length", 1),
    ("lower", 1),
    ("upper", 1),
    ("effort", 1),
    ("velocity", 1),
    ("damping", 1),
    ("friction", 1),
    ("multiplier", 1),
    ("offset", 1),
    ("ixx", 1),
    ("iyy", 1),
    ("izz", 1),
    ("ixy", 1),
    ("ixz", 1),
    ("iyz", 1),
];
/// No number is longer.
const LONGEST_NUMBER: usize = 64;

pub(super) fn tidy(robot: &mut Element, notes: &mut Notes) -> Result<(), Refusal> {
    let mut parts = robot.children.iter_mut().filter(|child| child.tag != "gazebo");
    parts.try_for_each(|part| within(part, notes))
}

fn within(element: &mut Element, notes: &mut Notes) -> Result<(), Refusal> {
    // Expanders have been known to leave these two behind.
    let tag = element.tag.strip_prefix("xacro:");
    let mut is_macro = tag.is_some_and(|tag| !["property", "arg"].contains(&tag));
    let is_mass = element.tag == "mass";
    for (key, value) in &mut element.attributes {
        let usual = NUMERIC.iter().find(|numeric| numeric.0 == key).map(|numeric| numeric.1);
        let most = usual.or((is_mass && key == "value").then_some(1));
        if let Some(mended) = most.and_then(|most| mended(value, most)) {
            notes.add("malformed numbers were read as far as they go", value);
            *value = mended;
        }
        is_macro |=
            (most.is_some() || key == "link") && (value.contains("${") || value.contains("$("));
    }
    if is_macro {
        return Err(element.refuse(
            "this is unexpanded xacro; run `xacro FILE > robot.urdf` (pip install xacro), and open that",
        ));
    }
    element.children.iter_mut().try_for_each(|child| within(child, notes))
}

/// The numbers that a C program would find in `text`, if that is not just such a list.
fn mended(text: &str, most: usize) -> Option<String> {
    // What an environment variable may override has a default after the variable's name.
    let optional = text.strip_prefix("$(optenv ").and_then(|rest| rest.strip_suffix(')'));
    let list = optional.and_then(|rest| rest.split_once(' ')).map_or(text, |(_, usual)| usual);
    let words =
        || list.split(|it: char| it.is_whitespace() || it == ',').filter(|it| !it.is_empty());
    let start = |word: &'_ str| {
        let ends = (1..=word.len().min(LONGEST_NUMBER)).rev();
        ends.filter_map(|end| word.get(..end))
            .find(|it| it.parse::<f64>().is_ok())
            .map(str::to_owned)
    };
    let is_sound = words().count() <= most && words().all(|word| word.parse::<f64>().is_ok());
    // A lone comma may be a decimal one, and a slash or a star is arithmetic: a guess would be wrong.
    if is_sound && optional.is_none() || text.contains([',', '/', '*', '{']) {
        return None;
    }
    Some(words().take(most).map(start).collect::<Option<Vec<_>>>()?.join(" "))
}
