//! Reading a tree in joint coordinates.

use glam::{DVec3, Vec3};

use super::World;
use crate::articulation::{Limb, Model};
use crate::bodies::{BodyHandle, checked_position};
use crate::error::{Error, Result, check_range};
use crate::joints::{JointHandle, JointKind};
use crate::portable::Turns;
use crate::slots::NONE;

/// A mass matrix of this size takes 134 MB.
const LARGEST_MATRIX: usize = 4096;

/// A view of the bodies that [reduced](crate::Joint::reduced) joints hold together.
///
/// Its coordinates come joint by joint, in the order of [`joints`](Self::joints). A hinge, slider
/// or screw has one, a universal joint two, and a fixed joint none. A ball joint has three: its turn
/// as a rotation vector, and its angular velocity and torque, all in the axes of its first frame.
///
/// Where the tree floats, its dynamics have six more at the end: the velocity of the root's mass
/// centre and its angular velocity, in world axes.
///
/// ```
/// # use rockfall::{Body, Joint, Settings, Shape, World};
/// # let mut world = World::new(Settings::default())?;
/// let bob = world.add(Body::dynamic(Shape::sphere(0.1)).at([2.0, 0.0, 0.0]).mass(1.0))?;
/// world.add_joint(Joint::hinge(None, bob).anchor([0.0; 3]).axis([0.0, 0.0, 1.0]).reduced(true))?;
/// let holding = world.tree(bob)?.inverse_dynamics(&[0.0])?;
/// world.apply_tree_torques(bob, &holding)?;
/// world.step()?;
/// assert!(world.tree(bob)?.speeds()[0].abs() < 1e-5);
/// # Ok::<(), rockfall::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct TreeRef<'a> {
    world: &'a World,
    limbs: &'a [Limb],
}

/// Refuses a list that is not `count` numbers of a size that a world can hold.
pub(super) fn check_list(place: &str, values: &[f64], count: usize) -> Result<()> {
    if values.len() != count {
        let problem =
            format!("there are {}, and the tree takes {count}; give one for each", values.len());
        return Err(Error::invalid(place, problem));
    }
    let check = |(index, &value)| check_range(&format!("{place}[{index}]"), value, -1e15, 1e15);
    values
        .iter()
        .enumerate()
        .filter(|(_, value)| !(-1e15..=1e15).contains(*value))
        .try_for_each(check)
}

