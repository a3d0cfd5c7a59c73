//! Starts or resumes a loop, and drives it from stage to stage.

use playcrew_project::{Code, Project, Result};
use playcrew_studio::loop_machine::Status;
use playcrew_studio::loop_machine::templates;
use playcrew_studio::loops::{Loop, LoopPatch, LoopStatus};
use playcrew_studio::{Actor, Studio};
use playcrew_tools::{Client, Workbench};
use serde_json::json;

use crate::stage::{Stage, transcripts_of};
use crate::tool_client::ToolClient;
use crate::transcript::Transcript;
use crate::{Log, Providers, builtin};

#[derive(Default)]
pub struct RunOptions {
    /// A loop, or a template to define one from. Default: the only loop.
    pub name: Option<String>,
    pub goal: Option<String>,
    pub iterations: Option<i64>,
    pub providers: Providers,
    /// Says yes at every gate.
    pub approve: bool,
}

struct Runner<'a> {
    tool_client: ToolClient<'a>,
    log: &'a dyn Log,
    name: String,
    /// How many of the run's events have been logged.
    logged_events: usize,
}

/// Returns the loop as it stands when it has ended or reached a gate. A stage in which every
/// member failed is an error, and the loop can be resumed from it.
pub fn run(
    bench: &Workbench,
    run_options: RunOptions,
    client: &dyn Client,
    log: &dyn Log,
) -> Result<Status> {
    let tool_client = ToolClient { bench, actor: Actor::human("user"), client };
    // Nothing is written to a project that cannot be played, or for a crew that cannot work.
    bench.playable()?;
    let (name, is_defined) =
        tool_client.view(|studio| choose(studio, run_options.name.as_deref()))?;
    let _claim = bench.project.claim(&claim_on(&name))?.ok_or_else(|| {
        Code::Conflict
            .error(format!("another runner is driving the loop `{name}`"))
            .hint("wait for it to end, or stop it with Ctrl-C")
    })?;
    match is_defined {
        true => tool_client
            .view(|studio| check_crew(studio, studio.find_loop(&name)?, &run_options.providers))?,
        false => Studio::change(&bench.project, &tool_client.actor, |studio| {
            let defined = studio
                .define_loop(LoopPatch { template: Some(name.clone()), ..LoopPatch::default() })?;
            defined.iter().try_for_each(playcrew_tools::check_playtests)?;
            defined.iter().try_for_each(|it| check_crew(studio, it, &run_options.providers))
        })?,
    }
    let mut runner = Runner { tool_client, log, name, logged_events: 0 };
    match runner.drive(&run_options) {
        Err(error) if error.code == Code::Cancelled => {
            if runner.status()?.status.is_under_way() {
                runner.tool_client.call(
                    "studio_loop_stop",
                    json!({"loop": runner.name, "reason": "cancelled"}),
                )?;
            }
            runner.status()
        }
        outcome => outcome,
    }
}

fn claim_on(name: &str) -> String {
    format!("loop-{name}")
}

/// Whether some process is running the loop.
pub fn is_driven(project: &Project, name: &str) -> bool {
    project.is_claimed(&claim_on(name))
}

fn check_crew(studio: &Studio, it: &Loop, providers: &Providers) -> Result<()> {
    let patterns = it.stages.iter().flat_map(|stage| &stage.assignees);
    let mut members = patterns.flat_map(|pattern| studio.roster.matching(pattern));
    members.try_for_each(|member| providers.check(member).map_err(|it| it.at(&member.id)))
}

/// The loop's name, and whether it is defined yet.
fn choose(studio: &Studio, named: Option<&str>) -> Result<(String, bool)> {
    let mut templates = templates::names(studio.project)?;
    // Loading one of these says what is wrong with its name.
    templates.extend(templates::misnamed(studio.project)?);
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
    fn status(&self) -> Result<Status> {
        self.tool_client.view(|studio| Ok(studio.loop_status(studio.find_loop(&self.name)?, true)))
    }

    fn log_new_events(&mut self, status: &Status) {
        let mut count = 0;
        let mut is_new = || {
            count += 1;
            count > self.logged_events
        };
        for iteration in status.iterations.iter().flatten() {
            if is_new() {
                self.log.iteration(iteration.n);
            }
            for stage in &iteration.stages {
                if !stage.is_open() && is_new() {
                    self.log.stage_ended(stage);
                }
            }
            if let Some(confirmation) = &iteration.confirmation
                && is_new()
            {
                self.log.confirmed(confirmation);
            }
        }
        self.logged_events = count;
    }

    /// A model asks for a review when it wants one. Members that go by rules are given one first.
    fn review(&self, providers: &Providers) -> Result<()> {
        let fixer = self.tool_client.view(|studio| {
            let fixing =
                studio.find_loop(&self.name)?.stages.iter().filter(|it| it.only_with_tasks);
            let mut members =
                fixing.flat_map(|it| &it.assignees).flat_map(|it| studio.roster.matching(it));
            Ok(members.find(|it| providers.uses_rules(it)).cloned())
        })?;
        if let Some(member) = fixer
            && let Some(report) = builtin::reviewer::review(&self.tool_client, &member)?
        {
            self.log.reviewed(&member, &report);
        }
        Ok(())
    }

    fn drive(&mut self, run_options: &RunOptions) -> Result<Status> {
        if !self.status()?.status.is_under_way() {
            self.review(&run_options.providers)?;
            self.tool_client.call(
                "studio_loop_start",
                json!({"loop": self.name, "goal": run_options.goal, "max_iterations": run_options.iterations}),
            )?;
        }
        if let Some(script) = &run_options.providers.script {
            let folder = self
                .tool_client
                .view(|studio| Ok(transcripts_of(studio.find_loop(&self.name)?)))?;
            let given = Transcript::turns_in(&self.tool_client.bench.project, &folder)?;
            for (member, turn) in &given {
                script.skip(member, turn);
            }
        }
        loop {
            let status = self.status()?;
            self.log_new_events(&status);
            if self.tool_client.client.is_cancelled() && status.status.is_under_way() {
                return Err(Code::Cancelled.error("the run was cancelled"));
            }
            let advance = |approve: Option<bool>| {
                self.tool_client
                    .call("studio_loop_advance", json!({"loop": self.name, "approve": approve}))
                    .map(drop)
            };
            match (status.status, status.assignments.as_deref().unwrap_or_default()) {
                (LoopStatus::Running, []) => advance(None)?,
                (LoopStatus::Running, _) => Stage {
                    tool_client: &self.tool_client,
                    providers: &run_options.providers,
                    log: self.log,
                    status: &status,
                }
                .work()?,
                (LoopStatus::AwaitingApproval, _) if run_options.approve => advance(Some(true))?,
                _ => return Ok(status),
            }
        }
    }
}
