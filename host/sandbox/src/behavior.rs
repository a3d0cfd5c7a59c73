//! The `behavior` world. Its WIT says what each function means.

mod packed_input;

use std::sync::{Arc, LazyLock};

use glam::Vec3;
use playcrew_scene::{EntityId, Event, Value};
use wasmtime::bail;
use wasmtime::component::{TypedFunc, WasmList};

use crate::guest::{FUEL, HostState, State, impl_call_with_host, prepare};
use crate::pool::{Pool, PooledInstance, Resumable};
use crate::wire::{WireType, atoms, imports, same_on_wire};
use crate::{BaseHost, Binary, Fault, Hit, builtin, compile, slots};

mod bindings {
    wasmtime::component::bindgen!({
        path: "../../wit",
        world: "behavior-core",
        imports: { default: trappable },

        with: {
            "playcrew:guest/types": crate::wire::types,
            "playcrew:guest/random": crate::wire::random,
            "playcrew:guest/log": crate::wire::log,
        },
    });
}

use bindings::playcrew::guest as wit;
pub use bindings::{Moment, TestProgress, Turn};
pub use packed_input::{PackedInput, Room};
pub use slots::SLOTS;
pub use wit::clock::Reading;
pub use wit::controls::ActionState;
pub use wit::events::{Contact, Delivery, Happening};
pub use wit::report::Level;
pub use wit::scene::{Change, Part, Placement};

pub use crate::wire::types::Pose;

/// Wander limits each script by its own step count. This fuel covers all scripts of a world and is
/// only a last resort.
const WANDER_FUEL: u64 = 20 * FUEL;

/// An import's result, or an error message for the script's author.
pub type Answer<T> = Result<T, String>;

impl WireType for Event {
    type Wire = wit::events::Event;

    fn lift(wire: Self::Wire) -> wasmtime::Result<Self> {
        Ok(Self { name: wire.name, sender: wire.sender, payload: Value::lift(wire.payload)? })
    }

    fn lower(self) -> Self::Wire {
        Self::Wire { name: self.name, sender: self.sender, payload: self.payload.lower() }
    }

    fn copy_cost(&self) -> u64 {
        self.name.copy_cost() + self.payload.copy_cost()
    }
}

impl From<Event> for Happening {
    fn from(event: Event) -> Self {
        Self::Event(event.lower())
    }
}

same_on_wire!(Part, Level, ActionState, Reading, Placement, Change);

imports!(SceneImports of Host serves wit::scene::Host {
    fn exists(id: EntityId) -> bool;
    fn active(id: EntityId) -> bool;
    fn find(name: String, asker: EntityId) -> Option<EntityId>;
    fn tagged(tag: String) -> Vec<EntityId>;
    fn count(tag: String) -> u32;
    [search 4] fn nearest(tag: String, to: EntityId, reach: f32) -> Answer<Option<EntityId>>;
    fn has_tag(id: EntityId, tag: String) -> bool;
    fn placements(ids: Vec<EntityId>) -> Vec<Placement>;
    fn change_all(changes: Vec<Change>) -> ();
    fn name(id: EntityId) -> Answer<String>;
    fn set_name(id: EntityId, name: String) -> Answer<()>;
    fn enabled(id: EntityId) -> Answer<bool>;
    fn set_enabled(id: EntityId, enabled: bool) -> Answer<()>;
    fn tags(id: EntityId) -> Answer<Vec<String>>;
    fn set_tag(id: EntityId, tag: String, present: bool) -> Answer<()>;
    fn parent(id: EntityId) -> Answer<Option<EntityId>>;
    <extra 2000> fn set_parent(id: EntityId, parent: Option<EntityId>, keep_world: bool) -> Answer<()>;
    fn children(id: EntityId) -> Answer<Vec<EntityId>>;
    fn local(id: EntityId, which: Part) -> Answer<Vec3>;
    fn set_local(id: EntityId, which: Part, to: Vec3) -> Answer<()>;
    fn world_position(id: EntityId) -> Answer<Vec3>;
    fn world_direction(id: EntityId, direction: Vec3) -> Answer<Vec3>;
    fn teleport(id: EntityId, to: Vec3) -> Answer<()>;
    fn has(id: EntityId, component: String) -> Answer<bool>;
    fn field(id: EntityId, component: String, name: String) -> Answer<Value>;
    fn set_field(id: EntityId, component: String, name: String, to: Value) -> Answer<()>;
    <extra 2000> fn var(id: EntityId, name: String) -> Answer<Option<Value>>;
    <extra 2000> fn set_var(id: EntityId, name: String, to: Value) -> Answer<()>;
    fn keep_vars(id: EntityId) -> Option<Value>;
    fn spawn(what: String, position: Vec3, name: Option<String>) -> Answer<EntityId>;
    fn destroy(id: EntityId) -> ();
});

