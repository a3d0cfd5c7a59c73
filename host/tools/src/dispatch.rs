//! The path of every call, whichever front end made it.

use std::sync::atomic::Ordering::Relaxed;

use playcrew_project::{Code, PRIVATE_FOLDER, ProjectPath, Result, content_hash, json, retrying};
use playcrew_studio::Actor;
use playcrew_studio::agent::Agent;
use playcrew_studio::rights::ToolCategory;
use playcrew_studio::roster::Roster;
use playcrew_studio::usage::Ledger;
use serde::{Deserialize, Serialize};
use serde_json::Value as Json;

use crate::call::Call;
use crate::draft::Draft;
use crate::tool::Body;
use crate::{Client, Reply, Tool, Workbench, all, arguments, find};

/// The stack that a thread needs to run tools. The deepest legal script takes 2 MiB of WebAssembly
/// stack, and the host's frames come on top of that.
pub const STACK_BYTES: usize = 16 << 20;
const REPLY_LOST: &str = "This call was carried out, and the program stopped before it could reply. Look at what it left; do not repeat it.";

#[derive(Serialize, Deserialize)]
struct Receipt {
    /// The hash of the tool's name and arguments.
    request: String,
    reply: Reply,
}

impl Workbench {
    /// Returns the whole reply. Before a model reads it, cut it with [`Reply::fitted`].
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
        let outcome = arguments::split(given, tool.schema()).and_then(|(own, common)| match common
            .request_key
        {
            Some(key) => call.run_once(&key, tool, own),
            None => call.run(tool, own),
        });
        if call.actor.origin != "user" || call.member.is_some() {
            let has_failed = outcome.as_ref().map_or(true, |reply| reply.is_error);
            // The work is done, so a count that cannot be kept must not turn it into a failure.
            _ = Ledger::count_call(&self.project, call.actor.name(), has_failed);
        }
        call.member.iter().for_each(|it| self.renew_presence(&it.id));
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
        // A batch authorises itself, together with its steps.
        if tool.name != "batch" {
            self.authorise(tool, &given, &[])?;
        }
        match &tool.body {
            // These tools read files that an editor may be saving, so they are retried until they
            // commit.
            Body::Plain(run)
                if [ToolCategory::Studio, ToolCategory::History].contains(&tool.category) =>
            {
                retrying(|| match run(self, all(), given.clone()) {
                    Err(error) if self.has_committed.load(Relaxed) => Ok(Err(error)),
                    outcome => outcome.map(Ok),
                })?
            }
            Body::Plain(run) => run(self, all(), given),
            Body::Edit(run) => Draft::commit(self, tool.name, |draft| run(draft, given.clone())),
        }
    }

    /// Runs the call unless this caller has already made it under this key.
    fn run_once(&self, key: &str, tool: &Tool, given: Json) -> Result<Reply> {
        let (name, request) = (
            content_hash(format!("{}\n{key}", self.actor.name())),
            content_hash(format!("{}{given}", tool.name)),
        );
        let path = ProjectPath::new(format!("{PRIVATE_FOLDER}/requests/{name}.json"))?;
        self.project.with_named_lock(&name[..2], || {
            if let Some(first) = self.project.view(|| self.project.read_text(&path))? {
                let first: Receipt = first.parse()?;
                let reused = Code::Conflict
                    .error("this `request_key` was used for another call")
                    .hint("use a new key for each new call");
                return if first.request == request { Ok(first.reply) } else { Err(reused) };
            }
            let receipt =
                |reply| json::to_value(Receipt { request: request.clone(), reply }).to_string();
            let call = Call {
                receipt: Some((path.clone(), receipt(Reply::text_only(REPLY_LOST)))),
                ..Call::new(self.bench, self.actor.clone(), self.member.clone(), self.client)
            };
            let reply = call.run(tool, given)?;
            let mut stored = receipt(reply.clone().fitted());
            if json::is_too_deep(stored.as_bytes()) {
                stored = receipt(Reply::text_only(&reply.summary));
            }
            self.bench.change_game(|writes| {
                writes.put(path, stored);
                Ok(reply)
            })
        })
    }
}
