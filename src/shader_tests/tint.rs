//! Puts every module through Tint, Chromium's WGSL compiler, which holds to the specification
//! where naga is lenient. scripts/test installs it.

use std::io::{Seek, Write};
use std::process::Command;

use super::{ROOT, assert_no_module_has};

/// Tint's errors and warnings, if it has any.
fn complaints(source: &str) -> Option<String> {
    let mut input = tempfile::tempfile().unwrap();
    input.write_all(source.as_bytes()).and_then(|()| input.rewind()).unwrap();
    let run =
        Command::new("node").arg(format!("{ROOT}/tests/tint/compile.mjs")).stdin(input).output();
    let run = run.expect("Node.js is needed; scripts/test installs it");
    let [said, failure] = [run.stdout, run.stderr].map(|it| String::from_utf8(it).unwrap());
    assert!(
        run.status.success() || !said.is_empty(),
        "Tint did not run ({}); scripts/test installs it\n{failure}",
        run.status
    );
    (!run.status.success()).then_some(said)
}

#[test]
fn tint_takes_every_module_without_a_warning() {
    assert_no_module_has(|source| Vec::from_iter(complaints(source)));
}

#[test]
fn tint_refuses_mixed_operators() {
    let said = complaints("fn mixed(a: u32) -> u32 { return a & 1u | 2u; }").unwrap();
    assert!(said.contains("mixing '&' and '|'"), "{said}");
}
