//! Two branches of one studio.

use std::process::Command;

use serde_json::{Value as Json, json};

use crate::game::{Game, assert_has};

fn git(game: &Game, line: &str) -> bool {
    let mut git = Command::new("git");
    git.args([
        "-c",
        "user.name=Test",
        "-c",
        "user.email=test@example.com",
        "-c",
        "commit.gpgsign=false",
        "-c",
        "core.editor=true",
    ]);
    git.args(line.split(' ')).current_dir(game.root()).output().unwrap().status.success()
}

/// One of every record, each marked with the side's name and citing the others.
fn work(game: &Game, side: &str) {
    let playtest =
        game.call("playtest_run", json!({"label": side, "seconds": 1 + side.len()}))["id"].take();
    let item = game.call(
        "studio_feedback_submit",
        json!({"category": "bug", "summary": side, "evidence": {"playtest": playtest}}),
    )["id"]
        .take();
    let tasks = game.call(
        "studio_decide",
        json!({"feedback": item, "verdict": "act", "rationale": side, "tasks": [{"title": side}]}),
    )["tasks"]
        .take();
    game.call("studio_task_create", json!({"title": side, "depends_on": tasks}));
    let text = format!("{side} {}", tasks[0].as_str().unwrap());
    let message = game.call(
        "studio_message_send",
        json!({"text": text, "task": tasks[0], "feedback": item, "as": "cirro"}),
    )["id"]
        .take();
    game.call("studio_message_send", json!({"text": side, "reply_to": message}));
    game.call("studio_memory", json!({"as": "cirro", "action": "note", "text": text}));
    if side == "theirs" {
        game.call("studio_inbox", json!({"as": "haze"}));
    }
    game.call("studio_task_update", json!({"task": "T-1", "comment": format!("From {side}.")}));
}

fn records(game: &Game) -> [Vec<Json>; 4] {
    let list = |path, key| game.json(path)[key].as_array().unwrap().clone();
    let messages =
        game.read("studio/messages.jsonl").lines().map(|line| line.parse().unwrap()).collect();
    [
        list("studio/board.json", "tasks"),
        list("studio/feedback.json", "items"),
        list("studio/decisions.json", "items"),
        messages,
    ]
}

/// Every record must cite only records of its own side.
fn check_references(game: &Game, sides: usize, has_playtests: bool) {
    let all = records(game);
    assert_eq!(all.each_ref().map(Vec::len), [2, 1, 1, 2].map(|each| each * sides));
    let side = |it: &Json| {
        ["label", "title", "summary", "rationale", "text"]
            .iter()
            .find_map(|key| it[key].as_str()?.split(' ').next().map(String::from))
    };
    for record in all.iter().flatten() {
        let text = record.to_string();
        let words = text.split(|it: char| !it.is_alphanumeric() && it != '-');
        let cited: Vec<_> = words
            .filter(|word| word.len() > 2 && ["T-", "F-", "D-", "M-", "P-"].contains(&&word[..2]))
            .collect();
        assert!(cited.len() > 1, "{record}");
        for id in cited.into_iter().filter(|id| has_playtests || !id.starts_with('P')) {
            let mut found: Vec<_> =
                all.iter().flatten().filter(|it| it["id"] == id).cloned().collect();
            if id.starts_with('P') {
                found.push(game.json(&format!("studio/playtests/{id}/report.json")));
            }
            assert!(
                found.len() == 1 && found[0]["id"] == id && side(&found[0]) == side(record),
                "{id} in {record}"
            );
        }
    }
    game.call("studio_overview", json!({}));
}

fn branched() -> Game {
    let game = Game::starter();
    for (side, before) in
        [("base", "init -b main"), ("theirs", "checkout -b other"), ("ours", "checkout main")]
    {
        assert!(git(&game, before));
        work(&game, side);
        assert!(git(&game, "add -A") && git(&game, "commit -m work"));
    }
    game
}

#[test]
fn a_stopped_merge_or_rebase_is_repaired() {
    for verb in ["merge", "rebase"] {
        let game = branched();
        assert!(!git(&game, &format!("{verb} other")));
        assert_has(game.refused("studio_overview", json!({})), &["studio repair"]);
        assert_has(game.ok("studio repair"), &["T-3 is now T-5", "P-2 is now P-3"]);
        assert_has(game.ok("studio repair"), &["nothing to repair"]);
        assert!(git(&game, &format!("{verb} --continue")));
        check_references(&game, 3, true);
        let (all, memory) = (records(&game), game.json("agents/cirro.agent.json")["memory"].take());
        assert!(
            memory
                .as_array()
                .unwrap()
                .iter()
                .all(|note| all[3].iter().any(|it| it["text"] == *note)),
            "{memory}"
        );
        assert!(
            verb == "rebase" || game.json("studio/usage.json")["read_cursors"]["haze"] == "M-2"
        );
        assert_has(
            &game.json("studio/board.json")["tasks"][0],
            &["From base.", "From ours.", "From theirs."],
        );
        assert_eq!(game.json("studio/usage.json")["agents"]["cirro"]["tool_calls"], 6);
        assert!(game.root().join("studio/playtests/P-3/heatmap.png").exists());
    }
}

#[test]
fn lists_that_kept_both_sides_are_repaired() {
    let game = branched();
    assert!(git(&game, "checkout other"));
    let theirs = records(&game);
    assert!(git(&game, "checkout main"));
    let mut both = records(&game);
    both.iter_mut()
        .zip(theirs)
        .for_each(|(ours, theirs)| ours.extend_from_slice(&theirs[theirs.len() / 2..]));
    let [tasks, feedback, decisions, messages] = both;
    game.write("studio/board.json", json!({"tasks": tasks}).to_string());
    game.write("studio/feedback.json", json!({"items": feedback}).to_string());
    game.write("studio/decisions.json", json!({"items": decisions}).to_string());
    game.write(
        "studio/messages.jsonl",
        messages.iter().map(|it| format!("{it}\n")).collect::<String>(),
    );
    assert_has(
        game.refused("studio_task_list", json!({})),
        &["two records have the id T-3", "studio repair"],
    );
    assert!(!game.ok("studio repair").contains("warning"));
    check_references(&game, 3, false);
}
