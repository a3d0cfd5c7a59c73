//! The `loop-template` world. Its WIT says what each function means.

use playcrew_scene::Value;

use crate::guest::{FUEL, Guest, HostState, State, impl_call_with_host, prepare};
use crate::wire::{WireType, atoms, imports, types};
use crate::{BaseHost, Binary, Fault};

mod bindings {
    wasmtime::component::bindgen!({
        path: "../../wit",
        world: "loop-template",
        imports: { default: trappable },
        with: {
            "playcrew:guest/types": crate::wire::types,
            "playcrew:guest/random": crate::wire::random,
            "playcrew:guest/log": crate::wire::log,
        },
    });
}

use bindings::playcrew::guest as wit;
pub use wit::loops::{
    Botwork, Condition, Definition, Progress, Stage, Step, StopRules, Target, Teamwork, Work,
};

impl wit::loops::Host for State<dyn Host> {}

imports!(StudioImports of Host serves wit::studio::Host {
    fn roster() -> Vec<Value>;
    fn tasks() -> Vec<Value>;
    fn feedback() -> Vec<Value>;
    <extra 2_000_000> fn playtests(limit: u32) -> Vec<Value>;
});

pub trait Host: BaseHost + StudioImports {}

impl Botwork {
    pub fn pack(arguments: &Value) -> Vec<types::Atom> {
        atoms(arguments)
    }

    pub fn unpack(self) -> Result<Value, String> {
        Value::lift(self.arguments).map_err(|cause| cause.to_string())
    }
}

/// Each call runs in a fresh instance, so a template cannot depend on what a restart would lose.
pub struct Component {
    name: String,
    prepared: bindings::LoopTemplatePre<State<dyn Host>>,
}

struct Instance(Guest<dyn Host, bindings::LoopTemplate>);

impl_call_with_host!(Instance, Host, bindings::LoopTemplate);

impl Component {
    pub fn load(binary: &Binary) -> playcrew_project::Result<Self> {
        let link = |linker: &mut _| {
            bindings::LoopTemplate::add_to_linker::<_, HostState<dyn Host>>(linker, |state| state)
        };
        let prepared = prepare(binary, "loop-template", link, bindings::LoopTemplatePre::new)?;
        Ok(Self { name: binary.name.clone(), prepared })
    }

    fn start(&self) -> Result<Instance, Fault> {
        Guest::start(&self.name, FUEL, |store| self.prepared.instantiate(store)).map(Instance)
    }

    pub fn describe(&self) -> Result<String, Fault> {
        self.start()?.call(None, None, |guest, store| guest.call_describe(store))
    }

    pub fn define(
        &self,
        host: &mut dyn Host,
        options: &Value,
    ) -> Result<Result<Definition, String>, Fault> {
        self.start()?
            .call(Some(host), None, |guest, store| guest.call_define(store, &atoms(options)))
    }

    pub fn plan(&self, host: &mut dyn Host, at: &Progress, next: &Stage) -> Result<Step, Fault> {
        self.start()?.call(Some(host), None, |guest, store| guest.call_plan(store, at, next))
    }
}
