//! The person at the terminal: what they see, and how they answer or cancel.

use std::io::{BufRead, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use comfy_table::{Table, presets};
use indicatif::{ProgressBar, ProgressStyle};
use playcrew_playtest::Watch;
use playcrew_tools::{Answer, Approval, Client};

/// A line on standard output.
macro_rules! say {
    ($($part:tt)*) => { $crate::terminal::print(&$crate::terminal::harmless(&(format!($($part)*) + "\n"))) };
}

/// A line on standard error.
macro_rules! remark {
    ($($part:tt)*) => { $crate::terminal::print_aside(&$crate::terminal::harmless(&(format!($($part)*) + "\n"))) };
}

static IS_CANCELLED: AtomicBool = AtomicBool::new(false);

pub fn print(text: &str) {
    // A reader that has gone, as `head` does, is no reason to stop the work.
    _ = std::io::stdout().write_all(text.as_bytes());
}

/// On standard error, whose reader may have gone too.
pub fn print_aside(text: &str) {
    _ = std::io::stderr().write_all(text.as_bytes());
}

/// Text from a project must not be able to command the terminal.
pub fn harmless(text: &str) -> String {
    text.replace(|letter: char| letter.is_control() && letter != '\n' && letter != '\t', "\u{fffd}")
}

pub fn table<const N: usize>(
    heading: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> String {
    let mut table = Table::new();
    table.load_preset(presets::NOTHING).set_header(heading).add_rows(rows);
    table.column_iter_mut().for_each(|column| _ = column.set_padding((0, 2)));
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
        let style = ProgressStyle::with_template("{msg} {bar:30} {pos}/{len} runs")
            .expect("the template is valid");
        Self { bar: ProgressBar::no_length().with_style(style), says_yes }
    }

    /// Takes the progress bar away, before printing.
    pub fn clear(&self) {
        self.bar.finish_and_clear();
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.clear();
    }
}

impl Watch for Terminal {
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
        // Members of a parallel stage ask one at a time.
        let mut keyboard = std::io::stdin().lock().lines();
        self.clear();
        print_aside(&format!("{} [y/N] ", harmless(&approval.to_string())));
        let line = keyboard.next().and_then(Result::ok).unwrap_or_default();
        if ["y", "yes"].contains(&line.trim().to_lowercase().as_str()) {
            Answer::Allow
        } else {
            Answer::Decline
        }
    }

    fn begin(&self, work: &str) {
        self.bar.reset();
        self.bar.set_message(harmless(work));
    }
}
