//! The triangles of a COLLADA file: its scene's meshes, each where its node puts it, in metres.
//!
//! `up_axis` is not applied. ROS leaves it out too, and robots' meshes are made for that.

use std::collections::HashMap;
use std::str::FromStr;

use earcut::Earcut;
use glam::{DAffine3, DMat4, DVec3};

use super::mesh::check_triangle_count;
use super::polygon::{MOST_CORNERS, divide};
use super::xml::{self, Element};
use super::{MeshFile, Refusal, quoted};
use crate::portable::Turns;

pub(super) fn read(bytes: Vec<u8>) -> Result<MeshFile, Refusal> {
    let root = xml::parse(bytes, None)?;
    if root.tag != "COLLADA" {
        return Err(root.refuse("this is no COLLADA file; export the mesh again"));
    }
    let unit = root.child("asset").and_then(|asset| asset.child("unit")?.get("meter"));
    let metre = unit.map_or(Some(1.0), number).filter(|metre| *metre > 0.0);
    let metre = metre.ok_or("its <unit> is no length; mend it")?;
    let place = DAffine3::from_scale(DVec3::splat(metre));
    // An id is not always unique, but it is among the elements of one kind.
    let identified = root.descendants().filter_map(|it| Some(((&*it.tag, it.get("id")?), it)));
    let mut walk = Walk { by_id: identified.collect(), ..Walk::default() };
    let chosen = root.child("scene").and_then(|scene| scene.child("instance_visual_scene"));
    let scene = chosen.and_then(|chosen| walk.follow(chosen, "url", "visual_scene").ok());
    if let Some(scene) = scene.or_else(|| root.descendants().find(|it| it.tag == "visual_scene")) {
        walk.node(scene, place, 0)?;
    }
    if walk.file.triangles.is_empty() {
        for geometry in root.all("library_geometries").flat_map(|it| it.all("geometry")) {
            walk.instance(geometry, place)?;
        }
    }
    MeshFile { format: "COLLADA", ..walk.file }.filled()
}

/// Some exporters write the decimal comma of their locale.
fn number(word: &str) -> Option<f64> {
    let parsed = word.parse().or_else(|_| word.replace(',', ".").parse());
    parsed.ok().filter(|number: &f64| number.is_finite())
}

fn numbers(element: &Element) -> Result<Vec<f64>, Refusal> {
    let numbers: Option<_> = element.text.split_whitespace().map(number).collect();
    numbers.ok_or_else(|| element.refuse("it holds what is no finite number; mend it"))
}

fn indices<T: FromStr>(element: &Element) -> Result<Vec<T>, Refusal> {
    let indices: Result<_, _> = element.text.split_whitespace().map(str::parse).collect();
    indices.map_err(|_| element.refuse("it holds what is no index; mend it"))
}

#[derive(Default)]
struct Walk<'a> {
    by_id: HashMap<(&'a str, &'a str), &'a Element>,
    meshes: HashMap<*const Element, MeshFile>,
    /// Instances of instances can multiply without end.
    visited: usize,
    /// Of the geometries that have been read, which may share their sources.
    vertices: usize,
    file: MeshFile,
}

impl<'a> Walk<'a> {
    fn follow(&self, from: &'a Element, key: &str, tag: &'a str) -> Result<&'a Element, Refusal> {
        let url = from.require(key)?;
        let found = self.by_id.get(&(tag, url.trim_start_matches('#'))).copied();
        found.ok_or_else(|| from.refuse(format!("the file has no <{tag}> {}", quoted(url))))
    }

    fn node(&mut self, node: &'a Element, mut at: DAffine3, depth: usize) -> Result<(), Refusal> {
        self.visited += 1 + node.children.len();
        if depth > xml::DEEPEST {
            return Err(node.refuse(format!("it holds itself, or {}", xml::too_deep())));
        }
        if self.visited > xml::MOST_ELEMENTS {
            return Err(node.refuse(xml::too_many()));
        }
        for child in &node.children {
            at *= transform(child)?;
        }
        for child in &node.children {
            match child.tag.as_str() {
                "node" => self.node(child, at, depth + 1)?,
                "instance_node" => self.node(self.follow(child, "url", "node")?, at, depth + 1)?,
                "instance_geometry" => self.instance(self.follow(child, "url", "geometry")?, at)?,
                "instance_controller" => self.file.warn("skins and morphs were ignored"),
                _ => {}
            }
        }
        Ok(())
    }

    fn instance(&mut self, geometry: &'a Element, place: DAffine3) -> Result<(), Refusal> {
        let key = std::ptr::from_ref(geometry);
        if !self.meshes.contains_key(&key) {
            let mesh = self.geometry(geometry)?;
            self.meshes.insert(key, mesh);
        }
        self.file.append(&self.meshes[&key], place)
    }

    fn geometry(&mut self, geometry: &'a Element) -> Result<MeshFile, Refusal> {
        let mut file = MeshFile::default();
        let Some((mesh, vertices)) =
            geometry.child("mesh").and_then(|mesh| Some((mesh, mesh.child("vertices")?)))
        else {
            file.warn("geometry that is no mesh was ignored");
            return Ok(file);
        };
        file.vertices = self.positions(input(vertices, "POSITION")?)?;
        for primitive in &mesh.children {
            match primitive.tag.as_str() {
                "triangles" | "polylist" | "polygons" | "tristrips" | "trifans" => {
                    add_faces(primitive, &mut file)?;
                }
                "lines" | "linestrips" => file.warn("lines were ignored"),
                _ => {}
            }
        }
        Ok(file)
    }

    fn positions(&mut self, input: &'a Element) -> Result<Vec<[f32; 3]>, Refusal> {
        let source = self.follow(input, "source", "source")?;
        let array = source.child("float_array").map(numbers).transpose()?.unwrap_or_default();
        self.vertices += array.len() / 3;
        check_triangle_count(self.vertices / 3)?;
        let accessor = source.child("technique_common").and_then(|it| it.child("accessor"));
        let count = |key| accessor.map_or(Ok(None), |accessor| accessor.count(key));
        let (offset, stride) = (count("offset")?.unwrap_or(0), count("stride")?.unwrap_or(3));
        let rows = array.get(offset..).unwrap_or_default().chunks(stride.max(3));
        Ok(rows.filter_map(|row| Some(row.first_chunk::<3>()?.map(|it| it as f32))).collect())
    }
}

