//! Scene, model and input formats, and edits to scene files. Knows nothing of physics or scripts.

mod bounds;
pub mod components;
mod document;
mod edit;
mod entity;
mod fields;
mod graph;
pub mod history;
pub mod input_map;
mod inputs;
mod link;
mod model;
pub mod prefab;
mod primitives;
mod property;
mod record;
mod settings;
mod value;

pub use bounds::Bounds;
pub use document::SceneFile;
pub use edit::Editor;
pub use entity::{Behavior, Entity, EntityId, EntityRef};
pub use fields::{FieldError, FieldInfo};
pub use graph::{MAX_ENTITIES, Scene};
pub use inputs::Inputs;
pub use link::Link;
pub use model::{Geometry, Models};
pub use primitives::Primitive;
pub use property::Property;
pub use settings::{EventClass, GameSettings};
pub use value::{Color, Value};