imports!(PhysicsImports of Host serves wit::physics::Host {
    fn walk(id: EntityId, direction: Vec3) -> Answer<()>;
    fn jump(id: EntityId, speed: Option<f32>) -> Answer<bool>;
    fn push(id: EntityId, force: Vec3) -> Answer<()>;
    fn impulse(id: EntityId, impulse: Vec3) -> Answer<()>;
    fn torque(id: EntityId, torque: Vec3) -> Answer<()>;
    fn navigate(id: EntityId, to: Vec3, follows: Option<EntityId>) -> Answer<()>;
    fn stop_navigation(id: EntityId) -> Answer<()>;
    fn arrived(id: EntityId) -> Answer<bool>;
    <extra 1_000_000> fn path_length(start: Vec3, to: Vec3) -> Option<f32>;
    fn grounded(id: EntityId) -> Answer<bool>;
    fn velocity(id: EntityId) -> Answer<Vec3>;
    <extra 2000> fn raycast(origin: Vec3, direction: Vec3, reach: f32, asker: EntityId) -> Option<Hit>;
    [search 50] fn overlap(centre: Vec3, radius: f32, asker: EntityId) -> Vec<EntityId>;
});

imports!(ControlImports of Host serves wit::controls::Host {
    fn key_held(key: String) -> bool;
    fn key_pressed(key: String) -> bool;
    fn action(name: String) -> Answer<ActionState>;
});

imports!(ClockImports of Host serves wit::clock::Host {
    fn now() -> Reading;
    fn request_pause(paused: bool) -> ();
    fn request_scale(scale: f64) -> ();
});

imports!(EventImports of Host serves wit::events::Host {
    fn emit(sent: Event, target: Option<EntityId>) -> Answer<()>;
});

imports!(ReportImports of Host serves wit::report::Host {
    fn say(kind: Level, id: EntityId, script: u32, file: Option<String>, line: u32, text: String) -> ();
});

pub trait Host:
    BaseHost
    + SceneImports
    + PhysicsImports
    + ControlImports
    + ClockImports
    + EventImports
    + ReportImports
{
}

/// What runs inside a component, which decides its fuel and how it is ticked.
#[derive(Clone, Copy)]
enum Runtime {
    Plain,
    Wander,
}

/// Compiled and linked, ready to be started any number of times.
#[derive(Clone)]
pub struct Component {
    name: String,
    /// The models and prefabs that it says it may spawn.
    pub references: Vec<String>,
    kind: Runtime,
    prepared: bindings::BehaviorCorePre<State<dyn Host>>,
    pool: Pool<Exports>,
    wasm: Arc<[u8]>,
    /// The core modules in its slots.
    modules: Arc<[Vec<u8>]>,
}

impl Component {
    /// The files that let a built game load it without compiling.
    pub fn machine_code(&self) -> Vec<(String, Vec<u8>)> {
        compile::machine_code_files(&self.wasm, &self.modules)
    }

    pub fn load(binary: &Binary) -> playcrew_project::Result<Self> {
        Ok(match slots::references(&binary.bytes) {
            Some(references) => Self { references, ..Self::link(binary, Runtime::Wander, &[])? },
            None => Self::link(binary, Runtime::Plain, &[])?,
        })
    }

