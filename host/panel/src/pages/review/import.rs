//! The form that a level is dropped into, and what its import found and assumed.

use maud::{Markup, html};
use playcrew_project::locked;

use crate::pages::Page;
use crate::pages::forms::{self, field, number};

const SECTIONS: [(&str, &str); 4] = [
    ("warnings", "Warnings"),
    ("assumed", "Assumed"),
    ("near_misses", "Near misses"),
    ("found", "Found"),
];

pub fn dialog() -> Markup {
    let place = |label, name, hint: &str| {
        field(
            label,
            html! { input name=(name) data-kind="place" placeholder=(hint) autocomplete="off"; },
        )
    };
    let form = html! {
        form.fields action=(crate::upload::ROUTE) method="post" {
            div.wide { (field("Level", html! { input type="file" name="level" accept=".glb,.gltf,.obj,.map" required; })) }
            p.quiet { "Bots can only go where this player can, so make it match your game. A level with the same file name as before keeps its settings and your edits." }
            (number("Speed, in metres a second", "speed", None::<f32>, 4))
            (number("Jump height, in metres", "jump_height", None::<f32>, 0.85))
            (number("Jumps in the air", "air_jumps", None::<f32>, 0))
            (number("Player's height, in metres", "height", None::<f32>, 1.8))
            (place("Start: an object, or X,Y,Z", "start", "PlayerStart"))
            (place("Goal: an object, or X,Y,Z", "goal", "Goal"))
            (number("Metres in one unit", "scale", None::<f32>, 1))
            button.primary.wide { "Import and review" }
        }
    };
    forms::dialog("import", "Import a level", "", form)
}

pub fn summary(page: &Page, scene: &str) -> Markup {
    let last = locked(&page.panel.last_import).clone();
    let Some((_, summary)) = last.filter(|it| it.0.as_str() == scene) else { return html! {} };
    let lines = |key: &str| {
        Vec::from_iter(summary[key].as_array().into_iter().flatten().filter_map(|it| it.as_str()))
    };
    html! {
        details #imported {
            summary { "What the import found and assumed" @if !lines("warnings").is_empty() { ", with warnings" } }
            div.imported { @for (key, title) in SECTIONS.into_iter().filter(|it| !lines(it.0).is_empty()) {
                div { h3 { (title) } ul.bullets { @for line in lines(key) { li.text { (line) } } } }
            } }
        }
    }
}
