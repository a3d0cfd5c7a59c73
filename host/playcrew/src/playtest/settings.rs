//! The flags that say who plays, and how often.

use std::path::PathBuf;

use clap::Args;
use playcrew_project::{Error, Result};
use playcrew_results::PersonaArguments;
use serde_json::{Value as Json, json};

use crate::call::parse_json;

#[derive(Args)]
pub struct PlaytestArgs {
    /// The bot: goal_seeker, explorer, random, scripted, or one of the project's [default: goal_seeker]
    #[arg(long)]
    policy: Option<String>,
    /// How many times it plays, up to 10,000 [default: 1, or 100 with --check]
    #[arg(long, value_parser = clap::value_parser!(i64).range(1..))]
    runs: Option<i64>,
    /// Simulated seconds for each run [default: until it is finished or given up]
    #[arg(long, value_parser = crate::common::seconds, allow_negative_numbers = true)]
    seconds: Option<f64>,
    /// The first run's seed [default: 1]
    #[arg(long)]
    seed: Option<u64>,
    /// newcomer, speedrunner or explorer
    #[arg(long)]
    persona: Option<String>,
    /// Seconds between decisions, 0.02 to 3
    #[arg(long, value_parser = crate::common::finite)]
    reaction_time: Option<f64>,
    /// 0 to 1
    #[arg(long, value_parser = crate::common::finite)]
    skill: Option<f64>,
    /// 0 to 1
    #[arg(long, value_parser = crate::common::finite)]
    curiosity: Option<f64>,
    /// Seconds without progress before it gives up
    #[arg(long, value_parser = crate::common::finite)]
    patience: Option<f64>,
    /// Play as this member of the roster does
    #[arg(long, value_name = "ID")]
    agent: Option<String>,
    /// The entity to play [default: the first tagged `player`]
    #[arg(long)]
    player: Option<String>,
    /// How near to a goal counts as reaching it, in metres [default: 1]
    #[arg(long, value_parser = crate::common::finite)]
    goal_radius: Option<f64>,
    /// The policy's own options, as a JSON object
    #[arg(long, value_name = "JSON")]
    options: Option<String>,
    /// A JSON file of timed input, for the `scripted` policy
    #[arg(long, value_name = "FILE")]
    script: Option<PathBuf>,
}

impl PlaytestArgs {
    /// The flags that were given, as arguments of `playtest_run`.
    pub fn arguments(self) -> Result<Json> {
        let Self { reaction_time, skill, curiosity, patience, .. } = self;
        let named =
            self.persona.as_deref().map(PersonaArguments::named).transpose()?.unwrap_or_default();
        let read = |path: &PathBuf| {
            parse_json(
                &path.to_string_lossy(),
                &std::fs::read(path).map_err(|cause| Error::io("read", path.display(), cause))?,
            )
        };
        let script = self.script.as_ref().map(read).transpose()?;
        let mut arguments = json!({
            "policy": self.policy.or(script.as_ref().map(|_| "scripted".into())), "runs": self.runs, "seconds": self.seconds, "seed": self.seed,
            "persona": PersonaArguments { reaction_time, skill, curiosity, patience }.or(named), "agent": self.agent, "player": self.player,
            "goal_radius": self.goal_radius, "options": self.options.map(|text| parse_json("--options", text.as_bytes())).transpose()?,
            "script": script,
        });
        if let Json::Object(fields) = &mut arguments {
            fields.retain(|_, value| !value.is_null());
        }
        Ok(arguments)
    }
}
