//! The flags that say who does the crew's work.

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use playcrew_crew::ProviderOptions;
use playcrew_studio::usage::Budget;
use playcrew_tools::ToolSet;

#[derive(Clone, Copy, ValueEnum)]
pub enum CrewTools {
    All,
    /// Fewer than 40, for models with little context
    Core,
}

#[derive(Args, Default)]
#[command(next_help_heading = "The crew")]
pub struct ProviderArgs {
    /// Replaces every member's provider. `anthropic`, `openai`, `ollama`, `mock`, or `builtin`, which needs no model
    #[arg(long, value_name = "NAME")]
    pub provider: Option<String>,
    /// Replaces every member's model
    #[arg(long, value_name = "NAME")]
    pub model: Option<String>,
    /// Which tools a model is offered [default: all]
    #[arg(long, value_name = "SET")]
    pub tools: Option<CrewTools>,
    /// The most tokens that each member may use in one run, or on one message
    #[arg(long, value_name = "N")]
    pub budget_tokens: Option<u64>,
    /// The most dollars that each member may use in one run, or on one message
    #[arg(long, value_name = "USD", value_parser = dollars)]
    pub budget_usd: Option<f64>,
    /// Scripted turns in place of every model
    #[arg(long, value_name = "FILE")]
    pub mock: Option<PathBuf>,
}

impl ProviderArgs {
    pub fn options(self) -> ProviderOptions {
        ProviderOptions {
            provider: self.provider,
            model: self.model,
            mock: self.mock,
            budget: Budget { tokens: self.budget_tokens, usd: self.budget_usd },
            tools: if let Some(CrewTools::Core) = self.tools {
                ToolSet::Core
            } else {
                ToolSet::All
            },
        }
    }
}

fn dollars(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|it| (0.0..f64::INFINITY).contains(it))
        .ok_or("give an amount, such as 2.50")
}
