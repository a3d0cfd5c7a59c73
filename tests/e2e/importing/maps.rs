//! Quake maps. The player starts at the origin, and `w` takes it along the map's Y at 320 units a
//! second.

use proptest::prelude::*;
use serde_json::{Value as Json, json};

use super::{assert_completes, entity, finishes, play};
use crate::game::{Game, assert_has};
use crate::generated::setting;

/// A box in the standard format.
pub fn brush([x0, y0, z0]: [i32; 3], [x1, y1, z1]: [i32; 3], texture: &str) -> String {
    let planes = [
        [[x0, 0, 0], [x0, 1, 0], [x0, 0, 1]],
        [[0, y0, 0], [0, y0, 1], [1, y0, 0]],
        [[0, 0, z0], [1, 0, z0], [0, 1, z0]],
        [[0, 0, z1], [0, 1, z1], [1, 0, z1]],
        [[0, y1, 0], [1, y1, 0], [0, y1, 1]],
        [[x1, 0, 0], [x1, 0, 1], [x1, 1, 0]],
    ];
    let face = |points: [[i32; 3]; 3]| {
        format!(
            "{}{texture} 0 0 0 1 1\n",
            points.map(|[x, y, z]| format!("( {x} {y} {z} ) ")).concat()
        )
    };
    format!("{{\n{}}}\n", planes.map(face).concat())
}

/// It fills the corridor's width, between these Ys and heights.
fn across(y: [i32; 2], z: [i32; 2], texture: &str) -> String {
    brush([-128, y[0], z[0]], [128, y[1], z[1]], texture)
}

/// `keys` are such as `angle=-1 wait=3`, with commas for the spaces in a value.
pub fn thing(class: &str, keys: &str, brushes: &str) -> String {
    let pairs = keys.split(' ').filter_map(|it| it.split_once('='));
    let lines = String::from_iter(
        pairs.map(|(key, it)| format!("\"{key}\" \"{}\"\n", it.replace(',', " "))),
    );
    format!("{{\n\"classname\" \"{class}\"\n{lines}{brushes}}}\n")
}

/// An entity with no brushes, in the middle of the corridor.
fn point(class: &str, keys: &str) -> String {
    thing(class, &format!("origin=0,384,24 {keys}"), "")
}

fn door(keys: &str) -> String {
    thing("func_door", &format!("angle=-1 speed=400 {keys}"), &across([512, 528], [0, 128], "door"))
}

fn trigger(class: &str, keys: &str, y: i32) -> String {
    thing(class, keys, &across([y, y + 32], [0, 128], "trigger"))
}

fn floor() -> String {
    across([-64, 1100], [-16, 0], "floor")
}

/// The exit is at a Y of 1,000, at any height.
fn text(world: &str, things: &[String]) -> String {
    let start = thing("info_player_start", "origin=0,0,24", "");
    let exit = thing("trigger_changelevel", "map=next", &across([1000, 1032], [0, 512], "trigger"));
    format!(
        "// Game: Quake\n{}{start}{exit}{}",
        thing("worldspawn", "wad=missing.wad", world),
        things.concat()
    )
}

fn open(text: &str, flags: &str) -> (Game, String) {
    let game = Game::empty();
    game.write("level.map", text);
    let output = game.ok(format!("init --from level.map {flags}").trim());
    (game, output)
}

fn corridor(things: &[String]) -> Game {
    open(&text(&floor(), things), "").0
}

#[test]
fn the_player_is_quakes_and_both_formats_read_alike() {
    let with_step = |height| text(&(floor() + &across([256, 1100], [0, height], "step")), &[]);
    let (game, _) = open(&with_step(18), "");
    let character = entity(&game, "Player")["components"]["character"].take();
    assert_eq!(
        ["height", "stepHeight", "moveSpeed", "gravity"].map(|it| character[it].as_f64().unwrap()),
        [1.75, 0.5625, 10.0, 25.0]
    );
    assert!(finishes(&game, "0 +w"));
    let valve = |height| {
        let text = with_step(height).replace(" 0 0 0 1 1", " [ 1 0 0 0 ] [ 0 -1 0 0 ] 0 1 1");
        open(
            &format!(
                "\u{feff}{}",
                text.replace("missing.wad", "a \\\"b\\\" c:\\").replace('\n', "\r\n")
            ),
            "",
        )
        .0
    };
    assert!(!finishes(&valve(24), "0 +w"));
    assert_eq!([42, 56].map(|height| finishes(&valve(height), "0 +w, 2 space")), [true, false]);
}

