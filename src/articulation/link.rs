//! A link as the solver takes it.

use std::f32::consts::TAU;

use bytemuck::{Pod, Zeroable};
use glam::{DMat3, DVec3, Vec3};

use super::{Forest, Limb};
use crate::bodies::Bodies;
use crate::joints::{Axis, Joint, JointKind, Joints};
use crate::slots::NONE;
use crate::tuning::{GHOST_SHARE, LENT_SHARE};

/// A body of a tree, with the joint to its parent. `Link` in wgsl/tree/types.wgsl has the same layout.
///
/// A joint has three speeds, of which some may be unused. They turn the second frame about x, y and
/// z of the first, but for a universal joint, whose third is about z of the second.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Link {
    /// The inertia in the body's axes, given as `Dynamics` gives its inverse.
    pub moments: Vec3,
    pub mass: f32,
    pub products: Vec3,
    pub body: u32,
    /// The inverse mass and inertia that rows take it to have.
    pub inverse_moments: Vec3,
    pub inverse_mass: f32,
    pub inverse_products: Vec3,
    /// At least the difference of that tensor's extreme eigenvalues.
    pub spread: f32,
    pub armature: Vec3,
    /// Its parent's place in the tree, or `NONE` for the root.
    pub parent: u32,
    /// 1 for each speed that turns.
    pub turning: Vec3,
    /// The travel along x per unit of the first speed.
    pub lead: f32,
    /// The joint's constraints, then `NONE`. A floating root has none.
    pub constraints: [u32; Link::MOST_CONSTRAINTS],
    /// Which end of those constraints it is.
    pub side: u32,
    /// 1 if other links hang from it.
    pub bears: u32,
}

impl Link {
    /// Enough for a ball joint with every rule on every axis.
    pub const MOST_CONSTRAINTS: usize = 6;

    pub fn is_floating(&self) -> bool {
        self.constraints[0] == NONE
    }

    pub fn constraint_slots(&self) -> impl Iterator<Item = u32> + use<> {
        self.constraints.into_iter().take_while(|&constraint| constraint != NONE)
    }
}

impl Joint {
    /// As the fields of a [`Link`]: `turning` and `lead`.
    pub(super) fn gait(&self) -> (Vec3, f32) {
        match self.kind {
            JointKind::Ball => (Vec3::ONE, 0.0),
            JointKind::Universal => (Vec3::new(0.0, 1.0, 1.0), 0.0),
            JointKind::Hinge | JointKind::Screw => (Vec3::X, self.terms.pitch.unwrap_or(0.0) / TAU),
            JointKind::Slider => (Vec3::ZERO, 1.0),
            _ => (Vec3::ZERO, 0.0),
        }
    }

    /// The armature of each of a link's speeds. That of a ball joint's twist goes to all three.
    pub(crate) fn armatures(&self) -> Vec3 {
        let on = |axis| self.freedom(axis).armature;
        let (twist, lead) = (on(Axis::Twist).unwrap_or(0.0), self.gait().1);
        let otherwise = if self.kind == JointKind::Ball { twist } else { 0.0 };
        Vec3::new(
            twist + on(Axis::X).unwrap_or(0.0) * lead * lead,
            on(Axis::SwingY).unwrap_or(otherwise),
            on(Axis::SwingZ).unwrap_or(otherwise),
        )
    }
}

/// A mass with the same moment of inertia about every axis, and how far off it is.
#[derive(Clone, Copy)]
struct Lender {
    mass: f64,
    moment: f64,
    distance: f64,
}

impl Lender {
    /// The least mass that a push at that distance feels.
    fn felt(&self) -> f64 {
        (self.mass.recip() + self.distance * self.distance / self.moment).recip()
    }
}

fn trace(tensor: DMat3) -> f64 {
    tensor.x_axis.x + tensor.y_axis.y + tensor.z_axis.z
}

fn entries(tensor: DMat3) -> [Vec3; 2] {
    let [xx, xy, xz, _, yy, yz, _, _, zz] = tensor.as_mat3().to_cols_array();
    [Vec3::new(xx, yy, zz), Vec3::new(xy, xz, yz)]
}

pub(super) fn links(forest: &Forest, bodies: &Bodies, joints: &Joints) -> Vec<Link> {
    let mut links = Vec::with_capacity(forest.limbs.len());
    for tree in 0..forest.trees.len() as u32 {
        let (limbs, first) = (forest.limbs_of(tree), links.len());
        let loans = loans(limbs, bodies, joints);
        for (place, limb) in limbs.iter().enumerate() {
            links.push(link(limb, loans.get(place).copied().flatten(), bodies, joints));
            if limb.parent != NONE {
                links[first + limb.parent as usize].bears = 1;
            }
        }
    }
    links
}

