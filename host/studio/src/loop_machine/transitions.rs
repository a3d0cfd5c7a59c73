//! Moves a loop on until it needs something: reports, an approval or a playtest.

use playcrew_project::{Code, Result};
use playcrew_results::{Number, Severity};

use super::PlaytestOrder;
use super::templates::{self, Plan};
use crate::agent::Agent;
use crate::board::TaskStatus;
use crate::feedback::{Feedback, FeedbackStatus};
use crate::loops::{
    Condition, Iteration, Loop, LoopStatus, MAX_ITERATIONS, PreviousRun, Stage, StageKind,
    StageRecord, StageStatus, State,
};
use crate::record::add_once;
use crate::{Object, Studio};

const KEPT_RUNS: usize = 10;

impl Loop {
    pub(super) fn current_stage(&self) -> Option<&Stage> {
        self.state.changed_stage.as_ref().or(self.stages.get(self.state.stage_index))
    }
}

impl Studio<'_> {
    /// Works on a copy of the loop, so that the rest of the studio can change beside it.
    pub(super) fn with_loop<T>(
        &mut self,
        name: &str,
        work: impl FnOnce(&mut Self, &mut Loop) -> Result<T>,
    ) -> Result<T> {
        let mut it = self.find_loop(name)?.clone();
        let outcome = work(self, &mut it)?;
        self.loops.insert(it.name.clone(), it);
        Ok(outcome)
    }

    pub fn start_loop(
        &mut self,
        name: &str,
        goal: Option<String>,
        max_iterations: Option<i64>,
    ) -> Result<()> {
        self.require_decider("start loops")?;
        self.with_loop(name, |studio, it| {
            it.check_not_running()?;
            let path = Loop::path(&it.name)?;
            it.check_keys().and_then(|()| it.normalise()).map_err(|error| error.at(&path))?;
            if studio.roster.members().is_empty()
                && it.stages.iter().any(|stage| stage.kind == StageKind::Agents)
            {
                return Err(Code::InvalidState
                    .error("the loop has work for a team, and the roster is empty")
                    .hint("fill it with `studio_team_template`"));
            }
            studio.check_loop(it).map_err(|error| error.at(path))?;
            let State {
                status,
                run,
                runs,
                iteration,
                iterations: history,
                metrics,
                stop_reason,
                ended_at,
                mut previous_runs,
                unknown,
                ..
            } = std::mem::take(&mut it.state);
            if status != LoopStatus::Idle {
                previous_runs.push(PreviousRun {
                    run,
                    ended_at,
                    status,
                    stop_reason,
                    iterations: iteration,
                    metrics,
                    history,
                    unknown: Object::new(),
                });
                previous_runs.drain(..previous_runs.len().saturating_sub(KEPT_RUNS));
            }
            it.state = State {
                status: LoopStatus::Running,
                run: runs.saturating_add(1),
                runs: runs.saturating_add(1),
                goal: goal.filter(|goal| !goal.trim().is_empty()).unwrap_or(it.goal.clone()),
                started_at: studio.now(),
                started_epoch: Number(studio.time.as_millisecond() as f64 / 1e3),
                started_by: studio.actor.name().into(),
                max_iterations: max_iterations
                    .unwrap_or(it.stop.max_iterations)
                    .clamp(1, MAX_ITERATIONS) as u32,
                tokens_at_start: studio.ledger.total().tokens(),
                previous_runs,
                unknown,
                ..State::default()
            };
            studio.begin_iteration(it);
            Ok(())
        })
    }

    pub fn stop_loop(&mut self, name: &str, reason: Option<String>) -> Result<()> {
        self.require_decider("stop loops")?;
        self.with_loop(name, |studio, it| {
            it.check_under_way()?;
            studio.end(
                it,
                LoopStatus::Stopped,
                reason.unwrap_or_else(|| format!("stopped by {}", studio.actor.name())),
            );
            Ok(())
        })
    }

    /// Advances the loop as far as it can go. Returns the playtest that it then waits for, if any.
    pub fn drive_loop(&mut self, name: &str) -> Result<Option<PlaytestOrder>> {
        self.with_loop(name, |studio, it| {
            if it.state.status == LoopStatus::Running {
                // Its file may have been edited since it was started.
                let path = Loop::path(&it.name)?;
                it.check_keys().map_err(|error| error.at(path))?;
            }
            while it.state.status == LoopStatus::Running {
                if let Some(reason) = studio.spent_budget(it) {
                    studio.end(it, LoopStatus::Stopped, reason);
                    break;
                }
                let Some(stage) = it.current_stage().cloned() else {
                    if let Some(order) = studio.confirmation_due(it) {
                        return Ok(Some(order));
                    }
                    studio.close_iteration(it);
                    continue;
                };
                it.state.stage = stage.id.clone();
                // Nobody waits for a member who has left.
                it.state.pending.retain(|id| studio.roster.get(id).is_some());
                match it.state.open_record() {
                    None => studio.open_stage(it, stage),
                    Some(_) if stage.kind == StageKind::Playtest => {
                        return studio.order(it, &stage).map(Some);
                    }
                    Some(record) if record.assignments.is_empty() => {
                        studio.assign_members(it, &stage)?
                    }
                    Some(_) if it.state.pending.is_empty() => {
                        studio.close_stage(it, StageStatus::Done, None)
                    }
                    Some(_) => break,
                }
            }
            Ok(None)
        })
    }

    pub fn tokens_used(&self, it: &Loop) -> u64 {
        if it.state.status == LoopStatus::Idle {
            0
        } else {
            self.ledger.total().tokens().saturating_sub(it.state.tokens_at_start)
        }
    }

    pub fn spent_budget(&self, it: &Loop) -> Option<String> {
        let (tokens, Number(minutes)) = (it.stop.token_budget, it.stop.time_budget_minutes);
        let elapsed = (self.time.as_millisecond() as f64 / 1e3 - it.state.started_epoch.0) / 60.0;
        let out_of_tokens = (tokens > 0 && self.tokens_used(it) >= tokens)
            .then(|| format!("the token budget of {tokens} is spent"));
        out_of_tokens.or((minutes > 0.0 && elapsed >= minutes)
            .then(|| format!("the time budget of {minutes} minutes is spent")))
    }

    fn holds(&self, condition: Condition, iteration: u32) -> bool {
        match condition {
            Condition::NoOpenFeedback => {
                !self.feedback.items.iter().any(|item| item.status.needs_decision())
            }
            Condition::NoTodoTasks => !self.board.tasks.iter().any(|task| task.status.is_due()),
            Condition::NoFixedFeedback => {
                !self.feedback.items.iter().any(|item| self.awaits_measuring(item))
            }
            Condition::FirstIteration => iteration == 1,
            Condition::NotFirstIteration => iteration != 1,
        }
    }

    fn open_stage(&mut self, it: &mut Loop, stage: Stage) {
        let gate = stage.gate.clone().unwrap_or_default();
        let plan =
            match gate.skip_if.iter().find(|condition| self.holds(**condition, it.state.iteration))
            {
                Some(condition) => Ok(Plan::Skip(
                    playcrew_project::json::to_value(condition).as_str().unwrap_or_default().into(),
                )),
                None => templates::plan(self, it, &stage),
            };
        if let Ok(Plan::Change(changed)) = &plan {
            it.state.changed_stage = Some(changed.as_ref().clone());
        }
        let Stage { id, title, kind, gate: own_gate, .. } =
            it.state.changed_stage.clone().unwrap_or(stage);
        // A template can add an approval, and cannot take one away.
        let needs_approval = gate.approval.or(own_gate.and_then(|gate| gate.approval)).is_some();
        let status =
            if needs_approval { StageStatus::AwaitingApproval } else { StageStatus::Running };
        it.state.this_iteration().stages.push(StageRecord {
            id,
            title,
            kind,
            started_at: self.now(),
            status,
            ..StageRecord::default()
        });
        match plan {
            Ok(Plan::Skip(reason)) => self.close_stage(it, StageStatus::Skipped, Some(reason)),
            Ok(Plan::End(reason)) => self.end(it, LoopStatus::Done, reason),
            Ok(Plan::Run | Plan::Change(_)) if needs_approval => {
                it.state.status = LoopStatus::AwaitingApproval
            }
            Ok(Plan::Run | Plan::Change(_)) => {}
            Err(error) => {
                self.close_stage(it, StageStatus::Failed, Some(error.message.clone()));
                self.end(
                    it,
                    LoopStatus::Stopped,
                    format!("its template failed: {}", error.message),
                );
            }
        }
    }

    fn assign_members(&mut self, it: &mut Loop, stage: &Stage) -> Result<()> {
        let mut team = Vec::new();
        for member in stage.assignees.iter().flat_map(|pattern| self.roster.matching(pattern)) {
            add_once(&mut team, member.clone());
        }
        let why_none = if team.is_empty() {
            format!("nobody on the roster is {}", stage.assignees.join(" or "))
        } else {
            "nobody has tasks".into()
        };
        if stage.only_with_tasks {
            let free = self
                .board
                .tasks
                .iter()
                .filter(|task| task.status == TaskStatus::Todo && task.assignee.is_empty());
            for (id, discipline) in free.map(|task| (task.id, task.discipline)).collect::<Vec<_>>()
            {
                let suited = team
                    .iter()
                    .filter(|member| discipline.is_none_or(|it| it == member.discipline));
                if let Some(member) = self.least_busy(suited) {
                    self.edit_task(id)?.assignee = member.id.clone();
                }
            }
            team.retain(|member: &Agent| self.due_tasks(&member.id).next().is_some());
        }
        it.state.pending = team.into_iter().map(|member| member.id).collect();
        let members = it.state.pending.clone();
        if members.is_empty() {
            self.close_stage(it, StageStatus::Skipped, Some(why_none));
        } else if let Some(record) = it.state.open_record_mut() {
            record.assignments = members;
        }
        Ok(())
    }

    pub(super) fn close_stage(&self, it: &mut Loop, status: StageStatus, summary: Option<String>) {
        self.close_record(it, status, summary);
        it.state.stage_index += 1;
    }

    fn close_record(&self, it: &mut Loop, status: StageStatus, summary: Option<String>) {
        let missing = std::mem::take(&mut it.state.pending);
        if let Some(record) = it.state.open_record_mut() {
            (record.status, record.missing, record.ended_at) = (status, missing, self.now());
            record.summary = summary.unwrap_or_default();
        }
        it.state.changed_stage = None;
    }

    fn begin_iteration(&self, it: &mut Loop) {
        (it.state.iteration, it.state.stage_index) = (it.state.iteration + 1, 0);
        it.state.iterations.push(Iteration {
            n: it.state.iteration,
            started_at: self.now(),
            ..Iteration::default()
        });
    }

    fn close_iteration(&self, it: &mut Loop) {
        let iteration = it.state.this_iteration();
        let (measured, unconfirmed) = (
            iteration.last_measured(),
            match &iteration.confirmation {
                Some(confirmation) => confirmation.miss.clone(),
                None => Some(
                    "the playtest that met the targets is gone, so they are not confirmed".into(),
                ),
            },
        );
        (iteration.metrics, iteration.ended_at) =
            (measured.map(|record| record.metrics.clone()).unwrap_or_default(), self.now());
        let (metrics, is_signed_off) = (iteration.metrics.clone(), !iteration.signoffs.is_empty());
        for (name, value) in &metrics.0 {
            it.state.trends.entry(name.clone()).or_default().push(*value);
        }
        let targets = &it.stop.metric_targets;
        let conditions = [
            (!targets.is_empty()).then(|| match targets.first_miss(&metrics) {
                None => unconfirmed.map_or(Ok(format!("metric targets met ({targets})")), Err),
                Some(name) => Err(format!("{name} still misses its target")),
            }),
            it.stop.director_signoff.then(|| {
                if is_signed_off {
                    Ok("signed off".into())
                } else {
                    Err("nobody signed off".into())
                }
            }),
        ];
        match conditions.into_iter().flatten().collect::<Result<Vec<String>, String>>() {
            Ok(met) if !met.is_empty() => self.end(it, LoopStatus::Done, met.join(", and ")),
            outcome if it.state.iteration >= it.state.max_iterations => {
                let shortfall = outcome.err().map(|why| format!("; {why}")).unwrap_or_default();
                self.end(
                    it,
                    LoopStatus::Done,
                    format!("max iterations ({}) reached{shortfall}", it.state.max_iterations),
                );
            }
            _ => self.begin_iteration(it),
        }
    }

    /// The worst fault that is known, if the loop is one that fixes and has mended nothing.
    pub fn unmended(&self, it: &Loop) -> Option<&Feedback> {
        let started = &it.state.iterations.first()?.started_at;
        let is_settled = |item: &Feedback| {
            item.status == FeedbackStatus::Verified
                || item.status == FeedbackStatus::Fixed && !self.is_measurable(item)
        };
        let is_mended = |item: &Feedback| {
            is_settled(item) && item.history.last().is_some_and(|note| note.at >= *started)
        };
        let is_a_fault = |item: &&Feedback| match item.status {
            status if is_settled(item) || status == FeedbackStatus::Dropped => false,
            status => status.is_active() || item.severity >= Severity::High,
        };
        let has_failed = it.stages.iter().any(|it| it.only_with_tasks)
            && !self.feedback.items.iter().any(is_mended);
        self.feedback
            .items
            .iter()
            .filter(is_a_fault)
            .filter(|_| has_failed)
            .max_by_key(|it| it.severity)
    }

    pub(super) fn end(&self, it: &mut Loop, status: LoopStatus, reason: String) {
        let reason = match self.unmended(it).filter(|_| status == LoopStatus::Done) {
            Some(item) => format!("{reason}; nothing was mended, and {} remains", item.id),
            None => reason,
        };
        self.close_record(it, StageStatus::Skipped, Some(reason.clone()));
        (it.state.status, it.state.stop_reason, it.state.ended_at) = (status, reason, self.now());
    }
}

impl Loop {
    pub(super) fn check_under_way(&self) -> Result<()> {
        if !self.state.status.is_under_way() {
            let error = Code::InvalidState
                .error(format!("the loop `{}` is {}", self.name, self.state.status));
            return Err(error.hint("start it with `studio_loop_start`"));
        }
        Ok(())
    }
}
