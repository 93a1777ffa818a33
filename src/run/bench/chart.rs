//! A chart with two logarithmic axes, as SVG.

use std::fmt::Write;

const SIZE: [f64; 2] = [460.0, 320.0];
/// The plot's left and right, then its bottom and top.
const EDGES: [[f64; 2]; 2] = [[64.0, 440.0], [270.0, 14.0]];

pub struct Series {
    /// A class in the page's style sheet.
    pub style: String,
    /// Each point, and what hovering over it says.
    pub points: Vec<([f64; 2], String)>,
}

/// Makes text safe between tags and inside quotes.
pub fn escaped(text: &str) -> String {
    let escape = |letter| match letter {
        '<' | '>' | '&' | '"' | '\'' => format!("&#{};", u32::from(letter)),
        _ => letter.to_string(),
    };
    text.chars().map(escape).collect()
}

/// Points that a logarithm cannot place are left out.
pub fn chart(labels: [&str; 2], series: &[Series]) -> String {
    let placeable =
        |point: &&([f64; 2], String)| point.0.iter().all(|it| it.is_normal() && *it > 0.0);
    let all = || series.iter().flat_map(|series| &series.points).filter(placeable);
    let decades = [0, 1].map(|axis| {
        let powers = || all().map(|point| point.0[axis].log10());
        let low = powers().reduce(f64::min).unwrap_or(0.0).floor();
        [low, powers().reduce(f64::max).unwrap_or(0.0).ceil().max(low + 1.0)]
    });
    let place = |axis: usize, power: f64| {
        let ([low, high], [from, to]) = (decades[axis], EDGES[axis]);
        from + (to - from) * (power - low) / (high - low)
    };
    let ([width, height], [[left, right], [bottom, top]]) = (SIZE, EDGES);
    let [across, up] = labels.map(escaped);
    let mut svg = format!(
        r#"<svg viewBox="0 0 {width} {height}" role="img" aria-label="{up} against {across}">"#
    );
    for (axis, [low, high]) in decades.into_iter().enumerate() {
        for power in low as i32..=high as i32 {
            let (at, digits) = (place(axis, power.into()), (-power).max(0) as usize);
            let (line, x, y, anchor) = match axis {
                0 => (format!("M{at:.1} {bottom}V{top}"), at, bottom + 16.0, "middle"),
                _ => (format!("M{left} {at:.1}H{right}"), left - 6.0, at + 4.0, "end"),
            };
            let value = 10f64.powi(power);
            _ = write!(
                svg,
                r#"<path class="grid" d="{line}"/><text x="{x:.1}" y="{y:.1}" text-anchor="{anchor}">{value:.digits$}</text>"#
            );
        }
    }
    let (middle, halfway, under) = ((left + right) / 2.0, (top + bottom) / 2.0, height - 10.0);
    _ = write!(svg, r#"<text x="{middle}" y="{under}" text-anchor="middle">{across}</text>"#);
    _ = write!(
        svg,
        r#"<text transform="translate(12 {halfway}) rotate(-90)" text-anchor="middle">{up}</text>"#
    );
    for Series { style, points } in series {
        let (mut line, mut dots) = (String::new(), String::new());
        for (point, note) in points.iter().filter(placeable) {
            let [x, y] = [0, 1].map(|axis| place(axis, point[axis].log10()));
            _ = write!(line, "{x:.1},{y:.1} ");
            _ = write!(
                dots,
                r#"<circle cx="{x:.1}" cy="{y:.1}" r="3.5"><title>{}</title></circle>"#,
                escaped(note)
            );
        }
        _ = write!(svg, r#"<g class="{}"><polyline points="{line}"/>{dots}</g>"#, escaped(style));
    }
    svg + "</svg>"
}
