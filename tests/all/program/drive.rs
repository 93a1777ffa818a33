//! `rockfall drive`, talked to as another program would.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::program::folder::{Folder, number};

struct Talk {
    child: Child,
    replies: BufReader<ChildStdout>,
    asked: u64,
}

impl Talk {
    fn start(folder: &Folder, arguments: &str) -> Self {
        let mut command = folder.command(&format!("drive {arguments}"));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn().unwrap();
        let replies = BufReader::new(child.stdout.take().unwrap());
        Self { child, replies, asked: 0 }
    }

    /// Waits for the reply while the input stays open, so one that is not flushed never comes.
    fn say(&mut self, line: &[u8]) -> Value {
        self.child.stdin.as_ref().unwrap().write_all(&[line, b"\n"].concat()).unwrap();
        let mut reply = String::new();
        self.replies.read_line(&mut reply).unwrap();
        serde_json::from_str(&reply).unwrap()
    }

    fn ask(&mut self, mut request: Value) -> Value {
        self.asked += 1;
        request["id"] = json!(self.asked);
        let reply = self.say(request.to_string().as_bytes());
        assert_eq!(reply["id"], self.asked);
        reply
    }

    #[track_caller]
    fn ok(&mut self, request: Value) -> Value {
        let reply = self.ask(request);
        reply.get("ok").unwrap_or_else(|| panic!("{reply}")).clone()
    }

    fn end(mut self) {
        drop(self.child.stdin.take());
        assert_eq!(self.replies.lines().count(), 0);
        assert!(self.child.wait().unwrap().success());
    }
}

#[test]
fn a_world_is_built_from_nothing_and_queried() {
    let folder = Folder::new();
    let mut talk = Talk::start(&folder, "");
    let bob = json!({"name": "bob", "shape": {"sphere": 0.5}, "mass": 2});
    assert_eq!(talk.ok(json!({"add": bob})), json!({"body": 0, "count": 1}));
    let axle =
        json!({"name": "axle", "type": "hinge", "bodies": [null, "bob"], "motor": {"velocity": 8}});
    assert_eq!(talk.ok(json!({"add_joint": axle})), json!({"joint": 0}));
    let jet = json!({"type": "thruster", "body": 0, "force": [5, 0, 0]});
    assert_eq!(talk.ok(json!({"add_force": jet})), json!({"force": 0}));
    assert_eq!(talk.ok(json!({"step": 60}))["step"], 60);

    let joint = &talk.ok(json!({"get": "joints", "of": "axle"}))[0];
    let jet = &talk.ok(json!({"get": "forces"}))[0];
    let bob = &talk.ok(json!({"get": "bodies"}))[0];
    for (found, expected) in [
        (&joint["coordinate"], 8.0),
        (&joint["axes"]["twist"]["speed"], 8.0),
        (&joint["force"][1], 2.0 * 9.81),
        (&jet["force"][0], 5.0),
        (&bob["angular_velocity"][0], 8.0),
    ] {
        assert!((number(found) - expected).abs() < 0.05, "{found} for {expected}");
    }

    talk.ok(json!({"edit_joint": "axle", "set": {"break_force": 10}}));
    assert_eq!(talk.ok(json!({"step": 5}))["events"], 1);
    let broke = &talk.ok(json!({"get": "events"}))[0];
    assert_eq!(
        [&broke["event"], &broke["step"], &broke["joint"]],
        [&json!("broke"), &json!(61), &json!(0)]
    );
    assert_eq!(talk.ok(json!({"get": "status"}))["counts"]["joints"], 0);
    talk.end();
}

