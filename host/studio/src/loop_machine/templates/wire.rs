//! Loops and the studio as a template component sees them.

use std::io::Write;

use playcrew_project::json;
use playcrew_results::{Number, Target, Targets};
use playcrew_sandbox::loops::{self as guest, Botwork, StudioImports, Teamwork, Work};
use playcrew_sandbox::{BaseHost, Random};
use playcrew_scene::Value;
use serde::Serialize;

use crate::loops::{Approval, Condition, Gate, Loop, Stage, StageKind, Stop};
use crate::{Object, Studio, playtests};

const MAX_PLAYTESTS: u32 = 50;

const CONDITIONS: [(Condition, guest::Condition); 5] = [
    (Condition::NoOpenFeedback, guest::Condition::NoOpenFeedback),
    (Condition::NoTodoTasks, guest::Condition::NoTodoTasks),
    (Condition::NoFixedFeedback, guest::Condition::NoFixedFeedback),
    (Condition::FirstIteration, guest::Condition::FirstIteration),
    (Condition::NotFirstIteration, guest::Condition::NotFirstIteration),
];

pub struct View<'a> {
    studio: &'a Studio<'a>,
    random: Random,
}

impl<'a> View<'a> {
    pub fn new(studio: &'a Studio<'a>, seed: u64) -> Self {
        Self { studio, random: Random::guest(seed) }
    }
}

fn values<T: Serialize>(records: impl IntoIterator<Item = T>) -> Vec<Value> {
    records.into_iter().map(|record| Value::from_plain_json(&json::to_value(record))).collect()
}

impl BaseHost for View<'_> {
    fn random(&mut self) -> u32 {
        self.random.draw()
    }

    fn search_size(&self) -> usize {
        self.studio.board.tasks.len() + self.studio.feedback.items.len()
    }

    /// Logs to standard error, since MCP may be using standard output.
    fn log(&mut self, line: &str) {
        _ = writeln!(std::io::stderr(), "loop template: {}", line.escape_debug());
    }
}

impl StudioImports for View<'_> {
    fn roster(&mut self) -> Vec<Value> {
        values(self.studio.roster.members())
    }

    fn tasks(&mut self) -> Vec<Value> {
        values(&self.studio.board.tasks)
    }

    fn feedback(&mut self) -> Vec<Value> {
        values(self.studio.feedback.items.iter().map(|item| {
            let mut record = json::to_value(item);
            let measurable = self.studio.is_measurable(item);
            json::merge(&mut record, serde_json::json!({"measurable": measurable, "played": null}));
            record
        }))
    }

    fn playtests(&mut self, limit: u32) -> Vec<Value> {
        let newest = playtests::ids(self.studio.project)
            .unwrap_or_default()
            .into_iter()
            .rev()
            .take(limit.min(MAX_PLAYTESTS) as usize);
        values(newest.filter_map(|id| playtests::find(self.studio.project, id).ok()))
    }
}

impl guest::Host for View<'_> {}

pub fn from_guest(
    guest::Definition { goal, stages, stop }: guest::Definition,
) -> Result<Loop, String> {
    let targets =
        stop.metric_targets.into_iter().map(|it| (it.metric, Target::between(it.min, it.max)));
    let stop = Stop {
        max_iterations: stop.max_iterations.into(),
        metric_targets: Targets(targets.collect()),
        director_signoff: stop.director_signoff,
        token_budget: stop.token_budget,
        time_budget_minutes: Number(stop.time_budget_minutes),
        unknown: Object::new(),
    };
    Ok(Loop {
        goal,
        stages: stages.into_iter().map(stage_from_guest).collect::<Result<_, _>>()?,
        stop,
        ..Loop::default()
    })
}

pub fn stage_from_guest(
    guest::Stage { id, title, work, inputs, skip_if, human_approval }: guest::Stage,
) -> Result<Stage, String> {
    let skip_if = CONDITIONS
        .iter()
        .filter(|(_, theirs)| skip_if.contains(theirs))
        .map(|(ours, _)| *ours)
        .collect();
    let gate = Some(Gate {
        skip_if,
        approval: human_approval.then_some(Approval::Human),
        unknown: Object::new(),
    });
    let stage = Stage {
        id,
        title,
        inputs,
        gate: gate.filter(|gate| *gate != Gate::default()),
        ..Stage::default()
    };
    Ok(match work {
        Work::Agents(Teamwork { assignees, instruction, parallel, only_with_tasks }) => {
            Stage { assignees, instruction, parallel: Some(parallel), only_with_tasks, ..stage }
        }
        Work::Playtest(bots) => Stage {
            kind: StageKind::Playtest,
            file_feedback: Some(bots.file_feedback),
            verify_fixed: Some(bots.verify_fixed),
            playtest: Some(
                bots.unpack()?
                    .to_json()
                    .as_object()
                    .cloned()
                    .ok_or("a playtest's arguments must be a map")?,
            ),
            ..stage
        },
    })
}

pub fn stage_to_guest(stage: &Stage) -> guest::Stage {
    let Stage {
        id, title, assignees, instruction, only_with_tasks, playtest, inputs, gate, ..
    } = stage.clone();
    let gate = gate.unwrap_or_default();
    let work = match stage.kind {
        StageKind::Agents => Work::Agents(Teamwork {
            assignees,
            instruction,
            parallel: stage.parallel == Some(true),
            only_with_tasks,
        }),
        StageKind::Playtest => Work::Playtest(Botwork {
            arguments: Botwork::pack(&Value::from_plain_json(&playtest.unwrap_or_default().into())),
            file_feedback: stage.file_feedback == Some(true),
            verify_fixed: stage.verify_fixed == Some(true),
        }),
    };
    let skip_if = CONDITIONS
        .iter()
        .filter(|(ours, _)| gate.skip_if.contains(ours))
        .map(|(_, theirs)| *theirs)
        .collect();
    guest::Stage { id, title, work, inputs, skip_if, human_approval: gate.approval.is_some() }
}
