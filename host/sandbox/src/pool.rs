//! Instances that are used again. Making one maps memory, which is slow and holds up other threads.
//!
//! One goes back to how it started by its own `restore`. Only built-in guests are trusted with
//! that: another's could keep something from the last run, and runs would no longer repeat.

use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use wasmtime::Store;

use crate::guest::{Guest, State};
use crate::{Binary, Fault};

/// Memory never shrinks, so an instance that has grown past this is let go.
const MAX_KEPT_BYTES: usize = 16 << 20;

pub(crate) trait Resumable: Sized + 'static {
    type Host: ?Sized + 'static;

    fn save(&self, store: &mut Store<State<Self::Host>>) -> wasmtime::Result<Vec<u8>>;
    fn restore(&self, store: &mut Store<State<Self::Host>>, image: &[u8]) -> wasmtime::Result<()>;
}

type Pooled<B> = Box<Guest<<B as Resumable>::Host, B>>;

struct Shelf<B: Resumable> {
    /// Of an instance that has just started.
    image: OnceLock<Vec<u8>>,
    idle: Mutex<Vec<Pooled<B>>>,
}

pub(crate) struct Pool<B: Resumable>(Option<Arc<Shelf<B>>>);

impl<B: Resumable> Clone for Pool<B> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

/// It goes back to its pool when it is dropped.
pub(crate) struct Lent<B: Resumable> {
    guest: Option<Pooled<B>>,
    pool: Pool<B>,
}

impl<B: Resumable> Pool<B> {
    pub fn for_guests_of(binary: &Binary) -> Self {
        let shelf = || Arc::new(Shelf { image: OnceLock::new(), idle: Mutex::default() });
        Self(binary.is_built_in.then(shelf))
    }

    pub fn start(
        &self,
        name: &str,
        fuel: u64,
        instantiate: impl FnOnce(&mut Store<State<B::Host>>) -> wasmtime::Result<B>,
    ) -> Result<Lent<B>, Fault> {
        let idle = self
            .0
            .as_ref()
            .and_then(|it| it.idle.lock().unwrap_or_else(PoisonError::into_inner).pop());
        let is_used = idle.is_some();
        let mut guest =
            idle.map_or_else(|| Guest::start(name, fuel, instantiate).map(Box::new), Ok)?;
        match self.0.as_ref().map(|it| (it.image.get(), &it.image)) {
            Some((Some(image), _)) if is_used => {
                guest.begin_again(|it, store| it.restore(store, image))?
            }
            Some((None, slot)) => _ = slot.set(guest.begin_again(B::save)?),
            _ => {}
        }
        Ok(Lent { guest: Some(guest), pool: self.clone() })
    }
}

impl<B: Resumable> Deref for Lent<B> {
    type Target = Pooled<B>;

    fn deref(&self) -> &Pooled<B> {
        self.guest.as_ref().expect("only dropping takes it")
    }
}

impl<B: Resumable> DerefMut for Lent<B> {
    fn deref_mut(&mut self) -> &mut Pooled<B> {
        self.guest.as_mut().expect("only dropping takes it")
    }
}

impl<B: Resumable> Drop for Lent<B> {
    fn drop(&mut self) {
        let sound =
            self.guest.take().filter(|it| it.is_sound() && it.memory_bytes() <= MAX_KEPT_BYTES);
        if let Some((shelf, guest)) = self.pool.0.as_ref().zip(sound) {
            shelf.idle.lock().unwrap_or_else(PoisonError::into_inner).push(guest);
        }
    }
}
