//! What an import found, assumed and changed.

use std::fmt;

use indexmap::IndexMap;
use playcrew_project::list_names;
use serde::Serialize;

/// Lines of a summary. Names that share a label share its line.
#[derive(Debug, Default)]
pub struct Section(IndexMap<String, Vec<String>>);

impl Section {
    pub(crate) fn say(&mut self, line: impl Into<String>) {
        self.0.entry(line.into()).or_default();
    }

    pub(crate) fn add(&mut self, label: impl Into<String>, name: impl Into<String>) {
        self.0.entry(label.into()).or_default().push(name.into());
    }

    fn lines(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(|(label, names)| list_names(label, names).unwrap_or(label.clone()))
    }

    fn write(&self, title: &str, f: &mut fmt::Formatter) -> fmt::Result {
        if !self.0.is_empty() {
            writeln!(f, "\n{title}")?;
        }
        self.lines().try_for_each(|line| writeln!(f, "  {line}"))
    }
}

impl Serialize for Section {
    fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_seq(self.lines())
    }
}

#[derive(Debug, Default, Serialize)]
pub struct Notes {
    pub found: Section,
    /// Nodes whose names suggest a role that they were not given.
    pub near_misses: Section,
    pub assumed: Section,
    pub warnings: Section,
}

#[derive(Debug, Default, Serialize)]
pub struct ImportSummary {
    pub entities: usize,
    pub triangles: usize,
    /// In metres.
    pub size: [f64; 3],
    #[serde(flatten)]
    pub notes: Notes,
    /// `None` for a scene's first import.
    pub changes: Option<Changes>,
}

impl fmt::Display for ImportSummary {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { entities, triangles, size: [x, y, z], notes, changes } = self;
        writeln!(
            f,
            "The level is {x} by {z} m, and {y} m high. Entities: {entities}. Triangles: {triangles}."
        )?;
        notes.found.write("Found", f)?;
        notes.near_misses.write("Near misses, which a custom property settles", f)?;
        match changes {
            Some(changes) => write!(f, "\n{changes}")?,
            None => notes.assumed.write("Assumed", f)?,
        }
        notes.warnings.write("Warnings", f)
    }
}

#[derive(Debug, Default, Serialize)]
pub struct Changes {
    pub added: Vec<String>,
    pub renamed: Vec<String>,
    pub moved: Vec<String>,
    pub changed: Vec<String>,
    pub removed: Vec<String>,
    /// No longer in the export, but kept because the user has edited them.
    pub disabled: Vec<String>,
    pub conflicts: Vec<String>,
}

impl fmt::Display for Changes {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let groups = [
            ("Added", &self.added),
            ("Renamed", &self.renamed),
            ("Moved", &self.moved),
            ("Changed", &self.changed),
            ("Removed", &self.removed),
            ("Gone from the export, but disabled and kept for your edits", &self.disabled),
            ("Edited on both sides", &self.conflicts),
        ];
        let lines =
            Vec::from_iter(groups.iter().filter_map(|(what, names)| list_names(what, *names)));
        writeln!(
            f,
            "{}",
            if lines.is_empty() { "Nothing changed.".into() } else { lines.join("\n") }
        )
    }
}
