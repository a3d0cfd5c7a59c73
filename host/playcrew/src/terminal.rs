//! The person at the terminal: what they see, and how they answer or cancel.

use std::fmt::Display;
use std::io::{BufRead, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use comfy_table::{Table, presets};
use indicatif::{ProgressBar, ProgressStyle};
use playcrew_project::Progress;
use playcrew_tools::{Answer, Approval, Client};

/// A line on standard output.
macro_rules! print_out {
    ($($part:tt)*) => { $crate::terminal::write_stdout(&$crate::terminal::sanitize(&(format!($($part)*) + "\n"))) };
}

/// A line on standard error.
macro_rules! print_err {
    ($($part:tt)*) => { $crate::terminal::write_stderr(&$crate::terminal::sanitize(&(format!($($part)*) + "\n"))) };
}

static IS_CANCELLED: AtomicBool = AtomicBool::new(false);

pub fn write_stdout(text: &str) {
    // A closed pipe, as `| head` leaves, is no reason to stop the work.
    _ = std::io::stdout().write_all(text.as_bytes());
}

/// Like [`write_stdout`], it ignores a closed pipe.
pub fn write_stderr(text: &str) {
    _ = std::io::stderr().write_all(text.as_bytes());
}

/// Replaces control characters, so that text from a project cannot send escape codes to the
/// terminal.
pub fn sanitize(text: &str) -> String {
    text.replace(|letter: char| letter.is_control() && letter != '\n' && letter != '\t', "\u{fffd}")
}

pub fn print_warnings(warnings: impl IntoIterator<Item = impl Display>) {
    for warning in warnings {
        print_err!("warning: {warning}");
    }
}

pub fn table<const N: usize>(
    heading: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    let mut table = Table::new();
    table.load_preset(presets::NOTHING).set_header(heading).add_rows(rows);
    for column in table.column_iter_mut() {
        column.set_padding((0, 2));
    }
    table.trim_fmt()
}

pub struct Terminal {
    bar: ProgressBar,
    says_yes: bool,
}

impl Terminal {
    /// From here on Ctrl-C cancels the work, and a second one ends the program.
    pub fn new(says_yes: bool) -> Self {
        _ = ctrlc::set_handler(|| {
            if IS_CANCELLED.swap(true, Relaxed) {
                std::process::exit(130);
            }
        });
        let style = ProgressStyle::with_template("{msg} {bar:30} {pos}/{len}")
            .expect("the template is valid");
        Self { bar: ProgressBar::no_length().with_style(style), says_yes }
    }

    /// Removes the progress bar. Call it before printing.
    pub fn clear(&self) {
        self.bar.finish_and_clear();
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.clear();
    }
}

impl Progress for Terminal {
    fn progress(&self, done: u32, total: u32) {
        self.bar.update(|state| {
            state.set_len(total.into());
            state.set_pos(done.into());
        });
    }

    fn is_cancelled(&self) -> bool {
        IS_CANCELLED.load(Relaxed)
    }
}

impl Client for Terminal {
    fn ask(&self, approval: &Approval) -> Answer {
        if self.says_yes {
            return Answer::Allow;
        }
        if !std::io::stdin().is_terminal() {
            return Answer::Unasked;
        }
        // Holding this lock makes the members of a parallel stage ask one at a time.
        let mut input = std::io::stdin().lock().lines();
        self.clear();
        write_stderr(&format!("{} [y/N] ", sanitize(&approval.to_string())));
        let line = input.next().and_then(Result::ok).unwrap_or_default();
        if ["y", "yes"].contains(&line.trim().to_lowercase().as_str()) {
            Answer::Allow
        } else {
            Answer::Decline
        }
    }

    fn begin(&self, work: &str) {
        self.bar.reset();
        self.bar.set_message(sanitize(work));
    }
}