fn link(limb: &Limb, loan: Option<Loan>, bodies: &Bodies, joints: &Joints) -> Link {
    let (mass, inertia, seen) = match loan {
        Some(Loan { mass, moment, .. }) => {
            (mass * GHOST_SHARE, DMat3::IDENTITY * (moment * GHOST_SHARE), GHOST_SHARE.recip())
        }
        None => (bodies.mass_of(limb.body).0, bodies.mass_of(limb.body).1, 1.0),
    };
    let inverse = (inertia * seen).inverse();
    let uneven = inverse - DMat3::IDENTITY * (trace(inverse) / 3.0);
    let ([moments, products], [inverse_moments, inverse_products]) =
        (entries(inertia), entries(inverse));
    let mut link = Link {
        moments,
        mass: mass as f32,
        products,
        body: limb.body,
        inverse_moments,
        inverse_mass: (mass * seen).recip() as f32,
        inverse_products,
        spread: (2.0 * trace(uneven * uneven)).sqrt() as f32,
        parent: limb.parent,
        constraints: [NONE; _],
        side: limb.side as u32,
        ..Link::zeroed()
    };
    if limb.joint != NONE {
        let element = joints.element(limb.joint);
        link.constraints[..element.constraints().len()].copy_from_slice(element.constraints());
        if let Some(joint) = element.joint() {
            ((link.turning, link.lead), link.armature) = (joint.gait(), joint.armatures());
        }
    }
    if let Some(Loan { backing: [mass, moment], .. }) = loan {
        link.armature += link.turning * moment as f32 + Vec3::X * (link.lead.powi(2) * mass as f32);
    }
    link
}

/// What a massless link borrows from a neighbour.
#[derive(Clone, Copy)]
struct Loan {
    mass: f64,
    moment: f64,
    /// The armature that its joint is given where it slides, and where it turns.
    backing: [f64; 2],
}

/// Rows push a link as if it were free, and the tree then answers. They overshoot if they take it
/// for heavier than it feels, and a massless one would give way without end. So to rows it is as
/// heavy as a part of the nearest link that has to move with it. At a tip no link has
/// to, so its joint is given that much inertia as an armature, which weighs nothing. Empty if all
/// links have mass.
fn loans(limbs: &[Limb], bodies: &Bodies, joints: &Joints) -> Vec<Option<Loan>> {
    if !limbs.iter().any(|limb| bodies.is_massless(limb.body)) {
        return Vec::new();
    }
    let own = |limb: &Limb| {
        let (mass, inertia) = bodies.mass_of(limb.body);
        (mass > 0.0).then(|| Lender {
            mass,
            moment: trace(inertia.inverse()).recip(),
            distance: 0.0,
        })
    };
    let across = |lender: Lender, limb: &Limb| {
        let arms = joints.trackers[limb.joint as usize].arms.map(|arm| arm.as_dvec3());
        Lender { distance: lender.distance + arms.map(DVec3::length).iter().sum::<f64>(), ..lender }
    };
    // Each link's lender, with that lender's place, and whether the two have to move together.
    let mut found: Vec<_> =
        limbs.iter().enumerate().map(|(place, it)| Some((own(it)?, place, true))).collect();
    for (place, limb) in limbs.iter().enumerate().rev().filter(|(_, limb)| limb.parent != NONE) {
        let (Some((lender, owner, _)), parent) = (found[place], limb.parent as usize) else {
            continue;
        };
        let offered = across(lender, limb);
        if found[parent].is_none_or(|(it, owner, _)| owner != parent && it.felt() < offered.felt())
        {
            found[parent] = Some((offered, owner, true));
        }
    }
    for (place, limb) in limbs.iter().enumerate().filter(|(_, limb)| limb.parent != NONE) {
        if let (None, Some((lender, owner, bound))) = (found[place], found[limb.parent as usize]) {
            let is_fixed =
                joints.element(limb.joint).joint().is_some_and(|it| it.kind == JointKind::Fixed);
            found[place] = Some((across(lender, limb), owner, bound && is_fixed));
        }
    }
    let mut sharers = vec![0.0; limbs.len()];
    found.iter().flatten().for_each(|&(_, owner, _)| sharers[owner] += 1.0);
    let loan = |(place, found): (usize, Option<(Lender, usize, bool)>)| {
        let (lender, owner, bound) = found.filter(|found| found.1 != place)?;
        let share = LENT_SHARE / (sharers[owner] - 1.0);
        let (mass, moment) = (lender.felt() * share, lender.moment * share);
        // A small wheel with the moment of a whole cart would brake that, so it has a ball's.
        let radius = f64::from(bodies.states[limbs[place].body as usize].radius);
        let moment = if bound { moment } else { moment.min(0.4 * mass * radius * radius) };
        Some(Loan { mass, moment, backing: [0.0; 2] })
    };
    let mut loans: Vec<_> = found.iter().copied().enumerate().map(loan).collect();
    let is_loose = |place: &usize| found.get(*place).is_some_and(|it| it.is_some_and(|it| !it.2));
    for tip in (0..limbs.len()).filter(is_loose) {
        let Some(Loan { mass, moment, .. }) = loans[tip] else { continue };
        let above = |&place: &usize| Some(limbs[place].parent as usize).filter(is_loose);
        // The joints between it and its lender together give way as far as the lender does.
        let firmness = std::iter::successors(Some(tip), above).count() as f64 / LENT_SHARE;
        let mut reach = 0.0;
        for place in std::iter::successors(Some(tip), above) {
            let Limb { joint, side, .. } = limbs[place];
            let arms = joints.trackers[joint as usize].arms.map(|arm| f64::from(arm.length()));
            reach += arms[side];
            if let Some(Loan { backing, .. }) = &mut loans[place] {
                backing[0] += firmness * mass;
                backing[1] += firmness * (moment + mass * reach * reach);
            }
            reach += arms[1 - side];
        }
    }
    loans
}
