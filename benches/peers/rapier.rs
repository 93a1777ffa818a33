//! Rapier, with its `parallel` and `simd8` features.

use rapier3d::parry::shape::{HeightFieldFlags, TriMeshFlags};
use rapier3d::parry::utils::Array2;
use rapier3d::prelude::{
    CoefficientCombineRule, ColliderBuilder, GenericJointBuilder, JointAxesMask, JointAxis,
    PhysicsWorld, RigidBodyBuilder, RigidBodyHandle, Rotation, SharedShape, SphericalJointBuilder,
    Vector,
};
use rockfall::{BodyKind, Shape, ShapeKind};

use crate::judge::{Measure, Reduced, Socket};
use crate::search::{Tuning, USUAL_STIFFNESS};
use crate::{Course, Engine, PILE_RECYCLING, Pose, Result};

/// At its default damping ratio of 10, a stiffened pyramid spreads, and drifts ten times as far.
const STACK_DAMPING: f32 = 2.0;

/// Rapier clamps no frequency, so the search stiffens it until that stops helping. Its joints are
/// rigid by default, and every softer setting widens their gaps.
pub fn stiffnesses(measure: Measure) -> &'static [f64] {
    match measure {
        Measure::Drift => &[USUAL_STIFFNESS, 0.175, 0.25, 0.35, 0.5],
        Measure::Overlap => &[USUAL_STIFFNESS, 0.25, 0.5, 1.0],
        Measure::Gap => &[USUAL_STIFFNESS],
    }
}

pub struct Rapier {
    world: PhysicsWorld,
    bodies: Vec<RigidBodyHandle>,
}

pub fn copy(course: &Course, threads: u32, tuning: Tuning) -> Result<Rapier> {
    let &Course { start, ref sockets, measure, .. } = course;
    let mut world = PhysicsWorld::new();
    world.configure_thread_pool(threads as usize)?;
    world.gravity = start.settings().gravity.into();
    let (parameters, dt) = (&mut world.integration_parameters, start.settings().dt);
    parameters.dt = dt as f32;
    // Rapier's solver iterations are substeps.
    parameters.num_solver_iterations = tuning.substeps as usize;
    if let Some(hertz) = tuning.hertz(dt) {
        let (moving, fixed) =
            (&mut parameters.contact_softness, &mut parameters.static_contact_softness);
        (moving.natural_frequency, fixed.natural_frequency) = (hertz, 2.0 * hertz);
        match measure {
            Measure::Drift if tuning.stiffness > Some(USUAL_STIFFNESS) => {
                (moving.damping_ratio, fixed.damping_ratio) = (STACK_DAMPING, STACK_DAMPING);
            }
            Measure::Overlap => parameters.normalized_contact_recycle_distance = PILE_RECYCLING,
            Measure::Drift | Measure::Gap => {}
        }
    }

    let (mut bodies, mut shapes) = (Vec::new(), Shapes::default());
    for body in start.bodies() {
        let collider = ColliderBuilder::new(shapes.convert(body.shape())?)
            .friction(body.friction())
            .friction_combine_rule(CoefficientCombineRule::GeometricMean)
            .restitution(body.restitution())
            .restitution_combine_rule(CoefficientCombineRule::Max);
        let (builder, collider) = match body.kind() {
            BodyKind::Static => (RigidBodyBuilder::fixed(), collider),
            BodyKind::Dynamic => (
                RigidBodyBuilder::dynamic().can_sleep(start.settings().sleep),
                collider.mass(body.mass()),
            ),
            other => return Err(format!("no Rapier body is set up for {other:?}").into()),
        };
        let (position, rotation) = (body.position().into(), Rotation::from_array(body.rotation()));
        let builder = builder
            .pose(rapier3d::prelude::Pose::from_parts(position, rotation))
            .linvel(Vector::from(body.velocity()))
            .angvel(Vector::from(body.angular_velocity()));
        bodies.push(world.insert(builder, collider).0);
    }
    let mut frictions = Vec::new();
    for Socket { bodies: ends, anchors, reduced } in sockets {
        let [first, second] = ends.map(|end| bodies[end]);
        let Some(reduced) = reduced else {
            let joint = SphericalJointBuilder::new()
                .local_anchor1(anchors[0].into())
                .local_anchor2(anchors[1].into())
                .contacts_enabled(false);
            world.insert_impulse_joint(first, second, joint);
            continue;
        };
        let handle = world.insert_multibody_joint(first, second, tree_joint(anchors, reduced));
        frictions.push((handle.ok_or("Rapier refused a multibody joint")?, reduced.friction));
    }
    for (handle, friction) in frictions {
        let (multibody, link) = world.multibody_joints.get_mut(handle).ok_or("a joint is gone")?;
        let counts: Vec<_> = multibody.links().map(|link| link.joint().ndofs()).collect();
        multibody
            .frictions_mut()
            .rows_mut(counts[..link].iter().sum(), counts[link])
            .fill(friction);
    }
    Ok(Rapier { world, bodies })
}

