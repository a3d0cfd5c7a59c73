//! `asset_download`. A download is committed whole, or not at all.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use playcrew_external::web::Downloads;
use playcrew_external::{archive, license};
use playcrew_project::{Code, ProjectPath, Result, json};
use playcrew_studio::rights::{Reach, ToolCategory};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::credits::{self, Credit};
use crate::call::Call;
use crate::draft::Draft;
use crate::engine::asset::{self, Import, Kind};
use crate::{Reply, Tool};

const MAX_INCLUDES: usize = 100;
/// What a model's own file refers to.
const COMPANIONS: [&str; 2] = ["bin", "mtl"];
const FOR_BLENDER: [&str; 2] = ["blend", "fbx"];

pub fn tools() -> Vec<Tool> {
    vec![Tool::new(
        "asset_download",
        ToolCategory::Network,
        Reach::OpenWorld,
        download,
        "Downloads a model, image or sound, or a zip of them, of up to 300 MiB. Credits it in its `.meta` and in `CREDITS.md`, and imports it.",
    )]
}

#[derive(Deserialize, JsonSchema)]
struct Download {
    url: String,
    /// As the source states it: CC0, public domain, CC-BY, MIT, Apache, BSD or Zlib. A non-commercial one warns.
    license: String,
    author: Option<String>,
    source_page: Option<String>,
    /// Words of credit that the source asks for.
    attribution: Option<String>,
    /// Default `downloads/` and the file's name.
    folder: Option<String>,
    /// The file's name, if its address does not end in one.
    name: Option<String>,
    /// More files, such as a glTF's buffers and textures: each path in the folder, with its address.
    #[serde(default)]
    include: BTreeMap<String, String>,
    /// Checks the main file, as `asset_import` does. Default true.
    import: Option<bool>,
    /// Centres a model and makes its longest side 1. Default true.
    normalize: Option<bool>,
    /// The model was made with Z up.
    z_up: Option<bool>,
    /// The name of a new entity that shows the model.
    create_entity: Option<String>,
    position: Option<[f32; 3]>,
}

#[derive(Default)]
struct DownloadedFiles {
    files: Vec<(ProjectPath, Arc<[u8]>)>,
    skipped: Vec<String>,
}

/// Whether a download may hold this file. It never holds scripts, scenes or programs. `name` is
/// relative to the download's folder.
fn is_wanted(name: &ProjectPath) -> bool {
    let is_media = |path: &ProjectPath| {
        matches!(Kind::of(path), Some(Kind::Mesh | Kind::Texture | Kind::Audio))
    };
    let is_raw = [COMPANIONS, FOR_BLENDER].as_flattened().contains(&name.extension().as_str());
    ProjectPath::for_writing(&format!("downloads/{name}"), "")
        .is_ok_and(|path| is_raw || is_media(&path))
}

fn wanted(name: &str) -> Result<ProjectPath> {
    Some(ProjectPath::new(name)?).filter(is_wanted).ok_or_else(|| {
        Code::PermissionDenied
            .error(format!("a download may not be called `{name}`"))
            .hint("it is a model, an image or a sound, with its extension")
    })
}

impl Download {
    /// Returns the files, and the folder that they go in.
    fn fetch(&self, call: &Call) -> Result<(ProjectPath, DownloadedFiles)> {
        if self.include.len() > MAX_INCLUDES {
            return Err(Code::TooLarge.error(format!("`include` has at most {MAX_INCLUDES} files")));
        }
        let folder_of = |name: &str| ProjectPath::for_writing(name, "");
        let folder = self.folder.as_deref().map(folder_of).transpose()?;
        let includes = self
            .include
            .iter()
            .map(|(name, url)| Ok((wanted(name)?, url)))
            .collect::<Result<Vec<_>>>()?;
        let (is_cancelled, mut downloaded) =
            (|| call.client.is_cancelled(), DownloadedFiles::default());
        let mut downloads = Downloads::new(&is_cancelled)?;
        let main = downloads.fetch(&self.url)?;
        let start = main
            .bytes
            .trim_ascii_start()
            .iter()
            .take(14)
            .map(u8::to_ascii_lowercase)
            .collect::<Vec<_>>();
        if start.starts_with(b"<!doctype html") || start.starts_with(b"<html") {
            return Err(Code::InvalidFile
                .error("the address is of a web page")
                .hint("give that of the file itself, which needs no signing in"));
        }
        let mut names = self.name.iter().chain(&main.names);
        let name = if archive::is_zip(&main.bytes) {
            let unpacked = archive::unpack(&main.bytes, |it| {
                is_wanted(it) || credits::is_notice(it) && it.check_is_game_file().is_ok()
            })?;
            downloaded = DownloadedFiles {
                files: unpacked.files.into_iter().map(|(it, bytes)| (it, bytes.into())).collect(),
                skipped: unpacked.skipped,
            };
            names.find(|it| !it.is_empty()).map_or("archive", String::as_str)
        } else {
            let name =
                self.name.as_ref().or_else(|| names.find(|it| wanted(it).is_ok())).ok_or_else(
                    || {
                        Code::InvalidFile
                        .error(format!(
                            "`{}` is not a model, an image, a sound or a zip",
                            main.names[0]
                        ))
                        .hint(
                            "give the address of the file itself, or its `name` with an extension",
                        )
                    },
                )?;
            downloaded.files.push((wanted(name)?, main.bytes.into()));
            name
        };
        if downloaded.files.iter().all(|it| credits::is_notice(&it.0)) {
            return Err(Code::InvalidFile.error("the zip holds no model, image or sound"));
        }
        for (name, url) in includes {
            downloaded.files.push((name, downloads.fetch(url)?.bytes.into()));
        }
        let folder = folder.map_or_else(
            || folder_of(&format!("downloads/{}", name.rsplit_once('.').map_or(name, |it| it.0))),
            Ok,
        )?;
        downloaded.files.iter_mut().try_for_each(|(path, _)| {
            folder_of(&format!("{folder}/{path}")).map(|it| *path = it)
        })?;
        Ok((folder, downloaded))
    }
}

