//! Imports point one way: no cycle joins the library's top-level modules.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

/// For each module, those that it imports.
type Imports = BTreeMap<String, BTreeSet<String>>;

fn first_name(path: &str) -> &str {
    path.trim_start().split(|it: char| !it.is_alphanumeric() && it != '_').next().unwrap()
}

/// The names that come right after `prefix` in `code`, with a list in braces taken apart.
fn names_after<'a>(prefix: &str, code: &'a str) -> Vec<&'a str> {
    let mut names = Vec::new();
    for rest in code.split(prefix).skip(1) {
        names.push(first_name(rest));
        let mut depth = 0;
        for (place, letter) in rest.char_indices() {
            depth += i32::from(letter == '{') - i32::from(letter == '}');
            match (depth, letter) {
                (..=0, _) => break,
                (1, '{' | ',') => names.push(first_name(&rest[place + 1..])),
                _ => {}
            }
        }
    }
    names.retain(|name| !name.is_empty());
    names
}

/// The code of a file or a folder, without comments and tests, which may look anywhere.
fn code_of(path: &Path) -> String {
    if path.file_stem().unwrap() == "tests" {
        return String::new();
    }
    if path.is_dir() {
        return fs::read_dir(path).unwrap().map(|entry| code_of(&entry.unwrap().path())).collect();
    }
    let text = fs::read_to_string(path).unwrap();
    let lines = text.lines().take_while(|line| !line.ends_with("mod tests {"));
    lines.flat_map(|line| [line.split("//").next().unwrap(), "\n"]).collect()
}

fn imports_of_the_library() -> Imports {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let root = code_of(&source.join("lib.rs"));
    // A name that the root exports, as in `crate::World`, counts for the module that it comes from.
    let mut homes = BTreeMap::new();
    for module in root.split("pub use ").skip(1).map(first_name) {
        homes.extend(
            names_after(&format!("pub use {module}::"), &root)
                .into_iter()
                .map(|name| (name, module)),
        );
    }
    let mut imports = Imports::new();
    for module in names_after("mod ", &root) {
        let (file, folder) = (source.join(format!("{module}.rs")), source.join(module));
        let code = code_of(if file.exists() { &file } else { &folder });
        let used = names_after("crate::", &code).into_iter();
        let used = used.map(|name| homes.get(name).copied().unwrap_or(name));
        imports.insert(module.into(), used.filter(|&it| it != module).map(Into::into).collect());
    }
    imports
}

/// A chain of imports that ends where it began, if there is one.
fn cycle(mut imports: Imports) -> Option<Vec<String>> {
    // Once every module that imports none of the others has gone, each that is left leads to a cycle.
    let is_leaf = |used: &BTreeSet<_>, all: &Imports| !used.iter().any(|it| all.contains_key(it));
    while let Some((leaf, _)) = imports.iter().find(|(_, used)| is_leaf(used, &imports)) {
        imports.remove(&leaf.clone());
    }
    let mut chain = vec![imports.keys().next()?.clone()];
    loop {
        let next = imports[chain.last()?].iter().find(|it| imports.contains_key(*it))?;
        let start = chain.iter().position(|it| it == next);
        chain.push(next.clone());
        if let Some(start) = start {
            return Some(chain.split_off(start));
        }
    }
}

#[test]
fn no_cycle_joins_the_top_level_modules() {
    let imports = imports_of_the_library();
    assert!(imports["world"].contains("solver") && imports["run"].contains("world"));
    assert_eq!(cycle(imports), None, "move what they share below them all");
}

#[test]
fn an_import_that_looks_up_is_found() {
    let code = "use crate::{a::{b, c}, D}; let x = crate::e::f({ g, h });";
    assert_eq!(names_after("crate::", code), ["a", "D", "e"]);
    let mut imports = imports_of_the_library();
    imports.get_mut("slots").unwrap().insert("handles".into());
    imports.get_mut("handles").unwrap().insert("slots".into());
    assert!(cycle(imports).is_some_and(|chain| chain.contains(&"slots".into())));
}
