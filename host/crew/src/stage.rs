//! Runs the assignments of one stage, in sequence or in parallel.

use std::thread;

use playcrew_project::{Code, Error, PRIVATE_FOLDER, Result};
use playcrew_studio::agent::Agent;
use playcrew_studio::loop_machine::{Advance, Assignment, StageReport, Status};
use playcrew_studio::loops::{Loop, LoopStatus, StageRecord};
use playcrew_studio::{Actor, Studio, slug};
use serde_json::json;

use crate::budget::{BudgetMeter, SharedBudget};
use crate::conversation::{Conversation, Mode, tool_specs};
use crate::provider::{NamedModel, Worker};
use crate::tool_client::ToolClient;
use crate::transcript::{Entry, Opening, Transcript};
use crate::{Log, Providers, builtin};

/// Where the transcripts of a loop's current run are. A loop that is defined anew counts its runs
/// from 1 again, so the time is part of the name.
pub fn transcripts_of(it: &Loop) -> String {
    let started = (it.state.started_epoch.0 * 1e3) as u64;
    format!("{PRIVATE_FOLDER}/transcripts/{}/run-{}-{started}", it.name, it.state.run)
}

pub struct Stage<'a> {
    pub tool_client: &'a ToolClient<'a>,
    pub providers: &'a Providers,
    pub log: &'a dyn Log,
    pub status: &'a Status,
}