impl DownloadedFiles {
    /// Many systems take names that differ only in case for the same.
    fn check_names(&self) -> Result<()> {
        let names = BTreeSet::from_iter(self.files.iter().map(|it| it.0.as_str().to_lowercase()));
        let is_a_folder =
            |name: &&String| name.match_indices('/').any(|(at, _)| names.contains(&name[..at]));
        if names.len() < self.files.len() || names.iter().any(|it| is_a_folder(&it)) {
            return Err(Code::InvalidFile.error("two of the download's files have the same name"));
        }
        Ok(())
    }

    /// The file to import: a model before an image, and glTF before other models.
    fn main(&self) -> Option<&ProjectPath> {
        let rank = |path: &&ProjectPath| (Kind::of(path), !path.extension().starts_with("gl"));
        self.files.iter().map(|it| &it.0).filter(|it| Kind::of(it).is_some()).min_by_key(rank)
    }

    fn attach(&self, draft: &mut Draft, credit: &Credit) -> Result<()> {
        for (path, bytes) in &self.files {
            if draft.inputs.optional(path)?.is_some_and(|there| there != *bytes) {
                return Err(Code::Conflict
                    .error(format!("{path} is there already, and differs"))
                    .hint("give another `folder`"));
            }
            draft.attach(path.clone(), bytes.clone());
            if let Some(old) = Credit::of(path, &mut draft.inputs)?
                .filter(|it| !it.license.eq_ignore_ascii_case(&credit.license))
            {
                return Err(Code::Conflict
                    .error(format!("{path} is there already, under {}", old.license))
                    .hint("if that is wrong, mend its .meta and CREDITS.md by hand"));
            }
            if !COMPANIONS.contains(&path.extension().as_str()) && !credits::is_notice(path) {
                asset::add_meta(draft, path, json::to_value(credit))?;
            }
        }
        Ok(())
    }
}

fn download(call: &Call, it: Download) -> Result<Reply> {
    let terms = license::terms(&it.license)?;
    let (folder, downloaded) = it.fetch(call)?;
    downloaded.check_names()?;
    let given = |text: &Option<String>| text.clone().filter(|it| !it.trim().is_empty());
    let credit = Credit {
        license: it.license.trim().into(),
        author: given(&it.author),
        // Drop the query, which may hold a key, since the credits are shipped with the game.
        source: it.url.trim().split(['?', '#']).next().unwrap_or_default().into(),
        source_page: given(&it.source_page),
        attribution: given(&it.attribution),
    };
    let (main, line) =
        (downloaded.main().filter(|_| it.import != Some(false)), credit.line(&folder));
    if it.create_entity.is_some() && main.is_none() {
        return Err(Code::InvalidArguments.error("`create_entity` needs a model that is imported"));
    }
    let lacks_credit =
        terms.needs_credit && credit.author.is_none() && credit.attribution.is_none();
    let needs_blender = downloaded.main().and_then(Kind::of) != Some(Kind::Mesh)
        && downloaded.files.iter().any(|it| FOR_BLENDER.contains(&it.0.extension().as_str()));
    let warnings = (terms.warnings.iter().copied())
        .chain(lacks_credit.then_some("the licence asks for credit, and no `author` is given"))
        .chain(needs_blender.then_some(
            "a game cannot use a .blend or .fbx until `dcc_convert` has made a .glb of it",
        ));
    Draft::commit(call, "asset_download", |draft| {
        downloaded.attach(draft, &credit)?;
        let old = draft.inputs.optional_text(credits::FILE)?;
        let text = credits::with_line(old.as_ref().map(|it| it.text.as_str()), &line);
        draft.attach(ProjectPath::new(credits::FILE)?, text.into_bytes().into());
        let import = |path: &ProjectPath| Import {
            path: path.to_string(),
            create_entity: it.create_entity.clone(),
            position: it.position,
            normalize: it.normalize,
            z_up: it.z_up,
            ..Import::default()
        };
        let hint = "nothing was kept. Check that the address is of the file itself, and name what a model refers to in `include`";
        let imported = main.map(|path| asset::import(draft, import(path))).transpose();
        let imported = imported.map_err(|error| {
            if error.code == Code::InvalidArguments { error } else { error.hint(hint) }
        })?;
        let mut data = imported.and_then(|it| it.data).unwrap_or(json!({}));
        let mut all = Vec::from_iter(warnings.clone().map(|it| json!(it)));
        all.extend(data["warnings"].as_array().into_iter().flatten().cloned());
        let summary = all.iter().filter_map(|it| it.as_str()).take(5).fold(
            format!("Downloaded to {folder}. Files: {}.", downloaded.files.len()),
            |text, it| format!("{text} Warning: {it}."),
        );
        let files = Vec::from_iter(downloaded.files.iter().map(|it| &it.0));
        let skipped = (!downloaded.skipped.is_empty()).then_some(&downloaded.skipped);
        json::merge(
            &mut data,
            json!({"license": credit.license, "credits": line, "files": files, "skipped": skipped, "warnings": (!all.is_empty()).then_some(all)}),
        );
        Ok(Reply::new(summary, data))
    })
}
