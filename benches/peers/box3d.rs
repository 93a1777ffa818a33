//! Box3D, through its C API, on its own task scheduler.

use box3d_sys::*;
use rockfall::{BodyKind, BodyRef, Mesh, ShapeKind};

use crate::judge::{Measure, Socket};
use crate::search::Tuning;
use crate::{Course, Engine, PILE_RECYCLING, Pose, Result};

/// Box3D clamps a contact's frequency to this share of the substep rate, and a joint's to twice it.
pub const STIFFEST: f64 = 0.125;

/// Owns a world: it and its bodies stay valid until this is dropped.
pub struct Box3d {
    world: b3WorldId,
    bodies: Vec<b3BodyId>,
    /// Its shapes point into these.
    meshes: Vec<*mut b3MeshData>,
    dt: f32,
    substeps: i32,
}

fn vector([x, y, z]: [f32; 3]) -> b3Vec3 {
    b3Vec3 { x, y, z }
}

/// Box3D keeps a pair's separating axis while that changes by less than its slop of 5 mm, which
/// leaves hulls overlapping by several slops. So in a pile the slop shrinks as the contacts' compliance
/// does, through the length unit. All worlds share that, so only one tuning may be alive at a time.
fn slop_scale(substeps: u32) -> f32 {
    (2.0 / substeps as f32).powi(2).clamp(0.01, 1.0)
}

pub fn copy(course: &Course, threads: u32, tuning: Tuning) -> Result<Box3d> {
    let &Course { start, ref sockets, measure, .. } = course;
    if sockets.iter().any(|socket| socket.reduced.is_some()) {
        return Err("Box3D has no reduced joints; leave it out of --engines".into());
    }
    let (dt, substeps) = (start.settings().dt, tuning.substeps as i32);
    let hertz = tuning.hertz(dt);
    let is_tuned_pile = hertz.is_some() && measure == Measure::Overlap;
    // SAFETY: the definition starts from Box3D's defaults, and is read during the call only.
    let (world, workers) = unsafe {
        // The default speeds are taken in metres, so that only the tolerances shrink.
        b3SetLengthUnitsPerMeter(1.0);
        let mut definition = b3DefaultWorldDef();
        if is_tuned_pile {
            b3SetLengthUnitsPerMeter(slop_scale(tuning.substeps));
        }
        definition.gravity = vector(start.settings().gravity);
        definition.enableSleep = start.settings().sleep;
        definition.contactHertz = hertz.unwrap_or(definition.contactHertz);
        // With no task callbacks, Box3D starts threads of its own.
        definition.workerCount = threads;
        let world = b3CreateWorld(&definition);
        if is_tuned_pile {
            b3World_SetContactRecycleDistance(world, PILE_RECYCLING);
        }
        (world, b3World_GetWorkerCount(world))
    };
    let mut engine =
        Box3d { world, bodies: Vec::new(), meshes: Vec::new(), dt: dt as f32, substeps };
    if workers as u32 != threads {
        return Err(format!("Box3D took {workers} threads, not {threads}").into());
    }
    start.bodies().try_for_each(|body| engine.add(&body))?;
    sockets.iter().for_each(|socket| engine.join(socket, hertz.map(|hertz| 2.0 * hertz)));
    Ok(engine)
}

impl Box3d {
    fn join(&mut self, socket: &Socket, hertz: Option<f32>) {
        // SAFETY: the world and its bodies are alive, and the definition is read during the call.
        unsafe {
            let mut definition = b3DefaultSphericalJointDef();
            let base = &mut definition.base;
            [base.bodyIdA, base.bodyIdB] = socket.bodies.map(|body| self.bodies[body]);
            [base.localFrameA.p, base.localFrameB.p] = socket.anchors.map(vector);
            base.constraintHertz = hertz.unwrap_or(base.constraintHertz);
            b3CreateSphericalJoint(self.world, &definition);
        }
    }

    fn keep(&mut self, mesh: &Mesh) -> Result<*const b3MeshData> {
        let mut vertices: Vec<_> = mesh.vertices().iter().copied().map(vector).collect();
        let mut indices: Vec<_> = mesh.triangles().iter().flatten().map(|&at| at as i32).collect();
        let definition = b3MeshDef {
            vertices: vertices.as_mut_ptr(),
            indices: indices.as_mut_ptr(),
            materialIndices: std::ptr::null_mut(),
            weldTolerance: 0.0,
            vertexCount: vertices.len() as i32,
            triangleCount: mesh.triangles().len() as i32,
            weldVertices: false,
            useMedianSplit: false,
            identifyEdges: true,
        };
        // SAFETY: the lists are as long as the definition says, and are copied during the call.
        let made = unsafe { b3CreateMesh(&definition, std::ptr::null_mut(), 0) };
        if made.is_null() {
            return Err("Box3D refused a mesh".into());
        }
        self.meshes.push(made);
        Ok(made)
    }

