//! The `format` and `version` that head each of the studio's files, and checked reads and writes.

use playcrew_project::{Code, Project, ProjectPath, Result, TextFile, Writes, json};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::Object;

pub(crate) struct Format {
    pub name: &'static str,
    pub version: u32,
}

#[derive(Deserialize)]
#[serde(expecting = "an object")]
struct Header {
    format: Option<String>,
    version: Option<u32>,
}

impl Format {
    pub fn read<T: DeserializeOwned>(
        &self,
        project: &Project,
        path: &ProjectPath,
    ) -> Result<Option<T>> {
        let Some(file) = project.read_text(path)? else { return Ok(None) };
        let Header { format, version } = file.parse()?;
        if let Some(other) = format.filter(|name| name != self.name) {
            return Err(Code::InvalidFile
                .error(format!("this is a `{other}` file, not a `{}`", self.name))
                .at(file.place(&["format"])));
        }
        if let Some(newer) = version.filter(|version| *version > self.version) {
            let error = Code::InvalidFile.error(format!(
                "this is version {newer} of the format, and we read up to {}",
                self.version
            ));
            return Err(error.at(file.place(&["version"])).hint("use a newer playcrew"));
        }
        file.parse().map(Some)
    }

    /// Removes the header from a file's unknown keys, since it is written afresh on every save.
    pub fn strip(unknown: &mut Object) {
        unknown.retain(|key, _| key != "format" && key != "version");
    }

    pub fn document<'a, T: Serialize>(&self, body: &'a T) -> Document<'a, T> {
        Document { format: self.name, version: self.version, body }
    }
}

#[derive(Serialize)]
pub(crate) struct Document<'a, T> {
    format: &'static str,
    version: u32,
    #[serde(flatten)]
    body: &'a T,
}

pub(crate) fn read_or_empty<T: DeserializeOwned + Default>(
    project: &Project,
    (path, format): (&str, Format),
    unknown: fn(&mut T) -> &mut Object,
) -> Result<T> {
    let mut contents = format.read(project, &ProjectPath::new(path)?)?.unwrap_or_default();
    Format::strip(unknown(&mut contents));
    Ok(contents)
}

/// Writes a record, after checking that the text parses as a `Read`.
pub(crate) fn write<Read: DeserializeOwned>(
    writes: &mut Writes,
    path: ProjectPath,
    record: impl Serialize,
) -> Result<()> {
    let file = TextFile { name: path.to_string(), text: json::pretty(record) };
    json::check_depth(&path, file.text.as_bytes())?;
    file.parse::<Read>().map_err(|it| it.at("nothing was changed, since this would not open"))?;
    writes.put_record(path, file.text);
    Ok(())
}

pub(crate) fn write_if_changed<T: Serialize + DeserializeOwned + PartialEq>(
    writes: &mut Writes,
    (path, format): (&str, Format),
    old: &T,
    new: &T,
) -> Result<()> {
    if old != new {
        write::<T>(writes, ProjectPath::new(path)?, format.document(new))?;
    }
    Ok(())
}
