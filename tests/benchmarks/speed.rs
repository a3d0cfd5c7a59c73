//! Playcrew beside `godot3-server` and the Godot 4 in `PLAYCREW_GODOT`, and beside itself at ten times
//! the size: `cargo bench --bench speed`. A word after `--` picks the groups that have it.

#[path = "speed/engines.rs"]
mod engines;
#[path = "../e2e/external_levels.rs"]
mod external_levels;
#[expect(dead_code, reason = "the tests use the rest")]
#[path = "../e2e/game.rs"]
mod game;
#[path = "speed/levels.rs"]
mod levels;

use std::path::Path;
use std::time::Instant;

use engines::{Measurement, drones, godot, playcrew, playtest, walk};
use game::Game;
use playcrew_project::Project;
use playcrew_sim::{Level, World};

const TRIES: usize = 5;
const DRONE_TICKS: u32 = 1200;

#[derive(Clone, Copy)]
enum Limit {
    AtLeast(f64),
    AtMost(f64),
}

use Limit::{AtLeast, AtMost};

fn row(what: &str, figure: f64, limit: Limit, details: String) {
    let (sign, bound, holds) = match limit {
        AtLeast(least) => ("≥", least, figure >= least),
        AtMost(most) => ("≤", most, figure <= most),
    };
    println!(
        "| {what} | {figure:.2} | {sign} {bound}{} | {details} |",
        if holds { "" } else { ", MISSED" }
    );
}

/// Runs the measurements in turn, so that a slow period of the machine affects them all, and keeps
/// the best of each.
fn best<const N: usize>(all: [&dyn Fn() -> Measurement; N]) -> [Measurement; N] {
    let faster = |a: [Measurement; N], b: [Measurement; N]| {
        std::array::from_fn(|at| if a[at].seconds <= b[at].seconds { a[at] } else { b[at] })
    };
    (0..std::env::var("PLAYCREW_TRIES").map_or(TRIES, |it| it.parse().unwrap()))
        .map(|_| all.map(|measured| measured()))
        .reduce(faster)
        .unwrap()
}

fn against_godot(what: &str, [ours, theirs]: [Measurement; 2], least: f64) {
    let [own, other] = [ours, theirs].map(|it| it.microseconds_per_tick());
    let metres = [ours, theirs].map(|it| 60.0 * it.distance / it.ticks);
    let details = format!(
        "{own:.2} µs a tick against {other:.2} in Godot {}; {:.2} m/s against {:.2}",
        theirs.version, metres[0], metres[1]
    );
    row(what, other / own, AtLeast(least), details);
}

fn example() -> Game {
    Game::copy_of("examples/cinder_run")
}

fn snapshots() -> Measurement {
    const ROUNDS: u32 = 20_000;
    let mut world =
        World::new(&Level::load(&Project::open(example().root()).unwrap(), None).unwrap(), 1);
    (0..300).for_each(|_| world.step());
    let mut seconds = 0.0;
    for _ in 0..ROUNDS {
        let began = Instant::now();
        let snapshot = world.snapshot();
        seconds += began.elapsed().as_secs_f64();
        // So that there is something to undo.
        world.step();
        let began = Instant::now();
        world.restore(&snapshot);
        drop(snapshot);
        seconds += began.elapsed().as_secs_f64();
    }
    assert_eq!(world.state.frame, 300);
    Measurement { seconds, ticks: ROUNDS.into(), ..Measurement::default() }
}

fn boxes() {
    let (game, level) = (levels::boxes(1), levels::boxes_for_godot());
    let seeker = || playtest(&game, 1, "--runs 1000 --seconds 60");
    let [walked, seeker_run, snapshots, theirs] =
        best([&|| walk(&game, 40), &seeker, &snapshots, &|| godot(&level)]);
    walked.check_against(&theirs, 0.05);
    against_godot("A walk among 50 boxes: times Godot's speed", [walked, theirs], 10.0);
    against_godot("`goal_seeker` there, beside Godot with no bot", [seeker_run, theirs], 6.0);
    let own = snapshots.microseconds_per_tick();
    row(
        "Snapshot and restore of the example, in Godot ticks",
        own / theirs.microseconds_per_tick(),
        AtMost(10.0),
        format!("{own:.1} µs"),
    );
}

fn courtyard() {
    if let Err(why) = external_levels::folder() {
        return println!("| The walk on the courtyard's mesh | SKIPPED | | {why} |");
    }
    let (game, level) = (levels::courtyard(), levels::courtyard_for_godot());
    let both = best([&|| walk(&game, 40), &|| godot(&level)]);
    both[0].check_against(&both[1], 0.15);
    against_godot("The walk on the courtyard's mesh", both, 10.0);
}

