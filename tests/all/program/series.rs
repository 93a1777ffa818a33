//! USD stages and VTK series, read back by hand and held against the `.csv` of the same run.
//! scripts/check-exports does that with the formats' own libraries.

use serde_json::{Value, json};

use crate::program::folder::Folder;

/// Bodies of several shapes come and go, one changes its shape, and one is hidden for a while.
fn changing_scene() -> Folder {
    let folder = Folder::new();
    let hull = json!({"hull": [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]]});
    let pill = json!({"capsule": {"radius": 0.1, "half_height": 0.2}});
    let scene = json!({
        "emitters": [{"body": {"shape": pill, "position": [-5, 3, 0], "lifetime": 0.1, "mask": 0}, "per_step": 1}],
        "timeline": [
            {"time": 0.1, "add": {"name": "a\"b\\\n]", "shape": hull, "position": [0, 9, 0], "angular_velocity": [1, 2, 3]}},
            {"time": 0.1, "edit": "bob", "set": {"opacity": 0}},
            {"time": 0.2, "edit": "bob", "set": {"opacity": 0.5, "shape": {"box": [0.1, 0.2, 0.3]}}},
            {"time": 0.2, "remove": 2},
        ],
    });
    folder.write_scene("s.json", scene);
    folder.report(
        "run s.json --steps 20 --every 5 --backend cpu --out a.csv --out a.usda --out a&b.pvd",
    );
    folder
}

/// These columns of the rows of one step, row after row.
fn of_step(folder: &Folder, step: usize, columns: &str) -> Vec<f64> {
    let steps = folder.numbers("a.csv", "step");
    let columns: Vec<_> = columns.split(' ').map(|name| folder.numbers("a.csv", name)).collect();
    let rows = (0..steps.len()).filter(|&row| steps[row] == step as f64);
    rows.flat_map(|row| columns.iter().map(move |column| column[row])).collect()
}

fn narrowed(numbers: Vec<f64>) -> Vec<f32> {
    numbers.into_iter().map(|number| number as f32).collect()
}

/// The numbers of an attribute's last sample at or before a time code.
fn sample(stage: &str, name: &str, code: usize) -> Vec<f64> {
    let lines = stage.split_once(&format!(" {name}.timeSamples = {{\n")).expect(name).1.lines();
    let samples = lines.map_while(|line| line.trim().split_once(": "));
    let (_, value) =
        samples.filter(|(at, _)| at.parse::<f64>().unwrap() <= code as f64).last().unwrap();
    value
        .split(['[', ']', '(', ')', ','])
        .filter(|it| !it.is_empty())
        .map(|it| it.parse().unwrap())
        .collect()
}

