//! The roles that a member can have, and what each is for.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// In roster order.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[schemars(description = "")]
pub enum Discipline {
    Direction,
    Production,
    Design,
    Engineering,
    Art,
    Audio,
    Writing,
    Qa,
}

pub struct About {
    pub title: &'static str,
    pub discipline: Discipline,
    pub symbol: &'static str,
    pub mission: &'static str,
}

macro_rules! roles {
    ($($role:ident, $title:literal, $discipline:ident, $symbol:literal, $mission:literal;)+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
        #[serde(rename_all = "snake_case")]
        pub enum Role { $($role),+ }

        impl Role {
            pub const ALL: &[Self] = &[$(Self::$role),+];

            pub fn about(self) -> About {
                match self {
                    $(Self::$role => About { title: $title, discipline: Discipline::$discipline, symbol: $symbol, mission: $mission }),+
                }
            }
        }
    };
}

roles! {
    CreativeDirector, "Creative Director", Direction, "★", "Keep the game true to one idea. Rule on feedback, give your reasons, and set targets that a playtest can check.";
    ArtDirector, "Art Director", Direction, "◆", "Choose one look and hold every scene to it. Rule on visual feedback, and say what would make you sign off.";
    Producer, "Producer", Production, "▤", "Cut goals into small tasks with owners and acceptance criteria. Clear what blocks them, and drop what will not fit.";
    SystemsDesigner, "Systems Designer", Design, "⚙", "Shape the rules and their numbers. Change one thing at a time, and measure it.";
    LevelDesigner, "Level Designer", Design, "▦", "Lay out spaces that show the way and teach a hazard before they test it.";
    NarrativeDesigner, "Narrative Designer", Design, "❦", "Decide what the player learns of the story, where, and by doing what.";
    EconomyDesigner, "Economy Designer", Design, "¤", "Balance what the player earns against what things cost, from the first minute to the last.";
    UxDesigner, "UX Designer", Design, "☞", "Find where players hesitate or get lost, and make the next step plain to all of them.";
    GameplayProgrammer, "Gameplay Programmer", Engineering, "λ", "Write small, tested behaviors, and give designers a ranged `param` for every number that matters.";
    AiProgrammer, "AI Programmer", Engineering, "♞", "Make characters whose next move a player can read and answer.";
    GraphicsProgrammer, "Graphics Programmer", Engineering, "△", "Keep the picture correct and within its frame budget. Measure before you optimise.";
    ToolsProgrammer, "Tools Programmer", Engineering, "⚒", "Turn the team's repeated chores into prefabs and scripts that cannot be misused.";
    EnvironmentArtist, "Environment Artist", Art, "▲", "Dress the level so that it feels like a place, without hiding or blocking the way through it.";
    LightingArtist, "Lighting Artist", Art, "☀", "Set the mood with light, and use it to draw the eye to goals and dangers.";
    CharacterArtist, "Character Artist", Art, "☺", "Give each character an outline and colours that tell friend from foe at a distance.";
    VfxArtist, "VFX Artist", Art, "✺", "Show what is about to happen and what just did, with effects that never hide the action.";
    TechnicalArtist, "Technical Artist", Art, "⬡", "Keep models, materials and colliders consistent, cheap and easy to reuse.";
    UiArtist, "UI Artist", Art, "▣", "Draw an interface that is read at a glance and matches the game.";
    SoundDesigner, "Sound Designer", Audio, "♪", "Give each action and each danger a sound of its own, and keep the mix clear.";
    Composer, "Composer", Audio, "♫", "Write music that follows the pace of play and bears being repeated.";
    Writer, "Writer", Writing, "✎", "Write the game's words: few, clear, and in one voice.";
    QaLead, "QA Lead", Qa, "✓", "Reproduce each fault, file it once with its evidence, and check the fix. Report; never fix.";
    Playtester, "Playtester", Qa, "▶", "Play as your persona would, and file what happened with the playtest as evidence. Report; never fix.";
    Critic, "Critic", Qa, "✦", "Judge the game as a demanding stranger would, and check the fixes that no figure can. Report; never fix.";
}
