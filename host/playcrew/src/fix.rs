//! `playcrew fix`.

use std::path::PathBuf;

use clap::Args;
use playcrew_project::{Code, Result};
use playcrew_results::{AuditOutcome, Conclusion, Mend};
use playcrew_studio::Actor;
use playcrew_studio::playtests::Files;
use serde::Deserialize;
use serde_json::json;

use crate::common::{Common, Exit};
use crate::review::{Settings, list};
use crate::terminal::Terminal;
use crate::write_back;

#[derive(Args)]
pub struct Fix {
    /// Fingerprints, kinds such as `leak`, or `all` [default: all but shortcuts]
    #[arg(value_name = "FINDING")]
    findings: Vec<String>,
    /// Prove the edits and show them, but make none
    #[arg(long, conflicts_with = "to")]
    dry_run: bool,
    /// Also write a mended copy of this blend or map file. For another file, list the edits. It needs no project
    #[arg(long, value_name = "FILE")]
    to: Option<PathBuf>,
    /// For a Godot game: write the change to its scene file, and do not only show it
    #[arg(long, conflicts_with_all = ["dry_run", "to"])]
    apply: bool,
    #[command(flatten)]
    settings: Settings,
}

#[derive(Deserialize)]
struct Fixed {
    applied: bool,
    mends: Vec<Mend>,
    #[serde(flatten)]
    conclusion: Conclusion,
    /// The findings of the level as it now is, or would be.
    remaining: Vec<String>,
    files: Option<Files>,
    /// The change to a Godot game's scene file, or why there is none.
    diff: Option<String>,
    no_diff: Option<String>,
}

fn describe(number: usize, mend: &Mend) -> String {
    let mut text = format!("\n{number}. {}\n", mend.summary);
    text.extend(mend.remedy.iter().map(|it| format!("   {}\n", it.summary)));
    text.extend(
        mend.reason.iter().map(|why| format!("   Not mended: {}.\n", why.trim_end_matches('.'))),
    );
    text.extend(
        mend.proof.iter().map(|it| format!("   {}\n", playcrew_report::proof_in_words(it))),
    );
    text
}

impl Fix {
    pub fn run(self, common: &Common) -> Result<Exit> {
        self.to.as_deref().map(write_back::check).transpose()?;
        let own = common.open()?;
        let has_no_level = own.scene_path().is_err_and(|it| it.code == Code::NotFound);
        let export = self.to.as_ref().filter(|_| has_no_level);
        if let Some(error) = self.settings.misuse(export.is_some()) {
            return Ok(Exit::UsageError(error));
        }
        let bench = export
            .map_or(Ok(own), |it| self.settings.temporary_project(it, common).map(|it| it.0))?;
        let mut arguments = self.settings.arguments();
        (arguments["findings"], arguments["dry_run"]) = (json!(self.findings), json!(self.dry_run));
        arguments["apply"] = json!(self.apply);
        let reply =
            bench.call(&Actor::human("user"), "level_fix", arguments, &Terminal::new(false))?;
        let (fixed, mut data): (Fixed, _) = (reply.parse()?, reply.data.unwrap_or_default());
        let written = self.to.as_ref().map(|it| write_back::write_back(&bench, it)).transpose();
        let written = written.map_err(|error| match fixed.applied && export.is_none() {
            true => error.at("the scene is mended, but no copy was written"),
            false => error,
        })?;
        if let Some(written) = &written {
            data["written"] = json!(written);
        }
        let is_left_out = written.as_ref().is_some_and(|it| !it.left_out.is_empty());
        common.show(data, || {
            let mut text = format!("{}\n", reply.summary);
            text.extend((1..).zip(&fixed.mends).map(|(number, it)| describe(number, it)));
            let others = fixed
                .remaining
                .iter()
                .filter(|it| fixed.mends.iter().all(|own| own.summary != **it));
            text += &list("Left as it is:", &Vec::from_iter(others.cloned()));
            text += &list("It could not tell everything:", &fixed.conclusion.left);
            text.extend(written.iter().map(|it| format!("\n{}\n", it.to_string().trim_end())));
            text.extend(
                fixed.diff.iter().chain(&fixed.no_diff).map(|it| format!("\n{}\n", it.trim_end())),
            );
            let root = if export.is_some() { bench.project.root() } else { &common.project };
            text.extend(
                fixed
                    .files
                    .iter()
                    .map(|it| format!("\nPage: {}\n", root.join(it.page.as_str()).display())),
            );
            text + if fixed.diff.is_some() {
                if fixed.applied { "" } else { "To make this change, run `playcrew fix --apply`." }
            } else if fixed.applied && export.is_none() {
                "To take it all back, run `playcrew call history '{\"action\": \"undo\"}'`."
            } else {
                ""
            }
        });
        Ok(match fixed.conclusion.outcome {
            _ if is_left_out || fixed.mends.iter().any(|it| !it.mended) => Exit::Failed,
            AuditOutcome::Inconclusive if fixed.mends.is_empty() => Exit::Inconclusive,
            _ => Exit::Done,
        })
    }
}
