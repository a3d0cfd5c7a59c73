//! Reuses instances. Creating one maps memory, which is slow and blocks other threads.
//!
//! An instance is reset by its own `restore` export. Only built-in guests are trusted with that:
//! another guest could keep state from its last run, and runs would no longer repeat.

use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use wasmtime::Store;

use crate::guest::{Guest, State};
use crate::{Binary, Fault};

/// Memory never shrinks, so an instance that has grown past this is not reused.
const MAX_POOLED_BYTES: usize = 16 << 20;

pub(crate) trait Resumable: Sized + 'static {
    type Host: ?Sized + 'static;

    fn save(&self, store: &mut Store<State<Self::Host>>) -> wasmtime::Result<Vec<u8>>;
    fn restore(&self, store: &mut Store<State<Self::Host>>, image: &[u8]) -> wasmtime::Result<()>;
}

type Pooled<B> = Box<Guest<<B as Resumable>::Host, B>>;

struct PoolState<B: Resumable> {
    /// The memory image of a fresh instance.
    image: OnceLock<Vec<u8>>,
    idle: Mutex<Vec<Pooled<B>>>,
}

pub(crate) struct Pool<B: Resumable>(Option<Arc<PoolState<B>>>);

impl<B: Resumable> Clone for Pool<B> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

/// An instance that returns to its pool when it is dropped.
pub(crate) struct PooledInstance<B: Resumable> {
    guest: Option<Pooled<B>>,
    pool: Pool<B>,
}

impl<B: Resumable> Pool<B> {
    pub fn for_guests_of(binary: &Binary) -> Self {
        let pool_state = || Arc::new(PoolState { image: OnceLock::new(), idle: Mutex::default() });
        Self(binary.is_built_in.then(pool_state))
    }

    pub fn start(
        &self,
        name: &str,
        fuel: u64,
        instantiate: impl FnOnce(&mut Store<State<B::Host>>) -> wasmtime::Result<B>,
    ) -> Result<PooledInstance<B>, Fault> {
        let idle = self
            .0
            .as_ref()
            .and_then(|it| it.idle.lock().unwrap_or_else(PoisonError::into_inner).pop());
        let is_used = idle.is_some();
        let mut guest =
            idle.map_or_else(|| Guest::start(name, fuel, instantiate).map(Box::new), Ok)?;
        match self.0.as_ref().map(|it| (it.image.get(), &it.image)) {
            Some((Some(image), _)) if is_used => {
                guest.call_and_reset(|it, store| it.restore(store, image))?
            }
            Some((None, slot)) => _ = slot.set(guest.call_and_reset(B::save)?),
            _ => {}
        }
        Ok(PooledInstance { guest: Some(guest), pool: self.clone() })
    }
}

impl<B: Resumable> Deref for PooledInstance<B> {
    type Target = Pooled<B>;

    fn deref(&self) -> &Pooled<B> {
        self.guest.as_ref().expect("only dropping takes it")
    }
}

impl<B: Resumable> DerefMut for PooledInstance<B> {
    fn deref_mut(&mut self) -> &mut Pooled<B> {
        self.guest.as_mut().expect("only dropping takes it")
    }
}

impl<B: Resumable> Drop for PooledInstance<B> {
    fn drop(&mut self) {
        let reusable =
            self.guest.take().filter(|it| it.is_usable() && it.memory_bytes() <= MAX_POOLED_BYTES);
        if let Some((pool_state, guest)) = self.pool.0.as_ref().zip(reusable) {
            pool_state.idle.lock().unwrap_or_else(PoisonError::into_inner).push(guest);
        }
    }
}
