//! Runs, pictures and files through the library, without the program.

use std::cell::Cell;

use rockfall::export::{Outputs, Recorder};
use rockfall::render::{self, Offscreen};
use rockfall::run::{Bench, Diff, Monitor, Run, Silent, Verify};
use rockfall::scene::{Scene, Simulation};
use rockfall::{Backend, Failure};

fn falling_ball() -> Scene {
    let json = r##"{"bodies": [{"name": "ball", "shape": {"sphere": 0.5}, "color": "#ff0000"}]}"##;
    Scene::from_json(json).unwrap()
}

#[test]
fn a_monitor_stops_a_run_whose_files_equal_a_recorders() {
    struct StopAfter(Cell<u32>);
    impl Monitor for StopAfter {
        fn step_done(&self) {
            self.0.set(self.0.get() - 1);
        }
        fn wants_stop(&self) -> bool {
            self.0.get() == 0
        }
    }
    let folder = tempfile::tempdir().unwrap();
    let [first, second] = ["run.csv", "recorder.csv"].map(|name| folder.path().join(name));
    let mut run = Run::new(falling_ball());
    run.outputs.out.push(first.clone());
    let outcome = run.execute(&StopAfter(Cell::new(30))).unwrap();
    assert_eq!(outcome.number("steps"), Some(30.0));
    assert!((outcome.number("quality.max_speed").unwrap() - 9.81 / 2.0).abs() < 1e-3);
    assert_eq!(outcome.failure.unwrap().kind, "interrupted");

    let mut outputs = Outputs::default();
    outputs.out.push(second.clone());
    let mut simulation = Simulation::new(falling_ball()).unwrap();
    let mut recorder = Recorder::new(&outputs, &mut simulation).unwrap();
    (0..30).for_each(|_| recorder.step(&mut simulation).unwrap());
    assert!(!second.exists());
    recorder.finish(&mut simulation).unwrap();
    let difference = Diff::default().execute(&first, &second).unwrap();
    assert_eq!(difference.text, "Compared 31 states in 31 frames: they are identical.\n");
}

#[test]
fn a_picture_has_the_body_in_its_middle() {
    let mut simulation = Simulation::new(falling_ball()).unwrap();
    let mut options = render::Options::default();
    options.resolution = Some([48, 32]);
    let picture = Offscreen::new(&options, &simulation).unwrap().take(&mut simulation).unwrap();
    let is_red = |[red, green, _]: [u8; 3]| red / 2 > green;
    assert_eq!(picture.pixels.len(), 48 * 32);
    assert!(is_red(picture.pixels[16 * 48 + 24]) && !is_red(picture.pixels[0]));
}

#[test]
fn options_that_no_flag_would_accept_are_refused_by_name() {
    fn assert_names<T>(result: Result<T, Failure>, name: &str) {
        let message = result.err().expect(name).message;
        assert!(message.contains(name), "{message}");
    }
    let folder = tempfile::tempdir().unwrap();
    let run = |change: fn(&mut Outputs)| {
        let mut run = Run::new(falling_ball());
        run.outputs.out.push(folder.path().join("film.gif"));
        change(&mut run.outputs);
        run.execute(&Silent)
    };
    assert_names(run(|it| it.every = Some(0)), "every");
    assert_names(run(|it| it.picture.resolution = Some([0, 100])), "resolution");
    assert_names(run(|it| it.picture.camera = Some([f64::NAN; 3])), "camera");
    assert_names(run(|it| it.picture.zoom = Some(0.0)), "zoom");
    let bench = |change: fn(&mut Bench)| {
        let mut bench = Bench::default();
        change(&mut bench);
        bench.execute(&Silent)
    };
    assert_names(bench(|it| it.repeats = 0), "repeats");
    assert_names(bench(|it| it.steps = Some(0)), "steps");
    assert_names(bench(|it| it.backends = vec![Backend::Exact]), "backends");
    let mut verify = Verify::new(falling_ball());
    verify.within = Some(f64::NAN);
    assert_names(verify.execute(&Silent), "within");
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 0);
}
