//! `on tick` handlers, which have quicker ways to run than other handlers do.

use glam::Vec3;
use playcrew_game::Observation;
use playcrew_scene::Event;
use playcrew_sim::World;
use serde_json::json;

use super::world_of;
use crate::bodies::{after, assert_near, at, floor, game_of, said};
use crate::game::{checkout, scripted};

/// What is said on each tick. A script that hears an event takes the long way.
fn transcript(mut world: World, event: Option<&str>) -> Vec<String> {
    let tick = |_| {
        if let Some(name) = event {
            let event = Event { name: name.into(), sender: None, payload: Default::default() };
            world.state.emit(event, None).unwrap();
        }
        world.step();
        let said = Vec::from_iter(world.state.messages.drain(..).map(|it| it.text));
        said.join(", ")
    };
    (0..30).map(tick).collect()
}

#[test]
fn a_tick_with_no_events_runs_as_one_with_some() {
    let source = r#"
        behavior First
          on event "heard" stop end
          on tick log "own {state} {state_time}" end
          state A
            on tick
              if frame % 4 == 3 then go to B end
              if raycast((0, 5, 0), (0, -1, 0)) then log "hit {hit_distance}" end
            end
          end
          state B
            on tick
              log "b {hit_distance}"
              if frame % 2 == 0 then go to A end
            end
          end
          state C
            on tick log 'never' end
          end
        end
        behavior Second
          on tick
            log "second {hit_distance}"
            if frame % 7 == 2 then wait frames 2 log 'woke' end
          end
        end
        behavior Third
          on tick
            let sum = 0
            for i in 0..frame % 3 * 3000 sum += [i, "{i}"][0] end
            log sum
            if frame > 18 then log [1][frame] end
          end
        end
        behavior Fourth
          on tick
            if frame % 5 == 0 then stop end
            log 'last'
          end
        end"#;
    let game = game_of(vec![scripted(json!({}), source), floor()]);
    let [quick, unheard, long] =
        [None, Some("unheard"), Some("heard")].map(|event| transcript(after(0, &game), event));
    assert_eq!((&quick, &unheard), (&long, &long));
    assert!(quick[1].contains("hit 5, second none"), "{}", quick[1]);
    assert!(quick[3].contains("b none"), "{}", quick[3]);
    assert!(quick[4].contains("woke"), "{}", quick[4]);
    assert!(quick[23].contains("is disabled"), "{}", quick[23]);
    assert_eq!(quick[24], "");
}

#[test]
fn arithmetic_on_vars_takes_any_type() {
    let mut world = world_of(
        "var n = 1 var v = (1, 0, 0) var s = 'a' var b = true var copy = 0
        on tick
          n += n * 2 + b
          v += v * n / 2
          s += n + 1
          copy = b + n
          if frame == 1 then log [n, v, s, copy, b < n, s == n, n - 1 >= 12] end
        end",
    );
    (0..2).for_each(|_| world.step());
    assert_eq!(said(&world), [r#"[13, (22.5, 0, 0), "a514", 14, true, false, true]"#]);
}

#[test]
fn an_entity_that_has_moved_alone_takes_its_new_parts_along() {
    let source = "on tick
        self.position += (1, 0, 0)
        if frame == 5 then set_parent(find('Child'), self) end
        if frame == 10 then self.collider.shape = 'box' end
    end";
    let child = json!({"name": "Child", "components": {"transform": {"position": [6, 9, 0]}, "collider": {}}});
    let game = game_of(vec![scripted(json!({"name": "Mover"}), source), child]);
    assert_eq!(after(4, &game).state.velocity(1).round(), Vec3::X * 60.0);
    for (ticks, id) in [(9, 2), (20, 1)] {
        let state = after(ticks, &game).state;
        let centre = state.colliders().bounds(id).unwrap().centre();
        assert_near(centre, state.scene.world_position(id).into(), 1e-4);
        assert_eq!(state.velocity(id).round(), Vec3::X * 60.0);
    }
}

#[test]
fn a_script_compiled_by_the_first_release_still_ticks() {
    let game = game_of(vec![json!({"name": "Drifter", "behaviors": [{"file": "drifter.wasm"}]})]);
    game.write("drifter.wasm", std::fs::read(checkout("tests/frozen/0.1.0/drifter.wasm")).unwrap());
    assert_near(at(&after(20, &game), "Drifter"), [20.0, 0.0, 0.0], 0.0);
}
