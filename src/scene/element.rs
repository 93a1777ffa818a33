//! What joints and force elements have in common: being added to, changed in and taken from a world.

use super::body::check_name;
use super::force::ForceSpec;
use super::joint::JointSpec;
use super::key::Keys;
use super::messages::{quoted, within};
use super::roster::Roster;
use super::target::{Noun, Target};
use crate::joints::Description;
use crate::{BodyHandle, Error, ForceHandle, JointHandle, Result, World};

/// Gives the bits of the handle that a reference stands for, or says what is wrong with it.
pub(super) type Resolver<'a> = dyn FnMut(Noun, &Target) -> Result<u64, String> + 'a;

/// A joint or a force element as the file gives it.
pub(super) trait ElementSpec {
    fn noun(&self) -> Noun;

    fn name(&self) -> Option<&str>;

    /// Whether it joins joints, which must be in the world before it.
    fn is_gear(&self) -> bool {
        false
    }

    fn references(&mut self) -> Vec<(Noun, &mut Target)>;

    /// It as a world takes it, checked as far as can be without one.
    fn describe(&self, resolve: &mut Resolver) -> Result<Description>;

    /// The same, with its name checked and put in any error.
    fn checked(&self, resolve: &mut Resolver) -> Result<Description> {
        self.name().map(check_name).transpose()?;
        self.describe(resolve).map_err(|error| called(self.noun(), self.name(), error))
    }
}

impl Noun {
    pub(super) fn is_in(self, world: &World, bits: u64) -> bool {
        match self {
            Self::Joint => world.joint(JointHandle::from_bits(bits)).is_ok(),
            Self::Force => world.force(ForceHandle::from_bits(bits)).is_ok(),
            Self::Body => world.contains(BodyHandle::from_bits(bits)),
        }
    }

    pub(super) fn all_in(self, world: &World) -> Vec<u64> {
        match self {
            Self::Joint => world.joints().map(|joint| joint.handle().to_bits()).collect(),
            Self::Force => world.forces().map(|(handle, _)| handle.to_bits()).collect(),
            Self::Body => world.bodies().map(|body| body.handle().to_bits()).collect(),
        }
    }
}

/// Puts an element's name, where it has one, before an error's problem.
pub(super) fn called(noun: Noun, name: Option<&str>, error: Error) -> Error {
    match (error, name) {
        (Error::Invalid { place, problem }, Some(name)) => {
            Error::invalid(place, format!("{} {}: {problem}", noun.word(), quoted(name)))
        }
        (other, _) => other,
    }
}

/// The handles of two references under `bodies`, where `None` is the world.
pub(super) fn resolve_bodies(
    bodies: &[Option<Target>; 2],
    resolve: &mut Resolver,
) -> Result<[Option<BodyHandle>; 2]> {
    let [first, second] = [0, 1].map(|side| {
        let bits = bodies[side].as_ref().map(|body| resolve(Noun::Body, body)).transpose();
        bits.map_err(|problem| Error::invalid(format!("bodies[{side}]"), problem))
    });
    Ok([first?, second?].map(|bits| bits.map(BodyHandle::from_bits)))
}

/// Refuses the first pair of keys that are both given although they say the same thing.
pub(super) fn refuse_pairs(pairs: &[[(&str, bool); 2]]) -> Result<()> {
    match pairs.iter().find(|[first, second]| first.1 && second.1) {
        Some([(first, _), (second, _)]) => {
            Err(Error::invalid(*second, format!("give either {first} or {second}, not both")))
        }
        None => Ok(()),
    }
}

/// Refuses the first of these keys that an edit gives.
pub(super) fn refuse_identity(keys: &[(&str, bool)]) -> Result<()> {
    keys.iter().find(|(_, given)| *given).map_or(Ok(()), |(key, _)| {
        Err(Error::invalid(*key, "an edit cannot change this; remove it and add a new one"))
    })
}

