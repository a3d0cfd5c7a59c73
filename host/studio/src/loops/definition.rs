//! What a loop is made of, and its file.

use std::collections::BTreeMap;

use playcrew_project::{Code, Project, ProjectPath, Result, json};
use playcrew_results::Targets;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::stage::Stage;
use super::state::State;
use crate::Object;
use crate::format::Format;

const FOLDER: &str = "studio/loops";
pub(crate) const SUFFIX: &str = ".loop.json";
pub(crate) const FORMAT: Format = Format { name: "skywalker.loop", version: 1 };
pub(crate) const MAX_ITERATIONS: i64 = 100;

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
    pub time_budget_minutes: playcrew_results::Number,
    #[serde(flatten)]
    #[schemars(skip)]
    pub(crate) unknown: Object,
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
    /// The studio wrote its file, and not a person.
    #[serde(skip)]
    pub(crate) is_stored: bool,
    #[serde(flatten)]
    pub(crate) unknown: Object,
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

impl Loop {
    pub(crate) fn path(name: &str) -> Result<ProjectPath> {
        ProjectPath::new(format!("{FOLDER}/{name}{SUFFIX}"))
    }

    /// As its file has it.
    pub fn document(&self) -> Value {
        json::to_value(FORMAT.document(self))
    }

    pub(crate) fn read(project: &Project, path: &ProjectPath) -> Result<Option<Self>> {
        let Some(mut stored) = FORMAT.read::<Self>(project, path)? else { return Ok(None) };
        stored.is_stored = path.folder() == FOLDER && stored.unknown.contains_key("format");
        Format::strip(&mut stored.unknown);
        // An invalid loop is refused only when it is started, so that it does not block the rest of
        // the studio.
        _ = stored.normalise();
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

    pub(crate) fn normalise(&mut self) -> Result<()> {
        self.stop.max_iterations = self.stop.max_iterations.clamp(1, MAX_ITERATIONS);
        if self.stages.is_empty() {
            return Err(Code::InvalidLoop
                .error("a loop needs a stage")
                .hint("give `stages` or a `template`"));
        }
        for index in 0..self.stages.len() {
            let (earlier, rest) = self.stages.split_at_mut(index);
            rest[0]
                .normalise(earlier)
                .map_err(|why| Code::InvalidLoop.error(why).at(format!("stage {}", index + 1)))?;
        }
        Ok(())
    }

    pub(crate) fn check_not_running(&self) -> Result<()> {
        if self.state.status.is_under_way() {
            let error = Code::InvalidState
                .error(format!("the loop `{}` is {}", self.name, self.state.status));
            return Err(error.hint("advance it to its end, or stop it with `studio_loop_stop`"));
        }
        Ok(())
    }
}
