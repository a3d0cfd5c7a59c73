//! Plans the entities to create for a level.

mod player;
mod records;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use indexmap::IndexMap;
use playcrew_project::{Code, ProjectPath, Result, json};
use playcrew_scene::{Bounds, Models};
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::nodes::LevelNodes;
use crate::scripts::Script;
use crate::{ImportSummary, Options, Source, export, quake};

/// A player that falls this many metres below the level is dead.
const ABYSS_DEPTH: f32 = 10.0;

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
    /// The box around each mesh, by its name.
    pub meshes: BTreeMap<String, Bounds>,
    /// For a map, the number of the file's node that each entity was made from.
    pub file_nodes: BTreeMap<String, usize>,
    pub files: Vec<(ProjectPath, Arc<[u8]>)>,
    /// What any player needs in this level, even one that the import did not make.
    pub player_scripts: Vec<Script>,
    pub summary: ImportSummary,
}

fn checked_extent(nodes: &LevelNodes, source: &Source) -> Result<Bounds> {
    let refuse = |why: &str, hint: &str| Code::InvalidFile.error(why).at(&source.path).hint(hint);
    let extent = nodes.extent().ok_or_else(|| {
        refuse(
            "the level has no triangles that have an area",
            "export it again, with its meshes selected and visible",
        )
    })?;
    match playcrew_scene::components::checked(extent.size()) {
        Ok(_) => Ok(extent),
        Err(_) => Err(refuse("the level is absurdly large", "check its nodes' scales")),
    }
}

impl Plan {
    pub fn new(
        source: &Source,
        scene: &ProjectPath,
        options: &Options,
        has_own_player: bool,
    ) -> Result<Self> {
        options.check()?;
        let mut nodes = match source.is_a_map() {
            true => quake::read(&source.file, options),
            false => export::read(&source.file, options)?,
        };
        source.file.warnings.iter().for_each(|it| nodes.notes.warnings.say(it));
        let (extent, files) = (checked_extent(&nodes, source)?, source.copies(scene)?);
        if options.scale.is_none() {
            let unit = if source.is_a_map() { "32 units are" } else { "one unit is" };
            nodes.notes.assumed.say(format!("{unit} a metre (--scale)"));
            if !(3.0..3000.0).contains(&extent.size().max_element()) {
                nodes.notes.warnings.say("the level has an odd size; if its units are not metres, give --scale, such as 0.01 for centimetres");
            }
        }
        let meshes = source.file.meshes.iter().zip(&nodes.meshes);
        let file_nodes =
            nodes.kept().filter_map(|(_, it)| Some((it.node.name.clone(), it.file_node?)));
        // A trigger with no mesh may lie under all the rest, to catch the player.
        let triggers = nodes.kept().filter(|it| it.1.is_a_trigger() && !it.1.scripts.is_empty());
        let lowest =
            triggers.map(|it| nodes.world_box(it.0).centre().y).fold(extent.min.y, f32::min);
        let is_thrown = nodes.kept().flat_map(|it| &it.1.scripts).any(Script::throws_the_player);
        let respawn = Script::Respawn { abyss: f64::from(lowest - ABYSS_DEPTH).floor() };
        let mut plan = Self {
            entities: IndexMap::new(),
            prefix: format!("{}{}{}", Models::PREFIX, files[0].0, Models::ONE_MESH),
            meshes: meshes
                .filter_map(|(it, own)| Some((it.name.clone(), own.as_ref()?.bounds)))
                .collect(),
            file_nodes: file_nodes.collect(),
            files,
            player_scripts: is_thrown
                .then_some(Script::Momentum {})
                .into_iter()
                .chain([respawn])
                .collect(),
            summary: ImportSummary::default(),
        };
        plan.add_nodes(&nodes, &source.file);
        plan.add_goal(&mut nodes, options)?;
        if has_own_player {
            nodes.notes.assumed.say("the scene's own player, which stays where it is");
        } else {
            plan.add_player(&mut nodes, options, source.is_a_map())?;
        }
        let drawn = nodes.kept().filter_map(|(_, it)| nodes.geometry(it));
        plan.summary = ImportSummary {
            entities: plan.entities.len(),
            triangles: drawn.map(|it| it.triangles.len()).sum(),
            size: extent.size().to_array().map(|it| json::round(it, 1)),
            notes: nodes.notes,
            changes: None,
        };
        Ok(plan)
    }

    /// The names of the behaviors that the entities use.
    pub fn behaviors(&self) -> Vec<String> {
        let lists = self.entities.values().filter_map(|it| it.record["behaviors"].as_array());
        let used = lists.flatten().filter_map(|it| it["name"].as_str().map(String::from));
        BTreeSet::from_iter(used.chain(self.player_scripts.iter().map(Script::name)))
            .into_iter()
            .collect()
    }
}
