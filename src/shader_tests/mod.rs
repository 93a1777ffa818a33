//! Checks every WGSL module against compilers and backends that the other tests do not run.
//!
//! Those tests reach a shader only through naga's SPIR-V. Here each module also goes through Tint,
//! and through naga's writers of HLSL and MSL.

mod continuing;
mod tint;
mod translation;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};

use crate::embed;
use crate::solver::shader::wgsl;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// The name and the text of every module that the library, the program and the demos compile.
static MODULES: LazyLock<Vec<(&str, String)>> = LazyLock::new(|| {
    let demo = |path: &str| std::fs::read_to_string(format!("{ROOT}/demos/{path}.wgsl")).unwrap();
    // The wind demo writes these in front of its shaders.
    let particle = "struct Particle { position: vec3f, laps: u32, velocity: vec3f }\n";
    let sizes = "const DT = 0.01; const SLOTS = 17u;\n";
    let spark = demo("sparks/spark");
    let others = [
        ("embed", embed::wgsl(0) + &embed::wgsl_masses(0, 5)),
        ("embed with forces", embed::wgsl_with_forces(1)),
        ("embed with impacts", embed::wgsl(0) + &embed::wgsl_impacts(1, 0)),
        (
            "render",
            wgsl!("render/view" "render/bodies" "render/screen" "render/occlusion").to_owned(),
        ),
        ("the demos' boxes", demo("stage/camera") + &embed::wgsl(0) + &demo("stage/boxes")),
        ("the demos' wind", embed::wgsl_with_forces(0) + sizes + particle + &demo("wind/blow")),
        ("the demos' streaks", demo("stage/camera") + particle + &demo("wind/streaks")),
        ("the demos' strikes", embed::wgsl_impacts(0, 7) + sizes + &spark + &demo("sparks/strike")),
        ("the demos' sparks", demo("stage/camera") + &spark + &demo("sparks/streaks")),
    ];
    let (solver, resident) =
        (crate::solver::shader::tests::variants(), crate::resident::tests::text::variants());
    let modules: Vec<_> = solver.into_iter().chain(resident).chain(others).collect();
    // scripts/kernel-registers asks for them as files.
    if let Some(folder) = std::env::var_os("ROCKFALL_WGSL_FOLDER") {
        for (name, source) in &modules {
            let file = Path::new(&folder).join(name.replace(' ', "-") + ".wgsl");
            std::fs::write(file, source).unwrap();
        }
    }
    modules
});

/// The module of `source`, which must be valid with no optional capability.
pub(crate) fn validated(source: &str) -> (naga::Module, ModuleInfo) {
    let module = naga::front::wgsl::parse_str(source)
        .unwrap_or_else(|error| panic!("{}", error.emit_to_string(source)));
    let info = Validator::new(ValidationFlags::all(), Capabilities::empty())
        .validate(&module)
        .unwrap_or_else(|error| panic!("{}", error.emit_to_string(source)));
    (module, info)
}

/// Fails with all that `faults_of` finds in any module.
#[track_caller]
fn assert_no_module_has(faults_of: impl Fn(&str) -> Vec<String>) {
    let of_module = |(name, source): &(&str, String)| {
        Vec::from_iter(faults_of(source).iter().map(|fault| format!("{name}: {fault}")))
    };
    let faults: Vec<_> = MODULES.iter().flat_map(of_module).collect();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

fn wgsl_files(path: &Path) -> Vec<PathBuf> {
    if path.is_dir() {
        return path.read_dir().unwrap().flat_map(|it| wgsl_files(&it.unwrap().path())).collect();
    }
    Vec::from_iter(path.extension().is_some_and(|it| it == "wgsl").then(|| path.to_owned()))
}

#[test]
fn every_wgsl_file_is_in_a_checked_module() {
    let files = ["wgsl", "demos", "src"].map(|it| wgsl_files(&Path::new(ROOT).join(it))).concat();
    assert!(files.len() > 70);
    for file in files {
        let text = std::fs::read_to_string(&file).unwrap();
        let is_checked = MODULES.iter().any(|(_, source)| source.contains(&text));
        assert!(is_checked, "add the module that has {} to MODULES", file.display());
    }
}
