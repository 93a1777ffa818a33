//! Finding a skeleton's legs, arms and head by its shape, since every studio has names of its own.

use glam::DVec3;

use super::parse::Joint;
use crate::portable::Functions;

/// A branch is a limb only if it is this long, as a share of a leg.
const SHORTEST_LIMB: f64 = 0.4;

/// The joints that matter to the humanoid. Left comes before right.
#[derive(Clone, Copy)]
pub(super) struct Anatomy {
    /// Where the legs part.
    pub pelvis: usize,
    pub legs: [Limb; 2],
    pub arms: [Limb; 2],
    /// The base of the neck, the head, and its top.
    pub head: Option<[usize; 3]>,
}

#[derive(Clone, Copy)]
pub(super) struct Limb {
    /// The hip, knee and ankle, or the shoulder, elbow and wrist.
    pub joints: [usize; 3],
    /// A point towards the toes or the fingers.
    pub tip: Option<usize>,
}

struct Tree<'a> {
    joints: &'a [Joint],
    places: &'a [DVec3],
    children: Vec<Vec<usize>>,
    /// The longest way from each joint's parent, through it, to an end.
    reach: Vec<f64>,
}

impl Anatomy {
    /// `places` has each joint's position in one frame. Of several skeletons, the first is taken.
    pub(super) fn of(joints: &[Joint], places: &[DVec3]) -> Option<Self> {
        let count = 1 + joints[1..].iter().take_while(|joint| joint.parent.is_some()).count();
        let tree = Tree::new(&joints[..count], places);
        let [(pelvis, legs), (chest, arms)] = tree.forks()?;
        let (mut leg_pair, mut arm_pair) = (tree.limbs(legs)?, tree.limbs(arms)?);
        if !tree.is_left_first(leg_pair, arm_pair) {
            leg_pair.reverse();
        }
        let across = |[left, right]: [Limb; 2]| places[left.joints[0]] - places[right.joints[0]];
        if across(arm_pair).dot(across(leg_pair)) < 0.0 {
            arm_pair.reverse();
        }
        let above = tree.children[chest].iter().filter(|child| !arms.contains(child));
        let neck = tree.longest(above).map(|neck| tree.path(neck)).filter(|path| path.len() > 1);
        let head = neck.map(|path| [path[0], path[path.len() - 2], path[path.len() - 1]]);
        Some(Self { pelvis, legs: leg_pair, arms: arm_pair, head })
    }
}

impl<'a> Tree<'a> {
    fn new(joints: &'a [Joint], places: &'a [DVec3]) -> Self {
        let (mut children, mut reach) =
            (vec![Vec::new(); joints.len()], vec![0.0f64; joints.len()]);
        for (index, joint) in joints.iter().enumerate().rev() {
            let Some(parent) = joint.parent else { continue };
            reach[index] += places[index].distance(places[parent]);
            reach[parent] = reach[parent].max(reach[index]);
            children[parent].push(index);
        }
        Self { joints, places, children, reach }
    }

    fn longest<'b>(&self, branches: impl IntoIterator<Item = &'b usize>) -> Option<usize> {
        branches.into_iter().copied().max_by(|&a, &b| self.reach[a].total_cmp(&self.reach[b]))
    }

    /// The longest way from a joint to an end.
    fn path(&self, first: usize) -> Vec<usize> {
        std::iter::successors(Some(first), |&joint| self.longest(&self.children[joint])).collect()
    }

    /// The two joints from which a pair of like limbs leads, with the pair: the longer, the legs,
    /// first.
    fn forks(&self) -> Option<[(usize, [usize; 2]); 2]> {
        let second_longest = |children: &Vec<usize>| {
            let first = self.longest(children);
            Some(self.reach[self.longest(children.iter().filter(|&&it| Some(it) != first))?])
        };
        let leg = self.children.iter().filter_map(second_longest).fold(0.0, f64::max);
        // A branch that forks into long ones further on is a trunk.
        let (mut is_trunk, mut forks) = (vec![false; self.joints.len()], Vec::new());
        for (joint, children) in self.children.iter().enumerate().rev() {
            let long = children.iter().copied().filter(|&it| self.reach[it] > SHORTEST_LIMB * leg);
            let limbs: Vec<_> = long.clone().filter(|&child| !is_trunk[child]).collect();
            is_trunk[joint] = long.count() > 1 || children.iter().any(|&child| is_trunk[child]);
            let pairs = limbs.iter().flat_map(|&a| limbs.iter().map(move |&b| [a, b]));
            let unlikeness = |[a, b]: [usize; 2]| (self.reach[a] / self.reach[b]).libm_ln().abs();
            let pair = pairs
                .filter(|[a, b]| a < b)
                .min_by(|&a, &b| unlikeness(a).total_cmp(&unlikeness(b)));
            forks.extend(pair.map(|pair| (joint, pair)));
        }
        forks.sort_by(|a, b| self.reach[b.1[0]].total_cmp(&self.reach[a.1[0]]));
        forks.first_chunk().copied()
    }

    /// In each branch, the two longest bones in a row that do not start on the middle line, as a collar
    /// bone does.
    fn limbs(&self, branches: [usize; 2]) -> Option<[Limb; 2]> {
        let [first, second] = branches.map(|branch| {
            let mut path = self.path(branch);
            // These only spread a turn along a bone.
            path.retain(|&joint| {
                let name = self.joints[joint].name.to_ascii_lowercase();
                !name.contains("roll") && !name.contains("twist")
            });
            path.dedup_by_key(|joint| self.places[*joint]);
            path
        });
        let apart = |a: usize, b: usize| self.places[a].distance(self.places[b]);
        let limb = |path: &[usize], other: &[usize]| {
            let starts = path.windows(3).zip(other).enumerate();
            let sideways =
                starts.filter(|(_, (it, twin))| apart(it[0], **twin) > 0.2 * apart(it[0], it[1]));
            let length = |it: &[usize]| apart(it[0], it[1]) + apart(it[1], it[2]);
            let (start, (it, _)) =
                sideways.max_by(|a, b| length(a.1.0).total_cmp(&length(b.1.0)))?;
            let is_clear = |&tip: &usize| apart(it[2], tip) > 0.1 * apart(it[1], it[2]);
            let tip = path[start + 3..].iter().copied().find(is_clear);
            Some(Limb { joints: [it[0], it[1], it[2]], tip })
        };
        Some([limb(&first, &second)?, limb(&second, &first)?])
    }

    /// By the first letters in which the knees' names differ, or else by where the toes point.
    fn is_left_first(&self, legs: [Limb; 2], arms: [Limb; 2]) -> bool {
        let [first, second] = legs.map(|leg| self.joints[leg.joints[1]].name.to_ascii_lowercase());
        match first.chars().zip(second.chars()).find(|(a, b)| a != b) {
            Some(('l', 'r')) => true,
            Some(('r', 'l')) => false,
            _ => {
                let place = |limb: Limb, joint: usize| self.places[limb.joints[joint]];
                let up =
                    place(arms[0], 0) + place(arms[1], 0) - place(legs[0], 0) - place(legs[1], 0);
                let toes = legs
                    .map(|leg| leg.tip.map_or(DVec3::ZERO, |tip| self.places[tip] - place(leg, 2)));
                up.cross(toes[0] + toes[1]).dot(place(legs[0], 0) - place(legs[1], 0)) >= 0.0
            }
        }
    }
}
