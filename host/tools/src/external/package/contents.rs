//! Which of a project's files a game needs.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use playcrew_project::{Code, Project, ProjectPath, Result, TextFile, json, markdown_text};
use playcrew_render::RenderAssets;
use playcrew_scene::{GameSettings, Inputs, Material, Models};
use playcrew_sim::Level;
use serde::Deserialize;
use serde_json::json;
use wildmatch::WildMatch;

use super::{BuildOptions, credits};
use crate::engine::asset::Kind;
use crate::engine::{check_image, stored};

/// The part of `game.json` that only a build reads.
#[derive(Default, Deserialize)]
#[serde(default)]
struct BuildSettings {
    version: Option<String>,
    copyright: String,
    include: Vec<String>,
    exclude: Vec<String>,
}

pub struct Contents {
    pub name: String,
    pub version: String,
    pub files: BTreeMap<ProjectPath, Arc<[u8]>>,
    pub credits: String,
    pub warnings: BTreeSet<String>,
}

/// Tests paths against glob patterns. A pattern that matches a folder matches everything in it.
fn matcher(patterns: &[String]) -> impl Fn(&ProjectPath) -> bool + use<> {
    let patterns = patterns
        .iter()
        .map(|it| it.trim_start_matches("./").trim_end_matches('/').replace("**/", "*"));
    let all = Vec::from_iter(
        patterns.flat_map(|it| [WildMatch::new(&it), WildMatch::new(&format!("{it}/*"))]),
    );
    move |path| all.iter().any(|it| it.matches(path.as_str()))
}

/// Lists the assets whose paths appear in quotes in a scene, a prefab or a script.
fn quoted_assets(path: &ProjectPath, bytes: &[u8]) -> Vec<ProjectPath> {
    if !matches!(Kind::of(path), Some(Kind::Scene | Kind::Prefab | Kind::Script)) {
        return Vec::new();
    }
    let Ok(TextFile { text, .. }) = TextFile::decode(path, bytes) else { return Vec::new() };
    // A script inside a scene has a backslash before each of its quotes.
    let quoted = text.split('"').map(|it| Models::without_prefix(it.trim_end_matches('\\')));
    let paths = quoted
        .filter(|it| it.len() < 500 && it.contains('.'))
        .filter_map(|it| ProjectPath::new(it.split('#').next()?).ok());
    paths
        .filter(|it| {
            matches!(Kind::of(it), Some(Kind::Mesh | Kind::Texture | Kind::Material | Kind::Audio))
        })
        .collect()
}

/// Reads an asset and the files that it refers to. Whatever has been read is shipped.
fn read_asset(path: &ProjectPath, assets: &mut RenderAssets) -> Result<()> {
    assets.inputs.required("file", path)?;
    match Kind::of(path) {
        Some(Kind::Mesh) => {
            let (name, mut models) = (format!("{}{path}", Models::PREFIX), Models::default());
            models.add(&name, &mut assets.inputs)?;
            assets.load_textures(models.geometry(&name));
        }
        Some(Kind::Material) => {
            let material = Material::load(path, &mut assets.inputs)?;
            for map in material.maps().into_iter().filter(|it| !it.is_empty()) {
                assets.inputs.required("texture", &ProjectPath::new(map)?)?;
            }
        }
        _ => {}
    }
    Ok(())
}

