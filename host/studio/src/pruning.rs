//! Removes the playtests that nothing refers to, and the stored inputs that only they read.

use std::collections::{BTreeMap, BTreeSet};

use playcrew_project::{PRIVATE_FOLDER, Project, ProjectPath, Result};
use playcrew_results::{Arguments, Config};
use regex::bytes::Regex;
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use crate::PlaytestId;
use crate::playtests::{self, FOLDER, Files, INPUTS, PRIVATE_INPUTS};

/// These are not searched for playtest ids, since the user writes nothing in them.
const SKIPPED_FOLDERS: [&str; 6] =
    [FOLDER, INPUTS, PRIVATE_FOLDER, ".git", "target", "node_modules"];
/// A larger file outside the studio is unlikely to be a script or a workflow, and is not searched.
const MAX_SCRIPT_BYTES: u64 = 1 << 20;

#[derive(Default, Serialize)]
pub struct Pruned {
    pub removed: Vec<PlaytestId>,
    pub kept: usize,
    pub inputs_removed: usize,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ReportHeader {
    config: Arguments,
    inputs: BTreeMap<String, String>,
}

impl ReportHeader {
    /// A person's play cannot be played again by a bot, and a label shows that someone wants the
    /// playtest.
    fn must_be_kept(&self) -> bool {
        self.config.policy.as_deref() == Some(Config::HUMAN)
            || self.config.label.as_ref().is_some_and(|it| !it.is_empty())
    }
}

/// The playtests that the studio's records cite, or that another file, such as a CI workflow, names
/// as a baseline.
fn cited(project: &Project) -> Result<BTreeSet<PlaytestId>> {
    let [in_record, in_script] = ["", r"baseline\W{1,8}"]
        .map(|before| Regex::new(&format!("(?i-u){before}(P-[0-9]+)")).expect("it is valid"));
    let name = |it: &walkdir::DirEntry| {
        ProjectPath::new(it.path().strip_prefix(project.root()).ok()?.to_str()?).ok()
    };
    let entries = WalkDir::new(project.root()).min_depth(1).into_iter();
    let entries = entries
        .filter_entry(|it| name(it).is_some_and(|it| !SKIPPED_FOLDERS.contains(&it.as_str())));
    let mut ids = BTreeSet::new();
    for entry in entries.flatten().filter(|it| it.file_type().is_file()) {
        let Some(path) = name(&entry) else { continue };
        let (pattern, bytes) =
            if ["studio/", "agents/"].iter().any(|it| path.as_str().starts_with(it)) {
                (&in_record, project.read(&path)?)
            } else if entry.metadata().is_ok_and(|it| it.len() <= MAX_SCRIPT_BYTES) {
                (&in_script, project.read(&path).unwrap_or_default())
            } else {
                continue;
            };
        ids.extend(pattern.captures_iter(&bytes.unwrap_or_default()).filter_map(|it| {
            String::from_utf8_lossy(&it[1]).to_uppercase().parse::<PlaytestId>().ok()
        }));
    }
    Ok(ids)
}

/// The `newest` stay too, and at least one does, so that no id is used again.
pub fn prune(project: &Project, newest: usize, is_dry: bool) -> Result<Pruned> {
    project.change(|writes| {
        let (all, cited) = (playtests::ids(project)?, cited(project)?);
        let (mut removed, mut used) = (Vec::new(), BTreeSet::new());
        for (place, id) in all.iter().enumerate() {
            let stored = project.read_text(&Files::of(*id).report)?.map(|it| it.parse());
            let stored: ReportHeader = stored.transpose()?.unwrap_or_default();
            if all.len() - place <= newest.max(1) || cited.contains(id) || stored.must_be_kept() {
                used.extend(stored.inputs.into_values());
            } else {
                removed.push(*id);
            }
        }
        let mut paths = Vec::new();
        for folder in [INPUTS, PRIVATE_INPUTS] {
            let unused = project.list(folder, "")?.into_iter().filter(|it| !used.contains(it));
            paths.extend(unused.map(|hash| format!("{folder}/{hash}")));
        }
        let pruned =
            Pruned { kept: all.len() - removed.len(), removed, inputs_removed: paths.len() };
        if is_dry {
            return Ok(pruned);
        }
        for folder in pruned.removed.iter().map(|id| format!("{FOLDER}/{id}")) {
            paths.extend(project.list(&folder, "")?.iter().map(|name| format!("{folder}/{name}")));
            writes.remove_folder(ProjectPath::new(folder)?);
        }
        for path in paths.into_iter().filter(|it| !project.is_folder(it)) {
            writes.remove(ProjectPath::new(path)?);
        }
        Ok(pruned)
    })
}
