//! The built-in scenes that have parameters: `silo`, `column-collapse` and `arch`.

use rockfall::scene::{Scale, Scene, Simulation, built_ins};
use rockfall::{Backend, BodyKind};

use crate::scene::kit::*;

const NAMES: [&str; 3] = ["silo", "column-collapse", "arch"];

fn scene(name: &str, count: u64, parameters: &[(&str, f64)]) -> Scene {
    let mut scene = Scene::built_in(name, Scale::Count(count)).unwrap();
    scene.set_parameters(parameters).unwrap();
    scene.settings_mut().backend = Backend::Cpu;
    scene
}

fn grains(simulation: &Simulation) -> Vec<[f64; 3]> {
    let bodies = simulation.world().bodies().filter(|body| body.kind() == BodyKind::Dynamic);
    bodies.map(|body| body.precise_position()).collect()
}

/// Where the grains are just before the timeline's first entry, if it has one, and at the end.
fn play(scene: Scene) -> [Vec<[f64; 3]>; 2] {
    let release = json_of(&scene)["timeline"][0]["time"].as_f64().unwrap_or(0.0);
    let (end, mut simulation) = (scene.duration().unwrap(), Simulation::new(scene).unwrap());
    [release - 0.02, end].map(|time| {
        while simulation.world().time() < time {
            simulation.step().unwrap();
        }
        grains(&simulation)
    })
}

#[test]
fn a_silo_holds_its_grains_until_the_gate_opens_and_a_narrow_orifice_clogs() {
    let fallen = |orifice| {
        let states = play(scene("silo", 200, &[("width", 7.0), ("orifice", orifice)]));
        states.map(|grains| grains.iter().filter(|[_, y, _]| *y < 7.0).count())
    };
    // A flat floor keeps a ring of grains against the wall.
    assert!(matches!(fallen(5.5), [0, 100..200]), "{:?}", fallen(5.5));
    assert!(matches!(fallen(1.5), [0, 0..20]), "{:?}", fallen(1.5));
}

#[test]
fn a_column_has_the_aspect_that_was_asked_for_and_then_spreads() {
    let [(radius, height), (reach, heap)] = play(scene("column-collapse", 200, &[("aspect", 3.0)]))
        .map(|grains| {
            let mean = |of: fn(&[f64; 3]) -> f64| grains.iter().map(of).sum::<f64>() / 200.0;
            // Those of a uniform cylinder with the same mean distances from its axis and base.
            (1.5 * mean(|[x, _, z]| x.hypot(*z)), 2.0 * mean(|[_, y, _]| *y))
        });
    assert!((2.7..4.0).contains(&(height / radius)), "{height} by {radius}");
    assert!(reach > 2.0 * radius && heap < height / 3.0, "{heap} by {reach}");
}

#[test]
fn a_wet_column_stands_where_the_dry_one_spreads() {
    let heights = play(scene("column-collapse", 200, &[("aspect", 3.0), ("cohesion", 50.0)]))
        .map(|grains| grains.iter().map(|[_, y, _]| y).sum::<f64>());
    assert!(heights[1] > 0.97 * heights[0], "{heights:?}");
}

#[test]
fn a_thick_arch_stands_and_a_thin_or_slippery_one_falls() {
    let sag = |parameters: &[(&str, f64)]| {
        let [start, end] = play(scene("arch", 21, parameters));
        1.0 - end[10][1] / start[10][1]
    };
    assert!(sag(&[]) < 0.01, "{}", sag(&[]));
    assert!(sag(&[("thickness", 0.09)]) > 0.5);
    assert!(sag(&[("friction", 0.1)]) > 0.5);
}

