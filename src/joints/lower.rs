//! Makes an element's ties from its description and its bodies' poses.

use bytemuck::Zeroable;
use glam::{Quat, Vec3};

use super::coupling::Coupling;
use super::element::nearest;
use super::tie::End;
use super::tracker::Tracker;
use super::{Assembly, Description, ForceKind, Joint, Joints, Line, Tie, TieLink};
use crate::bodies::{Bodies, BodyKind};
use crate::collision::Link;
use crate::slots::{NONE, place, put};

/// What lowering changed, beyond the numbers in ties that were there already.
#[derive(Default)]
pub(crate) struct Lowered {
    pub gone: Vec<(u32, TieLink)>,
    /// They have no colour yet.
    pub come: Vec<u32>,
    pub reschedule: bool,
}

impl TieLink {
    pub fn solved_bodies(&self) -> impl Iterator<Item = u32> + use<> {
        self.bodies.into_iter().filter(|&body| body != NONE)
    }

    fn new(tie: &Tie, owner: (u32, u8)) -> Self {
        let body = |end: usize| if tie.has(Tie::SOLVED << end) { tie.ends[end].body } else { NONE };
        let has_line =
            |weights: fn(&Line) -> Vec3| tie.lines().iter().any(|line| weights(line) != Vec3::ZERO);
        let rows = [
            tie.has(0b111),
            tie.has(0b111_000),
            has_line(|line| line.linear),
            has_line(|line| line.angular),
        ];
        Self {
            bodies: [0, 1, 2, 3].map(body),
            owner,
            moves: ((tie.flags / Tie::MOVED) & 0b1111) as u8,
            colour: Link::UNCOLOURED,
            coupling: tie.has(Tie::COUPLING),
            turns: tie.has(Tie::TURNS),
            in_tree: tie.has(Tie::IN_TREE),
            in_mechanism: false,
            rows: (0..4).map(|bit| u8::from(rows[bit]) << bit).sum(),
        }
    }
}

impl Tie {
    /// A tie on these ends, whose bodies may be `NONE`. There is none if it could move nothing.
    fn on(mut ends: [End; 4], flags: u32, bodies: &Bodies) -> Option<Self> {
        let kinds =
            ends.map(|end| if end.body == NONE { BodyKind::Static } else { bodies.kind(end.body) });
        let stand_in = ends[kinds.iter().position(|kind| kind.is_solved())?].body;
        let pushed =
            if kinds.contains(&BodyKind::Passive) { BodyKind::Passive } else { BodyKind::Dynamic };
        let mut tie = Self { flags, width: f32::INFINITY, ..Self::zeroed() };
        for (index, (end, kind)) in ends.iter_mut().zip(kinds).enumerate() {
            let when = |condition: bool, flag: u32| if condition { flag << index } else { 0 };
            tie.flags |= when(kind != BodyKind::Static, Self::PRESENT)
                | when(kind.is_solved(), Self::SOLVED)
                | when(kind == pushed, Self::MOVED);
            if kind.is_solved() {
                tie.width = tie.width.min(bodies.states[end.body as usize].width);
            } else if kind == BodyKind::Static {
                end.body = stand_in;
            }
        }
        Some(Self { ends, ..tie })
    }

    fn framed(tracker: &Tracker, flags: u32, bodies: &Bodies) -> Option<Self> {
        let mut ends = [End { body: NONE, ..End::zeroed() }; 4];
        for (side, body) in tracker.bodies.into_iter().enumerate() {
            let driven = body != NONE && !bodies.kind(body).is_solved();
            let turn = if driven {
                bodies.states[body as usize].dynamics.rotation
            } else {
                Quat::IDENTITY
            };
            let (linear, angular) =
                (turn * tracker.arms[side], (turn * tracker.rotations[side]).into());
            ends[side] = End { linear, body, angular };
        }
        Some(Self { goal_rotation: Quat::IDENTITY.into(), ..Self::on(ends, flags, bodies)? })
    }

    fn coupling(coupling: &Coupling, lines: &mut Vec<Line>, bodies: &Bodies) -> Option<Self> {
        lines.push(coupling.line);
        let ends = coupling.terms.map(|(body, linear, angular)| End {
            linear,
            body: body.map_or(NONE, |body| body.slot),
            angular: angular.extend(0.0).into(),
        });
        Self::on(ends, Self::COUPLING, bodies)
    }
}

impl Joints {
    /// Makes the ties of an element whose bodies are all awake or all asleep. Each that was there
    /// keeps its slot, its colour and its forces.
    pub fn lower(&mut self, slot: u32, bodies: &Bodies, dt: f64) -> Lowered {
        let mut lines = std::mem::take(&mut self.lines);
        lines.clear();
        let first = self.first_tie(slot, bodies, dt, &mut lines);
        let count = first.map_or(0, |_| lines.len().div_ceil(Tie::MOST_LINES).max(1));
        let mut lowered = Lowered { gone: self.drop_ties(slot, count), ..Lowered::default() };
        for (part, mut tie) in std::iter::repeat_n(first, count).flatten().enumerate() {
            let own = lines.chunks(Tie::MOST_LINES).nth(part).unwrap_or_default();
            tie.lines[..own.len()].copy_from_slice(own);
            tie.line_count = own.len() as u32;
            if part > 0 {
                tie.flags &= !Tie::LOCKS;
            }
            if tie.flags & Tie::LOCKS > 0b111 || own.iter().any(|line| line.angular != Vec3::ZERO) {
                tie.flags |= Tie::TURNS;
            }
            self.keep_tie((slot, part as u8), tie, bodies, &mut lowered);
        }
        self.lines = lines;

        let element = self.element(slot);
        let breakable = element
            .joint()
            .is_some_and(|it| it.terms.break_force.or(it.terms.break_torque).is_some());
        let awake = element.ties.first().is_some_and(|&tie| self.awake_ties.contains(tie));
        let (volatile, creeping) = (element.is_volatile(), element.creeps(|| None));
        lowered.reschedule |=
            !lowered.gone.is_empty() || breakable != self.breakable.contains(slot);
        self.awake.set(slot, awake);
        self.volatile.set(slot, volatile);
        self.creeping.set(slot, creeping);
        self.breakable.set(slot, breakable);
        lowered
    }

