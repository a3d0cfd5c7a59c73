//! What a command does when its reader goes away, or its user presses Ctrl-C.

use crate::game::Game;

#[test]
fn a_closed_pipe_changes_no_exit_code() {
    let cases = [
        ("tools", 0),
        ("--help", 0),
        ("playtest", 0),
        ("studio board", 0),
        ("studio run --json --loop playtest_fix_verify --provider builtin", 0),
        ("call no_such_tool", 1),
        ("compare P-8 P-9", 1),
        ("studio run --loop bug_bish", 2),
        ("no_such_command", 2),
    ];
    for (line, code) in cases {
        let (game, (reader, writer)) = (Game::starter(), std::io::pipe().unwrap());
        drop(reader);
        let mut command = game.command(&Vec::from_iter(line.split(' ')));
        let status = command.stdout(writer.try_clone().unwrap()).stderr(writer).status().unwrap();
        assert_eq!(status.code(), Some(code), "{line}");
    }
}

#[cfg(unix)]
#[test]
fn a_loop_that_ctrl_c_stops_has_failed() {
    use std::io::BufRead;
    use std::process::{Command, Stdio};

    let game = Game::starter();
    let stages = serde_json::json!([
        {"id": "greet", "assignees": ["nimbus"], "instruction": "Hello."},
        {"id": "play", "kind": "playtest", "playtest": {"runs": 10000, "seconds": 600, "policy": "random"}}
    ]);
    game.call("studio_loop_define", serde_json::json!({"name": "long", "stages": stages}));
    let mut command = game.command(&["studio", "run", "--provider", "builtin"]);
    let mut runner = command.stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = std::io::BufReader::new(runner.stdout.take().unwrap()).lines();
    assert!(lines.any(|it| it.unwrap().contains("Iteration 1")));
    Command::new("sh").args(["-c", &format!("kill -INT {}", runner.id())]).status().unwrap();
    assert_eq!(runner.wait().unwrap().code(), Some(1));
    assert_eq!(game.json("studio/loops/long.loop.json")["state"]["stop_reason"], "cancelled");
}
