//! Hidden and see-through bodies, strays, and ambient occlusion.

use rockfall::scene::{Scene, Simulation};
use serde_json::{Value, json};

use crate::program::exports::Glb;
use crate::program::folder::Folder;
use crate::program::pictures::{FRONT, Picture, write};

fn take(folder: &Folder, flags: &str) -> Picture {
    folder.report(&format!("run s.json --out a.png {flags}"));
    Picture::of_png(folder, "a.png")
}

fn pane(color: &str, z: f64, opacity: Value) -> Value {
    json!({"type": "static", "shape": {"box": [2, 2, 0.01]}, "position": [0, 0, z], "color": color, "opacity": opacity})
}

#[test]
fn a_wall_hides_a_ball_unless_a_key_or_a_flag_says_otherwise() {
    let folder = Folder::new();
    let middle = |opacity: Value, flags: &str| {
        let ball = json!({"shape": {"sphere": 0.8}, "color": "#ff0000"});
        write(&folder, json!([pane("#0000ff", 2.0, opacity), ball]));
        take(&folder, &format!("--steps 0 {flags} {FRONT}")).pixels[32 * 96 + 48]
    };
    let (solid, gone, veiled) =
        (middle(json!(1), ""), middle(json!(0), ""), middle(json!(0.3), ""));
    assert!(solid[0] < 60 && solid[2] > 150 && gone[0] > 150 && gone[2] < 60, "{solid:?} {gone:?}");
    assert!(veiled[0] > 120 && veiled[0] < gone[0] && veiled[2] > 90 && veiled[2] < solid[2]);
    assert_eq!(middle(Value::Null, "--hide static"), gone);
    assert_eq!(middle(json!(1), "--see-through 0"), veiled);
    folder.refuses("run drop.json --out a.png --hide bobb", "--hide");
    write(&folder, json!([pane("#0000ff", 0.0, json!(1.5))]));
    folder.refuses("run s.json", "opacity");
}

#[test]
fn the_nearer_of_two_see_through_bodies_shows_more_whichever_is_listed_first() {
    let folder = Folder::new();
    let (near, far) = (pane("#ff0000", 1.0, json!(0.8)), pane("#0000ff", -1.0, json!(0.8)));
    for bodies in [json!([near, far]), json!([far, near])] {
        write(&folder, bodies);
        let [red, _, blue] = take(&folder, &format!("--steps 0 {FRONT}")).pixels[32 * 96 + 48];
        assert!(red > blue + 50, "{red} and {blue}");
    }
}

#[test]
fn the_timeline_hides_a_body_without_changing_the_run_and_saves_keep_that() {
    let folder = Folder::new();
    let hide = json!({"time": 0.75, "edit": 2, "set": {"opacity": 0}});
    let show = json!({"time": 1.5, "edit": 2, "set": {"opacity": null}});
    folder.write_scene("s.json", json!({"timeline": [hide, show]}));
    for backend in ["cpu", "exact"] {
        let run =
            |rest: &str| folder.report(&format!("run {rest} --steps 100 --backend {backend}"));
        assert_eq!(run("s.json --out a.glb --every 25")["hash"], run("drop.json")["hash"]);
        // The first node of that name is gone from the frame of step 50, and another comes at 100.
        let glb = Glb::read(&folder, "a.glb");
        let vanishing = [vec![0.0, (50.0 / 60.0) as f32], vec![0.5, 0.5, 0.5, 0.0, 0.0, 0.0]];
        assert_eq!(glb.channel("body 2", "scale"), Some(vanishing));
        let nodes = glb.json["nodes"].as_array().unwrap();
        assert_eq!(nodes.iter().filter(|node| node["name"] == "body 2").count(), 2);
    }
    folder.report("run s.json --steps 50 --out end.json --out end.snap");
    for name in ["end.json", "end.snap"] {
        let path = folder.path(name);
        let scale = rockfall::scene::Scale::Default;
        let simulation = Simulation::open(path.to_str().unwrap(), scale, |_| Ok(())).unwrap();
        assert_eq!([1, 2].map(|index| simulation.body_opacity(index)), [None, Some(0.0)]);
    }
    let mut simulation = Simulation::new(Scene::load(folder.path("s.json")).unwrap()).unwrap();
    simulation.set_body_opacity(1, Some(0.5)).unwrap();
    assert_eq!((simulation.body_opacity(1), simulation.body_name(1)), (Some(0.5), Some("bob")));
    assert!(simulation.set_body_opacity(1, Some(f64::NAN)).is_err());
    assert!(simulation.set_body_opacity(9, None).is_err());
}

