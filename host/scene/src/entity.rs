//! An entity and its behaviors.

use indexmap::IndexMap;

use serde::{Deserialize, Serialize};

use crate::components::Components;
use crate::{EntityId, Value};

// What every tick reads comes first, so that it shares a cache line.
#[derive(Clone, Debug)]
#[repr(C)]
pub struct Entity {
    pub(crate) parent: Option<EntityId>,
    pub components: Components,
    pub id: EntityId,
    pub name: String,
    pub enabled: bool,
    pub unique: bool,
    /// The root of the prefab instance that it is part of.
    pub instance: Option<EntityId>,
    pub tags: Vec<String>,
    pub vars: IndexMap<String, Value>,
    pub behaviors: Vec<Behavior>,
    pub(crate) children: Vec<EntityId>,
}

impl Entity {
    /// Reaching any one of the goals that have this tag stands for reaching them all.
    pub const ALTERNATIVE_TAG: &str = "alternative";
    /// A goal with this tag is reached only by touching it.
    pub const CONTACT_TAG: &str = "by_contact";
    /// An entity with this tag does not yet do what its designer meant it to.
    pub const INCOMPLETE_TAG: &str = "incomplete";

    /// An entity without an id. It gets one when it is added to a scene.
    pub fn named(name: impl Into<String>) -> Self {
        Self {
            id: 0,
            name: name.into(),
            enabled: true,
            unique: false,
            instance: None,
            tags: Vec::new(),
            vars: IndexMap::new(),
            components: Components::default(),
            behaviors: Vec::new(),
            parent: None,
            children: Vec::new(),
        }
    }

    pub fn parent(&self) -> Option<EntityId> {
        self.parent
    }

    /// In scene order.
    pub fn children(&self) -> &[EntityId] {
        &self.children
    }

    pub fn is_a_primary_camera(&self) -> bool {
        self.components.camera.as_ref().is_some_and(|it| it.primary)
    }

    pub fn has_tag(&self, tag: &str) -> bool {
        self.tags.iter().any(|own| own == tag)
    }
}

/// A script on an entity: inline Wander, or a `.wander` or `.wasm` file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Behavior {
    pub name: String,
    pub intent: String,
    pub source: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    pub enabled: bool,
}

impl Default for Behavior {
    fn default() -> Self {
        let name = "Behavior".into();
        Self { name, intent: String::new(), source: String::new(), file: None, enabled: true }
    }
}
