//! Places the player and the goal, from the options, the level's markers or a guess.

use glam::{Affine3A, Quat, Vec3};
use playcrew_project::{Code, Result};
use playcrew_scene::components::Character;
use serde_json::json;

use super::records::{goal_marker, transform};
use super::{Plan, PlannedEntity, behavior, number, vector};
use crate::naming::Role;
use crate::nodes::LevelNodes;
use crate::{Options, Place};

const DT: f32 = 1.0 / 60.0;
const DEFAULT_JUMP_HEIGHT: f32 = 0.85;

impl LevelNodes {
    /// Where a player stands at a node: on its top if it is solid, and otherwise at its bottom.
    fn standing_point(&self, of: usize) -> Vec3 {
        let top =
            self.bounds(of, Affine3A::IDENTITY).filter(|_| self.subtree(of).any(|it| it.is_solid));
        top.map_or(self.bottom_centre(of), |it| it.centre().with_y(it.max.y))
    }

    fn find_hinted(&self, role: Role) -> Option<usize> {
        self.kept()
            .find(|(at, it)| {
                it.meaning.hint == Some(role) && self.subtree(*at).any(|it| it.is_solid)
            })
            .map(|it| it.0)
    }
}

impl Plan {
    pub(super) fn add_goal(&mut self, nodes: &mut LevelNodes, options: &Options) -> Result<()> {
        if nodes.with_role(Role::Goal).next().is_some() {
            let count = nodes.with_role(Role::Goal).count();
            if count > 1 {
                self.summary.assumed.push(format!("all {count} goals have to be reached (--goal)"));
            }
            return Ok(());
        }
        let standing_point = match (&options.goal, nodes.find_hinted(Role::Goal)) {
            (Some(Place::Point(point)), _) => *point,
            (Some(Place::Node(name)), _) => nodes.standing_point(nodes.find(name)?),
            (None, Some(find_hinted)) => {
                self.summary
                    .assumed
                    .push(format!("the goal is on {} (--goal)", nodes.all[find_hinted].node.name));
                nodes.standing_point(find_hinted)
            }
            (None, None) => {
                self.summary.warnings.push("there is no goal, so bots will only explore: name a node `goal`, or give --goal".into());
                return Ok(());
            }
        };
        let clear = nodes
            .ground_under(standing_point, 0.5)
            .map_or(standing_point.y, |ground| standing_point.y.max(ground.y + 0.5));
        let record = json!({"tags": ["goal"], "behaviors": [behavior("Goal")],
            "components": {"transform": {"position": vector(standing_point.with_y(clear), 4)}, "mesh": goal_marker(), "collider": {"isTrigger": true}}});
        self.entities.insert(
            nodes.names.unique("Goal"),
            PlannedEntity { record, ..PlannedEntity::default() },
        );
        Ok(())
    }

    fn start(&mut self, nodes: &LevelNodes, options: &Options, height: f32) -> Result<Vec3> {
        let marker = [Role::Spawn, Role::Player]
            .into_iter()
            .find_map(|role| nodes.with_role(role).next())
            .map(|it| it.0);
        let marked = match (&options.start, marker.or(nodes.find_hinted(Role::Spawn))) {
            (Some(Place::Point(point)), _) => *point,
            (Some(Place::Node(name)), _) => nodes.standing_point(nodes.find(name)?),
            (None, Some(node)) => {
                if marker.is_none() || nodes.with_role(Role::Spawn).count() > 1 {
                    self.summary
                        .assumed
                        .push(format!("the start is at {} (--start)", nodes.all[node].node.name));
                }
                nodes.standing_point(node)
            }
            (None, None) => {
                let feet = nodes.open_ground(height).ok_or_else(|| {
                    Code::InvalidFile
                        .error("the level has no start, and no level ground to guess one from")
                        .hint("name a node `spawn`, or give --start; if the level lies on its side, give --z-up")
                })?;
                self.summary
                    .assumed
                    .push(format!("the start is on open ground at {} (--start)", vector(feet, 2)));
                feet
            }
        };
        let ground = nodes.ground_under(marked, 0.6 * height);
        if ground.is_none() {
            self.summary
                .warnings
                .push(format!("there is no ground under the start, at {}: is its floor named as a hazard or a marker?", vector(marked, 2)));
        }
        Ok(ground.unwrap_or(marked))
    }

