//! The path of every call, whichever front end made it.

use std::sync::atomic::Ordering::Relaxed;

use playcrew_project::{Code, PRIVATE_FOLDER, ProjectPath, Result, content_hash, json, retrying};
use playcrew_studio::Actor;
use playcrew_studio::rights::ToolCategory;
use playcrew_studio::roster::{Agent, Roster};
use playcrew_studio::usage::Ledger;
use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use crate::bench::Call;
use crate::engine::Draft;
use crate::tool::Body;
use crate::{Client, Reply, Tool, Workbench, arguments, find, reply};

pub const MAX_ARGUMENT_BYTES: usize = 4 << 20;
/// The stack that a thread needs to run tools. The deepest legal script takes 2 MiB of WebAssembly
/// stack, and the host's frames come on top of that.
pub const STACK_BYTES: usize = 16 << 20;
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
        let bench = self.pinned();
        let call = Call::new(&bench, actor, member, client);
        let outcome = tool.accept(given).and_then(|(own, common)| match common.request_key {
            Some(key) => call.once(&key, tool, own),
            None => call.run(tool, own),
        });
        if call.actor.origin != "user" || call.member.is_some() {
            let has_failed = outcome.as_ref().map_or(true, |reply| reply.is_error);
            // The work is done, so a count that cannot be kept must not turn it into a failure.
            _ = Ledger::count_call(&self.project, call.actor.name(), has_failed);
        }
        let warnings = self.project.take_warnings();
        outcome.map(|mut reply| {
            reply.summary.extend(warnings.iter().map(|it| format!(" Warning: {it}.")));
            reply
        })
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
            self.authorise(tool, &given, &[])?;
        }
        match &tool.body {
            // These read the studio or the history, which an editor may save meanwhile.
            Body::Plain(run)
                if [ToolCategory::Studio, ToolCategory::History].contains(&tool.category) =>
            {
                retrying(|| match run(self, given.clone()) {
                    Err(error) if self.has_committed.load(Relaxed) => Ok(Err(error)),
                    outcome => outcome.map(Ok),
                })?
            }
            Body::Plain(run) => run(self, given),
            Body::Edit(run) => Draft::commit(self, tool.name, |draft| run(draft, given.clone())),
        }
    }

    /// Runs the call unless this caller has already made it under this key.
    fn once(&self, key: &str, tool: &Tool, given: Json) -> Result<Reply> {
        let (name, request) = (
            content_hash(format!("{}\n{key}", self.actor.name())),
            content_hash(format!("{}{given}", tool.name)),
        );
        let path = ProjectPath::new(format!("{PRIVATE_FOLDER}/requests/{name}.json"))?;
        self.project.with_named_lock(&name[..2], || {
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
                ..Call::new(self.bench, self.actor.clone(), self.member.clone(), self.client)
            };
            let reply = call.run(tool, given)?;
            let mut kept = receipt(reply.clone().fitted());
            if json::is_too_deep(kept.as_bytes()) {
                kept = receipt(Reply::text_only(&reply.summary));
            }
            self.bench.change_game(|writes| {
                writes.put(path, kept);
                Ok(reply)
            })
        })
    }
}
