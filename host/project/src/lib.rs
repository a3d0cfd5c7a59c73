//! The project folder: confined paths, locking and atomic commits.
//! Knows nothing of what the files mean.

pub mod child;
mod commit;
pub mod digest;
mod error;
mod folder;
mod journal;
pub mod json;
mod path;
mod private;
mod progress;
mod swap;
#[cfg(test)]
mod test_support;
mod text;
mod text_file;
mod version;

pub use commit::{Writes, retrying};
pub use error::{Code, Error, Result, closest, suggest};
pub use folder::{BUILD_MANIFEST, MAX_FILE_BYTES, Project, allowed_mounts, locked};
pub use path::{PRIVATE_FOLDER, ProjectPath, is_reserved_name};
pub use progress::Progress;
pub use swap::{KEPT_FOLDER, Kept};
pub use text::{
    content_hash, counted, line_and_column, list_names, markdown_text, numbers_in, shorten,
    words_of,
};
pub use text_file::{TextFile, decode_text};
