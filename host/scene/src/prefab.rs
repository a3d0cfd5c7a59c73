//! Prefab files, and how an instance's one record becomes its entities.

use std::collections::{BTreeMap, HashSet};

use playcrew_project::{Code, ProjectPath, Result, TextFile, json};
use serde::Deserialize;
use serde_json::{Map, Value as Json, json};

use crate::{Entity, EntityId, Inputs, MAX_ENTITIES, Property, Scene};

const FORMAT: &str = "skywalker.prefab";
pub const SUFFIX: &str = ".prefab.json";
const MAX_NESTING: usize = 32;
/// Nodes of nested prefabs get pids from here up, so that they do not collide with pids in files.
const NESTED_PIDS: Pid = 1 << 30;

/// A node's number within its prefab.
pub type Pid = u32;

/// An entity that comes from a prefab. An instance's root is one too.
#[derive(Clone, Debug)]
pub struct Member {
    pub root: EntityId,
    pub pid: Pid,
    /// With the instance's overrides applied.
    pub record: Json,
}

pub type Members = BTreeMap<EntityId, Member>;

#[derive(Deserialize)]
struct File {
    #[serde(default)]
    format: String,
    root: Node,
}

#[derive(Deserialize)]
#[serde(expecting = "an entity record")]
struct Node {
    pid: Option<Pid>,
    #[serde(default)]
    children: Vec<Node>,
    #[serde(flatten)]
    record: Map<String, Json>,
}

/// A node without its children.
struct Part {
    pid: Pid,
    parent: Option<Pid>,
    record: Json,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Block {
    source: String,
    guid: String,
    ids: BTreeMap<String, EntityId>,
    overrides: Vec<Override>,
    removed: Vec<Pid>,
}

#[derive(Deserialize)]
struct Override {
    pid: Pid,
    property: String,
    #[serde(default)]
    value: Json,
}

pub fn is_instance(block: &Json) -> bool {
    block.is_object() && block.get("instance").is_none()
}

pub fn member_ids(block: &Json) -> impl Iterator<Item = EntityId> {
    block["ids"]
        .as_object()
        .into_iter()
        .flatten()
        .filter_map(|(_, id)| id.as_u64()?.try_into().ok())
}

/// `root` is a record whose `children` are such records.
pub fn text_of(root: &Json, about: Map<String, Json>) -> String {
    let mut file = json!({"format": FORMAT, "version": 2, "name": root["name"]});
    json::merge(&mut file, about.into());
    file["root"] = root.clone();
    json::tidy(file)
}

/// Lists a prefab's nodes depth first.
fn nodes(file: &TextFile) -> Result<Vec<Part>> {
    let File { format, root } = file.parse()?;
    if format != FORMAT {
        let error =
            Code::InvalidFile.error("this is not a prefab file").at(file.place(&["format"]));
        return Err(error.hint(format!("a prefab has \"format\": \"{FORMAT}\"")));
    }
    let (mut flat, mut waiting) = (Vec::new(), vec![(root, None)]);
    while let Some((Node { pid, children, mut record }, parent)) = waiting.pop() {
        waiting.extend(children.into_iter().rev().map(|child| (child, Some(flat.len()))));
        record.retain(|key, _| !["id", "parent"].contains(&key.as_str()));
        flat.push((pid, parent, record));
    }
    let (mut highest, mut seen) =
        (flat.iter().filter_map(|node| node.0).max().unwrap_or(0), HashSet::new());
    let mut nodes: Vec<Part> = Vec::new();
    for (pid, parent, record) in flat {
        let pid = pid.filter(|pid| seen.insert(*pid)).unwrap_or_else(|| {
            highest = highest.wrapping_add(1);
            highest
        });
        nodes.push(Part { pid, parent: parent.map(|at| nodes[at].pid), record: record.into() });
    }
    Ok(nodes)
}

impl Block {
    fn read(block: &Json) -> Result<Self> {
        Self::deserialize(block)
            .map_err(|cause| Code::InvalidScene.error(format!("`prefab`: {cause}")))
    }
}

/// Reads a prefab, and the prefabs that its nodes name, into one list.
struct Flattener<'a, 'b> {
    inputs: &'a mut Inputs<'b>,
    /// The files being read, outermost first.
    open: Vec<ProjectPath>,
    missing: Vec<ProjectPath>,
}

impl Flattener<'_, '_> {
    /// Returns the prefab's nodes with the block's removals and overrides applied, or no nodes if
    /// the file is missing.
    fn parts(&mut self, block: &Block) -> Result<Vec<Part>> {
        let path = locate(block, self.inputs)?;
        if self.open.contains(&path) || self.open.len() == MAX_NESTING {
            let why = format!("{path} is inside itself, or over {MAX_NESTING} prefabs deep");
            return Err(Code::InvalidScene.error(why).hint("remove the node that names it"));
        }
        let Some(file) = self.inputs.optional_text(path.as_str())? else {
            self.missing.push(path);
            return Ok(Vec::new());
        };
        let own = nodes(&file)?;
        self.open.push(path.clone());
        let mut parts = self.with_nested(own).map_err(|error| error.at(path))?;
        self.open.pop();

        let mut kept = HashSet::new();
        parts.retain(|Part { pid, parent, .. }| {
            parent.is_none_or(|it| kept.contains(&it) && !block.removed.contains(pid))
                && kept.insert(*pid)
        });
        for Part { pid, record, .. } in &mut parts {
            for change in block.overrides.iter().filter(|change| change.pid == *pid) {
                Property::parse(&change.property).write(record, change.value.clone());
            }
        }
        Ok(parts)
    }

