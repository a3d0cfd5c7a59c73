//! The open scene's latest review, and the ways to mend what it found.

mod import;

use maud::{Markup, html};
use playcrew_project::Result;
use playcrew_results::{Config, FindingRecord};
use playcrew_scene::SceneFile;
use playcrew_studio::PlaytestId;
use playcrew_studio::playtests::Files;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::forms::{button, job, options, tool};
use super::parts::{ago, empty, heading, problem, reference};
use super::{Icon, Page};
use crate::jobs::{Job, Subject};
use crate::link::Link;

const REVIEW: &str = "level_review";
const FIX: &str = "level_fix";

/// The part of a fix's reply that no stored report has.
#[derive(Deserialize)]
struct Fixed {
    applied: bool,
    after: Option<PlaytestId>,
    diff: Option<String>,
    no_diff: Option<String>,
    mends: Vec<playcrew_results::Mend>,
}

pub fn draw(page: &Page) -> Result<Markup> {
    let bench = &page.panel.bench;
    let (is_godot, scene) = (bench.is_for_godot()?, bench.scene_path()?.to_string());
    let work = page.panel.jobs.latest_of(&[REVIEW, FIX]);
    let is_busy = work.as_ref().is_some_and(|it| it.is_running());
    let fixed = work.as_ref().and_then(|it| it.outcome()?.as_ref().ok()?.parse::<Fixed>().ok());
    let review = page.latest_playtest(|it| {
        it.config.policy.as_deref() == Some(Config::REVIEW)
            && (is_godot || it.scene == scene)
            && (!it.is_hypothetical() || fixed.as_ref().is_some_and(|own| own.after == Some(it.id)))
    })?;
    // Only starting Godot could tell whether a game has changed.
    let is_current = |it| {
        is_godot || page.panel.scene_cache.current(bench).is_ok_and(|own| own.was_played_in(it))
    };
    let is_outdated = review.as_ref().is_some_and(|it| !is_current(it));
    let can_fix =
        !is_busy && !is_outdated && review.as_ref().is_some_and(|it| !it.is_hypothetical());
    let findings = review
        .as_ref()
        .filter(|_| can_fix)
        .map(|it| page.findings_of(it.id))
        .transpose()?
        .unwrap_or_default();
    let chosen = findings.iter().find(|it| it.fingerprint.to_string() == page.here.get("fix"));
    Ok(html! {
        div.sheet.full {
            (heading("Review", html! {
                @if let Some(it) = &review { span.quiet { (reference(it.id)) " " (ago(&it.created_at)) } }
                @if !is_godot { (scene_picker(page, &scene)) (import::dialog()) }
                @if !is_busy {
                    (button(job(REVIEW), json!({}), if can_fix { "" } else { "primary" }, html! { (Icon::Play) (if review.is_some() { "Review again" } else { "Review" }) }))
                }
                @if findings.iter().any(|it| remedy(it).is_some()) { (fix_button(json!([]), "Fix all", is_godot)) }
            }))
            div.stack.tight.notices {
                @if let Some(error) = work.as_ref().and_then(|it| it.failure()) { (problem(error)) }
                @if is_outdated && !is_busy { p.notice { "The level has changed since this review." } }
                @if let Some((work, fixed)) = work.as_ref().zip(fixed).filter(|_| !is_outdated) { (outcome_of_fix(work, &fixed)) }
                @if let Some(it) = chosen { (preview(it, is_godot)) }
                (import::summary(page, &scene))
            }
            @match &review {
                Some(it) => iframe id={"report-" (it.id)} src=(Link::file(Files::of(it.id).page)) title="The review" sandbox="allow-scripts" data-can-fix[can_fix] {},
                None if is_busy => (empty(Icon::Play, "Bots are playing the level", "Its findings will show here.")),
                None if is_godot => (empty(Icon::Focus, "The game has not been reviewed", "Press Review. Bots will play it, and say what is wrong, where and why.")),
                None => (empty(Icon::Focus, "Drop a level here", "A .glb, .obj or .map file. Or press Review for the open scene. Bots will play it, and say what is wrong, where and why.")),
            }
        }
    })
}

fn scene_picker(page: &Page, open: &str) -> Markup {
    let scenes = page.project.search(SceneFile::SUFFIX);
    let name = |path: &String| {
        path.trim_start_matches("scenes/").trim_end_matches(SceneFile::SUFFIX).to_owned()
    };
    html! { @if scenes.iter().any(|it| it != open) {
        form.inline action=(tool("scene_load")) method="post" data-patch data-auto {
            select name="path" aria-label="Open scene" { (options(scenes.iter().map(|it| (it.clone(), name(it))).collect(), open)) }
        }
    } }
}

fn remedy(it: &FindingRecord) -> Option<&str> {
    Some(&it.diagnosis.as_ref()?.remedy.as_ref()?.summary)
}

/// A Godot game's files are written only once the person has seen the diff.
fn fix_button(findings: Json, label: &str, is_godot: bool) -> Markup {
    html! {
        form.inline action=(job(FIX)) method="post" data-given=(json!({"findings": findings})) data-then="/" {
            button.primary title=(if is_godot { "Bots prove the edits. The game stays as it is until you apply them." } else { "Bots prove the edits, which are then made as one undo step." }) { (label) }
        }
    }
}

fn preview(it: &FindingRecord, is_godot: bool) -> Markup {
    html! {
        section.notice.row.apart aria-label="The fix" {
            p.text.grow { b { (remedy(it).unwrap_or(&it.summary)) } " It shows in green. If bots cannot prove it, they try the next remedy." }
            a.button href="/" { "Cancel" }
            (fix_button(json!([it.fingerprint]), if is_godot { "Prove" } else { "Apply and prove" }, is_godot))
        }
    }
}

fn outcome_of_fix(work: &Job, it: &Fixed) -> Markup {
    let Subject::Tool(_, given) = &work.subject else { return html! {} };
    let reasons = it.mends.iter().filter_map(|it| Some((&it.summary, it.reason.as_ref()?)));
    html! {
        @if it.applied {
            @if it.diff.is_none() { p.notice.good { "The scene has these edits now. " a href="/activity?show=edits" { "Undo them in Activity" } "." } }
            @else { p.notice.good { "The game's scene file has these edits now." } }
        } @else if it.after.is_some() {
            section.notice.stack.tight aria-label="The change" {
                div.row.apart {
                    p.text.grow { "Bots proved these edits on a copy. The game is as it was. " (it.no_diff.as_deref().unwrap_or_default()) }
                    @if it.diff.is_some() {
                        form.inline action=(job(FIX)) method="post" data-given=(json!({"findings": given["findings"], "apply": true}))
                            data-confirm="Write this change to the game's scene file? Playcrew cannot undo it." { button.primary { "Apply to the game" } }
                    }
                }
                @if let Some(diff) = &it.diff { details { summary { "The diff" } pre { (diff) } } }
            }
        } @else {
            div.notice { p { "Nothing was edited." } @for (summary, why) in reasons { p.text.quiet { (summary) " Not mended: " (why) } } }
        }
    }
}
