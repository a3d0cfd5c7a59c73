//! Who the caller is, and what only deciders or the human may do.

use playcrew_project::{Code, Result};

use crate::Studio;
use crate::agent::Agent;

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

    /// The member that a report is from. A decider may pass on another member's report.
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
