//! The studio's records as tables, or as JSON.

use playcrew_project::{Result, json};
use playcrew_studio::agent::Agent;
use playcrew_studio::board::Task;
use playcrew_studio::feedback::Feedback;
use playcrew_studio::loop_machine::templates;
use playcrew_studio::loops::Loop;
use playcrew_studio::{Actor, Studio, playtests};
use serde_json::{Value as Json, json};

use crate::common::{Common, Exit};
use crate::terminal::table;

const MAX_CELL_CHARACTERS: usize = 70;

type View = Result<(Json, String)>;

pub fn show(common: &Common, view: fn(&Studio) -> View) -> Result<Exit> {
    let bench = common.open()?;
    if !["studio", "agents"].iter().any(|folder| bench.project.exists(folder)) {
        bench.scene_path()?;
    }
    let (value, text) = Studio::view(&bench.project, &Actor::human("user"), view)?;
    common.show(value, || text);
    Ok(Exit::Done)
}

/// Shortens a text to one line for a table.
fn cell(text: &str) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    line.char_indices()
        .nth(MAX_CELL_CHARACTERS)
        .map_or(line.clone(), |(end, _)| format!("{}…", &line[..end]))
}

fn listing<const N: usize>(
    if_empty: &str,
    heading: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
) -> String {
    let rows: Vec<_> = rows.collect();
    if rows.is_empty() { if_empty.into() } else { table(heading, rows) }
}

fn counts<T: Ord + std::fmt::Display>(statuses: impl Iterator<Item = T>) -> Vec<(String, usize)> {
    let mut all: Vec<_> = statuses.collect();
    all.sort();
    all.chunk_by(T::eq).map(|same| (same[0].to_string(), same.len())).collect()
}

pub fn status(studio: &Studio) -> View {
    let (board, feedback) = (
        counts(studio.board.tasks.iter().map(|it| it.status)),
        counts(studio.feedback.items.iter().map(|it| it.status)),
    );
    let latest = studio
        .ledger
        .latest_playtest
        .map(|id| playtests::get(studio.project, id))
        .transpose()?
        .flatten();
    let (usage, loops) = (
        studio.ledger.total(),
        studio.loops.values().map(|it| studio.loop_status(it, false)).collect::<Vec<_>>(),
    );
    let or_none = |parts: Vec<String>, between: &str| {
        if parts.is_empty() { "none".into() } else { parts.join(between) }
    };
    let describe_counts = |counts: &[(String, usize)]| {
        or_none(counts.iter().map(|(status, count)| format!("{count} {status}")).collect(), ", ")
    };
    let rows = [
        ("Members", studio.roster.members().len().to_string()),
        ("Tasks", describe_counts(&board)),
        ("Feedback", describe_counts(&feedback)),
        ("Loops", or_none(loops.iter().map(|it| it.headline()).collect(), "\n")),
        (
            "Last playtest",
            latest.as_ref().map_or("none".into(), |it| format!("{}, {}", it.id, it.summary)),
        ),
        (
            "Usage",
            format!(
                "{} tool calls, {} tokens, ${}",
                usage.tool_calls,
                usage.tokens(),
                usage.cost_usd
            ),
        ),
    ];
    let text =
        table(["Project", &studio.project.name()], rows.map(|(name, value)| [name.into(), value]));
    let value = json!({"project": studio.project.name(), "members": studio.roster.members().len(), "board": Json::from_iter(board),
        "feedback": Json::from_iter(feedback), "loops": loops, "latest_playtest": latest, "usage": usage});
    Ok((value, text))
}

pub fn agents(studio: &Studio) -> View {
    let row = |it: &Agent| {
        [
            it.id.clone(),
            it.role.to_string(),
            it.autonomy.to_string(),
            it.provider.clone(),
            studio.open_tasks(&it.id).to_string(),
            cell(&it.focus),
        ]
    };
    let members = studio.roster.members();
    Ok((
        json!({"agents": members}),
        listing(
            "The roster is empty.",
            ["Id", "Role", "Autonomy", "Provider", "Tasks", "Focus"],
            members.iter().map(row),
        ),
    ))
}

pub fn board(studio: &Studio) -> View {
    let mut tasks: Vec<_> = studio.board.tasks.iter().collect();
    tasks.sort_by_key(|it| (it.status, std::cmp::Reverse(it.priority), it.id));
    let row = |it: &Task| {
        [
            it.id.to_string(),
            it.status.to_string(),
            it.priority.to_string(),
            it.assignee.clone(),
            cell(&it.title),
        ]
    };
    Ok((
        json!({"tasks": studio.board.tasks}),
        listing(
            "There are no tasks.",
            ["Id", "Status", "Priority", "Assignee", "Title"],
            tasks.into_iter().map(row),
        ),
    ))
}

pub fn feedback(studio: &Studio) -> View {
    let items = || studio.feedback.items.iter().rev();
    let row = |it: &Feedback| {
        let ruling = studio.decision_on(it).map(|it| {
            format!(
                "\n  {} by {}: {}\n  effect: {}",
                it.verdict,
                it.by,
                cell(&it.rationale),
                it.effect.describe()
            )
        });
        [
            it.id.to_string(),
            it.status.to_string(),
            it.severity.to_string(),
            it.category.to_string(),
            cell(&it.summary) + &ruling.unwrap_or_default(),
        ]
    };
    let entry = |it: &Feedback| {
        let mut entry = json::to_value(it);
        json::merge(&mut entry, json!({"verdict": studio.decision_on(it)}));
        entry
    };
    let text = listing(
        "There is no feedback.",
        ["Id", "Status", "Severity", "Category", "Summary"],
        items().map(row),
    );
    Ok((json!({"feedback": items().map(entry).collect::<Json>()}), text))
}

pub fn loops(studio: &Studio) -> View {
    let statuses: Vec<_> =
        studio.loops.values().map(|it: &Loop| studio.loop_status(it, false)).collect();
    let rows = statuses.iter().map(|it| {
        let place = if it.status.is_under_way() {
            format!("at {}", it.stage)
        } else {
            cell(&it.stop_reason)
        };
        [
            it.name.clone(),
            it.status.to_string(),
            format!("{} of {}", it.iteration, it.max_iterations),
            place,
        ]
    });
    let describe = |name: String| {
        [
            name.clone(),
            templates::describe(studio.project, &name)
                .unwrap_or_else(|error| format!("broken: {}", error.message)),
        ]
    };
    let templates: Vec<_> = templates::names(studio.project)?.into_iter().map(describe).collect();
    let listed: Json = templates
        .iter()
        .map(|[name, description]| json!({"name": name, "description": description}))
        .collect();
    let text = listing("No loop is defined.", ["Loop", "Status", "Iteration", "Note"], rows);
    Ok((
        json!({"loops": statuses, "templates": listed}),
        format!("{text}\n\n{}", table(["Template", "Description"], templates)),
    ))
}
