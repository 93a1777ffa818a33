//! A force element as the file gives it, and its conversion to and from the world's.

use serde::{Deserialize, Serialize};

use super::element::{ElementSpec, HandleLookup, refuse_pairs, resolve_bodies};
use super::key::Key;
use super::target::{Noun, Target};
use crate::joints::Description;
use crate::{BodyHandle, Error, Force, ForceKind, Result};

/// A whole force element, or the keys that an edit changes.
#[serde_with::apply(
    Option => #[serde(skip_serializing_if = "Option::is_none")],
    Key => #[serde(skip_serializing_if = "Key::is_absent")],
)]
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[serde(expecting = r#"an element such as {"type": "spring", "bodies": [0, 1], "stiffness": 50}"#)]
pub(crate) struct ForceSpec {
    pub(crate) name: Option<Box<str>>,
    pub(crate) r#type: Option<ForceKind>,
    pub(crate) body: Option<Target>,
    pub(crate) bodies: Option<[Option<Target>; 2]>,
    pub(crate) anchor: Option<[f64; 3]>,
    pub(crate) anchors: Option<[[f64; 3]; 2]>,
    pub(crate) local_anchor: Option<[f64; 3]>,
    pub(crate) local_anchors: Option<[[f64; 3]; 2]>,
    pub(crate) stiffness: Key<f64>,
    pub(crate) damping: Key<f64>,
    pub(crate) rest_length: Key<f64>,
    pub(crate) tension_only: Key<bool>,
    pub(crate) force: Key<[f64; 3]>,
    pub(crate) torque: Key<[f64; 3]>,
    pub(crate) normal: Key<[f64; 3]>,
    pub(crate) height: Key<f64>,
    pub(crate) enabled: Key<bool>,
}

impl ElementSpec for ForceSpec {
    fn noun(&self) -> Noun {
        Noun::Force
    }

    fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    fn references(&mut self) -> Vec<(Noun, &mut Target)> {
        let bodies = self.bodies.iter_mut().flatten().flatten().chain(&mut self.body);
        bodies.map(|body| (Noun::Body, body)).collect()
    }

    fn describe(&self, resolve: &mut HandleLookup) -> Result<Description> {
        let Some(kind) = self.r#type else {
            return Err(Error::invalid(
                "type",
                r#"this key is required; add one such as "spring""#,
            ));
        };
        let bodies = match (kind == ForceKind::Spring, &self.body, &self.bodies) {
            (true, None, Some(bodies)) => resolve_bodies(bodies, resolve)?,
            (false, Some(body), None) => {
                let bits = resolve(Noun::Body, body).map_err(|why| Error::invalid("body", why))?;
                [None, Some(BodyHandle::from_bits(bits))]
            }
            (true, ..) => {
                let problem = r#"a spring takes two, where null is the world, and no "body""#;
                return Err(Error::invalid("bodies", problem));
            }
            (false, ..) => {
                let problem = r#"this kind acts on one body; name it here, and give no "bodies""#;
                return Err(Error::invalid("body", problem));
            }
        };
        self.applied_to(Force::new(kind, bodies)).map(Description::Force)
    }
}

impl ForceSpec {
    /// `force`, with these keys in place of its own.
    pub(super) fn applied_to(&self, mut force: Force) -> Result<Force> {
        let single =
            [("anchor", self.anchor.is_some()), ("local_anchor", self.local_anchor.is_some())];
        let double =
            [("anchors", self.anchors.is_some()), ("local_anchors", self.local_anchors.is_some())];
        let [own, strays] =
            if force.kind == ForceKind::Spring { [double, single] } else { [single, double] };
        if let Some(((stray, _), (key, _))) = strays.into_iter().zip(own).find(|(stray, _)| stray.1)
        {
            return Err(Error::invalid(stray, format!("this kind takes {key}; give that instead")));
        }
        refuse_pairs(&[own])?;
        let terms = &mut force.terms;
        terms.anchors = self.anchor.map(|anchor| [anchor; 2]).or(self.anchors);
        let local_anchors =
            self.local_anchor.map(|anchor| [[0.0; 3], anchor]).or(self.local_anchors);
        terms.local_anchors = local_anchors.or(terms.local_anchors);
        self.stiffness.write_single(&mut terms.stiffness);
        self.damping.write_single(&mut terms.damping);
        self.rest_length.write_single(&mut terms.rest_length);
        self.tension_only.write(&mut terms.tension_only);
        self.force.write_single(&mut terms.force);
        self.torque.write_single(&mut terms.torque);
        self.normal.write_single(&mut terms.normal);
        self.height.write(&mut terms.height);
        self.enabled.write(&mut terms.enabled);
        force.validate().map(|()| force)
    }

    /// An element as the file would give it. `index` gives the index for a handle's bits.
    pub(crate) fn of(force: &Force, index: impl Fn(Noun, u64) -> u64) -> Self {
        let terms = &force.terms;
        let target = |body: BodyHandle| Target::Index(index(Noun::Body, body.to_bits()));
        let [first, second] = force.bodies.map(|body| body.map(target));
        let placed = match force.kind {
            ForceKind::Spring => Self {
                bodies: Some([first, second]),
                anchors: terms.anchors,
                local_anchors: terms.local_anchors,
                ..Self::default()
            },
            _ => Self {
                body: second,
                anchor: terms.anchors.map(|anchors| anchors[1]),
                local_anchor: terms.local_anchors.map(|anchors| anchors[1]),
                ..Self::default()
            },
        };
        Self {
            r#type: Some(force.kind),
            stiffness: Key::widened(terms.stiffness),
            damping: Key::widened(terms.damping),
            rest_length: Key::widened(terms.rest_length),
            tension_only: terms.tension_only.into(),
            force: Key::widened(terms.force),
            torque: Key::widened(terms.torque),
            normal: Key::widened(terms.normal),
            height: terms.height.into(),
            enabled: terms.enabled.into(),
            ..placed
        }
    }
}
