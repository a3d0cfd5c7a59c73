//! A level's overrides as a change to its `.tscn` file.

use std::path::PathBuf;

use glam::Affine3A;
use playcrew_project::{Code, Error, Result, json};
use similar::TextDiff;

use crate::level::Level;
use crate::protocol::{Edit, Request};

pub struct ScenePatch {
    game: PathBuf,
    /// The file's path in the game.
    file: String,
    before: String,
    after: String,
}

/// The value of an attribute in a heading such as `[node name="A" parent="."]`.
fn attribute<'a>(heading: &'a str, name: &str) -> Option<&'a str> {
    heading.split_once(&format!(" {name}=\""))?.1.split('"').next()
}

fn path_of(heading: &str) -> Option<String> {
    let name = attribute(heading.strip_prefix("[node")?, "name")?;
    Some(match attribute(heading, "parent") {
        None => String::new(),
        Some(".") => name.into(),
        Some(parent) => format!("{parent}/{name}"),
    })
}

/// Returns false if the file does not have the node.
fn set_property(lines: &mut Vec<String>, node: &str, (name, value): (&str, &str)) -> bool {
    let Some(heading) = lines.iter().position(|it| path_of(it).as_deref() == Some(node)) else {
        return false;
    };
    let is_a_heading = |it: &&String| {
        ["[node ", "[connection ", "[editable "].iter().any(|start| it.starts_with(start))
    };
    let count = lines[heading + 1..].iter().take_while(|it| !is_a_heading(it)).count();
    let own = &lines[heading + 1..=heading + count];
    let (prefix, line) = (format!("{name} = "), format!("{name} = {value}"));
    match own.iter().position(|it| it.starts_with(&prefix)) {
        Some(at) => lines[heading + 1 + at] = line,
        // A script's variables can be set only after the script.
        None if name == "transform" => lines.insert(heading + 1, line),
        None => {
            let last = own.iter().rposition(|it| !it.is_empty()).map_or(0, |it| it + 1);
            lines.insert(heading + 1 + last, line);
        }
    }
    true
}

fn add_box(lines: &mut Vec<String>, name: &str, place: &str, (transform, layer): (&Affine3A, u32)) {
    let size = transform.to_scale_rotation_translation().0.to_array().map(|it| json::round(it, 3));
    let mut section = vec![
        format!("[node name=\"{name}\" type=\"CSGBox3D\" parent=\".\"]"),
        format!("transform = {place}"),
        "use_collision = true".into(),
        format!("size = Vector3({}, {}, {})", size[0], size[1], size[2]),
    ];
    section.extend((layer != 1).then(|| format!("collision_layer = {layer}")));
    let follows_nodes =
        |it: &String| it.starts_with("[connection ") || it.starts_with("[editable ");
    let end = lines.iter().position(follows_nodes).unwrap_or(lines.len());
    let at = lines[..end].iter().rposition(|it| !it.is_empty()).map_or(0, |it| it + 1);
    lines.splice(at..at, [String::new()].into_iter().chain(section));
}

impl ScenePatch {
    pub fn of(level: &Level) -> Result<Self> {
        let file = level.path.to_string();
        let path = level.engine.pool.copy.join(&file);
        let before = std::fs::read_to_string(&path).ok().filter(|_| file.ends_with(".tscn"));
        let before = before.ok_or_else(|| {
            Code::InvalidFile.error(format!("{file} is not a text scene")).hint("save it as .tscn")
        })?;
        let (mut lines, mut session) =
            (Vec::from_iter(before.lines().map(String::from)), level.start(1));
        // The game may move a node as it starts, so the bridge notes where each edit left it.
        let mut transform = |node: &str| {
            session.try_call(&Request::Transform { node })?.transform.ok_or_else(|| {
                Code::InvalidState
                    .error(format!("{node} is not in {file}, which cannot take the edit"))
            })
        };
        for edit in level.overrides() {
            let (node, name, value) = match edit {
                Edit::Transform { node, .. } => (node, "transform", transform(node)?),
                Edit::Var { node, name, value } => (node, name.as_str(), value.to_string()),
                Edit::Enable { node, on } => (node, "disabled", (!on).to_string()),
                Edit::Halt { .. } => continue,
                Edit::Box { name, transform: matrix, layer } => {
                    add_box(&mut lines, name, &transform(name)?, (matrix, *layer));
                    continue;
                }
            };
            if !set_property(&mut lines, node, (name, &value)) {
                let error = Code::InvalidState.error(format!(
                    "{node} is made by a script or by another scene, so {file} cannot take the edit"
                ));
                return Err(error.hint(format!("set its {name} to {value} there")));
            }
        }
        let newline = if before.contains("\r\n") { "\r\n" } else { "\n" };
        Ok(Self { game: level.folder.clone(), file, after: lines.join(newline) + newline, before })
    }

    pub fn diff(&self) -> String {
        let [old, new] = ["a", "b"].map(|side| format!("{side}/{}", self.file));
        TextDiff::from_lines(&self.before, &self.after)
            .unified_diff()
            .header(&old, &new)
            .to_string()
    }

    /// Changes the file in the user's own game, unless it has been saved since it was played.
    pub fn apply(&self) -> Result<()> {
        let path = self.game.join(&self.file);
        let failed = |cause| Error::io("write", path.display(), cause);
        if std::fs::read_to_string(&path).map_err(failed)? != self.before {
            let error =
                Code::Conflict.error(format!("{} has changed since it was played", self.file));
            return Err(error.hint("run the command again"));
        }
        let write = || {
            let staged = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&self.game))?;
            std::fs::write(&staged, &self.after)?;
            staged.as_file().set_permissions(path.metadata()?.permissions())?;
            staged.persist(&path).map(drop).map_err(|it| it.error)
        };
        write().map_err(failed)
    }
}
