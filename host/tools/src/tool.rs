//! What a tool is.

use std::sync::OnceLock;

use playcrew_project::{Error, Result};
use playcrew_studio::agent::Agent;
use playcrew_studio::rights::{Access, Reach, ToolCategory};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};

use crate::call::Call;
use crate::draft::Draft;
use crate::reply::Reply;
use crate::{arguments, schema};

/// The registry, which is passed to the few tools that list or call other tools.
pub(crate) type AllTools = &'static [Tool];
type Plain = Box<dyn Fn(&Call, AllTools, Json) -> Result<Reply> + Send + Sync>;
pub(crate) type Edit = Box<dyn Fn(&mut Draft, Json) -> Result<Reply> + Send + Sync>;

pub(crate) enum Body {
    Plain(Plain),
    /// One undoable step, or part of a `batch`.
    Edit(Edit),
}

pub struct Tool {
    pub name: &'static str,
    pub description: &'static str,
    pub category: ToolCategory,
    pub reach: Reach,
    /// Loop and roster control, which a member's brief leaves out inside a loop.
    pub is_control: bool,
    /// The studio refuses it to any other member.
    is_for_deciders: bool,
    pub(crate) body: Body,
    own_schema: fn() -> Json,
    parse: fn(Json) -> Result<()>,
    schema: OnceLock<Json>,
}

impl Tool {
    fn with<A: DeserializeOwned + JsonSchema>(
        name: &'static str,
        category: ToolCategory,
        reach: Reach,
        description: &'static str,
        body: Body,
    ) -> Self {
        Self {
            name,
            description,
            category,
            reach,
            is_control: false,
            is_for_deciders: false,
            body,
            own_schema: schema::of::<A>,
            parse: |given| arguments::typed::<A>(given).map(drop),
            schema: OnceLock::new(),
        }
    }

    pub(crate) fn new<A: DeserializeOwned + JsonSchema + 'static>(
        name: &'static str,
        category: ToolCategory,
        reach: Reach,
        run: fn(&Call, A) -> Result<Reply>,
        description: &'static str,
    ) -> Self {
        Self::with::<A>(
            name,
            category,
            reach,
            description,
            Body::Plain(Box::new(move |call, _, given| run(call, arguments::typed(given)?))),
        )
    }

    /// As [`new`](Self::new), for a tool that needs the list of all tools.
    pub(crate) fn using_tools<A: DeserializeOwned + JsonSchema + 'static>(
        name: &'static str,
        category: ToolCategory,
        reach: Reach,
        run: fn(&Call, AllTools, A) -> Result<Reply>,
        description: &'static str,
    ) -> Self {
        let run = move |call: &Call, tools, given| run(call, tools, arguments::typed(given)?);
        Self::with::<A>(name, category, reach, description, Body::Plain(Box::new(run)))
    }

    pub(crate) fn edit<A: DeserializeOwned + JsonSchema + 'static>(
        name: &'static str,
        category: ToolCategory,
        run: fn(&mut Draft, A) -> Result<Reply>,
        description: &'static str,
    ) -> Self {
        let body = Body::Edit(Box::new(move |draft, given| run(draft, arguments::typed(given)?)));
        Self::with::<A>(name, category, Reach::Mutating, description, body)
    }

    pub(crate) fn destructive(self) -> Self {
        Self { reach: Reach::Destructive, ..self }
    }

    pub(crate) fn control(self) -> Self {
        Self { is_control: true, ..self }
    }

    pub(crate) fn for_deciders(self) -> Self {
        Self { is_for_deciders: true, ..self }
    }

    pub fn access_of(&self, member: &Agent) -> Access {
        match self.is_for_deciders && !member.is_decider() {
            true => Access::Off,
            false => member.access(self.category, self.reach),
        }
    }

    /// Inside a loop, a member is not offered the tools that control loops and the roster.
    pub(crate) fn is_offered_to(&self, member: &Agent, is_in_a_loop: bool) -> bool {
        !(is_in_a_loop && self.is_control) && self.access_of(member) != Access::Off
    }

    /// Its own arguments, and those that every tool takes.
    pub fn schema(&self) -> &Json {
        self.schema.get_or_init(|| {
            let mut schema = (self.own_schema)();
            schema["properties"]["as"] = json!({"type": "string", "description": "The member to act as."});
            if self.reach != Reach::ReadOnly {
                schema["properties"]["request_key"] = json!({"type": "string", "description": "Repeating a key returns the first result and does nothing."});
            }
            schema
        })
    }

    /// Fails if a call would be refused for the names or types of its arguments.
    pub fn check(&self, given: Json) -> Result<()> {
        (self.parse)(arguments::split(given, self.schema())?.0)
    }

    pub fn title(&self) -> String {
        self.name[..1].to_uppercase() + &self.name[1..].replace('_', " ")
    }

    /// As MCP lists it.
    pub fn listing(&self) -> Json {
        let is_read_only = self.reach == Reach::ReadOnly;
        json!({
            "name": self.name,
            "description": self.description,
            "inputSchema": self.schema(),
            "annotations": {
                "title": self.title(),
                "readOnlyHint": is_read_only,
                "destructiveHint": self.reach == Reach::Destructive,
                "idempotentHint": is_read_only,
                "openWorldHint": self.reach == Reach::OpenWorld,
            },
            "_meta": {"skywalker/category": self.category},
        })
    }
}

pub(crate) fn find_in(tools: AllTools, name: &str) -> Result<&'static Tool> {
    let found = tools.iter().find(|tool| tool.name == name);
    found.ok_or_else(|| Error::unknown("tool", name, tools.iter().map(|tool| tool.name)))
}

/// A studio tool that changes nothing.
pub(crate) fn reads<A: DeserializeOwned + JsonSchema + 'static>(
    name: &'static str,
    run: fn(&Call, A) -> Result<Reply>,
    description: &'static str,
) -> Tool {
    Tool::new(name, ToolCategory::Studio, Reach::ReadOnly, run, description)
}

/// A studio tool that changes its records.
pub(crate) fn writes<A: DeserializeOwned + JsonSchema + 'static>(
    name: &'static str,
    run: fn(&Call, A) -> Result<Reply>,
    description: &'static str,
) -> Tool {
    Tool::new(name, ToolCategory::Studio, Reach::Mutating, run, description)
}
