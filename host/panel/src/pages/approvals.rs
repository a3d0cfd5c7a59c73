//! The calls that wait for the human, at the top of every view.

use maud::{Markup, html};
use playcrew_project::json;
use playcrew_tools::Approval;
use serde_json::json;

use super::forms::{PANEL, button};
use super::{Icon, Page, Panel};

/// They can be answered even while the studio's files cannot be read.
pub(super) fn cards(panel: &Panel, page: Option<&Page>) -> Markup {
    html! {
        @for (id, it) in panel.approvals.all() {
            div.ask id={"ask-" (id)} {
                (Icon::Hand)
                div {
                    p {
                        @if let Some(page) = page { (page.who(&it.member)) } @else { (it.member) }
                        " asks to call " code { (it.tool) }
                        @if let Some(scene) = &it.scene { span.quiet { " in " (scene) @if it.is_in_play { ", in play" } } }
                    }
                    (details(&it))
                }
                (button(PANEL, json!({"do": "answer", "id": id, "allow": false}), "", html! { "Decline" }))
                (button(PANEL, json!({"do": "answer", "id": id, "allow": true}), "primary", html! { "Allow" }))
            }
        }
    }
}

fn details(it: &Approval) -> Markup {
    let arguments = html! { pre tabindex="0" { (json::tidy(&it.arguments)) } };
    let is_batch = it.arguments.is_array();
    html! {
        ul { @for line in it.summary.iter().filter(|line| is_batch || line.is_destructive) {
            li.destructive[line.is_destructive] {
                @if line.is_destructive { b { "Destructive: " } }
                (line.steps) " × " code { (line.tool) } " " (line.targets())
            }
        } }
        @if is_batch { details { summary { "Every step" } (arguments) } } @else { (arguments) }
    }
}
