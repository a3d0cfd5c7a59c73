//! Gives the Wander runtime its slots: places where a core module of compiled scripts is
//! instantiated against the runtime's memory, table and `rt_*` functions. The runtime is then
//! compiled once, and an edited script recompiles only its slot.

use std::error::Error;

use wasm_encoder::reencode::{Reencode, RoundtripReencoder};
use wasm_encoder::{
    ComponentImportSection, ComponentSection, ComponentTypeRef, CoreTypeSection, InstanceSection,
    ModuleArg, ModuleType,
};
use wasmparser::types::EntityType;
use wasmparser::{Instance, Parser, Payload, Validator};

pub const SLOTS: usize = 8;

type Fallible<T> = Result<T, Box<dyn Error>>;

pub fn name(slot: usize) -> String {
    format!("scripts-{}", char::from(b'a' + slot as u8))
}

pub fn append(mut component: Vec<u8>) -> Fallible<Vec<u8>> {
    let (mut main_module, mut instances) = (None, Vec::new());
    for payload in Parser::new(0).parse_all(&component) {
        match payload? {
            Payload::ModuleSection { unchecked_range, .. } => {
                _ = main_module.get_or_insert(unchecked_range)
            }
            Payload::InstanceSection(section) => instances.extend(section),
            _ => {}
        }
    }
    let main_instance = instances
        .iter()
        .position(|it| matches!(it, Ok(Instance::Instantiate { module_index: 0, .. })));
    let (main_module, main_instance) =
        main_module.zip(main_instance).ok_or("the component has no main module")?;
    let existing = Validator::new().validate_all(&component)?;

    let mut types = CoreTypeSection::new();
    types.ty().module(&script_module_type(&component[main_module])?);
    let (mut imports, mut instances) = (ComponentImportSection::new(), InstanceSection::new());
    for slot in 0..SLOTS {
        imports.import(
            name(slot),
            ComponentTypeRef::Module(existing.as_ref().core_type_count_in_component()),
        );
        let module = existing.as_ref().module_count() + slot as u32;
        instances.instantiate(module, [("runtime", ModuleArg::Instance(main_instance as u32))]);
    }
    types.append_to_component(&mut component);
    imports.append_to_component(&mut component);
    instances.append_to_component(&mut component);
    Ok(component)
}

/// A module that may import what the runtime offers to scripts.
fn script_module_type(runtime: &[u8]) -> Fallible<ModuleType> {
    let (types, mut module) = (Validator::new().validate_all(runtime)?, ModuleType::new());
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
