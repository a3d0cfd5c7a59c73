//! One stage of a loop.

use playcrew_project::Result;
use playcrew_results::Arguments;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use crate::{Object, slug};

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
    pub(crate) unknown: Object,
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
    pub(crate) unknown: Object,
}

impl Stage {
    /// Fills in the defaults, and says what is wrong with it.
    pub(crate) fn normalise(&mut self, earlier: &[Self]) -> Result<(), String> {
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
        for id in &mut self.inputs {
            *id = slug(id).replace('-', "_");
        }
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