    fn with_nested(&mut self, own: Vec<Part>) -> Result<Vec<Part>> {
        let (mut taken, mut all) = (HashSet::from_iter(own.iter().map(|it| it.pid)), Vec::new());
        for mut node in own {
            let block = node.record.as_object_mut().and_then(|it| it.shift_remove("prefab"));
            let nested = match block.filter(is_instance) {
                Some(block) => self.parts(&Block::read(&block)?)?,
                None => Vec::new(),
            };
            all.extend(node.expand_nested(nested, &mut taken));
            if all.len() > MAX_ENTITIES {
                let why = format!("a prefab holds at most {MAX_ENTITIES} entities");
                return Err(Code::TooLarge.error(why));
            }
        }
        Ok(all)
    }
}

impl Part {
    /// Replaces this node with the nodes of its nested prefab. New pids are computed from the two
    /// old ones, so a scene's overrides stay valid when either file is edited.
    fn expand_nested(self, mut nested: Vec<Part>, taken: &mut HashSet<Pid>) -> Vec<Part> {
        let new_pid = |it: &Part| {
            let first = self.pid.wrapping_mul(1 << 15).wrapping_add(it.pid);
            let mut choices =
                (0..NESTED_PIDS).map(|n| NESTED_PIDS + first.wrapping_add(n) % NESTED_PIDS);
            let free = it.parent.and_then(|_| choices.find(|pid| taken.insert(*pid)));
            (it.pid, free.unwrap_or(self.pid))
        };
        let pids = BTreeMap::from_iter(nested.iter().map(new_pid));
        for part in &mut nested {
            (part.pid, part.parent) = (pids[&part.pid], part.parent.map(|it| pids[&it]));
            relink(&mut part.record, "pid", "pid", &pids);
        }
        let Some(root) = nested.first_mut() else { return vec![self] };
        root.parent = self.parent;
        json::merge(&mut root.record, self.record);
        nested
    }
}

/// The file whose sidecar has the guid, so that a renamed prefab is found; else the stated path.
fn locate(block: &Block, inputs: &mut Inputs) -> Result<ProjectPath> {
    let stated = ProjectPath::new(&block.source)?;
    let mut candidates = vec![stated.clone()];
    for folder in [stated.folder(), "prefabs"].into_iter().filter(|_| !block.guid.is_empty()) {
        let names = inputs.project().list(folder, SUFFIX)?;
        candidates.extend(
            names
                .iter()
                .filter_map(|name| ProjectPath::new(format!("{folder}/{name}{SUFFIX}")).ok()),
        );
    }
    for path in candidates.into_iter().filter(|_| !block.guid.is_empty()) {
        let sidecar =
            crate::sidecar::read(&path, inputs)?.map(|file| file.parse::<Json>()).transpose()?;
        if sidecar.is_some_and(|it| it["guid"] == block.guid) {
            return Ok(path);
        }
    }
    Ok(stated)
}

/// A script may leave the suffix out.
pub fn path_of(given: &str) -> String {
    if given.ends_with(".json") { given.into() } else { format!("{given}{SUFFIX}") }
}

/// Loads a prefab as a scene with one instance, whose root comes first.
pub fn load(path: &ProjectPath, inputs: &mut Inputs) -> Result<Scene> {
    inputs.required("prefab", path)?;
    let mut scene = Scene::default();
    let root = scene.add(Entity::named("")).expect("an empty scene has room");
    expand(
        &json!({"prefab": {"source": path}}),
        root,
        &mut scene,
        &HashSet::new(),
        inputs,
        &mut Vec::new(),
    )?;
    Ok(scene)
}

/// Fills in the instance whose root is already in the scene. Members take no id that is `claimed`.
pub fn expand(
    stored: &Json,
    root: EntityId,
    scene: &mut Scene,
    claimed: &HashSet<EntityId>,
    inputs: &mut Inputs,
    warnings: &mut Vec<String>,
) -> Result<Members> {
    let invalid = |why: String| Code::InvalidScene.error(why);
    let block = Block::read(&stored["prefab"])?;
    let mut flattener = Flattener { inputs, open: Vec::new(), missing: Vec::new() };
    let parts = flattener.parts(&block)?;
    let lack = if parts.is_empty() { "is empty" } else { "lacks a part" };
    let warning = |path| format!("the prefab {path} is missing, so entity #{root} {lack}");
    warnings.extend(flattener.missing.iter().map(warning));
    let (mut ids, mut taken) = (BTreeMap::new(), HashSet::new());
    for &Part { pid, parent, .. } in &parts {
        let is_free = |id: &EntityId| {
            *id != 0 && !claimed.contains(id) && scene.get(*id).is_none() && taken.insert(*id)
        };
        let wanted = if parent.is_none() {
            Some(root)
        } else {
            block.ids.get(&pid.to_string()).copied().filter(is_free)
        };
        ids.insert(pid, wanted.map_or_else(|| scene.fresh_id(), Ok).map_err(invalid)?);
    }
    let mut members = Members::new();
    for Part { pid, parent, mut record } in parts {
        let id = ids[&pid];
        if id == root {
            json::merge(&mut record, stored.clone());
        }
        relink(&mut record, "pid", "id", &ids);
        record["id"] = id.into();
        let entity =
            Entity::from_record(&record, warnings).map_err(|why| invalid(why).at(&block.source))?;
        scene.put(Entity { instance: Some(root), ..entity }).map_err(invalid)?;
        if let Some(parent) = parent {
            scene.set_parent(id, Some(ids[&parent])).map_err(invalid)?;
        }
        members.insert(id, Member { root, pid, record });
    }
    Ok(members)
}

/// Rewrites the links in a record's components that `numbers` has a new number for.
pub fn relink(record: &mut Json, old_key: &str, new_key: &str, numbers: &BTreeMap<u32, u32>) {
    let components = record
        .get_mut("components")
        .and_then(Json::as_object_mut)
        .into_iter()
        .flat_map(|it| it.values_mut());
    for field in components.filter_map(Json::as_object_mut).flat_map(|it| it.values_mut()) {
        if let Some(new) =
            field[old_key].as_u64().and_then(|old| numbers.get(&old.try_into().ok()?))
        {
            *field = json!({new_key: new, "name": field["name"]});
        }
    }
}