#[test]
fn brushes_are_solid_or_not_as_in_quake() {
    let cases = [
        ("func_detail", "wall", false),
        ("func_wall", "wall", false),
        ("func_group", "clip", false),
        ("func_group", "sky1", false),
        ("func_group", "skip", false),
        ("func_group", "hint", true),
        ("func_group", "*water0", true),
        ("func_illusionary", "wall", true),
        ("func_detail_illusionary", "{grate", true),
    ];
    for (class, texture, is_open) in cases {
        let game = corridor(&[thing(class, "", &across([512, 528], [0, 128], texture))]);
        assert_eq!(finishes(&game, "0 +w"), is_open, "{class} {texture}");
    }
}

#[test]
fn lava_kills_fast_slime_slowly_and_water_is_swum() {
    let pool = |texture| {
        let world = [
            across([-64, 256], [-256, 0], "a"),
            across([256, 768], [-272, -256], "a"),
            across([768, 1100], [-256, 0], "a"),
        ];
        open(&text(&(world.concat() + &across([256, 768], [-256, -16], texture)), &[]), "").0
    };
    let [water, slime, lava] = ["*water1", "*slime0", "*lava1"].map(pool);
    assert_eq!(
        [&water, &slime, &lava].map(|it| finishes(it, "0 +w, 1.2 +space")),
        [true, true, false]
    );
    let causes = [&water, &slime, &lava]
        .map(|it| play(it, "0 +w, 1 -w", 20.0)["deaths"][0]["cause"].clone());
    assert_eq!(causes, [Json::Null, json!("slime"), json!("lava")]);
    let hurt = |damage: &str| finishes(&corridor(&[trigger("trigger_hurt", damage, 512)]), "0 +w");
    assert_eq!(["dmg=10", "dmg=1000"].map(hurt), [true, false]);
}

#[test]
fn doors_open_by_touch_key_button_and_shot() {
    let key = |class| thing(class, "origin=0,256,64", "");
    let button = |keys: &str| {
        thing(
            "func_button",
            &format!("angle=-2 target=d {keys}"),
            &brush([-32, 256, 0], [32, 320, 8], "button"),
        )
    };
    let secret =
        thing("func_door_secret", "angle=0 speed=400", &across([512, 528], [0, 128], "wall"));
    let screen = |texture| thing("func_wall", "", &across([128, 136], [0, 512], texture));
    let cases = [
        (vec![door("")], "0 +w", true),
        (vec![door("targetname=d")], "0 +w", false),
        (vec![door("targetname=d spawnflags=1")], "0 +w", true),
        (
            vec![door("targetname=d spawnflags=32"), trigger("trigger_once", "target=d", 64)],
            "0 +w",
            true,
        ),
        (vec![door("spawnflags=8"), key("item_key2")], "0 +w", true),
        (vec![door("spawnflags=8"), key("item_key1")], "0 +w", false),
        (vec![door("targetname=d"), button("")], "0 +w", true),
        (vec![door("targetname=d"), button("")], "0 +w, 1.2 -w, 8 +w", false),
        (vec![door("targetname=d"), button("health=1")], "0 +w", false),
        (vec![door("targetname=d"), button("health=1")], "0 +w, 0.2 e", true),
        (vec![secret.clone()], "0 +w", false),
        (vec![secret], "0 +w, 0.2 e", true),
    ];
    for (things, input, is_finished) in cases {
        assert_eq!(finishes(&corridor(&things), input), is_finished, "{input} {things:?}");
    }
    // A clip brush lets a shot through, and a wall does not.
    for (texture, is_hit) in [("clip", true), ("wall", false)] {
        let game = corridor(&[door("targetname=d wait=-1"), button("health=1"), screen(texture)]);
        let mut world = crate::bodies::after(2, &game);
        world.state.input.press_key("e").unwrap();
        (0..90).for_each(|_| world.step());
        assert_eq!(crate::bodies::at(&world, "func_door d").y > 3.0, is_hit, "{texture}");
    }
    assert_completes(&corridor(&[
        door("spawnflags=16"),
        thing("item_key1", "origin=96,128,24", ""),
    ]));
}

