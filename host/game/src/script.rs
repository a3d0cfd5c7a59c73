//! What can be learned about a game's scripts without running them.

use playcrew_scene::{EntityId, Value};

/// An input that a script may read.
pub enum ScriptInput<'a> {
    Key(&'a str),
    Action(&'a str),
    /// A click on the script's own entity.
    Click,
}

pub trait ScriptInfo {
    /// The entity that the script is attached to.
    fn entity(&self) -> EntityId;

    fn name(&self) -> &str;

    /// Every string that is written in it. `None` if its source cannot be read.
    fn texts(&self) -> Option<Vec<&str>>;

    /// The inputs that it may read. `None` if its source cannot be read.
    fn inputs(&self) -> Option<Vec<ScriptInput<'_>>>;

    /// The name and the default of each value that a designer may set.
    fn param_defaults(&self) -> Vec<(&str, &Value)>;

    /// The least and the most that it declares for each number that a designer may set.
    fn param_ranges(&self) -> Vec<(&str, [f64; 2])> {
        Vec::new()
    }
}

pub type Scripts<'a> = Box<dyn Iterator<Item = &'a dyn ScriptInfo> + 'a>;
