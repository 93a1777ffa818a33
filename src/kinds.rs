//! The kinds of errors and of events, with the names that reports, tables and `drive` give them.

/// Declares an enum that prints, serialises and compares as its variants' names.
macro_rules! named {
    ($(#[$meta:meta])* $kind:ident { $($(#[$about:meta])* $variant:ident $name:literal,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
        #[non_exhaustive]
        pub enum $kind {
            $($(#[$about])* #[serde(rename = $name)] $variant,)*
        }

        impl $kind {
            /// Its name in reports, tables and replies, which never changes.
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }

        impl std::fmt::Display for $kind {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl PartialEq<&str> for $kind {
            fn eq(&self, name: &&str) -> bool {
                self.as_str() == *name
            }
        }
    };
}

named! {
    /// What sort of thing went wrong, for a program to match on. It is a report's `error.kind`.
    ///
    /// The last three come only from whole runs, and never from an [`Error`](crate::Error).
    ErrorKind {
        /// A value is out of range, an input is malformed, or the backend lacks what it asks for.
        InvalidInput "invalid_input",
        /// A handle names a body, a joint or a force element that is not in the world.
        StaleHandle "stale_handle",
        /// The scene needs more memory than the settings allow.
        MemoryLimit "memory_limit",
        /// The scene does not fit in the adapter's buffers.
        AdapterLimit "adapter_limit",
        /// No adapter fits the settings.
        NoDevice "no_device",
        /// The device was lost or ran out of memory.
        DeviceLost "device_lost",
        /// A step would have made a body's state infinite or NaN.
        NonFinite "non_finite",
        /// The exact backend could not keep its promises.
        GaveUp "gave_up",
        /// A file could not be read or written.
        Io "io",
        /// An option of a run is out of range, or does not fit the others.
        InvalidArguments "invalid_arguments",
        /// The run did its work, and the result is not the one that was asked for.
        Expectation "expectation",
        /// The wall time that was allowed ran out.
        Timeout "timeout",
        /// The run was asked to stop.
        Interrupted "interrupted",
    }
}

named! {
    /// What happened in a [`SceneEvent`](crate::scene::SceneEvent) or a
    /// [`TimedEvent`](crate::scene::TimedEvent). The last four come only from the exact backend.
    #[derive(Default)]
    EventKind {
        /// Two bodies came to touch. On the exact backend, a joint's limit may have come to hold.
        #[default]
        Began "began",
        /// They parted.
        Ended "ended",
        /// A body came to overlap a sensor.
        Entered "entered",
        /// It left the sensor.
        Left "left",
        /// A body was removed at the end of its lifetime.
        Expired "expired",
        /// A body was removed because it left the bounds.
        Escaped "escaped",
        /// A joint broke.
        Broke "broke",
        /// A part of a body came off, and became a body itself.
        Fractured "fractured",
        /// Two bodies struck each other. On the exact backend, a joint may have struck its limit.
        Impact "impact",
        /// A contact came to have another number of points.
        Changed "changed",
        /// A contact, or a joint's friction or motor, began to slip.
        Slipped "slipped",
        /// It ceased to slip.
        Stuck "stuck",
    }
}
