//! Tools for the scene as a whole.

use glam::Vec3;
use indexmap::IndexMap;
use playcrew_project::{Code, Error, ProjectPath, Result, json};
use playcrew_scene::history::{Contents, History};
use playcrew_scene::{
    Editor, Entity, GameSettings, Inputs, Primitive, SceneFile, Value, components,
};
use playcrew_studio::rights::{Reach, ToolCategory};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::call::Call;
use crate::new_scene::{new_scene, places_for};
use crate::reply::{Lazy, Page};
use crate::schema::Nothing;
use crate::tool::AllTools;
use crate::workbench::{history_entry, locked};
use crate::{Reply, Tool};

pub fn tools() -> Vec<Tool> {
    use Reach::{Destructive, Mutating, ReadOnly};
    use ToolCategory::Scene;
    vec![
        Tool::using_tools(
            "engine_info",
            Scene,
            ReadOnly,
            info,
            "The engine's version, components, primitives and tools.",
        ),
        Tool::new("scene_overview", Scene, ReadOnly, overview, "The scene's entities, in brief."),
        Tool::new(
            "scene_query",
            Scene,
            ReadOnly,
            query,
            "The entities that pass every given filter. Default limit 50.",
        ),
        Tool::new(
            "scene_save",
            Scene,
            Mutating,
            save,
            "Saves the scene under a path, and goes on with that file. Edits need no saving.",
        ),
        Tool::new(
            "scene_load",
            Scene,
            Destructive,
            load,
            "Turns to another scene file. Stops play.",
        ),
        Tool::new(
            "scene_new",
            Scene,
            Destructive,
            new,
            "Starts a scene in a new file, and turns to it. It never overwrites one.",
        ),
    ]
}

fn info(call: &Call, all: AllTools, _: Nothing) -> Result<Reply> {
    let mut tools = IndexMap::<_, Vec<_>>::new();
    for tool in all {
        tools.entry(tool.category).or_default().push(tool.name);
    }
    let (version, components) =
        (env!("CARGO_PKG_VERSION"), components::names().collect::<Vec<_>>());
    let info = json!({"engine": "Playcrew", "version": version, "renderer": playcrew_render::Renderer::shared()?.name, "playState": locked(&call.live_game()).state(),
        "components": components, "primitives": Primitive::WORDS, "tools": tools});
    Ok(Reply::new(format!("Playcrew {version}."), info))
}

fn brief(editor: &Editor, entity: &Entity) -> Json {
    let mut brief = json!({"id": entity.id, "name": entity.name, "parent": entity.parent().unwrap_or(0), "enabled": entity.enabled,
        "components": entity.components.names().collect::<Vec<_>>(), "position": Value::Vector(entity.components.transform.position).to_json()});
    json::merge(&mut brief, json!({"prefab": editor.prefab_of(entity.id)}));
    brief
}

#[derive(Deserialize, JsonSchema)]
struct Overview {
    /// Default 300.
    max_entities: Option<i64>,
    /// How many to skip.
    #[serde(default)]
    offset: usize,
}

fn overview(call: &Call, Overview { max_entities, offset }: Overview) -> Result<Reply> {
    let editor = &call.current_scene()?;
    let scene = editor.scene();
    let mut overview =
        json!({"name": scene.name, "path": editor.path, "count": scene.count(), "selection": []});
    let briefs = scene.iter().map(|entity| Lazy(move || brief(editor, entity)));
    json::merge(
        &mut overview,
        Page { limit: max_entities, offset }.of("entities", briefs, 300, 10_000),
    );
    Ok(Reply::new(format!("{} has {} entities.", scene.name, scene.count()), overview))
}

#[derive(Deserialize, JsonSchema)]
struct Query {
    /// A pattern in any case, with `*` and `?`.
    name: Option<String>,
    tag: Option<String>,
    /// A component's name, or `behaviors`.
    component: Option<String>,
    /// A point in world space. The matches then come nearest first.
    near: Option<[f32; 3]>,
    /// Around `near`. Default 5.
    radius: Option<f32>,
    #[serde(flatten)]
    page: Page,
}

