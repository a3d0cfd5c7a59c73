//! Unpacks a zip in memory, so that a bad one leaves nothing behind.

use std::io::{Cursor, Read};

use playcrew_project::{Code, Error, ProjectPath, Result, shorten};

use crate::web::{MAX_FILE_BYTES, MAX_TOTAL_BYTES};

const MAX_ENTRIES: usize = 10_000;
/// Real assets do not shrink this many times, unless they are small.
const MAX_RATIO: u64 = 100;
const SMALL_BYTES: u64 = 32 << 20;

#[derive(Default)]
pub struct Unpacked {
    pub files: Vec<(ProjectPath, Vec<u8>)>,
    /// The names of links, and of what was not wanted.
    pub skipped: Vec<String>,
}

pub fn is_zip(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PK\x03\x04")
}

fn broken(cause: impl std::fmt::Display) -> Error {
    Code::InvalidFile.error(format!("the zip cannot be read: {cause}"))
}

fn too_large(what: String) -> Error {
    Code::TooLarge.error(what).hint("find a smaller download, or unpack it by hand if you trust it")
}

pub fn unpack(bytes: &[u8], is_wanted: impl Fn(&ProjectPath) -> bool) -> Result<Unpacked> {
    let mut zip = zip::ZipArchive::new(Cursor::new(bytes)).map_err(broken)?;
    if zip.len() > MAX_ENTRIES {
        return Err(too_large(format!("the zip has over {MAX_ENTRIES} entries")));
    }
    let limit = (bytes.len() as u64 * MAX_RATIO).clamp(SMALL_BYTES, MAX_TOTAL_BYTES);
    let (mut room, mut unpacked) = (limit, Unpacked::default());
    for index in 0..zip.len() {
        let mut entry = zip.by_index(index).map_err(broken)?;
        let name = String::from_utf8_lossy(entry.name_raw()).into_owned();
        if entry.is_dir() || name.ends_with('\\') {
            continue;
        }
        // A colon is a drive's only as the second letter.
        let tamed = name
            .char_indices()
            .map(|(at, it)| if it == ':' && at != 1 || "*?\"<>|".contains(it) { '_' } else { it });
        let path = ProjectPath::new(String::from_iter(tamed)).map_err(|_| {
            Code::PermissionDenied
                .error(format!("the zip's `{}` would land outside its folder", shorten(&name, 200)))
                .hint("do not trust this source")
        })?;
        if entry.is_symlink() || !is_wanted(&path) {
            unpacked.skipped.push(name);
            continue;
        }
        // The size that it states may be a lie, so what comes out is counted too.
        let (most, mut contents) = (room.min(MAX_FILE_BYTES), Vec::new());
        if entry.size() > most
            || (&mut entry).take(most + 1).read_to_end(&mut contents).map_err(broken)? as u64 > most
        {
            let limit = if most == room { limit } else { most } >> 20;
            return Err(too_large(format!("the zip unpacks to over {limit} MiB, at {path}")));
        }
        room -= contents.len() as u64;
        unpacked.files.push((path, contents));
    }
    Ok(unpacked)
}
