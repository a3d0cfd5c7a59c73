//! Adds to what a member has used.

use playcrew_project::Result;

use crate::Studio;
use crate::usage::{Spent, Usage};

impl Studio<'_> {
    pub fn report_usage(&mut self, agent: Option<&str>, spent: &Spent) -> Result<Usage> {
        let member = self.reporter(agent)?;
        let (id, model) =
            (member.id.clone(), spent.model.as_deref().unwrap_or(member.model_in_use()).to_owned());
        let Spent { input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, .. } =
            *spent;
        let (cost_usd, last_active) = (spent.dollars(&model), self.now());
        let usage = self.ledger.agents.entry(id).or_default();
        usage.add(&Usage {
            input_tokens,
            output_tokens,
            cache_read_tokens,
            cache_write_tokens,
            requests: 1,
            cost_usd,
            last_active,
            ..Usage::default()
        });
        Ok(usage.clone())
    }
}
