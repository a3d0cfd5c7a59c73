//! Every diagnostic, where it points, and how it says to mend the mistake.

use playcrew_project::Project;
use playcrew_scene::Inputs;
use playcrew_sim::{Diagnostic, Severity, wander};

use crate::game::{Game, assert_has};

/// Each is a code, a source in which `‸` marks the place, and a part of the hint or the message.
const CASES: &[(&str, &str, &str)] = &[
    ("unexpected_character", "on tick if true ‸&& false then end end", "`and`"),
    ("unterminated_string", "on tick\n log ‸\"a\nend", "same line"),
    ("empty_interpolation", "on tick\n log \"a‸{}\"\nend", "literal brace"),
    ("invalid_number", "on tick wait ‸1s end", "space"),
    ("invalid_color", "on tick\n self.color = ‸#ff000\nend", "hex digits"),
    ("invalid_vector", "var v = ‸(1, 2, 3, 4, 5)", "a list"),
    ("unexpected_token", "on tick if time ‸= 1 then stop end end", "`==`"),
    ("unexpected_token", "‸log 1", "inside a handler"),
    ("unexpected_keyword", "on tick ‸var n = 1 end", "`let`"),
    ("unexpected_keyword", "var n = ‸then", "a value"),
    ("unexpected_end", "on tick end ‸end", "remove it"),
    ("expected_keyword", "on tick repeat 3 ‸log 1 end end", "`times`"),
    ("expected_symbol", "var m = {a ‸= 1}", "{key: value}"),
    ("expected_name", "var ‸5 = 1", "a name"),
    ("expected_string", "on tick emit ‸done end", "in quotes"),
    ("expected_type", "var n: ‸= 1", "a type"),
    ("missing_end", "‸on tick\n if true then stop end\non start end", "add an `end`"),
    ("reserved_word", "var ‸time = 1", "another name"),
    ("not_a_statement", "on tick ‸time == 1 end", "`=`"),
    ("not_a_statement", "on tick ‸retrun 1 end", "`return`"),
    ("unknown_name", "var speed = 1 on tick log ‸sped end", "`speed`"),
    ("unknown_name", "on tick if true then let a = 1 end log ‸a end", "`let`"),
    ("unknown_name", "fn f() return ‸hp end behavior A var hp = 1 end", "self.hp"),
    ("unknown_function", "on tick log ‸distnace(self, self) end", "`distance`"),
    ("unknown_function", "use 'lib/good' on tick good.‸twise(1) end", "`twice`"),
    ("unknown_method", "on tick log [1].‸psuh(2) end", "`push`"),
    ("unknown_method", "on tick log 'a'.‸push(2) end", "upper"),
    ("unknown_property", "on tick log self.position.‸w end", "x, y, z"),
    ("unknown_field", "on tick self.light.‸intensty = 1 end", "`intensity`"),
    ("unknown_type", "var n: ‸numbr = 1", "`number`"),
    ("unknown_state", "state Chase on tick go to ‸Chse end end", "`Chase`"),
    ("unknown_trigger", "on ‸tik end", "`tick`"),
    ("duplicate_name", "var a = 1 const ‸a = 2", "rename"),
    ("duplicate_name", "var m = [{a: 1, ‸a: 2}]", "key `a`"),
    ("duplicate_name", "test 'a' end test ‸'a' end", "test `a`"),
    ("duplicate_name", "fn f(a, ‸a) end", "parameter"),
    ("duplicate_handler", "state A on enter end on ‸enter end end", "join"),
    ("module_as_value", "use 'lib/good' on tick log ‸good end", "good.f"),
    ("state_as_value", "state Idle on tick log state == ‸Idle end end", "\"Idle\""),
    ("component_as_value", "on event 'a' log data.‸text end", "[\"text\"]"),
    ("type_mismatch", "on tick log ‸'a' * 2 end", "num("),
    ("type_mismatch", "var n = 0 on tick ‸n = 'a' end", "n: any"),
    ("type_mismatch", "on tick let n: number = ‸(1, 2) end", "not vector"),
    ("type_mismatch", "on tick log sin(‸true) end", "sin(x: number)"),
    ("type_mismatch", "fn f(a: string) end on tick f(‸1) end", "str("),
    ("type_mismatch", "fn f() -> list return ‸1 end", "result"),
    ("type_mismatch", "on tick move self by ‸1 end", "(x, y, z)"),
    ("type_mismatch", "on tick ‸self.position = 1 end", "vector or entity"),
    ("type_mismatch", "on tick for i in ‸10 end end", "0..n"),
    ("type_mismatch", "on tick let s = 'ab' ‸s[0] = 'c' end", "slice"),
    ("wrong_arity", "on tick log ‸clamp(1, 2) end", "clamp(x: number, low"),
    ("wrong_arity", "fn f(a, b) end on tick ‸f(1) end", "f(a, b)"),
    ("wrong_arity", "on tick log [].‸push() end", ".push(item: any)"),
    ("not_constant", "const K = ‸sin(1)", "`var`"),
    ("not_constant", "param p = ‸time", "`var`"),
    ("invalid_range", "param p = 1 in ‸5..1", "smaller first"),
    ("invalid_for", "on tick for i, ‸j in 0..3 end end", "one name"),
    ("const_assign", "const K = [1] on tick ‸K[0] = 2 end", "`let`"),
    ("const_assign", "on tick const v = (1, 2) ‸v.x = 2 end", "`let`"),
    ("readonly", "on tick self.‸tags = [] end", "add_tag"),
    ("readonly", "on tick ‸dt = 1 end", "copy it"),
    ("not_assignable", "on tick ‸sin(1) = 1 end", "`==`"),
    ("not_assignable", "on tick ‸forward(self).x = 1 end", "`let`"),
    ("outside_loop", "on tick ‸break end", "`return`"),
    ("wait_outside_handler", "fn f() ‸wait 1 end", "handler"),
    ("timer_outside_handler", "test 'a' ‸every 1 end end", "on tick"),
    ("enter_outside_state", "on ‸enter end", "trigger_enter"),
    ("return_value_in_handler", "on tick ‸return 1 end", "alone"),
    (
        "goto_outside_behavior",
        "fn f() ‸go to A end behavior B state A end end",
        "into the behavior",
    ),
    ("goto_in_test", "state A end test 'a' ‸go to A end", "emit"),
    ("test_only", "on tick ‸expect true end", "`test"),
    ("frame_not_cosmetic", "var n = 0 on frame ‸n += 1 end", "on tick"),
    ("frame_not_cosmetic", "on frame log ‸random() end", "`random`"),
    ("frame_not_cosmetic", "on frame ‸move self by (1, 0, 0) end", "`move`"),
    ("frame_not_cosmetic", "on frame ‸self.body.mass = 2 end", "how things look"),
    ("invalid_module_path", "use ‸'../up'", "project's folder"),
    ("invalid_module_path", "use ‸'/etc/passwd'", "project's folder"),
    ("invalid_module_path", "use ‸'c:x'", "project's folder"),
    ("unknown_module", "use ‸'lib/goood'", "lib/good.wander"),
    ("shadows_var", "var hp = 1 on tick let ‸hp = 2 end", "self.hp"),
    ("shadows_builtin", "fn ‸lerp() end", "rename"),
    ("redeclared", "on tick let a = 1 let ‸a = 2 end", "leave out"),
    ("unreachable_code", "on tick stop ‸log 1 end", "line 1"),
    ("undeclared_var", "var health = 1 on tick self.‸helth = 2 end", "`health`"),
];

