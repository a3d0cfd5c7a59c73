//! The events of a run or a chat, for a front end to show. It may ignore any of them.

use playcrew_studio::agent::Agent;
use playcrew_studio::loop_machine::Assignment;
use playcrew_studio::loops::{Confirmation, StageRecord};

/// The members of a parallel stage call this from their own threads.
pub trait Log: Sync {
    /// The level has been reviewed, before the first iteration.
    fn reviewed(&self, _member: &Agent, _report: &str) {}
    fn iteration(&self, _number: u32) {}
    fn stage_ended(&self, _stage: &StageRecord) {}
    fn confirmed(&self, _confirmation: &Confirmation) {}
    fn assigned(&self, _title: &str, _member: &Agent, _assignment: &Assignment) {}
    /// A model is given this as its system prompt.
    fn briefed(&self, _member: &Agent, _system: &str) {}
    /// The text so far of a reply in a chat. It is empty once the reply is in the transcript.
    fn drafted(&self, _member: &Agent, _text: &str) {}
    /// A model has answered. The figures are the member's, for this run so far.
    fn answered(&self, _member: &Agent, _tokens: u64, _dollars: f64) {}
    /// Something that a member says or does while it works, or an error that it meets.
    fn remark(&self, _member: &Agent, _text: &str) {}
    /// Why a model's answer is held up, such as a rate limit.
    fn delayed(&self, member: &Agent, why: &str) {
        self.remark(member, why);
    }
    fn reported(&self, _member: &Agent, _report: &str) {}
}
