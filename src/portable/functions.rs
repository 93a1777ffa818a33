//! The elementary functions, from the libm crate in place of the system's library.

macro_rules! functions {
    ($($name:ident($($other:ident)?) -> $output:ty = $single:ident, $double:ident;)*) => {
        /// Each is the standard library's method of the same name, without the prefix.
        pub(crate) trait Functions: Sized {
            $(fn $name(self $(, $other: Self)?) -> $output;)*
        }

        impl Functions for f32 {
            $(#[inline]
            fn $name(self $(, $other: Self)?) -> $output {
                libm::$single(self $(, $other)?)
            })*
        }

        impl Functions for f64 {
            $(#[inline]
            fn $name(self $(, $other: Self)?) -> $output {
                libm::$double(self $(, $other)?)
            })*
        }
    };
}

functions! {
    libm_sin() -> Self = sinf, sin;
    libm_cos() -> Self = cosf, cos;
    libm_sin_cos() -> (Self, Self) = sincosf, sincos;
    libm_tan() -> Self = tanf, tan;
    libm_acos() -> Self = acosf, acos;
    libm_atan2(other) -> Self = atan2f, atan2;
    libm_hypot(other) -> Self = hypotf, hypot;
    libm_cbrt() -> Self = cbrtf, cbrt;
    libm_powf(other) -> Self = powf, pow;
    libm_exp() -> Self = expf, exp;
    libm_ln() -> Self = logf, log;
    libm_log2() -> Self = log2f, log2;
}