fn query(call: &Call, Query { name, tag, component, near, radius, page }: Query) -> Result<Reply> {
    let editor = &call.current_scene()?;
    let pattern = name.map(|name| wildmatch::WildMatch::new_case_insensitive(&name));
    let distance = |entity: &Entity| {
        near.map_or(0.0, |near| editor.scene().world_position(entity.id).distance(Vec3::from(near)))
    };
    let is_wanted = |it: &&Entity| {
        pattern.as_ref().is_none_or(|pattern| pattern.matches(&it.name))
            && tag.as_ref().is_none_or(|tag| it.has_tag(tag))
            && component.as_ref().is_none_or(|name| {
                if name == "behaviors" { !it.behaviors.is_empty() } else { it.components.has(name) }
            })
            && (near.is_none() || distance(it) <= radius.unwrap_or(5.0))
    };
    let mut found: Vec<_> =
        editor.scene().iter().filter(is_wanted).map(|it| (distance(it), it)).collect();
    found.sort_by(|a, b| a.0.total_cmp(&b.0));
    let matches = page.of(
        "matches",
        found.iter().map(|(_, entity)| Lazy(move || brief(editor, entity))),
        50,
        10_000,
    );
    Ok(Reply::new(format!("Matches: {}.", found.len()), matches))
}

#[derive(Deserialize, JsonSchema)]
struct Save {
    /// A `.sky.json` file. Default: the scene's own.
    path: Option<String>,
}

fn save(call: &Call, Save { path }: Save) -> Result<Reply> {
    call.require_editing("save")?;
    let (bench, current) = (call.bench, call.bench.scene_path()?);
    let target =
        ProjectPath::for_writing(path.as_deref().unwrap_or(current.as_str()), SceneFile::SUFFIX)?;
    let is_move = target != current && bench.memory().unnamed.as_ref() == Some(&current);
    // This is how edits that were held in memory reach the disk, so it always writes there.
    call.project.change(|writes| {
        let mut inputs = Inputs::new(call.project);
        let text = inputs.scene(Some(&current))?.file.text;
        let (entry, exists) =
            (history_entry(&call.actor, "scene_save"), call.project.exists(target.as_str()));
        let mut history = History::open(call.project, &entry.at)?;
        if target != current && (exists || history.has(&target)) {
            // Another scene is replaced only if it reads, and so that this can be undone.
            if exists {
                inputs.scene(Some(&target))?;
            }
            History::record(
                call.project,
                entry,
                [(target.clone(), Contents::Text(text.clone()))],
                writes,
            )?;
        } else if is_move {
            history.rename(&current, &target)?;
            history.save(writes)?;
            writes.remove(current.clone());
        }
        writes.put(target.clone(), text);
        if let Some((path, text)) = call.receipt.clone() {
            writes.put(path, text);
        }
        Ok(())
    })?;
    bench.memory().unnamed = None;
    bench.switch_scene(target.clone())?;
    Ok(Reply::text_only(format!("Saved {target}.")))
}

#[derive(Deserialize, JsonSchema)]
struct Load {
    path: String,
}

fn load(call: &Call, Load { path }: Load) -> Result<Reply> {
    let path = ProjectPath::new(path)?;
    let SceneFile { scene, warnings, .. } =
        call.project.view(|| Inputs::new(call.project).scene(Some(&path)))?;
    locked(&call.live_game()).stop();
    call.bench.switch_scene(path)?;
    Ok(Reply::new(
        format!("Loaded {}.", scene.name),
        json!({"name": scene.name, "entities": scene.count(), "warnings": warnings}),
    ))
}

#[derive(Deserialize, JsonSchema)]
struct New {
    /// Default `Untitled`.
    name: Option<String>,
    /// Otherwise it has a ground plane with no collider, a cube and a camera.
    #[serde(default)]
    empty: bool,
}

fn new(call: &Call, New { name, empty }: New) -> Result<Reply> {
    let name = name.unwrap_or("Untitled".into());
    let (path, is_unnamed) = call.change_game(|writes| {
        let expected = match call.bench.scene_path() {
            Err(Error { code: Code::NotFound, .. }) => GameSettings::DEFAULT_SCENE.into(),
            path => path?.to_string(),
        };
        let is_unnamed = call.project.exists(&expected);
        let is_taken =
            |it: &Result<ProjectPath>| it.as_ref().is_ok_and(|it| call.project.exists(it.as_str()));
        let places = [ProjectPath::for_writing(&expected, SceneFile::SUFFIX)]
            .into_iter()
            .filter(|_| !is_unnamed);
        let path = places
            .chain(places_for(&name))
            .find(|it| !is_taken(it))
            .expect("there is no end of places")?;
        writes.put(path.clone(), new_scene(&name, empty));
        Ok((path, is_unnamed))
    })?;
    locked(&call.live_game()).stop();
    call.bench.memory().unnamed = is_unnamed.then(|| path.clone());
    call.bench.switch_scene(path.clone())?;
    let note = if is_unnamed {
        format!(" Another process reaches it with --scene {path}.")
    } else {
        String::new()
    };
    Ok(Reply::text_only(format!("The new scene is {path}.{note}")))
}
