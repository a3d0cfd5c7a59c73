//! Plans the entities to create for an exported level.

mod player;
mod records;

use std::collections::BTreeSet;
use std::sync::Arc;

use glam::Vec3;
use indexmap::IndexMap;
use playcrew_project::{Code, ProjectPath, Result, json};
use playcrew_scene::{Bounds, Models, Value};
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use crate::naming::Role;
use crate::nodes::LevelNodes;
use crate::summary::list_names;
use crate::{ImportSummary, Options, Source};

const SCRIPTS: [(&str, &str); 6] = [
    ("Walk", include_str!("scripts/walk.wander")),
    ("Respawn", include_str!("scripts/respawn.wander")),
    ("Hazard", include_str!("scripts/hazard.wander")),
    ("Checkpoint", include_str!("scripts/checkpoint.wander")),
    ("Goal", include_str!("scripts/goal.wander")),
    ("Pickup", include_str!("scripts/pickup.wander")),
];

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct PlannedEntity {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent: Option<String>,
    /// A hash of its triangles and materials.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub looks: String,
    /// The entity's record, without its name.
    pub record: Json,
}

pub struct Plan {
    /// By name, parents first.
    pub entities: IndexMap<String, PlannedEntity>,
    /// What `mesh.mesh` starts with for the level's meshes.
    pub prefix: String,
    pub meshes: BTreeSet<String>,
    pub files: Vec<(ProjectPath, Arc<[u8]>)>,
    /// A player that falls below this is dead.
    pub kill_height: f64,
    pub summary: ImportSummary,
}

/// Hashes of the scripts that earlier releases generated. An import replaces these.
const SUPERSEDED: [&str; 2] = [
    "21ef184a9d137f88120941f82f1fab74ccdbbc2146dead56b73301d33a6e7c0d",
    "4af88296bd4e1c55c6b0016af01fea8e67d649f5aadff606f9f0b73a6414667c",
];

/// Whether a script of ours is as an earlier release wrote it, with no edit of the user's.
pub fn is_superseded(script: &str) -> bool {
    SUPERSEDED.contains(&playcrew_project::content_hash(script).as_str())
}

fn script_path(name: &str) -> String {
    format!("scripts/imported/{}.wander", name.to_lowercase())
}

pub fn behavior(name: &str) -> Json {
    json!({"name": name, "file": script_path(name)})
}

fn vector(it: Vec3, decimals: i32) -> Json {
    Value::Vector(it.map(|part| json::round(part, decimals) as f32)).to_json()
}

fn number(it: f32) -> Json {
    Value::Number(it.into()).to_field_json()
}

impl Plan {
    pub fn new(
        source: &Source,
        scene: &ProjectPath,
        options: &Options,
        has_own_player: bool,
    ) -> Result<Self> {
        options.check()?;
        let (mut nodes, files) = (LevelNodes::new(&source.file, options)?, source.copies(scene)?);
        let extent = nodes.extent().ok_or_else(|| {
            Code::InvalidFile
                .error("the level has no triangles that have an area")
                .at(source.path.display())
                .hint("export it again, with its meshes selected and visible")
        })?;
        if playcrew_scene::components::checked(extent.size()).is_err() {
            return Err(Code::InvalidFile
                .error("the level is absurdly large")
                .at(source.path.display())
                .hint("check its nodes' scales"));
        }
        let usable =
            source.file.meshes.iter().zip(&nodes.meshes).filter(|(_, geometry)| geometry.is_some());
        // A hazard with no mesh may lie under all the rest, to catch the player.
        let hazards = nodes.with_role(Role::Hazard).map(|(node, _)| nodes.bottom_centre(node).y);
        let lowest = hazards.fold(extent.min.y, f32::min);
        let mut plan = Self {
            entities: IndexMap::new(),
            prefix: format!("{}{}{}", Models::PREFIX, files[0].0, Models::ONE_MESH),
            meshes: usable.map(|(it, _)| it.name.clone()).collect(),
            files,
            kill_height: f64::from(lowest - 10.0).floor(),
            summary: ImportSummary {
                warnings: source.file.warnings.clone(),
                ..ImportSummary::default()
            },
        };
        plan.describe(&nodes, extent, options);
        plan.add_nodes(&nodes, &source.file);
        plan.add_goal(&mut nodes, options)?;
        if has_own_player {
            plan.summary.assumed.push("the scene's own player, which stays where it is".into());
        } else {
            plan.add_player(&mut nodes, options)?;
        }
        plan.summary.entities = plan.entities.len();
        Ok(plan)
    }

    /// The scripts that the entities use, each with its path.
    pub fn scripts(&self) -> impl Iterator<Item = (String, &'static str)> {
        let used: BTreeSet<_> = self
            .entities
            .values()
            .filter_map(|it| it.record["behaviors"].as_array())
            .flatten()
            .filter_map(|it| it["name"].as_str())
            .collect();
        SCRIPTS
            .into_iter()
            .filter(move |(name, _)| *name == "Respawn" || used.contains(name))
            .map(|(name, text)| (script_path(name), text))
    }

    fn describe(&mut self, nodes: &LevelNodes, extent: Bounds, options: &Options) {
        let summary = &mut self.summary;
        summary.size = extent.size().to_array().map(|it| json::round(it, 1));
        summary.triangles = nodes
            .kept()
            .filter_map(|(_, it)| nodes.geometry(it))
            .map(|it| it.triangles.len())
            .sum();
        let mut add_found = |what: &str, names: Vec<&String>| {
            if !names.is_empty() {
                summary.found.push(format!("{what}: {}", list_names(names)));
            }
        };
        for role in
            [Role::Player, Role::Spawn, Role::Goal, Role::Checkpoint, Role::Hazard, Role::Pickup]
        {
            add_found(role.tag(), nodes.with_role(role).map(|(_, it)| &it.node.name).collect());
        }
        let all = |test: &dyn Fn(&crate::nodes::LevelNode) -> bool| {
            nodes.all.iter().filter(|it| test(it)).map(|it| &it.node.name).collect::<Vec<_>>()
        };
        add_found("left out", all(&|it| it.is_skipped));
        add_found("lights", all(&|it| !it.is_skipped && it.node.light.is_some()));
        let mut warn = |why: &str, names: Vec<&String>| {
            if !names.is_empty() {
                summary.warnings.push(format!("{why}: {}", list_names(names)));
            }
        };
        warn(
            "no triangle has an area, so there is no mesh on",
            all(&|it| !it.is_skipped && it.node.mesh.is_some() && nodes.geometry(it).is_none()),
        );
        warn(
            "a zero scale flattens",
            all(&|it| !it.is_skipped && it.node.scale.abs().min_element() == 0.0),
        );
        if options.scale.is_none() {
            summary.assumed.push("one unit is a metre (--scale)".into());
            if !(3.0..3000.0).contains(&extent.size().max_element()) {
                summary.warnings.push("the level has an odd size; if its units are not metres, give --scale, such as 0.01 for centimetres".into());
            }
        }
        if options.colliders.is_none() && nodes.kept().any(|(_, it)| it.meaning.suffix.is_some()) {
            summary.assumed.push("meshes with no suffix are solid too (--colliders marked)".into());
        }
    }
}
