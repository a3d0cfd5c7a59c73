//! Stored playtests: their reports and heatmaps, and the files that they were played from.

use std::collections::BTreeMap;
use std::sync::Arc;

use playcrew_project::{
    MAX_FILE_BYTES, Project, ProjectPath, Result, TextFile, content_hash, json,
};
use playcrew_results::{Arguments, AuditOutcome, Cohort, Config, FindingRecord, Metrics, Report};
use playcrew_sandbox::Kind;
use serde::{Deserialize, Serialize};

use crate::feedback::Feedback;
use crate::{PlaytestId, Studio};

pub(crate) const FOLDER: &str = "studio/playtests";
/// Every file that a playtest read, by its hash. Git stores a copy of a tracked file only once.
pub(crate) const INPUTS: &str = "studio/inputs";
/// Where the first release kept the inputs, in a folder that git ignores.
pub(crate) const PRIVATE_INPUTS: &str = ".playcrew/inputs";
pub(crate) const TAPES: &str = "replays.jsonl";
pub(crate) const SHARD: &str = "shard.json";
/// How many earlier playtests a report page looks through for other personas on the same level.
const PEERS: usize = 12;

/// A playtest that has been played and not yet stored.
pub struct Played {
    pub report: Report,
    pub inputs: BTreeMap<ProjectPath, Arc<[u8]>>,
    /// A PNG file.
    pub heatmap: Vec<u8>,
    pub page: PageWriter,
}

/// Writes a report's page, once it has its id and the playtests of other players to show.
pub type PageWriter = Box<dyn Fn(&Report, &str, Vec<Cohort>) -> String + Send + Sync>;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Files {
    pub report: ProjectPath,
    pub heatmap: ProjectPath,
    pub page: ProjectPath,
}

impl Files {
    pub fn of(id: PlaytestId) -> Self {
        Self {
            report: Self::named(id, "report.json"),
            heatmap: Self::named(id, Report::HEATMAP),
            page: Self::named(id, Report::PAGE),
        }
    }

    /// Where the verdict on two playtests is kept.
    pub fn comparison(before: PlaytestId, after: PlaytestId) -> ProjectPath {
        Self::named(after, &format!("compared-with-{before}.json"))
    }

    pub fn named(id: PlaytestId, name: &str) -> ProjectPath {
        ProjectPath::new(format!("{FOLDER}/{id}/{name}")).expect("these are plain names")
    }
}

/// The part of a stored report that the studio acts on.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Recorded {
    pub id: PlaytestId,
    #[serde(default)]
    pub by: String,
    #[serde(default)]
    pub created_at: String,
    #[serde(default)]
    pub scene: String,
    #[serde(default)]
    pub summary: String,
    #[serde(default)]
    pub config: Arguments,
    pub metrics: Metrics,
    /// Only an audit or a review has one.
    #[serde(default, skip_serializing)]
    pub outcome: Option<AuditOutcome>,
    /// The hash of each file that it read.
    #[serde(default, skip_serializing)]
    inputs: BTreeMap<ProjectPath, String>,
}

impl Recorded {
    /// What [`content_of`] gives for the level that it played.
    pub fn content(&self) -> String {
        content_of_hashes(self.inputs.iter().map(|(path, hash)| (path, hash.clone())))
    }

    /// Whether it played edits that were never made in the level.
    pub fn is_hypothetical(&self) -> bool {
        self.config.label.as_deref() == Some(Config::AS_IF_MENDED)
    }
}

#[derive(Serialize)]
struct Stored<'a> {
    #[serde(flatten)]
    report: &'a Report,
    findings: Vec<FindingRecord>,
    id: PlaytestId,
    created_at: String,
    by: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    label: Option<&'a str>,
    files: &'a Files,
    /// The hash of each file that it read.
    inputs: BTreeMap<&'a ProjectPath, String>,
}

/// Oldest first. An empty folder is none.
pub fn ids(project: &Project) -> Result<Vec<PlaytestId>> {
    let mut ids: Vec<_> =
        project.list(FOLDER, "")?.iter().filter_map(|name| name.parse().ok()).collect();
    ids.retain(|id: &PlaytestId| {
        project.exists(Files::of(*id).report.as_str())
            || project.list(&format!("{FOLDER}/{id}"), "").is_ok_and(|names| !names.is_empty())
    });
    ids.sort();
    Ok(ids)
}

/// Moves inputs from [`PRIVATE_INPUTS`]. Call it inside a change. Each file is named by its hash,
/// so a move that is interrupted does no harm.
pub(crate) fn migrate_inputs(project: &Project) -> Result<()> {
    project.list(PRIVATE_INPUTS, "")?.into_iter().try_for_each(|hash| {
        let place = ProjectPath::new(format!("{INPUTS}/{hash}"))?;
        project.rename(&format!("{PRIVATE_INPUTS}/{hash}"), &place)
    })
}

/// As many of the runs' inputs as a file can hold.
fn tapes_of(report: &Report) -> String {
    let (lines, mut size) =
        (report.replays.iter().map(|it| format!("{}\n", json::to_value(it))), 0);
    String::from_iter(lines.take_while(|line| {
        size += line.len() as u64;
        size <= MAX_FILE_BYTES
    }))
}

