//! Means, and straight lines by least squares.

pub fn mean(values: impl Iterator<Item = f64>) -> f64 {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    sum / count
}

/// The slope of the line that fits the points best.
pub fn slope(points: &[[f64; 2]]) -> f64 {
    let [x, y] = [0, 1].map(|axis| mean(points.iter().map(|point| point[axis])));
    let covariance = mean(points.iter().map(|point| (point[0] - x) * (point[1] - y)));
    covariance / mean(points.iter().map(|point| (point[0] - x).powi(2)))
}

#[test]
fn a_line_is_found_among_scattered_points() {
    assert!((slope(&[[1.0, 3.0], [2.0, 7.0], [3.0, 8.0]]) - 2.5).abs() < 1e-12);
}
