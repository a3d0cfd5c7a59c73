//! `playtest_merge`, and the same for shards that were played elsewhere.

use std::sync::Arc;

use playcrew_playtest::TestLevel;
use playcrew_project::{Code, Project, Result};
use playcrew_sim::Level;
use playcrew_studio::replays::Stored;
use playcrew_studio::{Actor, PlaytestId};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value as Json;

use crate::call::Call;
use crate::illustrator::Illustrator;
use crate::playtests::{Shots, keep};
use crate::tool::writes;
use crate::{Client, Reply, Tool, Workbench, arguments};

pub fn tools() -> Vec<Tool> {
    vec![writes(
        "playtest_merge",
        merge_stored,
        "Puts the shards of a playtest together, as the report that one `playtest_run` would have made.",
    )]
}

#[derive(Deserialize, JsonSchema)]
struct Merge {
    /// Each shard's playtest.
    shards: Vec<PlaytestId>,
    #[serde(flatten)]
    shots: Shots,
}

/// What it is called, the folder that holds its files, and its report.
pub type Source<'a> = (String, &'a Project, Stored);

fn merge_stored(call: &Call, Merge { shards, shots }: Merge) -> Result<Reply> {
    let load = |id: PlaytestId| Ok((id.to_string(), call.project, Stored::load(call.project, id)?));
    merge(
        call,
        &call.project.view(|| shards.into_iter().map(load).collect::<Result<Vec<_>>>())?,
        &shots,
    )
}

fn merge(call: &Call, shards: &[Source], shots: &Shots) -> Result<Reply> {
    let (name, home, first) =
        shards.first().ok_or_else(|| Code::InvalidArguments.error("give the shards"))?;
    let read = |(own, home, stored): &Source| {
        if let Some(what) = stored.difference(first) {
            return Err(Code::InvalidArguments
                .error(format!("{own} and {name} differ in {what}"))
                .hint("play every shard from the same files, with the same flags"));
        }
        home.view(|| stored.part(home)).map_err(|it| it.at(own))
    };
    let parts = shards.iter().map(read).collect::<Result<Vec<_>>>()?;
    let level = home.view(|| Level::read(first.files(home)?, Some(&first.scene)))?;
    let files = home.view(|| first.files(home))?.into_files();
    let mut level = TestLevel::new(Arc::new(level), first.config.clone())?;
    let (report, visits) = level.merge(&parts)?;
    let illustrator = Illustrator::new(&level);
    illustrator.heatmap.add_visits(&visits);
    keep(call, illustrator.finish(report, files, call.project, shots.pictures())?, shots)
}

impl Workbench {
    /// For the human, since the shards may lie outside the project. `shots` is as for `playtest_merge`.
    pub fn merge(&self, shards: &[Source], shots: Json, client: &dyn Client) -> Result<Reply> {
        let call = Call::new(self, Actor::human("user"), None, client);
        merge(&call, shards, &arguments::typed(shots)?)
    }
}
