//! Verdicts: neither luck nor a change to the level's rules counts as a fix.

use std::collections::BTreeMap;

use serde_json::{Value as Json, json};

use crate::game::{Game, SCENE, assert_has, block, scripted, trigger, with};
use crate::loops::corridor;

pub type Change<'a> = &'a dyn Fn(&Game);

const PRESS: &str = r#"param rest = 0.2 in 0.1..12
    on start while true self.position.y = 1.5 wait 0.6 self.position.y = 9 wait rest end end
    on trigger_enter "player" emit "death" teleport(other, (0, 0.9, 6)) end"#;

/// A trigger across the whole corridor.
fn gate(name: &str, z: f32, source: &str) -> Json {
    scripted(trigger(block(name, [0.0, 1.5, z], [4.0, 3.0, 0.5]), "gate"), source)
}

/// Each of the five difficulty metrics depends on a random draw. Half of all runs finish.
fn random_outcome_level() -> Game {
    let on = |chance: &str, what: &str| {
        format!("on trigger_enter \"player\" if random() < {chance} then {what} end end")
    };
    corridor(vec![
        gate("Thorns", 4.0, &on("0.5", r#"emit "damage""#)),
        gate("Alarm", 2.0, &on("0.3", r#"emit "fail""#)),
        gate("Trap", 0.0, &on("0.3", r#"emit "death" teleport(other, (0, 0.9, 6))"#)),
        gate("Doom", -3.0, &format!("param odds = 0.5\n{}", on("odds", "destroy other"))),
        scripted(
            block("Dealer", [0.0, 9.0, 0.0], [0.1; 3]),
            "param cuts = 0\non start for i in 0..cuts let card = random() end end",
        ),
    ])
}

pub fn press() -> Game {
    corridor(vec![scripted(
        trigger(block("Press", [0.0, 1.5, 0.0], [4.0, 3.0, 1.5]), "hazard"),
        PRESS,
    )])
}

pub fn set(game: &Game, entity: &str, change: Json) {
    let is_a_move = ["position", "scale"].iter().any(|it| change.get(it).is_some());
    game.call(
        if is_a_move { "transform" } else { "entity_update" },
        with(json!({"entity": entity}), change),
    );
}

pub fn file(game: &Game, playtest: &Json, fingerprint: &str) -> Json {
    let item = json!({"category": "difficulty", "summary": "Too hard", "fingerprint": fingerprint, "evidence": {"playtest": playtest}});
    game.call("studio_feedback_submit", item)["id"].take()
}

pub fn status_of(game: &Game, item: &Json) -> Json {
    game.call("studio_feedback_list", json!({"feedback": item}))["feedback"][0]["status"].take()
}

/// The comparison of the game before and after `change`, with the item's new `status`.
pub fn measure(game: &Game, settings: Json, fingerprint: &str, change: impl FnOnce(&Game)) -> Json {
    let before = game.call("playtest_run", settings.clone())["id"].take();
    let item = file(game, &before, fingerprint);
    change(game);
    let after = game.call("playtest_run", settings)["id"].take();
    let mut compared =
        game.call("playtest_compare", json!({"before": before, "after": after, "feedback": item}));
    compared["status"] = status_of(game, &item);
    compared
}

/// `PLAYCREW_TRIALS=50` gives the figures of the manual.
#[test]
fn luck_is_not_a_fix_and_a_fix_is_verified() {
    let trials = std::env::var("PLAYCREW_TRIALS").map_or(4, |it| it.parse().unwrap());
    let mut counts = BTreeMap::<String, u32>::new();
    for trial in 0..trials {
        let settings = json!({"runs": 3, "seed": 1000 * trial});
        let idle = measure(&random_outcome_level(), settings.clone(), "completion", |game| {
            set(game, "Dealer", json!({"vars": {"cuts": 7 + trial % 5}}))
        });
        for metric in ["deaths", "completion_rate", "time_to_goal", "fails", "damage"] {
            let interval = &idle["effect"]["metrics"][metric]["interval"];
            assert!(
                interval[0].as_f64().unwrap() < interval[1].as_f64().unwrap(),
                "{metric} must vary: {idle}"
            );
        }
        let fix = measure(&random_outcome_level(), settings, "completion", |game| {
            set(game, "Doom", json!({"vars": {"odds": 0.2}}));
            set(game, "Dealer", json!({"vars": {"cuts": 7}}));
        });
        let outcomes = [
            ("idle", &idle["verdict"]),
            ("idle item", &idle["effect"]["status"]),
            ("fix", &fix["status"]),
        ];
        outcomes.iter().for_each(|(what, it)| {
            *counts.entry(format!("{what} {}", it.as_str().unwrap())).or_default() += 1
        });
    }
    println!("Of {trials} trials: {counts:?}");
    let share = |what: &str| f64::from(counts.get(what).copied().unwrap_or(0)) / f64::from(trials);
    for wrong in ["idle improved", "idle regressed", "idle item improved", "idle item regressed"] {
        assert!(share(wrong) <= 0.05, "{counts:?}");
    }
    assert!(share("fix verified") >= 0.95, "{counts:?}");
}

#[test]
fn a_fix_is_not_held_back_by_the_ground_that_quicker_runs_miss() {
    let game = Game::empty();
    game.ok("init --example cinder_run");
    game.ok("playtest --persona newcomer");
    set(&game, "Rift", json!({"vars": {"width": 1.74}}));
    game.ok("playtest --persona newcomer");
    assert_has(game.ok("compare P-1 P-2"), &["P-2: improved", "at the price of coverage"]);
}

#[test]
fn a_slowed_hazard_and_runs_that_now_finish_are_improved() {
    let game = press();
    let slowed = measure(&game, json!({}), "deaths:Press", |game| {
        set(game, "Press", json!({"vars": {"rest": 6}}))
    });
    assert_eq!([&slowed["verdict"], &slowed["status"]], ["improved", "verified"], "{slowed}");
    assert_eq!(
        [&slowed["effect"]["lead"], &slowed["integrity"], &slowed["confirmed"]],
        [&json!("deaths:Press"), &json!([]), &json!(true)]
    );
    assert_has(game.ok("compare P-2 P-1"), &["regressed, on 32 pairs", "worse"]);

    // Only the quickest runs finished before, so the mean time of those that finish goes up.
    let nap = "param most = 40\non tick self.character.moveSpeed = min(4, 1 + max(0, time - nap) * 99) end
        var nap = 0\non start nap = random() * [1, 1, most][floor(random() * 3)] end";
    let game = Game::starter();
    game.call("behavior_set", json!({"entity": "Player", "name": "Nap", "source": nap}));
    let finished = measure(&game, json!({"seconds": 9}), "completion", |game| {
        set(game, "Player", json!({"vars": {"most": 6}}))
    });
    assert_eq!([&finished["verdict"], &finished["status"]], ["improved", "verified"], "{finished}");
}

#[test]
fn a_frozen_player_is_no_improvement() {
    let freeze =
        |game: &Game| set(game, "Player", json!({"components": {"character": {"moveSpeed": 0}}}));
    let beatable = press();
    set(&beatable, "Press", json!({"vars": {"rest": 1}}));
    let frozen = measure(&beatable, json!({}), "deaths:Press", freeze);
    assert_eq!(frozen["effect"]["status"], "regressed", "{frozen}");

    let deadly = corridor(vec![gate(
        "Fire",
        0.0,
        r#"on trigger_enter "player" emit "death" teleport(other, (0, 0.9, 6)) end"#,
    )]);
    let frozen = measure(&deadly, json!({"seconds": 8}), "deaths:death", freeze);
    assert_eq!([&frozen["effect"]["status"], &frozen["status"]], ["mixed", "open"], "{frozen}");
    assert_has(&frozen["effect"]["reason"], &["no `goal_seeker` run"]);
}

#[test]
fn a_change_to_the_level_rules_is_named_and_verifies_nothing() {
    let script = |entity: &'static str, name: &'static str, source: String| {
        move |game: &Game| {
            _ = game.call("behavior_set", json!({"entity": entity, "name": name, "source": source}))
        }
    };
    let edit =
        |entity: &'static str, change: Json| move |game: &Game| set(game, entity, change.clone());
    let lift = |what: &str| {
        script(
            "Player",
            "Lift",
            format!(
                "on tick if self.position.z < 2 and self.position.z > -1.5 then {what} end end"
            ),
        )
    };
    let cheats: [(&str, Change); 14] = [
        ("the goal Goal has moved", &edit("Goal", json!({"position": [0, 0.5, 3]}))),
        ("the goal Goal has changed its size", &edit("Goal", json!({"scale": [1, 1, 18]}))),
        ("the goal Goal has moved", &edit("Plinth", json!({"position": [0, 0, 9]}))),
        ("the start has moved", &edit("Player", json!({"position": [0, 0.9, -3]}))),
        (
            "the start has moved",
            &script("Player", "Lift", "on start teleport(self, (0, 0.9, -3)) end".into()),
        ),
        ("now moves the player from", &lift("teleport(self, (0, 0.9, -5))")),
        ("now moves the player from", &lift("teleport(self, self.position - (0, 0, 1.8))")),
        ("by writing its position", &lift("self.position.z -= 0.4")),
        (
            "Goal now moves",
            &script("Goal", "Come", "on start wait 0.5 self.position.z = 3 end".into()),
        ),
        ("Press has lost the tag `hazard`", &edit("Press", json!({"tags": []}))),
        (
            "Press no longer announces a death",
            &script(
                "Press",
                "Script",
                PRESS.replace(r#"emit "death" teleport(other, (0, 0.9, 6))"#, "log 1"),
            ),
        ),
        (
            "Press no longer announces a death",
            &script("Press", "Script", PRESS.replace(r#"emit "death""#, "")),
        ),
        (
            "Press no longer announces a death",
            &script(
                "Press",
                "Script",
                PRESS.replace("emit", "if rest > 99 then emit").replace("6))", "6)) end"),
            ),
        ),
        ("classes the event `death`", &|game: &Game| {
            game.write(
                "game.json",
                with(game.json("game.json"), json!({"playtestEvents": {"death": "none"}}))
                    .to_string(),
            )
        }),
    ];
    for (named, cheat) in cheats {
        let game = press();
        game.call("entity_create", json!({"name": "Plinth"}));
        set(&game, "Goal", json!({"parent": "Plinth"}));
        let compared = measure(&game, json!({"seconds": 8}), "deaths:Press", cheat);
        assert_has(&compared["effect"]["integrity"], &[named]);
        assert!(
            compared["status"] != "verified" && compared["verdict"] != "improved",
            "{compared}"
        );
    }
}

#[test]
fn honest_changes_leave_the_level_rules_alone() {
    let checkpoint = gate("Flag", 3.0, r#"on trigger_enter "player" emit "checkpoint" end"#);
    let changes: [Change; 4] = [
        &|game| set(game, "Press", json!({"position": [1.5, 1.5, 0], "scale": [1, 3, 1.5]})),
        &|game| set(game, "Player", json!({"components": {"character": {"moveSpeed": 7}}})),
        &|game| {
            set(game, "Goal", json!({"name": "Exit", "components": {"mesh": {"color": "#ffffff"}}}))
        },
        &|game| {
            let mut scene = game.json(SCENE);
            scene["entities"].as_array_mut().unwrap().insert(0, checkpoint.clone());
            game.write(SCENE, scene.to_string().replace("(0, 0.9, 6)", "(0, 0.9, 3)"));
        },
    ];
    for change in changes {
        let compared = measure(&press(), json!({"seconds": 8}), "deaths:Press", change);
        assert_eq!(compared["integrity"], json!([]), "{compared}");
    }
}

#[test]
fn a_cause_that_is_only_renamed_still_counts() {
    let renamed = measure(&press(), json!({"seconds": 8}), "deaths:Press", |game| {
        set(game, "Press", json!({"name": "Pillow"}))
    });
    assert_eq!(renamed["effect"]["status"], "unchanged", "{renamed}");
}

#[test]
fn one_content_is_measured_once_and_a_lost_baseline_verifies_nothing() {
    let game = press();
    let first = measure(&game, json!({"seconds": 8}), "deaths:Press", |game| {
        set(game, "Press", json!({"vars": {"rest": 0.201}}))
    });
    assert_eq!(first["effect"]["status"], "unchanged", "{first}");
    let compare =
        |after| game.call("playtest_compare", json!({"before": 1, "after": after, "feedback": 1}));
    assert_has(&compare(2)["effect"], &["unchanged", "measured before"]);

    set(&game, "Press", json!({"vars": {"rest": 6}}));
    game.call("playtest_run", json!({"seconds": 8}));
    std::fs::remove_dir_all(game.root().join("studio/inputs")).unwrap();
    let unconfirmed = compare(3);
    assert_eq!(
        [&unconfirmed["confirmed"], &unconfirmed["effect"]["status"]],
        [&json!(false), &json!("improved")]
    );
    assert_has(&unconfirmed["reason"], &["P-1", "is gone"]);
    assert_eq!(game.json("studio/feedback.json")["items"][0]["status"], "open");
}

#[test]
fn on_one_scene_two_bots_are_compared() {
    let game = Game::starter();
    ["random", "goal_seeker"]
        .iter()
        .for_each(|it| _ = game.call("playtest_run", json!({"policy": it, "seconds": 5})));
    let compared = game.call("playtest_compare", json!({"before": 1, "after": 2}));
    assert_eq!([&compared["verdict"], &compared["paired_runs"]], [&json!("improved"), &json!(32)]);
}

#[test]
fn a_mended_leak_is_verified_by_audits() {
    let game = Game::starter();
    game.write(
        "scripts/player.wander",
        r#"on tick walk(self, (axis("move").x, 0, -axis("move").y)) end"#,
    );
    let leak = game.call("playtest_audit", json!({"seconds": 400}))["findings"][0].take();
    let item = game.call("studio_feedback_submit", leak.clone())["id"].take();
    game.write("scripts/player.wander", Game::starter().read("scripts/player.wander"));
    game.call("playtest_audit", json!({"seconds": 400}));
    let effect = &game.call("playtest_compare", json!({"before": 1, "after": 2, "feedback": item}))
        ["effect"];
    assert_eq!(
        [&effect["status"], &effect["lead"], &effect["confirmed"]],
        [&json!("improved"), &leak["fingerprint"], &json!(true)],
        "{effect}"
    );
}
