//! Errors at run time, and scripts that go past a limit.

use playcrew_project::Project;
use playcrew_sim::{Level, World};

use super::{failures, runaways, world_of};

#[test]
fn a_runaway_ends_in_an_error_while_others_run() {
    let mut missed = Vec::new();
    for runaway in runaways::ALL {
        let game = runaway.game();
        let mut world =
            World::new(&Level::load(&Project::open(game.root()).unwrap(), None).unwrap(), 1);
        missed.extend(runaway.play(&mut world).err());
        world.step();
        let bystander = world.state.scene.matches("Bystander")[0].id;
        assert_eq!(
            world.vars(bystander).get("ticks").as_number(),
            Some(world.state.frame.into()),
            "{}",
            runaway.name
        );
    }
    assert_eq!(missed, [""; 0]);
}

#[test]
fn memory_is_flat_under_garbage() {
    let mut world = world_of(
        "var kept = {}
        on tick
          kept[\"slot {frame % 50}\"] = [self.position + (frame, 0, 0), \"{time}\".upper(), {at: frame}]
          emit 'again' with kept.keys().slice(0, 3)
          every 0.1 destroy spawn('cube') end
        end
        on event 'again' wait frames 3 kept.last = data end",
    );
    let sizes = [20_000, 80_000].map(|ticks| {
        (0..ticks).for_each(|_| world.step());
        world.snapshot().guest_bytes()
    });
    assert_eq!(world.state.messages, []);
    assert!(sizes[1] <= sizes[0] + (64 << 10) && sizes[1] < 1 << 20, "{sizes:?}");
}

/// Each is a test's body, and a part of its error. `any` hides a type from the compiler.
const ERRORS: &[(&str, &str)] = &[
    ("log 1 / any(0)", "division by zero"),
    ("log 1 % any(false)", "division by zero"),
    ("log (1, 2) / any(0)", "division by zero"),
    ("log any(none) + 1", "`+` does not work on none and number"),
    ("log any('a') - 1", "string and number"),
    ("log any('a') < 1", "`<` does not work"),
    ("log -any('a')", "`-` does not work on string"),
    ("log any(1) in 'abc'", "`in` does not work"),
    ("log any(#fff) - any(#fff)", "color and color"),
    ("log [1, 2][2]", "index 2 is out of range"),
    ("log [1, 2][-3]", "out of range"),
    ("log [1, 2][0.5]", "whole number"),
    ("log [1, 2][any(true)]", "not bool"),
    ("let l = [1] l[1] = 2", "out of range"),
    ("log 'é'[1]", "out of range"),
    ("let s = any('ab') s[0] = 'c'", "cannot be changed"),
    ("log {a: 1}[any(1)]", "key is a string"),
    ("log any(none).x", "none has no member `x`"),
    ("log any((1, 2)).w", "vector has no member"),
    ("let v = any((1, 2)) v.length = 1", "cannot be assigned"),
    ("let e = any(self) e.id = 4", "cannot be assigned"),
    ("let e = spawn('cube') destroy e wait frames 1 log e.name", "no longer exists"),
    ("let e = spawn('cube') destroy e wait frames 1 log e.hp", "no longer exists"),
    (
        "let e = spawn('cube') log e.position destroy e wait frames 1 log e.position",
        "no longer exists",
    ),
    ("let e = spawn('cube') destroy e wait frames 1 emit 'x' to e", "no longer exists"),
    ("emit 'x' to any(none)", "needs an entity"),
    ("self.light.range = any('far')", "must be a number"),
    ("self.process.mode = 'sometimes'", "one of"),
    ("log any({}).light.range", "[\"light\"]"),
    ("for i in 0..3 step any(0) end", "`step` of 0"),
    ("for i in any('a')..3 end", "`for` needs a number"),
    ("for x in any(5) end", "a list, a map, a string or a range"),
    ("wait 1e999", "finite"),
    ("log ln(0)", "above 0"),
    ("log sin(any('a'))", "`sin` needs a number here, not string"),
    ("log min([])", "not empty"),
    ("log max([1, 'a'])", "only numbers"),
    ("log lerp(any(1), any((1, 2)), 0.5)", "needs a number"),
    ("log [].pop()", "not empty"),
    ("log [1].remove_at(1)", "out of range"),
    ("log [1].insert(2, 0)", "out of range"),
    ("log [1, 'a'].sort()", "can be sorted"),
    ("log ['a'].sum()", "only numbers"),
    ("any(5).push(1)", "`push` needs a list"),
    ("any(5).clear()", "no method `clear`"),
    ("log has(self, 'ligth')", "did you mean"),
    ("spawn('blob')", "shape"),
    ("spawn('prefab:nowhere')", "is missing"),
    ("set_parent(self, self)", "its own ancestor"),
    ("log action('dance')", "dance"),
    ("walk(self, (1, 0, 0))", "`character`"),
    ("log raycast(self, (0, 0, 0))", "not zero"),
    ("log depth(201)", "nested over 200"),
    ("for i in 0..2000000 end", "1000000 steps"),
];

#[test]
fn each_error_names_its_cause_and_line() {
    // Inside a loop, compiled code tries the common case before it asks the runtime.
    let bodies = ERRORS
        .iter()
        .flat_map(|(body, _)| [body.to_string(), format!("repeat 1 times {body} end")]);
    let tests: String =
        bodies.enumerate().map(|(index, body)| format!("test '{index}' {body} end\n")).collect();
    let source = tests + "fn any(x) return x end\nfn depth(n) if n > 1 then depth(n - 1) end end";
    for (index, failures) in failures(&source).iter().enumerate() {
        let (body, part) = ERRORS[index / 2];
        let line = if body.contains("depth") { ERRORS.len() * 2 + 2 } else { index + 1 };
        assert!(
            failures.len() == 1
                && failures[0].contains(part)
                && failures[0].contains(&format!("line {line}:")),
            "{body}: {failures:?}"
        );
    }
}

fn messages_after(ticks: u32, source: &str) -> (Vec<String>, playcrew_scene::Value) {
    let mut world = world_of(source);
    (0..ticks).for_each(|_| world.step());
    (world.state.messages.iter().map(|it| it.text.clone()).collect(), world.vars(1))
}

#[test]
fn an_error_ends_one_run_and_the_fifth_ends_the_script() {
    let (said, vars) = messages_after(
        9,
        "var bad = ln(0) var runs = 0 var others = 0 on tick runs += 1 log ln(0) runs = 99 end on tick others += 1 end",
    );
    assert_eq!(vars.to_json(), serde_json::json!({"bad": null, "runs": 4, "others": 3}));
    assert!(said.len() == 6 && said[5].contains("disabled"), "{said:?}");
}

#[test]
fn a_go_to_in_exit_is_an_error_and_ignored() {
    let (said, _) = messages_after(
        2,
        "state A on tick go to B end on exit go to A end end state B on enter log state end end",
    );
    assert_eq!(said, ["`go to` is ignored in `on exit`", "B"]);
}

#[test]
fn an_interval_must_be_positive_and_an_absent_subsystem_warns_once() {
    let (said, _) = messages_after(2, "on tick play_sound('a') end on start every 0 end end");
    assert!(
        said.len() == 2
            && said[0].contains("above 0")
            && said[1].contains("`play_sound` does nothing"),
        "{said:?}"
    );
}

#[test]
fn frame_handlers_change_only_what_is_shown() {
    let mut world = world_of(
        "var n = 0 fn count_up() n += 1 end\non frame self.position.y = time + dt if frame == 2 then count_up() end end",
    );
    world.step();
    let shown = world.display(0.25, 0.5).world_position(1).y;
    assert_eq!((shown, world.state.scene.world_position(1).y), (playcrew_game::DT + 0.75, 0.0));
    world.step();
    world.display(0.0, 0.5);
    assert_eq!(
        world.state.messages.iter().map(|it| it.text.contains("`on frame`")).collect::<Vec<_>>(),
        [true, true]
    );
    assert_eq!(
        (world.display(0.0, 0.5).world_position(1).y, world.vars(1).get("n").as_number()),
        (0.0, Some(0.0))
    );
}
