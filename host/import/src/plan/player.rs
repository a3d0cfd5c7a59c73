//! Places the player and the goal, from the options, the level's markers or a guess.

use glam::{Affine3A, Quat, Vec3};
use playcrew_project::{Code, Result, json};
use playcrew_scene::components::Character;
use playcrew_scene::{Entity, Value};
use serde_json::{Map, Value as Json, json};

use super::records::{goal_marker, scripted, transform, vector};
use super::{Plan, PlannedEntity};
use crate::movement::{Movement, PlayerModel};
use crate::naming::Role;
use crate::nodes::LevelNodes;
use crate::options::{Options, Place};
use crate::scripts::Script;

fn find_hinted(nodes: &LevelNodes, role: Role) -> Option<usize> {
    let is_it = |at: &usize| nodes.all[*at].meaning.hint == Some(role) && nodes.has_solids(*at);
    nodes.kept().map(|it| it.0).find(is_it)
}

fn start(nodes: &mut LevelNodes, options: &Options, height: f32) -> Result<Vec3> {
    let spawns = nodes.with_role(Role::Spawn);
    let marker = spawns.iter().chain(&nodes.with_role(Role::Player)).next().copied();
    let marked = match (&options.start, marker.or(find_hinted(nodes, Role::Spawn))) {
        (Some(Place::Point(point)), _) => Vec3::from(*point),
        (Some(Place::Node(name)), _) => nodes.standing_point(nodes.find(name)?),
        (None, Some(node)) => {
            if marker.is_none() || spawns.len() > 1 {
                nodes.notes.assumed.say(format!("the start is at {} (--start)", nodes.name(node)));
            }
            nodes.standing_point(node)
        }
        (None, None) => {
            let feet = nodes.open_ground(height).ok_or_else(|| {
                Code::InvalidFile
                    .error("the level has no start, and no level ground to guess one from")
                    .hint("name a node `spawn`, or give --start; if the level lies on its side, give --z-up")
            })?;
            nodes
                .notes
                .assumed
                .say(format!("the start is on open ground at {} (--start)", vector(feet, 2)));
            feet
        }
    };
    let ground = nodes.ground_under(marked, 0.6 * height);
    if ground.is_none() {
        nodes.notes.warnings.say(format!(
            "there is no ground under the start, at {}: is its floor solid, and not named as a hazard or a marker?",
            vector(marked, 2)
        ));
    }
    Ok(ground.unwrap_or(marked))
}

fn character_fields(it: &Character) -> Json {
    let fields = [
        ("height", it.height),
        ("radius", it.radius),
        ("stepHeight", it.step_height),
        ("moveSpeed", it.move_speed),
        ("jumpSpeed", it.jump_speed),
        ("gravity", it.gravity),
    ];
    fields.into_iter().map(|(name, it)| (name, Value::Number(it.into()).to_field_json())).collect()
}

impl Plan {
    pub(super) fn add_goal(&mut self, nodes: &mut LevelNodes, options: &Options) -> Result<()> {
        let goals = nodes.with_role(Role::Goal);
        let is_required = |it: &&usize| {
            !nodes.all[**it].meaning.tags.iter().any(|it| it == Entity::ALTERNATIVE_TAG)
        };
        if let count @ 2.. = goals.iter().filter(is_required).count() {
            nodes.notes.assumed.say(format!(
                "all {count} goals have to be reached (--goal, or the tag `alternative`)"
            ));
        }
        let standing_point = match (&options.goal, find_hinted(nodes, Role::Goal)) {
            _ if !goals.is_empty() => return Ok(()),
            (Some(Place::Point(point)), _) => Vec3::from(*point),
            (Some(Place::Node(name)), _) => nodes.standing_point(nodes.find(name)?),
            (None, Some(hinted)) => {
                nodes.notes.assumed.say(format!("the goal is on {} (--goal)", nodes.name(hinted)));
                nodes.standing_point(hinted)
            }
            (None, None) => {
                nodes.notes.warnings.say("there is no goal, so bots will only explore: name a node `goal`, or give --goal");
                return Ok(());
            }
        };
        let clear = nodes
            .ground_under(standing_point, 0.5)
            .map_or(standing_point.y, |ground| standing_point.y.max(ground.y + 0.5));
        let record = json!({"tags": ["goal"], "behaviors": [Script::Goal {}.behavior()],
            "components": {"transform": {"position": vector(standing_point.with_y(clear), 4)}, "mesh": goal_marker(), "collider": {"isTrigger": true}}});
        self.entities.insert(
            nodes.names.unique("Goal"),
            PlannedEntity { record, ..PlannedEntity::default() },
        );
        Ok(())
    }

    pub(super) fn add_player(
        &mut self,
        nodes: &mut LevelNodes,
        options: &Options,
        is_a_map: bool,
    ) -> Result<()> {
        let node = nodes.with_role(Role::Player).first().copied();
        let model = node.and_then(|it| {
            let is_collider = nodes.collider_bounds(it, Affine3A::IDENTITY).is_some();
            Some(PlayerModel { size: nodes.bounds(it, Affine3A::IDENTITY)?.size(), is_collider })
        });
        let Movement { character, mut scripts } =
            Movement::new(options, is_a_map, model, &mut nodes.notes)?;
        let is_thrown = |it: &Script| it.throws_the_player() || matches!(it, Script::Momentum {});
        let has_momentum = scripts.iter().chain(&self.player_scripts).any(is_thrown);
        scripts.extend(has_momentum.then_some(Script::Momentum {}));
        scripts.extend(self.player_scripts.iter().filter(|it| !is_thrown(it)).cloned());

        let Character { height, radius, .. } = character;
        let centre = start(nodes, options, height)? + Vec3::Y * height / 2.0;
        let mut record = json!({
            "tags": ["player"],
            "components": {"transform": {"position": vector(centre, 4)}, "character": character_fields(&character)},
        });
        json::merge(&mut record, scripted(Map::new(), &scripts));
        let has_looks =
            node.is_some_and(|it| nodes.subtree(it).any(|it| nodes.geometry(it).is_some()));
        let own_scale =
            if has_looks { Vec3::ONE } else { Vec3::new(4.0 * radius, height, 4.0 * radius) };
        if !has_looks {
            record["components"]["transform"]["scale"] = vector(own_scale, 4);
            record["components"]["mesh"] = json!({"mesh": "capsule", "color": "#3d8bfd"});
        }
        let name = match node {
            Some(node) => nodes.name(node),
            None => nodes.names.unique("Player"),
        };
        // The player comes first, so that a ladder or water has the last word on its velocity.
        let planned = PlannedEntity { record, ..PlannedEntity::default() };
        let replaced = self.entities.shift_insert(0, name.clone(), planned);
        // The character turns and must not be scaled, so the node's mesh goes on a child entity.
        if let Some((node, mut looks)) =
            node.zip(replaced).filter(|(it, _)| has_looks || !nodes.all[*it].children.is_empty())
        {
            let (scale, turn, position) = nodes.all[node].matrix.to_scale_rotation_translation();
            let offset = position - nodes.bottom_centre(node) - Vec3::Y * height / 2.0;
            looks.record["components"]["transform"] = transform(
                offset / own_scale,
                if turn.is_finite() { turn } else { Quat::IDENTITY },
                scale / own_scale,
            );
            let child = nodes.names.unique(&format!("{name} model"));
            self.entities
                .values_mut()
                .filter(|it| it.parent.as_ref() == Some(&name))
                .for_each(|it| it.parent = Some(child.clone()));
            self.entities.shift_insert(1, child, PlannedEntity { parent: Some(name), ..looks });
        }
        Ok(())
    }
}
