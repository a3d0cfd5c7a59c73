//! Shows progress while a large bot is compiled to machine code, which is done once for each build.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use playcrew_project::Result;
use playcrew_sandbox::{Binary, policy};

use crate::Client;

/// The compiler tells nothing of its progress, so the bar goes by time, at about this rate.
const BYTES_PER_SECOND: usize = 800_000;

pub fn compile_policy(binary: &Binary, client: &dyn Client) -> Result<()> {
    let (expected, (sender, receiver)) =
        ((binary.bytes.len() / BYTES_PER_SECOND) as u32, mpsc::channel());
    std::thread::scope(|scope| {
        scope.spawn(move || sender.send(policy::Component::load(binary).map(drop)));
        for second in 1.. {
            match receiver.recv_timeout(Duration::from_secs(1)) {
                Ok(outcome) => return outcome,
                Err(RecvTimeoutError::Disconnected) => break,
                Err(RecvTimeoutError::Timeout) if second == 1 => {
                    client.begin(&format!("Compiling {}, for the first time", binary.name));
                }
                Err(RecvTimeoutError::Timeout) => client.progress(second, expected.max(second + 1)),
            }
        }
        Ok(())
    })
}
