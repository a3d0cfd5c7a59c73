//! A playtest, an audit and a comparison of a game that is not our simulation. This program does
//! not link the simulation, so whatever they need has to come through the `Game` trait.

mod game;

use std::sync::Arc;

use glam::Vec3;
use playcrew_playtest::{Attempt, Playtest, TestLevel};
use playcrew_project::Progress;
use playcrew_results::{
    Arguments, AuditOutcome, Config, FindingKind, FindingMetric, PersonaArguments, Question,
    Report, Verdict, position,
};
use playcrew_sandbox::Kind;
use playcrew_scene::components::{Character, Collider};
use playcrew_scene::{Entity, Scene};
use playcrew_verify::{Difference, Trial};

use game::{HALF_HEIGHT, RADIUS, Toy};

struct Unwatched;

impl Progress for Unwatched {
    fn progress(&self, _done: u32, _total: u32) {}

    fn is_cancelled(&self) -> bool {
        false
    }
}

/// A box with a tag is a trigger.
fn block(name: &str, tag: Option<&str>, centre: [f32; 3], size: [f32; 3]) -> Entity {
    let mut it = Entity::named(name);
    (it.components.transform.position, it.components.transform.scale) =
        (centre.into(), size.into());
    it.components.collider =
        Some(Box::new(Collider { is_trigger: tag.is_some(), ..Collider::default() }));
    it.tags.extend(tag.map(String::from));
    it
}

const LAVA_WIDTH: f32 = 100.0;

/// Two platforms over lava. The player jumps 3.5 m.
fn level(gap: f32, lava_width: f32) -> Toy {
    let mut player = Entity::named("Player");
    player.tags.push("player".into());
    player.components.transform.position = Vec3::Y * HALF_HEIGHT;
    let body = Character {
        height: 2.0 * HALF_HEIGHT,
        radius: RADIUS,
        gravity: 20.0,
        air_control: 1.0,
        ..Character::default()
    };
    player.components.character = Some(Box::new(body));
    let mut scene = Scene::default();
    for entity in [
        player,
        block("Near", None, [0.0, -2.5, 0.0], [6.0, 5.0, 6.0]),
        block("Far", None, [6.0 + gap, -2.5, 0.0], [6.0, 5.0, 6.0]),
        block("Lava", Some("hazard"), [3.0 + gap / 2.0, -5.0, 0.0], [lava_width, 2.0, LAVA_WIDTH]),
        block("Flag", Some("goal"), [7.0 + gap, 1.0, 0.0], [0.5, 2.0, 0.5]),
    ] {
        scene.add(entity).unwrap();
    }
    Toy::new(scene)
}

fn newcomers() -> Config {
    let persona = Some(PersonaArguments::named("newcomer").unwrap());
    Arguments { runs: Some(16), persona, ..Arguments::default() }
        .into_config(&mut Vec::new())
        .unwrap()
}

fn playtest(toy: Toy) -> Playtest {
    Playtest::new(Arc::new(toy), newcomers(), &Kind::Policy.built_in("goal_seeker").unwrap())
        .unwrap()
}

fn audit(toy: Toy) -> (TestLevel, Report) {
    let options = [("seconds".into(), 1500.into())].into_iter().collect();
    let level = TestLevel::new(
        Arc::new(toy),
        Config { policy: Config::AUDIT.into(), options, ..newcomers() },
    )
    .unwrap();
    let report = playcrew_search::audit(&level, None, &Unwatched).unwrap();
    (level, report)
}

#[test]
fn bots_learn_to_jump_and_die_at_a_gap_that_is_too_wide() {
    let easy = playtest(level(1.5, LAVA_WIDTH)).play(&Unwatched, |_| {}).unwrap();
    assert_eq!(easy.metrics.get("completion_rate"), Some(1.0), "{}", easy.summary);

    let hard = playtest(level(4.5, LAVA_WIDTH)).play(&Unwatched, |_| {}).unwrap();
    assert_eq!(hard.metrics.get("completion_rate"), Some(0.0), "{}", hard.summary);
    let is_lava =
        |it: &FindingKind| matches!(it, FindingKind::Deaths { cause, .. } if cause == "Lava");
    assert!(hard.findings.iter().any(|it| is_lava(&it.kind)), "{:?}", hard.findings);
}

#[test]
fn an_audit_tells_a_sound_level_from_broken_ones() {
    let (_, sound) = audit(level(1.5, LAVA_WIDTH));
    assert_eq!(sound.conclusion.unwrap().outcome, AuditOutcome::Clean, "{}", sound.summary);

    let (_, cut_off) = audit(level(8.0, LAVA_WIDTH));
    let kinds = Vec::from_iter(cut_off.findings.iter().map(|it| &it.kind));
    assert!(
        matches!(kinds[..], [FindingKind::Unreachable { goal, .. }] if goal == "Flag"),
        "{}",
        cut_off.summary
    );

    let (tested, leaky) = audit(level(1.5, 2.0));
    let leak = &leaky.findings[0];
    assert!(matches!(leak.kind, FindingKind::Leak { .. }), "{leak:?}");
    let replay = &leaky.replays[leak.run.unwrap()];
    let mut again = Attempt::replaying(&tested, replay).unwrap();
    again.play_out(replay);
    let (run, played) = again.finish();
    assert!(run.player_lost && position(&run.end_position).y < -50.0 && played == *replay);
}

#[test]
fn a_comparison_confirms_a_narrower_gap_and_objects_to_missing_lava() {
    let question =
        Question { finding: FindingMetric::of_metric("deaths:Lava"), ..Question::default() };
    let judge = |after: Toy| {
        let mut trial =
            Trial::new([level(4.5, LAVA_WIDTH), after].map(playtest), Difference::Level);
        trial.measure(&question, &Unwatched, None).unwrap().judge(&question)
    };
    let edited = |name: &str, edit: fn(&mut Entity)| {
        let mut scene = playcrew_game::Observation::scene(&level(4.5, LAVA_WIDTH)).clone();
        edit(scene.get_mut(scene.matches(name)[0].id).unwrap());
        Toy::new(scene)
    };
    let narrower = judge(edited("Near", |it| it.components.transform.scale.x += 6.0));
    assert_eq!(narrower.verdict, Verdict::Improved, "{}", narrower.describe());

    let cheat = judge(edited("Lava", |it| it.enabled = false));
    assert_ne!(cheat.verdict, Verdict::Improved);
    assert_eq!(cheat.rationale.integrity, ["the hazard Lava has been removed"]);
}

#[test]
fn a_game_with_another_tick_rate_is_refused() {
    let mut toy = level(1.5, LAVA_WIDTH);
    toy.rate = 50;
    let error = TestLevel::new(Arc::new(toy), newcomers()).err().unwrap();
    assert_eq!(error.message, "toy runs at 50 ticks a second");
}
