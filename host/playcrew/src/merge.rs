//! `playcrew merge`.

use clap::Args;
use playcrew_project::{Code, Result};
use playcrew_results::Config;
use playcrew_tools::Workbench;

use crate::common::{Common, Exit};
use crate::playtest::{OutputArgs, read_playtest};
use crate::review;
use crate::terminal::Terminal;

#[derive(Args)]
pub struct Merge {
    /// Each shard's playtest, or the folder that its --out wrote
    #[arg(required = true, value_name = "ID|DIR")]
    shards: Vec<String>,
    #[command(flatten)]
    output: OutputArgs,
}

impl Merge {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let merge = |bench: &Workbench, terminal: &Terminal| {
            let read = self.shards.iter().map(|name| read_playtest(common, name));
            let (projects, stored): (Vec<_>, Vec<_>) = read.collect::<Result<_>>()?;
            let shards = self.shards.iter().zip(&projects).zip(stored);
            bench.merge(
                &Vec::from_iter(shards.map(|((name, project), it)| (name.clone(), project, it))),
                self.output.screenshot_arguments(),
                terminal,
            )
        };
        // A project's own bot may be called `audit` or `review`, but its shards have metrics.
        let first = read_playtest(common, &self.shards[0]).ok().map(|it| it.1);
        let search = first.filter(|it| it.metrics.0.is_empty()).map(|it| it.config.policy);
        if search.as_deref() == Some(Config::REVIEW) {
            if self.output.is_for_ci() {
                let error = Code::InvalidArguments.error("a review takes none of the flags for CI");
                return Ok(Exit::UsageError(error.hint("go by its exit code, or merge an audit")));
            }
            let reply = merge(&common.open()?, &Terminal::new(false))?;
            return review::show(common, reply, &common.project, None);
        }
        let is_an_audit = search.as_deref() == Some(Config::AUDIT);
        self.output.run_and_report(common, ("playcrew merge", is_an_audit), |bench, terminal, _| {
            merge(bench, terminal)
        })
    }
}
