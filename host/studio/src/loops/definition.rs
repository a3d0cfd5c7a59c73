//! What a loop is made of, and how one is defined.

use std::collections::BTreeMap;

use playcrew_playtest::{Arguments, Targets};
use playcrew_project::{Code, Error, Project, ProjectPath, Result, json};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use super::{State, templates};
use crate::record::{file_slug, set_if_given};
use crate::store::Format;
use crate::{Object, Records, Studio, slug};

const FOLDER: &str = "studio/loops";
pub(super) const SUFFIX: &str = ".loop.json";
pub(super) const FORMAT: Format = Format { name: "skywalker.loop", version: 1 };
pub(super) const MAX_ITERATIONS: i64 = 100;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum StageKind {
    #[default]
    Agents,
    Playtest,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Condition {
    NoOpenFeedback,
    NoTodoTasks,
    NoFixedFeedback,
    FirstIteration,
    NotFirstIteration,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Approval {
    Human,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Gate {
    /// Any one of these skips the stage.
    #[serde(deserialize_with = "one_or_many", skip_serializing_if = "Vec::is_empty")]
    pub skip_if: Vec<Condition>,
    /// Pauses before the stage.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approval: Option<Approval>,
    #[serde(flatten)]
    #[schemars(skip)]
    pub(super) unknown: Object,
}

fn one_or_many<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Condition>, D::Error> {
    let given = Value::deserialize(deserializer)?;
    Vec::deserialize(if given.is_array() { given } else { Value::Array(vec![given]) })
        .map_err(serde::de::Error::custom)
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Stage {
    pub id: String,
    pub title: String,
    pub kind: StageKind,
    /// Each an id, `@role`, `@discipline` or `@all`; `a|b` is the first that matches anyone.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub assignees: Vec<String>,
    /// May use variables such as `{{goal}}`, `{{open_feedback}}` and `{{my_tasks}}`.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub instruction: String,
    /// Default true.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parallel: Option<bool>,
    /// Hands out unassigned tasks, and leaves out members who have none.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub only_with_tasks: bool,
    /// `playtest_run` arguments.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub playtest: Option<Object>,
    /// Default true.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file_feedback: Option<bool>,
    /// Measures the fixes that are waiting. Default false.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verify_fixed: Option<bool>,
    /// The earlier stages whose results it is shown. Default all.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub inputs: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub gate: Option<Gate>,
    #[serde(flatten)]
    #[schemars(skip)]
    pub(super) unknown: Object,
}

impl Stage {
    /// Fills in the defaults, and says what is wrong with it.
    pub(super) fn settle(&mut self, earlier: &[Self]) -> Result<(), String> {
        self.id = slug(if self.id.is_empty() { &self.title } else { &self.id }).replace('-', "_");
        if self.title.is_empty() {
            self.title = self.id.clone();
        }
        let is_earlier =
            |id: &str| earlier.iter().any(|stage| stage.id == slug(id).replace('-', "_"));
        if self.id.is_empty() {
            return Err("it needs an `id` or a `title`".into());
        }
        if is_earlier(&self.id) {
            return Err(format!("an earlier stage has the id `{}`", self.id));
        }
        if let Some(input) = self.inputs.iter().find(|id| !is_earlier(id)) {
            return Err(format!("its input `{input}` is not an earlier stage"));
        }
        self.inputs.iter_mut().for_each(|id| *id = slug(id).replace('-', "_"));
        match self.kind {
            StageKind::Agents
                if self.assignees.is_empty() || self.instruction.trim().is_empty() =>
            {
                return Err("an `agents` stage needs `assignees` and an `instruction`; bots play in one of `kind` `playtest`".into());
            }
            StageKind::Agents => self.parallel = self.parallel.or(Some(true)),
            StageKind::Playtest => {
                let arguments = Value::Object(self.playtest.get_or_insert_default().clone());
                Arguments::deserialize(arguments)
                    .map_err(|cause| format!("`playtest`: {cause}"))?;
                (self.file_feedback, self.verify_fixed) =
                    (self.file_feedback.or(Some(true)), self.verify_fixed.or(Some(false)));
            }
        }
        Ok(())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Stop {
    /// 1 to 100.
    pub max_iterations: i64,
    pub metric_targets: Targets,
    pub director_signoff: bool,
    /// 0 is unlimited.
    pub token_budget: u64,
    /// 0 is unlimited.
    pub time_budget_minutes: playcrew_playtest::Number,
    #[serde(flatten)]
    #[schemars(skip)]
    pub(super) unknown: Object,
}

impl Default for Stop {
    fn default() -> Self {
        let (metric_targets, time_budget_minutes, unknown) = Default::default();
        Self {
            max_iterations: 3,
            metric_targets,
            director_signoff: false,
            token_budget: 0,
            time_budget_minutes,
            unknown,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Loop {
    pub name: String,
    pub goal: String,
    pub description: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub template: String,
    pub stages: Vec<Stage>,
    pub stop: Stop,
    pub state: State,
    /// The studio wrote its file, as against a person who dropped one in.
    #[serde(skip)]
    pub(super) is_stored: bool,
    #[serde(flatten)]
    pub(super) unknown: Object,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct LoopPatch {
    /// Default: the template's.
    pub name: Option<String>,
    pub template: Option<String>,
    /// The template's own options.
    pub options: Object,
    pub goal: Option<String>,
    pub description: Option<String>,
    /// Replaces the stages.
    pub stages: Option<Vec<Stage>>,
    /// Merged into the stop rules.
    #[schemars(with = "Stop")]
    pub stop: Object,
    pub delete: bool,
}

fn loop_name(text: &str) -> String {
    slug(text).replace('-', "_")
}

impl Loop {
    pub(crate) fn path(name: &str) -> Result<ProjectPath> {
        ProjectPath::new(format!("{FOLDER}/{name}{SUFFIX}"))
    }

    /// As its file has it.
    pub fn document(&self) -> Value {
        json::to_value(FORMAT.document(self))
    }

    pub(super) fn read(project: &Project, path: &ProjectPath) -> Result<Option<Self>> {
        let Some(mut stored) = FORMAT.read::<Self>(project, path)? else { return Ok(None) };
        stored.is_stored = path.folder() == FOLDER && stored.unknown.contains_key("format");
        Format::strip(&mut stored.unknown);
        // A loop that is wrong is refused when it is started, so that it blocks nothing else.
        _ = stored.settle();
        Ok(Some(stored))
    }

    pub(crate) fn load_all(project: &Project) -> Result<BTreeMap<String, Self>> {
        let read = |name: String| {
            Ok(Self::read(project, &Self::path(&name)?)?
                .map(|stored| (name.clone(), Self { name, ..stored })))
        };
        project
            .list(FOLDER, SUFFIX)?
            .into_iter()
            .filter_map(|name| read(name).transpose())
            .collect()
    }

    pub(super) fn settle(&mut self) -> Result<()> {
        self.stop.max_iterations = self.stop.max_iterations.clamp(1, MAX_ITERATIONS);
        if self.stages.is_empty() {
            return Err(Code::InvalidLoop
                .error("a loop needs a stage")
                .hint("give `stages` or a `template`"));
        }
        for index in 0..self.stages.len() {
            let (earlier, rest) = self.stages.split_at_mut(index);
            rest[0]
                .settle(earlier)
                .map_err(|why| Code::InvalidLoop.error(why).at(format!("stage {}", index + 1)))?;
        }
        Ok(())
    }

    pub(super) fn check_at_rest(&self) -> Result<()> {
        if self.state.status.is_under_way() {
            let error = Code::InvalidState
                .error(format!("the loop `{}` is {}", self.name, self.state.status));
            return Err(error.hint("advance it to its end, or stop it with `studio_loop_stop`"));
        }
        Ok(())
    }
}

impl Records {
    pub fn find_loop(&self, name: &str) -> Result<&Loop> {
        let found = self
            .loops
            .get(name)
            .or_else(|| self.loops.values().find(|it| loop_name(&it.name) == loop_name(name)));
        found.ok_or_else(|| {
            let error = Error::unknown("loop", name, self.loops.keys());
            Error {
                hint: error.hint.clone().or(Some("define one with `studio_loop_define`".into())),
                ..error
            }
        })
    }
}

impl Studio<'_> {
    /// `None` when it deleted the loop.
    pub fn define_loop(&mut self, patch: LoopPatch) -> Result<Option<Loop>> {
        self.require_decider("define loops")?;
        let given = patch.name.as_ref().or(patch.template.as_ref());
        let given =
            given.ok_or_else(|| Code::InvalidArguments.error("give a `name` or a `template`"))?;
        let old = self.find_loop(given).cloned();
        old.iter().try_for_each(Loop::check_at_rest)?;
        if patch.delete {
            self.loops.remove(&old?.name);
            return Ok(None);
        }
        let name = file_slug("a loop's name", given)?.replace('-', "_");
        let mut defined = old.unwrap_or(Loop { name, ..Loop::default() });
        let had_approval = defined
            .stages
            .iter()
            .any(|stage| stage.gate.as_ref().is_some_and(|gate| gate.approval.is_some()));
        if had_approval && (patch.template.is_some() || patch.stages.is_some()) {
            self.require_human("replace the stages of a loop that waits for the human's approval")?;
        }
        if let Some(template) = patch.template {
            let Loop { goal, description, stages, stop, .. } =
                templates::define(self, &template, patch.options)?;
            defined = Loop { goal, description, template, stages, stop, ..defined };
        }
        set_if_given(&mut defined.goal, patch.goal);
        set_if_given(&mut defined.description, patch.description);
        set_if_given(&mut defined.stages, patch.stages);
        let mut stop = json::to_value(&defined.stop);
        json::merge(&mut stop, patch.stop.into());
        defined.stop = Stop::deserialize(stop)
            .map_err(|cause| Code::InvalidLoop.error(format!("`stop`: {cause}")))?;
        defined.settle()?;
        self.check_loop(&defined)?;
        self.loops.insert(defined.name.clone(), defined.clone());
        Ok(Some(defined))
    }
}
