//! The viewport, the scene's entities, and one entity's params.

use maud::{Markup, html};
use playcrew_project::Result;
use playcrew_scene::{Entity, Value};
use playcrew_sim::Script;
use serde_json::json;

use super::forms::tool;
use super::parts::{empty, heading, problem, tab, words};
use super::{Icon, Page};
use crate::scene_cache::LoadedScene;

const DEEPEST_INDENT: usize = 4;

pub fn draw(page: &Page) -> Result<Markup> {
    if page.panel.bench.is_for_godot()? {
        let advice = "Edit its scenes in Godot. Review shows the level as bots play it.";
        return Ok(
            html! { div.sheet { (heading("Scene", html! {})) (empty(Icon::Cube, "This project plays a Godot game", advice)) } },
        );
    }
    let (loaded, here) = (page.panel.scene_cache.current(&page.panel.bench)?, page.here);
    let (scene, wanted) = (&loaded.file.scene, here.get("find").trim().to_lowercase());
    let chosen = here.parsed("entity").and_then(|id| scene.get(id));
    let is_wanted = |it: &&Entity| {
        it.tags.iter().chain([&it.name]).any(|text| text.to_lowercase().contains(&wanted))
    };
    let entities = Vec::from_iter(scene.iter().filter(is_wanted));
    let (shown, pager) = page.paged(&entities, "page", 100);
    let picked = chosen.map(|it| it.id);
    Ok(html! {
        div.sheet.full {
            (heading("Scene", html! { span.quiet { (loaded.file.path) ", as play starts it" } }))
            div { @if let Err(error) = &loaded.level { (problem(error)) } }
            div.stage {
                div.viewport id={"viewport-" (loaded.file.path)} tabindex="0" role="application"
                    aria-label="Viewport. Arrows orbit, Shift and arrows pan, plus and minus zoom, and F frames."
                    data-stamp=(loaded.stamp) data-entity=[picked] data-whole=(json!(loaded.camera(None))) data-framed=(json!(loaded.camera(picked))) {
                    div.picture data-own {}
                    p.legend { "Drag to orbit · Shift-drag to pan · Scroll to zoom · Click to pick" }
                    button.frame data-frames title="Frame (F)" aria-label="Frame" { (Icon::Focus) }
                }
                div.inspector {
                    div.card.picked { @if let Some(it) = chosen { (inspector(&loaded, it)) } @else {
                        p.quiet { "Pick an entity, in the picture or the list, to see and tune it." }
                    } }
                    div.card.outliner {
                        form.filters action="/scene" role="search" {
                            input type="hidden" name="entity" value=[picked];
                            input type="search" name="find" value=(here.get("find")) placeholder="Find by name or tag" aria-label="Find an entity";
                        }
                        nav.entries aria-label="Entities" { @for it in shown {
                            (tab(here.with("entity", it.id), Some(it.id) == picked, html! {
                                span.row.apart data-depth=(scene.lineage(it.id).skip(1).take(DEEPEST_INDENT).count()) {
                                    span.clip { (it.name) } @if tunable(&loaded, it).next().is_some() { span.quiet title="Has params" { (Icon::Sliders) } }
                                }
                            }))
                        } }
                        (pager)
                    }
                }
            }
        }
    })
}

/// The entity's scripts that declare params.
fn tunable<'a>(loaded: &'a LoadedScene, entity: &'a Entity) -> impl Iterator<Item = &'a Script> {
    let scripts = loaded.level.iter().flat_map(|level| level.scripts_of(entity.id));
    scripts.filter(|it| !it.params().is_empty())
}

fn inspector(loaded: &LoadedScene, it: &Entity) -> Markup {
    let place = loaded
        .file
        .scene
        .world_position(it.id)
        .to_array()
        .map(|it| (playcrew_project::json::round(it, 2) + 0.0).to_string());
    let scripts = Vec::from_iter(tunable(loaded, it));
    html! {
        section.stack id={"entity-" (it.id)} aria-label="Entity" {
            header.stack.tight {
                h2.text { (it.name) " " span.quiet { "#" (it.id) } }
                p.quiet { "At " (place.join(", ")) " · " (Vec::from_iter(it.components.names().filter(|it| *it != "transform")).join(", ")) }
                ul.chips { @for tag in &it.tags { li { (tag) } } }
            }
            @if scripts.is_empty() { p.quiet { "It has no params. A script declares them with " code { "param" } "." } }
            @for script in scripts {
                h3 { (script.name) }
                @for param in script.params() {
                    form.param action=(tool("entity_update")) method="post" data-given=(json!({"entity": it.id})) data-patch data-auto {
                        (control(&param.name, (&param.default, it.vars.get(&param.name).unwrap_or(&param.default)), param.range))
                        p.quiet.text { (param.description) }
                    }
                }
            }
        }
    }
}

fn control(param: &str, (default, value): (&Value, &Value), range: Option<(f64, f64)>) -> Markup {
    let (name, label) = (format!("vars.{param}"), words(param));
    html! {
        label { b { (label) } @match value {
            // Text that looks like a colour is read as one.
            Value::Color(it) if default.as_text().is_some() => input name=(name) value=[it.to_hex()] autocomplete="off";
            Value::Color(it) if it.0[3] == 1.0 && it.to_hex().is_some() => input type="color" name=(name) value=[it.to_hex()];
            Value::Vector(_) => {
                input name=(name) value=(value.to_json().to_string().trim_matches(['[', ']']).replace(',', ", ")) data-kind="numbers"
                    pattern=r"(\s*-?(\d+\.?\d*|\.\d+)(e-?\d+)?\s*(,(?=.)|$)){3}" title="Three numbers, such as 1, 0, 2.5" required autocomplete="off";
            }
            Value::Number(it) => input type="number" step="any" name=(name) value=(it) min=[range.map(|it| it.0)] max=[range.map(|it| it.1)] required;
            Value::Bool(it) => input type="checkbox" name=(name) checked[*it];
            Value::Text(it) => input name=(name) value=(it) autocomplete="off";
            other => input name=(name) value=(other.to_field_json()) data-kind="json" required autocomplete="off";
        } }
        @if let (Value::Number(it), Some((least, most))) = (value, range) {
            // A power of ten that gives the slider 100 steps or more.
            @let step = 10f64.powi(((most - least) / 100.0).max(1e-6).log10().floor() as i32);
            input type="range" min=(least) max=(most) step=(step) value=(it) aria-label={(label) " slider"} data-mirrors=(name);
        }
    }
}