impl<'a> TreeRef<'a> {
    pub(super) fn model(&self) -> Model<'a> {
        Model::new(self.limbs, &self.world.bodies, &self.world.joints)
    }

    /// The link that hangs from what does not move, or in a floating tree the heaviest.
    pub fn root(&self) -> BodyHandle {
        self.world.bodies.handle(self.limbs[0].body)
    }

    /// Whether no reduced joint holds it to the world, or to a static or kinematic body.
    pub fn is_floating(&self) -> bool {
        self.limbs[0].joint == NONE
    }

    /// Its bodies, each after the one that it hangs from.
    pub fn links(&self) -> impl Iterator<Item = BodyHandle> + use<'a> {
        let bodies = &self.world.bodies;
        self.limbs.iter().map(|limb| bodies.handle(limb.body))
    }

    /// Its joints, in the order of [`World::joints`].
    pub fn joints(&self) -> Vec<JointHandle> {
        let slots = self.limbs.iter().map(|limb| limb.joint).filter(|&slot| slot != NONE);
        let mut joints: Vec<_> = slots.map(|slot| self.world.joints.joint_handle(slot)).collect();
        joints.sort_unstable();
        joints
    }

    /// The joints' positions. Angles count whole turns, but for a ball joint's.
    pub fn positions(&self) -> Vec<f64> {
        let (World { bodies, joints, .. }, mut positions) = (self.world, Vec::new());
        for JointHandle { slot, .. } in self.joints() {
            let found = joints.element(slot).joint().zip(joints.coordinates(slot, bodies));
            let Some((joint, now)) = found else { continue };
            let values = match joint.kind {
                JointKind::Ball => (now.turn * now.turn.w.signum()).rotation_vector(),
                JointKind::Slider => DVec3::from_slice(&now.values),
                _ => DVec3::from_slice(&now.values[3..]),
            };
            positions.extend(joint.used_speeds().map(|index| values[index]));
        }
        positions
    }

    /// The joints' speeds.
    pub fn speeds(&self) -> Vec<f64> {
        let model = self.model();
        model.speeds().take(model.dof).collect()
    }

    /// The mass matrix, armatures included, row by row. It may have up to 4,096 of them.
    pub fn mass_matrix(&self) -> Result<Vec<f64>> {
        let model = self.model();
        if model.size() > LARGEST_MATRIX {
            let problem = format!(
                "it has {} speeds, and a mass matrix at most {LARGEST_MATRIX}; use inverse dynamics",
                model.size()
            );
            return Err(Error::invalid("tree", problem));
        }
        Ok(model.mass_matrix())
    }

    /// The torques that would give it these accelerations at its present speeds, under gravity
    /// alone. Contacts, loops, and the joints' own rules and damping are left out.
    pub fn inverse_dynamics(&self, accelerations: &[f64]) -> Result<Vec<f64>> {
        let model = self.model();
        check_list("accelerations", accelerations, model.size())?;
        Ok(model
            .inverse_dynamics(accelerations, Vec3::from(self.world.settings.gravity).as_dvec3()))
    }

    /// For each speed, the velocity that a unit of it gives `link` at `point` in world space, and
    /// then the angular velocity.
    pub fn jacobian(&self, link: BodyHandle, point: [f64; 3]) -> Result<Vec<[f64; 6]>> {
        let (slot, model) = (self.world.bodies.slot(link)?, self.model());
        let arm = checked_position(point)? - model.origin;
        let Some(place) = self.limbs.iter().position(|limb| limb.body == slot) else {
            return Err(Error::invalid(
                "link",
                format!("{link} is not in this tree; name one that is"),
            ));
        };
        let mut columns = vec![[0.0; 6]; model.size()];
        for speed in model.speeds_above(place) {
            let axis = model.axis(speed);
            axis.at(arm).write_to_slice(&mut columns[speed][..3]);
            axis.angular.write_to_slice(&mut columns[speed][3..]);
        }
        Ok(columns)
    }
}

impl std::fmt::Debug for TreeRef<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("TreeRef")
            .field("root", &self.root())
            .field("links", &self.limbs.len())
            .finish()
    }
}

impl World {
    /// The tree that a body is a link of.
    pub fn tree(&self, link: BodyHandle) -> Result<TreeRef<'_>> {
        let (forest, slot) = (self.forest(), self.bodies.slot(link)?);
        let tree = forest.tree_of(slot).ok_or_else(|| {
            Error::invalid(
                "link",
                format!("{link} is in no tree; name a moving body with a reduced joint"),
            )
        })?;
        Ok(TreeRef { world: self, limbs: forest.limbs_of(tree) })
    }

    /// Every tree.
    pub fn trees(&self) -> impl Iterator<Item = TreeRef<'_>> {
        let forest = self.forest();
        (0..forest.trees.len() as u32)
            .map(|tree| TreeRef { world: self, limbs: forest.limbs_of(tree) })
    }

    /// The torques that the motors, limits, springs, damping and friction of a [tree](TreeRef) put on
    /// its joints, as means over the last step. On `gpu` it waits as a joint's reaction does.
    pub fn tree_torques(&mut self, link: BodyHandle) -> Result<Vec<f64>> {
        self.tree(link)?;
        self.fetch_constraints()?;
        let model = self.tree(link)?.model();
        let mut torques = vec![0.0; model.dof];
        for part in model.parts.iter().filter(|part| part.joint.is_some()) {
            let on_speeds = self.joints.drive(part.limb.joint).to_array().map(f64::from);
            let used = part.joint.map_or(0..0, |joint| joint.used_speeds());
            torques[part.speeds.clone()].copy_from_slice(&on_speeds[used]);
        }
        Ok(torques)
    }
}
