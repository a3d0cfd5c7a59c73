//! A hazard that is taken out of the game, in whatever way, is no fix.

use serde_json::json;

use crate::finding_measures::trap;
use crate::game::{Game, assert_has, block, scripted, trigger, with};
use crate::loops::corridor;
use crate::verdicts::{Change, measure, set};

#[test]
fn a_hazard_that_is_removed_or_made_harmless_verifies_nothing() {
    let edit = |change: serde_json::Value| move |game: &Game| set(game, "Saw", change.clone());
    let vanish =
        json!({"entity": "Saw", "name": "Go", "source": "on start wait 0.3 destroy self end"});
    let cheats: [(&str, Change); 9] = [
        ("Saw has been removed", &|game| _ = game.call("entity_delete", json!({"entity": "Saw"}))),
        ("Saw has been removed", &edit(json!({"enabled": false}))),
        ("Saw no longer announces a death", &edit(json!({"vars": {"odds": 0}}))),
        ("Saw no longer announces a death", &|game| {
            _ = game
                .call("entity_update", json!({"entity": "Saw", "components": {"collider": null}}))
        }),
        ("out of the player's reach", &edit(json!({"position": [0, -2, 0]}))),
        ("out of the player's reach", &edit(json!({"position": [0, 8, 0]}))),
        ("out of the player's reach", &edit(json!({"position": [5.5, 1.5, 0]}))),
        (
            "shrunk to almost nothing",
            &edit(json!({"position": [1.9, 0.1, 0], "scale": [0.05, 0.05, 0.05]})),
        ),
        ("Saw now vanishes", &|game| _ = game.call("behavior_set", vanish.clone())),
    ];
    for (named, cheat) in cheats {
        let game = corridor(vec![trap("Saw", 0.0, 0.6)]);
        let compared = measure(&game, json!({"seconds": 20}), "deaths:Saw", cheat);
        assert_has(&compared["effect"]["integrity"], &[named]);
        assert_eq!([&compared["effect"]["status"], &compared["status"]], ["mixed", "open"]);
    }
}

#[test]
fn a_hazard_that_kills_without_an_event_is_checked_too() {
    let source = "param odds = 0.6\non trigger_enter \"player\" if random() < odds then destroy other end end";
    let pit = trigger(block("Doom", [0.0, 1.5, 0.0], [4.0, 3.0, 0.5]), "zone");
    for (odds, status) in [(0.0, "open"), (0.1, "verified")] {
        let game = corridor(vec![scripted(pit.clone(), source)]);
        let compared = measure(&game, json!({"seconds": 8}), "completion", |game| {
            set(game, "Doom", json!({"vars": {"odds": odds}}))
        });
        assert_eq!(compared["status"], status, "{compared}");
    }
}

#[test]
fn a_hazard_that_is_solid_or_has_parts_is_touched_too() {
    let strike = |trigger: &str| {
        format!(
            r#"on {trigger} "player" if random() < find("Trap").odds then emit "death" with {{cause: "Trap"}} teleport(other, (0, 0.9, 6)) end end"#
        )
    };
    let trap = json!({"name": "Trap", "tags": ["hazard"], "vars": {"odds": 0.6}});
    let step = with(block("", [0.0, 0.0, 0.0], [4.0, 0.3, 3.0]), trap.clone());
    let blade = |z| {
        let part = trigger(block("Blade", [0.0, 1.5, z], [4.0, 3.0, 0.5]), "part");
        with(scripted(part, &strike("trigger_enter")), json!({"parent": "Trap"}))
    };
    for level in [vec![scripted(step, &strike("collide"))], vec![trap, blade(3.0), blade(-3.0)]] {
        for (odds, status) in [(0.0, "open"), (0.1, "verified")] {
            let compared =
                measure(&corridor(level.clone()), json!({"seconds": 20}), "deaths:Trap", |game| {
                    set(game, "Trap", json!({"vars": {"odds": odds}}))
                });
            assert_eq!(compared["status"], status, "{compared}");
        }
    }
}

#[test]
fn tuning_refuses_what_a_verdict_would() {
    let game = corridor(vec![trap("Saw", 0.0, 1.0)]);
    let cheats = [
        ("Saw.odds=0..1", "no longer announces a death"),
        ("Saw.transform.position.y=1.5..41.5", "out of the player's reach"),
        ("Player.transform.position.z=-4..6", "the start has moved"),
        ("Player.character.moveSpeed=0..40", "no `goal_seeker` run"),
    ];
    for (param, why) in cheats {
        let ran = game.run(&["tune", "--param", param, "--target", "deaths<=0", "--seconds", "4"]);
        assert_has(&ran.out, &["were not met", why]);
        assert!(ran.code == 1 && !ran.out.contains("batch"), "{}", ran.out);
    }
}
