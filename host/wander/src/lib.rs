//! Compiles Wander source to a core WebAssembly module that runs against the Wander runtime.
//! Knows nothing of files, scenes or wasmtime.
//!
//! Source is lexed, parsed to `syntax`, resolved to `ir`, and emitted. Only `resolve` can
//! refuse a parsed script, so nothing unchecked reaches `emit`.

mod diagnostic;
mod emit;
mod ir;
mod lexer;
mod parser;
mod resolve;
mod syntax;

pub use diagnostic::Diagnostic;
pub use emit::link;
pub use ir::{Param, Program};

/// A component's name and, if they are known, its fields.
pub type ComponentFields = (&'static str, Option<&'static [&'static str]>);

const MAX_SOURCE_BYTES: usize = 512 << 10;

/// The errors are sorted by position. A syntax error is reported alone.
pub fn compile(source: &str, components: &[ComponentFields]) -> Result<Program, Vec<Diagnostic>> {
    let source = &source.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let parsed = if source.len() > MAX_SOURCE_BYTES {
        let error = lexer::Span::default().error("too_large", "a script is at most 512 KiB");
        Err(error.hint("split it into several behaviors"))
    } else {
        lexer::lex(source).and_then(parser::parse)
    };
    let file = parsed.map_err(|error| vec![*error])?;
    let mut program = resolve::resolve(&file, source, components)?;
    program.manifest.key = playcrew_project::content_hash(source);
    Ok(program)
}
