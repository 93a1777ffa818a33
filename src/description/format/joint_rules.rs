//! The parts of a joint's description: frames, motors, springs, and the rules of one coordinate.

use serde::{Deserialize, Serialize};

use super::numbers::Precise;
use crate::{AngularMotor, CustomRow, Frame, Freedom, Motor, Spring};

/// What one coordinate may do, and where it starts.
#[serde_with::skip_serializing_none]
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "Freedom"))]
#[serde(default, deny_unknown_fields, expecting = r#"an axis such as {"limits": [-1, 1]}"#)]
pub(crate) struct FreedomSpec {
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) locked: bool,
    /// `None` is an open end.
    pub(crate) limits: Option<[Option<f64>; 2]>,
    pub(crate) motor: Option<MotorSpec>,
    pub(crate) spring: Option<SpringSpec>,
    pub(crate) friction: Option<f64>,
    pub(crate) damping: Option<f64>,
    pub(crate) armature: Option<f64>,
    pub(crate) coordinate: Option<f64>,
    pub(crate) speed: Option<f64>,
}

impl FreedomSpec {
    /// Whether it gives a coordinate or a speed and nothing else. An edit then keeps the old rules.
    pub(crate) fn is_state_only(&self) -> bool {
        *self != Self::default() && self.rules() == Self::default()
    }

    /// It without the coordinate and the speed, which count only once.
    pub(crate) fn rules(self) -> Self {
        Self { coordinate: None, speed: None, ..self }
    }
}

/// A motor on one coordinate.
#[serde_with::skip_serializing_none]
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "Motor"))]
#[serde(default, deny_unknown_fields, expecting = r#"a motor such as {"velocity": 2}"#)]
pub(crate) struct MotorSpec {
    pub(crate) velocity: Option<f64>,
    pub(crate) position: Option<f64>,
    pub(crate) max_force: Option<f64>,
    pub(crate) max_speed: Option<f64>,
    pub(crate) stiffness: Option<f64>,
    pub(crate) damping: Option<f64>,
}

/// A motor that turns the second frame about all three axes of the first.
#[serde_with::skip_serializing_none]
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "AngularMotor"))]
#[serde(default, deny_unknown_fields, expecting = r#"a motor such as {"velocity": [0, 2, 0]}"#)]
pub(crate) struct AngularMotorSpec {
    pub(crate) velocity: Option<[f64; 3]>,
    pub(crate) rotation: Option<[f64; 4]>,
    pub(crate) max_force: Option<f64>,
    pub(crate) stiffness: Option<f64>,
    pub(crate) damping: Option<f64>,
}

/// A spring and a damper on one coordinate.
#[serde_with::skip_serializing_none]
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "Spring"))]
#[serde(default, deny_unknown_fields, expecting = r#"a spring such as {"stiffness": 100}"#)]
pub(crate) struct SpringSpec {
    pub(crate) stiffness: f64,
    pub(crate) damping: f64,
    pub(crate) rest: Option<f64>,
}

/// The one row of a custom joint.
#[serde_with::skip_serializing_none]
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "CustomRow"))]
#[serde(deny_unknown_fields, expecting = "a row with a jacobian")]
pub(crate) struct RowSpec {
    pub(crate) jacobian: [[f64; 6]; 2],
    #[serde(default)]
    pub(crate) target: f64,
    /// `None` is an open end.
    pub(crate) bounds: Option<[Option<f64>; 2]>,
}

/// A point and three axes, relative to a body's origin and axes, or to the world's.
#[serde_with::skip_serializing_none]
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "Frame"))]
#[serde(default, deny_unknown_fields, expecting = r#"a frame such as {"position": [0, 1, 0]}"#)]
pub(crate) struct FrameSpec {
    pub(crate) position: [f64; 3],
    pub(crate) rotation: [f64; 4],
}

impl Default for FrameSpec {
    fn default() -> Self {
        Self::from_single(Frame::default())
    }
}

/// Converts the `rounded` fields and copies the others. A world's own fields follow `with`.
macro_rules! precise {
    ($($spec:ident as $single:ident: rounded [$($rounded:ident)*] copied [$($copied:ident)*]
        $(with $own:ident = $value:expr)?;)*) => {$(
        impl Precise for $spec {
            type Single = $single;

            fn to_single(&self) -> $single {
                $single {
                    $($rounded: self.$rounded.to_single(),)*
                    $($copied: self.$copied,)*
                    $($own: $value,)?
                }
            }

            fn from_single(single: $single) -> Self {
                Self {
                    $($rounded: Precise::from_single(single.$rounded),)*
                    $($copied: single.$copied,)*
                }
            }
        }
    )*};
}

precise! {
    FreedomSpec as Freedom: rounded [limits motor spring friction damping armature speed]
        copied [locked coordinate] with is_measured = false;
    MotorSpec as Motor: rounded [velocity position max_force max_speed stiffness damping] copied [];
    AngularMotorSpec as AngularMotor: rounded [velocity rotation max_force stiffness damping] copied [];
    SpringSpec as Spring: rounded [stiffness damping rest] copied [];
    RowSpec as CustomRow: rounded [jacobian target bounds] copied [];
    FrameSpec as Frame: rounded [rotation] copied [position];
}
