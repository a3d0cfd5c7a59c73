//! Who is making a call.

use playcrew_project::{Code, Result};

use crate::Studio;
use crate::roster::Agent;

#[derive(Clone, Debug, PartialEq)]
pub struct Actor {
    /// Such as `user`, `mcp:cursor` or `agent:cirro`.
    pub origin: String,
    /// `None` stands for the human.
    pub member: Option<String>,
    /// The member who handed it this work, and whose rights bind it too.
    pub delegator: Option<String>,
}

impl Actor {
    pub fn human(origin: impl Into<String>) -> Self {
        Self { origin: origin.into(), member: None, delegator: None }
    }

    pub fn agent(id: &str) -> Self {
        Self { member: Some(id.into()), ..Self::human(format!("agent:{id}")) }
    }

    /// An MCP client. A name that ends in `/ID` claims to be that member.
    pub fn client(name: &str) -> Self {
        Self {
            member: name.rsplit_once('/').map(|(_, id)| id.into()),
            ..Self::human(format!("mcp:{name}"))
        }
    }

    /// What records call it.
    pub fn name(&self) -> &str {
        self.member.as_ref().unwrap_or(&self.origin)
    }
}

impl Studio<'_> {
    /// The calling member, or `None` for the human.
    pub fn caller(&self) -> Result<Option<&Agent>> {
        self.actor.member.as_ref().map(|id| self.roster.find(id)).transpose()
    }

    pub fn require_decider(&self, action: &str) -> Result<()> {
        match self.caller()? {
            Some(member) if !member.is_decider() => Err(Code::PermissionDenied
                .error(format!("{} may not {action}", member.id))
                .hint("that is for the human, or a member of direction or production")),
            _ => Ok(()),
        }
    }

    pub(crate) fn require_human(&self, action: &str) -> Result<()> {
        match &self.actor.member {
            Some(member) => Err(Code::PermissionDenied
                .error(format!("{member} may not {action}"))
                .hint("only the human does that")),
            None => Ok(()),
        }
    }

    /// Whom a report is from. A decider may pass on another's.
    pub(crate) fn reporter(&self, named: Option<&str>) -> Result<&Agent> {
        match named {
            Some(other) if self.caller()?.is_none_or(Agent::is_decider) => self.roster.find(other),
            _ => self.subject(named),
        }
    }

    /// The member that a call is about: the caller, or whoever the human names.
    pub fn subject(&self, named: Option<&str>) -> Result<&Agent> {
        let named = named.map(|name| self.roster.find(name)).transpose()?;
        match (self.caller()?, named) {
            (Some(caller), Some(other)) if caller.id != other.id => {
                Err(Code::PermissionDenied
                    .error(format!("{} may not act for {}", caller.id, other.id)))
            }
            (caller, named) => caller.or(named).ok_or_else(|| {
                Code::InvalidArguments
                    .error("this needs a member of the roster")
                    .hint("pass `as` or `agent`")
            }),
        }
    }
}
