//! Starts or resumes a loop, and brings it each assignment's report.

use playcrew_project::{Code, Result};
use playcrew_studio::loops::{
    Assignment, Confirmation, LoopStatus, StageRecord, StageStatus, Status,
};
use playcrew_studio::roster::Agent;
use playcrew_studio::{Actor, Studio};
use playcrew_tools::{Client, Workbench};
use serde_json::json;

use crate::builtin;
use crate::hands::Hands;

#[derive(Default)]
pub struct Brief {
    /// A loop, or a template to define one from. Default: the only loop.
    pub name: Option<String>,
    pub goal: Option<String>,
    pub iterations: Option<i64>,
    /// Replaces every member's.
    pub provider: Option<String>,
    /// Says yes at every gate.
    pub approve: bool,
}

/// Hears of a run as it goes.
pub trait Log {
    fn iteration(&self, number: u32);
    fn stage_ended(&self, stage: &StageRecord);
    fn confirmed(&self, confirmation: &Confirmation);
    fn assigned(&self, title: &str, member: &Agent, assignment: &Assignment);
    fn reported(&self, report: &str);
}

struct Runner<'a> {
    hands: Hands<'a>,
    log: &'a dyn Log,
    name: String,
    /// How many of the run's events the log has heard.
    told: usize,
}

/// Returns the loop as it stands when it has ended or reached a gate. A stage in which every
/// member failed is an error, and the loop can be resumed from it.
pub fn run(bench: &Workbench, brief: Brief, client: &dyn Client, log: &dyn Log) -> Result<Status> {
    let hands = Hands { bench, actor: Actor::human("user"), client };
    // Nothing is written to a project that cannot be played, or for a crew that cannot work.
    bench.level()?;
    let (name, is_defined) = Studio::view(&bench.project, &hands.actor, |studio| {
        let chosen = choose(studio, brief.name.as_deref())?;
        let mut providers = studio
            .roster
            .members()
            .iter()
            .map(|member| brief.provider.as_ref().unwrap_or(&member.provider));
        providers.try_for_each(|provider| check_provider(provider)).map(|()| chosen)
    })?;
    if !is_defined {
        hands.call("studio_loop_define", json!({"template": name}))?;
    }
    let mut runner = Runner { hands, log, name, told: 0 };
    match runner.drive(&brief) {
        Err(error) if error.code == Code::Cancelled => {
            runner
                .hands
                .call("studio_loop_stop", json!({"loop": runner.name, "reason": "cancelled"}))?;
            runner.status()
        }
        outcome => outcome,
    }
}

fn check_provider(name: &str) -> Result<()> {
    if name != builtin::NAME {
        let error = Code::InvalidState.error(format!(
            "the provider `{name}` is not available: the runner cannot call models yet"
        ));
        return Err(error.hint(
            "pass --provider builtin, or let a model drive the loop through `playcrew mcp`",
        ));
    }
    Ok(())
}

/// The loop's name, and whether it is defined yet.
fn choose(studio: &Studio, named: Option<&str>) -> Result<(String, bool)> {
    let templates = playcrew_studio::loops::templates::names(studio.project)?;
    let usage =
        |why: String, hint| playcrew_project::Error { hint, ..Code::InvalidArguments.error(why) };
    let known = || {
        studio.loops.keys().chain(templates.iter().filter(|name| !studio.loops.contains_key(*name)))
    };
    match (named, Vec::from_iter(studio.loops.keys()).as_slice()) {
        (None, [only]) => Ok((only.to_string(), true)),
        (None, _) => {
            Err(usage("name a loop with --loop".into(), playcrew_project::suggest("", known())))
        }
        (Some(name), _) => match studio.find_loop(name) {
            Ok(found) => Ok((found.name.clone(), true)),
            Err(_) if templates.contains(name) => Ok((name.into(), false)),
            Err(_) => Err(usage(
                format!("there is no loop or template `{name}`"),
                playcrew_project::suggest(name, known()),
            )),
        },
    }
}

impl Runner<'_> {
    fn view<T>(&self, read: impl FnOnce(&Studio) -> Result<T>) -> Result<T> {
        Studio::view(&self.hands.bench.project, &self.hands.actor, read)
    }

    fn status(&self) -> Result<Status> {
        self.view(|studio| Ok(studio.loop_status(studio.find_loop(&self.name)?, true)))
    }

    fn tell(&mut self, status: &Status) {
        let mut count = 0;
        let mut is_news = || {
            count += 1;
            count > self.told
        };
        for iteration in status.iterations.iter().flatten() {
            is_news().then(|| self.log.iteration(iteration.n));
            iteration
                .stages
                .iter()
                .filter(|it| !it.is_open() && is_news())
                .for_each(|stage| self.log.stage_ended(stage));
            iteration
                .confirmation
                .iter()
                .filter(|_| is_news())
                .for_each(|it| self.log.confirmed(it));
        }
        self.told = count;
    }

    fn drive(&mut self, brief: &Brief) -> Result<Status> {
        if !self.status()?.status.is_under_way() {
            self.hands.call(
                "studio_loop_start",
                json!({"loop": self.name, "goal": brief.goal, "max_iterations": brief.iterations}),
            )?;
        }
        let mut failures = 0;
        loop {
            let status = self.status()?;
            self.tell(&status);
            if self.hands.client.is_cancelled() && status.status.is_under_way() {
                return Err(Code::Cancelled.error("the run was cancelled"));
            }
            let mut advance = json!({"loop": self.name});
            match (status.status, status.assignments.as_deref().unwrap_or_default()) {
                (LoopStatus::Running, [assignment, others @ ..]) => {
                    let stage = status
                        .iterations
                        .iter()
                        .flatten()
                        .flat_map(|it| &it.stages)
                        .rfind(|it| it.status == StageStatus::Running);
                    let reported = stage.map_or(0, |it| it.reports.len());
                    failures = failures.min(reported);
                    let report = self.work(stage.map_or("", |it| &it.title), assignment).or_else(
                        |error| {
                            let have_all_failed = others.is_empty() && failures == reported;
                            failures += 1;
                            if have_all_failed || error.code == Code::Cancelled {
                                Err(error)
                            } else {
                                Ok(format!("I failed: {}", error.message))
                            }
                        },
                    )?;
                    self.log.reported(&report);
                    advance["reports"] = json!([{"agent": assignment.agent, "report": report}]);
                }
                (LoopStatus::Running, []) => {}
                (LoopStatus::AwaitingApproval, _) if brief.approve => {
                    advance["approve"] = true.into()
                }
                _ => return Ok(status),
            }
            self.hands.call("studio_loop_advance", advance)?;
        }
    }

    fn work(&self, title: &str, assignment: &Assignment) -> Result<String> {
        let member = self.view(|studio| studio.roster.find(&assignment.agent).cloned())?;
        self.log.assigned(title, &member, assignment);
        builtin::work(&Hands { actor: Actor::agent(&member.id), ..self.hands }, &member, assignment)
            .map_err(|error| error.at(&member.id))
    }
}
