//! The `process` component: whether an entity's scripts run, in what order, and by which clock.

use playcrew_game::DT;
use playcrew_sandbox::behavior::Turn;
use playcrew_scene::{Entity, EntityId, Value};

use super::WorldState;

fn setting<'a>(entity: &'a Entity, field: &str) -> Option<&'a Value> {
    entity.components.others.get("process")?.get(field)
}

fn word<'a>(entity: &'a Entity, field: &str) -> Option<&'a str> {
    setting(entity, field)?.as_text().filter(|word| *word != "inherit")
}

impl WorldState {
    /// The order in which the active ones among `entities` run their scripts. `entities` must be in
    /// scene order. `real_dt` is the length of the tick or the frame.
    pub(crate) fn turns(
        &self,
        entities: impl Iterator<Item = EntityId>,
        real_dt: f32,
    ) -> Vec<Turn> {
        let scaled_dt =
            if real_dt == DT { self.clock.dt() } else { real_dt * self.clock.dt() / DT };
        let turn = |id| {
            let (mut mode, mut clock, mut priority) = (None, None, 0.0);
            for entity in self.scene.lineage(id) {
                if !entity.enabled {
                    return None;
                } else if !entity.components.others.is_empty() {
                    let of_canvas = || entity.components.has("ui_canvas").then_some("always");
                    mode = mode.or_else(|| word(entity, "mode")).or_else(of_canvas);
                    clock = clock.or_else(|| word(entity, "clock"));
                    priority = setting(entity, "priority")
                        .and_then(Value::as_number)
                        .filter(|_| entity.id == id)
                        .unwrap_or(priority);
                }
            }
            let stopped = match mode {
                Some("always") => false,
                Some("when_paused") => !self.clock.is_paused,
                Some("disabled") => true,
                _ => self.clock.is_paused,
            };
            Some((
                priority + 0.0,
                Turn { id, stopped, dt: if clock == Some("real") { real_dt } else { scaled_dt } },
            ))
        };
        let mut turns: Vec<_> = entities.filter_map(turn).collect();
        turns.sort_by(|a, b| a.0.total_cmp(&b.0));
        turns.into_iter().map(|(_, turn)| turn).collect()
    }
}

/// Refuses a value that a field of `process` cannot have.
pub(crate) fn check(field: &str, value: &Value) -> Result<(), String> {
    let words: &[&str] = match field {
        "mode" => &["inherit", "pausable", "always", "when_paused", "disabled"],
        "clock" => &["inherit", "game", "real"],
        "priority" => {
            return value
                .as_number()
                .map(drop)
                .ok_or_else(|| "`process.priority` must be a number".into());
        }
        _ => return Ok(()),
    };
    let is_known = value.as_text().is_some_and(|word| words.contains(&word));
    if is_known {
        Ok(())
    } else {
        Err(format!("`process.{field}` must be one of {}", words.join(", ")))
    }
}