/// What an edit with these keys makes of an element.
pub(super) fn amended(description: Description, keys: &Keys) -> Result<Description> {
    let amended = match description {
        Description::Joint(joint) => {
            keys.read().and_then(|keys: JointSpec| keys.amend(joint)).map(Description::Joint)
        }
        Description::Force(force) => {
            keys.read().and_then(|keys: ForceSpec| keys.amend(force)).map(Description::Force)
        }
    };
    amended.map_err(|error| within("set", error))
}

/// Adds an element under this index. One whose body has gone is left out, but uses the index up.
pub(super) fn add(
    spec: &dyn ElementSpec,
    index: u64,
    world: &mut World,
    roster: &mut Roster,
) -> Result<()> {
    let mut is_orphan = false;
    let description = spec.checked(&mut |noun, target| {
        let found = roster.find(noun, target, world);
        is_orphan |= found.is_none();
        found.map(|(_, bits)| bits).ok_or_else(String::new)
    });
    let added = (!is_orphan).then_some(description).transpose()?.map(|element| match element {
        Description::Joint(joint) => world.add_joint(joint).map(JointHandle::to_bits),
        Description::Force(force) => world.add_force(force).map(ForceHandle::to_bits),
    });
    let bits = added.transpose().map_err(|error| called(spec.noun(), spec.name(), error))?;
    roster.ledgers[spec.noun() as usize].enrol(index, bits, spec.name());
    Ok(())
}

/// Adds a scene's list. Gears come last, since they may refer to later joints.
pub(super) fn add_list<S: ElementSpec>(
    specs: impl IntoIterator<Item = S>,
    world: &mut World,
    roster: &mut Roster,
) -> Result<()> {
    let mut add_listed = |index: u64, spec: S| {
        let place = |error| within(&format!("{}[{index}]", spec.noun().list()), error);
        add(&spec, index, world, roster).map_err(place)
    };
    let mut gears = Vec::new();
    for (index, spec) in (0..).zip(specs) {
        if spec.is_gear() { gears.push((index, spec)) } else { add_listed(index, spec)? }
    }
    gears.into_iter().try_for_each(|(index, spec)| add_listed(index, spec))
}

/// An element as it now is in the world.
fn described(noun: Noun, bits: u64, world: &World) -> Result<Description> {
    Ok(match noun {
        Noun::Joint => Description::Joint(world.joint(JointHandle::from_bits(bits))?.to_joint()),
        _ => Description::Force(world.force(ForceHandle::from_bits(bits))?.clone()),
    })
}

/// Edits the elements with these indices and bits, all or none.
pub(super) fn amend_all(
    noun: Noun,
    found: &[(u64, u64)],
    keys: &Keys,
    world: &mut World,
    roster: &Roster,
) -> Result<()> {
    let named = |index, error| called(noun, roster.ledgers[noun as usize].name(index), error);
    let (mut joints, mut forces) = (Vec::new(), Vec::new());
    for &(index, bits) in found {
        match amended(described(noun, bits, world)?, keys).map_err(|error| named(index, error))? {
            Description::Joint(joint) => joints.push((JointHandle::from_bits(bits), joint)),
            Description::Force(force) => forces.push((ForceHandle::from_bits(bits), force)),
        }
    }
    world.edit_joints(joints, |number, error| named(found[number].0, within("set", error)))?;
    // Amending a force element has checked all that the world would.
    forces.into_iter().try_for_each(|(handle, force)| world.edit_force(handle, |_| force))
}

pub(super) fn remove_all(
    noun: Noun,
    found: &[(u64, u64)],
    world: &mut World,
    roster: &mut Roster,
) -> Result<()> {
    for &(index, bits) in found {
        match noun {
            // A gear goes with its joint.
            _ if !noun.is_in(world, bits) => {}
            Noun::Joint => world.remove_joint(JointHandle::from_bits(bits))?,
            _ => world.remove_force(ForceHandle::from_bits(bits))?,
        }
        roster.ledgers[noun as usize].dismiss(index);
    }
    Ok(())
}
