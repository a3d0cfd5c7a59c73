//! What a member is told to do in a stage.

use playcrew_project::{json, shorten};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::agent::Agent;
use crate::board::{Task, TaskStatus};
use crate::feedback::{Feedback, FeedbackStatus};
use crate::loops::{Iteration, Loop, Stage};
use crate::{Records, Studio};

const MAX_INPUT_BYTES: usize = 1500;
/// A list in a prompt stops near here, and says which tool has the rest.
const MAX_LIST_BYTES: usize = 5000;

/// What an instruction may name in double braces.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum Variable {
    Goal,
    Loop,
    Iteration,
    MaxIterations,
    Stage,
    Agent,
    Role,
    Focus,
    Inputs,
    Previous,
    OpenFeedback,
    FixedFeedback,
    MyTasks,
    TodoTasks,
    Metrics,
    Trends,
    Roster,
}

impl Variable {
    pub fn named(name: &str) -> Option<Self> {
        serde_json::from_value(name.into()).ok()
    }
}

/// The names in double braces. Braces round anything else, such as JSON, are plain text.
pub(super) fn variables_in(instruction: &str) -> impl Iterator<Item = &str> {
    let is_in_a_name = |letter: char| letter.is_alphanumeric() || "_-. ".contains(letter);
    let enclosed = instruction.split("{{").skip(1).filter_map(|part| part.split_once("}}"));
    enclosed.map(|it| it.0.trim()).filter(move |it| !it.is_empty() && it.chars().all(is_in_a_name))
}

impl Records {
    /// The most urgent first.
    pub(super) fn due_tasks(&self, member: &str) -> impl Iterator<Item = &Task> {
        let mut tasks: Vec<_> = self
            .board
            .tasks
            .iter()
            .filter(|task| task.assignee == member && task.status.is_due())
            .collect();
        tasks.sort_by_key(|task| std::cmp::Reverse(task.priority));
        tasks.into_iter()
    }
}

fn listed(lines: impl Iterator<Item = String>, rest_in: &str) -> String {
    let (mut text, mut left_out) = (String::new(), 0);
    for line in lines {
        if text.len() < MAX_LIST_BYTES {
            text += &format!("- {}\n", shorten(&line, MAX_INPUT_BYTES + 100));
        } else {
            left_out += 1;
        }
    }
    match left_out {
        0 if text.is_empty() => "(none)".into(),
        0 => text.trim_end().into(),
        _ => format!("{text}and {left_out} more, which `{rest_in}` shows"),
    }
}

fn task_line(task: &Task) -> String {
    let criteria: String =
        task.acceptance.iter().map(|criterion| format!("\n  done when: {criterion}")).collect();
    format!("{} [{}, {}] {}{criteria}", task.id, task.status, task.priority, task.title)
}

fn results(iteration: Option<&Iteration>, only: &[String]) -> String {
    let stages = iteration
        .into_iter()
        .flat_map(|it| &it.stages)
        .filter(|it| !it.is_open() && (only.is_empty() || only.contains(&it.id)));
    let lines = stages.flat_map(|stage| {
        let played =
            stage.playtest.map(|id| format!("{}, playtest {id}: {}", stage.title, stage.summary));
        let reports = stage.reports.iter().map(|it| {
            format!("{}, @{}: {}", stage.title, it.agent, shorten(&it.report, MAX_INPUT_BYTES))
        });
        played.into_iter().chain(reports)
    });
    listed(lines, "studio_loop_status")
}

/// One pass, so that braces inside a value stay as they are.
fn fill(instruction: &str, variable: impl Fn(&str) -> Option<String>) -> String {
    let mut parts = instruction.split("{{");
    let first = parts.next().unwrap_or_default().to_owned();
    let filled = |part: &str| {
        part.split_once("}}")
            .and_then(|(name, rest)| Some(variable(name.trim())? + rest))
            .unwrap_or_else(|| format!("{{{{{part}"))
    };
    first + &parts.map(filled).collect::<String>()
}

impl Studio<'_> {
    pub(super) fn prompt(&self, it: &Loop, stage: &Stage, agent: &Agent) -> String {
        let state = &it.state;
        let feedback = |wanted: fn(FeedbackStatus) -> bool| {
            let mut items: Vec<_> =
                self.feedback.items.iter().filter(|item| wanted(item.status)).collect();
            items.sort_by_key(|item| std::cmp::Reverse(item.severity));
            listed(items.into_iter().map(Feedback::headline), "studio_feedback_list")
        };
        let variable = |name: &str| {
            Some(match Variable::named(name)? {
                Variable::Goal => state.goal.clone(),
                Variable::Loop => it.name.clone(),
                Variable::Iteration => state.iteration.to_string(),
                Variable::MaxIterations => state.max_iterations.to_string(),
                Variable::Stage => stage.title.clone(),
                Variable::Agent => agent.name.clone(),
                Variable::Role => agent.role.about().title.into(),
                Variable::Focus => agent.focus.clone(),
                Variable::Inputs => results(state.iterations.last(), &stage.inputs),
                Variable::Previous => results(state.iterations.iter().nth_back(1), &[]),
                Variable::OpenFeedback => feedback(FeedbackStatus::needs_decision),
                Variable::FixedFeedback => feedback(|status| status == FeedbackStatus::Fixed),
                Variable::MyTasks => {
                    listed(self.due_tasks(&agent.id).map(task_line), "studio_task_list")
                }
                Variable::TodoTasks => listed(
                    self.board
                        .tasks
                        .iter()
                        .filter(|task| task.status == TaskStatus::Todo)
                        .map(task_line),
                    "studio_task_list",
                ),
                Variable::Metrics => json::to_value(&self.ledger.latest_metrics).to_string(),
                Variable::Trends => json::to_value(&state.trends).to_string(),
                Variable::Roster => listed(
                    self.roster.members().iter().map(Agent::introduction),
                    "studio_agent_list",
                ),
            })
        };
        let heading = "Loop {{loop}}, iteration {{iteration}} of {{max_iterations}}, stage: {{stage}}\nGoal: {{goal}}";
        let may_sign = it.stop.director_signoff && agent.is_decider();
        let signing = if may_sign {
            " If the goal is met and you have seen it, begin the report with SIGNOFF."
        } else {
            ""
        };
        let (heading, instruction) = (fill(heading, variable), fill(&stage.instruction, variable));
        format!(
            "{heading}\nYou are {}\n\n{instruction}\n\nEnd with a short report of what you did and found.{signing}",
            agent.introduction()
        )
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn unknown_variables_and_braces_in_values_stay() {
        let variable = |name: &str| (name == "goal").then(|| "{{goal}}!".to_owned());
        assert_eq!(super::fill("{{ goal }} {{other}} {{", variable), "{{goal}}! {{other}} {{");
    }
}
