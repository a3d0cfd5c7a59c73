//! Has a component take its exports from a second core module, which imports and exports them.
//!
//! On each call to a module's own function, wasmtime looks up its machine code again, which takes
//! a third of the call. It keeps the address of an imported one.

use wasm_encoder::reencode::{Reencode, ReencodeComponent, RoundtripReencoder};
use wasm_encoder::{
    Alias, Component, ComponentAliasSection, ExportKind, ExportSection, ImportSection,
    InstanceSection, Module, ModuleArg, ModuleSection, RawSection, TypeSection,
};
use wasmparser::types::EntityType;
use wasmparser::{ComponentAlias, ExternalKind, Parser, Payload};

use crate::layout::{BuildResult, Layout};

/// A component's own sections, without those of what is nested in it.
fn sections(component: &[u8]) -> BuildResult<Vec<Payload<'_>>> {
    let (mut own, mut depth) = (Vec::new(), 0);
    for payload in Parser::new(0).parse_all(component) {
        match payload? {
            Payload::Version { .. } => depth += 1,
            Payload::End(_) => depth -= 1,
            section if depth == 1 => own.push(section),
            _ => {}
        }
    }
    Ok(own)
}

fn passing_on(layout: &Layout, names: &[&str]) -> BuildResult<Module> {
    let (mut types, mut imports, mut exports) =
        (TypeSection::new(), ImportSection::new(), ExportSection::new());
    for (name, export) in layout.main_module.as_ref().core_exports().into_iter().flatten() {
        if let EntityType::Func(id) = export
            && names.contains(&name)
        {
            let (index, signature) = (types.len(), layout.main_module[id].unwrap_func().clone());
            types.ty().func_type(&RoundtripReencoder.func_type(signature)?);
            imports.import("main", name, wasm_encoder::EntityType::Function(index));
            exports.export(name, ExportKind::Func, index);
        }
    }
    let mut module = Module::new();
    module.section(&types).section(&imports).section(&exports);
    Ok(module)
}

pub fn apply(component: &[u8]) -> BuildResult<Vec<u8>> {
    let (layout, sections) = (Layout::read(component)?, sections(component)?);
    let last = sections.iter().rposition(|it| matches!(it, Payload::InstanceSection(_)));
    let counts = layout.component.as_ref();
    let mut instances = InstanceSection::new();
    instances
        .instantiate(counts.module_count(), [("main", ModuleArg::Instance(layout.main_instance))]);

    // The exports are made after all instances, so one more instance there renumbers nothing.
    let (before, after) = sections.split_at(last.map_or(0, |it| it + 1));
    let raw = |section: &Payload| {
        section.as_section().map(|(id, range)| RawSection { id, data: &component[range] })
    };
    let (mut rest, mut names) = (Component::new(), Vec::new());
    for section in after {
        let Payload::ComponentAliasSection(all) = section else {
            rest.section(&raw(section).ok_or("a section has no bytes")?);
            continue;
        };
        let mut aliases = ComponentAliasSection::new();
        for alias in all.clone() {
            aliases.alias(match alias? {
                ComponentAlias::CoreInstanceExport {
                    kind: ExternalKind::Func,
                    instance_index,
                    name,
                } if instance_index == layout.main_instance => {
                    names.push(name);
                    let instance = counts.core_instance_count();
                    Alias::CoreInstanceExport { instance, kind: ExportKind::Func, name }
                }
                other => RoundtripReencoder.component_alias(other)?,
            });
        }
        rest.section(&aliases);
    }
    let mut start = Component::new();
    before.iter().filter_map(raw).for_each(|it| _ = start.section(&it));
    start.section(&ModuleSection(&passing_on(&layout, &names)?)).section(&instances);
    Ok([start.as_slice(), &rest.as_slice()[Component::HEADER.len()..]].concat())
}
