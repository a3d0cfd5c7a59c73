//! `playcrew review`, and the opening of a level with no project, which `fix` shares with it.

use std::path::{Path, PathBuf};

use clap::Args;
use indexmap::IndexMap;
use playcrew_import::Options;
use playcrew_project::{Code, Error, Result, counted};
use playcrew_results::review::{Jump, PersonaFigures, Pickup, Section};
use playcrew_results::{AuditOutcome, Conclusion, FindingRecord, Number, Severity, Shard};
use playcrew_scene::SceneFile;
use playcrew_studio::playtests::Files;
use playcrew_studio::{Actor, PlaytestId};
use playcrew_tools::{Reply, Workbench};
use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::common::{Common, Exit};
use crate::import::open_level;
use crate::playtest::{self, PlaytestReply};
use crate::terminal::{Terminal, print_warnings, table};

/// The terminal shows this many findings. The page has them all.
const MAX_FINDINGS: usize = 12;

#[derive(Args)]
pub struct Settings {
    /// [default: 1]
    #[arg(long)]
    seed: Option<u64>,
    /// The entity to play [default: the first tagged `player`]
    #[arg(long)]
    player: Option<String>,
    /// A name for the report
    #[arg(long)]
    label: Option<String>,
    #[command(flatten)]
    pub import: Options,
}

impl Settings {
    pub fn arguments(&self) -> Json {
        json!({"seed": self.seed, "player": self.player, "label": self.label})
    }

    /// Why the flags make no sense. `is_imported` says whether a level's file is to be imported.
    pub fn misuse(&self, is_imported: bool) -> Option<Error> {
        let error = Code::InvalidArguments
            .error("the flags for a level and its player need a level's file");
        let unused = (!is_imported && self.import != Options::default())
            .then(|| error.hint("in a project, give them to `playcrew import`"));
        self.import.check().err().or(unused)
    }

    /// Imports a level into a temporary project, which stays so that its pages can be opened.
    pub fn temporary_project(&self, level: &Path, common: &Common) -> Result<(Workbench, Json)> {
        let source = open_level(level)?;
        let folder = tempfile::Builder::new().prefix("playcrew-review-").tempdir();
        let folder = folder.map_err(|cause| Error::io("create", "a temporary folder", cause))?;
        let summary = playcrew_import::init(folder.path(), source, self.import.clone())?;
        if !common.json {
            print_out!("{}\n", summary.to_string().trim_end());
        }
        Ok((Workbench::open(&folder.keep(), None)?, json!(summary)))
    }
}

#[derive(Args)]
pub struct Review {
    /// A glb, gltf, obj, map, blend or fbx file to review with no project [default: the project's level]
    level: Option<PathBuf>,
    #[command(flatten)]
    settings: Settings,
    /// Do only the Kth of N parts of the work on a vast level, for `playcrew merge`
    #[arg(long, value_name = "K/N", help_heading = "For CI")]
    shard: Option<Shard>,
    /// Also write the shard here
    #[arg(long, value_name = "DIR", requires = "shard", help_heading = "For CI")]
    out: Option<PathBuf>,
}

#[derive(Deserialize)]
struct Reviewed {
    id: PlaytestId,
    summary: String,
    #[serde(flatten)]
    conclusion: Conclusion,
    findings: Vec<FindingRecord>,
    notes: Vec<String>,
    personas: IndexMap<String, PersonaFigures>,
    jumps: Vec<Jump>,
    sections: Vec<Section>,
    pickups: Vec<Pickup>,
    files: Files,
    warnings: Vec<String>,
}

pub fn list(heading: &str, lines: &[String]) -> String {
    let items = String::from_iter(lines.iter().map(|it| format!("- {it}\n")));
    if lines.is_empty() { items } else { format!("\n{heading}\n{items}") }
}

impl Review {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let is_a_project =
            |it: &&PathBuf| it.is_dir() || it.to_string_lossy().ends_with(SceneFile::SUFFIX);
        let export = self.level.as_ref().filter(|it| !is_a_project(it));
        if let Some(error) = self.settings.misuse(export.is_some()) {
            return Ok(Exit::UsageError(error));
        }
        let (bench, import) = match (export, &self.level) {
            (Some(level), _) => self.settings.temporary_project(level, common)?,
            (None, Some(folder)) if folder.is_dir() => {
                (Common { project: folder.clone(), ..common.clone() }.open()?, Json::Null)
            }
            (None, scene) => (common.open_scene(scene.clone())?, Json::Null),
        };
        let mut arguments = self.settings.arguments();
        arguments["shard"] = json!(self.shard);
        let mut reply =
            bench.call(&Actor::human("user"), "level_review", arguments, &Terminal::new(false))?;
        if self.shard.is_some() {
            let shard: PlaytestReply = reply.parse()?;
            playtest::export(&bench, shard.id, self.out.as_deref())?;
            common.show(reply.data.unwrap_or_default(), || shard.headline());
            return Ok(Exit::Done);
        }
        let root = if self.level.is_some() { bench.project.root() } else { &common.project };
        if let Some(data) = reply.data.as_mut().filter(|_| export.is_some()) {
            (data["project"], data["import"]) = (json!(root), import);
        }
        show(common, reply, root, export)
    }
}

