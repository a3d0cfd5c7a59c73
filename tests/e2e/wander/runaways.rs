//! Scripts that never stop by themselves, each beside one that must keep running.

use playcrew_scene::MessageKind;
use playcrew_sim::World;
use serde_json::json;

use crate::game::{Game, SCENE, scripted};

pub struct Runaway {
    pub name: &'static str,
    entities: usize,
    source: &'static str,
    /// A part of the error that stops it.
    pub error: &'static str,
}

const fn runaway(
    name: &'static str,
    entities: usize,
    source: &'static str,
    error: &'static str,
) -> Runaway {
    Runaway { name, entities, source, error }
}

const BYSTANDER: &str = "var ticks = 1 on tick emit 'count' with [\"tick {ticks}\"] to self end on event 'count' ticks += data.length end";
const GROWS: &str = "only grows";

pub const ALL: &[Runaway] = &[
    runaway("loop", 1, "on tick while true end end", "endless loop"),
    runaway(
        "loop on 5,000 entities",
        5000,
        "on tick while true end end",
        "disabled on every entity",
    ),
    runaway(
        "searches on 5,000 entities",
        5000,
        "on tick while true find('nobody') nearest('runaway') end end",
        "disabled on every entity",
    ),
    runaway(
        "moves on 5,000 entities",
        5000,
        "on tick while true rotate self by (1, 0, 0) forward(self) end end",
        "disabled on every entity",
    ),
    runaway(
        "logs on 5,000 entities",
        5000,
        "on tick while true log random() end end",
        "disabled on every entity",
    ),
    runaway(
        "recursion on 5,000 entities",
        5000,
        "fn dive(n) return dive(n + 1) end on tick dive(1) end",
        "endless recursion",
    ),
    runaway(
        "string doubled in a run",
        1,
        "on tick let text = 'x' while true text += text end end",
        GROWS,
    ),
    runaway("string doubled each tick", 1, "var text = 'x' on tick text += text end", "16 MiB"),
    runaway(
        "list doubled in a run",
        1,
        "on tick let items = [1] while true items += items end end",
        GROWS,
    ),
    runaway("list doubled each tick", 1, "var items = [1] on tick items += items end", GROWS),
    runaway(
        "strings doubled on 5,000 entities",
        5000,
        "var text = 'x' on tick text += text end",
        "hold over 40 MiB",
    ),
    runaway(
        "hoard of vectors",
        1,
        "var all = [] on tick let more = [] repeat 100000 times more.push((time, 0, 0)) end all.push(more) end",
        "hold over 40 MiB",
    ),
    runaway(
        "hoard in game vars",
        1,
        "var n = 0 on tick let text = 'x' repeat 20 times text += text end n += 1 game_var(str(n), text) end",
        "hold over 40 MiB",
    ),
    runaway(
        "list nested each tick",
        1,
        "var deep = [] on tick deep = [deep, deep] end",
        "128 deep",
    ),
    runaway(
        "map nested in place",
        1,
        "on tick let deep = {a: {}} while true deep.a.b = deep end end",
        "128 deep",
    ),
    runaway(
        "text of a shared tree",
        1,
        "on tick let tree = [1] repeat 100 times tree = [tree, tree] end log tree end",
        GROWS,
    ),
    runaway(
        "event storm",
        1,
        "on start emit 'x' end on event 'x' emit 'x' emit 'x' end",
        "100000 events",
    ),
    runaway(
        "event storm on 5,000 entities",
        5000,
        "on start emit 'x' end on event 'x' emit 'x' end",
        "events",
    ),
    runaway(
        "storm of large events",
        1,
        "on tick let text = 'x' repeat 17 times text += text end emit 'x' with text end on event 'x' emit 'x' with data emit 'x' with data end",
        "16 MiB in all",
    ),
    runaway("spawn storm", 1, "on tick while true spawn('cube') end end", "256 entities"),
    runaway("prefab that spawns itself", 1, "on tick spawn('prefab:again') end", "256 entities"),
    runaway(
        "state cycle",
        1,
        "state A on enter go to B end end state B on enter go to A end end",
        "32 times",
    ),
    runaway("pile of waits", 1, "on tick emit 'x' end on event 'x' wait 1000 end", "64 runs"),
];

impl Runaway {
    /// The bystander comes last.
    pub fn game(&self) -> Game {
        let (game, runaway) =
            (Game::empty(), scripted(json!({"name": "Runaway", "tags": ["runaway"]}), self.source));
        game.write(
            "again.prefab.json",
            json!({"format": "skywalker.prefab", "root": runaway}).to_string(),
        );
        let mut entities = vec![runaway; self.entities];
        entities.push(scripted(json!({"name": "Bystander"}), BYSTANDER));
        game.write(SCENE, playcrew_scene::SceneFile::text_of("Runaway", entities.into()));
        game
    }

    /// Steps until the expected error, and says whether it came. No guest may trap on the way.
    pub fn play(&self, world: &mut World) -> Result<(), String> {
        let mut others = Vec::new();
        for _ in 0..300 {
            world.step();
            let errors = Vec::from_iter(
                world.state.messages.drain(..).filter(|it| it.kind == MessageKind::RuntimeError),
            );
            assert!(errors.iter().all(|it| it.origin.is_some()), "{}: {errors:?}", self.name);
            if errors.iter().any(|it| it.text.contains(self.error)) {
                return Ok(());
            }
            others.extend(errors.into_iter().take(1).map(|it| it.to_string()));
        }
        Err(format!("{}: {others:?}", self.name))
    }
}
