//! A command that is killed at each of its steps in turn.

use std::process::Command;

use serde_json::json;

use crate::game::{Game, SCENE, assert_has};

/// Calls `check` on each project in which the command was killed at one of these system calls.
fn kill_at_each(calls: &[&str], prepare: fn(&Game), arguments: &[&str], check: fn(&Game)) {
    let mut kills = 0;
    for call in calls {
        for count in 1.. {
            let game = Game::starter();
            prepare(&game);
            let (inner, mut strace) = (game.command(arguments), Command::new("strace"));
            strace
                .args(["-f", "-o", "/dev/null", "-e", &format!("trace=?{call}"), "-e"])
                .arg(format!("inject=?{call}:signal=KILL:when={count}"))
                .arg(inner.get_program())
                .args(inner.get_args())
                .envs(inner.get_envs().filter_map(|(name, value)| Some((name, value?))))
                .current_dir(game.root());
            let ran = strace.output().expect("strace is on the path");
            if ran.status.code().is_some() {
                assert!(ran.status.success(), "{ran:?}");
                break;
            }
            check(&game);
            kills += 1;
        }
    }
    assert!(kills >= 3, "{kills}");
}

#[test]
#[ignore = "needs strace"]
fn a_hand_edit_after_a_kill_is_kept_and_the_change_is_whole_or_absent() {
    let steps = json!({"request_key": "once", "operations": [
        {"tool": "script_write", "args": {"path": "new/idle.wander", "source": "on tick end"}},
        {"tool": "entity_create", "args": {"name": "Tool"}},
        {"tool": "script_write", "args": {"path": "tail/idle.wander", "source": "on tick end"}},
    ]});
    let arguments = ["call", "batch", &steps.to_string()];
    let prepare = |game: &Game| _ = game.call("entity_create", json!({"name": "Earlier"}));
    kill_at_each(&["renameat", "renameat2"], prepare, &arguments, |game| {
        game.write(SCENE, game.read(SCENE).replace("Floor", "HandEdited"));
        let scene = game.ok("call scene_overview");
        assert_has(&scene, &["HandEdited", "Earlier"]);
        let traces = [
            scene.contains("Tool"),
            game.root().join("new").exists(),
            game.root().join("tail/idle.wander").exists(),
            !game.private_text("requests").is_empty(),
        ];
        assert_eq!(traces, [traces[0]; 4]);
        crate::history::undo(game, 9);
        assert_eq!(game.files(), Game::starter().files());
    });
}

#[test]
#[ignore = "needs strace"]
fn a_killed_playtest_is_stored_whole_or_not_at_all() {
    kill_at_each(
        &["fsync"],
        |_| (),
        &["playtest", "--runs", "1", "--seconds", "1"],
        |game| {
            game.ok("call studio_overview");
            if game.root().join("studio/playtests/P-1").exists() {
                assert_eq!(
                    game.call("playtest_replay", json!({"playtest": "P-1"}))["matches"],
                    true
                );
            }
        },
    );
}
