//! `playcrew play`, on a display of the test's own, with real key presses.

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::{Value as Json, json};

use crate::game::{Game, assert_has};

pub struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

pub struct Screen {
    pub display: String,
    _server: Running,
}

impl Screen {
    pub fn new() -> Self {
        let screen = Command::new("Xvfb")
            .args(["-displayfd", "1", "-screen", "0", "640x480x24", "-nolisten", "tcp", "-noreset"])
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn();
        let mut screen = Running(screen.expect("Xvfb is on the path"));
        let display = format!(
            ":{}",
            BufReader::new(screen.0.stdout.take().unwrap()).lines().next().unwrap().unwrap()
        );
        Self { display, _server: screen }
    }
}

pub struct Player {
    game: Running,
    said: Receiver<String>,
    screen: Screen,
}

impl Player {
    pub fn start(game: &Game, arguments: &[&str]) -> Self {
        game.call(
            "game_settings",
            json!({"operation": "set", "settings": {"window": {"width": 320, "height": 200}}}),
        );
        Self::of(game.drawing("gpu", &[&["play", "--json"], arguments].concat()), "Playcrew")
    }

    pub fn of(command: Command, title: &str) -> Self {
        Self::on(Screen::new(), command, title)
    }

    fn on(screen: Screen, mut command: Command, title: &str) -> Self {
        let mut game = Running(
            command
                .env("DISPLAY", &screen.display)
                .stdout(Stdio::piped())
                .stderr(Stdio::piped())
                .spawn()
                .unwrap(),
        );
        let ((sender, said), lines) =
            (channel(), BufReader::new(game.0.stderr.take().unwrap()).lines());
        std::thread::spawn(move || {
            lines.map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        let player = Self { game, said, screen };
        player.hears("Playing");
        player.does(&format!("search --sync --onlyvisible --name {title} windowfocus --sync"));
        player
    }

    pub fn does(&self, line: &str) {
        let done = Command::new("xdotool")
            .args(line.split(' '))
            .env("DISPLAY", &self.screen.display)
            .status();
        assert!(done.expect("xdotool is on the path").success(), "{line}");
    }

    #[track_caller]
    pub fn hears(&self, text: &str) {
        let mut heard = String::new();
        while !heard.contains(text) {
            heard += &self
                .said
                .recv_timeout(Duration::from_secs(90))
                .unwrap_or_else(|_| panic!("no `{text}` in: {heard}"));
        }
    }

    pub fn quits(self) -> Json {
        self.does("key F10");
        self.ends()
    }

    fn ends(mut self) -> Json {
        let mut out = String::new();
        self.game.0.stdout.take().unwrap().read_to_string(&mut out).unwrap();
        assert!(self.game.0.wait().unwrap().success(), "{out}");
        serde_json::from_str(&out).unwrap()
    }
}

#[test]
#[ignore = "needs Xvfb, xdotool and a Vulkan driver"]
fn keys_reach_the_goal_a_click_reaches_its_entity_and_a_save_reloads() {
    let game = Game::starter();
    let player = Player::start(&game, &["--camera", "follow", "--record"]);
    let script = game.read("scripts/player.wander");
    game.write("scripts/player.wander", "behavior Player\n  on tik\n");
    player.hears("compile_error");
    game.write(
        "scripts/player.wander",
        script.replace("  on tick", "  on click\n    log \"poked\"\n  end\n\n  on tick"),
    );
    player.hears("Reloaded");
    player.does("search --name Playcrew mousemove --window %1 160 100 click 1");
    player.hears("poked");
    player.does("keydown w");
    player.hears("Completed");
    player.does("keyup w");
    assert_eq!(player.quits()["playtests"], json!(["P-1"]));
    assert_eq!(game.call("playtest_replay", json!({"playtest": "P-1"}))["matches"], true);
    game.ok("playtest");
    assert_has(game.read("studio/playtests/P-2/report.html"), &["<td>human<br>"]);
    let watcher = Player::start(&game, &["--replay", "P-1"]);
    watcher.hears("Completed");
    watcher.quits();
}

#[test]
#[ignore = "needs Xvfb, xdotool and a Vulkan driver"]
fn a_recording_outlasts_a_signal_and_pruning() {
    let game = Game::starter();
    for (signal, id) in [("-INT", "P-1"), ("-HUP", "P-2")] {
        let player = Player::start(&game, &["--record"]);
        player.does("keydown w");
        player.hears("Completed");
        Command::new("sh")
            .arg("-c")
            .arg(format!("kill {signal} {}", player.game.0.id()))
            .status()
            .unwrap();
        assert_eq!(player.ends()["playtests"], json!([id]));
    }
    assert_has(game.ok("prune"), &["Nothing to remove"]);
}

#[test]
#[cfg(target_os = "linux")]
fn with_no_display_it_says_so() {
    let game = Game::starter();
    let output = game
        .command(&["play"])
        .env_remove("DISPLAY")
        .env_remove("WAYLAND_DISPLAY")
        .output()
        .unwrap();
    assert_has(
        String::from_utf8_lossy(&output.stderr),
        &["cannot show a window", "playcrew render"],
    );
}

#[test]
#[ignore = "needs Xvfb, xdotool and a Vulkan driver"]
fn keys_go_by_their_place_on_a_french_keyboard() {
    let (game, screen) = (Game::starter(), Screen::new());
    let layout = Command::new("setxkbmap").arg("fr").env("DISPLAY", &screen.display).status();
    assert!(layout.unwrap().success());
    game.call(
        "game_settings",
        json!({"operation": "set", "settings": {"window": {"width": 320, "height": 200}}}),
    );
    let player = Player::on(screen, game.drawing("gpu", &["play", "--json"]), "Playcrew");
    // Z lies where a US keyboard has W.
    player.does("keydown z");
    player.hears("Completed");
    player.quits();
}
