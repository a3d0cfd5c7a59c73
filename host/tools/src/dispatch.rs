//! The path of every call, whichever front end made it.

use playcrew_project::{Code, PRIVATE_FOLDER, ProjectPath, Result, content_hash, json};
use playcrew_studio::Actor;
use playcrew_studio::rights::Access;
use playcrew_studio::roster::{Agent, Roster};
use playcrew_studio::usage::Ledger;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use crate::bench::{Answer, Approval, Call};
use crate::engine::Draft;
use crate::tool::Body;
use crate::{Client, Reply, Tool, Workbench, arguments, find, reply};

pub const MAX_ARGUMENT_BYTES: usize = 4 << 20;
const REPLY_LOST: &str = "This call was carried out, and the program stopped before it could reply. Look at what it left; do not repeat it.";

/// The arguments that every tool takes.
#[derive(Deserialize)]
pub(crate) struct Common {
    #[serde(rename = "as")]
    pub member: Option<String>,
    pub request_key: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Answered {
    /// The hash of the call.
    request: String,
    reply: Reply,
}

pub fn check_size(arguments: &Json) -> Result<()> {
    if reply::size(arguments) > MAX_ARGUMENT_BYTES {
        return Err(Code::TooLarge
            .error("a call's arguments are at most 4 MiB")
            .hint("split the work into several calls"));
    }
    Ok(())
}

impl Tool {
    /// Splits checked arguments into the tool's own and the common ones.
    pub(crate) fn accept(&self, mut given: Json) -> Result<(Json, Common)> {
        check_size(&given)?;
        if given.is_null() {
            given = json!({});
        }
        let Json::Object(keys) = &mut given else {
            return Err(Code::InvalidArguments.error("the arguments must be a JSON object"));
        };
        // Gemini CLI adds this one.
        keys.retain(|key, value| key != "wait_for_previous" && !value.is_null());
        arguments::check(&mut given, self.schema(), "")?;
        let mut take = |key: &str| given.as_object_mut().and_then(|keys| keys.shift_remove(key));
        let common =
            arguments::typed(json!({"as": take("as"), "request_key": take("request_key")}))?;
        Ok((given, common))
    }
}

impl Workbench {
    /// The reply is whole. One that a model will read is to be [fitted](Reply::fitted).
    pub fn call(
        &self,
        actor: &Actor,
        name: &str,
        given: Json,
        client: &dyn Client,
    ) -> Result<Reply> {
        let tool = find(name)?;
        let claim = given["as"].as_str().filter(|claim| !claim.is_empty());
        let (actor, member) = self.identify(actor, claim)?;
        let call =
            Call { bench: self, project: &self.project, actor, member, client, receipt: None };
        let outcome = tool.accept(given).and_then(|(own, common)| match common.request_key {
            Some(key) => call.once(&key, tool, own),
            None => call.run(tool, own),
        });
        if call.actor.origin != "user" || call.member.is_some() {
            let has_failed = outcome.as_ref().map_or(true, |reply| reply.is_error);
            // The work is done, so a count that cannot be kept must not turn it into a failure.
            _ = Ledger::count_call(&self.project, call.actor.name(), has_failed);
        }
        outcome
    }

    /// Who is really calling, given what the connection and the `as` argument claim.
    pub fn identify(&self, actor: &Actor, claim: Option<&str>) -> Result<(Actor, Option<Agent>)> {
        let Some(name) = actor.member.as_deref().or(claim) else {
            return Ok((actor.clone(), None));
        };
        let roster = self.project.view(|| Roster::load(&self.project))?;
        let member = roster.find(name)?;
        if let Some(other) =
            claim.map(|claim| roster.find(claim)).transpose()?.filter(|other| other.id != member.id)
        {
            return Err(Code::PermissionDenied
                .error(format!("{} may not act as {}", member.id, other.id))
                .hint("leave out `as`"));
        }
        let origin = if actor.member.is_some() {
            actor.origin.clone()
        } else {
            format!("{}/{}", actor.origin, member.id)
        };
        Ok((
            Actor { origin, member: Some(member.id.clone()), ..actor.clone() },
            Some(member.clone()),
        ))
    }
}

impl Call<'_> {
    fn run(&self, tool: &Tool, given: Json) -> Result<Reply> {
        // A batch asks once, for itself and its steps together.
        if tool.name != "batch" {
            self.authorise(&[tool], &given)?;
        }
        match &tool.body {
            Body::Plain(run) => run(self, given),
            Body::Edit(run) => Draft::commit(self, tool.name, |draft| run(draft, given.clone())),
        }
    }

    pub fn authorise(&self, tools: &[&Tool], given: &Json) -> Result<()> {
        let Some(member) = &self.member else { return Ok(()) };
        let delegator = self.actor.delegator.as_ref();
        let delegator = delegator
            .map(|id| self.project.view(|| Roster::load(self.project)?.find(id).cloned()))
            .transpose()?;
        let with = |access| {
            [member].into_iter().chain(&delegator).find_map(|bound| {
                let tool = tools.iter().find(|it| bound.access(it.category, it.reach) == access);
                tool.map(|tool| (tool, bound))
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
        let Some((tool, _)) = with(Access::Ask) else { return Ok(()) };
        let declined =
            |why| Code::PermissionDenied.error(format!("`{}` was declined: {why}", tool.name));
        let approval =
            Approval { member: member.id.clone(), tool: tools[0].name, arguments: given.clone() };
        match self.client.ask(&approval) {
            Answer::Allow => Ok(()),
            _ if self.client.is_cancelled() => Err(Code::Cancelled.error("the call was cancelled")),
            Answer::Decline => Err(declined("the human said no".into()).hint("do not try it again; say what you needed")),
            Answer::Unasked => Err(declined(format!("{} needs the human's approval, and there is no way to ask", member.id))
                .hint(format!("use a client that supports elicitation, give `call` or `studio run` --yes, or have the human allow `{}` tools", tool.category))),
        }
    }

    /// Runs the call unless this caller has already made it under this key.
    fn once(&self, key: &str, tool: &Tool, given: Json) -> Result<Reply> {
        let (name, request) = (
            content_hash(format!("{}\n{key}", self.actor.name())),
            content_hash(format!("{}{given}", tool.name)),
        );
        let path = ProjectPath::new(format!("{PRIVATE_FOLDER}/requests/{name}.json"))?;
        self.project.alone(&name[..2], || {
            if let Some(first) = self.project.view(|| self.project.read_text(&path))? {
                let first: Answered = first.parse()?;
                let reused = Code::Conflict
                    .error("this `request_key` was used for another call")
                    .hint("use a new key for each new call");
                return if first.request == request { Ok(first.reply) } else { Err(reused) };
            }
            let receipt =
                |reply| json::to_value(Answered { request: request.clone(), reply }).to_string();
            let call = Call {
                receipt: Some((path.clone(), receipt(Reply::text_only(REPLY_LOST)))),
                actor: self.actor.clone(),
                member: self.member.clone(),
                ..*self
            };
            let reply = call.run(tool, given)?;
            let kept = receipt(reply.clone().fitted());
            self.bench.change_game(|writes| {
                writes.put(path, kept);
                Ok(reply)
            })
        })
    }
}
