//! `playcrew studio`.

pub mod run;
mod views;

use clap::{Args, Subcommand};
use playcrew_project::{Project, Result};

use crate::common::{Common, Exit};

#[derive(Args)]
pub struct Studio {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// The studio at a glance (the default)
    Status,
    /// The roster
    Agents,
    /// The tasks
    Board,
    /// What was found, the ruling on it and the measured effect
    Feedback,
    /// The loops and the templates
    Loops,
    /// Drive a loop to its end, or resume one
    Run(Box<run::Run>),
    /// Merge the studio's files after a git merge, and renumber the ids that collide
    Repair,
}

impl Studio {
    pub fn run(self, common: &Common) -> Result<Exit> {
        match self.command.unwrap_or(Command::Status) {
            Command::Run(run) => run.run(common),
            Command::Status => views::show(common, views::status),
            Command::Agents => views::show(common, views::agents),
            Command::Board => views::show(common, views::board),
            Command::Feedback => views::show(common, views::feedback),
            Command::Loops => views::show(common, views::loops),
            Command::Repair => {
                let repairs = playcrew_studio::repair(&Project::open(&common.project)?)?;
                common.show(&repairs, || repairs.to_string());
                Ok(Exit::Done)
            }
        }
    }
}
