//! Joins compiled scripts to the Wander runtime. A core module of scripts is instantiated
//! against the runtime's memory, table and `rt_*` functions.
//!
//! For a game, the runtime gets slots that import such modules. It is then compiled once, and an
//! edited script recompiles only its slot. A stand-alone component embeds its one module.

use wasm_encoder::reencode::{Reencode, RoundtripReencoder};
use wasm_encoder::{
    ComponentImportSection, ComponentSection, ComponentSectionId, ComponentTypeRef,
    CoreTypeSection, CustomSection, InstanceSection, ModuleArg, ModuleType, RawSection,
};
use wasmparser::types::EntityType;
use wasmparser::{Parser, Payload};

use crate::layout::{BuildResult, Layout};

pub const SLOTS: usize = 8;
/// Marks a stand-alone component, and lists the files that its script may spawn.
const SECTION: &str = "playcrew:wander";

pub fn name(slot: usize) -> String {
    format!("scripts-{}", char::from(b'a' + slot as u8))
}

impl Layout {
    /// Instantiates the next `count` modules that are added to the component.
    fn instances(&self, count: usize) -> InstanceSection {
        let (mut instances, first) =
            (InstanceSection::new(), self.component.as_ref().module_count());
        for module in first..first + count as u32 {
            instances.instantiate(module, [("runtime", ModuleArg::Instance(self.main_instance))]);
        }
        instances
    }

    /// A module that may import what the runtime offers to scripts.
    fn script_module_type(&self) -> BuildResult<ModuleType> {
        let (types, mut module) = (&self.main_module, ModuleType::new());
        for (name, export) in types.as_ref().core_exports().into_iter().flatten() {
            let import: wasm_encoder::EntityType = match export {
                EntityType::Func(id) if name.starts_with("rt_") => {
                    module
                        .ty()
                        .func_type(&RoundtripReencoder.func_type(types[id].unwrap_func().clone())?);
                    wasm_encoder::EntityType::Function(module.type_count() - 1)
                }
                EntityType::Memory(memory) => RoundtripReencoder.memory_type(memory)?.into(),
                EntityType::Table(table) => RoundtripReencoder.table_type(table)?.into(),
                _ => continue,
            };
            module.import("runtime", name, import);
        }
        Ok(module)
    }
}

pub fn with_slots(runtime: &[u8]) -> BuildResult<Vec<u8>> {
    let (mut component, runtime) = (runtime.to_vec(), Layout::read(runtime)?);
    let (mut types, mut imports) = (CoreTypeSection::new(), ComponentImportSection::new());
    types.ty().module(&runtime.script_module_type()?);
    for slot in 0..SLOTS {
        imports.import(
            name(slot),
            ComponentTypeRef::Module(runtime.component.as_ref().core_type_count_in_component()),
        );
    }
    types.append_to_component(&mut component);
    imports.append_to_component(&mut component);
    runtime.instances(SLOTS).append_to_component(&mut component);
    Ok(component)
}

pub fn with_module(runtime: &[u8], module: &[u8], references: &[&str]) -> BuildResult<Vec<u8>> {
    let mut component = runtime.to_vec();
    RawSection { id: ComponentSectionId::CoreModule as u8, data: module }
        .append_to_component(&mut component);
    Layout::read(runtime)?.instances(1).append_to_component(&mut component);
    CustomSection { name: SECTION.into(), data: references.join("\n").into_bytes().into() }
        .append_to_component(&mut component);
    Ok(component)
}

/// `None` unless [`with_module`] made the component.
pub fn references(component: &[u8]) -> Option<Vec<String>> {
    Parser::new(0).parse_all(component).map_while(Result::ok).find_map(|payload| match payload {
        Payload::CustomSection(section) if section.name() == SECTION => {
            Some(String::from_utf8_lossy(section.data()).lines().map(String::from).collect())
        }
        _ => None,
    })
}