impl Contents {
    pub fn gather(project: &Project, scene: &ProjectPath, options: &BuildOptions) -> Result<Self> {
        let mut inputs = Inputs::new(project);
        let build_settings: BuildSettings = inputs
            .optional_text(GameSettings::FILE)?
            .map(|it| it.parse())
            .transpose()?
            .unwrap_or_default();
        let (is_included, is_excluded) =
            (matcher(&build_settings.include), matcher(&build_settings.exclude));
        let all = Vec::from_iter(
            project.search("").into_iter().filter_map(|it| ProjectPath::for_writing(&it, "").ok()),
        );
        // A game that may spawn any prefab loads all of them, so the excluded ones are hidden.
        inputs.excluded =
            all.iter().filter(|it| is_excluded(it)).map(ToString::to_string).collect();
        let level = Level::read(inputs.clone(), Some(scene))?;
        let titles =
            [options.name.as_ref(), Some(&level.settings.title), Some(&level.state.scene.name)];
        let name = titles
            .into_iter()
            .flatten()
            .find(|it| !it.trim().is_empty())
            .cloned()
            .unwrap_or(project.name());
        let version = options.version.clone().or(build_settings.version).unwrap_or("1.0.0".into());
        let icon = options.icon.as_ref().or(Some(&level.settings.icon)).filter(|it| !it.is_empty());
        if let Some(icon) = icon {
            check_image("icon", icon, &mut inputs)?;
        }

        let mut assets = RenderAssets::new(inputs);
        let needed = BTreeSet::from_iter(
            level
                .files
                .iter()
                .flat_map(|(path, bytes)| quoted_assets(path, bytes))
                .chain(level.files.keys().cloned()),
        );
        let extra = all.iter().filter(|it| {
            (is_included(it) || options.all_assets && Kind::of(it).is_some()) && !is_excluded(it)
        });
        for path in needed.iter().chain(extra) {
            if let Err(error) = read_asset(path, &mut assets) {
                assets.warnings.insert(error.message);
            }
        }
        let RenderAssets { mut inputs, mut warnings, .. } = assets;
        let kept = inputs.paths().filter(|it| is_excluded(it));
        warnings.extend(
            kept.map(|path| format!("{path} is excluded, but the game needs it, so it is shipped"))
                .chain(level.prefab_errors().chain(&level.warnings).cloned()),
        );
        warnings.extend(license_warnings(&inputs));
        for notice in all.iter().filter(|it| credits::is_notice(it) && !is_excluded(it)) {
            let folder = format!("{}/", notice.folder());
            if folder == "./" || inputs.paths().any(|it| it.as_str().starts_with(&folder)) {
                inputs.optional(notice)?;
            }
        }

        let mut settings = stored(&mut inputs, GameSettings::FILE)?.unwrap_or(json!({}));
        let overrides = json!({"title": name, "version": version, "startScene": scene, "mounts": null, "include": null, "exclude": null});
        json::merge(&mut settings, overrides);
        for (key, value) in [("icon", icon), ("bundleId", options.bundle_id.as_ref())] {
            if let Some(value) = value {
                settings[key] = json!(value);
            }
        }
        inputs.override_file(ProjectPath::new(GameSettings::FILE)?, json::tidy(settings));
        let files = inputs.into_files();
        if let Some(private) = files.keys().find(|it| it.check_is_game_file().is_err()) {
            return Err(Code::PermissionDenied
                .error(format!(
                    "the game uses {private}, which is in a folder that is never shipped"
                ))
                .hint("move it out of agents/, studio/, policies/ and hidden folders"));
        }
        let listed = project
            .read_text(&ProjectPath::new(credits::FILE)?)?
            .map_or("# Credits".into(), |it| it.text);
        let credits = format!(
            "{}\n\n{}\n",
            listed.trim_end(),
            markdown_text(
                format!("{name} {version}, made with Playcrew. {}", build_settings.copyright)
                    .trim_end()
            )
        );
        Ok(Self { name, version, files, credits, warnings })
    }
}

/// Warns of the shipped assets whose `.meta` file names a licence that restricts their use.
fn license_warnings(inputs: &Inputs) -> Vec<String> {
    let restricted = |path: &ProjectPath| {
        let credit = credits::Credit::of(path, &mut Inputs::new(inputs.project())).ok()??;
        let terms = playcrew_external::license::terms(&credit.license).ok()?;
        Some(terms.warnings.into_iter().map(|it| format!("{path}: {it}")).collect::<Vec<_>>())
    };
    inputs.paths().filter_map(restricted).flatten().collect()
}
