//! The result of a loop's run, as text and as checks.

use playcrew_project::Result;
use playcrew_results::{Config, Number, Trend};
use playcrew_studio::Studio;
use playcrew_studio::feedback::{Feedback, FeedbackStatus};
use playcrew_studio::loop_machine::Status;
use playcrew_studio::loops::{LoopStatus, StageRecord, StageStatus};
use playcrew_studio::playtests::{self, Files};

use super::indented;
use crate::compare::rows_table;
use crate::gate::Gate;

pub fn stages(status: &Status) -> impl Iterator<Item = &StageRecord> {
    status.iterations.iter().flatten().flat_map(|it| &it.stages)
}

/// With `is_copy` the text names no files, since the temporary copy is gone by the time it is read.
pub fn describe(studio: &Studio, status: &Status, is_copy: bool) -> Result<String> {
    let mut text = format!("\n{}\n", status.headline());
    if status.status.is_under_way() {
        text += "Run it again with --approve to go on.\n";
    }
    let mut shown = Vec::new();
    for (item, decision) in
        measured(studio, status).filter_map(|item| Some((item, studio.decision_on(item)?)))
    {
        let (effect, pair) =
            (&decision.effect, [decision.effect.playtest_before, decision.effect.playtest_after]);
        text += &format!("\n{} is {}: {}\n", item.id, item.status, item.summary);
        if shown.contains(&pair) {
            text += &format!("  {}\n", effect.describe());
            continue;
        }
        shown.push(pair);
        let rows = effect.metrics.iter().flatten().filter(|(name, row)| {
            row.verdict != Trend::Same || decision.targets.0.contains_key(*name)
        });
        text += &indented(&rows_table(rows), "  ");
        if let Some(rationale) = &effect.rationale {
            if rationale.confirmed {
                text += &format!("  On {} pairs of fresh runs.\n", rationale.paired_runs);
            }
            text.extend(rationale.caveats().map(|it| format!("  {it}\n")));
        }
        if is_copy {
            continue;
        }
        for (when, id) in
            ["before:", "after: "].into_iter().zip(pair).filter_map(|(when, id)| Some((when, id?)))
        {
            let runs = playtests::get(studio.project, id)?
                .filter(|it| !it.config.policy.as_deref().is_some_and(Config::is_a_search))
                .and_then(|it| it.config.runs)
                .map(|runs| format!(" ({runs} runs)"))
                .unwrap_or_default();
            text += &format!(
                "  Heatmap {when} {}{runs}\n",
                studio.project.root().join(Files::of(id).heatmap.as_str()).display()
            );
        }
    }
    let open: Vec<_> = studio.board.tasks.iter().filter(|task| task.status.is_due()).collect();
    if !open.is_empty() {
        text += "\nStill open:\n";
    }
    text.extend(open.iter().take(20).map(|task| format!("  {} {}\n", task.id, task.title)));
    Ok(text + if open.len() > 20 { "  and more, which `playcrew studio board` shows" } else { "" })
}

/// Adds a check for each of the loop's own stop rules.
pub fn check(studio: &Studio, status: &Status, gate: &mut Gate) -> Result<()> {
    let (stop, last) =
        (&studio.find_loop(&status.name)?.stop, status.iterations.iter().flatten().last());
    gate.add("the loop runs to its end", status.status == LoopStatus::Done, status.headline());
    for (name, target) in &stop.metric_targets.0 {
        let (figure, wanted) =
            (status.metrics.get(name), playcrew_results::Targets([(name.clone(), *target)].into()));
        let detail = format!("{name} is {}", Number::or_never(figure.map(Number)));
        gate.add(wanted.to_string(), target.shortfall(name, figure) == 0.0, detail);
    }
    if let Some(it) = last.and_then(|it| it.confirmation.as_ref()) {
        gate.add(
            "the targets hold on fresh seeds",
            it.miss.is_none(),
            it.miss.as_ref().unwrap_or(&it.summary),
        );
    }
    if stop.director_signoff {
        let signers = last.map(|it| it.signoffs.join(", ")).filter(|it| !it.is_empty());
        gate.add("a director signs off", signers.is_some(), signers.unwrap_or("nobody did".into()));
    }
    for item in measured(studio, status).filter(|it| it.status == FeedbackStatus::Regressed) {
        gate.add(format!("the fix for {} does no harm", item.id), false, &item.summary);
    }
    Ok(())
}

/// The checks that apply with or without `--check`.
pub fn gate(studio: &Studio, status: &Status) -> Gate {
    let note = |it: &Feedback| {
        let effect =
            studio.decision_on(it).map(|it| format!(" The fix measured {}.", it.effect.describe()));
        format!("{} is {}: {}.{}", it.id, it.status, it.summary, effect.unwrap_or_default())
    };
    let notes = measured(studio, status).map(note).collect();
    let mut gate = Gate { headline: status.headline(), notes, ..Gate::default() };
    for stage in stages(status).filter(|it| it.status == StageStatus::Failed) {
        gate.add(format!("the stage `{}` runs", stage.id), false, &stage.summary);
    }
    if let Some(item) = studio
        .find_loop(&status.name)
        .ok()
        .and_then(|it| studio.unmended(it))
        .filter(|_| status.status == LoopStatus::Done)
    {
        gate.add(
            "the loop mends something",
            false,
            format!("it verified no fix, and {} is {}: {}", item.id, item.status, item.summary),
        );
    }
    gate
}

fn measured<'a>(studio: &'a Studio, status: &'a Status) -> impl Iterator<Item = &'a Feedback> {
    let was_measured = |item: &&Feedback| {
        stages(status).flat_map(|it| &it.verified).any(|it| it.feedback == item.id)
    };
    studio.feedback.items.iter().filter(was_measured)
}
