//! `playcrew env`, which the Python package's Gymnasium environment runs.
//!
//! It prints a line that describes the level. Each line of input is then a list with a request for
//! each copy of the level, and is answered by a list of transitions.

use std::io::BufRead;

use clap::Args;
use playcrew_playtest::{Action, Environment, TestLevel};
use playcrew_project::{Code, Error, Result, json};
use playcrew_results::Arguments;
use playcrew_routes::Control;
use rayon::prelude::*;
use serde::Deserialize;
use serde_json::json;

use crate::common::{Common, Exit};
use crate::terminal::write_stdout;

#[derive(Args)]
pub struct Env {
    #[arg(long, value_parser = crate::common::seconds)]
    seconds: Option<f64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Request {
    /// With a seed.
    Reset(u64),
    Step(Action),
}

impl Env {
    pub fn run(self, common: &Common) -> Result<Exit> {
        let config = Arguments { seconds: self.seconds, ..Arguments::default() }
            .into_config(&mut Vec::new())?;
        let level = TestLevel::new(common.open()?.playable()?.game(), config)?;
        let first = Environment::new(&level, 0)?;
        let name = |it: &Control| match it {
            Control::Key(key) => format!("key:{key}"),
            Control::Action(name, _) => name.clone(),
        };
        let (buttons, size) =
            (Vec::from_iter(first.buttons().map(name)), first.transition().observation.len());
        let description = json!({"buttons": buttons, "size": size, "seconds": level.time_limit()});
        write_stdout(&format!("{description}\n"));
        drop(first);
        let mut copies = Vec::new();
        for line in std::io::stdin().lock().lines() {
            let line = line.map_err(|cause| Error::io("read", "standard input", cause))?;
            let requests: Vec<Request> = serde_json::from_str(&line)
                .map_err(|cause| Code::InvalidArguments.error(cause.to_string()))?;
            copies.resize_with(requests.len(), || None);
            let answer = |(copy, request): (&mut Option<_>, Request)| match (request, copy) {
                (Request::Reset(seed), copy) => {
                    Ok(copy.insert(Environment::new(&level, seed)?).transition())
                }
                (Request::Step(action), Some(copy)) => Ok(copy.step(&action)),
                (_, None) => {
                    Err(Code::InvalidState.error("reset the environment before its first step"))
                }
            };
            let answers: Result<Vec<_>> = copies.par_iter_mut().zip(requests).map(answer).collect();
            write_stdout(&format!("{}\n", json::to_value(answers?)));
        }
        Ok(Exit::Done)
    }
}
