//! `playtest_merge`, and the same for shards that were played elsewhere.

use playcrew_playtest::{Parts, TestLevel};
use playcrew_project::{Code, Project, Result};
use playcrew_studio::replays::Stored;
use playcrew_studio::{Actor, PlaytestId};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value as Json;

use crate::call::Call;
use crate::illustrator::Illustrator;
use crate::playable::Playable;
use crate::playtests::{ImageArguments, store_and_reply};
use crate::reviewing::store_review;
use crate::tool::writes;
use crate::{Client, Reply, Tool, Workbench, arguments};

pub fn tools() -> Vec<Tool> {
    vec![writes(
        "playtest_merge",
        merge_stored,
        "Puts the shards of a playtest, audit or review together, as the report that one machine would have made.",
    )]
}

#[derive(Deserialize, JsonSchema)]
struct Merge {
    /// Each shard's playtest.
    shards: Vec<PlaytestId>,
    #[serde(flatten)]
    images: ImageArguments,
}

/// A shard's name, the project that holds its files, and its report.
pub type Source<'a> = (String, &'a Project, Stored);

fn merge_stored(call: &Call, Merge { shards, images }: Merge) -> Result<Reply> {
    let load = |id: PlaytestId| Ok((id.to_string(), call.project, Stored::load(call.project, id)?));
    merge(
        call,
        &call.project.view(|| shards.into_iter().map(load).collect::<Result<Vec<_>>>())?,
        &images,
    )
}

fn merge(call: &Call, shards: &[Source], images: &ImageArguments) -> Result<Reply> {
    let (name, home, first) =
        shards.first().ok_or_else(|| Code::InvalidArguments.error("give the shards"))?;
    let read = |(shard_name, home, stored): &Source| {
        if let Some(what) = stored.difference(first) {
            return Err(Code::InvalidArguments
                .error(format!("{shard_name} and {name} differ in {what}"))
                .hint("play every shard from the same files, with the same flags"));
        }
        home.view(|| stored.part(home)).map_err(|it| it.at(shard_name))
    };
    let mut parts = Parts::read(&shards.iter().map(read).collect::<Result<Vec<_>>>()?)?;
    let mut level = home.view(|| Playable::read(first.files(home)?, || Ok(first.scene.clone())))?;
    let files = home.view(|| first.files(home))?.into_files();
    if let Some(known) = parts.take_memo() {
        let (config, screenshots) = (first.config.clone(), images.screenshot_options());
        level.files_mut().extend(files);
        let bot = config.audit_policy().map(|name| level.bot(call.project, name)).transpose()?;
        let played = call.run_search((&level, bot), config, known, screenshots)?;
        return match played.report.review {
            Some(_) => store_review(call, played),
            None => store_and_reply(call, played, images),
        };
    }
    let mut level = TestLevel::new(level.game(), first.config.clone())?;
    let (report, visits) = level.merge(parts)?;
    let illustrator = Illustrator::new(&level);
    illustrator.heatmap.add_visits(&visits);
    store_and_reply(
        call,
        illustrator.finish(report, files, call.project, images.screenshot_options())?,
        images,
    )
}

impl Workbench {
    /// Merges shards that may lie outside the project, so only a person may call it. `images` holds
    /// the picture arguments of `playtest_merge`.
    pub fn merge(&self, shards: &[Source], images: Json, client: &dyn Client) -> Result<Reply> {
        let call = Call::new(self, Actor::human("user"), None, client);
        merge(&call, shards, &arguments::typed(images)?)
    }
}
