//! `physics_settle`.

use playcrew_game::TICKS_PER_SECOND;
use playcrew_project::{Result, json};
use playcrew_scene::{EntityRef, Value};
use playcrew_sim::WorldState;
use playcrew_studio::rights::ToolCategory;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::draft::Draft;
use crate::{Reply, Tool};

pub fn tools() -> Vec<Tool> {
    vec![Tool::edit(
        "physics_settle",
        ToolCategory::Physics,
        settle,
        "Lets entities fall and come to rest, and keeps where they lie. No script runs, and only transforms change.",
    )]
}

#[derive(Deserialize, JsonSchema)]
struct Settle {
    entity: Option<EntityRef>,
    #[serde(default)]
    entities: Vec<EntityRef>,
    /// At most this long. Default 4, and up to 30.
    seconds: Option<f64>,
    /// Other bodies stay still. Default true.
    freeze_others: Option<bool>,
}

fn settle(
    draft: &mut Draft,
    Settle { entity, entities, seconds, freeze_others }: Settle,
) -> Result<Reply> {
    draft.require_editing("settle entities")?;
    let (ids, rate) = (draft.ids(entity, entities)?, f64::from(TICKS_PER_SECOND));
    let (editor, inputs) = draft.parts()?;
    let (before, ticks) =
        (editor.scene().clone(), (seconds.unwrap_or(4.0).clamp(0.0, 30.0) * rate) as u32);
    let state =
        WorldState::settled(before.clone(), &ids, freeze_others != Some(false), ticks, inputs)?;
    let mut shown = Vec::new();
    for entity in ids.iter().filter_map(|id| state.scene.get(*id)) {
        let (id, transform) = (entity.id, &entity.components.transform);
        let [position, rotation] = [transform.position, transform.rotation]
            .map(|it| it.map(|part| json::round(part, 4) as f32));
        draft.place(id, [Some(position), Some(rotation), None])?;
        let moved =
            json::round(before.world_position(id).distance(state.scene.world_position(id)), 3);
        shown.push(json!({"id": id, "name": entity.name, "position": Value::Vector(position).to_json(), "moved": moved, "sleeping": state.physics.is_asleep(id)}));
    }
    let (is_at_rest, seconds) = (
        ids.iter().all(|id| state.physics.is_asleep(*id)),
        json::round(f64::from(state.frame) / rate, 2),
    );
    let summary =
        format!("{} after {seconds} s.", if is_at_rest { "At rest" } else { "Still moving" });
    Ok(Reply::new(summary, json!({"entities": shown, "seconds": seconds, "atRest": is_at_rest})))
}
