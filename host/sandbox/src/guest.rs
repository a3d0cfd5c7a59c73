//! One instance in its own store: fuel, memory caps, and the imports that every world has.

use std::ptr::NonNull;

use playcrew_project::{Code, shorten};
use wasmtime::component::{HasSelf, InstancePre, Linker};
use wasmtime::{ResourceLimiter, Store, Trap, bail};

use crate::engine::{ENGINE, GUEST_STACK_BYTES};
use crate::wire::{log, random, types};
use crate::{Binary, Fault, compile};

const MAX_MEMORY_BYTES: usize = 256 << 20;
const MAX_TABLE_ELEMENTS: usize = 1 << 20;
const MAX_LOG_LINES: u32 = 1000;
const MAX_LOG_LINE_BYTES: usize = 2000;
/// The fuel for one call. A unit is about one instruction.
pub const FUEL: u64 = 400_000_000;
/// What the cheapest import costs, in the same units.
const IMPORT_FUEL: u64 = 200;

/// What the host of any guest provides.
pub trait BaseHost {
    fn random(&mut self) -> u32;
    fn log(&mut self, text: &str);
    /// The number of entities that a searching import looks through, which sets its fuel cost.
    fn search_size(&self) -> usize;
}

pub(crate) struct State<H: ?Sized> {
    /// Set only while [`Guest::call`] holds the borrow that it came from.
    host: Option<NonNull<H>>,
    import_fuel: u64,
    allocated: Allocated,
    log_lines: u32,
    panic: Option<String>,
}

// SAFETY: `host` is `None` whenever the store can be moved.
#[expect(unsafe_code, reason = "see `State::host`")]
unsafe impl<H: ?Sized> Send for State<H> {}

impl<H: ?Sized> State<H> {
    pub fn charge_fuel(&mut self, fuel: u64) -> wasmtime::Result<()> {
        self.import_fuel = self.import_fuel.checked_sub(fuel).ok_or(Trap::OutOfFuel)?;
        Ok(())
    }

    #[expect(unsafe_code, reason = "a store's data must be 'static, and a host is only borrowed")]
    pub fn host(&mut self) -> wasmtime::Result<&mut H> {
        self.charge_fuel(IMPORT_FUEL)?;
        let Some(mut host) = self.host else { bail!("it called the host while starting up") };
        // SAFETY: `call` holds the only other way to the host, and leaves it unused while this is set.
        Ok(unsafe { host.as_mut() })
    }
}

/// The totals over all of a guest's memories and tables.
#[derive(Default)]
struct Allocated {
    memory_bytes: usize,
    table_elements: usize,
}

impl ResourceLimiter for Allocated {
    fn memory_growing(
        &mut self,
        current: usize,
        desired: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        self.memory_bytes = self.memory_bytes.saturating_add(desired - current);
        if self.memory_bytes > MAX_MEMORY_BYTES {
            bail!("it asked for more than its {} MiB of memory", MAX_MEMORY_BYTES >> 20);
        }
        Ok(true)
    }

    fn table_growing(
        &mut self,
        current: usize,
        desired: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        self.table_elements = self.table_elements.saturating_add(desired - current);
        if self.table_elements > MAX_TABLE_ELEMENTS {
            bail!("it asked for more than its {MAX_TABLE_ELEMENTS} table elements");
        }
        Ok(true)
    }

    fn instances(&self) -> usize {
        64
    }

    fn memories(&self) -> usize {
        4
    }
}

impl<H: ?Sized> types::Host for State<H> {}

impl<H: BaseHost + ?Sized> random::Host for State<H> {
    fn next(&mut self) -> wasmtime::Result<u32> {
        Ok(self.host()?.random())
    }
}

impl<H: BaseHost + ?Sized> log::Host for State<H> {
    fn write(&mut self, text: String) -> wasmtime::Result<()> {
        self.charge_fuel(IMPORT_FUEL + text.len() as u64)?;
        if self.log_lines < MAX_LOG_LINES {
            self.log_lines += 1;
            self.host()?.log(shorten(&text, MAX_LOG_LINE_BYTES));
        }
        Ok(())
    }

