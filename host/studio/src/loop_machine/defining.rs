//! Finds, defines and deletes loops.

use playcrew_project::{Code, Error, Result, json};
use serde::Deserialize;

use super::templates;
use crate::loops::{Loop, LoopPatch, Stop};
use crate::record::{file_slug, set_if_given};
use crate::{Records, Studio, slug};

fn loop_name(text: &str) -> String {
    slug(text).replace('-', "_")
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
    /// The loop that a template gives with no options, if it would run in this studio.
    pub fn try_template(&self, name: &str) -> Result<Loop> {
        let mut defined = templates::define(self, name, Default::default())?;
        defined.normalise()?;
        self.check_loop(&defined).map(|()| defined)
    }

    /// `None` when it deleted the loop.
    pub fn define_loop(&mut self, patch: LoopPatch) -> Result<Option<Loop>> {
        self.require_decider("define loops")?;
        let given = patch.name.as_ref().or(patch.template.as_ref());
        let given =
            given.ok_or_else(|| Code::InvalidArguments.error("give a `name` or a `template`"))?;
        let old = self.find_loop(given).cloned();
        old.iter().try_for_each(Loop::check_not_running)?;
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
        defined.normalise()?;
        self.check_loop(&defined)?;
        self.loops.insert(defined.name.clone(), defined.clone());
        Ok(Some(defined))
    }
}
