//! What the export macros need: a place for the guest's state, and panic reports.

use std::cell::RefCell;

/// Holds the one instance of the author's type between calls.
pub struct Slot<T>(RefCell<Option<T>>);

// SAFETY: a guest has one thread.
unsafe impl<T> Sync for Slot<T> {}

impl<T> Slot<T> {
    pub const fn empty() -> Self {
        Self(RefCell::new(None))
    }

    pub const fn holding(state: T) -> Self {
        Self(RefCell::new(Some(state)))
    }

    pub fn with_or<R>(&self, create: impl FnOnce() -> T, action: impl FnOnce(&mut T) -> R) -> R {
        action(self.0.borrow_mut().get_or_insert_with(create))
    }

    pub fn put(&self, state: T) {
        self.0.replace(Some(state));
    }

    pub fn with<R>(&self, action: impl FnOnce(&mut T) -> R) -> R {
        action(self.0.borrow_mut().as_mut().expect("the host starts a guest first"))
    }
}

/// Sends panic messages to the host. Every entry point that can run first calls it.
pub fn report_panics() {
    std::panic::set_hook(Box::new(|panic| {
        let message = panic.payload_as_str().unwrap_or("no message");
        let place = panic.location().map(|at| format!(" ({}:{})", at.file(), at.line()));
        crate::shared::wit::log::panicked(&format!("{message}{}", place.unwrap_or_default()));
    }));
}
