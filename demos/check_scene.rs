//! Runs a scene file, checks that its stack of crates still stands, and draws the end.
//!
//! `cargo run --release --example check_scene`

use rockfall::run::{Run, Silent};

fn check(scene: &str, picture: std::path::PathBuf) -> Result<(), Box<dyn std::error::Error>> {
    let mut run = Run::new(scene);
    run.steps = Some(120);
    run.expect.push("bodies.top.min.y>2.4".parse()?);
    run.outputs.out.push(picture);
    run.outputs.picture.resolution = Some([640, 360]);
    let outcome = run.execute(&Silent)?;
    print!("{}", outcome.text);
    outcome.failure.map_or(Ok(()), |failure| Err(failure.into()))
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    check("demos/crates.json", "crates.png".into())
}

#[test]
fn it_passes_a_stack_that_stands_and_fails_one_that_is_knocked_down() {
    let folder = tempfile::tempdir().unwrap();
    let [picture, faster] = ["end.png", "faster.json"].map(|name| folder.path().join(name));
    check("demos/crates.json", picture.clone()).unwrap();
    let standing = std::fs::read(&picture).unwrap();
    assert!(standing.starts_with(b"\x89PNG"));

    std::fs::write(&faster, include_str!("crates.json").replace("[3, 0, 0]", "[60, 0, 0]"))
        .unwrap();
    let error = check(faster.to_str().unwrap(), picture.clone()).unwrap_err();
    assert!(error.to_string().starts_with("expected bodies.top.min.y>2.4, found"), "{error}");
    assert_ne!(std::fs::read(&picture).unwrap(), standing);
}