#[test]
fn signals_pass_through_relays_counters_items_and_monsters() {
    let once = |y| trigger("trigger_once", "target=c", y);
    let (shut, wall) = (
        door("targetname=d wait=-1"),
        thing("func_wall", "targetname=w", &across([512, 528], [0, 128], "wall")),
    );
    let closet = thing("monster_ogre", "origin=0,384,-200 target=d", "");
    let teleporter = thing(
        "trigger_teleport",
        "targetname=c target=in",
        &across([352, 416], [-224, -160], "trigger"),
    );
    let cases = [
        (
            vec![shut.clone(), once(64), point("trigger_relay", "targetname=c target=d delay=1")],
            true,
        ),
        (
            vec![
                shut.clone(),
                once(64),
                once(192),
                point("trigger_counter", "targetname=c target=d"),
            ],
            true,
        ),
        (
            vec![
                shut.clone(),
                once(64),
                once(192),
                point("trigger_counter", "targetname=c target=d count=3"),
            ],
            false,
        ),
        (vec![wall.clone(), trigger("trigger_multiple", "killtarget=w", 64)], true),
        (vec![shut.clone(), point("weapon_nailgun", "target=d")], true),
        (vec![shut.clone(), point("monster_ogre", "target=d")], true),
        (vec![shut.clone(), closet.clone()], false),
        (
            vec![
                shut,
                closet,
                teleporter,
                once(64),
                point("info_teleport_destination", "targetname=in"),
            ],
            true,
        ),
    ];
    for (things, is_finished) in cases {
        assert_eq!(finishes(&corridor(&things), "0 +w"), is_finished, "{things:?}");
    }
}

#[test]
fn plats_trains_pushes_and_teleporters_get_the_player_across() {
    let ledge = floor() + &across([512, 1100], [0, 128], "ledge");
    let plat = |keys| {
        thing("func_plat", &format!("height=120 {keys}"), &across([384, 512], [112, 128], "plat"))
    };
    let teleporter = trigger("trigger_teleport", "target=t", 256)
        + &thing("info_teleport_destination", "targetname=t origin=0,640,128", "");
    let cases = [
        (plat(""), true),
        (plat("targetname=p"), false),
        (plat("targetname=p") + &trigger("trigger_once", "target=p", 32), true),
        (thing("trigger_push", "angle=-1 speed=60", &across([448, 512], [0, 16], "trigger")), true),
        (teleporter, true),
    ];
    for (things, is_finished) in cases {
        assert_eq!(
            finishes(
                &open(&text(&ledge, std::slice::from_ref(&things)), "").0,
                "0 +w, 0.6 -w, 2 +w"
            ),
            is_finished,
            "{things}"
        );
    }
    let banks = across([-64, 128], [-16, 0], "a") + &across([896, 1100], [-16, 0], "a");
    let train = [
        thing(
            "func_train",
            "targetname=t target=a speed=320",
            &brush([1000, 0, 0], [1256, 256, 16], "train"),
        ),
        thing("path_corner", "targetname=a target=b origin=-128,128,-16", ""),
        thing("path_corner", "targetname=b target=a wait=-1 origin=-128,640,-16", ""),
        trigger("trigger_once", "target=t", 224),
    ];
    let (game, _) = open(&text(&banks, &train), "");
    assert_eq!(["0 +w, 0.8 -w, 6 +w", "0 +w"].map(|input| finishes(&game, input)), [true, false]);
}

#[test]
fn skill_layers_exits_and_unknown_classes() {
    let wall = |class, keys| thing(class, keys, &across([512, 528], [0, 128], "wall"));
    let only_on_hard = text(&floor(), &[wall("func_wall", "spawnflags=768")]);
    assert_eq!(
        ["", "--skill 2"].map(|flags| finishes(&open(&only_on_hard, flags).0, "0 +w")),
        [true, false]
    );
    let draft = [
        wall("func_group", "_tb_type=_tb_layer _tb_id=4 _tb_layer_omit_from_export=1"),
        wall("func_detail", "_tb_layer=4"),
    ];
    assert!(finishes(&corridor(&draft), "0 +w"));
    let secret_exit =
        thing("trigger_changelevel", "map=secret", &across([0, 32], [900, 932], "trigger"));
    let (game, output) =
        open(&text(&floor(), &[secret_exit, thing("misc_rain", "origin=0,0,0", "")]), "");
    assert_has(output, &["unknown classes: misc_rain"]);
    assert_completes(&game);
}