    /// The file of a component that holds the Wander runtime and one core module of scripts.
    pub fn stand_alone(module: &[u8], references: &[&str]) -> Vec<u8> {
        slots::with_module(&builtin::wander().bytes, module, references)
            .expect("the runtime is a component")
    }

    /// The Wander runtime, with a core module of compiled scripts in each of its slots.
    pub fn wander(modules: &[Vec<u8>; SLOTS]) -> playcrew_project::Result<Self> {
        static RUNTIME: LazyLock<Binary> = LazyLock::new(|| {
            let runtime = builtin::wander();
            Binary {
                bytes: slots::with_slots(&runtime.bytes)
                    .expect("the runtime is a component")
                    .into(),
                ..runtime
            }
        });
        Self::link(&RUNTIME, Runtime::Wander, modules)
    }

    fn link(binary: &Binary, kind: Runtime, modules: &[Vec<u8>]) -> playcrew_project::Result<Self> {
        let link = |linker: &mut wasmtime::component::Linker<State<dyn Host>>| {
            for (slot, module) in modules.iter().enumerate() {
                linker.root().module(&slots::name(slot), &compile::module(module)?)?;
            }
            bindings::BehaviorCore::add_to_linker::<_, HostState<dyn Host>>(linker, |state| state)
        };
        Ok(Self {
            name: binary.name.clone(),
            kind,
            references: Vec::new(),
            wasm: binary.bytes.clone(),
            modules: modules.into(),
            pool: Pool::for_guests_of(binary),
            prepared: prepare(binary, "behavior", link, bindings::BehaviorCorePre::new)?,
        })
    }

    pub fn start(&self) -> Result<Instance, Fault> {
        let instantiate = |store: &mut wasmtime::Store<_>| {
            let instance = self.prepared.instance_pre().instantiate(&mut *store)?;
            let tick = match self.kind {
                Runtime::Plain => TickExports::Plain(instance.get_typed_func(&mut *store, "tick")?),
                Runtime::Wander => TickExports::Packed(Packed {
                    name_actions: instance.get_typed_func(&mut *store, "name-actions")?,
                    post: instance.get_typed_func(&mut *store, "post")?,
                    step: instance.get_typed_func(&mut *store, "step")?,
                }),
            };
            Ok(Exports { tick, core: bindings::BehaviorCore::new(store, &instance)? })
        };
        let fuel = match self.kind {
            Runtime::Plain => FUEL,
            Runtime::Wander => WANDER_FUEL,
        };
        self.pool.start(&self.name, fuel, instantiate).map(Instance)
    }
}

/// The frame, the time, `dt` and the packed input.
type StepArguments<'a> = (u32, f64, f32, PackedInput<'a>);

/// The exports of `packed-behavior`.
struct Packed {
    name_actions: TypedFunc<(Vec<String>,), ()>,
    post: TypedFunc<(Vec<Delivery>,), ()>,
    step: TypedFunc<StepArguments<'static>, (WasmList<u32>,)>,
}

enum TickExports {
    /// The `tick` of the `behavior` world.
    Plain(TypedFunc<(Moment, Vec<Turn>, Vec<Delivery>), ()>),
    Packed(Packed),
}

struct Exports {
    core: bindings::BehaviorCore,
    tick: TickExports,
}

impl std::ops::Deref for Exports {
    type Target = bindings::BehaviorCore;

    fn deref(&self) -> &Self::Target {
        &self.core
    }
}

impl Resumable for Exports {
    type Host = dyn Host;

    fn save(&self, store: &mut wasmtime::Store<State<dyn Host>>) -> wasmtime::Result<Vec<u8>> {
        self.call_save(store)
    }

    fn restore(
        &self,
        store: &mut wasmtime::Store<State<dyn Host>>,
        image: &[u8],
    ) -> wasmtime::Result<()> {
        self.call_restore(store, image)
    }
}

pub struct Instance(PooledInstance<Exports>);

impl_call_with_host!(Instance, Host, Exports);

