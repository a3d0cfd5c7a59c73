//! A member's system prompt. Every front end uses this one, so a member acts alike everywhere.

use crate::Studio;
use crate::agent::Agent;

const DEFAULT_ANTHROPIC_MODEL: &str = "claude-opus-5-5";

const HABITS: &str = "\
- Begin with `studio_overview` and `studio_inbox`.
- Act under your own id, and never under another's.
- Playtest before and after a change, with the same settings, and quote the figures.
- Keep the board and the feedback true: claim what you start, and close only what you have checked.
- Before several calls that reach outside the project, ask for approval once.
- If a call is declined, do not try it again. Say what you needed.
- End with a short report: what you did, what you measured, and what is left.";

impl Agent {
    /// Empty when only the provider knows its default.
    pub fn model_in_use(&self) -> &str {
        if self.model.is_empty() && self.provider == "anthropic" {
            DEFAULT_ANTHROPIC_MODEL
        } else {
            &self.model
        }
    }

    pub(crate) fn introduction(&self) -> String {
        let focus = if self.focus.is_empty() { String::new() } else { format!(": {}", self.focus) };
        format!("@{} ({}, {}){focus}", self.id, self.name, self.role.about().title)
    }
}

impl Studio<'_> {
    pub fn system_prompt(&self, agent: &Agent) -> String {
        let role = agent.role.about();
        let notes: Vec<_> =
            (1..).zip(&agent.memory).map(|(number, note)| format!("{number}. {note}")).collect();
        let others = self.roster.members().iter().filter(|other| other.id != agent.id);
        let teammates: Vec<_> = others.map(|other| format!("- {}", other.introduction())).collect();
        let tags = if agent.focus_tags.is_empty() {
            String::new()
        } else {
            format!(" [{}]", agent.focus_tags.join(", "))
        };
        let sections = [
            (
                "Mission",
                if agent.mission.is_empty() { role.mission.into() } else { agent.mission.clone() },
            ),
            ("Focus", format!("{}{tags}", agent.focus)),
            (
                "Your lead",
                self.roster.get(&agent.reports_to).map(Agent::introduction).unwrap_or_default(),
            ),
            ("Voice", agent.persona.clone()),
            ("Standing instructions", agent.instructions.clone()),
            ("Memory", notes.join("\n")),
            ("Teammates", teammates.join("\n")),
            ("How you work", HABITS.into()),
        ];
        let sections = sections.into_iter().filter(|(_, text)| !text.trim().is_empty());
        let body: String =
            sections.map(|(heading, text)| format!("\n\n## {heading}\n{}", text.trim())).collect();
        format!(
            "You are {} (@{}), {} on the game \"{}\".{body}",
            agent.name,
            agent.id,
            role.title,
            self.project.name()
        )
    }
}
