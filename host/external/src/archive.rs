//! Unpacks a zip in memory, so that a bad one leaves nothing behind.

use std::io::{Cursor, Read};

use playcrew_project::{Code, Error, ProjectPath, Result, shorten};

use crate::web::{MAX_FILE_BYTES, MAX_TOTAL_BYTES};

const MAX_ENTRIES: usize = 10_000;
/// The highest compression ratio accepted. Only small real assets compress better than this.
const MAX_RATIO: u64 = 100;
const SMALL_BYTES: u64 = 32 << 20;

#[derive(Default)]
pub struct Unpacked {
    pub files: Vec<(ProjectPath, Vec<u8>)>,
    /// The names of symbolic links and of unwanted entries.
    pub skipped: Vec<String>,
}

pub fn is_zip(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PK\x03\x04")
}

fn invalid_zip(cause: impl std::fmt::Display) -> Error {
    Code::InvalidFile.error(format!("the zip cannot be read: {cause}"))
}

fn too_large(what: String) -> Error {
    Code::TooLarge.error(what).hint("find a smaller download, or unpack it by hand if you trust it")
}

pub fn unpack(bytes: &[u8], is_wanted: impl Fn(&ProjectPath) -> bool) -> Result<Unpacked> {
    let mut zip = zip::ZipArchive::new(Cursor::new(bytes)).map_err(invalid_zip)?;
    if zip.len() > MAX_ENTRIES {
        return Err(too_large(format!("the zip has over {MAX_ENTRIES} entries")));
    }
    let limit = (bytes.len() as u64 * MAX_RATIO).clamp(SMALL_BYTES, MAX_TOTAL_BYTES);
    let (mut bytes_left, mut unpacked) = (limit, Unpacked::default());
    for index in 0..zip.len() {
        let mut entry = zip.by_index(index).map_err(invalid_zip)?;
        let name = entry.name().map_err(invalid_zip)?.into_owned();
        if entry.is_dir() || name.ends_with('\\') {
            continue;
        }
        // Replace characters that Windows forbids. A drive letter's colon stays, so that the path
        // is refused.
        let sanitized = name
            .char_indices()
            .map(|(at, it)| if it == ':' && at != 1 || "*?\"<>|".contains(it) { '_' } else { it });
        let path = ProjectPath::new(String::from_iter(sanitized)).map_err(|_| {
            Code::PermissionDenied
                .error(format!("the zip's `{}` would land outside its folder", shorten(&name, 200)))
                .hint("do not trust this source")
        })?;
        if entry.is_symlink() || !is_wanted(&path) {
            unpacked.skipped.push(name);
            continue;
        }
        // The stated size cannot be trusted, so the unpacked bytes are counted too.
        let (max_bytes, mut contents) = (bytes_left.min(MAX_FILE_BYTES), Vec::new());
        if entry.size() > max_bytes
            || (&mut entry).take(max_bytes + 1).read_to_end(&mut contents).map_err(invalid_zip)?
                as u64
                > max_bytes
        {
            let limit = if max_bytes == bytes_left { limit } else { max_bytes } >> 20;
            return Err(too_large(format!("the zip unpacks to over {limit} MiB, at {path}")));
        }
        bytes_left -= contents.len() as u64;
        unpacked.files.push((path, contents));
    }
    Ok(unpacked)
}
