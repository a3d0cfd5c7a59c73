//! `playcrew tune`.

use std::path::PathBuf;

use clap::Args;
use playcrew_project::{Code, Result, json};
use playcrew_results::{CurvePoint, Metrics, Number, Target, Targets};
use playcrew_studio::Actor;
use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::common::{Common, Exit};
use crate::gate::{Check, save};
use crate::playtest::PlaytestArgs;
use crate::terminal::{Terminal, table};

#[derive(Args)]
pub struct Tune {
    /// What may change, and how far: 'Rift.width=0.5..3.5' or 'Player.character.jumpSpeed=6..9'
    #[arg(long = "param", required = true, value_name = "ENTITY.PROPERTY=MIN..MAX", value_parser = param)]
    params: Vec<Json>,
    /// What is to hold, such as 'deaths<=1'
    #[arg(long = "target", required = true, value_name = "EXPR")]
    targets: Vec<Check>,
    /// Write the plotted curve here, as a PNG
    #[arg(long, short = 'o', value_name = "FILE")]
    plot: Option<PathBuf>,
    #[command(flatten)]
    settings: PlaytestArgs,
}

fn param(text: &str) -> Result<Json, &'static str> {
    let read = || {
        let (path, range) = text.rsplit_once('=')?;
        // An entity's name may hold dots, as Blender's do, so the property starts at the last known
        // component name.
        let components = playcrew_scene::components::names().chain(["vars"]);
        let dot =
            components.filter_map(|it| path.rfind(&format!(".{it}."))).max().or(path.rfind('.'))?;
        let (min, max) = range.split_once("..")?;
        let [min, max] = [min, max].map(|it| it.trim().parse::<f64>().ok());
        Some(
            json!({"entity": &path[..dot], "property": path[dot + 1..].trim(), "min": min?, "max": max?}),
        )
    };
    read().ok_or("give an entity, its param and a range: 'Rift.width=0.5..3.5'")
}

#[derive(Deserialize)]
struct Tuned {
    met: bool,
    changes: Vec<Change>,
    operations: Json,
    diff: Option<String>,
    no_diff: Option<String>,
    before: Metrics,
    after: Metrics,
    fresh_runs: u32,
    curve: Curve,
}

#[derive(Deserialize)]
struct Change {
    name: String,
    param: String,
    from: Number,
    to: Number,
}

#[derive(Deserialize)]
struct Curve {
    name: String,
    param: String,
    points: Vec<CurvePoint>,
}

impl Tune {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let mut targets = Targets::default();
        for check in &self.targets {
            let Some(target) = check.target() else {
                return Ok(Exit::UsageError(
                    Code::InvalidArguments.error(format!("`{check}`: a target takes >=, <= or =")),
                ));
            };
            // Two targets on one metric make a range.
            let [new, old] = [Some(target), targets.0.get(&check.metric).copied()]
                .map(|it| it.map(|it| it.limits(&check.metric)).unwrap_or_default());
            targets
                .0
                .insert(check.metric.clone(), Target::between(new.0.or(old.0), new.1.or(old.1)));
        }
        let mut arguments = self.settings.arguments()?;
        json::merge(&mut arguments, json!({"params": self.params, "targets": targets}));
        let reply = common.open()?.call(
            &Actor::human("user"),
            "playtest_tune",
            arguments,
            &Terminal::new(false),
        )?;
        if let (Some(path), Some(png)) = (&self.plot, &reply.image) {
            save(path, png)?;
        }
        let tuned: Tuned = reply.parse()?;
        common.show(&reply.data, || format!("{}\n{}", reply.summary, tuned.describe(&targets)));
        Ok(Exit::failed_if(!tuned.met))
    }
}

impl Tuned {
    fn describe(&self, targets: &Targets) -> String {
        let value_of =
            |metrics: &Metrics, name: &str| Number::or_never(metrics.get(name).map(Number));
        let mut text = String::from(if self.met || self.changes.is_empty() {
            ""
        } else {
            "The nearest was:\n"
        });
        text.extend(
            self.changes
                .iter()
                .map(|it| format!("  {}.{} {} → {}\n", it.name, it.param, it.from, it.to)),
        );
        let moved = targets
            .0
            .keys()
            .map(|it| [it.clone(), value_of(&self.before, it), value_of(&self.after, it)]);
        text += &format!(
            "\n{}\n",
            table([&format!("On {} fresh runs", self.fresh_runs), "Before", "After"], moved)
        );
        let Curve { name, param, points } = &self.curve;
        let point = |it: &CurvePoint| {
            [
                it.value.to_string(),
                Vec::from_iter(targets.0.keys().map(|name| value_of(&it.metrics, name))).join(", "),
            ]
        };
        let metrics = Vec::from_iter(targets.0.keys().cloned()).join(", ");
        text += &format!(
            "\n{}\n",
            table([&format!("{name}.{param}"), &metrics], points.iter().map(point))
        );
        if let Some(change) = self.diff.as_ref().or(self.no_diff.as_ref()) {
            text += &format!("\nNothing was edited.\n{}", change.trim_end());
        } else if self.met && !self.changes.is_empty() {
            let arguments =
                json!({"operations": self.operations}).to_string().replace('\'', "\\u0027");
            text += &format!(
                "\nNothing was edited. To make the change:\n  playcrew call batch '{arguments}'"
            );
        }
        text
    }
}
