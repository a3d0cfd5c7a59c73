//! Six writers, kills and a text editor, all at once.
//!
//! `STRESS_ROUNDS` and `STRESS_SEED` make a longer or another run.

use std::process::Stdio;
use std::time::{Duration, Instant};

use fastrand::Rng;
use playcrew_project::json;
use serde_json::{Value as Json, json};

use crate::game::{Game, SCENE};
use crate::generated::setting;

const BOARD: &str = "studio/board.json";
const WRITERS: usize = 6;

/// A word that someone put in a file, and that nothing else there contains.
#[derive(Clone, Debug)]
struct Mark {
    file: &'static str,
    word: String,
}

#[derive(Debug, Default)]
struct Tally {
    kills: usize,
    tool_edits: usize,
    /// The tool failed, and said so.
    refused: usize,
    /// Overwritten by the editor, which had read the file earlier. They must be in the history or
    /// the kept versions.
    saved_over: usize,
    hand_edits: usize,
    /// They clashed with a tool's save, and are kept beside the file.
    set_aside: usize,
    lost: Vec<Mark>,
}

/// Saves a file as editors do, in place or by a rename. Returns the text from before the edit.
fn edit_by_hand(game: &Game, Mark { file, word }: &Mark, random: &mut Rng) -> String {
    let opened = game.read(file);
    let mut value: Json = serde_json::from_str(&opened).expect("no file is ever half written");
    value[word] = true.into();
    std::thread::sleep(Duration::from_micros(random.u64(..3000)));
    if random.bool() {
        game.write(file, json::tidy(value));
    } else {
        game.write("draft~", json::tidy(value));
        std::fs::rename(game.root().join("draft~"), game.root().join(file)).unwrap();
    }
    opened
}

#[test]
fn kills_hand_edits_and_six_writers_lose_nothing() {
    let (game, mut random) = (Game::starter(), Rng::with_seed(setting("STRESS_SEED", 1)));
    let (mut tally, mut standing, mut displaced) =
        (Tally::default(), Vec::<Mark>::new(), Vec::new());
    // Kills and saves are spread over the time that a round takes on this machine.
    let mut span = Duration::from_millis(100);
    game.call("studio_task_create", json!({"title": "The first"}));
    game.call("entity_create", json!({"name": "The first"}));
    for round in 0..setting("STRESS_ROUNDS", 30) {
        let mark = |who: &str, number, is_of_scene| Mark {
            file: if is_of_scene { SCENE } else { BOARD },
            word: format!("<{who} {round} {number}>"),
        };
        let began = Instant::now();
        let mut writers = Vec::from_iter((0..WRITERS).map(|number| {
            let mark = mark("tool", number, random.u8(..3) > 0);
            let (tool, key) = if mark.file == SCENE {
                ("entity_create", "name")
            } else {
                ("studio_task_create", "title")
            };
            let mut command = game.command(&["call", tool, &json!({key: mark.word}).to_string()]);
            (mark, command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap())
        }));
        let (mut by_hand, mut opened) = (Vec::new(), Vec::new());
        for number in 0..4 {
            std::thread::sleep(span.mul_f64(random.f64() / 3.0));
            if random.bool() {
                writers[random.usize(..WRITERS)].1.kill().unwrap();
            }
            let mark = mark("hand", number, random.u8(..3) > 0);
            opened.push((mark.file, edit_by_hand(&game, &mark, &mut random)));
            by_hand.push(mark);
        }
        let mut by_tools = Vec::new();
        for (mark, mut writer) in writers {
            match writer.wait().unwrap().code() {
                Some(0) => by_tools.push(mark),
                Some(1) => tally.refused += 1,
                None => tally.kills += 1,
                Some(other) => panic!("a writer ended with {other}"),
            }
        }
        span = (span + began.elapsed()).mul_f64(0.45);
        // It finishes what a killed writer began.
        game.call("history", json!({"action": "list"}));

        let texts = [SCENE, BOARD].map(|file| game.read(file));
        let is_there = |it: &Mark| texts[usize::from(it.file == BOARD)].contains(&it.word);
        tally.lost.extend(standing.extract_if(.., |it| !is_there(it)));
        tally.tool_edits += by_tools.len();
        tally.hand_edits += by_hand.len();
        displaced.extend(by_hand.extract_if(.., |it| !is_there(it)));
        for mark in by_tools.extract_if(.., |it| !is_there(it)) {
            let was_unseen =
                opened.iter().any(|it| it.0 == mark.file && !it.1.contains(&mark.word));
            let has_it = |folder| game.private_text(folder).contains(&mark.word);
            if was_unseen && ["history", "written", "replaced"].into_iter().any(has_it) {
                tally.saved_over += 1;
            } else {
                tally.lost.push(mark);
            }
        }
        standing.extend(by_hand.into_iter().chain(by_tools));
    }
    // A save into a file that had just been displaced is looked for a few seconds later.
    while !displaced.is_empty() && !game.private_text("finished").is_empty() {
        std::thread::sleep(Duration::from_millis(500));
        game.call("history", json!({"action": "list"}));
    }
    let kept = game.private_text("replaced");
    tally.lost.extend(displaced.extract_if(.., |it| !kept.contains(&it.word)));
    tally.set_aside = displaced.len();
    game.ok("call scene_overview");
    game.ok("call studio_overview");
    println!("{tally:?}");
    assert!(tally.lost.is_empty() && tally.kills > 0 && tally.tool_edits > tally.refused);
}
