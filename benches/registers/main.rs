//! Prints the registers and spills of every compute kernel in some WGSL files, as the Vulkan driver's
//! compiler counts them. It fails if a kernel spills vector registers.
//!
//! `scripts/kernel-registers` runs it on the engine's modules with AMD's compiler, which needs no card.
//! Arguments that end in `.wgsl` are the files. Any others choose the kernels whose names hold them.

mod driver;
mod translation;

use std::error::Error;
use std::process::ExitCode;

use driver::Driver;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const SPILLS: &str = "Spilled VGPRs";
/// Each column's heading, and the name that AMD's driver has for the statistic.
const COLUMNS: [(&str, &str); 9] = [
    ("registers", "VGPRs"),
    ("needed", "Pre-Sched VGPRs"),
    ("spilled", SPILLS),
    ("scalar", "SGPRs"),
    ("spilled", "Spilled SGPRs"),
    ("scratch", "Scratch size"),
    ("shared", "LDS size"),
    ("waves", "Subgroups per SIMD"),
    ("code", "Code size"),
];

/// Prints the table of each file, and returns how many kernels spill.
fn print_tables(files: &[String], words: &[String]) -> Result<usize> {
    if files.is_empty() {
        return Err("name a .wgsl file, or run scripts/kernel-registers".into());
    }
    let driver = Driver::open()?;
    println!("{}. Scratch memory, shared memory and code are in bytes.", driver.name);
    println!("A kernel needs so many registers, and may take more to have its loads start early.");
    let is_chosen = |name: &str| words.is_empty() || words.iter().any(|it| name.contains(it));
    let (mut compiled, mut spilling) = (0, 0);
    for file in files {
        let source = std::fs::read_to_string(file).map_err(|error| format!("{file}: {error}"))?;
        let headings = COLUMNS.map(|(heading, _)| format!("{heading:>10}")).concat();
        println!("\n{file}\n{:32}{headings}", "kernel");
        for kernel in translation::kernels(&source, is_chosen)? {
            let statistics = driver.statistics(&kernel)?;
            let mut line = format!("{:32}", kernel.name);
            for (_, name) in COLUMNS {
                let value = statistics.get(name).ok_or(format!("the driver counts no {name}"))?;
                line += &format!("{value:10}");
            }
            println!("{line}");
            compiled += 1;
            spilling += usize::from(statistics[SPILLS] > 0);
        }
    }
    if compiled == 0 {
        return Err(format!("no kernel's name holds any of {words:?}").into());
    }
    println!("\n{spilling} of {compiled} kernels spill.");
    Ok(spilling)
}

fn main() -> ExitCode {
    let (files, words): (Vec<_>, Vec<_>) =
        std::env::args().skip(1).partition(|argument| argument.ends_with(".wgsl"));
    match print_tables(&files, &words) {
        Ok(0) => ExitCode::SUCCESS,
        Ok(_) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(2)
        }
    }
}
