//! Compares the convex decomposition of closed meshes with Parry's V-HACD at its defaults.
//!
//! `cargo run --release --example decomposition -- FILE…` prints the hulls, the time, the volume that
//! each method adds to the mesh and leaves out of it, and how far the hulls stand out from the mesh.
//! The last three are found on a grid of points.

use std::error::Error;
use std::time::Instant;

use parry3d::math::{Pose, Vector};
use parry3d::query::PointQuery;
use parry3d::shape::{SharedShape, TriMesh, TriMeshFlags};
use rockfall::import::MeshFile;
use rockfall::{Shape, ShapeKind};

/// Points along each side of the mesh's bounds.
const GRID: u32 = 64;

/// The hulls of a decomposition, whose parts all lie in the mesh's own axes.
fn hulls_of(shape: &Shape) -> Vec<SharedShape> {
    match shape.kind() {
        ShapeKind::Compound(all) => all.parts().iter().flat_map(|it| hulls_of(&it.shape)).collect(),
        ShapeKind::Hull(hull) => {
            let points: Vec<Vector> = hull.points().iter().map(|&it| it.into()).collect();
            Vec::from_iter(SharedShape::convex_hull(&points))
        }
        _ => Vec::new(),
    }
}

/// The volume that `hulls` add to the mesh, and that which they leave out, in percent of the mesh's.
/// Then the farthest that they reach from its surface, in percent of the diagonal of its bounds.
fn errors(mesh: &TriMesh, hulls: &[SharedShape]) -> [f32; 3] {
    let bounds = mesh.local_aabb();
    let (mut inside, mut excess, mut missing, mut farthest) = (0, 0, 0, 0f32);
    for index in 0..GRID.pow(3) {
        let cell = [index % GRID, index / GRID % GRID, index / GRID.pow(2)];
        let share = Vector::from(cell.map(|it| (it as f32 + 0.5) / GRID as f32));
        let point = bounds.mins + bounds.extents() * share;
        let holds = |hull: &SharedShape| {
            hull.compute_aabb(&Pose::IDENTITY).contains_local_point(point)
                && hull.contains_local_point(point)
        };
        let (in_mesh, in_hulls) = (mesh.contains_local_point(point), hulls.iter().any(holds));
        inside += u32::from(in_mesh);
        if in_hulls && !in_mesh {
            excess += 1;
            farthest = farthest.max(mesh.distance_to_local_point(point, false));
        }
        missing += u32::from(in_mesh && !in_hulls);
    }
    let share = |count: u32| count as f32 / inside as f32;
    [share(excess), share(missing), farthest / bounds.extents().length()].map(|it| 100.0 * it)
}

fn compare(path: &str) -> Result<(), Box<dyn Error>> {
    // Parry's tolerances are absolute, so every mesh is brought to a volume of 1.
    let file = MeshFile::load(path)?;
    let shape = file.to_mesh([file.to_mesh([1.0; 3])?.volume().cbrt().recip() as f32; 3])?;
    let mesh = match shape.kind() {
        ShapeKind::Mesh(mesh) if mesh.is_closed() => mesh,
        _ => return Err(format!("{path} is not closed, so it has no volume to compare").into()),
    };
    let vertices: Vec<Vector> = mesh.vertices().iter().map(|&it| it.into()).collect();

    let start = Instant::now();
    let ours = mesh.decomposition();
    let our_time = start.elapsed();
    let theirs = SharedShape::convex_decomposition(&vertices, mesh.triangles());
    let their_time = start.elapsed() - our_time;
    let theirs = theirs.as_compound().ok_or("Parry made no compound")?.shapes();
    let theirs = theirs.iter().map(|(_, hull)| hull.clone()).collect();

    let solid = TriMesh::with_flags(vertices, mesh.triangles().to_vec(), TriMeshFlags::ORIENTED)?;
    println!("{path}, {} triangles", mesh.triangles().len());
    for (name, hulls, time) in
        [("rockfall", hulls_of(ours), our_time), ("Parry", theirs, their_time)]
    {
        let ([excess, missing, out], count) = (errors(&solid, &hulls), hulls.len());
        println!(
            "  {name:8} {count:4} hulls, {excess:5.1}% excess, {missing:4.1}% missing, {out:.1}% out, {time:.0?}"
        );
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let paths: Vec<_> = std::env::args().skip(1).collect();
    if paths.is_empty() {
        return Err("name one or more mesh files".into());
    }
    paths.iter().try_for_each(|path| compare(path))
}
