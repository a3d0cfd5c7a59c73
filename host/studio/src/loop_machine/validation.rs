//! Refuses a loop that names something unknown, since a typo would silently change what it does.

use playcrew_project::{Code, Error, Result, closest};
use playcrew_results::Metrics;
use playcrew_sandbox::Kind;
use schemars::JsonSchema;

use super::prompt::{Variable, variables_in};
use crate::loops::{Gate, Loop, Stage, Stop};
use crate::roles::{Discipline, Role};
use crate::{Object, Studio};

const LOOP_KEYS: [&str; 6] = ["name", "goal", "description", "template", "stages", "stop"];
const GATE_STEMS: [&str; 3] = ["gate", "approv", "human"];

/// A struct's keys, or an enum's values, as a file spells them.
fn names_of<T: JsonSchema>() -> Vec<String> {
    let schema = schemars::schema_for!(T).to_value();
    let keys = schema["properties"].as_object().into_iter().flat_map(|it| it.keys().cloned());
    let values = schema["enum"].as_array().into_iter().flatten().filter_map(|it| it.as_str());
    keys.chain(values.map(String::from)).collect()
}

fn unknown<S: AsRef<str>>(what: &str, name: &str, known: impl IntoIterator<Item = S>) -> Error {
    Error::unknown(what, name, known).with_code(Code::InvalidLoop)
}

fn at_stage(index: usize) -> impl Fn(Error) -> Error {
    move |error| error.at(format!("stage {}", index + 1))
}

/// Whether it is close to a key of any part of a loop, or has a word such as `gate` or `approve`.
fn resembles_a_key(key: &str) -> bool {
    let all = [names_of::<Stage>(), names_of::<Gate>(), names_of::<Stop>()].concat();
    let nearest = closest(key, all.iter().map(String::as_str).chain(LOOP_KEYS));
    let is_about_a_gate = |word: &String| GATE_STEMS.iter().any(|stem| word.starts_with(stem));
    nearest.is_some_and(|it| it.get(..2) == key.to_lowercase().get(..2))
        || playcrew_project::words_of(key).iter().any(is_about_a_gate)
}

impl Loop {
    /// Refuses unknown keys. A loop that the studio has stored may keep them, like any other
    /// record, unless they look like a misspelling of a real key.
    pub(super) fn check_keys(&self) -> Result<()> {
        let check = |keys: &Object, known: &[String], keeps_notes: bool| {
            let wrong = keys.keys().find(|key| !keeps_notes || resembles_a_key(key));
            wrong.map_or(Ok(()), |key| Err(unknown("key", key, known)))
        };
        check(&self.unknown, &LOOP_KEYS.map(String::from), self.is_stored)?;
        check(&self.stop.unknown, &names_of::<Stop>(), false).map_err(|it| it.at("`stop`"))?;
        let check_stage = |stage: &Stage| {
            check(&stage.unknown, &names_of::<Stage>(), self.is_stored)?;
            let mut gate = stage.gate.iter();
            gate.try_for_each(|it| check(&it.unknown, &names_of::<Gate>(), false))
                .map_err(|it| it.at("`gate`"))
        };
        let mut stages = self.stages.iter().enumerate();
        stages.try_for_each(|(index, stage)| check_stage(stage).map_err(at_stage(index)))
    }
}

impl Studio<'_> {
    pub fn check_loop(&self, it: &Loop) -> Result<()> {
        it.check_keys()?;
        for (index, stage) in it.stages.iter().enumerate() {
            self.check_stage(stage).map_err(at_stage(index))?;
        }
        // Only playing shows which metrics a project's own bot records.
        let has_own_bot = it.stages.iter().any(|stage| self.may_play_own_bot(stage));
        let is_bot_metric = |name: &str| {
            has_own_bot
                && (Metrics::likely_meant(name).is_none()
                    || self.ledger.latest_metrics.0.contains_key(name))
        };
        let checked = it.stop.metric_targets.check(is_bot_metric);
        checked.map_err(|error| error.with_code(Code::InvalidLoop).at("`metric_targets`"))
    }

    /// A role that nobody holds is no mistake: a loop may be written for any team.
    pub(super) fn check_stage(&self, stage: &Stage) -> Result<()> {
        let groups = [names_of::<Role>(), names_of::<Discipline>(), vec!["all".into()]].concat();
        for word in stage.assignees.iter().flat_map(|pattern| pattern.split('|')) {
            if self.roster.get(word).is_none() && !groups.contains(&crate::roster::handle(word)) {
                let members = self.roster.members().iter().map(|it| it.id.clone());
                let known = members.chain(groups.iter().map(|it| format!("@{it}")));
                return Err(unknown("member, role or discipline", word.trim(), known));
            }
        }
        match variables_in(&stage.instruction).find(|name| Variable::named(name).is_none()) {
            Some(name) => Err(unknown("variable", name, names_of::<Variable>())),
            None => Ok(()),
        }
    }

    fn may_play_own_bot(&self, stage: &Stage) -> bool {
        let Some(arguments) = &stage.playtest else { return false };
        let given = |key| arguments.get(key).and_then(|it| it.as_str());
        let of_member = || self.roster.get(given("agent")?)?.playtest.as_ref()?.policy.as_deref();
        let policy = given("policy").or_else(of_member).unwrap_or("goal_seeker");
        Kind::Policy.path(policy).is_ok_and(|path| self.project.exists(path.as_str()))
    }
}