#[test]
fn a_stage_has_an_instance_for_each_row_of_the_table() {
    let folder = changing_scene();
    let stage = folder.read("a.usda");
    assert!(stage.starts_with("#usda 1.0\n") && stage.contains("timeCodesPerSecond = 12\n"));
    assert!(stage.contains("endTimeCode = 4\n") && stage.contains(r#"["bob","a\042b\134\012]"]"#));
    for code in 0..=4 {
        let column = |columns| of_step(&folder, 5 * code, columns);
        assert_eq!(sample(&stage, "ids", code), column("body"));
        assert_eq!(narrowed(sample(&stage, "positions", code)), narrowed(column("x y z")));
        assert_eq!(sample(&stage, "orientationsf", code), column("qw qx qy qz"));
        assert_eq!(sample(&stage, "invisibleIds", code), [1.0][..usize::from(code == 2)]);
        for (degrees, radians) in
            sample(&stage, "angularVelocities", code).iter().zip(column("wx wy wz"))
        {
            assert!((degrees.to_radians() - radians).abs() < 1e-5);
        }
    }
    let of_bob = |code| sample(&stage, "scales", code)[3..6].to_vec();
    assert_eq!([of_bob(2), of_bob(3)], [[0.5; 3], [0.1, 0.2, 0.3]]);
    let prototype = sample(&stage, "protoIndices", 3)[1];
    let mesh = stage.split_once(&format!("def Mesh \"Shape{prototype}\"")).unwrap().1;
    let mesh = mesh.split_once('}').unwrap().0;
    assert!(
        mesh.contains("extent = [(-1.0,-1.0,-1.0),(1.0,1.0,1.0)]")
            && mesh.contains("Opacity = [0.50")
    );
    // The emitter's 20 capsules share one for each of the palette's 7 colours at most.
    assert!(stage.matches("def Mesh").count() <= 5 + 7);
}

/// The numbers of a named array in a `.vtu`.
fn array(folder: &Folder, file: &str, name: &str) -> Vec<f64> {
    let bytes = std::fs::read(folder.path(file)).unwrap();
    let start = bytes.windows(7).position(|it| it == b"raw\">\n_").unwrap() + 7;
    let head = std::str::from_utf8(&bytes[..start]).unwrap();
    let line = head.lines().find(|line| line.contains(&format!("Name=\"{name}\""))).expect(name);
    let attribute =
        |key: &str| line.split_once(&format!(" {key}=\"")).unwrap().1.split('"').next().unwrap();
    let block = &bytes[start + attribute("offset").parse::<usize>().unwrap()..];
    let data = &block[8..][..u64::from_ne_bytes(block[..8].try_into().unwrap()) as usize];
    match attribute("type") {
        "Float64" => data.as_chunks().0.iter().map(|&it| f64::from_ne_bytes(it)).collect(),
        "Float32" => data.as_chunks().0.iter().map(|&it| f32::from_ne_bytes(it).into()).collect(),
        "Int64" => data.as_chunks().0.iter().map(|&it| i64::from_ne_bytes(it) as f64).collect(),
        "Int32" => data.as_chunks().0.iter().map(|&it| i32::from_ne_bytes(it).into()).collect(),
        _ => data.iter().map(|&it| it.into()).collect(),
    }
}

#[test]
fn a_series_has_a_point_for_each_row_of_the_table_and_the_surfaces_in_their_places() {
    let folder = changing_scene();
    assert_eq!(folder.files(), ["a&b.pvd", "a&b_frames", "a.csv", "a.usda", "drop.json", "s.json"]);
    let list = folder.read("a&b.pvd");
    assert_eq!(list.matches("<DataSet ").count(), 2 * 5);
    assert!(list.contains(
        r#"timestep="0.25" part="0" name="bodies" file="a&amp;b_frames/bodies_0003.vtu""#
    ));
    for frame in 0..=4 {
        let column = |columns| of_step(&folder, 5 * frame, columns);
        let found = |name| array(&folder, &format!("a&b_frames/bodies_{frame:04}.vtu"), name);
        assert_eq!((found("body"), found("position")), (column("body"), column("x y z")));
        assert_eq!(narrowed(found("orientation")), narrowed(column("qw qx qy qz")));
        assert_eq!(narrowed(found("velocity")), narrowed(column("vx vy vz")));
    }
    // At first only the ground and the cube are not balls. Their triangles face outwards.
    let found = |name| array(&folder, "a&b_frames/surfaces_0000.vtu", name);
    assert_eq!(found("body"), [[0.0; 8], [2.0; 8]].concat());
    let points: Vec<_> = found("position").chunks(3).map(glam::DVec3::from_slice).collect();
    assert_eq!(points[8..].iter().sum::<glam::DVec3>() / 8.0, glam::DVec3::new(3.0, 0.5, 0.0));
    let cone = |it: &[f64]| {
        points[it[0] as usize].dot(points[it[1] as usize].cross(points[it[2] as usize]))
    };
    assert_eq!(
        found("connectivity").chunks(3).map(cone).sum::<f64>() / 6.0,
        40.0 * 2.0 * 40.0 + 1.0
    );
}

#[test]
fn both_give_the_loads_of_a_column() {
    let folder = Folder::new();
    let ground = json!({"type": "static", "shape": {"plane": [0, 1, 0]}});
    let cube =
        |y: f64| json!({"shape": {"box": [0.5, 0.5, 0.5]}, "position": [0, y, 0], "mass": 1});
    let scene =
        json!({"gravity": [0, -10, 0], "bodies": [ground, cube(2.5), cube(1.5), cube(0.5)]});
    folder.write("s.json", scene.to_string());
    let run = "run s.json --every 60 --bodies 1-3 --out a.usda --out a.pvd";
    for backend in ["cpu", "gpu", "gpu-resident"] {
        folder.report(&format!("{run} --steps 60 --backend {backend}"));
        let loads = array(&folder, "a_frames/bodies_0001.vtu", "load");
        assert_eq!(loads.iter().map(|load| load.round()).collect::<Vec<_>>(), [10.0, 20.0, 30.0]);
        assert_eq!(narrowed(sample(&folder.read("a.usda"), "primvars:load", 1)), narrowed(loads));
    }
    folder.report(&format!("{run} --steps 1 --backend exact"));
    assert!(!folder.read("a.usda").contains("load"));
}

#[test]
fn hundreds_of_passing_hulls_each_keep_their_own_shape() {
    let folder = Folder::new();
    let add = |number: u32| {
        let hull = json!([[0, 0, 0], [1 + number, 0, 0], [0, 1, 0], [0, 0, 1]]);
        let body =
            json!({"shape": {"hull": hull}, "lifetime": 0.015, "mask": 0, "color": "#ff0000"});
        json!({"time": f64::from(number / 50) / 100.0, "add": body})
    };
    let timeline: Value = (0..700).map(add).collect();
    let scene = json!({"dt": 0.01, "gravity": [0, 0, 0], "bodies": [], "timeline": timeline});
    folder.write("s.json", scene.to_string());
    let outputs = "--out a.usda --out a.pvd --out f%d.png --every 1 --resolution 16x16";
    folder.report(&format!("run s.json --steps 14 --backend cpu {outputs}"));
    let stage = folder.read("a.usda");
    for frame in 1..=14 {
        let found = |name| array(&folder, &format!("a_frames/surfaces_{frame:04}.vtu"), name);
        let (bodies, points) = (found("body"), found("position"));
        assert!(bodies.len() >= 4 * 50);
        for (body, corners) in bodies.chunks(4).zip(points.chunks(12)) {
            assert_eq!(corners.iter().sum::<f64>(), body[0] + 3.0, "in frame {frame}");
        }
        assert_eq!(sample(&stage, "protoIndices", frame), sample(&stage, "ids", frame));
    }
}
