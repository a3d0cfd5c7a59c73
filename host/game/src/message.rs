//! The logs, warnings and errors of scripts.

use std::fmt;

use playcrew_scene::{EntityId, MessageKind};
use serde::{Serialize, Serializer};

#[derive(Clone, Debug, PartialEq)]
pub struct Message {
    pub kind: MessageKind,
    /// `None` when it is about a whole component.
    pub origin: Option<Origin>,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Origin {
    pub entity: EntityId,
    /// The file, the entity's name and the script's.
    pub script: String,
    /// The line in the script's source, or 0 if there is none.
    pub line: u32,
}

impl Serialize for Message {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Flat<'a> {
            kind: MessageKind,
            entity: EntityId,
            script: &'a str,
            line: u32,
            text: &'a str,
        }
        let (entity, script, line) = self
            .origin
            .as_ref()
            .map(|it| (it.entity, it.script.as_str(), it.line))
            .unwrap_or_default();
        Flat { kind: self.kind, entity, script, line, text: &self.text }.serialize(serializer)
    }
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.origin {
            Some(Origin { script, line: 0, .. }) => write!(f, "{script}: {}", self.text),
            Some(Origin { script, line, .. }) => write!(f, "{script}, line {line}: {}", self.text),
            None => f.write_str(&self.text),
        }
    }
}
