//! Has the members of one stage do their assignments, in turn or all at once.

use std::thread;

use playcrew_project::{Code, Error, PRIVATE_FOLDER, Result};
use playcrew_studio::loops::{
    Advance, Assignment, Loop, LoopStatus, StageRecord, StageReport, Status,
};
use playcrew_studio::roster::Agent;
use playcrew_studio::{Actor, Studio, slug};
use serde_json::json;

use crate::budget::{Meter, Pool};
use crate::conversation::{Conversation, Occasion, offers};
use crate::hands::Hands;
use crate::provider::{Speaker, Worker};
use crate::transcript::{Entry, Opening, Transcript};
use crate::{Casting, Log, builtin};

/// Where the transcripts of a loop's current run are. A loop that is defined anew counts its runs
/// from 1 again, so the time is part of the name.
pub fn transcripts_of(it: &Loop) -> String {
    let started = (it.state.started_epoch.0 * 1e3) as u64;
    format!("{PRIVATE_FOLDER}/transcripts/{}/run-{}-{started}", it.name, it.state.run)
}

pub struct Stage<'a> {
    pub hands: &'a Hands<'a>,
    pub casting: &'a Casting,
    pub log: &'a dyn Log,
    pub status: &'a Status,
}

impl Stage<'_> {
    /// A member's failure becomes its report, unless every member has failed.
    pub fn work(&self) -> Result<()> {
        let assignments = self.status.assignments.as_deref().unwrap_or_default();
        let member =
            |it: &Assignment| self.hands.view(|studio| studio.roster.find(&it.agent).cloned());
        let members = assignments.iter().map(member).collect::<Result<Vec<_>>>()?;
        // The rules measure the level as they go, so none may change it under another.
        let is_parallel = self.status.parallel == Some(true)
            && !members.iter().any(|it| self.casting.uses_rules(it));
        let standing = || {
            self.hands.view(|studio| {
                let it = studio.find_loop(&self.status.name)?;
                Ok(Some((it.stop.token_budget, studio.tokens_used(it))).filter(|it| it.0 > 0))
            })
        };
        let pool = &Pool::new(&standing);
        let outcomes = match is_parallel {
            true => self.all_at_once(&members, assignments, pool)?,
            false => members.iter().map(|it| self.take_turn(it, pool)).collect(),
        };
        // The loop would go on while any tokens are left, with no member able to work.
        let is_under_way =
            |studio: &Studio| Ok(studio.find_loop(&self.status.name)?.state.status.is_under_way());
        if let Some(reason) = pool.shortage.get()
            && self.hands.view(is_under_way)?
        {
            self.hands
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
            self.hand_in(member, &format!("I failed: {}", error.message))
        })
    }

    fn record(&self) -> Option<&StageRecord> {
        self.status.iterations.as_ref()?.last()?.stages.last()
    }

    fn all_at_once(
        &self,
        members: &[Agent],
        assignments: &[Assignment],
        pool: &Pool,
    ) -> Result<Vec<Result<()>>> {
        thread::scope(|scope| {
            let start = |(member, assignment)| {
                let work = move || self.carry_out(member, assignment, pool);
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

    /// Its assignment is read anew, since it tells of what the members before it have done.
    fn take_turn(&self, member: &Agent, pool: &Pool) -> Result<()> {
        let now = self
            .hands
            .view(|studio| Ok(studio.loop_status(studio.find_loop(&self.status.name)?, false)))?;
        let own =
            now.assignments.iter().flatten().find(|it| it.agent == member.id && self.is_at(&now));
        own.map_or(Ok(()), |assignment| self.carry_out(member, assignment, pool))
    }

    fn is_at(&self, now: &Status) -> bool {
        now.status == LoopStatus::Running
            && (now.iteration, now.stage_index) == (self.status.iteration, self.status.stage_index)
    }

    /// Why the loop wants no more work from this stage.
    fn halt(&self) -> Result<Option<String>> {
        self.hands.view(|studio| {
            let it = studio.find_loop(&self.status.name)?;
            let has_moved_on = !self.is_at(&studio.loop_status(it, false));
            Ok(has_moved_on.then(|| "the stage has been ended".into()).or(studio.spent_budget(it)))
        })
    }

    fn carry_out(&self, member: &Agent, assignment: &Assignment, pool: &Pool) -> Result<()> {
        if self.hands.client.is_cancelled() {
            return Err(Code::Cancelled.error("the run was cancelled"));
        }
        self.log.assigned(self.record().map_or("", |it| &it.title), member, assignment);
        let (project, Status { name, iteration, stage_index, stage, .. }) =
            (&self.hands.bench.project, self.status);
        let folder = self.hands.view(|studio| Ok(transcripts_of(studio.find_loop(name)?)))?;
        let file = format!("{iteration}-{}-{}@{}", stage_index + 1, slug(stage), member.id);
        let mut transcript = Transcript::open(project, &folder, &file)?;
        if let Some(Entry::Report { text }) = transcript.entries.last() {
            return self.hand_in(member, text);
        }
        let hands = Hands { actor: Actor::agent(&member.id), ..*self.hands };
        let outcome = self.produce(&hands, member, assignment, (&folder, &mut transcript), pool);
        hands.bench.end_play(&hands.actor);
        match outcome {
            Ok(text) => transcript
                .add(Entry::Report { text: text.clone() })
                .and_then(|()| self.hand_in(member, &text)),
            Err(error) => {
                self.log.remark(member, &error.message);
                transcript.add(Entry::Failure { text: error.message.clone() }).and(Err(error))
            }
        }
    }

    fn produce(
        &self,
        hands: &Hands,
        member: &Agent,
        Assignment { tasks, prompt, .. }: &Assignment,
        (folder, transcript): (&str, &mut Transcript),
        pool: &Pool,
    ) -> Result<String> {
        let opening =
            Opening { tasks: tasks.clone(), prompt: prompt.clone(), ..Opening::default() };
        let Worker::Model(Speaker { provider, name, model }) = self.casting.worker(member)? else {
            return builtin::work(hands, member, opening, transcript);
        };
        let tools = playcrew_tools::offered_to(member, true)
            .filter(|it| it.is_core || !self.casting.core_tools);
        let system = hands.view(|studio| Ok(studio.system_prompt(member)))?;
        let spent = Transcript::spent_in(&hands.bench.project, folder, &member.id)?;
        let conversation = Conversation {
            hands,
            member,
            model: &*model,
            log: self.log,
            transcript,
            meter: Meter::new(self.casting.budget.within(member.budget), spent, Some(pool)),
            occasion: Occasion::Loop(&|| self.halt()),
        };
        conversation.hold(Opening {
            provider,
            model: name,
            system,
            tools: offers(tools),
            ..opening
        })
    }

    /// The runner, and not this, drives the loop on: that may play a playtest, which is no member's work.
    fn hand_in(&self, member: &Agent, report: &str) -> Result<()> {
        self.log.reported(member, report);
        let report = StageReport {
            agent: Some(member.id.clone()),
            report: report.into(),
            signoff: false,
            usage: None,
        };
        let advance = Advance { reports: vec![report], ..Advance::default() };
        Studio::change(&self.hands.bench.project, &self.hands.actor, |studio| {
            let is_awaited =
                self.is_at(&studio.loop_status(studio.find_loop(&self.status.name)?, false));
            is_awaited
                .then(|| studio.advance_loop(&self.status.name, advance))
                .transpose()
                .map(drop)
        })
    }
}
