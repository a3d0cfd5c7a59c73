//! Whether a member may make a call, and what the human is asked when that is up to them.

use indexmap::IndexMap;
use playcrew_project::{Code, Result, shorten};
use playcrew_scene::{EntityRef, Scene};
use playcrew_studio::agent::Agent;
use playcrew_studio::rights::{Access, Reach};
use playcrew_studio::roster::Roster;
use serde::Deserialize;
use serde_json::Value as Json;

use crate::Tool;
use crate::approval::{Answer, Approval, SummaryLine};
use crate::call::Call;
use crate::draft::Draft;
use crate::tool::Body;
use crate::workbench::locked;

/// The arguments that say what a call is about, if it names no entity.
const SUBJECTS: [&str; 5] = ["path", "name", "agent", "prefab", "out"];

/// A tool, and its arguments.
pub(crate) type Step<'a> = (&'a Tool, &'a Json);

/// What a step is about, by the names that the scene has for it.
fn targets((tool, given): Step, scene: Option<&Scene>) -> Vec<String> {
    let named =
        [&given["entity"]].into_iter().chain(given["entities"].as_array().into_iter().flatten());
    let describe = |reference: EntityRef| {
        let Some((scene, entity)) = scene.and_then(|it| Some((it, it.resolve(&reference).ok()?)))
        else {
            return shorten(&reference.to_string(), 60).to_owned();
        };
        let name = shorten(&entity.name, 60);
        match scene.subtree(entity.id).count() - 1 {
            below @ 1.. if tool.name == "entity_delete" => format!("{name} with {below} under it"),
            _ => name.to_owned(),
        }
    };
    let entities =
        Vec::from_iter(named.filter_map(|it| EntityRef::deserialize(it).ok()).map(describe));
    let subject =
        SUBJECTS.iter().find_map(|key| given[key].as_str()).filter(|_| entities.is_empty());
    entities.into_iter().chain(subject.map(|it| shorten(it, 60).to_owned())).collect()
}

impl Call<'_> {
    /// `steps` is empty unless the tool is `batch`. An approval holds only if nothing that it
    /// showed has changed since.
    pub fn authorise(&self, tool: &Tool, given: &Json, steps: &[Step]) -> Result<()> {
        let Some(member) = &self.member else { return Ok(()) };
        let tools = Vec::from_iter([tool].into_iter().chain(steps.iter().map(|it| it.0)));
        let Some(asked) = self.tool_to_ask_for(member, &tools)? else { return Ok(()) };
        let current_request =
            || (self.approval(member, tool, given, steps), self.bench.shared_scene().ok());
        let (before, declined) = (current_request(), |why: &str| {
            Code::PermissionDenied.error(format!("`{}` was declined: {why}", asked.name))
        });
        match self.client.ask(&before.0) {
            Answer::Allow => {}
            _ if self.client.is_cancelled() => return Err(Code::Cancelled.error("the call was cancelled")),
            Answer::Decline => return Err(declined(Answer::DECLINED).hint("do not try it again; say what you needed")),
            Answer::Unasked => return Err(declined(&format!("{} needs the human's approval, and there is no way to ask", member.id))
                .hint(format!("use a client that supports elicitation, give `call` or `studio run` --yes, or have the human allow `{}` tools", asked.category))),
        }
        self.tool_to_ask_for(&Roster::current(self.project, member)?, &tools)?;
        if current_request() != before {
            return Err(Code::Conflict
                .error(format!(
                    "`{}` was not run, since the scene changed while it waited for approval",
                    tool.name
                ))
                .hint("look at the open scene, and ask again if the call still fits"));
        }
        Ok(())
    }

    /// The first of the tools that needs the human's approval. Fails if any is off for the member.
    fn tool_to_ask_for<'t>(&self, member: &Agent, tools: &[&'t Tool]) -> Result<Option<&'t Tool>> {
        let delegator = self.actor.delegator.as_ref();
        let delegator = delegator
            .map(|id| self.project.view(|| Roster::load(self.project)?.find(id).cloned()))
            .transpose()?;
        let with = |access| {
            [member].into_iter().chain(&delegator).find_map(|bound| {
                let tool = tools.iter().find(|it| bound.access(it.category, it.reach) == access);
                tool.map(|tool| (*tool, bound))
            })
        };
        if let Some((tool, bound)) = with(Access::Off) {
            let error =
                Code::PermissionDenied.error(format!("`{}` is off for {}", tool.name, bound.id));
            return Err(error.hint(format!(
                "hand the work to a member who may, or ask the human to allow `{}` tools",
                tool.category
            )));
        }
        Ok(with(Access::Ask).map(|it| it.0))
    }

    fn approval(&self, member: &Agent, tool: &Tool, given: &Json, steps: &[Step]) -> Approval {
        let alone = [(tool, given)];
        let steps = if steps.is_empty() { &alone[..] } else { steps };
        let is_destructive = |step: &Step| step.0.reach == Reach::Destructive;
        let last_destructive = steps.iter().rposition(is_destructive).unwrap_or(0);
        let mut lines = IndexMap::new();
        Draft::dry_run(self, |draft| {
            for (place, step @ (tool, given)) in steps.iter().enumerate() {
                let line = lines.entry(tool.name).or_insert_with(|| SummaryLine {
                    tool: tool.name,
                    is_destructive: is_destructive(step),
                    steps: 0,
                    targets: Vec::new(),
                });
                line.steps += 1;
                line.targets.extend(targets(*step, draft.editor().ok().map(|it| it.scene())));
                // An earlier step may rename what a later one deletes, or put more under it.
                if let (Body::Edit(run), true) = (&tool.body, place < last_destructive)
                    && run(draft, (*given).clone()).is_err()
                {
                    draft.start_over();
                }
            }
        });
        let mut summary = Vec::from_iter(lines.into_values());
        summary.sort_by_key(|it| !it.is_destructive);
        Approval {
            member: member.id.clone(),
            tool: tool.name,
            arguments: given.clone(),
            scene: self.bench.scene_path().ok(),
            is_in_play: locked(&self.live_game()).world().is_some(),
            summary,
        }
    }
}