    pub(super) fn add_player(&mut self, nodes: &mut LevelNodes, options: &Options) -> Result<()> {
        let (default, node) =
            (Character::default(), nodes.with_role(Role::Player).next().map(|it| it.0));
        let body = node.and_then(|it| nodes.bounds(it, Affine3A::IDENTITY));
        let mut choose = |given: Option<f32>, guess: f32, words: &str| {
            if given.is_none() {
                self.summary.assumed.push(words.replace("{}", &number(guess).to_string()));
            }
            given.unwrap_or(guess)
        };
        let own_height = body.map_or(default.height, |it| it.size().y.clamp(0.1, 100.0));
        let height = choose(
            options.height,
            own_height.max(2.0 * options.radius.unwrap_or(0.0)),
            "the player is {} m tall (--height)",
        );
        let share = height / default.height;
        let radius = choose(
            options.radius,
            (default.radius * share).max(0.02),
            "its radius is {} m (--radius)",
        );
        let speed = choose(options.speed, default.move_speed, "it walks at {} m/s (--speed)");
        let jump =
            choose(options.jump_height, DEFAULT_JUMP_HEIGHT, "it jumps {} m high (--jump-height)");
        let air_jumps = choose(
            options.air_jumps.map(|it| it as f32),
            0.0,
            "it has {} jumps in the air (--air-jumps)",
        );
        let gravity = choose(options.gravity, default.gravity, "gravity is {} m/s² (--gravity)");
        // Gravity acts on the tick of the jump too, which costs half a tick's rise.
        let lost = gravity * DT / 2.0;
        let jump_speed =
            if jump > 0.0 { lost + (lost * lost + 2.0 * gravity * jump).sqrt() } else { 0.0 };

        let centre = self.start(nodes, options, height)? + Vec3::Y * height / 2.0;
        let mut record = json!({
            "tags": ["player"],
            "vars": {"air_jumps": number(air_jumps), "abyss": number(self.kill_height as f32)},
            "components": {
                "transform": {"position": vector(centre, 4)},
                "character": {"height": number(height), "radius": number(radius), "stepHeight": number(default.step_height * share),
                    "moveSpeed": number(speed), "jumpSpeed": number(jump_speed), "gravity": number(gravity)},
            },
            "behaviors": [behavior("Walk"), behavior("Respawn")],
        });
        if body.is_none() {
            record["components"]["transform"]["scale"] =
                vector(Vec3::new(4.0 * radius, height, 4.0 * radius), 4);
            record["components"]["mesh"] = json!({"mesh": "capsule", "color": "#3d8bfd"});
        }
        let name = node.map_or_else(|| "Player".into(), |it| nodes.all[it].node.name.clone());
        let name = if node.is_some() { name } else { nodes.names.unique(&name) };
        let at = self.entities.get_index_of(&name).unwrap_or(0);
        let replaced = self.entities.shift_insert(
            at,
            name.clone(),
            PlannedEntity { record, ..PlannedEntity::default() },
        );
        // The character turns and must not be scaled, so the node's mesh goes on a child entity.
        if let Some((node, mut looks)) = node
            .zip(replaced)
            .filter(|(it, _)| body.is_some() || !nodes.all[*it].children.is_empty())
        {
            let (scale, turn, position) = nodes.all[node].matrix.to_scale_rotation_translation();
            let own = if body.is_some() {
                Vec3::ONE
            } else {
                Vec3::new(4.0 * radius, height, 4.0 * radius)
            };
            let offset = position - nodes.bottom_centre(node) - Vec3::Y * height / 2.0;
            looks.record["components"]["transform"] = transform(
                offset / own,
                if turn.is_finite() { turn } else { Quat::IDENTITY },
                scale / own,
            );
            let child = nodes.names.unique(&format!("{name} model"));
            self.entities
                .values_mut()
                .filter(|it| it.parent.as_ref() == Some(&name))
                .for_each(|it| it.parent = Some(child.clone()));
            self.entities.shift_insert(
                at + 1,
                child,
                PlannedEntity { parent: Some(name), ..looks },
            );
        }
        Ok(())
    }
}
