//! Forms. The page's script posts a form as JSON, made of its `data-given` object and its named
//! fields.

use std::fmt::Display;

use maud::{Markup, html};
use serde_json::Value as Json;

use super::Icon;
use super::parts::words;

pub const PANEL: &str = "/api/panel";

pub fn tool(name: &str) -> String {
    format!("/api/tools/{name}")
}

/// The address that starts a slow tool as a background job.
pub fn job(name: &str) -> String {
    format!("/api/jobs/{name}")
}

pub fn button(action: impl Display, given: Json, class: &str, content: Markup) -> Markup {
    html! { form.inline action=(action) method="post" data-given=(given) { button class=(class) { (content) } } }
}

pub fn field(label: &str, control: Markup) -> Markup {
    html! { label.field { span { (label) } (control) } }
}

pub fn text(label: &str, name: &str, value: &str) -> Markup {
    field(label, html! { input name=(name) value=(value) autocomplete="off"; })
}

pub fn area(label: &str, name: &str, value: &str) -> Markup {
    field(label, html! { textarea name=(name) rows="3" { (value) } })
}

/// A list of texts, one to a line.
pub fn lines(label: &str, name: &str, values: &[String]) -> Markup {
    field(
        label,
        html! { textarea name=(name) rows="3" data-kind="lines" placeholder="One to a line" { (values.join("\n")) } },
    )
}

pub fn number(label: &str, name: &str, value: Option<impl Display>, hint: impl Display) -> Markup {
    field(
        label,
        html! { input type="number" step="any" name=(name) value=[value] placeholder=(hint); },
    )
}

/// Values with their labels.
pub type Choices = Vec<(String, String)>;

pub fn choices<T: Display>(values: impl IntoIterator<Item = T>) -> Choices {
    values.into_iter().map(|it| (it.to_string(), words(it))).collect()
}

/// The values that a tool's argument takes.
pub fn choices_of(tool: &str, argument: &str) -> Choices {
    let schema = playcrew_tools::find(tool).map(|it| &it.schema()["properties"][argument]["enum"]);
    choices(schema.ok().and_then(Json::as_array).into_iter().flatten().filter_map(Json::as_str))
}

pub fn or_none(label: &str, choices: Choices) -> Choices {
    [(String::new(), label.into())].into_iter().chain(choices).collect()
}

/// A chosen value that is not among the choices is shown too, since it is what the file holds.
pub fn options(choices: Choices, chosen: impl Display) -> Markup {
    let chosen = chosen.to_string();
    html! {
        @if !chosen.is_empty() && choices.iter().all(|it| it.0 != chosen) { option value=(chosen) selected { (chosen) } }
        @for (value, label) in choices { option value=(value) selected[value == chosen] { (label) } }
    }
}

pub fn select(label: &str, name: &str, choices: Choices, chosen: impl Display) -> Markup {
    field(label, html! { select name=(name) { (options(choices, chosen)) } })
}

/// A button, and the dialog that it opens.
pub fn dialog(id: &str, title: &str, class: &str, content: Markup) -> Markup {
    html! {
        button class=(class) data-opens=(id) { (Icon::Plus) (title) }
        dialog id=(id) aria-label=(title) {
            header.heading { h2 { (title) } form method="dialog" { button.bare aria-label="Close" { (Icon::Close) } } }
            p.notice.bad.text role="alert" data-own {}
            (content)
        }
    }
}

/// A text box that sends its text when Enter is pressed.
pub fn composer(id: &str, action: impl Display, given: Json, name: &str, hint: &str) -> Markup {
    html! {
        form.composer id=(id) action=(action) method="post" data-given=(given) {
            ul.suggestions role="listbox" aria-label="Mentions" data-own {}
            textarea name=(name) rows="2" required placeholder=(hint) aria-label=(hint) data-sends {}
            button.primary { "Send" }
        }
    }
}