fn input<'a>(parent: &'a Element, semantic: &str) -> Result<&'a Element, Refusal> {
    let found = parent.all("input").find(|input| input.get("semantic") == Some(semantic));
    found.ok_or_else(|| parent.refuse(format!("it has no {semantic} input; export it again")))
}

/// What a node's child does to it, which is nothing for most.
fn transform(element: &Element) -> Result<DAffine3, Refusal> {
    if !["matrix", "translate", "rotate", "scale", "skew", "lookat"].contains(&&*element.tag) {
        return Ok(DAffine3::IDENTITY);
    }
    let numbers = numbers(element)?;
    Ok(match (element.tag.as_str(), &numbers[..]) {
        ("matrix", rows) if rows.len() == 16 => {
            DAffine3::from_mat4(DMat4::from_cols_slice(rows).transpose())
        }
        ("translate", &[x, y, z]) => DAffine3::from_translation(DVec3::new(x, y, z)),
        ("scale", &[x, y, z]) => DAffine3::from_scale(DVec3::new(x, y, z)),
        ("rotate", &[x, y, z, degrees]) => match DVec3::new(x, y, z).try_normalize() {
            Some(axis) => DAffine3::from_quat(glam::DQuat::about(axis, degrees.to_radians())),
            None => DAffine3::IDENTITY,
        },
        _ => return Err(element.refuse("this transform is not read; export it as a matrix")),
    })
}

/// The counts that a primitive declares are not trusted: its lists decide.
fn add_faces(primitive: &Element, file: &mut MeshFile) -> Result<(), Refusal> {
    let offset_of = |input: &Element| input.count("offset").map(Option::unwrap_or_default);
    let offsets: Vec<_> = primitive.all("input").map(offset_of).collect::<Result<_, _>>()?;
    let stride = offsets.into_iter().max().unwrap_or(0).saturating_add(1);
    let offset = offset_of(input(primitive, "VERTEX")?)?;
    if primitive.child("ph").is_some() {
        file.warn("holes in polygons were filled");
    }
    let mut sizes = primitive.child("vcount").map(indices::<usize>).transpose()?;
    let mut earcut = Earcut::new();
    for list in primitive.all("p").chain(primitive.all("ph").filter_map(|it| it.child("p"))) {
        // An index of a texture coordinate may be −1.
        let corners = indices::<i64>(list)?.into_iter().skip(offset).step_by(stride).map(|index| {
            let count = file.vertices.len();
            u32::try_from(index).ok().filter(|&index| (index as usize) < count).ok_or_else(|| {
                list.refuse(format!("index {index} is out of range: there are {count} vertices"))
            })
        });
        let corners: Vec<u32> = corners.collect::<Result<_, _>>()?;
        match primitive.tag.as_str() {
            "triangles" => file.triangles.extend(corners.as_chunks::<3>().0),
            "tristrips" | "trifans" => file.add_run(&corners, primitive.tag == "trifans"),
            _ => {
                let mut rest = &corners[..];
                for size in sizes.take().unwrap_or_else(|| vec![corners.len()]) {
                    let Some(polygon) = rest.split_off(..size).filter(|_| size <= MOST_CORNERS)
                    else {
                        return Err(list.refuse(format!(
                            "a polygon is cut short, or past the limit of {MOST_CORNERS} corners"
                        )));
                    };
                    divide(polygon, &file.vertices, &mut earcut, &mut file.triangles);
                }
            }
        }
        check_triangle_count(file.triangles.len())?;
    }
    Ok(())
}
