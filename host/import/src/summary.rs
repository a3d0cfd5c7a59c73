//! What an import found, assumed and changed.

use serde::Serialize;

#[derive(Debug, Default, Serialize)]
pub struct ImportSummary {
    pub entities: usize,
    pub triangles: usize,
    /// In metres.
    pub size: [f64; 3],
    pub found: Vec<String>,
    pub assumed: Vec<String>,
    pub warnings: Vec<String>,
    /// `None` for a scene's first import.
    pub changes: Option<Changes>,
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

impl std::fmt::Display for Changes {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let groups = [
            ("Added", &self.added),
            ("Renamed", &self.renamed),
            ("Moved", &self.moved),
            ("Changed", &self.changed),
            ("Removed", &self.removed),
            ("Gone from the export, but disabled and kept for your edits", &self.disabled),
            ("Edited on both sides", &self.conflicts),
        ];
        let mut groups_to_show =
            groups.into_iter().filter(|(_, names)| !names.is_empty()).peekable();
        if groups_to_show.peek().is_none() {
            return writeln!(f, "Nothing changed.");
        }
        groups_to_show.try_for_each(|(what, names)| writeln!(f, "{what}: {}", list_names(names)))
    }
}

/// Joins the first few names, and says how many more there are.
pub fn list_names(names: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    const SHOWN: usize = 8;
    let names: Vec<_> = names
        .into_iter()
        .map(|it| playcrew_project::shorten(it.as_ref(), 120).to_owned())
        .collect();
    let more = if names.len() > SHOWN {
        format!(" and {} more", names.len() - SHOWN)
    } else {
        String::new()
    };
    names[..names.len().min(SHOWN)].join(", ") + &more
}