    fn add(&mut self, body: &BodyRef<'_>) -> Result<()> {
        // SAFETY: these take nothing and return plain values.
        let (mut definition, mut surface) = unsafe { (b3DefaultBodyDef(), b3DefaultShapeDef()) };
        definition.type_ = match body.kind() {
            BodyKind::Static => b3BodyType_b3_staticBody,
            BodyKind::Dynamic => b3BodyType_b3_dynamicBody,
            other => return Err(format!("no Box3D body is set up for {other:?}").into()),
        };
        // SAFETY: this takes nothing and returns a plain value.
        definition.sleepThreshold /= unsafe { b3GetLengthUnitsPerMeter() };
        let [x, y, z, w] = body.rotation();
        definition.position = vector(body.position());
        definition.rotation = b3Quat { v: vector([x, y, z]), s: w };
        definition.linearVelocity = vector(body.velocity());
        definition.angularVelocity = vector(body.angular_velocity());
        // Its rules for a pair are rockfall's already: the geometric mean, and the larger.
        surface.baseMaterial.friction = body.friction();
        surface.baseMaterial.restitution = body.restitution();

        // SAFETY: the world is alive, and Box3D copies what each pointer leads to, but
        // for the meshes, which outlive the world.
        unsafe {
            let id = b3CreateBody(self.world, &definition);
            let shape = match *body.shape().kind() {
                ShapeKind::Sphere { radius } => b3CreateSphereShape(
                    id,
                    &surface,
                    &b3Sphere { center: vector([0.0; 3]), radius },
                ),
                ShapeKind::Cuboid { half_extents: [x, y, z] } => {
                    // The hull's arrays follow its header, so the pointer must span them all.
                    let hull = b3MakeBoxHull(x, y, z);
                    b3CreateHullShape(id, &surface, (&raw const hull).cast())
                }
                ShapeKind::Capsule { radius, half_height } => {
                    let [center1, center2] =
                        [-half_height, half_height].map(|y| vector([0.0, y, 0.0]));
                    b3CreateCapsuleShape(id, &surface, &b3Capsule { center1, center2, radius })
                }
                ShapeKind::Hull(ref hull) => {
                    let points: Vec<_> = hull.points().iter().copied().map(vector).collect();
                    let made =
                        b3CreateHull(points.as_ptr(), points.len() as i32, points.len() as i32);
                    if made.is_null() {
                        return Err("Box3D refused a hull".into());
                    }
                    let shape = b3CreateHullShape(id, &surface, made);
                    b3DestroyHull(made);
                    shape
                }
                ShapeKind::Mesh(ref mesh) => {
                    b3CreateMeshShape(id, &surface, self.keep(mesh)?, vector([1.0; 3]))
                }
                // Box3D's own height fields round their heights, so it gets the same triangles.
                ShapeKind::HeightField(ref field) => {
                    b3CreateMeshShape(id, &surface, self.keep(field.mesh())?, vector([1.0; 3]))
                }
                // It has no plane, so it gets a square of a kilometre.
                ShapeKind::Plane { normal } => {
                    let (u, v) = glam::Vec3::from(normal).any_orthonormal_pair();
                    let corners = [u + v, v - u, -u - v, u - v].map(|it| (500.0 * it).to_array());
                    let square = rockfall::Shape::mesh(&corners, &[[0, 1, 2], [0, 2, 3]])?;
                    let ShapeKind::Mesh(mesh) = square.kind() else { unreachable!() };
                    b3CreateMeshShape(id, &surface, self.keep(mesh)?, vector([1.0; 3]))
                }
                ref other => return Err(format!("no Box3D shape is set up for {other:?}").into()),
            };
            if body.kind() == BodyKind::Dynamic {
                b3Shape_SetDensity(shape, surface.density * body.mass() / b3Body_GetMass(id), true);
            }
            self.bodies.push(id);
        }
        Ok(())
    }
}

impl Engine for Box3d {
    fn step(&mut self) -> Result<()> {
        // SAFETY: the world is alive.
        unsafe { b3World_Step(self.world, self.dt, self.substeps) };
        Ok(())
    }

    fn poses(&self) -> Vec<Pose> {
        let pose = |&id: &b3BodyId| {
            // SAFETY: the body lives as long as the world.
            let b3Transform { p, q } = unsafe { b3Body_GetTransform(id) };
            Pose { position: [p.x, p.y, p.z].map(f64::from), rotation: [q.v.x, q.v.y, q.v.z, q.s] }
        };
        self.bodies.iter().map(pose).collect()
    }
}

impl Drop for Box3d {
    fn drop(&mut self) {
        // SAFETY: the world is alive, and nothing uses it or its meshes afterwards.
        unsafe {
            b3DestroyWorld(self.world);
            self.meshes.iter().for_each(|&mesh| b3DestroyMesh(mesh));
        }
    }
}
