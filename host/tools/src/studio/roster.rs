//! Tools for the team: who is on it, what they remember and what they are doing.

use playcrew_project::{Result, json, shorten};
use playcrew_studio::agent::{Agent, Profile};
use playcrew_studio::rights::{Reach, ToolCategory};
use playcrew_studio::roles::{Discipline, Role};
use playcrew_studio::usage::Spent;
use playcrew_studio::{Actor, Object};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::call::Call;
use crate::presence::PresenceStatus;
use crate::reply::Page;
use crate::tool::{AllTools, reads, writes};
use crate::{Reply, Tool, arguments, schema};

/// Leaves room in a reply for the list of tools.
const PROMPT_PAGE_BYTES: usize = 11_000;

pub fn tools() -> Vec<Tool> {
    vec![
        writes(
            "studio_agent_define",
            define,
            "Adds a member, or changes the given keys of one. For deciders.",
        )
        .control().for_deciders(),
        reads("studio_agent_list", list, "The members, with their presence, usage and open tasks."),
        Tool::using_tools(
            "studio_agent_brief",
            ToolCategory::Studio,
            Reach::ReadOnly,
            brief,
            "A member's system prompt and the tools that it may use. Give both to whoever plays that member.",
        ),
        writes(
            "studio_agent_remove",
            remove,
            "Removes a member and unassigns its open tasks. For deciders.",
        )
        .control().for_deciders()
        .destructive(),
        writes(
            "studio_team_template",
            team,
            "Adds a ready-made team. Members that exist already get only the `defaults`. For deciders.",
        )
        .control().for_deciders(),
        writes(
            "studio_memory",
            memory,
            "Keeps, forgets or lists a member's notes, which are part of its brief.",
        ),
        writes(
            "studio_usage_report",
            usage,
            "Adds the tokens of one model request to a member's usage.",
        ),
        writes(
            "studio_presence",
            presence,
            "Says what a member is doing now. It lapses after 5 minutes with no call by that member.",
        ),
    ]
}

fn define(call: &Call, profile: Profile) -> Result<Reply> {
    let agent = call.change(|studio| studio.define_agent(profile))?;
    Ok(Reply::new(format!("@{} is {}.", agent.id, agent.role.about().title), agent))
}

#[derive(Deserialize, JsonSchema)]
struct List {
    discipline: Option<Discipline>,
    role: Option<Role>,
    /// Gives every key of each profile.
    #[serde(default)]
    include_profiles: bool,
    #[serde(flatten)]
    page: Page,
}

fn list(call: &Call, List { discipline, role, include_profiles, page }: List) -> Result<Reply> {
    const SHORT: [&str; 11] = [
        "id",
        "name",
        "role",
        "discipline",
        "focus",
        "autonomy",
        "provider",
        "model",
        "reports_to",
        "color",
        "face",
    ];
    call.view(|studio| {
        let entry = |agent: &Agent| {
            let (profile, usage) = (json::to_value(agent), studio.ledger.agents.get(&agent.id));
            let mut entry = if include_profiles { profile } else { SHORT.into_iter().map(|key| (key, profile[key].clone())).collect() };
            let presence = call.bench.presence(&agent.id).into_json(usage.map(|it| &it.last_active));
            json::merge(&mut entry, json!({"presence": presence, "usage": usage, "open_tasks": studio.open_tasks(&agent.id)}));
            entry
        };
        let wanted = studio.roster.members().iter().filter(|it| discipline.is_none_or(|own| own == it.discipline) && role.is_none_or(|own| own == it.role));
        let agents = page.of("agents", wanted.map(entry), 1000, 1000);
        Ok(Reply::new(format!("Members: {}.", agents["total"]), agents))
    })
}

#[derive(Deserialize, JsonSchema)]
struct Brief {
    agent: String,
    /// Leaves out the tools that control loops and the roster.
    #[serde(default)]
    loop_member: bool,
    /// Where to go on in a long prompt: the last reply's `next_offset`.
    #[serde(default)]
    offset: usize,
}

