//! How long work reports to whoever waits for it.

pub trait Progress: Sync {
    fn progress(&self, done: u32, total: u32);
    fn is_cancelled(&self) -> bool;
}