#[test]
fn a_bad_line_gets_one_error_and_changes_nothing() {
    let folder = Folder::new();
    let mut talk = Talk::start(&folder, "drop.json");
    talk.ok(json!({"add_joint": {"type": "hinge", "bodies": [null, 2]}}));
    talk.ok(json!({"add_joint": {"type": "rope", "bodies": [1, 2]}}));
    talk.ok(json!({"add": {"name": "gone", "shape": {"sphere": 1}}}));
    talk.ok(json!({"remove": "gone"}));
    let before = talk.ok(json!({"get": "scene"}));
    let too_long = vec![b' '; rockfall::scene::Driver::LONGEST_LINE + 100];
    for (line, words) in [
        (&b""[..], "one JSON object"),
        (br#"{"step": 1"#, "malformed"),
        (br#"{"step": 1, "step": 2}"#, "twice"),
        (b"{\"get\": \"\xff\"}", "UTF-8"),
        (&too_long, "64 MiB"),
    ] {
        let reply = talk.say(line);
        assert!(reply["id"].is_null());
        assert!(reply["error"]["message"].as_str().unwrap().contains(words), "{reply}");
    }
    for (request, words) in [
        (json!({"stpe": 1}), r#""step"?"#),
        (json!({"step": -1}), "whole number"),
        (json!({"step": 1, "remove": 1}), "unknown key"),
        (json!({"time": 1, "remove": 1}), "at once"),
        (json!({"get": "body"}), r#""bodies""#),
        (json!({"get": "bodies", "of": "bib"}), r#""bob"?"#),
        (json!({"remove": [1, 9]}), "no body 9"),
        (json!({"remove": [1, "gone"]}), "has left"),
        (json!({"edit": [1, 0], "velocity": [1, 0, 0]}), "static"),
        (json!({"add": {"name": "bob", "shape": {"sphere": 1}}}), "new name"),
        (json!({"add_joint": {"type": "ball", "bodies": [1, "gone"]}}), "add_joint.bodies[1]"),
        (json!({"edit_joint": [0, 1], "set": {"limits": [20, 30]}, "wake": true}), "wake"),
        (json!({"edit_joint": [0, 1], "set": {"limits": [20, null]}}), "set.length"),
    ] {
        let error = talk.ask(request)["error"].clone();
        assert!(
            error["message"].as_str().is_some_and(|text| text.contains(words)),
            "{words}: {error}"
        );
    }
    assert_eq!(talk.ok(json!({"get": "scene"})), before);
    assert_eq!(talk.say(b"{\"id\": [\"a\", 1.5], \"step\": 0}\r")["id"], json!(["a", 1.5]));
    talk.end();
}

#[test]
fn a_recording_replays_to_the_same_hash() {
    let folder = Folder::new();
    let spray = json!({"body": {"shape": {"sphere": 0.1}, "position": [0, 3, 0]}, "rate": 10, "region": [1, 0, 1]});
    let timeline = json!([
        {"time": 0.499, "edit": "bob", "impulse": [0, 900, 0]},
        {"time": 0.9, "edit": [1, 2], "impulse": [50, 0, 0]},
    ]);
    folder.write_scene("busy.json", json!({"emitters": [spray], "timeline": timeline}));
    for backend in ["cpu", "gpu"] {
        let mut talk =
            Talk::start(&folder, &format!("busy.json --backend {backend} --record tape.json"));
        talk.ok(json!({"step": 30}));
        assert_eq!(talk.ok(json!({"get": "contacts", "of": "bob"}))[0]["bodies"], json!([0, 1]));
        talk.ok(json!({"edit": "bob", "velocity": [1, 0, 0]}));
        talk.ok(json!({"remove": [2, 4]}));
        let added =
            talk.ok(json!({"add": {"shape": {"box": [0.2, 0.2, 0.2]}, "position": [0, 2, 1]}}));
        talk.ok(json!({"add_joint": {"type": "hinge", "bodies": ["bob", added["body"]]}}));
        for step in 0..30 {
            talk.ok(
                json!({"edit_joint": 0, "set": {"motor": {"position": 0.01 * f64::from(step)}}}),
            );
            talk.ok(json!({"step": 1}));
            talk.ok(json!({"get": "joints"}));
        }
        let hash = talk.ok(json!({"get": "hash"}));
        talk.end();
        let replay = folder.report("run tape.json --steps 60");
        assert_eq!([&replay["hash"], &replay["backend"]], [&hash, &json!(backend)]);
    }
}

#[test]
fn a_recording_that_could_not_be_kept_is_refused_at_the_start() {
    let folder = Folder::new();
    folder.report("run drop.json --steps 1 --out drop.snap");
    folder.refuses("drive drop.json --record drop.json", "it is the input");
    folder.refuses("drive --record tape.csv", ".json");
    folder.refuses("drive drop.snap --record tape.json", "snapshot");
    folder.refuses("drive --size 3", "name one");
}

#[test]
fn rays_casts_and_overlaps_find_bodies_by_index() {
    let folder = Folder::new();
    let mut talk = Talk::start(&folder, "drop.json");
    let down = |x: f64| json!({"origin": [x, 10, 0], "direction": [0, -1, 0]});
    let hit = talk.ok(json!({"ray": down(0.0)}));
    assert_eq!([&hit["body"], &hit["normal"]], [&json!(1), &json!([0.0, 1.0, 0.0])]);
    assert!((number(&hit["distance"]) - 8.0).abs() < 1e-4);
    let hits = talk.ok(json!({"rays": [down(0.0), down(3.0), down(99.0)], "exclude": "bob"}));
    assert_eq!(
        [&hits[0]["body"], &hits[1]["body"], &hits[2]],
        [&json!(0), &json!(2), &Value::Null]
    );

    talk.ok(json!({"shapes": {"ball": {"sphere": 2}}}));
    let hit =
        talk.ok(json!({"cast": {"shape": "ball", "position": [0, 10, 0], "travel": [0, -20, 0]}}));
    assert!((number(&hit["distance"]) - 6.0).abs() < 0.01, "{hit}");
    let ball = json!({"shape": "ball", "position": [1.5, 1, 0]});
    assert_eq!(talk.ok(json!({"overlap": ball})), json!([0, 1, 2]));
    assert_eq!(talk.ok(json!({"overlap": ball, "types": ["static"]})), json!([0]));
    for (request, place) in [
        (json!({"cast": ball}), "cast.travel"),
        (json!({"ray": {"origin": [0, 0, 0], "direction": [0, 0, 0]}}), "ray.direction"),
        (json!({"ray": down(0.0), "overlap": ball}), "the request"),
        (json!({"shapes": {"ball": {"sphere": 1}}}), "shapes"),
    ] {
        let reply = talk.ask(request);
        assert!(
            reply["error"]["message"].as_str().is_some_and(|it| it.starts_with(place)),
            "{reply}"
        );
    }
    talk.end();
}