impl Stage<'_> {
    /// A member's failure becomes its report, unless every member has failed.
    pub fn work(&self) -> Result<()> {
        let assignments = self.status.assignments.as_deref().unwrap_or_default();
        let member = |it: &Assignment| {
            self.tool_client.view(|studio| studio.roster.find(&it.agent).cloned())
        };
        let members = assignments.iter().map(member).collect::<Result<Vec<_>>>()?;
        // The built-in rules measure the level as they go, so no other member may change it
        // meanwhile.
        let is_parallel = self.status.parallel == Some(true)
            && !members.iter().any(|it| self.providers.uses_rules(it));
        let read_usage = || {
            self.tool_client.view(|studio| {
                let it = studio.find_loop(&self.status.name)?;
                Ok(Some((it.stop.token_budget, studio.tokens_used(it))).filter(|it| it.0 > 0))
            })
        };
        let shared_budget = &SharedBudget::new(&read_usage);
        let outcomes = match is_parallel {
            true => self.run_in_parallel(&members, assignments, shared_budget)?,
            false => members.iter().map(|it| self.run_in_sequence(it, shared_budget)).collect(),
        };
        // Stop the loop here. It would otherwise go on while any tokens are left, with no member
        // able to work.
        let is_under_way =
            |studio: &Studio| Ok(studio.find_loop(&self.status.name)?.state.status.is_under_way());
        if let Some(reason) = shared_budget.exhausted_reason.get()
            && self.tool_client.view(is_under_way)?
        {
            self.tool_client
                .call("studio_loop_stop", json!({"loop": self.status.name, "reason": reason}))?;
        }
        let failures = Vec::from_iter(
            members.iter().zip(outcomes).filter_map(|(it, outcome)| Some((it, outcome.err()?))),
        );
        let has_reports = self.record().is_some_and(|it| !it.reports.is_empty())
            || failures.len() < members.len();
        if let Some((member, error)) =
            failures.iter().find(|it| !has_reports || it.1.code == Code::Cancelled)
        {
            return Err(error.clone().at(&member.id));
        }
        failures.iter().try_for_each(|(member, error)| {
            self.submit_report(member, &format!("I failed: {}", error.message))
        })
    }

    fn record(&self) -> Option<&StageRecord> {
        self.status.iterations.as_ref()?.last()?.stages.last()
    }

    fn run_in_parallel(
        &self,
        members: &[Agent],
        assignments: &[Assignment],
        shared_budget: &SharedBudget,
    ) -> Result<Vec<Result<()>>> {
        thread::scope(|scope| {
            let start = |(member, assignment)| {
                let work = move || self.run_assignment(member, assignment, shared_budget);
                thread::Builder::new()
                    .stack_size(playcrew_tools::STACK_BYTES)
                    .spawn_scoped(scope, work)
            };
            let threads = members.iter().zip(assignments).map(start).collect::<Result<Vec<_>, _>>();
            let threads = threads.map_err(|cause| Error::io("start", "a thread", cause))?;
            Ok(threads
                .into_iter()
                .map(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                .collect())
        })
    }

    /// The assignment is read again, since its prompt includes what earlier members have done.
    fn run_in_sequence(&self, member: &Agent, shared_budget: &SharedBudget) -> Result<()> {
        let now = self
            .tool_client
            .view(|studio| Ok(studio.loop_status(studio.find_loop(&self.status.name)?, false)))?;
        let own = now
            .assignments
            .iter()
            .flatten()
            .find(|it| it.agent == member.id && self.is_current_stage(&now));
        own.map_or(Ok(()), |assignment| self.run_assignment(member, assignment, shared_budget))
    }

    fn is_current_stage(&self, now: &Status) -> bool {
        now.status == LoopStatus::Running
            && (now.iteration, now.stage_index) == (self.status.iteration, self.status.stage_index)
    }

    /// Why the loop wants no more work from this stage.
    fn reason_to_halt(&self) -> Result<Option<String>> {
        self.tool_client.view(|studio| {
            let it = studio.find_loop(&self.status.name)?;
            let has_moved_on = !self.is_current_stage(&studio.loop_status(it, false));
            Ok(has_moved_on.then(|| "the stage has been ended".into()).or(studio.spent_budget(it)))
        })
    }

    fn run_assignment(
        &self,
        member: &Agent,
        assignment: &Assignment,
        shared_budget: &SharedBudget,
    ) -> Result<()> {
        if self.tool_client.client.is_cancelled() {
            return Err(Code::Cancelled.error("the run was cancelled"));
        }
        self.log.assigned(self.record().map_or("", |it| &it.title), member, assignment);
        let (project, Status { name, iteration, stage_index, stage, .. }) =
            (&self.tool_client.bench.project, self.status);
        let folder = self.tool_client.view(|studio| Ok(transcripts_of(studio.find_loop(name)?)))?;
        let file = format!("{iteration}-{}-{}@{}", stage_index + 1, slug(stage), member.id);
        let mut transcript = Transcript::open(project, &folder, &file)?;
        if let Some(Entry::Report { text }) = transcript.entries.last() {
            return self.submit_report(member, text);
        }
        let tool_client = ToolClient { actor: Actor::agent(&member.id), ..*self.tool_client };
        let outcome = self.write_report(
            &tool_client,
            member,
            assignment,
            (&folder, &mut transcript),
            shared_budget,
        );
        tool_client.bench.end_play(&tool_client.actor);
        match outcome {
            Ok(text) => transcript
                .add(Entry::Report { text: text.clone() })
                .and_then(|()| self.submit_report(member, &text)),
            Err(error) => {
                self.log.remark(member, &error.message);
                transcript.add(Entry::Failure { text: error.message.clone() }).and(Err(error))
            }
        }
    }

    fn write_report(
        &self,
        tool_client: &ToolClient,
        member: &Agent,
        Assignment { tasks, prompt, .. }: &Assignment,
        (folder, transcript): (&str, &mut Transcript),
        shared_budget: &SharedBudget,
    ) -> Result<String> {
        let opening =
            Opening { tasks: tasks.clone(), prompt: prompt.clone(), ..Opening::default() };
        let Worker::Model(NamedModel { provider, name, model }) = self.providers.worker(member)?
        else {
            return builtin::work(tool_client, member, opening, transcript);
        };
        let tools =
            playcrew_tools::offered_to(member, true).filter(|it| self.providers.tools.has(it.name));
        let system = tool_client.view(|studio| Ok(studio.system_prompt(member)))?;
        let spent = Transcript::spent_in(&tool_client.bench.project, folder, &member.id)?;
        let conversation = Conversation {
            tool_client,
            member,
            model: &*model,
            log: self.log,
            transcript,
            meter: BudgetMeter::new(
                self.providers.budget.within(member.budget),
                spent,
                Some(shared_budget),
            ),
            mode: Mode::Loop(&|| self.reason_to_halt()),
        };
        conversation.run_to_report(Opening {
            provider,
            model: name,
            system,
            tools: tool_specs(tools),
            ..opening
        })
    }

    /// This only stores the report. The runner moves the loop on, since that may start a playtest.
    fn submit_report(&self, member: &Agent, report: &str) -> Result<()> {
        self.log.reported(member, report);
        let report = StageReport {
            agent: Some(member.id.clone()),
            report: report.into(),
            signoff: false,
            usage: None,
        };
        let advance = Advance { reports: vec![report], ..Advance::default() };
        Studio::change(&self.tool_client.bench.project, &self.tool_client.actor, |studio| {
            let is_awaited = self
                .is_current_stage(&studio.loop_status(studio.find_loop(&self.status.name)?, false));
            if is_awaited {
                studio.advance_loop(&self.status.name, advance)?;
            }
            Ok(())
        })
    }
}