#[test]
fn stray_grains_move_neither_the_camera_nor_the_colours() {
    let folder = Folder::new();
    let grain = |at: u32| {
        let position = [at % 10, at / 10, 0];
        json!({"shape": {"sphere": 0.4}, "position": position, "velocity": [0, 0, 2 + at % 2]})
    };
    let mut bodies: Vec<_> = (0..100).map(grain).collect();
    let flags = "--steps 0 --resolution 96x64 --from 0,0,1 --color-by speed";
    let mut reds = |stray: Option<Value>, more: &str| {
        bodies.extend(stray);
        write(&folder, json!(bodies));
        take(&folder, &format!("{flags} {more}")).blob(0)
    };
    let alone = reds(None, "--color-max 4.5");
    let stray =
        json!({"shape": {"sphere": 0.4}, "position": [0, -300, 0], "velocity": [0, -80, 0]});
    assert_eq!(reds(Some(stray), "--color-max 4.5").0, alone.0);
    let fixed = Picture::of_png(&folder, "a.png").pixels;
    // The scale ends at one and a half times the crowd's 3 m/s, and not at the stray's 80.
    reds(None, "");
    assert_eq!(Picture::of_png(&folder, "a.png").pixels, fixed);
    assert!(reds(None, "--color-max 3").0 > 400.0, "the crowd does not fill the picture");
}

#[test]
fn the_lowest_cube_of_a_column_is_red_with_its_load() {
    let folder = Folder::new();
    let cube = |y: f64| json!({"shape": {"box": [0.5, 0.5, 0.05]}, "position": [0, y, 0]});
    let ground = json!({"type": "static", "shape": {"box": [9, 1, 9]}, "position": [0, -2.5, 0]});
    write(&folder, json!([ground, cube(-1.0), cube(0.0)]));
    let flags = format!("--steps 30 --set gravity=[0,-10,0] --color-by load --hide 0 {FRONT}");
    take(&folder, &flags).assert_blob_at(0, [0.0, -1.0]);
    assert_eq!(take(&folder, &format!("{flags} --color-max 1e5")).blob(0).0, 0.0);
    folder.refuses("run s.json --out b.png --color-by load --backend exact", "no loads");
}

#[test]
fn water_tints_what_lies_under_it_within_its_region_whichever_way_is_up() {
    let folder = Folder::new();
    // A red post rises through the surface. The camera looks at it from a little above.
    for (gravity, post, camera, region) in [
        ([0, -1, 0], [0.5, 3.0, 0.5], "0,3,10", [[-9, -9, -9], [0, 9, 9]]),
        ([0, 0, -1], [0.5, 0.5, 3.0], "0,-10,3", [[-9, -9, -9], [0, 9, 9]]),
    ] {
        let spots = |water: Value| {
            let post = json!({"type": "static", "shape": {"box": post}, "color": "#ff0000"});
            let scene = json!({"gravity": gravity, "bodies": [post], "fields": [water]});
            folder.write("s.json", scene.to_string());
            let flags = format!("--steps 0 --resolution 96x64 --camera {camera} --look-at 0,0,0");
            let picture = take(&folder, &flags);
            [[45, 29], [45, 38], [50, 38]].map(|[x, y]| picture.pixels[96 * y + x][2] > 80)
        };
        assert_eq!(spots(json!({"type": "water"})), [false, true, true]);
        assert_eq!(spots(json!({"type": "water", "level": -2})), [false; 3]);
        assert_eq!(spots(json!({"type": "water", "region": region})), [false, true, false]);
        assert_eq!(spots(json!({"type": "water", "enabled": false})), [false; 3]);
    }
}

#[test]
fn occlusion_darkens_a_corner_and_leaves_open_ground_alone() {
    let folder = Folder::new();
    let slab = |half: [f64; 3], at: [f64; 3]| json!({"type": "static", "shape": {"box": half}, "position": at, "color": "#c0c0c0"});
    write(
        &folder,
        json!([slab([9.0, 1.0, 9.0], [0.0, -1.0, 0.0]), slab([9.0, 9.0, 1.0], [0.0, 0.0, -1.0])]),
    );
    let flags = "--steps 0 --resolution 128x128 --camera 0,5,5 --look-at 0,0,0";
    let [with, without] =
        ["", "--no-occlusion"].map(|more| take(&folder, &format!("{flags} {more}")));
    let darker = |y: usize| {
        i32::from(without.pixels[128 * y + 64][1]) - i32::from(with.pixels[128 * y + 64][1])
    };
    assert!(darker(62) > 10 && darker(65) > 10, "{} and {}", darker(62), darker(65));
    assert_eq!([darker(0), darker(20), darker(110), darker(127)], [0; 4]);
}
