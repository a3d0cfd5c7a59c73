//! A call that waits for the human's approval, as it is shown to them.

use std::fmt;

use playcrew_project::{Code, Error, ProjectPath, shorten};
use serde_json::Value as Json;

/// How many targets a line of the summary names. A destructive step names more.
const MAX_TARGETS: usize = 8;
const MAX_DESTRUCTIVE_TARGETS: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Answer {
    Allow,
    Decline,
    /// There is no way to ask.
    Unasked,
}

impl Answer {
    pub(crate) const DECLINED: &str = "the human said no";

    /// Whether a call failed because the human declined it.
    pub fn was_declined(error: &Error) -> bool {
        error.code == Code::PermissionDenied && error.message.ends_with(Self::DECLINED)
    }
}

/// A call that waits for the human's yes.
#[derive(Clone, PartialEq)]
pub struct Approval {
    pub member: String,
    pub tool: &'static str,
    pub arguments: Json,
    pub scene: Option<ProjectPath>,
    /// The member's game is running, so the edits would last only until it stops.
    pub is_in_play: bool,
    /// One line for each tool that it uses, the destructive ones first.
    pub summary: Vec<SummaryLine>,
}

#[derive(Clone, PartialEq)]
pub struct SummaryLine {
    pub tool: &'static str,
    pub is_destructive: bool,
    pub steps: usize,
    pub(crate) targets: Vec<String>,
}

impl SummaryLine {
    pub fn targets(&self) -> String {
        let most = if self.is_destructive { MAX_DESTRUCTIVE_TARGETS } else { MAX_TARGETS };
        match self.targets.split_at(self.targets.len().min(most)) {
            (named, []) => named.join(", "),
            (named, others) => format!("{}, and {} more", named.join(", "), others.len()),
        }
    }
}

impl fmt::Display for Approval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = self.arguments.to_string();
        let shown = shorten(&text, crate::reply::BUDGET);
        write!(f, "Allow {} to call {} with {shown}", self.member, self.tool)?;
        if shown.len() < text.len() {
            write!(f, "… ({} bytes in all)", text.len())?;
        }
        self.scene.iter().try_for_each(|scene| write!(f, " in {scene}"))?;
        f.write_str(if self.is_in_play { ", in play?" } else { "?" })?;
        for line in &self.summary {
            let mark = if line.is_destructive { " (destructive)" } else { "" };
            write!(f, "\n- {} × {}{mark}: {}", line.steps, line.tool, line.targets())?;
        }
        Ok(())
    }
}