/// Rapier's multibodies have no cone, so each swing takes its half angle as a limit.
fn tree_joint(anchors: &[[f32; 3]; 2], reduced: &Reduced) -> GenericJointBuilder {
    let frame = |side: usize| {
        let rotation = Rotation::from_array(reduced.rotations[side]);
        rapier3d::prelude::Pose::from_parts(anchors[side].into(), rotation)
    };
    let locked = match reduced.is_hinge {
        true => JointAxesMask::LOCKED_REVOLUTE_AXES,
        false => JointAxesMask::LOCKED_SPHERICAL_AXES,
    };
    let joint = GenericJointBuilder::new(locked).local_frame1(frame(0)).local_frame2(frame(1));
    let swing = reduced.cone.map(|cone| [-cone, cone]);
    let limits =
        [(JointAxis::AngX, reduced.twist), (JointAxis::AngY, swing), (JointAxis::AngZ, swing)];
    limits.into_iter().fold(joint.contacts_enabled(false), |joint, (axis, limits)| {
        limits.map_or(joint, |limits| joint.limits(axis, limits))
    })
}

/// The shapes made so far, so that Rapier's bodies share them too. Scenes have few that differ.
#[derive(Default)]
struct Shapes(Vec<(Shape, SharedShape)>);

impl Shapes {
    fn convert(&mut self, shape: &Shape) -> Result<SharedShape> {
        if let Some((_, made)) = self.0.iter().find(|(known, _)| known == shape) {
            return Ok(made.clone());
        }
        let points = |list: &[[f32; 3]]| list.iter().copied().map(Vector::from).collect::<Vec<_>>();
        // Rockfall has no bumps at inner edges, so Rapier is asked for none either.
        let made = match shape.kind() {
            &ShapeKind::Sphere { radius } => SharedShape::ball(radius),
            &ShapeKind::Cuboid { half_extents: [x, y, z] } => SharedShape::cuboid(x, y, z),
            &ShapeKind::Capsule { radius, half_height } => {
                SharedShape::capsule_y(half_height, radius)
            }
            &ShapeKind::Cylinder { radius, half_height } => {
                SharedShape::cylinder(half_height, radius)
            }
            &ShapeKind::Cone { radius, half_height } => SharedShape::cone(half_height, radius),
            &ShapeKind::Plane { normal } => SharedShape::halfspace(normal.into()),
            ShapeKind::Hull(hull) => {
                SharedShape::convex_hull(&points(hull.points())).ok_or("Rapier refused a hull")?
            }
            ShapeKind::Mesh(mesh) => SharedShape::trimesh_with_flags(
                points(mesh.vertices()),
                mesh.triangles().to_vec(),
                TriMeshFlags::FIX_INTERNAL_EDGES,
            )?,
            ShapeKind::HeightField(field) => {
                let (heights, columns): (Vec<_>, _) = (field.heights().collect(), field.columns());
                let (rows, [x, z]) = (heights.len() / columns, field.spacing());
                SharedShape::heightfield_with_flags(
                    Array2::from_fn(rows, columns, |row, column| heights[row * columns + column]),
                    Vector::new(x * (columns - 1) as f32, 1.0, z * (rows - 1) as f32),
                    HeightFieldFlags::FIX_INTERNAL_EDGES,
                )
            }
            other => return Err(format!("no Rapier shape is set up for {other:?}").into()),
        };
        self.0.push((shape.clone(), made.clone()));
        Ok(made)
    }
}

impl Engine for Rapier {
    fn step(&mut self) -> Result<()> {
        self.world.step();
        Ok(())
    }

    fn poses(&self) -> Vec<Pose> {
        let pose = |&handle: &RigidBodyHandle| {
            let body = &self.world.bodies[handle];
            let position = body.translation().to_array().map(f64::from);
            Pose { position, rotation: body.rotation().to_array() }
        };
        self.bodies.iter().map(pose).collect()
    }
}
