//! Removes the playtests that no record cites, and the stored inputs that only they used.

use std::collections::{BTreeMap, BTreeSet};

use playcrew_project::{Project, ProjectPath, Result};
use regex::bytes::Regex;
use serde::{Deserialize, Serialize};

use crate::PlaytestId;
use crate::playtests::{self, FOLDER, Files, INPUTS};

#[derive(Default, Serialize)]
pub struct Pruned {
    pub removed: Vec<PlaytestId>,
    pub kept: usize,
    pub inputs_removed: usize,
}

#[derive(Deserialize)]
struct Uses {
    #[serde(default)]
    inputs: BTreeMap<String, String>,
}

fn cited(project: &Project) -> Result<BTreeSet<PlaytestId>> {
    let (pattern, mut ids) = (Regex::new("(?i-u)P-[0-9]+").expect("it is valid"), BTreeSet::new());
    let mut waiting = vec!["studio".to_owned(), "agents".to_owned()];
    while let Some(path) = waiting.pop().map(ProjectPath::new).transpose()? {
        if !project.is_folder(path.as_str()) {
            let bytes = project.read(&path)?.unwrap_or_default();
            ids.extend(pattern.find_iter(&bytes).filter_map(|it| {
                String::from_utf8_lossy(it.as_bytes()).to_uppercase().parse::<PlaytestId>().ok()
            }));
        } else if path.as_str() != FOLDER {
            waiting.extend(
                project.list(path.as_str(), "")?.into_iter().map(|name| format!("{path}/{name}")),
            );
        }
    }
    Ok(ids)
}

/// The `newest` stay too, and at least one does, so that no id is used again.
pub fn prune(project: &Project, newest: usize, is_dry: bool) -> Result<Pruned> {
    let pruned = project.change(|writes| {
        let (all, cited) = (playtests::ids(project)?, cited(project)?);
        let old = &all[..all.len().saturating_sub(newest.max(1))];
        let removed = Vec::from_iter(old.iter().copied().filter(|id| !cited.contains(id)));
        let mut unused = BTreeSet::from_iter(project.list(INPUTS, "")?);
        for id in all.iter().filter(|id| removed.binary_search(id).is_err()) {
            let uses: Option<Uses> =
                project.read_text(&Files::of(*id).report)?.map(|it| it.parse()).transpose()?;
            uses.into_iter()
                .flat_map(|it| it.inputs.into_values())
                .for_each(|hash| _ = unused.remove(&hash));
        }
        let mut paths = Vec::from_iter(unused.iter().map(|hash| format!("{INPUTS}/{hash}")));
        for id in &removed {
            paths.extend(
                project
                    .list(&format!("{FOLDER}/{id}"), "")?
                    .iter()
                    .map(|name| format!("{FOLDER}/{id}/{name}")),
            );
        }
        paths
            .into_iter()
            .filter(|it| !is_dry && !project.is_folder(it))
            .try_for_each(|it| ProjectPath::new(it).map(|it| writes.remove(it)))?;
        Ok(Pruned { kept: all.len() - removed.len(), removed, inputs_removed: unused.len() })
    })?;
    pruned.removed.iter().for_each(|id| project.remove_if_empty(&format!("{FOLDER}/{id}")));
    Ok(pruned)
}