fn scripts() {
    let ([few, many], level) = (
        [500, 5000].map(|it| levels::drones(it, DRONE_TICKS)),
        levels::drones_for_godot(5000, DRONE_TICKS),
    );
    let [few, many, theirs] =
        best([&|| drones(&few, DRONE_TICKS), &|| drones(&many, DRONE_TICKS), &|| godot(&level)]);
    many.check_against(&theirs, 1e-4);
    against_godot("5,000 scripted entities, beside GDScript", [many, theirs], 4.0);
    report_growth("scripted entities", [few, many]);
}

fn report_growth(what: &str, [small, large]: [Measurement; 2]) {
    let details = format!(
        "{:.2} s to {:.2} s; {:.0} MB to {:.0} MB",
        small.seconds, large.seconds, small.megabytes, large.megabytes
    );
    row(
        &format!("10 times the {what}: times the time"),
        large.seconds / small.seconds,
        AtMost(11.0),
        details,
    );
}

fn threads() {
    let game = example();
    let on = |threads| playtest(&game, threads, "--runs 1000");
    let [one, two] = best([&|| on(1), &|| on(2)]);
    assert_eq!((one.ticks, one.distance), (two.ticks, two.distance));
    let details =
        format!("1,000 runs of the example: {:.2} s to {:.2} s", one.seconds, two.seconds);
    row("2 threads: times the speed of 1", one.seconds / two.seconds, AtLeast(1.8), details);
    row("1,000 runs of the example, in MB", two.megabytes, AtMost(500.0), String::new());
}

fn colliders() {
    let [few, many] = [1, 10].map(levels::boxes);
    for (who, flags, runs) in [
        ("the walk", "--script walk.json --seconds 600", [2, 22]),
        ("`goal_seeker`", "--seconds 60", [50, 650]),
    ] {
        let play = |game, runs: u32| playtest(game, 1, &format!("{flags} --runs {runs}"));
        let all = best([
            &|| play(&few, runs[0]),
            &|| play(&few, runs[1]),
            &|| play(&many, runs[0]),
            &|| play(&many, runs[1]),
        ]);
        // What a tick costs, without what is done once for a level.
        let [few, many] = [0, 2].map(|at| {
            1e6 * (all[at + 1].seconds - all[at].seconds) / (all[at + 1].ticks - all[at].ticks)
        });
        row(
            &format!("10 times the colliders: times a tick of {who}"),
            many / few,
            AtMost(1.3),
            format!("{few:.2} µs to {many:.2} µs"),
        );
    }
}

fn growth() {
    let (example, boxes) = (example(), levels::boxes(1));
    let runs = |runs: u32| playtest(&example, 2, &format!("--runs {runs}"));
    report_growth("runs", best([&|| runs(200), &|| runs(2000)]));
    let seconds = |seconds: u32| {
        playtest(&boxes, 1, &format!("--script walk.json --runs 60 --seconds {seconds}"))
    };
    report_growth("seconds", best([&|| seconds(60), &|| seconds(600)]));
}

fn waiting() {
    let game = example();
    let [overview, one] = best([&|| playcrew(&game, 2, "call studio_overview").0, &|| {
        playtest(&game, 2, "--runs 1")
    }]);
    row(
        "`playcrew call studio_overview`, in ms",
        1e3 * overview.seconds,
        AtMost(50.0),
        String::new(),
    );
    row("A warm playtest of one run, in ms", 1e3 * one.seconds, AtMost(300.0), String::new());
}

/// Writes the benchmark's levels to a folder, for profiling.
fn write_levels(folder: &Path) {
    let all = [
        ("boxes", levels::boxes(1)),
        ("far", levels::boxes(10)),
        ("drones", levels::drones(5000, DRONE_TICKS)),
    ];
    all.iter().for_each(|(name, game)| game.copy_to(&folder.join(name)));
    match external_levels::folder() {
        Ok(_) => levels::courtyard().copy_to(&folder.join("courtyard")),
        Err(why) => println!("SKIPPED the courtyard: {why}"),
    }
}

fn main() {
    if let Some(folder) = std::env::var_os("PLAYCREW_LEVELS_TO") {
        return write_levels(folder.as_ref());
    }
    let wanted = std::env::args().skip(1).find(|it| !it.starts_with('-')).unwrap_or_default();
    let groups: [(&str, fn()); 7] = [
        ("boxes", boxes),
        ("courtyard", courtyard),
        ("scripts", scripts),
        ("threads", threads),
        ("colliders", colliders),
        ("growth", growth),
        ("waiting", waiting),
    ];
    println!("| Work | Figure | Floor | Details |\n|---|---|---|---|");
    groups.iter().filter(|it| it.0.contains(&wanted)).for_each(|it| it.1());
}
