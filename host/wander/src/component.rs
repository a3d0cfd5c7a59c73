//! What the compiler knows about the components of entities.

use playcrew_scene::Value;

/// An entity's component, as scripts may name it.
pub struct Component {
    pub name: &'static str,
    /// Each field with a sample value of its type. If this is empty, the fields are unknown and any
    /// name is accepted.
    pub fields: Vec<(&'static str, Value)>,
}
