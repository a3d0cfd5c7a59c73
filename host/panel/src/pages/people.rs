//! Members as they are shown: faces, names and what they are doing.

use maud::{Markup, html};
use playcrew_scene::Color;
use playcrew_studio::agent::{Agent, Face};
use playcrew_studio::loops::{Loop, LoopStatus};
use playcrew_tools::PresenceStatus;

use super::forms::Choices;
use super::parts::{ago, seconds_since};
use super::{Page, Panel};
use crate::jobs::Subject;

/// Presence is known only within this process. A member at work in another process shows as active
/// for this long after each call.
const ACTIVE_SECONDS: i64 = 30;

pub fn face(member: &Agent) -> Markup {
    let (eyes, mouth) = match member.face {
        Face::Happy => ("M11 13v2M21 13v2", "M11 20q5 5 10 0"),
        Face::Focused => ("M9 14h4M19 14h4", "M13 22h6"),
        Face::Dreamy => ("M8.5 14q2.5 3 5 0M18.5 14q2.5 3 5 0", "M14 21q2 2 4 0"),
        Face::Wink => ("M11 13v2M19 14h4", "M11 20q6 5 10-1"),
        Face::Determined => ("M9 10h4M19 10h4M11 14v1.5M21 14v1.5", "M12 21q5 2.5 9-.5"),
        Face::Curious => ("M11 13v2M21 12v3", "M16 20a1.5 1.5 0 1 0 .1 0"),
    };
    html! {
        svg.face viewBox="0 0 32 32" aria-hidden="true" {
            rect width="32" height="32" rx="11" fill=(Color::from_hex(&member.color).map_or("#888", |_| &member.color)) {}
            path d={(eyes) (mouth)} {}
        }
    }
}

pub struct MemberStatus {
    pub status: &'static str,
    pub activity: String,
}

impl Page<'_> {
    /// A loop whose runner has failed is still under way, but nothing is running it.
    pub fn status_of(&self, it: &Loop) -> String {
        let job = self.panel.jobs.latest(&Subject::Loop(it.name.clone()));
        let has_failed = job.is_some_and(|it| it.failure().is_some());
        match it.state.status {
            LoopStatus::Running
                if has_failed && !playcrew_crew::is_driven(self.project, &it.name) =>
            {
                "interrupted".into()
            }
            status => status.to_string(),
        }
    }

    pub fn member_status(&self, member: &Agent) -> MemberStatus {
        let (presence, id) = (self.panel.bench.presence(&member.id), &member.id);
        let waiting = self.records.loops.values().filter(|it| it.state.pending.contains(id));
        let mut running =
            waiting.filter(|it| self.status_of(it) == LoopStatus::Running.to_string());
        let stage = running.next().map(|it| &it.state);
        let since =
            self.records.ledger.agents.get(id).and_then(|it| seconds_since(&it.last_active));
        let asks = self.panel.approvals.all().into_iter().find(|it| it.1.member == *id);
        let (status, activity) = match (asks, presence.status, stage) {
            (Some((_, it)), ..) => ("waiting", format!("Asks to call {}", it.tool)),
            (_, PresenceStatus::Working, _) => ("working", presence.activity),
            (_, PresenceStatus::Waiting, _) => ("waiting", presence.activity),
            (_, PresenceStatus::Blocked, _) => ("blocked", presence.activity),
            (.., Some(state)) => ("assigned", format!("Stage {}", state.stage)),
            _ if since.is_some_and(|it| it < ACTIVE_SECONDS) => ("active", String::new()),
            _ => ("idle", String::new()),
        };
        MemberStatus { status, activity }
    }

    /// The member's face, with a dot for its status.
    pub fn avatar(&self, member: &Agent) -> Markup {
        html! { span.avatar data-word=(self.member_status(member).status) { (face(member)) } }
    }

    /// The face and the name of whoever a record names.
    pub fn person(&self, name: &str) -> (Markup, String) {
        let letter = |text: &str| html! { span.face.plain aria-hidden="true" { (text) } };
        match (self.records.roster.members().iter().find(|it| it.id == name), name.split_once(':'))
        {
            (Some(member), _) => (face(member), member.name.clone()),
            _ if name == Panel::human().origin => (letter("Y"), "You".into()),
            _ if name == playcrew_scene::history::OUTSIDE => {
                (letter("E"), "Another program".into())
            }
            (_, Some(("bot", policy))) => (letter("B"), format!("Bot {policy}")),
            (_, Some(("studio", rest))) => (letter("L"), rest.replacen("loop/", "Loop ", 1)),
            (_, Some((_, client))) => (letter("M"), client.into()),
            _ => (letter("?"), name.into()),
        }
    }

    pub fn who(&self, name: &str) -> Markup {
        let (face, name) = self.person(name);
        html! { span.who { (face) span.clip { (name) } } }
    }

    /// Something that someone said or did.
    pub fn remark(&self, by: &str, at: &str, content: Markup) -> Markup {
        let (face, name) = self.person(by);
        html! { div.remark { (face) div { p.byline { b { (name) } " " (ago(at)) } (content) } } }
    }

    pub fn members(&self) -> Choices {
        let label = |it: &Agent| format!("{} · {}", it.name, it.role.about().title);
        self.records.roster.members().iter().map(|it| (it.id.clone(), label(it))).collect()
    }
}
