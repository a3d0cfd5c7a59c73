//! The identity of a finding, which is the same from playtest to playtest.

use std::fmt;

use glam::{Vec3, Vec3Swizzles};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The side of the squares that places are named by, in metres.
const CELL: f32 = 3.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    /// The index of the square along X and Z.
    pub cell: [i32; 2],
    /// The height in whole metres. Only a floor that has another under it needs one.
    height: Option<i32>,
}

impl Place {
    pub fn of(point: Vec3) -> Self {
        Self { cell: (point.xz() / CELL).floor().as_ivec2().into(), height: None }
    }

    /// Includes the height, to tell the place from one on another floor in the same cell.
    pub fn with_height(feet: Vec3) -> Self {
        Self { height: Some(feet.y.round() as i32), ..Self::of(feet) }
    }

    fn parse(text: &str) -> Option<Self> {
        let numbers: Option<Vec<i32>> = text.split(',').map(|it| it.parse().ok()).collect();
        match numbers?[..] {
            [x, z] => Some(Self { cell: [x, z], height: None }),
            [x, z, height] => Some(Self { cell: [x, z], height: Some(height) }),
            _ => None,
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{},{}", self.cell[0], self.cell[1])?;
        self.height.map_or(Ok(()), |height| write!(f, ",{height}"))
    }
}

/// Files and tools hold it as text, such as `deaths:Lava` or `leak:2,-1`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(from = "String", into = "String")]
#[schemars(with = "String", inline, description = "")]
pub enum Fingerprint {
    /// Holds the cause of death.
    Deaths(String),
    Stuck(Place),
    Completion,
    Quit,
    ScriptErrors,
    SlowTicks,
    /// Holds the name of the goal, or the names of what blocks the way to it.
    Unreachable(String),
    Softlock(Place),
    Leak(Place),
    /// Holds the checkpoint's name.
    Skip(String),
    /// Each of these three holds the names of the entities involved.
    HardJump(String),
    Shortcut(String),
    UnreachablePickup(String),
    /// Free text from a person or a bot. It is empty for feedback that has no fingerprint.
    Other(String),
}

impl Default for Fingerprint {
    fn default() -> Self {
        Self::Other(String::new())
    }
}

impl Fingerprint {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Whether it can be counted in any single run, as deaths or as seconds stuck.
    pub fn counts_incidents(&self) -> bool {
        matches!(self, Self::Deaths(_) | Self::Stuck(_))
    }

    /// The part before the colon, such as `leak`.
    pub fn kind(&self) -> String {
        self.to_string().split(':').next().unwrap_or_default().into()
    }

    /// Whether it is about the level's shape, which only an audit or a review measures.
    pub fn needs_a_search(&self) -> bool {
        use Fingerprint::{
            HardJump, Leak, Shortcut, Skip, Softlock, Unreachable, UnreachablePickup,
        };
        matches!(
            self,
            Unreachable(_)
                | HardJump(_)
                | Softlock(_)
                | Leak(_)
                | Skip(_)
                | Shortcut(_)
                | UnreachablePickup(_)
        )
    }

    pub fn is_same_kind(&self, other: &Self) -> bool {
        std::mem::discriminant(self) == std::mem::discriminant(other)
    }

    fn parse(text: &str) -> Option<Self> {
        Some(match text.split_once(':').unwrap_or((text, "")) {
            ("completion", _) => Self::Completion,
            ("quit", _) => Self::Quit,
            ("script_errors", _) => Self::ScriptErrors,
            ("perf", _) => Self::SlowTicks,
            (_, "") => return None,
            ("deaths", cause) => Self::Deaths(cause.into()),
            ("stuck", place) => Self::Stuck(Place::parse(place)?),
            ("unreachable", goal) => Self::Unreachable(goal.into()),
            ("softlock", place) => Self::Softlock(Place::parse(place)?),
            ("leak", place) => Self::Leak(Place::parse(place)?),
            ("skip", checkpoint) => Self::Skip(checkpoint.into()),
            ("hard_jump", names) => Self::HardJump(names.into()),
            ("shortcut", names) => Self::Shortcut(names.into()),
            ("unreachable_pickup", name) => Self::UnreachablePickup(name.into()),
            _ => return None,
        })
    }
}

impl fmt::Display for Fingerprint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Deaths(cause) => write!(f, "deaths:{cause}"),
            Self::Stuck(place) => write!(f, "stuck:{place}"),
            Self::Completion => f.write_str("completion"),
            Self::Quit => f.write_str("quit"),
            Self::ScriptErrors => f.write_str("script_errors"),
            Self::SlowTicks => f.write_str("perf:tick"),
            Self::Unreachable(goal) => write!(f, "unreachable:{goal}"),
            Self::Softlock(place) => write!(f, "softlock:{place}"),
            Self::Leak(place) => write!(f, "leak:{place}"),
            Self::Skip(checkpoint) => write!(f, "skip:{checkpoint}"),
            Self::HardJump(names) => write!(f, "hard_jump:{names}"),
            Self::Shortcut(names) => write!(f, "shortcut:{names}"),
            Self::UnreachablePickup(name) => write!(f, "unreachable_pickup:{name}"),
            Self::Other(text) => f.write_str(text),
        }
    }
}

impl From<String> for Fingerprint {
    /// Text that would be written back differently is kept as it is.
    fn from(text: String) -> Self {
        Self::parse(&text).filter(|it| it.to_string() == text).unwrap_or(Self::Other(text))
    }
}

impl From<Fingerprint> for String {
    fn from(fingerprint: Fingerprint) -> Self {
        fingerprint.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_is_written_back_as_it_was() {
        let ours = "deaths:Lava: the lake|stuck:2,-1|leak:0,3,-2|softlock:1,1|skip:A|unreachable:B|hard_jump:A,B|shortcut:A|unreachable_pickup:C|completion|quit|script_errors|perf:tick";
        let others = "|deaths:|stuck:+2,1|leak:1|softlock:Pit|completion:x|perf:frame|my own";
        for (texts, is_ours) in [(ours, true), (others, false)] {
            for text in texts.split('|') {
                let read = Fingerprint::from(text.to_owned());
                assert_eq!(read.to_string(), text);
                assert_eq!(!matches!(read, Fingerprint::Other(_)), is_ours, "{text}");
            }
        }
    }
}
