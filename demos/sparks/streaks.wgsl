@group(0) @binding(5) var<storage> sparks: array<Spark>;

// A line behind each spark, which cools from white through yellow to red. A cold one has no length.
@vertex
fn place(@builtin(vertex_index) index: u32) -> Vertex {
    let spark = sparks[index / 2u];
    let is_tail = index % 2u == 1u && spark.heat > 0.0;
    let heat = spark.heat * select(1.0, 0.6, is_tail);
    let point = spark.position - select(0.0, 0.025, is_tail) * spark.velocity;
    return Vertex(project(point), saturate(vec3(4.0 * heat, 1.4 * heat * heat, 0.6 * heat * heat * heat * heat)));
}
