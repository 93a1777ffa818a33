//! The text of a BVH file: a tree of joints, and then a row of numbers for each frame.

use glam::{DQuat, DVec3};

use crate::import::{Refusal, numbered_lines};
use crate::portable::Turns;
use crate::text::excerpt;

/// End sites count too.
const MOST_JOINTS: usize = 1000;
const MOST_FRAMES: u64 = 200_000;
/// No length or angle is larger in any unit, and sums of such stay exact enough.
const LARGEST_NUMBER: f64 = 1e9;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Channel {
    Position(usize),
    Rotation(usize),
    Scale,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Joint {
    pub name: String,
    pub is_end: bool,
    /// It comes earlier.
    pub parent: Option<usize>,
    offset: DVec3,
    channels: Vec<Channel>,
    /// Where its channels start in a row.
    column: usize,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Motion {
    pub joints: Vec<Joint>,
    pub frames: usize,
    pub frame_time: f64,
    pub warnings: Vec<String>,
    columns: usize,
    values: Vec<f64>,
}

/// The words of the header. Braces and colons are words even where no space surrounds them.
struct Words<'a, L> {
    lines: L,
    line: usize,
    rest: &'a str,
}

impl<'a, L: Iterator<Item = (usize, &'a str)>> Words<'a, L> {
    fn refusal(&self, problem: &str) -> Refusal {
        format!("line {}: {problem}", self.line)
    }

    fn next(&mut self) -> Result<&'a str, Refusal> {
        const MARKS: [char; 3] = ['{', '}', ':'];
        while self.rest.is_empty() {
            let ended = || "the file ends before its frames begin; export it again".to_owned();
            (self.line, self.rest) = self.lines.next().ok_or_else(ended)?;
        }
        let end = self.rest.find(|it: char| it.is_whitespace() || MARKS.contains(&it));
        let (word, rest) = self.rest.split_at(end.map_or(self.rest.len(), |end| end.max(1)));
        self.rest = rest.trim_start();
        Ok(word)
    }

    fn unexpected(&self, word: &str, expected: &str) -> Refusal {
        self.refusal(&format!("found \"{}\" where {expected} should be", excerpt(word, 40)))
    }

    fn expect(&mut self, expected: &[&str]) -> Result<(), Refusal> {
        expected.iter().try_for_each(|expected| match self.next()? {
            word if word.eq_ignore_ascii_case(expected) => Ok(()),
            word => Err(self.unexpected(word, &format!("\"{expected}\""))),
        })
    }

    /// A name may hold spaces and colons, so it runs to the line's end or its brace.
    fn name(&mut self) -> &'a str {
        let (name, rest) = self.rest.split_at(self.rest.find('{').unwrap_or(self.rest.len()));
        self.rest = rest;
        name.trim_end()
    }

    fn number(&self, word: &str) -> Result<f64, Refusal> {
        let number = word.parse().ok().filter(|number: &f64| number.abs() <= LARGEST_NUMBER);
        number.ok_or_else(|| self.unexpected(word, "a number such as -1.5, within ±1e9,"))
    }

    fn next_number(&mut self) -> Result<f64, Refusal> {
        self.next().and_then(|word| self.number(word))
    }

    fn count(&mut self, what: &str, most: u64) -> Result<usize, Refusal> {
        let word = self.next()?;
        if !word.bytes().all(|byte| byte.is_ascii_digit()) {
            return Err(self.unexpected(word, &format!("the count of {what}")));
        }
        let count = word.parse::<u64>().ok().filter(|&count| count <= most);
        let past = || format!("{} {what} are past the limit of {most}", excerpt(word, 40));
        Ok(count.ok_or_else(|| self.refusal(&past()))? as usize)
    }

    fn channel(&mut self) -> Result<Channel, Refusal> {
        let word = self.next()?;
        let lower = word.to_ascii_lowercase();
        let axis = ["x", "y", "z"].into_iter().position(|axis| lower.starts_with(axis));
        match axis.map(|axis| (axis, &lower[1..])) {
            Some((axis, "position")) => Ok(Channel::Position(axis)),
            Some((axis, "rotation")) => Ok(Channel::Rotation(axis)),
            Some((_, "scale")) => Ok(Channel::Scale),
            _ => Err(self.unexpected(word, "a channel such as Zrotation")),
        }
    }
}

