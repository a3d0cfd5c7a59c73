//! `playcrew prune`.

use clap::Args;
use playcrew_project::Result;

use crate::common::{Common, Exit};

#[derive(Args)]
pub struct Prune {
    /// How many of the newest to keep, cited or not
    #[arg(long, value_name = "COUNT", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    keep: u32,
    /// Only say what would go
    #[arg(long)]
    dry_run: bool,
}

impl Prune {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let pruned = playcrew_studio::pruning::prune(
            &common.open()?.project,
            self.keep as usize,
            self.dry_run,
        )?;
        let ids = Vec::from_iter(pruned.removed.iter().map(ToString::to_string));
        common.show(&pruned, || match (ids.is_empty(), self.dry_run) {
            (true, _) => format!("Nothing to remove. Playtests kept: {}.", pruned.kept),
            (false, is_dry) => format!(
                "{} {}. Playtests kept: {}.",
                if is_dry { "Would remove" } else { "Removed" },
                ids.join(", "),
                pruned.kept
            ),
        });
        Ok(Exit::Done)
    }
}