fn brief(call: &Call, all: AllTools, Brief { agent, loop_member, offset }: Brief) -> Result<Reply> {
    call.view(|studio| {
        let agent = studio.roster.find(&agent)?;
        let tools = all.iter().filter(|tool| tool.is_offered_to(agent, loop_member))
            .map(|tool| json!({"name": tool.name, "category": tool.category, "access": agent.access(tool.category, tool.reach)}));
        let prompt = studio.system_prompt(agent);
        let start = prompt.floor_char_boundary(offset);
        let page = shorten(&prompt[start..], PROMPT_PAGE_BYTES);
        let next = Some(start + page.len()).filter(|next| *next < prompt.len());
        let mut brief = json!({"agent": agent.id, "actor": Actor::agent(&agent.id).origin, "model": agent.model_in_use(), "provider": agent.provider,
            "max_rounds": agent.max_rounds, "system_prompt": page, "tools": tools.collect::<Json>()});
        json::merge(&mut brief, json!({"next_offset": next}));
        let more = next.map(|next| format!(" The prompt goes on: pass `offset: {next}`.")).unwrap_or_default();
        Ok(Reply::new(format!("The brief of @{}.{more}", agent.id), brief).paged())
    })
}

#[derive(Deserialize, JsonSchema)]
struct Remove {
    agent: String,
}

fn remove(call: &Call, Remove { agent }: Remove) -> Result<Reply> {
    let id = call.change(|studio| studio.remove_agent(&agent))?;
    call.bench.set_presence(&id, PresenceStatus::Idle, "");
    Ok(Reply::text_only(format!("@{id} has left the team.")))
}

#[derive(Deserialize, JsonSchema)]
struct Team {
    /// starter_crew, indie_trio, aaa_strike_team, narrative_team, qa_squad, art_team or audio_team.
    template: String,
    /// Keys of `studio_agent_define` that every member gets, such as `provider`.
    #[serde(default)]
    defaults: Object,
}

fn team(call: &Call, Team { template, defaults }: Team) -> Result<Reply> {
    let mut defaults = Json::Object(defaults);
    arguments::check(&mut defaults, &schema::of::<Profile>(), "defaults")?;
    let members =
        call.change(|studio| studio.spawn_team(&template, arguments::typed(defaults)?))?;
    let agents: Json = members
        .iter()
        .map(|it| json!({"id": it.id, "name": it.name, "role": it.role, "focus": it.focus}))
        .collect();
    Ok(Reply::new(
        format!("{template} is on the roster: {} members.", members.len()),
        json!({"template": template, "agents": agents}),
    ))
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum MemoryAction {
    Note,
    Forget,
    List,
}

#[derive(Deserialize, JsonSchema)]
struct Memory {
    action: MemoryAction,
    /// The note, of at most 500 bytes. Past 50 notes the oldest goes.
    #[serde(default)]
    text: String,
    /// For `forget`, in place of `text`. From 1.
    number: Option<usize>,
    /// Default: the caller.
    agent: Option<String>,
}

fn memory(call: &Call, Memory { action, text, number, agent }: Memory) -> Result<Reply> {
    let agent = match action {
        MemoryAction::Note => call.change(|studio| studio.remember(agent.as_deref(), text)),
        MemoryAction::Forget => {
            call.change(|studio| studio.forget(agent.as_deref(), number, &text))
        }
        MemoryAction::List => call.view(|studio| studio.subject(agent.as_deref()).cloned()),
    }?;
    let reply = Reply::new(
        format!("Notes of @{}: {}.", agent.id, agent.memory.len()),
        json!({"agent": agent.id, "memory": agent.memory}),
    );
    Ok(reply.rest_by("`studio_agent_brief` has every note"))
}

#[derive(Deserialize, JsonSchema)]
struct UsageReport {
    /// Default: the caller.
    agent: Option<String>,
    #[serde(flatten)]
    spent: Spent,
}

fn usage(call: &Call, UsageReport { agent, spent }: UsageReport) -> Result<Reply> {
    let usage = call.change(|studio| studio.report_usage(agent.as_deref(), &spent))?;
    Ok(Reply::new(format!("{} tokens and ${} so far.", usage.tokens(), usage.cost_usd), usage))
}

#[derive(Deserialize, JsonSchema)]
struct SetPresence {
    status: PresenceStatus,
    #[serde(default)]
    activity: String,
    /// Default: the caller.
    agent: Option<String>,
}

fn presence(call: &Call, SetPresence { status, activity, agent }: SetPresence) -> Result<Reply> {
    call.view(|studio| {
        let id = &studio.subject(agent.as_deref())?.id;
        call.bench.set_presence(id, status, &activity);
        let presence = call
            .bench
            .presence(id)
            .into_json(studio.ledger.agents.get(id).map(|it| &it.last_active));
        Ok(Reply::new(
            format!("@{id} is {}.", presence["status"].as_str().unwrap_or_default()),
            json!({"agent": id, "presence": presence}),
        ))
    })
}
