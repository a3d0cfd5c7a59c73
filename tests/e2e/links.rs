//! Links as users meet them: kept between playtests, and played by personas.

use glam::Vec3;
use playcrew_results::{Arguments, PersonaArguments};
use serde_json::{Value as Json, json};

use crate::game::{Game, block};
use crate::generated::builder::{Builder, Move};
use crate::generated::{expert, mechanics, play, playtest, setting};

/// The starter's player between two banks, with these lines added to each of its ticks.
pub fn chasm(width: f32, each_tick: &str) -> Game {
    let bank = |side: f32| {
        let length = 9.0 - width / 2.0;
        block("Bank", [0.0, -0.5, side * (9.0 - length / 2.0)], [4.0, 1.0, length])
    };
    let game = Game::with([1.0, -1.0].map(bank).into());
    let script = game.read("scripts/player.wander");
    let added = format!("  on tick\n{each_tick}\n");
    game.write("scripts/player.wander", script.replacen("  on tick\n", &added, 1));
    game
}

/// Q carries the player 6 m on, once it has left the ground.
pub const BLINK: &str = "if key_pressed(\"q\") and not grounded(self) and self.position.z > 0 then
    move self by (0, 0, -6)
  end";

fn runs(game: &Game) -> Json {
    game.call("playtest_run", json!({"runs": 3}))["runs"].take()
}

fn all_finish(runs: &Json) -> bool {
    runs.as_array().unwrap().iter().all(|it| it["completed"] == true)
}

#[test]
fn links_and_runs_are_the_same_on_any_threads() {
    let [one, three] = [1, 3].map(|threads| {
        let mut game = mechanics::level(12, false).1.game();
        game.set("RAYON_NUM_THREADS", threads);
        (runs(&game), game.private_text("links"))
    });
    assert!(all_finish(&one.0) && one.1.contains("\"steps\""), "{one:?}");
    assert_eq!(one, three);
}

#[test]
fn links_are_kept_until_the_level_changes() {
    let game = chasm(7.0, BLINK);
    let first = runs(&game);
    assert!(all_finish(&first), "{first}");
    assert_eq!(runs(&game), first);

    let folder = std::fs::read_dir(game.root().join(".playcrew/links")).unwrap();
    let path = folder.last().unwrap().unwrap().path();
    let mut entry: Json = serde_json::from_str(&game.private_text("links")).unwrap();
    entry["guide"]["passages"] = json!([]);
    std::fs::write(&path, entry.to_string()).unwrap();
    assert!(!all_finish(&runs(&game)), "the kept links were not used");
    std::fs::write(&path, "{").unwrap();
    assert_eq!(runs(&game), first);

    let script = game.read("scripts/player.wander");
    game.write("scripts/player.wander", script.replace("\"q\"", "\"r\""));
    assert!(all_finish(&runs(&game)));
}

#[test]
fn a_tighter_window_fails_more_often() {
    // Q works only while the player is this high in its jump.
    let deaths = [0.2, 0.85, 0.9].map(|height| {
        let game = chasm(8.0, &BLINK.replace("not grounded(self)", &format!("self.position.y > 0.9 + {height} * self.character.jumpSpeed * self.character.jumpSpeed / self.character.gravity / 2")));
        let persona = PersonaArguments::named("newcomer").ok();
        let usual = Arguments { runs: Some(400), persona, ..Arguments::default() };
        let [perfect, usual] = [expert(60.0), usual].map(|it| play(&playtest(&game, it)).metrics);
        assert_eq!([perfect.get("completion_rate"), perfect.get("deaths")], [Some(1.0), Some(0.0)]);
        usual.get("deaths").unwrap()
    });
    println!("{deaths:?}");
    assert!(deaths.is_sorted_by(|wider, tighter| wider + 0.1 < *tighter), "{deaths:?}");
}

/// Two minutes of jumps, of which the widest takes `hardest` of the player's range.
fn platform_level(seed: u64, hardest: f32, checkpoint_spacing: usize) -> Builder {
    let mut it = Builder::new(seed, false, false);
    it.begin();
    for number in 1.. {
        let rise = it.between(-0.3, 0.4) * it.jump_height();
        let gap = it.between(hardest - 0.25, hardest) * it.longest_jump(rise);
        it.gap(gap, rise, 1.0);
        let (length, width) = (it.between(2.5, 6.0), it.between(2.0, 4.0));
        let middle = it.floor(length, width);
        it.solution.push(Move::Jump(middle));
        if it.at.with_y(0.0).distance(Vec3::ZERO) > 120.0 * it.speed {
            break;
        } else if number % checkpoint_spacing == 0 {
            it.respawn_point();
        }
    }
    it.finish();
    it
}

#[test]
#[ignore = "takes a while"]
fn most_players_finish_two_minutes_of_platforms() {
    const CHECKPOINT_SPACING: u64 = 12;
    let (first, count) = (setting("PLAYCREW_FIRST_SEED", 0), setting("PLAYCREW_LEVELS", 1));
    let spacing = setting("PLAYCREW_CHECKPOINT_SPACING", CHECKPOINT_SPACING) as usize;
    for seed in first..first + count {
        let game =
            platform_level(seed, setting("PLAYCREW_HARDEST_PERCENT", 75) as f32 / 100.0, spacing)
                .game();
        if let Some(folder) = std::env::var_os("PLAYCREW_KEEP") {
            game.copy_to(&std::path::Path::new(&folder).join(seed.to_string()));
        }
        let personas = [expert(0.0).persona, None, PersonaArguments::named("newcomer").ok()];
        let [perfect, usual, newcomer] = personas.map(|persona| {
            let arguments = Arguments { runs: Some(30), persona, ..Arguments::default() };
            let metrics = play(&playtest(&game, arguments)).metrics;
            ["completion_rate", "deaths", "time_to_goal"].map(|it| metrics.get(it).unwrap_or(0.0))
        });
        println!("{seed}: perfect {perfect:?}, default {usual:?}, newcomer {newcomer:?}");
        assert!(perfect[0] == 1.0 && perfect[2] > 110.0 && usual[0] >= 0.9);
        // A newcomer needs the checkpoints.
        assert!(newcomer[0] > 0.75 || spacing > CHECKPOINT_SPACING as usize);
    }
}
