//! Conversions between the file's numbers and the world's: precision, and seconds to steps.

/// The farthest from 0, in seconds, that a time in a scene may be.
pub(crate) const LATEST: f64 = 1e9;

/// Rounds to single precision. What does not fit becomes infinite, which the checks then refuse.
pub(crate) fn narrow<const N: usize>(values: [f64; N]) -> [f32; N] {
    values.map(|value| value as f32)
}

/// The double that prints shortest and narrows to `value` again: 0.1, not 0.10000000149011612.
pub(crate) fn widen(value: f32) -> f64 {
    // Whole numbers are common, and are their own shortest form.
    if value.fract() == 0.0 && value.abs() < 1e7 {
        return f64::from(value);
    }
    let short = format!("{value:e}").parse::<f64>().ok();
    // Rounding twice, to a double and then to a single, misses for a very few values.
    short.filter(|&short| short as f32 == value).unwrap_or(f64::from(value))
}

/// A value of the description that a world holds in single precision.
pub(crate) trait Precise {
    type Single;

    fn to_single(&self) -> Self::Single;

    fn from_single(single: Self::Single) -> Self;
}

impl Precise for f64 {
    type Single = f32;

    fn to_single(&self) -> f32 {
        // A number that is too large stays finite, so that it is refused as out of range.
        if self.is_finite() { (*self as f32).clamp(f32::MIN, f32::MAX) } else { *self as f32 }
    }

    fn from_single(single: f32) -> Self {
        widen(single)
    }
}

impl<T: Precise, const N: usize> Precise for [T; N] {
    type Single = [T::Single; N];

    fn to_single(&self) -> Self::Single {
        self.each_ref().map(T::to_single)
    }

    fn from_single(single: Self::Single) -> Self {
        single.map(T::from_single)
    }
}

impl<T: Precise> Precise for Option<T> {
    type Single = Option<T::Single>;

    fn to_single(&self) -> Self::Single {
        self.as_ref().map(T::to_single)
    }

    fn from_single(single: Self::Single) -> Self {
        single.map(T::from_single)
    }
}

impl<T: Precise> Precise for Box<T> {
    type Single = Box<T::Single>;

    fn to_single(&self) -> Self::Single {
        Box::new(T::to_single(self))
    }

    fn from_single(single: Self::Single) -> Self {
        Box::new(T::from_single(*single))
    }
}

/// The steps since `dt` last changed.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Clock {
    /// When step 0 starts, in the scene's seconds.
    pub(crate) start: f64,
    pub(crate) dt: f64,
}

impl Clock {
    pub(crate) fn new(dt: f64) -> Self {
        Self { start: 0.0, dt }
    }

    /// The step that starts nearest `time`.
    pub(crate) fn step_at(self, time: f64) -> i64 {
        ((time - self.start) / self.dt).round() as i64
    }

    /// When `step` starts.
    pub(crate) fn time_of(self, step: i64) -> f64 {
        self.start + step as f64 * self.dt
    }
}

/// A time to a nanosecond: short to print, and within a hundredth of the least `dt`.
pub(crate) fn printed(time: f64) -> f64 {
    ((time * 1e9).round() / 1e9).clamp(-LATEST, LATEST)
}

/// A duration to a nanosecond, unless that is a noticeable share of a step.
pub(crate) fn shortened(seconds: f64, dt: f64) -> f64 {
    let short = (seconds * 1e9).round() / 1e9;
    if (short - seconds).abs() < 1e-5 * dt { short } else { seconds }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn widened_numbers_are_short_and_narrow_to_the_same_bits() {
        assert_eq!(widen(0.1), 0.1);
        assert_eq!(widen(-9.81), -9.81);
        let rounds_twice = 0x15ae_43fd;
        for bits in (0..0x7f80_0000).step_by(100_003).chain([rounds_twice, 0x8000_0000]) {
            assert_eq!((widen(f32::from_bits(bits)) as f32).to_bits(), bits);
        }
    }

    #[test]
    fn the_time_of_a_step_leads_back_to_it() {
        for dt in [1e-7, 1.0 / 3e6, 1.0 / 60.0, 0.016666667, 10.0] {
            for step in [-99_999_999, -7, 0, 1, 2, 59, 12_345_678] {
                let clock = Clock { start: 0.7, dt };
                assert_eq!(clock.step_at(printed(clock.time_of(step))), step);
            }
        }
    }
}
