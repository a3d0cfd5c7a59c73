//! Runs Godot and Playcrew, each as a process of its own, and says what they did.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::Value as Json;

use crate::game::Game;
use crate::levels::{WALK_SECONDS, source};

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Measurement {
    pub seconds: f64,
    pub ticks: f64,
    /// How many times the script's handler ran.
    pub calls: f64,
    pub changes: f64,
    pub distance: f64,
    pub megabytes: f64,
    /// Of Godot.
    pub version: u32,
}

impl Measurement {
    pub fn microseconds_per_tick(&self) -> f64 {
        1e6 * self.seconds / self.ticks
    }

    /// Panics unless both engines did the same work in a tick. Distance has a tolerance, since
    /// their character controllers slide along walls differently.
    pub fn check_against(&self, other: &Self, distance_tolerance: f64) {
        let is_alike = |figure: fn(&Self) -> f64, tolerance: f64| {
            let [own, theirs] = [self, other].map(|it| figure(it) / it.ticks);
            (own - theirs).abs() <= tolerance * theirs
        };
        let is_same = is_alike(|it| it.calls, 1e-9) && is_alike(|it| it.changes, 1e-9);
        assert!(
            is_same && is_alike(|it| it.distance, distance_tolerance),
            "other work: {self:?} and {other:?}"
        );
    }
}

/// Only the ticks are timed, and the fastest of both versions' physics engines counts.
pub fn godot(level: &Json) -> Measurement {
    let newer = std::env::var("PLAYCREW_GODOT").expect("name Godot 4 in PLAYCREW_GODOT");
    let peers = [
        (3, "godot3-server", "Bullet"),
        (3, "godot3-server", "GodotPhysics"),
        (4, &newer, "GodotPhysics3D"),
        (4, &newer, "Jolt Physics"),
    ];
    let run = |(version, program, engine): (u32, &str, &str)| {
        let game = Game::empty();
        for file in ["main.gd", "walker.gd", "drone.gd", "tally.gd"] {
            game.write(file, source(&format!("godot{version}/{file}")));
        }
        game.write("level.json", level.to_string());
        let settings = format!("[physics]\n3d/physics_engine=\"{engine}\"\n");
        game.write("project.godot", format!("config_version={}\n{settings}", version + 1));
        let mut command = Command::new(program);
        command.args((version == 4).then_some("--headless"));
        command.args(["--fixed-fps", "60", "-s", "main.gd", "--path"]).arg(game.root());
        let ran = command.env("XDG_DATA_HOME", game.root()).output();
        let ran = ran.unwrap_or_else(|_| panic!("install {program}"));
        let printed = String::from_utf8_lossy(&ran.stdout);
        let line =
            printed.lines().find(|it| it.starts_with('{')).unwrap_or_else(|| panic!("{ran:?}"));
        let ticks = level["ticks"].as_f64().unwrap();
        Measurement { ticks, version, ..serde_json::from_str(line).unwrap() }
    };
    peers.map(run).into_iter().min_by(|a, b| a.seconds.total_cmp(&b.seconds)).unwrap()
}

/// The whole process is timed: starting, loading, playing and writing its report.
pub fn playcrew(game: &Game, threads: u32, arguments: &str) -> (Measurement, Json) {
    let (out, began) = (game.root().join(".printed"), Instant::now());
    let mut command =
        Command::new(std::env::var("PLAYCREW").unwrap_or(env!("CARGO_BIN_EXE_playcrew").into()));
    command.arg("--json").args(arguments.split(' ')).current_dir(game.root()).stderr(Stdio::null());
    command
        .env("RAYON_NUM_THREADS", threads.to_string())
        .stdout(std::fs::File::create(&out).unwrap());
    let mut child = command.spawn().unwrap();
    let status = format!("/proc/{}/status", child.id());
    let peak = move || {
        let text = std::fs::read_to_string(&status).ok()?;
        text.split_once("VmHWM:")?.1.split_whitespace().next()?.parse::<f64>().ok()
    };
    let watcher = std::thread::spawn(move || {
        std::iter::from_fn(|| peak().inspect(|_| std::thread::sleep(Duration::from_millis(5))))
            .last()
    });
    let has_worked = child.wait().unwrap().success();
    let (seconds, printed) = (began.elapsed().as_secs_f64(), std::fs::read_to_string(out).unwrap());
    assert!(has_worked, "{arguments}: {printed}");
    let megabytes = watcher.join().unwrap().unwrap_or(f64::NAN) * 1024.0 / 1e6;
    (
        Measurement { seconds, megabytes, ..Measurement::default() },
        serde_json::from_str(&printed).unwrap(),
    )
}

pub fn playtest(game: &Game, threads: u32, flags: &str) -> Measurement {
    let (measured, reply) = playcrew(game, threads, &format!("playtest --no-screenshots {flags}"));
    let report = game.json(reply["files"]["report"].as_str().unwrap());
    std::fs::remove_dir_all(game.root().join("studio")).unwrap();
    assert_eq!(
        (&report["metrics"]["script_errors"], &report["bot_faults"]),
        (&0.into(), &0.into())
    );
    let runs = report["runs"].as_array().unwrap();
    let sum = |key: &str| runs.iter().map(|run| run[key].as_f64().unwrap()).sum::<f64>();
    // Every run of a script is the same, and only the first few keep what they logged.
    let logged = runs[0]["events"][0]["log"]
        .as_str()
        .and_then(|it| it.rsplit(' ').next()?.parse::<f64>().ok());
    let calls = logged.unwrap_or_default() * runs.len() as f64;
    Measurement {
        ticks: (60.0 * sum("duration")).round(),
        distance: sum("distance"),
        calls,
        ..measured
    }
}

pub fn walk(game: &Game, runs: u32) -> Measurement {
    playtest(game, 1, &format!("--script walk.json --seconds {WALK_SECONDS} --runs {runs}"))
}

pub fn drones(game: &Game, ticks: u32) -> Measurement {
    let (measured, reply) = playcrew(game, 1, &format!("run --ticks {ticks}"));
    let sums = reply["messages"][0]["text"].as_str().unwrap_or_else(|| panic!("{reply}"));
    let [calls, changes, distance] =
        serde_json::from_str(sums).unwrap_or_else(|_| panic!("{reply}"));
    Measurement { ticks: ticks.into(), calls, changes, distance, ..measured }
}
