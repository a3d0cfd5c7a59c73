//! What a front end hears of a run.

use playcrew_studio::loops::{Assignment, Confirmation, StageRecord};
use playcrew_studio::roster::Agent;

/// Members of a parallel stage are heard from their own threads.
pub trait Log: Sync {
    fn iteration(&self, number: u32);
    fn stage_ended(&self, stage: &StageRecord);
    fn confirmed(&self, confirmation: &Confirmation);
    fn assigned(&self, title: &str, member: &Agent, assignment: &Assignment);
    /// A model is given this as its system prompt.
    fn briefed(&self, member: &Agent, system: &str);
    /// A model has answered. The figures are the member's, for this run so far.
    fn answered(&self, member: &Agent, tokens: u64, dollars: f64);
    /// What a member says or does on the way, and what goes wrong.
    fn remark(&self, member: &Agent, text: &str);
    fn reported(&self, member: &Agent, report: &str);
}
