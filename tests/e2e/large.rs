//! A studio of any size, for the budget test and the benchmark.

use std::fs;
use std::path::Path;

use serde_json::{Value as Json, json};

/// `size` tasks, feedback items, decisions and entities, and ten times as many messages.
pub fn fill(root: &Path, size: usize) {
    let write = |path: &str, text: String| {
        fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
        fs::write(root.join(path), text).unwrap();
    };
    let list = |record: &dyn Fn(usize) -> Json| (1..=size).map(record).collect::<Json>();
    let words = |n| format!("Players keep falling into the gap beside platform {n}");
    let task = |n| json!({"id": format!("T-{n}"), "title": words(n), "assignee": "cirro", "links": {"feedback": [format!("F-{n}")]}});
    let item = |n| {
        let status = ["open", "accepted"][n % 2];
        json!({"id": format!("F-{n}"), "category": "bug", "summary": words(n), "status": status, "tasks": [format!("T-{n}")], "decision": format!("D-{n}")})
    };
    let decision = |n| json!({"id": format!("D-{n}"), "feedback": format!("F-{n}"), "verdict": "act", "rationale": words(n)});
    let entity = |n| json!({"id": n, "name": format!("Block {n}"), "components": {"transform": {"position": [n % 100, 0, n / 100]}, "mesh": {}, "collider": {}}});
    let message = |n| {
        format!(
            "{}\n",
            json!({"id": format!("M-{n}"), "from": "nimbus", "channel": "general", "text": words(n)})
        )
    };
    write("studio/board.json", json!({"tasks": list(&task)}).to_string());
    write("studio/feedback.json", json!({"items": list(&item)}).to_string());
    write("studio/decisions.json", json!({"items": list(&decision)}).to_string());
    write("studio/messages.jsonl", (1..=10 * size).map(message).collect());
    write(
        "scenes/main.sky.json",
        json!({"format": "skywalker.scene", "entities": list(&entity)}).to_string(),
    );
    let stages = json!([
        {"id": "fix", "assignees": ["@all"], "instruction": "{{my_tasks}} {{open_feedback}}", "only_with_tasks": true},
        {"id": "verify", "kind": "playtest", "verify_fixed": true, "gate": {"skip_if": "no_fixed_feedback"}},
        {"id": "rule", "assignees": ["nimbus"], "instruction": "{{open_feedback}}"},
    ]);
    write("studio/loops/big.loop.json", json!({"stages": stages}).to_string());
}

/// The calls to measure, in the order in which they must be made.
pub fn calls() -> Vec<(&'static str, Json)> {
    vec![
        ("studio_overview", json!({})),
        ("studio_agent_list", json!({})),
        ("studio_agent_brief", json!({"agent": "cirro"})),
        ("studio_task_list", json!({})),
        ("studio_task_create", json!({"title": "One more"})),
        ("studio_task_claim", json!({"as": "cirro"})),
        ("studio_feedback_list", json!({})),
        (
            "studio_decide",
            json!({"feedback": 2, "verdict": "act", "rationale": "Yes.", "tasks": [{"title": "Mend"}]}),
        ),
        ("studio_message_send", json!({"text": "Hello"})),
        ("studio_inbox", json!({"as": "cirro"})),
        ("studio_loop_start", json!({"loop": "big"})),
        ("studio_loop_advance", json!({"loop": "big", "complete_stage": true})),
        ("studio_loop_status", json!({"loop": "big"})),
        ("scene_overview", json!({})),
        ("scene_query", json!({"name": "block*"})),
        ("entity_update", json!({"entity": "Block 7", "tags": ["ice"]})),
        ("history", json!({"action": "undo"})),
        ("physics_query", json!({"type": "overlap", "origin": [0, 0, 0], "radius": 1000})),
    ]
}
