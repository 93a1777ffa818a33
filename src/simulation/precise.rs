//! A scene as the exact backend reads it: the file's own digits, with grids and mesh files written out.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::exact::{Keys, MOST_BODIES, MOST_PARTS, lacks, too_many};
use crate::scene::format::Scene;
use crate::scene::format::assets::Assets;
use crate::scene::format::numbers::{narrow, widen};
use crate::scene::format::repeat::Repeat;
use crate::scene::format::shape::ShapeSpec;
use crate::simulation::source::IMPORTERS;
use crate::{Body, Error, Result, Shape, ShapeKind};

impl Scene {
    pub(super) fn precise_keys(&self) -> Result<Keys> {
        too_many("bodies", self.origin.count(), MOST_BODIES)?;
        if self.settings.bounds.is_some() {
            return Err(lacks("settings.bounds", "bounds"));
        }
        let own = self.text.as_deref().and_then(|text| serde_json::from_str::<Keys>(text).ok());
        // What a model adds is not in the text.
        let mut keys = match own.filter(|keys| !keys.contains_key("models")) {
            Some(keys) => keys,
            None => {
                let mut text = Vec::new();
                self.write_json(&mut text).map_err(unreadable)?;
                serde_json::from_slice(&text).map_err(unreadable)?
            }
        };
        keys.insert("gravity".into(), json!(self.gravity()));
        let mut assets = self.assets.clone();
        for shape in keys.get_mut("shapes").and_then(Value::as_object_mut).into_iter().flatten() {
            write_out(shape.1, &mut assets)?;
        }
        for (list, body_at) in [("bodies", ""), ("timeline", "/add")] {
            let Some(Value::Array(items)) = keys.get_mut(list) else { continue };
            for mut item in std::mem::take(items) {
                let Some(body) = item.pointer_mut(body_at).filter(|body| !body.is_null()) else {
                    items.push(item);
                    continue;
                };
                write_out(&mut body["shape"], &mut assets)?;
                for copy in copies(body.take())? {
                    item.pointer_mut(body_at).into_iter().for_each(|body| body.clone_from(&copy));
                    items.push(item.clone());
                }
            }
        }
        Ok(keys)
    }
}

fn unreadable(error: impl std::fmt::Display) -> Error {
    Error::invalid("the scene", format!("it cannot be read again: {error}"))
}

/// The bodies that an entry stands for.
fn copies(mut body: Value) -> Result<Vec<Value>> {
    let repeat = Option::<Repeat>::deserialize(body["repeat"].take()).map_err(unreadable)?;
    let Some(repeat) = repeat else { return Ok(vec![body]) };
    too_many("bodies", repeat.count(), MOST_BODIES)?;
    let position = <[f64; 3]>::deserialize(&body["position"]).unwrap_or_default();
    let first = Body::dynamic(Shape::sphere(1.0)).at_precise(position);
    let copy = |number| {
        let (placed, mut copy) = (repeat.copy(&first, number), body.clone());
        copy["position"] = json!(placed.position);
        if placed.rotation != first.rotation {
            copy["rotation"] = json!(placed.rotation.map(widen));
        }
        copy
    };
    Ok((0..repeat.count()).map(copy).collect())
}

/// Gives a hull as its corners, and a mesh or a height field as its repaired triangles.
fn write_out(shape: &mut Value, assets: &mut Assets) -> Result<()> {
    if let Some(parts) = shape.get_mut("compound").and_then(Value::as_array_mut) {
        return parts.iter_mut().try_for_each(|part| write_out(&mut part["shape"], assets));
    }
    if ["hull", "mesh", "height_field"].iter().all(|kind| shape.get(kind).is_none()) {
        return Ok(());
    }
    let mut spec = ShapeSpec::deserialize(&*shape).map_err(unreadable)?;
    assets.resolve(&mut spec, IMPORTERS.read_mesh)?;
    let digits = own_digits(shape);
    let precise = |points: &[[f32; 3]]| -> Vec<[f64; 3]> {
        let own = |point: &[f32; 3]| digits.get(&point.map(f32::to_bits)).copied();
        points.iter().map(|point| own(point).unwrap_or_else(|| point.map(widen))).collect()
    };
    let built = spec.to_shape()?;
    let mesh = match built.kind() {
        ShapeKind::Mesh(mesh) => mesh,
        ShapeKind::HeightField(field) => field.mesh(),
        ShapeKind::Hull(hull) => {
            *shape = json!({"hull": precise(hull.points())});
            return Ok(());
        }
        _ => return Ok(()),
    };
    too_many("triangles", mesh.triangles().len() as u64, MOST_PARTS)?;
    *shape = json!({"mesh": {"vertices": precise(mesh.vertices()), "triangles": mesh.triangles()}});
    Ok(())
}

/// The points that a hull or a mesh lists, by the bits that they have in single precision.
fn own_digits(shape: &Value) -> HashMap<[u32; 3], [f64; 3]> {
    let listed = shape.get("hull").unwrap_or(&shape["mesh"]["vertices"]);
    let scale = &shape["mesh"]["scale"];
    let scale = <[f64; 3]>::deserialize(scale).unwrap_or([scale.as_f64().unwrap_or(1.0); 3]);
    let entry = |point: [f64; 3]| {
        let bits = [0, 1, 2].map(|axis| (narrow(point)[axis] * narrow(scale)[axis]).to_bits());
        (bits, [0, 1, 2].map(|axis| point[axis] * scale[axis]))
    };
    Vec::deserialize(listed).unwrap_or_default().into_iter().map(entry).collect()
}