    fn panicked(&mut self, message: String) -> wasmtime::Result<()> {
        self.panic = Some(shorten(&message, MAX_LOG_LINE_BYTES).into());
        self.charge_fuel(IMPORT_FUEL + message.len() as u64)
    }
}

pub(crate) type HostState<H> = HasSelf<State<H>>;

/// Compiles a component and checks it against a world. `link` supplies the imports, and
/// `index` looks up the exports.
pub(crate) fn prepare<H: ?Sized + 'static, P>(
    binary: &Binary,
    world: &str,
    link: impl FnOnce(&mut Linker<State<H>>) -> wasmtime::Result<()>,
    index: impl FnOnce(InstancePre<State<H>>) -> wasmtime::Result<P>,
) -> playcrew_project::Result<P> {
    let mut linker = Linker::new(&ENGINE);
    let prepared = link(&mut linker)
        .and_then(|()| index(linker.instantiate_pre(&compile::component(&binary.bytes)?)?));
    prepared.map_err(|cause| {
        let cause = format!("{cause:#}").split_whitespace().collect::<Vec<_>>().join(" ");
        let message = format!(
            "{} is not a usable `{world}` component: {}",
            binary.origin,
            shorten(&cause, 400)
        );
        Code::InvalidComponent.error(message).hint(load_hint(&binary.bytes, world))
    })
}

fn load_hint(bytes: &[u8], world: &str) -> String {
    const PACKAGE: &str = "playcrew:guest/";
    let sections = wasmparser::Parser::new(0).parse_all(bytes).map_while(Result::ok);
    let imports = sections.filter_map(|it| {
        if let wasmparser::Payload::ComponentImportSection(it) = it { Some(it) } else { None }
    });
    let names = Vec::from_iter(imports.flatten().map_while(Result::ok).map(|it| it.name.name));
    let version = names
        .iter()
        .filter(|it| it.starts_with(PACKAGE))
        .find_map(|it| Some(it.split_once('@')?.1).filter(|it| *it != "0.1.0"));
    let uses = |parts: &[&str]| {
        parts.iter().any(|part| names.iter().any(|it| it.starts_with(&format!("{PACKAGE}{part}@"))))
    };
    let worlds = [
        ("policy", uses(&["senses", "input", "run", "routes"])),
        ("behavior", uses(&["scene", "physics", "events"])),
        ("loop-template", uses(&["studio"])),
    ];
    match (version, worlds.into_iter().find(|(name, is_it)| *is_it && *name != world)) {
        (Some(version), _) => format!("it is for playcrew:guest@{version}, and this is 0.1.0: update Playcrew, or build it again with `playcrew component build`"),
        (_, Some((other, _))) => format!("it is a `{other}` component: move it to the folder for those, which `playcrew component list` shows"),
        _ => "build it with `playcrew component build`: for the playcrew:guest@0.1.0 WIT, with no WASI. If it is from a later Playcrew, update this one".into(),
    }
}

pub(crate) struct Guest<H: ?Sized + 'static, B> {
    name: String,
    fuel: u64,
    store: Store<State<H>>,
    bindings: B,
    /// False from the start of a call until it has returned without a fault.
    is_usable: bool,
}

