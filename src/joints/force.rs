//! The description of a force element, after those of Schröder's Virtual Erector Set (1990).

use serde::{Deserialize, Serialize};

use crate::bodies::BodyHandle;

/// What a [`Force`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ForceKind {
    /// [`Force::spring`].
    Spring,
    /// [`Force::thruster`].
    Thruster,
    /// [`Force::support`].
    Support,
    /// [`Force::brake`].
    Brake,
}

/// The description of a force element, built up by chained calls and checked by
/// [`World::add_force`](crate::World::add_force).
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Force {
    pub(crate) kind: ForceKind,
    /// An element on one body has the world first.
    pub(crate) bodies: [Option<BodyHandle>; 2],
    pub(crate) terms: ForceTerms,
}

/// All of a force element but its kind and its bodies. In a world it has `local_anchors`, and no
/// `anchors`. Snapshots hold it as JSON, so fields may be added but never renamed.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct ForceTerms {
    /// An element on one body uses only the second of each.
    pub anchors: Option<[[f64; 3]; 2]>,
    pub local_anchors: Option<[[f64; 3]; 2]>,
    pub stiffness: Option<f32>,
    pub damping: Option<f32>,
    pub rest_length: Option<f32>,
    pub tension_only: Option<bool>,
    pub force: Option<[f32; 3]>,
    pub torque: Option<[f32; 3]>,
    pub normal: Option<[f32; 3]>,
    pub height: Option<f64>,
    pub enabled: Option<bool>,
}

impl Force {
    pub(crate) fn new(kind: ForceKind, bodies: [Option<BodyHandle>; 2]) -> Self {
        Self { kind, bodies, terms: ForceTerms::default() }
    }

    /// A spring between a point on each of two bodies, either of which may be the world, `None`.
    pub fn spring(
        first: impl Into<Option<BodyHandle>>,
        second: impl Into<Option<BodyHandle>>,
        stiffness: f32,
    ) -> Self {
        Self::new(ForceKind::Spring, [first.into(), second.into()]).stiffness(stiffness)
    }

    /// A steady force that turns with the body. It is given in the body's axes.
    pub fn thruster(body: BodyHandle, force: impl Into<[f32; 3]>) -> Self {
        Self::new(ForceKind::Thruster, [None, Some(body)]).thrust(force)
    }

    /// A spring that pushes a point of the body up whenever it is below a [plane](Self::plane).
    pub fn support(body: BodyHandle, stiffness: f32) -> Self {
        Self::new(ForceKind::Support, [None, Some(body)]).stiffness(stiffness)
    }

    /// A drag of `damping` N·s/m on a point of the body.
    pub fn brake(body: BodyHandle, damping: f32) -> Self {
        Self::new(ForceKind::Brake, [None, Some(body)]).damping(damping)
    }

    fn set(mut self, change: impl FnOnce(&mut ForceTerms)) -> Self {
        change(&mut self.terms);
        self
    }

    /// Where an element on one body acts, in world space. By default it is the body's origin.
    pub fn anchor(self, anchor: impl Into<[f32; 3]>) -> Self {
        let anchor = anchor.into();
        self.anchors(anchor, anchor)
    }

    /// A spring's ends, in world space. By default they are the bodies' origins.
    pub fn anchors(self, first: impl Into<[f32; 3]>, second: impl Into<[f32; 3]>) -> Self {
        self.anchors_precise(first.into().map(f64::from), second.into().map(f64::from))
    }

    /// Sets the anchor on each body, in world space and double precision.
    pub fn anchors_precise(self, first: [f64; 3], second: [f64; 3]) -> Self {
        self.set(|it| it.anchors = Some([first, second]))
    }

    /// The stiffness of a spring or a support, in N/m.
    pub fn stiffness(self, stiffness: f32) -> Self {
        self.set(|it| it.stiffness = Some(stiffness))
    }

    /// The damping of a spring, a support or a brake, in N·s/m.
    pub fn damping(self, damping: f32) -> Self {
        self.set(|it| it.damping = Some(damping))
    }

    /// The length at which a spring is relaxed. By default it is that between the anchors.
    pub fn rest_length(self, length: f32) -> Self {
        self.set(|it| it.rest_length = Some(length))
    }

    /// Makes a spring a string, which goes slack and never pushes.
    pub fn tension_only(self, tension_only: bool) -> Self {
        self.set(|it| it.tension_only = Some(tension_only))
    }

    /// A thruster's force, in the body's axes.
    pub fn thrust(self, force: impl Into<[f32; 3]>) -> Self {
        self.set(|it| it.force = Some(force.into()))
    }

    /// A torque that a thruster adds, in the body's axes.
    pub fn torque(self, torque: impl Into<[f32; 3]>) -> Self {
        self.set(|it| it.torque = Some(torque.into()))
    }

    /// A support's ground: the plane `height` along `normal` from the origin. By default, y = 0.
    pub fn plane(self, normal: impl Into<[f32; 3]>, height: f64) -> Self {
        self.set(|it| (it.normal, it.height) = (Some(normal.into()), Some(height)))
    }

    /// Switches it on or off.
    pub fn enabled(self, enabled: bool) -> Self {
        self.set(|it| it.enabled = Some(enabled))
    }
}
