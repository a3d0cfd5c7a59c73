//! Loads a policy, and calls it.

use std::sync::LazyLock;

use playcrew_scene::Value;
use wasmtime::component::types::ComponentItem;
use wasmtime::component::{ComponentNamedList, Lower, TypedFunc};

use super::{Host, Persona, Progress, Stance, bindings};
use crate::guest::{FUEL, HostState, State, impl_call_with_host, prepare};
use crate::pool::{Pool, PooledInstance, Resumable};
use crate::wire::{WireType, atoms};
use crate::{Binary, Fault, builtin};

fn interface_name(short: &str) -> String {
    format!("playcrew:guest/{short}@0.1.0")
}

/// The tick, the footing, whether the level is completed, and the deaths.
type Briefing = (u32, Option<Stance>, bool, u32);

struct Exports {
    policy: bindings::Policy,
    /// For those that not every policy has.
    all: wasmtime::component::Instance,
    decide_briefed: Option<TypedFunc<Briefing, ()>>,
}

pub struct Description {
    pub summary: String,
    /// Each option's name and default.
    pub options: Vec<(String, Value)>,
}

/// Compiled and linked, ready to be started any number of times.
pub struct Component {
    name: String,
    prepared: bindings::PolicyPre<State<dyn Host>>,
    pool: Pool<Exports>,
    /// The footing takes time to find, which a bot that never asks for it is spared.
    is_briefed: bool,
}

fn imports(guest: &bindings::PolicyPre<State<dyn Host>>, interface: &str, function: &str) -> bool {
    let (linked, name) = (guest.instance_pre(), interface_name(interface));
    let (engine, kind) = (linked.engine(), linked.component().component_type());
    kind.imports(engine).any(|(import, item)| match item.ty {
        ComponentItem::ComponentInstance(it) if import == name => {
            function.is_empty() || it.get_export(engine, function).is_some()
        }
        _ => false,
    })
}

impl Component {
    pub fn load(binary: &Binary) -> playcrew_project::Result<Self> {
        let link = |linker: &mut _| {
            bindings::Policy::add_to_linker::<_, HostState<dyn Host>>(linker, |state| state)
        };
        let prepared = prepare(binary, "policy", link, bindings::PolicyPre::new)?;
        let is_briefed = imports(&prepared, "routes", "footing");
        Ok(Self {
            name: binary.name.clone(),
            pool: Pool::for_guests_of(binary),
            prepared,
            is_briefed,
        })
    }

    /// The built-in guest that serves the `navigator` import.
    pub fn navigator() -> &'static Self {
        static LOADED: LazyLock<Component> = LazyLock::new(|| {
            Component::load(&builtin::navigator()).expect("the built-in guests are valid")
        });
        &LOADED
    }

    /// Whether the bot asks for links, which take a search to find.
    pub fn uses_links(&self) -> bool {
        imports(&self.prepared, "links", "") || imports(&self.prepared, "navigator", "")
    }

    pub fn asks_for_pickups(&self) -> bool {
        imports(&self.prepared, "run", "pickups")
    }

    pub fn start(&self) -> Result<Instance, Fault> {
        let instantiate = |store: &mut wasmtime::Store<_>| {
            let all = self.prepared.instance_pre().instantiate(&mut *store)?;
            let briefed = all.get_func(&mut *store, "decide-briefed").filter(|_| self.is_briefed);
            let decide_briefed = briefed.map(|it| it.typed(&*store)).transpose()?;
            Ok(Exports { policy: bindings::Policy::new(store, &all)?, all, decide_briefed })
        };
        self.pool.start(&self.name, FUEL, instantiate).map(Instance)
    }

    pub fn describe(&self) -> Result<Description, Fault> {
        self.start()?.call(None, None, |guest, store| {
            let described = guest.policy.call_describe(store)?;
            let options =
                described.options.into_iter().map(|it| Ok((it.name, Value::lift(it.default)?)));
            Ok(Description {
                summary: described.summary,
                options: options.collect::<wasmtime::Result<_>>()?,
            })
        })
    }
}

impl Resumable for Exports {
    type Host = dyn Host;

    fn save(&self, store: &mut wasmtime::Store<State<dyn Host>>) -> wasmtime::Result<Vec<u8>> {
        self.policy.call_save(store)
    }

    fn restore(
        &self,
        store: &mut wasmtime::Store<State<dyn Host>>,
        image: &[u8],
    ) -> wasmtime::Result<()> {
        self.policy.call_restore(store, image)
    }
}

pub struct Instance(PooledInstance<Exports>);

impl_call_with_host!(Instance, Host, Exports);

impl Instance {
    pub fn begin(
        &mut self,
        host: &mut dyn Host,
        persona: Persona,
        options: &Value,
    ) -> Result<(), Fault> {
        self.call(Some(host), None, |guest, store| {
            guest.policy.call_start(store, persona, &atoms(options))
        })
    }

    pub fn decide(&mut self, host: &mut dyn Host, tick: u32) -> Result<(), Fault> {
        let briefing = || (tick, host.footing(), host.completed(), host.deaths());
        let briefing = self.0.bindings().decide_briefed.is_some().then(briefing);
        self.call(Some(host), Some(tick), |guest, store| {
            match guest.decide_briefed.as_ref().zip(briefing) {
                Some((decide, briefing)) => decide.call(store, briefing),
                None => guest.policy.call_decide(store, tick),
            }
        })
    }

    /// Tells the bot that its run is over, if it is of the world that hears this.
    pub fn finish(&mut self, host: &mut dyn Host, tick: u32) -> Result<(), Fault> {
        self.call(Some(host), Some(tick), |guest, store| {
            let hook = guest.all.get_func(&mut *store, "finish");
            hook.map_or(Ok(()), |it| it.typed::<(), ()>(&*store)?.call(store, ()))
        })
    }

    /// Calls a function of the built-in navigator.
    pub(super) fn navigate_by<P: ComponentNamedList + Lower>(
        &mut self,
        host: &mut dyn Host,
        function: &str,
        arguments: P,
    ) -> Result<Progress, Fault> {
        self.call(Some(host), None, |guest, store| {
            let interface =
                guest.all.get_export_index(&mut *store, None, &interface_name("navigator"));
            let index = guest.all.get_export_index(&mut *store, interface.as_ref(), function);
            let index = index.expect("the navigator has each function of its interface");
            let function = guest.all.get_typed_func::<P, (Progress,)>(&mut *store, index)?;
            Ok(function.call(store, arguments)?.0)
        })
    }
}
