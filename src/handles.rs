//! The names by which users hold bodies, joints, force elements and fields.

/// Defines a public handle: a slot, and the number of things that had left it before.
macro_rules! handle {
    ($(#[$doc:meta])* $name:ident, $noun:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name {
            pub(crate) slot: u32,
            pub(crate) generation: u32,
        }

        impl $name {
            /// The handle as a number, to store beside a snapshot.
            pub fn to_bits(self) -> u64 {
                u64::from(self.generation) << 32 | u64::from(self.slot)
            }

            /// The handle that [`to_bits`](Self::to_bits) made this number from.
            pub fn from_bits(bits: u64) -> Self {
                Self { slot: bits as u32, generation: (bits >> 32) as u32 }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                match self.generation {
                    0 => write!(f, "{} {}", $noun, self.slot),
                    generation => write!(f, "{} {} (generation {generation})", $noun, self.slot),
                }
            }
        }
    };
}

handle! {
    /// Names a body in a world. Once the body is removed, the handle names nothing, ever.
    BodyHandle, "body"
}

handle! {
    /// Names a joint in a world. Once the joint is removed or breaks, the handle names nothing.
    JointHandle, "joint"
}

handle! {
    /// Names a force element in a world. Once it is removed, the handle names nothing, ever.
    ForceHandle, "force element"
}

handle! {
    /// Names a field in a world. Once it is removed, the handle names nothing, ever.
    FieldHandle, "field"
}