#[test]
#[ignore = "needs the external levels"]
fn external_level_maps_open_and_hold_random_bots() {
    for number in 1..=8 {
        let map = crate::external_levels::folder()
            .unwrap()
            .join(format!("librequake/lq_e0m{number}.map"));
        let game = Game::empty();
        assert_has(game.ok(&format!("init --from {}", map.display())), &["trigger_changelevel"]);
        let report = game.call(
            "playtest_run",
            json!({"policy": "random", "runs": 4, "seconds": 30, "screenshots": false}),
        );
        let mut deaths = report["runs"]
            .as_array()
            .unwrap()
            .iter()
            .flat_map(|it| it["deaths"].as_array().unwrap());
        assert!(
            report["metrics"]["script_errors"] == 0 && deaths.all(|it| it["cause"] != "fall"),
            "{number}: {report}"
        );
    }
}

#[test]
#[ignore = "needs the external levels"]
fn external_level_maps_with_keys_and_lifts_are_finished() {
    for number in [1, 3, 6] {
        let folder = crate::external_levels::folder().unwrap();
        let game = Game::empty();
        game.ok(&format!("init --from {}/librequake/lq_e0m{number}.map", folder.display()));
        let report = game.call("playtest_run", json!({"persona": {"skill": 1}}));
        assert_eq!(report["metrics"]["completion_rate"], 1, "{number}");
    }
}

/// A small map with one of everything.
fn every_class() -> String {
    let solid = |class, keys| thing(class, keys, &across([256, 320], [0, 16], "a"));
    text(
        &(floor() + &across([64, 128], [0, 32], "*lava")),
        &[
            door("targetname=d target=c lip=4 spawnflags=33"),
            door("spawnflags=8 health=1"),
            solid("func_door_secret", "t_width=8 angles=0,90,0"),
            solid("func_button", "target=d wait=2 delay=1"),
            solid("func_plat", "height=64"),
            solid("func_train", "target=a"),
            solid("trigger_teleport", "target=a targetname=c"),
            solid("trigger_push", "speed=100"),
            solid("trigger_hurt", "dmg=5"),
            solid("trigger_multiple", "killtarget=d"),
            point("path_corner", "targetname=a target=a wait=1"),
            point("trigger_counter", "targetname=c target=d count=2"),
            point("item_key2", "target=d"),
            point("monster_dog", "target=c"),
            point("light", "light=200"),
        ],
    )
}

const ODD_WORDS: &str = "0 -0 1 -1 -2 0.0001 99999 1e30 -1e308 1e-320 nan inf { } ( ) [ \" \"\" // \\ é \0 clip *water \
    \"nan\" \"1e38\" \"-1\" \"0.0000001\" \"999999\" \"d\" \"a\" \"solid\" \"origin\" \"classname\" \"target\" \"targetname\" \"speed\" \
    \"func_door\" \"func_train\" \"func_plat\" \"func_button\" \"trigger_teleport\" \"item_key1\" \"monster_x\" \"info_player_start\"";

proptest! {
    // `MAP_CASES` and `MAP_SEED` make it a long search.
    #![proptest_config(ProptestConfig {
        cases: setting("MAP_CASES", 200).try_into().unwrap(),
        rng_seed: proptest::test_runner::RngSeed::Fixed(setting("MAP_SEED", 3)),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_damaged_map_is_refused_whole_or_makes_a_level_that_runs(changes in prop::collection::vec((any::<prop::sample::Index>(), any::<prop::sample::Index>(), 0..8), 1..6)) {
        let (text, odd) = (every_class(), Vec::from_iter(ODD_WORDS.split(' ')));
        let mut words = Vec::from_iter(text.split_whitespace().skip(3));
        for (place, other, kind) in changes {
            let quoted = Vec::from_iter((0..words.len()).filter(|at| words[*at].starts_with('"')));
            let odd_quoted = Vec::from_iter(odd.iter().filter(|it| it.len() > 2 && it.starts_with('"')));
            let at = place.index(words.len());
            match kind {
                0 => _ = words.remove(at),
                1 => words.swap(at, other.index(at + 1)),
                2..5 => words[at] = odd[other.index(odd.len())],
                _ => words[*place.get(&quoted)] = odd_quoted[other.index(odd_quoted.len())],
            }
        }
        let game = Game::empty();
        game.write("a.map", words.join(" "));
        let made = game.root().join("made");
        let source = playcrew_import::Source::open(&game.root().join("a.map"));
        match source.and_then(|it| playcrew_import::init(&made, it, playcrew_import::Options::default())) {
            Ok(_) => prop_assert!(playcrew_sim::Level::load(&playcrew_project::Project::open(&made).unwrap(), None).is_ok()),
            Err(_) => prop_assert!(!made.join("scenes").exists()),
        }
    }
}
