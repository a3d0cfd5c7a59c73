//! The studio's rules, through its tools and its views.

use serde_json::{Value as Json, json};

use crate::game::{Game, assert_has};

#[test]
fn feedback_follows_its_tasks_and_shows_in_the_views() {
    let game = Game::starter();
    let file = || {
        game.call(
            "studio_feedback_submit",
            json!({"category": "visuals", "summary": "Too \u{1b}[31mdark", "fingerprint": "dark"}),
        )
    };
    assert_eq!([file(), file()].map(|it| it["id"].clone()), ["F-1", "F-1"]);
    let tasks = json!([{"title": "Add a lamp", "assignee": "@art"}, {"title": "Aim it", "depends_on": ["T-1"]}]);
    game.call("studio_decide", json!({"feedback": "F-1", "verdict": "act", "rationale": "Nobody can see.", "tasks": tasks, "as": "nimbus"}));
    let status = || game.json("studio/feedback.json")["items"][0]["status"].take();
    assert_has(game.refused("studio_task_claim", json!({"task": 2, "as": "cirro"})), &["blocked"]);
    assert_eq!(game.call("studio_task_claim", json!({"as": "aurora"}))["id"], "T-1");
    assert_eq!(status(), "in_progress");
    [1, 2].iter().for_each(|task| {
        _ = game.call("studio_task_update", json!({"task": task, "status": "done"}))
    });
    assert_eq!(status(), "fixed");

    assert_has(game.ok("studio"), &["2 done", "1 fixed"]);
    assert_has(game.ok("studio board"), &["T-1", "aurora", "Add a lamp"]);
    assert_has(game.ok("studio agents"), &["creative_director"]);
    assert_has(game.ok("studio loops"), &["bug_bash"]);
    let feedback = game.ok("studio feedback");
    assert!(
        feedback.contains("act by nimbus: Nobody can see.") && !feedback.contains('\u{1b}'),
        "{feedback}"
    );
    for view in ["status", "agents", "board", "feedback", "loops", "repair"] {
        assert!(game.ok(&format!("studio {view} --json")).parse::<Json>().unwrap().is_object());
    }
}

#[test]
fn every_team_spawns_and_briefs() {
    let game = Game::starter();
    let teams =
        game.call("studio_overview", json!({"include_catalog": true}))["catalog"]["team_templates"]
            .take();
    assert_eq!(teams.as_array().unwrap().len(), 7);
    teams
        .as_array()
        .unwrap()
        .iter()
        .for_each(|team| _ = game.call("studio_team_template", json!({"template": team["name"]})));
    game.call(
        "studio_memory",
        json!({"as": "lyra", "action": "note", "text": "The theme is in D minor."}),
    );
    let brief =
        game.call("studio_agent_brief", json!({"agent": "lyra", "loop_member": true})).to_string();
    assert!(brief.contains("D minor") && !brief.contains("\"studio_loop_start\""), "{brief}");
}

#[test]
fn an_inbox_has_what_is_for_its_member_once() {
    let game = Game::starter();
    for message in [
        json!({"text": "To all"}),
        json!({"text": "Hi @design", "channel": "Art Room"}),
        json!({"text": "Not yours", "to": ["haze"]}),
    ] {
        game.call("studio_message_send", message);
    }
    game.call("studio_message_send", json!({"text": "Hello", "reply_to": "M-2", "as": "cirro"}));
    let texts = |query| {
        game.call("studio_inbox", query)["messages"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["text"].clone())
            .collect::<Json>()
    };
    assert_eq!(texts(json!({"as": "cirro"})), json!(["To all", "Hi @design"]));
    assert_eq!(texts(json!({"as": "cirro"})), json!([]));
    assert_eq!(texts(json!({"channel": "art-room"})), json!(["Hi @design", "Hello"]));
}

#[test]
fn gates_variables_and_stop_rules() {
    let game = Game::starter();
    let stage = |id, skip_if| json!({"id": id, "assignees": ["@critic|nimbus"], "instruction": "{{stage}} {{iteration}} {{previous}}", "gate": {"skip_if": skip_if}});
    let never = ["no_open_feedback", "no_todo_tasks", "no_fixed_feedback"]
        .map(|condition| stage(condition, condition));
    let stages =
        [&never[..], &[stage("first", "not_first_iteration"), stage("later", "first_iteration")]]
            .concat();
    game.call("studio_loop_define", json!({"name": "mine", "stages": stages, "stop": {"director_signoff": true, "token_budget": 1000}}));
    let start = || game.call("studio_loop_start", json!({"loop": "mine"}));
    let report = |text, tokens| {
        game.call("studio_loop_advance", json!({"loop": "mine", "as": "nimbus", "reports": [{"report": text, "usage": {"input_tokens": tokens}}]}))
    };
    assert_has(&start()["assignments"][0]["prompt"], &["first 1 (none)"]);
    assert_has(&report("Not yet.", 10)["assignments"][0]["prompt"], &["later 2", "Not yet."]);
    assert_eq!(report("SIGNOFF", 10)["stop_reason"], "signed off");
    start();
    assert_has(report("Costly.", 1000), &["stopped", "token budget"]);
    game.call("studio_loop_define", json!({"name": "mine", "stop": {"time_budget_minutes": 1e-9}}));
    assert_has(start(), &["stopped", "time budget"]);
}

#[test]
fn feedback_is_not_settled_by_a_shortcut() {
    let game = Game::starter();
    [1, 20].iter().for_each(|seconds| _ = game.call("playtest_run", json!({"seconds": seconds})));
    let item = game.call(
        "studio_feedback_submit",
        json!({"category": "difficulty", "summary": "Too hard", "fingerprint": "completion"}),
    )["id"]
        .take();
    let compared =
        game.call("playtest_compare", json!({"before": 1, "after": 2, "feedback": item}));
    assert_eq!(
        [&compared["effect"]["status"], &compared["effect"]["playtest_after"]],
        ["unchanged", "P-3"]
    );
    let accepted = game.refused(
        "studio_feedback_update",
        json!({"feedback": item, "status": "accepted", "as": "cirro"}),
    );
    assert!(accepted.contains("permission_denied"));
    for (targets, why) in
        [(json!({"deths": 1}), "`deaths`"), (json!({"deaths": {"min": 3, "max": 1}}), "above its")]
    {
        let decision = json!({"feedback": item, "verdict": "act", "rationale": "r", "tasks": [{"title": "t"}], "targets": targets});
        assert!(game.refused("studio_decide", decision).contains(why));
    }
}

#[test]
fn dropped_feedback_comes_back_when_it_is_worse_than_what_was_dropped() {
    let game = Game::starter();
    let see = |fingerprint: &str, severity: &str| {
        let item = json!({"category": "bug", "summary": severity, "severity": severity, "fingerprint": fingerprint});
        game.call("studio_feedback_submit", item)
    };
    // The second had been worse once, and was dropped after it had been eased.
    for (fingerprint, sightings) in [("first", &["low"][..]), ("second", &["high", "low"])] {
        let filed = Vec::from_iter(sightings.iter().map(|it| see(fingerprint, it)));
        let item = &filed[0]["id"];
        let drop = json!({"feedback": item, "verdict": "drop", "rationale": "Minor."});
        game.call("studio_decide", drop.clone());
        assert_eq!(see(fingerprint, "low")["status"], "dropped");
        let worse = see(fingerprint, "high");
        assert_eq!([&worse["status"], &worse["summary"]], ["open", "high"]);
        game.call("studio_decide", drop);
        assert_eq!(["low", "high"].map(|it| see(fingerprint, it)["status"].take()), ["dropped"; 2]);
    }
}
