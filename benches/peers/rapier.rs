//! Rapier, with its `parallel` and `simd8` features.

use rapier3d::prelude::{
    CoefficientCombineRule, ColliderBuilder, PhysicsWorld, RigidBodyBuilder, RigidBodyHandle,
    Rotation, SphericalJointBuilder, Vector,
};
use rockfall::{BodyKind, ShapeKind, World};

use crate::judge::Socket;
use crate::{Engine, Pose, Result, SUBSTEPS};

pub struct Rapier {
    world: PhysicsWorld,
    bodies: Vec<RigidBodyHandle>,
}

pub fn copy(start: &World, sockets: &[Socket], threads: u32) -> Result<Rapier> {
    let mut world = PhysicsWorld::new();
    world.configure_thread_pool(threads as usize)?;
    world.gravity = start.settings().gravity.into();
    world.integration_parameters.dt = start.settings().dt as f32;
    // Rapier's solver iterations are substeps.
    world.integration_parameters.num_solver_iterations = SUBSTEPS as usize;

    let mut bodies = Vec::new();
    for body in start.bodies() {
        let collider = match *body.shape().kind() {
            ShapeKind::Sphere { radius } => ColliderBuilder::ball(radius),
            ShapeKind::Cuboid { half_extents: [x, y, z] } => ColliderBuilder::cuboid(x, y, z),
            ShapeKind::Capsule { radius, half_height } => {
                ColliderBuilder::capsule_y(half_height, radius)
            }
            ref other => return Err(format!("no Rapier shape is set up for {other:?}").into()),
        };
        let collider = collider
            .friction(body.friction())
            .friction_combine_rule(CoefficientCombineRule::GeometricMean)
            .restitution(body.restitution())
            .restitution_combine_rule(CoefficientCombineRule::Max);
        let (builder, collider) = match body.kind() {
            BodyKind::Static => (RigidBodyBuilder::fixed(), collider),
            BodyKind::Dynamic => {
                (RigidBodyBuilder::dynamic().can_sleep(false), collider.mass(body.mass()))
            }
            other => return Err(format!("no Rapier body is set up for {other:?}").into()),
        };
        let (position, rotation) = (body.position().into(), Rotation::from_array(body.rotation()));
        let builder = builder
            .pose(rapier3d::prelude::Pose::from_parts(position, rotation))
            .linvel(Vector::from(body.velocity()))
            .angvel(Vector::from(body.angular_velocity()));
        bodies.push(world.insert(builder, collider).0);
    }
    for &Socket { bodies: [first, second], anchors } in sockets {
        let joint = SphericalJointBuilder::new()
            .local_anchor1(anchors[0].into())
            .local_anchor2(anchors[1].into())
            .contacts_enabled(false);
        world.insert_impulse_joint(bodies[first], bodies[second], joint);
    }
    Ok(Rapier { world, bodies })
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
