//! Compiles Wander source to a core WebAssembly module that runs against the Wander runtime.
//! Knows nothing of files, scenes or wasmtime.
//!
//! Source is lexed, parsed to `syntax`, resolved to `ir`, typed by `infer` and `infer_ranges`,
//! and emitted. Only `resolve` can refuse a parsed script, so nothing unchecked reaches `emit`.

mod builtins;
mod component;
mod diagnostic;
mod emit;
mod format;
mod infer;
mod infer_ranges;
mod inputs;
mod ir;
mod lexer;
mod modules;
mod parser;
mod range;
mod resolve;
mod span;
mod stack;
mod syntax;
mod types;
mod visitor;

pub use builtins::signatures;
pub use component::Component;
pub use diagnostic::{Diagnostic, Severity};
pub use emit::link;
pub use format::format;
pub use inputs::InputName;
pub use ir::{Outline, Param, Program};
pub use modules::Modules;
use stack::with_deep_stack;

pub struct Compiled {
    /// `None` if there is an error.
    pub program: Option<Program>,
    /// Sorted by position. Syntax errors are reported alone.
    pub diagnostics: Vec<Diagnostic>,
}

impl Compiled {
    pub fn errors(&self) -> impl Iterator<Item = &Diagnostic> {
        self.diagnostics.iter().filter(|it| it.severity == Severity::Error)
    }
}

pub fn compile(source: &str, components: &[Component], modules: Option<&mut Modules>) -> Compiled {
    with_deep_stack(|| run_passes(source, components, modules))
}

fn run_passes(source: &str, components: &[Component], modules: Option<&mut Modules>) -> Compiled {
    let (units, mut diagnostics) = modules::load(source, modules);
    let mut program =
        diagnostics.is_empty().then(|| resolve::resolve(&units, components, &mut diagnostics));
    program.take_if(|_| diagnostics.iter().any(|it| it.severity == Severity::Error));
    diagnostics.sort_by_key(|it| (it.file.clone(), it.line, it.column));
    diagnostics.dedup();
    if let Some(program) = &mut program {
        let sources: Vec<_> =
            units.iter().map(|unit| playcrew_project::content_hash(&unit.source)).collect();
        program.manifest.key = playcrew_project::content_hash(sources.concat());
        infer::infer(program);
        infer_ranges::infer(program);
    }
    Compiled { program, diagnostics }
}
