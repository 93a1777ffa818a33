//! Numbers with their units, and tables, as the reports write them.

/// The word by which flags and reports know a backend or a solver.
pub fn word(choice: impl serde::Serialize) -> String {
    serde_json::json!(choice).as_str().unwrap_or_default().to_owned()
}

/// `12345` as `12,345`.
pub fn grouped(count: u64) -> String {
    match count {
        ..1000 => count.to_string(),
        _ => format!("{},{:03}", grouped(count / 1000), count % 1000),
    }
}

/// A count with its noun, as in `1 body` and `5,051 bodies`.
pub fn counted(count: u64, one: &str, many: &str) -> String {
    format!("{} {}", grouped(count), if count == 1 { one } else { many })
}

/// `value` to three significant digits, or to the unit where it has more.
pub fn rounded(value: f64) -> String {
    match value.abs() {
        0.0 => "0".to_owned(),
        size if !(1e-3..1e7).contains(&size) => format!("{value:.2e}"),
        size => format!("{value:.*}", (2.0 - size.log10().floor()).max(0.0) as usize),
    }
}

/// A length in the unit that suits it.
pub fn length(metres: f64) -> String {
    match metres {
        0.0 => "0 m".to_owned(),
        ..1e-4 => format!("{} µm", rounded(metres * 1e6)),
        ..0.1 => format!("{} mm", rounded(metres * 1e3)),
        _ => format!("{} m", rounded(metres)),
    }
}

/// A size in the unit that suits it. A kB is 1,024 bytes, as in the memory limit.
pub fn bytes(bytes: f64) -> String {
    let units = [("GB", 1 << 30), ("MB", 1 << 20), ("kB", 1 << 10)];
    match units.into_iter().find(|&(_, size)| bytes >= f64::from(size)) {
        Some((unit, size)) => format!("{} {unit}", rounded(bytes / f64::from(size))),
        None => format!("{bytes:.0} B"),
    }
}

/// Lines up rows under their headings. A heading that starts with `>` is aligned to the right.
pub fn table<const N: usize>(headings: [&str; N], rows: &[[String; N]]) -> String {
    let top = headings.map(|heading| heading.trim_start_matches('>').to_owned());
    let all = || std::iter::once(&top).chain(rows);
    let widths: [usize; N] = std::array::from_fn(|column| {
        all().map(|row| row[column].chars().count()).max().unwrap_or(0)
    });
    let mut text = String::new();
    for row in all() {
        let cells = row.iter().zip(headings).zip(widths).map(|((cell, heading), width)| {
            if heading.starts_with('>') {
                format!("{cell:>width$}")
            } else {
                format!("{cell:width$}")
            }
        });
        text += cells.collect::<Vec<_>>().join("  ").trim_end();
        text.push('\n');
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_keep_three_digits_in_a_fitting_unit() {
        assert_eq!([0.04567, 29.14, 12345.6].map(rounded), ["0.0457", "29.1", "12346"]);
        assert_eq!([0.0, 2e-5, 0.0263, 0.67].map(length), ["0 m", "20.0 µm", "26.3 mm", "0.670 m"]);
        assert_eq!([0, 999, 1000, 1_020_003].map(grouped), ["0", "999", "1,000", "1,020,003"]);
        assert_eq!([96.0, 1536.0, 3e9].map(bytes), ["96 B", "1.50 kB", "2.79 GB"]);
    }
}
