//! Who is making a call.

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
