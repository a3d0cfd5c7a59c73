//! Puts a copy beside a level's file, and never over work of the designer's.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use playcrew_project::{Error, Project, ProjectPath, Result, content_hash};
use tempfile::NamedTempFile;

/// A line for each copy that was written.
const LOG: &str = ".playcrew/written-back.log";
const WORD: &str = "fixed";

/// A copy that has no name yet. It lies beside the original, so that its relative links work.
pub struct Draft<'a> {
    original: &'a Path,
    file: NamedTempFile,
}

/// `level.fixed.blend` for 1, and then `level.fixed.2.blend`. The same go for a copy of a copy.
fn name_of_copy(original: &Path, number: u32) -> PathBuf {
    let [stem, extension] = [original.file_stem(), original.extension()]
        .map(|it| it.unwrap_or_default().to_string_lossy());
    let unnumbered =
        stem.rsplit_once('.').filter(|it| it.1.parse::<u32>().is_ok()).map_or(&*stem, |it| it.0);
    let stem = unnumbered.strip_suffix(&format!(".{WORD}")).unwrap_or(&stem);
    let number = if number == 1 { String::new() } else { format!(".{number}") };
    original.with_file_name(format!("{stem}.{WORD}{number}.{extension}"))
}

fn hash_of(path: &Path) -> Result<String> {
    std::fs::read(path).map(content_hash).map_err(|cause| Error::io("read", path.display(), cause))
}

impl<'a> Draft<'a> {
    pub fn beside(original: &'a Path, bytes: &[u8]) -> Result<Self> {
        let write = || {
            let folder = std::path::absolute(original)?.with_file_name("");
            let suffix = format!(".{}", original.extension().unwrap_or_default().to_string_lossy());
            let mut file = tempfile::Builder::new()
                .prefix(".playcrew-")
                .suffix(&suffix)
                .tempfile_in(folder)?;
            file.write_all(bytes)?;
            file.as_file().sync_all()?;
            let permissions = original.metadata()?.permissions();
            if !permissions.readonly() {
                file.as_file().set_permissions(permissions)?;
            }
            Ok(Self { original, file })
        };
        write().map_err(|cause| Error::io("write a copy beside", original.display(), cause))
    }

    pub fn path(&self) -> &Path {
        self.file.path()
    }

    /// Gives the copy the first name that is free. An earlier copy is replaced only if nobody has
    /// changed it, and it was made from the same original since the same import.
    pub fn keep(self, project: &Project, import_hash: &str) -> Result<PathBuf> {
        let (Self { original, mut file }, log) = (self, ProjectPath::new(LOG)?);
        let (earlier, from) =
            (project.read_text(&log)?.map(|it| it.text).unwrap_or_default(), hash_of(original)?);
        let line_of =
            |copy: &Path| hash_of(copy).map(|own| format!("{own} {from} {import_hash}\n"));
        project.append(&log, &line_of(file.path())?)?;
        let mut number = 1;
        loop {
            let path = name_of_copy(original, number);
            let is_ours = path.is_file() && line_of(&path).is_ok_and(|it| earlier.contains(&it));
            match if is_ours { file.persist(&path) } else { file.persist_noclobber(&path) } {
                Ok(_) => return Ok(path),
                Err(taken) if taken.error.kind() == ErrorKind::AlreadyExists => file = taken.file,
                Err(failed) => return Err(Error::io("write", path.display(), failed.error)),
            }
            number += 1;
        }
    }
}
