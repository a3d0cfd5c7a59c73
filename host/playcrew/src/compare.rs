//! `playcrew compare`.

use clap::Args;
use playcrew_project::Result;
use playcrew_results::review::{Difference, Differences};
use playcrew_results::{Comparison, Number, Row};
use playcrew_studio::{Actor, Effect};
use serde::Deserialize;
use serde_json::json;

use crate::common::{Common, Exit};
use crate::terminal::{Terminal, table};

#[derive(Args)]
pub struct Compare {
    /// A playtest, such as P-1
    before: String,
    /// A later one
    after: String,
    /// Record the outcome as the effect of this item's fix
    #[arg(long, value_name = "ID")]
    feedback: Option<String>,
}

#[derive(Deserialize)]
struct Compared {
    before: String,
    after: String,
    effect: Option<Effect>,
    #[serde(flatten)]
    overall: Comparison,
    #[serde(flatten)]
    differences: Differences,
}

pub fn rows_table<'a>(rows: impl Iterator<Item = (&'a String, &'a Row)>) -> String {
    let row = |(name, row): (&String, &Row)| {
        let interval = row.interval.map(|[low, high]| format!("{low:+} to {high:+}"));
        let [before, after] = [row.before, row.after].map(Number::or_never);
        [name.clone(), before, after, interval.unwrap_or_default(), row.verdict.to_string()]
    };
    table(["Metric", "Before", "After", "Change, 99.5% sure", ""], rows.map(row))
}

fn differences_table(heading: &str, all: &[Difference]) -> String {
    let row = |it: &Difference| {
        [it.name.clone(), it.metric.clone(), it.before.to_string(), it.after.to_string()]
    };
    let text =
        format!("\n{}\n", table([heading, "Differs in", "Before", "After"], all.iter().map(row)));
    if all.is_empty() { String::new() } else { text }
}

impl Compare {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let arguments =
            json!({"before": self.before, "after": self.after, "feedback": self.feedback});
        let reply = common.open()?.call(
            &Actor::human("user"),
            "playtest_compare",
            arguments,
            &Terminal::new(false),
        )?;
        let Compared {
            before,
            after,
            effect,
            differences,
            overall: Comparison { rows, verdict, rationale, .. },
        } = reply.parse()?;
        common.show(&reply.data, || {
            let pairs = rationale
                .confirmed
                .then(|| format!(", on {} pairs of fresh runs", rationale.paired_runs));
            let mut text = format!("{before} to {after}: {verdict}{}\n", pairs.unwrap_or_default());
            text.extend(rationale.caveats().map(|it| format!("  {it}\n")));
            text.extend(rationale.trade_offs.iter().map(|it| format!("  at the price of {it}\n")));
            text += &format!("\n{}\n", rows_table(rows.iter()));
            text += &differences_table("Section", &differences.sections);
            text += &differences_table("Jump", &differences.jumps);
            text.extend(
                self.feedback
                    .zip(effect)
                    .map(|(id, it)| format!("\nThe fix for {id}: {}", it.describe())),
            );
            text
        });
        Ok(Exit::Done)
    }
}
