//! A field as users describe it, in the library and in a scene file alike.

use serde::{Deserialize, Serialize};

use crate::bodies::checked_direction;
use crate::error::{Error, Result, check_range};

/// What a [`Field`] does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum FieldKind {
    /// See [`Field::air`].
    Air,
    /// See [`Field::water`].
    Water,
    /// See [`Field::attractor`].
    Attractor,
    /// See [`Field::vortex`].
    Vortex,
    /// See [`Field::turbulence`].
    Turbulence,
    /// See [`Field::blast`].
    Blast,
}

impl FieldKind {
    /// Its word in a scene file, the keys that it needs, and those that it may have.
    fn keys(self) -> (&'static str, &'static [&'static str], &'static [&'static str]) {
        match self {
            Self::Air => ("air", &[], &["density", "viscosity", "velocity"]),
            Self::Water => ("water", &[], &["level", "density", "viscosity", "velocity"]),
            Self::Attractor => ("attractor", &["strength"], &["position", "radius"]),
            Self::Vortex => {
                ("vortex", &["speed", "radius"], &["position", "axis", "inflow", "updraft"])
            }
            Self::Turbulence => ("turbulence", &["speed", "size"], &["seed", "age"]),
            Self::Blast => ("blast", &["speed", "radius"], &["position", "impulse"]),
        }
    }
}

macro_rules! field {
    ($($(#[$doc:meta])* $key:ident: $kind:ty $(, from $given:ty)?;)*) => {
        /// Something that pushes every dynamic and passive body in its reach, such as wind or water.
        ///
        /// Its keys are those of a scene file's `fields`, and one that is `None` has its default.
        ///
        /// ```
        /// use rockfall::{Body, Field, Settings, Shape, World};
        ///
        /// let mut world = World::new(Settings::default())?;
        /// world.add_field(Field::water(0.0))?;
        /// let crate_ = world.add(Body::dynamic(Shape::cuboid(1.0, 0.2, 1.0)).density(250.0))?;
        /// world.step_many(600)?;
        /// assert!((world.body(crate_)?.position()[1] - 0.1).abs() < 0.005);
        /// # Ok::<(), rockfall::Error>(())
        /// ```
        #[serde_with::skip_serializing_none]
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        #[serde(deny_unknown_fields, expecting = r#"a field such as {"type": "air"}"#)]
        pub struct Field {
            r#type: Option<FieldKind>,
            $($(#[$doc])* pub $key: Option<$kind>,)*
        }

        impl Field {
            fn of(kind: FieldKind) -> Self {
                Self { r#type: Some(kind), $($key: None,)* }
            }

            fn given_keys(&self) -> impl Iterator<Item = &'static str> {
                [$(self.$key.as_ref().map(|_| stringify!($key)),)*].into_iter().flatten()
            }

            $(field!(@builder $(#[$doc])* $key: $kind $(, from $given)?);)*
        }
    };
    (@builder $(#[$doc:meta])* $key:ident: $kind:ty) => {
        field!(@builder $(#[$doc])* $key: $kind, from $kind);
    };
    (@builder $(#[$doc:meta])* $key:ident: $kind:ty, from $given:ty) => {
        $(#[$doc])*
        pub fn $key(self, $key: $given) -> Self {
            Self { $key: Some($key.into()), ..self }
        }
    };
}

field! {
    /// What a timeline calls it.
    name: String, from &str;
    /// The low and high corners of a box, outside which a body's mass centre does not feel it.
    region: [[f64; 3]; 2];
    /// It acts on the bodies whose group meets these bits.
    mask: u32;
    /// Whether it acts. A blast turns this off once it has.
    enabled: bool;
    /// Of air or water, in kg/m³.
    density: f32;
    /// Of air or water, in Pa·s.
    viscosity: f32;
    /// The wind of air, or the current of water.
    velocity: [f32; 3], from impl Into<[f32; 3]>;
    /// The height of water's surface, against gravity.
    level: f64;
    /// The centre of an attractor or a blast, or a point on a vortex's axis.
    position: [f64; 3], from impl Into<[f64; 3]>;
    /// Of an attractor, in m³/s². A negative one repels.
    strength: f32;
    /// Of an attractor's or a vortex's core, or of all that a blast reaches.
    radius: f32;
    /// The direction about which a vortex turns anticlockwise.
    axis: [f32; 3], from impl Into<[f32; 3]>;
    /// Of a vortex at its radius, of turbulence as a root mean square, or of a blast at its centre.
    speed: f32;
    /// A vortex's speed towards its axis, at its radius.
    inflow: f32;
    /// A vortex's speed along its axis, on that axis.
    updraft: f32;
    /// The width of turbulence's largest eddies.
    size: f32;
    /// Chooses the eddies of turbulence.
    seed: u64;
    /// The seconds for which turbulence's eddies have been changing at the world's time 0.
    age: f64;
    /// The most that a blast gives to a square metre of a body, in N·s.
    impulse: f32;
}

impl Field {
    /// Air, whose drag and lift follow a body's shape and attitude.
    pub fn air() -> Self {
        Self::of(FieldKind::Air)
    }

    /// Water up to `level`, which bears bodies up and slows them.
    pub fn water(level: f64) -> Self {
        Self::of(FieldKind::Water).level(level)
    }

    /// An acceleration of `strength` / r² towards `position`.
    pub fn attractor(position: impl Into<[f64; 3]>, strength: f32) -> Self {
        Self::of(FieldKind::Attractor).position(position).strength(strength)
    }

    /// A whirl of the air or water about an upright axis, which is fastest at `radius`.
    pub fn vortex(position: impl Into<[f64; 3]>, radius: f32, speed: f32) -> Self {
        Self::of(FieldKind::Vortex).position(position).radius(radius).speed(speed)
    }

    /// Eddies of the air or water, up to `size` wide.
    pub fn turbulence(size: f32, speed: f32) -> Self {
        Self::of(FieldKind::Turbulence).size(size).speed(speed)
    }

    /// One outward blow in the next step, which fades from `speed` at `position` to nothing at `radius`.
    pub fn blast(position: impl Into<[f64; 3]>, radius: f32, speed: f32) -> Self {
        Self::of(FieldKind::Blast).position(position).radius(radius).speed(speed)
    }

    /// What it does.
    pub fn kind(&self) -> FieldKind {
        self.r#type.unwrap_or(FieldKind::Air)
    }

    /// Whether it acts.
    pub fn is_enabled(&self) -> bool {
        self.enabled != Some(false)
    }

    /// The field as it must be in a scene whose time 0 is so many `seconds` later.
    pub(crate) fn later(mut self, seconds: f64) -> Self {
        if self.kind() == FieldKind::Turbulence && seconds > 0.0 {
            self.age = Some(self.age.unwrap_or(0.0) + seconds);
        }
        self
    }

    /// Refuses a field that a world would refuse. The error's place is the scene file's key.
    pub(crate) fn validate(&self) -> Result<()> {
        let Some(kind) = self.r#type else {
            return Err(Error::invalid("type", r#"this key is required; add one such as "air""#));
        };
        let (word, needed, optional) = kind.keys();
        let own = [needed, optional, &["name", "region", "mask", "enabled"]].concat();
        if let Some(stray) = self.given_keys().find(|key| !own.contains(key)) {
            let problem = format!("\"{word}\" has no such key; it takes {}", own.join(", "));
            return Err(Error::invalid(stray, problem));
        }
        if let Some(&lacking) = needed.iter().find(|&&key| self.given_keys().all(|it| it != key)) {
            return Err(Error::invalid(lacking, format!("\"{word}\" needs this key; add it")));
        }
        let least_radius = if kind == FieldKind::Attractor { 0.0 } else { 1e-5 };
        let least_speed = if kind == FieldKind::Turbulence { 0.0 } else { -1e6 };
        for (key, value, low, high) in [
            ("density", self.density, 0.0, 1e6),
            ("viscosity", self.viscosity, 0.0, 1e6),
            ("strength", self.strength, -1e21, 1e21),
            ("radius", self.radius, least_radius, 1e9),
            ("speed", self.speed, least_speed, 1e6),
            ("inflow", self.inflow, -1e6, 1e6),
            ("updraft", self.updraft, -1e6, 1e6),
            ("size", self.size, 1e-5, 1e9),
            ("impulse", self.impulse, 0.0, 1e18),
        ] {
            value.map_or(Ok(()), |value| check_range(key, value, low, high))?;
        }
        self.velocity
            .iter()
            .flatten()
            .try_for_each(|&it| check_range("velocity", it, -1e6, 1e6))?;
        for (key, values) in [
            ("level", self.level.as_slice()),
            ("age", self.age.as_slice()),
            ("position", self.position.as_slice().as_flattened()),
            ("region", self.region.as_slice().as_flattened().as_flattened()),
        ] {
            values.iter().try_for_each(|&value| check_range(key, value, -1e15, 1e15))?;
        }
        if self.region.is_some_and(|[low, high]| (0..3).any(|axis| low[axis] >= high[axis])) {
            let problem = "it holds nothing; give the low corner first, and the high one second";
            return Err(Error::invalid("region", problem));
        }
        self.axis.map_or(Ok(()), |axis| checked_direction("axis", axis).map(drop))
    }
}
