//! What went back to a level's file, and what did not.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::Serialize;

#[derive(Serialize)]
pub struct LeftOut {
    pub change: String,
    pub reason: String,
}

#[derive(Default, Serialize)]
pub struct WrittenBack {
    pub source: PathBuf,
    /// `None` if nothing was written.
    pub copy: Option<PathBuf>,
    /// The edits that the copy has. With no copy, they are for the designer to make.
    pub changes: Vec<String>,
    /// The edits that are only in the scene.
    pub left_out: Vec<LeftOut>,
    pub warnings: Vec<String>,
}

impl WrittenBack {
    pub fn to(source: &Path) -> Self {
        Self { source: source.into(), ..Self::default() }
    }
}

impl fmt::Display for WrittenBack {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let source = self.source.display();
        match &self.copy {
            Some(copy) => {
                writeln!(f, "Wrote {}, a copy of {source} with these edits:", copy.display())?
            }
            None if !self.changes.is_empty() => {
                writeln!(f, "Make these edits in your editor, and export {source} again:")?
            }
            None if self.left_out.is_empty() => {
                writeln!(f, "{source} lacks none of the scene's edits, so no copy was written.")?
            }
            None => writeln!(f, "No copy of {source} was written.")?,
        }
        self.changes.iter().try_for_each(|it| writeln!(f, "  {it}"))?;
        if !self.left_out.is_empty() {
            writeln!(f, "These edits are only in the scene, so make them by hand:")?;
        }
        self.left_out.iter().try_for_each(|it| writeln!(f, "  {} ({})", it.change, it.reason))?;
        self.warnings.iter().try_for_each(|it| writeln!(f, "Warning: {it}"))?;
        match &self.copy {
            Some(copy) => writeln!(
                f,
                "Go on working in the copy. In a project, first run `playcrew import {}`.",
                copy.display()
            ),
            None => Ok(()),
        }
    }
}