const WARNINGS: [&str; 5] =
    ["shadows_var", "shadows_builtin", "redeclared", "unreachable_code", "undeclared_var"];

fn project() -> Game {
    let game = Game::empty();
    game.write("lib/good.wander", "fn twice(x) return x * 2 end");
    game
}

fn diagnostics(game: &Game, source: &str) -> Vec<Diagnostic> {
    wander::compile(source, &mut Inputs::new(&Project::open(game.root()).unwrap())).diagnostics
}

fn codes(game: &Game, source: &str) -> Vec<(&'static str, u32)> {
    diagnostics(game, source).iter().map(|it| (it.code, it.line)).collect()
}

#[test]
fn each_mistake_gives_one_diagnostic_at_its_place() {
    let (game, mut wrong) = (project(), Vec::new());
    for (code, marked, advice) in CASES {
        let before = marked.split('‸').next().unwrap();
        let place = (
            before.split('\n').count() as u32,
            before.rsplit('\n').next().unwrap().len() as u32 + 1,
        );
        let severity = if WARNINGS.contains(code) { Severity::Warning } else { Severity::Error };
        let found = diagnostics(&game, &marked.replace('‸', ""));
        let is_right = |it: &Diagnostic| {
            (it.code, (it.line, it.column), it.severity) == (*code, place, severity)
                && format!("{} {}", it.message, it.hint.as_deref().unwrap_or("")).contains(advice)
        };
        if found.len() != 1 || !is_right(&found[0]) {
            wrong.push(format!(
                "{marked}\n{}",
                found.iter().map(|it| it.render("it")).collect::<String>()
            ));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn limits_of_size_are_diagnostics() {
    let game = project();
    let nested = |depth| format!("var n = {}1{}", "(".repeat(depth), ")".repeat(depth));
    let locals = |count| {
        format!("on tick {} end", (0..count).map(|n| format!("let a{n} = 1 ")).collect::<String>())
    };
    let constants =
        format!("const K = [{}]", (0..33_000).map(|n| format!("{n},")).collect::<String>());
    let doubling =
        (1..60).map(|n| format!("const K{n} = [K{0}, K{0}] ", n - 1)).collect::<String>();
    assert_eq!(codes(&game, &" ".repeat((512 << 10) + 1)), [("too_large", 1)]);
    assert_eq!(
        [codes(&game, &nested(190)), codes(&game, &nested(20_000))],
        [vec![], vec![("too_deep", 1)]]
    );
    assert_eq!(codes(&game, &format!("on tick {}", "if true ".repeat(20_000))), [("too_deep", 1)]);
    assert_eq!(
        [codes(&game, &locals(240)), codes(&game, &locals(241))],
        [vec![], vec![("too_complex", 1)]]
    );
    assert_eq!(codes(&game, &constants), [("too_complex", 1)]);
    assert_eq!(codes(&game, &format!("const K0 = 1 {doubling}"))[0], ("too_complex", 1));
}

#[test]
fn a_modules_errors_name_its_file() {
    let game = project();
    let first = |source| {
        diagnostics(&game, source).into_iter().map(|it| (it.code, it.file, it.line)).next().unwrap()
    };
    game.write("a.wander", "use 'b'");
    game.write("b.wander", "\nuse 'a'");
    game.write("busy.wander", "fn f() end\non tick end");
    game.write("wrong.wander", "\n\nfn f() return nope end");
    (0..65).for_each(|n| {
        game.write(
            &format!("m{n}.wander"),
            if n < 64 { format!("use 'm{}'", n + 1) } else { String::new() },
        )
    });
    assert_eq!(first("use 'a'"), ("module_cycle", Some("b.wander".into()), 2));
    assert_eq!(first("use 'busy'"), ("module_has_behavior", Some("busy.wander".into()), 2));
    assert_eq!(first("use 'wrong'"), ("unknown_name", Some("wrong.wander".into()), 3));
    assert_eq!((first("use 'm0'").0, codes(&game, "use 'm1'")), ("too_many_modules", vec![]));
    assert_eq!(
        playcrew_wander::compile("use 'a'", &[], None).diagnostics[0].code,
        "modules_unavailable"
    );
    assert_has(
        diagnostics(&game, "use 'wrong'")[0].render("main"),
        &["wrong.wander:3:15", "return nope", "^^^^"],
    );
}

#[test]
fn parsing_goes_on_after_an_error_and_stops_after_31() {
    let game = project();
    let source = "on tick\n if time > then\n  log )\n else\n  log nope\n end\n let = 1\nend\nvar = 2\non start wait 2x end";
    let expected = [
        ("unexpected_keyword", 2),
        ("unexpected_token", 3),
        ("expected_name", 7),
        ("expected_name", 9),
        ("invalid_number", 10),
    ];
    assert_eq!(codes(&game, source), expected);
    assert_eq!(codes(&game, &format!("on tick\n{}end", "log )\n".repeat(99))).len(), 31);
}

#[test]
fn what_may_be_valid_is_accepted() {
    let source = "var target = none var mixed: number|string = 1 var found = find('a')
        fn maybe(e: entity?) -> point return e end
        on tick
          let a = 1 a = 'one' log a.upper()
          let best = none
          for e in find_all('x') if best == none or e.hp < best.hp then best = e end end
          target = 5 target = 'a' mixed = 'a' found = 1
          let m = {text: 'a'} log m.text.length
          log axis('move').x + axis('move') * 2
          self.parent.position.y = true + 1
        end
        on frame self.scale.x = 1 self.light.intensity = time let m = {} m.a = 1 log find('a') end";
    assert_eq!(diagnostics(&project(), source), []);
}