impl Motion {
    pub(super) fn read(text: &str) -> Result<Self, Refusal> {
        let mut words = Words { lines: numbered_lines(text), line: 0, rest: "" };
        if words.expect(&["HIERARCHY"]).is_err() {
            return Err("this is not a BVH file, which starts with HIERARCHY".into());
        }
        let mut motion = Self::default();
        motion.read_joints(&mut words)?;
        words.expect(&["Frames", ":"])?;
        let declared = words.count("frames", MOST_FRAMES)?;
        words.expect(&["Frame", "Time", ":"])?;
        motion.frame_time = words.next_number()?;
        if !(1e-6..=60.0).contains(&motion.frame_time) {
            return Err(words.refusal("the frame time is in seconds, from 1e-6 to 60"));
        }
        motion.read_frames(words)?;
        if motion.frames != declared {
            let held = motion.frames;
            motion.warnings.push(format!("it declares {declared} frames, but holds {held}"));
        }
        if motion.joints.iter().any(|joint| joint.channels.contains(&Channel::Scale)) {
            motion.warnings.push("its scale channels were ignored".into());
        }
        Ok(motion)
    }

    /// Reads up to and with the word MOTION.
    fn read_joints<'a>(
        &mut self,
        words: &mut Words<'a, impl Iterator<Item = (usize, &'a str)>>,
    ) -> Result<(), Refusal> {
        let mut open = None;
        loop {
            let word = words.next()?;
            match (word.to_ascii_lowercase().as_str(), open) {
                (kind @ "root", None) | (kind @ ("joint" | "end"), Some(_)) => {
                    if self.joints.len() == MOST_JOINTS {
                        let problem = format!("it is past the limit of {MOST_JOINTS} joints");
                        return Err(words.refusal(&problem));
                    }
                    let (name, is_end) = (excerpt(words.name(), 100), kind == "end");
                    words.expect(&["{"])?;
                    self.joints.push(Joint { name, is_end, parent: open, ..Joint::default() });
                    open = Some(self.joints.len() - 1);
                }
                ("offset", Some(joint)) => {
                    for axis in 0..3 {
                        self.joints[joint].offset[axis] = words.next_number()?;
                    }
                }
                ("channels", Some(joint)) if self.joints[joint].channels.is_empty() => {
                    let channels = (0..words.count("channels", 9)?).map(|_| words.channel());
                    let joint = &mut self.joints[joint];
                    (joint.channels, joint.column) =
                        (channels.collect::<Result<_, _>>()?, self.columns);
                    self.columns += joint.channels.len();
                }
                ("}", Some(joint)) => open = self.joints[joint].parent,
                ("motion", None) if self.columns > 0 => return Ok(()),
                ("motion", None) => return Err(words.refusal("no joint has a channel to move it")),
                (_, None) => return Err(words.unexpected(word, "ROOT or MOTION")),
                (_, Some(_)) => return Err(words.unexpected(word, "JOINT, End Site or \"}\"")),
            }
        }
    }

    /// A frame may run over several lines, but ends with one. So a lost number shifts nothing unseen.
    fn read_frames<'a>(
        &mut self,
        mut words: Words<'a, impl Iterator<Item = (usize, &'a str)>>,
    ) -> Result<(), Refusal> {
        let columns = self.columns;
        loop {
            let frame_end = (self.frames + 1) * columns;
            for word in words.rest.split_whitespace() {
                if self.values.len() == frame_end {
                    let problem = format!("a frame has one number for each of {columns} channels");
                    return Err(words.refusal(&format!("{problem}, and this or the last has not")));
                }
                self.values.push(words.number(word)?);
            }
            self.frames = self.values.len() / columns;
            if self.frames as u64 > MOST_FRAMES {
                return Err(words.refusal(&format!("it is past the limit of {MOST_FRAMES} frames")));
            }
            let Some(line) = words.lines.next() else { break };
            (words.line, words.rest) = line;
        }
        if self.frames == 0 {
            return Err(words.refusal("it holds no whole frame; export it again"));
        }
        if !self.values.len().is_multiple_of(columns) {
            self.warnings.push("its last frame is cut short, and was left out".into());
        }
        Ok(())
    }

    /// Each joint's position and rotation in a frame, in the file's axes and unit.
    pub(super) fn pose(&self, frame: usize) -> Vec<(DVec3, DQuat)> {
        let mut poses: Vec<(DVec3, DQuat)> = Vec::with_capacity(self.joints.len());
        for joint in &self.joints {
            let row = |frame| {
                joint.channels.iter().zip(&self.values[frame * self.columns + joint.column..])
            };
            // Most programs write the whole offset in position channels, and a few only its change.
            let adds =
                row(0).all(|(channel, &it)| it == 0.0 || !matches!(channel, Channel::Position(_)));
            let (mut shift, mut turn) = (joint.offset, DQuat::IDENTITY);
            for (&channel, &value) in row(frame) {
                match channel {
                    Channel::Position(axis) if adds => shift[axis] += value,
                    Channel::Position(axis) => shift[axis] = value,
                    Channel::Rotation(axis) => {
                        turn *= DQuat::about(DVec3::AXES[axis], value.to_radians());
                    }
                    Channel::Scale => {}
                }
            }
            let (base, above) = joint.parent.map_or((DVec3::ZERO, DQuat::IDENTITY), |it| poses[it]);
            poses.push((base + above * shift, above * turn));
        }
        poses
    }
}
