//! The manual agrees with the repository: its links lead somewhere, and its examples are tested.

use std::fs;
use std::path::{Path, PathBuf};

use crate::scene::kit::{indices, run, start};

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// Each page's path and text.
fn pages() -> Vec<(PathBuf, String)> {
    let entries = ["", "docs"].iter().flat_map(|folder| fs::read_dir(root().join(folder)).unwrap());
    let paths = entries.map(|entry| entry.unwrap().path());
    let paths = paths.filter(|path| path.extension().is_some_and(|it| it == "md"));
    paths.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

/// The name by which a link reaches the heading on this line.
fn anchor(line: &str) -> Option<String> {
    let title = line.strip_prefix('#')?.trim_start_matches('#').trim().to_lowercase();
    Some(title.replace(' ', "-").replace(|it: char| !it.is_alphanumeric() && it != '-', ""))
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    for (page, text) in pages() {
        let links = text.split("](").skip(1).map(|rest| rest.split_once(')').unwrap().0);
        for link in links.filter(|link| !link.contains("://")) {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            assert!(target.exists(), "{page:?} links to {link}, which is no file");
            if !heading.is_empty() {
                let text = fs::read_to_string(target).unwrap();
                let is_there = text.lines().filter_map(anchor).any(|it| it == heading);
                assert!(is_there, "{page:?} links to {link}, which is no heading");
            }
        }
    }
}

#[test]
fn every_page_with_rust_code_is_among_the_doc_tests() {
    let listed = include_str!("../../../src/manual.rs");
    for (page, _) in pages().iter().filter(|(_, text)| text.contains("```rust")) {
        let name = page.file_name().unwrap().to_str().unwrap();
        assert!(listed.contains(&format!("/{name}\"")), "add {name} to src/manual.rs");
    }
}

#[test]
fn every_file_that_a_contributor_is_sent_to_exists() {
    let quoted = include_str!("../../../CONTRIBUTING.md").split('`');
    let is_path = |it: &&str| ["src/", "wgsl/", "tests/"].iter().any(|top| it.starts_with(top));
    let paths: Vec<_> = quoted.filter(is_path).collect();
    assert!(!paths.is_empty());
    for path in paths {
        assert!(root().join(path).exists(), "CONTRIBUTING.md names {path}");
    }
}

#[test]
fn the_ball_of_the_tutorial_knocks_the_crates_over() {
    let page = include_str!("../../../docs/tutorial.md");
    let scene = page.split("```json").nth(1).unwrap().split("```").next().unwrap();
    let mut simulation = start(serde_json::from_str(scene).unwrap());
    assert_eq!(indices(&simulation).len(), 2 + 9);
    run(&mut simulation, 30);
    assert!(simulation.max_drift() < 0.01);
    run(&mut simulation, 45);
    assert!((2..11).any(|index| simulation.drift(index).unwrap() > 0.5));
}
