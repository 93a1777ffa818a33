//! A check for a CI job, with no display and no GPU: a stack of crates must survive a truck's
//! braking, and do so to the same bits on any number of threads. It exits with 1 if not.
//!
//! `cargo run --release --example headless_ci`

use std::process::ExitCode;

use rockfall::{Backend, Body, Edit, Settings, Shape, World};

const SPEED: f32 = 3.0;

/// Brakes at this many m/s². Returns the farthest that a crate slid, and the state's hash.
fn brake(deceleration: f32, threads: u32) -> rockfall::Result<(f32, u64)> {
    let mut settings = Settings::default();
    (settings.backend, settings.threads) = (Backend::Cpu, Some(threads));
    let mut world = World::new(settings)?;
    let moving = |body: Body| body.velocity([SPEED, 0.0, 0.0]).friction(0.5);
    let bed = world.add(moving(Body::kinematic(Shape::cuboid(3.0, 0.1, 1.2))))?;
    let case = moving(Body::dynamic(Shape::cuboid(0.5, 0.2, 0.5)));
    let cases = world.add_all([0.3, 0.7, 1.1].map(|y| case.clone().at([0.0, y, 0.0])))?;

    while world.time() < 3.0 {
        let speed = SPEED - deceleration * (world.time() as f32 - 0.5).max(0.0);
        world.edit(bed, Edit::Velocity([speed.max(0.0), 0.0, 0.0]))?;
        world.step()?;
    }
    let mut slide = 0f32;
    for case in cases {
        slide = slide.max((world.body(case)?.position()[0] - world.body(bed)?.position()[0]).abs());
    }
    Ok((slide, world.hash()))
}

fn check(deceleration: f32) -> Result<(), Box<dyn std::error::Error>> {
    let (slide, hash) = brake(deceleration, 1)?;
    println!("the crates slid {slide:.4} m; hash {hash:016x}");
    if slide > 0.05 {
        return Err("they may slide 0.05 m".into());
    }
    if brake(deceleration, 4)?.1 != hash {
        return Err("four threads gave another hash".into());
    }
    Ok(())
}

fn main() -> ExitCode {
    let Err(error) = check(2.0) else { return ExitCode::SUCCESS };
    eprintln!("failed: {error}");
    ExitCode::FAILURE
}

#[test]
fn it_passes_gentle_braking_and_fails_what_friction_cannot_hold() {
    assert_eq!(main(), ExitCode::SUCCESS);
    assert!(check(9.0).is_err_and(|error| error.to_string().contains("may slide")));
}