impl Instance {
    /// Whether it is ticked with [`step`](Self::step) instead of [`tick`](Self::tick).
    pub fn is_packed(&self) -> bool {
        matches!(self.0.bindings().tick, TickExports::Packed(_))
    }

    /// Runs one packed tick. The names of the `actions` must be given with the first.
    pub fn step(
        &mut self,
        host: &mut dyn Host,
        now: Moment,
        (actions, deliveries): (Option<Vec<String>>, &[Delivery]),
        input: PackedInput,
    ) -> Result<&[u32], Fault> {
        let reply = self.call(Some(host), Some(now.frame), |guest, store| {
            let TickExports::Packed(it) = &guest.tick else { bail!("it has no `step`") };
            if let Some(names) = actions {
                it.name_actions.call(&mut *store, (names,))?;
            }
            if !deliveries.is_empty() {
                it.post.call(&mut *store, (deliveries.into(),))?;
            }
            let step: &TypedFunc<StepArguments, _> = &it.step;
            Ok(step.call(store, (now.frame, now.time, now.dt, input))?.0)
        })?;
        Ok(reply.as_le_slice(self.0.store()))
    }

    pub fn attach(
        &mut self,
        host: &mut dyn Host,
        id: EntityId,
        script: u32,
        program: &str,
        vars: Option<Value>,
    ) -> Result<bool, Fault> {
        self.call(Some(host), None, |guest, store| {
            guest.call_attach(store, id, script, program, vars.lower().as_ref())
        })
    }

    pub fn detach(
        &mut self,
        host: &mut dyn Host,
        id: EntityId,
        script: Option<u32>,
    ) -> Result<(), Fault> {
        self.call(Some(host), None, |guest, store| guest.call_detach(store, id, script))
    }

    pub fn tick(
        &mut self,
        host: &mut dyn Host,
        now: Moment,
        order: &[Turn],
        deliveries: &[Delivery],
    ) -> Result<(), Fault> {
        self.call(Some(host), Some(now.frame), |guest, store| {
            let TickExports::Plain(tick) = &guest.tick else { bail!("it has no `tick`") };
            tick.call(store, (now, order.into(), deliveries.into()))
        })
    }

    pub fn display(
        &mut self,
        host: &mut dyn Host,
        now: Moment,
        order: &[Turn],
    ) -> Result<(), Fault> {
        self.call(Some(host), Some(now.frame), |guest, store| guest.call_display(store, now, order))
    }

    pub fn inspect(
        &mut self,
        host: &mut dyn Host,
        id: EntityId,
        script: u32,
    ) -> Result<Value, Fault> {
        self.call(Some(host), None, |guest, store| {
            Value::lift(guest.call_inspect(store, id, script)?)
        })
    }

    pub fn read_vars(
        &mut self,
        host: &mut dyn Host,
        id: EntityId,
        only: Option<&str>,
    ) -> Result<Value, Fault> {
        self.call(Some(host), None, |guest, store| {
            Value::lift(guest.call_read_vars(store, id, only)?)
        })
    }

    pub fn write_var(
        &mut self,
        host: &mut dyn Host,
        id: EntityId,
        name: &str,
        to: &Value,
    ) -> Result<(), Fault> {
        self.call(Some(host), None, |guest, store| {
            guest.call_write_var(store, id, name, &atoms(to))
        })
    }

    pub fn run_test(
        &mut self,
        host: &mut dyn Host,
        id: EntityId,
        script: u32,
        test: u32,
        now: Moment,
    ) -> Result<TestProgress, Fault> {
        self.call(Some(host), Some(now.frame), |guest, store| {
            guest.call_run_test(store, id, script, test, now)
        })
    }

    pub fn save(&mut self) -> Result<Vec<u8>, Fault> {
        self.call(None, None, |guest, store| guest.call_save(store))
    }

    pub fn restore(&mut self, image: &[u8]) -> Result<(), Fault> {
        self.call(None, None, |guest, store| guest.call_restore(store, image))
    }
}