pub fn get(project: &Project, id: PlaytestId) -> Result<Option<Recorded>> {
    let stored = project.read_text(&Files::of(id).report)?.map(|file| file.parse()).transpose()?;
    Ok(stored.map(|recorded| Recorded { id, ..recorded }))
}

pub fn find(project: &Project, id: PlaytestId) -> Result<Recorded> {
    get(project, id)?.ok_or_else(|| id.missing())
}

/// A file's hash. That of a text file ignores its line endings and byte-order mark.
pub(crate) fn hash(path: &ProjectPath, bytes: &[u8]) -> String {
    let is_text = ["json", "wander", "obj", "gltf"].contains(&path.extension().as_str());
    let text = is_text.then(|| TextFile::decode(path, bytes).ok()).flatten();
    content_hash(text.as_ref().map_or(bytes, |file| file.text.as_bytes()))
}

/// A project's own bot is stored with a playtest, and is no part of the level.
pub(crate) fn is_bot_file(path: &ProjectPath) -> bool {
    path.folder() == Kind::Policy.folder()
}

/// One hash for all of a level's files.
pub fn content_of(files: &BTreeMap<ProjectPath, Arc<[u8]>>) -> String {
    content_of_hashes(files.iter().map(|(path, bytes)| (path, hash(path, bytes))))
}

fn content_of_hashes<'a>(hashes: impl Iterator<Item = (&'a ProjectPath, String)>) -> String {
    let own = hashes.filter(|(path, _)| !is_bot_file(path));
    content_hash(String::from_iter(own.map(|(path, hash)| format!("{path} {hash}\n"))))
}

impl Studio<'_> {
    /// Stores it, and points its findings' evidence at it. One per change.
    pub fn store_playtest(&mut self, played: &mut Played) -> Result<Recorded> {
        // An id is never used again while a record may cite it, though its folder is gone.
        let id =
            PlaytestId::after(ids(self.project)?.into_iter().chain(self.ledger.latest_playtest));
        let (report, files) = (&mut played.report, Files::of(id));
        let mut captures = vec![files.heatmap.to_string()];
        for shot in &report.screenshots {
            captures.push(Files::named(id, &shot.file).to_string());
            self.writes.put(Files::named(id, &shot.file), shot.png.clone());
        }
        report.stored_as = Some((id.to_string(), captures));
        migrate_inputs(self.project)?;
        let mut inputs = BTreeMap::new();
        for (path, bytes) in &played.inputs {
            let kept = format!("{INPUTS}/{}", inputs.entry(path).or_insert(hash(path, bytes)));
            if !self.project.exists(&kept) {
                self.writes.put(ProjectPath::new(kept)?, &bytes[..]);
            }
        }
        self.writes.put(
            files.page.clone(),
            (played.page)(report, &id.to_string(), self.peers(report, &inputs)?),
        );
        self.writes.put(Files::named(id, TAPES), tapes_of(report));
        report.part.iter().for_each(|text| self.writes.put(Files::named(id, SHARD), text.as_str()));
        let label = report.config.label.as_deref();
        let text = json::tidy(Stored {
            report,
            findings: report.finding_records(),
            id,
            created_at: self.now(),
            by: self.actor.name(),
            label,
            files: &files,
            inputs,
        });
        let recorded = TextFile { name: files.report.to_string(), text: text.clone() }.parse()?;
        self.writes.put(files.report, text);
        self.writes.put(files.heatmap, played.heatmap.clone());
        // The latest is what a fix is measured against, so it has to be one that bots can repeat.
        if report.shard.is_none()
            && report.config.policy != Config::HUMAN
            && !Config::is_a_search(&report.config.policy)
        {
            (self.ledger.latest_playtest, self.ledger.latest_metrics) =
                (Some(id), report.metrics.clone());
        }
        Ok(recorded)
    }

    /// The latest playtest of each other kind of player on the very same files.
    fn peers(
        &self,
        report: &Report,
        inputs: &BTreeMap<&ProjectPath, String>,
    ) -> Result<Vec<Cohort>> {
        let content = content_of_hashes(inputs.iter().map(|(path, hash)| (*path, hash.clone())));
        let (mut players, mut peers) = (vec![report.config.arguments().player_name()], Vec::new());
        for id in ids(self.project)?.into_iter().rev().take(PEERS) {
            // A report that does not read is no reason to lose this one.
            let Ok(Some(file)) = self.project.read_text(&Files::of(id).report) else { continue };
            let is_alike = file.parse::<Recorded>().is_ok_and(|it| it.content() == content);
            let peer = is_alike.then(|| file.parse::<Cohort>().ok()).flatten();
            if let Some(peer) =
                peer.filter(|it| !it.is_an_audit() && !players.contains(&it.player()))
            {
                players.push(peer.player());
                peers.push(peer);
            }
        }
        Ok(peers)
    }

    /// The playtest in the item's evidence, else the one that work on it began from, else the latest.
    pub(crate) fn baseline_of(&self, item: &Feedback) -> Result<Option<Recorded>> {
        let acted = self.decision_on(item).filter(|it| it.verdict == crate::decisions::Ruling::Act);
        let choices =
            [item.playtest(), acted.and_then(|it| it.playtest_before), self.ledger.latest_playtest];
        let mut candidates = choices.into_iter().flatten();
        candidates.find_map(|id| get(self.project, id).transpose()).transpose()
    }
}
