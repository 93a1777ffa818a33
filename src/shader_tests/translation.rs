//! Writes every entry point as HLSL and as MSL, and reads the text for what a compiler would refuse.
//!
//! Microsoft's and Apple's compilers do not run where these tests do. naga reports success even
//! when it has left a value out, so the text is checked for gaps, and for temporaries that are used
//! outside their scope.

use naga::back::{hlsl, msl, pipeline_constants};
use naga::valid::ModuleInfo;
use naga::{EntryPoint, Module, ShaderStage};

use super::{assert_no_module_has, validated};

/// One entry point as HLSL and as MSL, each of which must declare it for its stage.
fn translate(module: &Module, info: &ModuleInfo, entry: &EntryPoint) -> [String; 2] {
    // As wgpu does, this drops all that the entry point does not use.
    let only = Some((entry.stage, entry.name.as_str()));
    let (module, info) =
        pipeline_constants::process_overrides(module, info, only, &Default::default()).unwrap();
    let [x, y, z] = entry.workgroup_size;
    let (direct_head, metal_head) = match entry.stage {
        ShaderStage::Compute => (format!("[numthreads({x}, {y}, {z})]\nvoid"), "kernel"),
        ShaderStage::Vertex => (String::new(), "vertex"),
        _ => (String::new(), "fragment"),
    };

    let (mut direct, options, pipeline) = (String::new(), Default::default(), Default::default());
    let written = hlsl::Writer::new(&mut direct, &options, &pipeline).write(&module, &info, None);
    let name = written.unwrap().entry_point_names.remove(0).unwrap();
    assert!(direct.contains(&format!("{direct_head} {name}(")), "the HLSL has no {name}");

    let options = msl::Options { lang_version: (2, 1), ..Default::default() };
    let (metal, mut written) =
        msl::write_string(&module, &info, &options, &Default::default()).unwrap();
    let name = written.entry_point_names.remove(0).unwrap();
    let declares = |line: &str| {
        line.contains(&format!("{metal_head} ")) && line.contains(&format!(" {name}("))
    };
    assert!(metal.lines().any(declares), "the MSL has no {name}");
    [direct, metal]
}

/// Whether a line of naga's has an operator, a comma or a bracket with no value beside it.
fn lacks_a_value(line: &str) -> bool {
    const OPERATORS: [&str; 20] = [
        "=", "==", "!=", "<", "<=", ">", ">=", "+", "-", "*", "/", "%", "&", "|", "^", "&&", "||",
        "<<", ">>", "?",
    ];
    // naga's own function for the dot product of integers starts its sum with a unary plus.
    let line = line.replace("return ( + a.x * b.x", "return (a.x * b.x");
    // naga puts a space on each side of a binary operator, so each is a word here.
    let words: Vec<_> = line.trim_start().split(' ').collect();
    let is_beside_a_gap = |[before, word, after]: [&str; 3]| {
        OPERATORS.contains(&word)
            && (before.is_empty()
                || before.ends_with(['(', '['])
                || after.is_empty()
                || after.starts_with([')', ']', ',', ';']))
    };
    words.windows(3).any(|it| is_beside_a_gap([it[0], it[1], it[2]]))
        || ["(,", ", ,", ", )", "if ()", "switch()", "!()", "-()", "~()", "(.", "return ;"]
            .iter()
            .any(|gap| line.contains(gap))
}

/// The lines of `text` that lack a value, or use one of naga's temporaries, such as `_e12`, where it
/// is not declared.
fn broken_lines(text: &str) -> Vec<String> {
    let is_name = |letter: char| letter.is_alphanumeric() || letter == '_';
    let is_temporary =
        |word: &str| word.strip_prefix("_e").is_some_and(|it| it.parse::<u32>().is_ok());
    let (mut scopes, mut broken) = (vec![Vec::new()], Vec::new());
    for line in text.lines().map(str::trim).filter(|line| !line.starts_with("//")) {
        let (mut is_broken, mut start) = (lacks_a_value(line), 0);
        for piece in line.split_inclusive(|letter| !is_name(letter)) {
            let word = piece.trim_end_matches(|letter| !is_name(letter));
            if is_temporary(word) {
                // A declaration has only a type in front of it.
                let before = line[..start].strip_suffix(' ').unwrap_or_default();
                if before.ends_with(|it| is_name(it) || it == '>')
                    && !before.contains(['=', '('])
                    && !before.starts_with("return")
                {
                    scopes.last_mut().unwrap().push(word);
                }
                is_broken |= !scopes.iter().any(|scope| scope.contains(&word));
            }
            match piece.chars().last() {
                Some('{') => scopes.push(Vec::new()),
                Some('}') => drop(scopes.pop()),
                _ => {}
            }
            start += piece.len();
        }
        broken.extend(is_broken.then(|| line.to_owned()));
    }
    assert_eq!(scopes.len(), 1, "the braces do not match");
    broken
}

fn broken_translations(source: &str) -> Vec<String> {
    let ((module, info), mut faults) = (validated(source), Vec::new());
    for entry in &module.entry_points {
        for (language, text) in ["HLSL", "MSL"].into_iter().zip(translate(&module, &info, entry)) {
            let lines = broken_lines(&text).into_iter();
            faults
                .extend(lines.map(|line| format!("the {language} of {} has `{line}`", entry.name)));
        }
    }
    faults
}

#[test]
fn every_entry_point_translates_to_whole_hlsl_and_msl() {
    assert_no_module_has(broken_translations);
}

#[test]
fn gaps_and_stray_temporaries_are_found() {
    let whole = "void f() {\nconst uint _e1 = g(a, b);\nif ((_e1 != 0u)) {\nreturn _e1;\n}\n}";
    assert_eq!(broken_lines(whole), [""; 0]);
    for line in
        ["if (!(( != 0u))) {}", "x = (a + );", "x = ;", "g(a, );", "x = _e1;", "return _e1;"]
    {
        assert_eq!(broken_lines(&format!("{whole}\nvoid h() {{\n{line}\n}}")), [line]);
    }
}
