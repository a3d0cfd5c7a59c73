//! Wander beside `lua5.4` and `luajit`, which must be installed; the time from an edit to the
//! first tick; and the time to stop a runaway script: `cargo bench --bench wander`.

#[expect(dead_code, reason = "the tests use the rest")]
#[path = "../e2e/game.rs"]
mod game;
#[path = "../e2e/wander/runaways.rs"]
mod runaways;

use std::process::Command;
use std::time::Instant;

use game::{Game, checkout};
use playcrew_project::{Project, TextFile};
use playcrew_scene::Inputs;
use playcrew_sim::{Testbed, World};

const KINDS: [(&str, [&str; 3]); 5] = [
    ("arithmetic", ["mandelbrot", "collatz", "bounce"]),
    ("calls", ["fibonacci", "takeuchi", "combat"]),
    ("lists", ["sieve", "insertion_sort", "diffuse"]),
    ("maps", ["tally", "churn", "records"]),
    ("strings", ["labels", "scan", "rewrite"]),
];
/// A program is called once a tick, since a run has a million steps.
const ROUNDS: u32 = 200;
const TRIES: usize = 5;

fn source(file: &str) -> String {
    std::fs::read_to_string(checkout(format!("tests/benchmarks/wander/{file}"))).unwrap()
}

fn milliseconds(work: impl FnOnce()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64() * 1e3
}

/// Like `lua`, returns the milliseconds taken and the sum of the program's results.
fn wander(kind: &str, program: &str) -> (f64, f64) {
    let text = format!(
        "{}\nvar sum = 0\non tick sum += {program}(frame) end",
        source(&format!("{kind}.wander"))
    );
    let (game, bed) = (Game::empty(), Testbed::default());
    let level = bed
        .level(
            &TextFile { name: kind.into(), text },
            &mut Inputs::new(&Project::open(game.root()).unwrap()),
        )
        .unwrap();
    let mut world = World::new(&level, 1);
    let time = milliseconds(|| (0..ROUNDS).for_each(|_| world.step()));
    assert_eq!(world.state.messages, []);
    (time, world.vars(bed.subject).get("sum").as_number().unwrap())
}

fn lua(interpreter: &str, kind: &str, program: &str) -> (f64, f64) {
    let driver = format!(
        "local sum, start = 0, os.clock() for round = 0, {ROUNDS} - 1 do sum = sum + {program}(round) end print((os.clock() - start) * 1e3, string.format('%.0f', sum))"
    );
    let ran = Command::new(interpreter)
        .args(["-e", &(source(&format!("{kind}.lua")) + &driver)])
        .output();
    let printed = String::from_utf8(ran.expect("install lua5.4 and luajit").stdout).unwrap();
    let (time, sum) = printed.trim().split_once('\t').unwrap();
    (time.parse().unwrap(), sum.parse().unwrap())
}

fn beside_lua() {
    println!(
        "{:<26} {:>8} {:>8} {:>8}  Wander's speed over Lua's, LuaJIT's",
        "least ms", "Wander", "Lua", "LuaJIT"
    );
    let row = |name: &str, [ours, plain, jit]: [f64; 3]| {
        println!(
            "{name:<26} {ours:>8.1} {plain:>8.1} {jit:>8.1}  {:>5.2} {:>5.2}",
            plain / ours,
            jit / ours
        )
    };
    let mean = |rows: &[[f64; 3]]| {
        [0, 1, 2]
            .map(|at| rows.iter().map(|it| it[at]).product::<f64>().powf(1.0 / rows.len() as f64))
    };
    let mut all = Vec::new();
    for (kind, programs) in KINDS {
        for program in programs {
            let mut best = [f64::INFINITY; 3];
            for _ in 0..TRIES {
                let results = [
                    wander(kind, program),
                    lua("lua5.4", kind, program),
                    lua("luajit", kind, program),
                ];
                assert!(
                    results.iter().all(|it| it.1 == results[0].1),
                    "{program} differs: {results:?}"
                );
                best = [0, 1, 2].map(|at| best[at].min(results[at].0));
            }
            row(&format!("  {program}"), best);
            all.push(best);
        }
        row(&format!("{kind}, geometric mean"), mean(&all[all.len() - programs.len()..]));
    }
    row("lists, maps and strings", mean(&all[6..]));
}

/// The whole process, with only the runtime's machine code cached.
fn edit_to_first_tick() {
    let game = Game::starter();
    game.call(
        "behavior_set",
        serde_json::json!({"entity": "Goal", "name": "Edited", "source": ""}),
    );
    let scene = game.read(game::SCENE).replace("\"source\": \"\"", "\"file\": \"edited.wander\"");
    game.write(game::SCENE, scene);
    let script = ["arithmetic", "calls", "lists", "maps"]
        .map(|kind| source(&format!("{kind}.wander")))
        .concat();
    let calls = KINDS[..4]
        .iter()
        .flat_map(|(_, programs)| programs)
        .map(|it| format!("{it}(frame)"))
        .collect::<Vec<_>>()
        .join(" ");
    let mut times = Vec::from_iter((0..11).map(|_| {
        let unique = std::time::UNIX_EPOCH.elapsed().unwrap().as_nanos();
        game.write(
            "edited.wander",
            format!("{script}on event \"never\" {calls} end\non tick log '{unique}' end"),
        );
        milliseconds(|| assert!(game.ok("run --ticks 1").contains(&unique.to_string())))
    }));
    times.sort_by(f64::total_cmp);
    println!(
        "\nFrom an edit of {} lines to the first tick: median {:.0} ms",
        script.lines().count() + 2,
        times[times.len() / 2]
    );
}

fn main() {
    beside_lua();
    edit_to_first_tick();
    println!("\nms from the first tick until a runaway script is stopped");
    for runaway in runaways::ALL {
        let game = runaway.game();
        let mut world = World::new(
            &playcrew_sim::Level::load(&Project::open(game.root()).unwrap(), None).unwrap(),
            1,
        );
        println!("{:<40} {:>6.0}", runaway.name, milliseconds(|| _ = runaway.play(&mut world)));
    }
}
