//! The edits that mend a finding. They are in world space, in metres, with Y up.

use playcrew_scene::EntityId;
use serde::{Deserialize, Serialize};

use crate::metrics::Number;
use crate::run::Point;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "do", rename_all = "snake_case")]
pub enum Edit {
    Move {
        id: EntityId,
        entity: String,
        by: Point,
    },
    /// Scales an entity by `factor` along one of its own axes, from the plane through `anchor`. Its
    /// side that faces `toward` then moves out `by` metres, or in if that is negative.
    Stretch {
        id: EntityId,
        entity: String,
        toward: [Number; 3],
        by: Number,
        anchor: [Number; 3],
        factor: Number,
    },
    /// Adds a solid box. `position` is its centre, and `yaw` its degrees about Y.
    Add {
        entity: String,
        position: Point,
        size: Point,
        yaw: Number,
    },
    Set {
        id: EntityId,
        entity: String,
        param: String,
        from: Number,
        to: Number,
    },
}

impl Edit {
    pub fn entity(&self) -> &str {
        let (Self::Move { entity, .. }
        | Self::Stretch { entity, .. }
        | Self::Add { entity, .. }
        | Self::Set { entity, .. }) = self;
        entity
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Remedy {
    /// The edits in words, along the axes of the designer's editor.
    pub summary: String,
    pub edits: Vec<Edit>,
}
