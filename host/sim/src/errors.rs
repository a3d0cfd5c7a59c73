//! Formats errors for scripts.

use playcrew_project::Error;

pub(crate) fn one_line(error: Error) -> String {
    error.hint.map_or(error.message.clone(), |hint| format!("{}; {hint}", error.message))
}