#[test]
fn lengths_go_as_the_grain_and_times_as_the_root_of_grain_over_gravity() {
    for name in NAMES {
        let (large, mut small) = (scene(name, 50, &[]), scene(name, 50, &[("grain", 0.0025)]));
        small.settings_mut().gravity[1] *= 4.0;
        let release = |scene| json_of(scene)["timeline"][0]["time"].as_f64();
        let times = [release(&large).zip(release(&small)), large.duration().zip(small.duration())];
        assert_eq!(times[0].is_some(), name != "arch");
        assert!(times.iter().flatten().all(|(a, b)| (a / b - 40.0).abs() < 1e-6), "{times:?}");
        let [large, small] = [large, small].map(|scene| Simulation::new(scene).unwrap());
        for (a, b) in grains(&large).concat().into_iter().zip(grains(&small).concat()) {
            assert!((a - 400.0 * b).abs() < 1e-5, "{name}: {a} and {b}");
        }
        let [a, b] = [large, small].map(|it| it.bodies().last().unwrap().1.mass());
        assert!((a / b / 400f32.powi(3) - 1.0).abs() < 1e-4, "{name}: {a} and {b} kg");
    }
}

#[test]
fn every_corner_of_the_ranges_starts_without_overlap_or_warning() {
    for built_in in built_ins().iter().filter(|it| !it.parameters().is_empty()) {
        let all: Vec<_> = built_in.parameters().iter().filter(|it| it.name != "friction").collect();
        for corner in 0..1 << all.len() {
            let ends =
                all.iter().enumerate().map(|(bit, it)| (it.name, it.range[corner >> bit & 1]));
            let ends: Vec<_> = ends.collect();
            if ends.contains(&("width", 3.0)) && ends.contains(&("orifice", 499.0)) {
                continue;
            }
            let simulation = Simulation::new(scene(built_in.name, 40, &ends)).unwrap();
            let overlap = f64::from(simulation.world().max_penetration().unwrap());
            assert!(overlap < 1e-4 * ends[0].1, "{ends:?}: {overlap}");
            assert_eq!(simulation.warnings(), [""; 0], "{ends:?}");
        }
    }
}

#[test]
fn a_refused_change_leaves_every_parameter_as_it_was() {
    let mut silo = scene("silo", 9, &[]);
    let before = silo.parameters().to_vec();
    assert_refused(
        silo.set_parameters(&[("grain", 2.0), ("orifice", 16.0)]),
        &["orifice", "width"],
    );
    assert_eq!(silo.parameters(), before);
    silo.set_parameters(&[("orifice", 16.0), ("width", 40.0)]).unwrap();
}

#[cfg(feature = "cli")]
#[test]
fn the_program_sets_parameters_and_runs_a_scene_to_its_end() {
    let folder = crate::program::folder::Folder::new();
    let steps = |flags: &str| folder.report(&format!("run arch {flags}"))["steps"].clone();
    // 25 √(radius / g) is 20.6 s for stones of 1 m.
    assert_eq!(steps("--grain 0.25 --expect scene.parameters.grain==0.25"), 620);
    assert_eq!(steps("--param grain=9 --grain 0.25 --set dt=0.02"), 516);
    assert_eq!(
        steps("--steps 3 --param thickness=0.2 --expect bodies.keystone.max.y>6.6 --out a.snap"),
        3
    );
    assert!(folder.text("scenes").contains("orifice (6)"));
    for (command, words) in [
        ("run pyramid --grain 0.1", r#"pyramid: this scene has no "grain""#),
        ("run drop.json --param friction=1", r#"drop.json: this scene has no "friction""#),
        ("run a.snap --grain 2", r#"a snapshot has no "grain""#),
        ("verify tower --grain 2", "silo, column-collapse, arch"),
        ("run silo --param orifce=3", r#"did you mean "orifice""#),
        ("run silo --param thickness=1", "unknown parameter"),
        ("run silo --param width=nan", "width"),
        ("run silo --param width", "NAME=NUMBER"),
        ("run arch --grain 1e-9", "grain: 1e-9 is out of range"),
        ("run arch --grain -1", "above 0"),
    ] {
        folder.refuses(command, words);
    }
    for (command, exit) in
        [("drive arch --grain 2", 0), ("drive tower --grain 2", 2), ("drive --grain 2", 2)]
    {
        assert_eq!(
            folder.command(command).output().unwrap().status.code(),
            Some(exit),
            "{command}"
        );
    }
}
