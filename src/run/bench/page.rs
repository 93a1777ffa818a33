//! The benchmark's results as one page that needs no other file.

use std::fmt::Write;

use super::chart::{Series, chart, escaped};
use super::measure::Measurement;
use crate::run::text::{length, rounded, word};

const HEAD: &str = r#"<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>rockfall bench</title>
<style>
body { font: 15px system-ui, sans-serif; max-width: 62rem; margin: 2rem auto; padding: 0 1rem }
svg { width: 30rem; max-width: 100%; font-size: 12px }
pre { overflow-x: auto }
.grid { stroke: #ddd }
.cpu { color: #0b62b0 }
.gpu { color: #c8500a }
.gpu-resident { color: #2b8a3e }
polyline, .key path { fill: none; stroke: currentColor; stroke-width: 2 }
circle { fill: currentColor; stroke: currentColor }
.jacobi { stroke-dasharray: 5 4 }
.jacobi circle { fill: white; stroke-dasharray: none }
.key svg { width: 2rem; margin: 0 .3rem 0 1rem }
</style>
<h1>rockfall bench</h1>
"#;

/// `summary` is the results as the terminal shows them.
pub fn page(cases: &[Measurement], summary: &str) -> String {
    let kind = |it: &Measurement| format!("{} {}", word(it.case.backend), word(it.case.solver));
    let distinct = |name: &dyn Fn(&Measurement) -> String| {
        cases.iter().map(name).collect::<std::collections::BTreeSet<_>>()
    };
    let (kinds, mut page) = (distinct(&kind), HEAD.to_owned() + r#"<p class="key">"#);
    for kind in &kinds {
        _ = write!(
            page,
            r#"<svg class="{kind}" viewBox="0 0 32 8"><path d="M0 4H32"/></svg>{kind}"#
        );
    }
    page += "</p>\n";
    for scene in distinct(&|it| it.case.scene.clone()) {
        let series = |point: fn(&Measurement) -> [f64; 2]| {
            let note = |it: &Measurement| {
                format!(
                    "{}: {} ms, overlap {}",
                    it.case,
                    rounded(it.step_ms),
                    length(it.max_penetration.into())
                )
            };
            let of_kind = |style: &String| {
                let own = cases.iter().filter(|it| it.case.scene == scene && kind(it) == *style);
                Series {
                    style: style.clone(),
                    points: own.map(|it| (point(it), note(it))).collect(),
                }
            };
            kinds.iter().map(of_kind).collect::<Vec<_>>()
        };
        let times = series(|it| [it.bodies as f64, it.step_ms]);
        let errors = series(|it| [it.step_ms, 1e3 * f64::from(it.max_penetration)]);
        let times = chart(["bodies", "ms per step"], &times);
        let errors = chart(["ms per step", "deepest overlap, mm"], &errors);
        _ = writeln!(page, "<h2>{}</h2>\n{times}\n{errors}", escaped(&scene));
    }
    page + &format!("<h2>Figures</h2>\n<pre>{}</pre>\n</html>\n", escaped(summary))
}

#[cfg(test)]
mod tests {
    use super::super::measure::Case;
    use super::*;

    #[test]
    fn names_stay_text() {
        let name = r#""><script>alert('&')</script>"#;
        let mut case = Measurement::new(Case { scene: name.into(), ..Case::default() });
        (case.bodies, case.step_ms, case.max_penetration) = (10, 0.5, 0.01);
        let page = page(&[case], name);
        assert!(!page.contains("<script") && !page.contains("'&'"));
        assert_eq!(page.matches("&#60;script&#62;").count(), 4);
    }
}
