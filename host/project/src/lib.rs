//! The project folder: confined paths, locking and atomic commits.
//! Knows nothing of what the files mean.

pub mod child;
mod commit;
mod error;
mod folder;
pub mod json;
mod path;
mod text;

pub use commit::Writes;
pub use error::{Code, Error, Result, closest, suggest};
pub use folder::{BUILD_MANIFEST, PRIVATE_FOLDER, Project};
pub use path::{ProjectPath, is_reserved_name};
pub use text::{TextFile, content_hash, line_and_column, markdown_text, shorten, words_of};
