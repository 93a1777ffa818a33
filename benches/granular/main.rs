//! Repeats five classical experiments on grains and masonry, and prints a Markdown table of the
//! results beside the published values. docs/accuracy.md holds that table.
//!
//! `cargo run --release --example granular -- 1 0.002`
//!
//! Each number is a grain size in metres, and gives a column. Names among the arguments choose
//! experiments: `packing`, `discharge`, `run-out`, `floor-load` and `arch`. Every setting is the
//! built-in scene's own, `dt` included. Each experiment's module describes its method.

mod arch;
mod discharge;
mod fit;
mod floor_load;
mod packing;
mod run_out;
mod trial;

use std::process::ExitCode;
use std::time::Instant;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;
/// Gives the same rows, in the same order, for any grain size.
type Experiment = fn(grain: f64) -> Result<Vec<Row>>;

const EXPERIMENTS: [(&str, Experiment); 5] = [
    ("packing", packing::measure),
    ("discharge", discharge::measure),
    ("run-out", run_out::measure),
    ("floor-load", floor_load::measure),
    ("arch", arch::measure),
];

/// One line of the table, for one grain size.
struct Row {
    quantity: String,
    found: String,
    published: String,
    source: &'static str,
}

impl Row {
    fn new(
        quantity: impl Into<String>,
        found: String,
        published: impl Into<String>,
        source: &'static str,
    ) -> Self {
        Self { quantity: quantity.into(), found, published: published.into(), source }
    }
}

fn print_table(arguments: &[String]) -> Result<()> {
    let (mut grains, mut chosen) = (Vec::new(), Vec::new());
    let usage = || {
        let names = EXPERIMENTS.map(|(name, _)| name).join(", ");
        format!("give grain sizes in metres, as in 1 0.002, and optionally some of {names}")
    };
    for argument in arguments {
        match (argument.parse::<f64>(), EXPERIMENTS.iter().find(|(name, _)| name == argument)) {
            (Ok(grain), _) => grains.push(grain),
            (_, Some(&experiment)) => chosen.push(experiment),
            _ => return Err(format!("{argument:?} is unknown; {}", usage()).into()),
        }
    }
    if grains.is_empty() {
        return Err(usage().into());
    }
    // A size that the scenes refuse must not wait for the others to be measured.
    for &grain in &grains {
        trial::Trial::new("arch", 1, grain, &[])?;
    }
    let heading = |&grain: &f64| match grain < 1.0 {
        true => format!(" {} mm |", (grain * 1e3) as f32),
        false => format!(" {grain} m |"),
    };
    println!("| Quantity |{} Published | Source |", grains.iter().map(heading).collect::<String>());
    println!("|{}", "---|".repeat(grains.len() + 3));
    for (name, experiment) in if chosen.is_empty() { &EXPERIMENTS[..] } else { &chosen } {
        let mut columns = Vec::new();
        for &grain in &grains {
            let started = Instant::now();
            columns
                .push(experiment(grain).map_err(|error| format!("{name} at {grain} m: {error}"))?);
            eprintln!("{name} at {grain} m took {:.0} s", started.elapsed().as_secs_f64());
        }
        for (line, Row { quantity, published, source, .. }) in columns[0].iter().enumerate() {
            let cells: String =
                columns.iter().map(|rows| format!(" {} |", rows[line].found)).collect();
            println!("| {quantity} |{cells} {published} | {source} |");
        }
    }
    Ok(())
}

fn main() -> ExitCode {
    let arguments: Vec<_> =
        std::env::args_os().skip(1).map(|it| it.to_string_lossy().into_owned()).collect();
    let Err(error) = print_table(&arguments) else { return ExitCode::SUCCESS };
    eprintln!("error: {error}");
    ExitCode::FAILURE
}

#[test]
fn bad_arguments_are_refused_before_any_experiment() {
    let refusal = |words: &[&str]| {
        print_table(&words.iter().map(|it| it.to_string()).collect::<Vec<_>>())
            .unwrap_err()
            .to_string()
    };
    assert!(refusal(&["arch"]).contains("grain sizes"));
    assert!(refusal(&["1", "arc"]).contains("\"arc\" is unknown"));
    assert!(refusal(&["1", "0"]).contains("out of range"));
}
