//! Repairs the studio's files after git has merged two branches.
//!
//! Ids are counted, so two branches give the same id to different records. Our side keeps its
//! ids. The other side's are renumbered, and so is everything on that side that cites them.

mod git;
mod merging;
mod renumbering;
mod splitting;

use std::collections::BTreeMap;
use std::fmt;

use playcrew_project::{Project, ProjectPath, Result, TextFile, json};
use serde::Serialize;
use serde_json::Value as Json;

use crate::messages;

/// Each file that holds records, and the key of their list. Messages are a bare list.
const LISTS: [(&str, &str); 4] = [
    ("studio/board.json", "/tasks"),
    ("studio/feedback.json", "/items"),
    ("studio/decisions.json", "/items"),
    (messages::FILE, ""),
];

#[derive(Clone, PartialEq)]
enum Contents {
    Json(Json),
    Other(Vec<u8>),
}

/// The files under `studio/` and `agents/`, as one side has them.
#[derive(Clone, Default)]
struct Side(BTreeMap<ProjectPath, Contents>);

impl Contents {
    fn read(path: &ProjectPath, bytes: Vec<u8>) -> Result<Self> {
        Ok(match path.extension().as_str() {
            "json" => Self::Json(TextFile::decode(path, &bytes)?.parse()?),
            "jsonl" => Self::Json(Json::Array(TextFile::decode(path, &bytes)?.parse_lines()?)),
            _ => Self::Other(bytes),
        })
    }

    fn bytes(&self, path: &ProjectPath) -> Vec<u8> {
        match self {
            Self::Json(Json::Array(lines)) if path.extension() == "jsonl" => {
                lines.iter().map(|line| format!("{line}\n")).collect::<String>().into()
            }
            Self::Json(report) if path.as_str().ends_with("/report.json") => {
                json::tidy(report).into()
            }
            Self::Json(value) => json::pretty(value).into(),
            Self::Other(bytes) => bytes.clone(),
        }
    }
}

impl Side {
    fn list(&self, (file, pointer): (&str, &str)) -> &[Json] {
        let found = ProjectPath::new(file).ok().and_then(|path| self.0.get(&path));
        let Some(Contents::Json(value)) = found else { return &[] };
        value.pointer(pointer).and_then(Json::as_array).map_or(&[], Vec::as_slice)
    }
}

#[derive(Default, Serialize)]
pub struct Repairs {
    /// Each as the old id and the new.
    pub renumbered: Vec<[String; 2]>,
    /// What could not be settled for sure.
    pub warnings: Vec<String>,
    pub files: Vec<ProjectPath>,
}

impl fmt::Display for Repairs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.renumbered
            .iter()
            .try_for_each(|[old, new]| writeln!(f, "The incoming {old} is now {new}."))?;
        self.warnings.iter().try_for_each(|warning| writeln!(f, "warning: {warning}"))?;
        if self.files.is_empty() {
            f.write_str("There is nothing to repair.")
        } else {
            write!(f, "Files repaired: {}.", self.files.len())
        }
    }
}

pub fn repair(project: &Project) -> Result<Repairs> {
    let merge = git::Merge::under_way(project.root())?;
    let repairs = project.change(|writes| {
        let mut repairs = Repairs::default();
        let files = match &merge {
            Some(merge)
                if merge.has_conflicts || splitting::has_duplicates(&splitting::load(project)?) =>
            {
                let [base, ours, theirs] = merge.sides()?;
                let renumbered =
                    renumbering::renumber_theirs(&base, &ours, theirs.clone(), &mut repairs)?;
                let mut files = merging::merge(&base, &ours, &renumbered, &mut repairs.warnings);
                // What they did not change stays as it is on disk, committed or not.
                files.retain(|(path, _)| {
                    [&theirs, &renumbered].iter().any(|it| it.0.get(path) != base.0.get(path))
                });
                files
            }
            _ => splitting::separate(splitting::load(project)?, &mut repairs),
        };
        for (path, contents) in files {
            let on_disk = project.read(&path)?.map(|bytes| Contents::read(&path, bytes).ok());
            if on_disk != contents.clone().map(Some) {
                repairs.files.push(path.clone());
                match contents {
                    Some(contents) => writes.put(path.clone(), contents.bytes(&path)),
                    None => writes.remove(path),
                }
            }
        }
        Ok(repairs)
    })?;
    if let Some(merge) = merge
        && (merge.has_conflicts || !repairs.files.is_empty())
    {
        merge.mark_resolved()?;
    }
    Ok(repairs)
}
