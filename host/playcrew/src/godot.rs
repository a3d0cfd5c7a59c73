//! `playcrew init --godot` and `playcrew allow`.

use std::path::{Path, PathBuf};

use clap::Args;
use playcrew_godot::{Discovery, Settings, consent, discover};
use playcrew_import::Place;
use playcrew_project::{Code, Error, Project, ProjectPath, Result, json};
use playcrew_scene::GameSettings;
use serde_json::json;

use crate::common::{Common, Exit};

#[derive(Args)]
#[command(next_help_heading = "A Godot game")]
pub struct GodotArgs {
    /// The folder of a Godot 4 game to play, which allows its scripts to run. --goal then also takes a path, `group:NAME`, `signal:NAME` or `pickups`
    #[arg(long, value_name = "GAME", conflicts_with_all = ["example", "from"])]
    pub godot: Option<PathBuf>,
    /// The player's name, path or group [default: the body that reads input]
    #[arg(long, requires = "godot")]
    player: Option<String>,
    /// The scene to start with, such as res://levels/one.tscn [default: the main scene]
    #[arg(long, requires = "godot", value_name = "SCENE")]
    level: Option<String>,
    /// Inputs to tap to get past a menu, such as ui_down,ui_accept or key:enter
    #[arg(long, requires = "godot", value_delimiter = ',', value_name = "INPUTS")]
    menu: Vec<String>,
}

fn canonical(folder: &Path) -> Result<PathBuf> {
    folder.canonicalize().map_err(|cause| Error::io("open", folder.display(), cause))
}

/// The way from one canonical folder to another, so that the two can be moved together.
fn relative(from: &Path, to: &Path) -> PathBuf {
    let shared = from.components().zip(to.components()).take_while(|it| it.0 == it.1).count();
    let up = from.components().skip(shared).map(|_| std::path::Component::ParentDir);
    if shared == 0 { to.into() } else { up.chain(to.components().skip(shared)).collect() }
}

impl GodotArgs {
    pub fn init(self, game: &Path, goal: Option<Place>, folder: &Path) -> Result<Discovery> {
        let (game, is_new) = (canonical(game)?, !folder.exists());
        std::fs::create_dir_all(folder)
            .map_err(|cause| Error::io("create", folder.display(), cause))?;
        let made = self.make_project(&game, goal, folder);
        if made.is_err() && is_new {
            _ = std::fs::remove_dir_all(folder);
        }
        made
    }

    fn make_project(self, game: &Path, goal: Option<Place>, folder: &Path) -> Result<Discovery> {
        let (project, file) = (Project::open(folder)?, ProjectPath::new(GameSettings::FILE)?);
        if project.exists(file.as_str()) {
            let error = Code::Conflict
                .error(format!("{} is there already", folder.join(file.as_str()).display()));
            return Err(error.hint("choose another folder, or edit that file"));
        }
        let scene =
            self.level.map(|it| if it.contains("://") { it } else { format!("res://{it}") });
        let settings = Settings {
            path: relative(&canonical(folder)?, game),
            scene: scene.unwrap_or_default(),
            menu: self.menu,
            player: self.player.unwrap_or_default(),
            goal: match goal {
                Some(Place::Point([x, y, z])) => format!("{x},{y},{z}"),
                Some(Place::Node(it)) => it,
                None => String::new(),
            },
            ..Settings::default()
        };
        consent::grant(&settings.folder(&project)?)?;
        let discovery = discover(&project, settings)?;
        let title = game.file_name().map(|it| it.to_string_lossy());
        project.change(|writes| {
            writes.put(
                file.clone(),
                json::tidy(json!({"title": title, "godot": discovery.settings})),
            );
            Ok(())
        })?;
        Ok(discovery)
    }
}

#[derive(Args)]
pub struct Allow {
    /// The game's folder
    game: PathBuf,
    /// Take the permission back
    #[arg(long)]
    revoke: bool,
}

impl Allow {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let game = canonical(&self.game)?;
        if self.revoke { consent::revoke(&game) } else { consent::grant(&game) }?;
        let may = if self.revoke { "may no longer" } else { "may now" };
        let text = || format!("The game in {} {may} run.", game.display());
        common.show(json!({"game": game, "allowed": !self.revoke}), text);
        Ok(Exit::Done)
    }
}
