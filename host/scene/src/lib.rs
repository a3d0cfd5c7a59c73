//! Scene, model and input formats, and edits to scene files. Knows nothing of physics or scripts.

mod bounds;
pub mod components;
mod document;
mod edit;
mod entity;
pub mod environment;
mod fields;
mod geometry;
mod graph;
pub mod history;
mod id;
pub mod input_map;
mod inputs;
mod link;
mod material;
mod model;
pub mod picture;
pub mod prefab;
mod primitives;
mod property;
mod record;
mod settings;
pub mod sidecar;
#[cfg(test)]
mod test_support;
mod value;

pub use bounds::Bounds;
pub use document::SceneFile;
pub use edit::Editor;
pub use entity::{Behavior, Entity};
pub use environment::Environment;
pub use fields::{Component, FieldError, FieldInfo, Fields};
pub use geometry::{Attributes, EmbeddedImages, Geometry, Part};
pub use graph::{MAX_ENTITIES, Scene};
pub use id::{EntityId, EntityRef};
pub use inputs::Inputs;
pub use link::Link;
pub use material::Material;
pub use model::Models;
pub use model::file::{ModelFile, Names, Node};
pub use primitives::Primitive;
pub use property::Property;
pub use settings::{EventClass, GameSettings, Quality};
pub use value::{Color, Value};