/// Prints a review of the project at `root`, or of the file `export`.
pub fn show(common: &Common, reply: Reply, root: &Path, export: Option<&PathBuf>) -> Result<Exit> {
    let reviewed: Reviewed = reply.parse()?;
    common.show(reply.data.unwrap_or_default(), || reviewed.describe(root, export));
    print_warnings(&reviewed.warnings);
    Ok(match reviewed.conclusion.outcome {
        AuditOutcome::Faults => Exit::Failed,
        AuditOutcome::Clean => Exit::Done,
        AuditOutcome::Inconclusive => Exit::Inconclusive,
    })
}

impl Reviewed {
    fn finding(&self, number: usize, finding: &FindingRecord) -> String {
        let diagnosis = finding.diagnosis.as_ref();
        let remedy =
            diagnosis.and_then(|it| it.remedy.as_ref()).map(|it| format!(" {}", it.summary));
        let mended = diagnosis
            .iter()
            .flat_map(|it| &it.beyond)
            .filter_map(|it| self.findings.iter().position(|own| own.fingerprint == *it));
        let mended = Vec::from_iter(mended.map(|at| (at + 1).to_string())).join(" and ");
        let beyond = if mended.is_empty() {
            mended
        } else {
            format!(", found with {mended} taken as mended")
        };
        let FindingRecord { summary, severity, fingerprint, .. } = finding;
        format!(
            "\n{number}. {summary}{}\n   {severity}, {fingerprint}{beyond}\n",
            remedy.unwrap_or_default()
        )
    }

    fn figures(&self) -> String {
        let row = |(name, it): (&String, &PersonaFigures)| {
            let finished =
                format!("{} of {}", (it.completion_rate.0 * f64::from(it.runs)).round(), it.runs);
            let time = it.time_to_goal.map(|it| Number(it.0.round()));
            [name.clone(), finished, format!("{:.1}", it.deaths.0), Number::or_never(time)]
        };
        let is_a_block = |it: &FindingRecord| {
            it.severity == Severity::Critical && it.fingerprint.needs_a_search()
        };
        let is_mended = self.findings.iter().any(is_a_block)
            && self.personas.values().any(|it| it.time_to_goal.is_some());
        let heading = if is_mended { "Once the way is open" } else { "Persona" };
        let mut text = format!(
            "\n{}\n\n",
            table([heading, "Finished", "Deaths a run", "Seconds"], self.personas.iter().map(row))
        );
        text.extend(
            self.sections.iter().filter(|it| it.spike).map(|it| {
                format!("Players die or quit far more from {} than elsewhere.\n", it.name)
            }),
        );
        let hardest = self
            .jumps
            .iter()
            .filter(|it| !it.blocked)
            .filter_map(|it| Some((it, it.fail_rate?.0)))
            .max_by(|a, b| a.1.total_cmp(&b.1));
        if let Some((jump, rate)) = hardest.filter(|it| it.1 > 0.0 && self.jumps.len() > 1) {
            text += &format!(
                "The hardest jump is {} to {}, which fails {:.0}% of tries.\n",
                jump.from,
                jump.to,
                100.0 * rate
            );
        }
        if !self.pickups.is_empty() {
            let reachable = self.pickups.iter().filter(|it| it.reachable == Some(true)).count();
            text +=
                &format!("Bots took {reachable} of {}.\n", counted(self.pickups.len(), "pickup"));
        }
        text
    }

    fn describe(&self, root: &Path, export: Option<&PathBuf>) -> String {
        let mut text = format!("{}, {}\n", self.id, self.summary);
        text.extend(
            (1..)
                .zip(&self.findings)
                .take(MAX_FINDINGS)
                .map(|(number, it)| self.finding(number, it)),
        );
        if self.findings.len() > MAX_FINDINGS {
            text += &format!("\nThe page has {} more.\n", self.findings.len() - MAX_FINDINGS);
        }
        text += &(list("It could not tell everything:", &self.conclusion.left)
            + &list("Notes:", &self.notes)
            + &self.figures());
        text += &format!("\nPage: {}\n", root.join(self.files.page.as_str()).display());
        if self.conclusion.outcome == AuditOutcome::Faults {
            text += match export {
                Some(_) => {
                    "To mend them, run `playcrew fix --to FILE` with the same file and flags."
                }
                None => "To mend them, run `playcrew fix`.",
            };
        }
        text
    }
}