    /// The element's first tie without its lines, which go to `lines`. Renews the tracker too.
    fn first_tie(
        &mut self,
        slot: u32,
        bodies: &Bodies,
        dt: f64,
        lines: &mut Vec<Line>,
    ) -> Option<Tie> {
        let turns = self.element_mut(slot).turns.take();
        let element = self.element(slot);
        let (mut tracker, tie) = match &element.description {
            Description::Force(force) if force.terms.enabled == Some(false) => return None,
            Description::Force(force) if force.kind == ForceKind::Thruster => {
                return Tie::coupling(&Coupling::thruster(force, bodies, dt as f32), lines, bodies);
            }
            Description::Force(force) => {
                force.lines(lines);
                let tracker = Tracker::new(force.bodies, &force.frames(), bodies);
                (tracker, Tie::framed(&tracker, 0, bodies))
            }
            Description::Joint(joint) => {
                let Some(frames) = &joint.terms.frames else {
                    return Tie::coupling(&self.coupling(joint, bodies)?, lines, bodies);
                };
                let assembly = element.assembly.as_deref();
                joint.lines(assembly, element.in_tree, dt, lines);
                let near = nearest(turns.as_deref(), self.trackers[slot as usize].angles);
                let mut tracker = Tracker::new(joint.bodies, frames, bodies).of_joint(
                    joint,
                    near,
                    assembly.is_some(),
                );
                let flags = joint.locks()
                    | if joint.is_cardan() { Tie::CARDAN } else { 0 }
                    | if element.in_tree { Tie::IN_TREE } else { 0 };
                let mut tie = Tie::framed(&tracker, flags, bodies);
                if let Some((tie, goal)) = tie.as_mut().zip(joint.goal_rotation()) {
                    tie.goal_rotation = goal.as_quat().into();
                }
                if let Some((tie, assembly)) = tie.as_mut().zip(assembly) {
                    tie.flags |= Tie::ASSEMBLING;
                    for axis in 0..6 {
                        (tie.goals[axis / 3][axis % 3], tie.goals[2 + axis / 3][axis % 3]) =
                            assembly.goal(axis, dt);
                    }
                    if Assembly::is_pinned(joint) {
                        tracker.slack = Vec3::from_slice(&std::mem::take(&mut tie.goals[0]));
                        tie.drift = std::mem::take(&mut tie.goals[2]);
                    }
                }
                if let Some(tie) = &mut tie {
                    tie.set_breaking([joint.terms.break_force, joint.terms.break_torque]);
                }
                (tracker, tie)
            }
        };
        tracker.follow(bodies, 0.0);
        self.trackers[slot as usize] = tracker;
        tie
    }

    fn coupling(&self, joint: &Joint, bodies: &Bodies) -> Option<Coupling> {
        if let Some(row) = &joint.terms.row {
            return Some(Coupling::custom(joint.bodies, row));
        }
        let [first, second] = joint.joints?.map(|handle| self.joint(handle).ok());
        let error = self.gear_phase(joint, bodies) - joint.terms.phase?;
        Some(Coupling::gear([first?, second?], joint.terms.ratio?, error as f32, bodies))
    }

    fn keep_tie(&mut self, owner: (u32, u8), mut tie: Tie, bodies: &Bodies, lowered: &mut Lowered) {
        let link = TieLink::new(&tie, owner);
        if let Some(&slot) = self.element(owner.0).ties.get(usize::from(owner.1)) {
            let old = &mut self.ties[slot as usize];
            tie.inherit(old);
            if !self.changed_ties.contains(slot) || old.has(Tie::INHERITS) {
                tie.flags |= Tie::INHERITS;
            }
            *old = Tie { slot, ..tie };
            let kept = &mut self.links[slot as usize];
            self.is_rewired |= kept.rows != link.rows;
            (kept.turns, kept.rows) = (link.turns, link.rows);
            return self.changed_ties.insert(slot);
        }
        let slot = place(&mut self.ties, &mut self.free_ties, tie);
        self.ties[slot as usize].slot = slot;
        put(&mut self.links, slot, link);
        self.element_mut(owner.0).ties.push(slot);
        self.live_ties.insert(slot);
        self.changed_ties.insert(slot);
        self.awake_ties.set(slot, link.solved_bodies().all(|body| bodies.awake.contains(body)));
        lowered.come.push(slot);
        lowered.reschedule = true;
        self.is_rewired |= !link.coupling;
    }

    /// Takes away all of an element's ties but the first `kept`, and returns them.
    pub fn drop_ties(&mut self, slot: u32, kept: usize) -> Vec<(u32, TieLink)> {
        let ties = &mut self.element_mut(slot).ties;
        let dropped = ties.split_off(kept.min(ties.len()));
        for &tie in &dropped {
            self.free_ties.push(tie);
            self.is_rewired |= !self.links[tie as usize].coupling;
            for set in [&mut self.live_ties, &mut self.awake_ties, &mut self.changed_ties] {
                set.remove(tie);
            }
        }
        dropped.into_iter().map(|tie| (tie, self.links[tie as usize])).collect()
    }
}