impl<H: ?Sized + 'static, B> Guest<H, B> {
    pub fn start(
        name: &str,
        fuel: u64,
        instantiate: impl FnOnce(&mut Store<State<H>>) -> wasmtime::Result<B>,
    ) -> Result<Self, Fault> {
        let state = State {
            host: None,
            import_fuel: 0,
            allocated: Allocated::default(),
            log_lines: 0,
            panic: None,
        };
        let mut store = Store::new(&ENGINE, state);
        store.limiter(|state| &mut state.allocated);
        store.set_hostcall_fuel(MAX_MEMORY_BYTES);
        let bindings = metered(&mut store, fuel, instantiate).map_err(|cause| Fault {
            guest: name.into(),
            tick: None,
            cause,
        })?;
        Ok(Self { name: name.into(), fuel, store, bindings, is_usable: true })
    }

    pub fn bindings(&self) -> &B {
        &self.bindings
    }

    pub fn store(&self) -> &Store<State<H>> {
        &self.store
    }

    pub fn is_usable(&self) -> bool {
        self.is_usable
    }

    pub fn memory_bytes(&self) -> usize {
        self.store.data().allocated.memory_bytes
    }

    /// Calls an export that needs no host, and resets the log limit for a new run.
    #[expect(unsafe_code, reason = "see `State::host`")]
    pub fn call_and_reset<R>(
        &mut self,
        export: impl FnOnce(&B, &mut Store<State<H>>) -> wasmtime::Result<R>,
    ) -> Result<R, Fault> {
        self.store.data_mut().log_lines = 0;
        // SAFETY: no host is given.
        unsafe { self.call(None, None, export) }
    }

    /// # Safety
    /// `host`, if given, must be borrowed exclusively by the caller until this returns.
    #[expect(unsafe_code, reason = "see `State::host`")]
    pub unsafe fn call<R>(
        &mut self,
        host: Option<NonNull<H>>,
        tick: Option<u32>,
        export: impl FnOnce(&B, &mut Store<State<H>>) -> wasmtime::Result<R>,
    ) -> Result<R, Fault> {
        let was_usable = std::mem::take(&mut self.is_usable);
        self.store.data_mut().host = host;
        let outcome = metered(&mut self.store, self.fuel, |store| export(&self.bindings, store));
        self.store.data_mut().host = None;
        self.is_usable = was_usable && outcome.is_ok();
        outcome.map_err(|cause| Fault { guest: self.name.clone(), tick, cause })
    }
}

/// Gives a world's instance type a safe `call`, which lends it a host for that call alone.
macro_rules! impl_call_with_host {
    ($instance:ident, $host:ident, $bindings:ty) => {
        impl $instance {
            #[expect(unsafe_code, reason = "see `State::host`")]
            fn call<R>(
                &mut self,
                host: Option<&mut dyn $host>,
                tick: Option<u32>,
                export: impl FnOnce(
                    &$bindings,
                    &mut wasmtime::Store<State<dyn $host>>,
                ) -> wasmtime::Result<R>,
            ) -> Result<R, Fault> {
                use std::ptr::NonNull;
                // SAFETY: only the lifetime changes, and `host` stays borrowed for the whole call.
                unsafe {
                    let erase = std::mem::transmute::<
                        NonNull<dyn $host + '_>,
                        NonNull<dyn $host + 'static>,
                    >;
                    self.0.call(host.map(|host| erase(NonNull::from(host))), tick, export)
                }
            }
        }
    };
}

pub(crate) use impl_call_with_host;

fn metered<H: ?Sized, R>(
    store: &mut Store<State<H>>,
    fuel: u64,
    work: impl FnOnce(&mut Store<State<H>>) -> wasmtime::Result<R>,
) -> Result<R, String> {
    store.set_fuel(fuel).expect("the engine counts fuel");
    store.data_mut().import_fuel = fuel;
    // The guest runs on the calling thread's stack, so make sure that it is large enough.
    let outcome = stacker::maybe_grow(GUEST_STACK_BYTES * 2, GUEST_STACK_BYTES * 4, || work(store));
    outcome.map_err(|error| match (error.downcast_ref::<Trap>(), store.data_mut().panic.take()) {
        (_, Some(message)) => format!("it crashed: {message}"),
        (Some(Trap::OutOfFuel), _) => {
            "it ran out of fuel; look for an endless loop, or do less in one call".into()
        }
        (Some(Trap::StackOverflow), _) => "its stack overflowed; look for endless recursion".into(),
        (Some(trap), _) => format!("it trapped ({trap})"),
        (None, _) => error.root_cause().to_string(),
    })
}
