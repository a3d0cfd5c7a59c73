//! Who made a download, for its `.meta` and for `CREDITS.md`.

use playcrew_project::{ProjectPath, Result, markdown_text, shorten};
use playcrew_scene::{Inputs, sidecar};
use serde::{Deserialize, Serialize};

pub const FILE: &str = "CREDITS.md";
const MAX_FIELD_BYTES: usize = 1000;

#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Credit {
    pub license: String,
    pub author: Option<String>,
    pub source: String,
    pub source_page: Option<String>,
    pub attribution: Option<String>,
}

/// In a code span nothing is markup, and no address becomes a link.
fn code(text: &str) -> String {
    let text = shorten(text, MAX_FIELD_BYTES).replace(|it: char| it.is_control() || it == '`', " ");
    format!("`{}`", text.trim())
}

/// A licence's own text, which travels with what it covers.
pub fn is_notice(path: &ProjectPath) -> bool {
    let name = path.file_name().to_lowercase();
    let stem = name.strip_suffix(".txt").or(name.strip_suffix(".md")).unwrap_or(&name);
    ["license", "licence", "copying", "notice"].contains(&stem)
}

impl Credit {
    /// As an asset's `.meta` has it.
    pub fn of(asset: &ProjectPath, inputs: &mut Inputs) -> Result<Option<Self>> {
        let meta = sidecar::read(asset, inputs)?;
        Ok(meta.map(|it| it.parse::<Self>()).transpose()?.filter(|it| !it.license.is_empty()))
    }

    pub fn line(&self, folder: &ProjectPath) -> String {
        let plain = |text: &str| markdown_text(shorten(text.trim(), MAX_FIELD_BYTES));
        let author =
            self.author.as_deref().map(|it| format!(" by {}", plain(it))).unwrap_or_default();
        let attribution =
            self.attribution.as_deref().map(|it| format!(" {}", plain(it))).unwrap_or_default();
        let source = code(self.source_page.as_ref().unwrap_or(&self.source));
        format!(
            "- {}{author}, under {}, from {source}.{attribution}",
            code(folder.as_str()),
            plain(&self.license)
        )
    }
}

/// What is there already is kept as it is.
pub fn with_line(file: Option<&str>, line: &str) -> String {
    match file.map(str::trim_end).filter(|it| !it.is_empty()) {
        None => format!("# Credits\n\n{line}\n"),
        Some(text) if text.lines().any(|it| it == line) => format!("{text}\n"),
        Some(text) if text.lines().last().is_some_and(|it| it.starts_with("- ")) => {
            format!("{text}\n{line}\n")
        }
        Some(text) => format!("{text}\n\n{line}\n"),
    }
}
