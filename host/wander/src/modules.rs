//! A script and the modules that it uses, parsed.

use playcrew_project::ProjectPath;

use crate::diagnostic::Checked;
use crate::syntax::{File, Name};
use crate::{Diagnostic, lexer, parser};

const MAX_MODULES: usize = 64;
const SUFFIX: &str = ".wander";

/// Reads a file of the project. An error of the kind `NotFound` says that there is none.
pub type Modules<'a> = dyn FnMut(&ProjectPath) -> playcrew_project::Result<String> + 'a;

pub struct Unit {
    /// `None` for the script itself.
    pub path: Option<String>,
    pub source: String,
    pub file: File,
    /// Each name that it gives a module, and that module's unit.
    pub imports: Vec<(Name, usize)>,
}

struct Loader<'a, 'b> {
    modules: Option<&'a mut Modules<'b>>,
    units: Vec<Unit>,
    /// The modules that are being loaded, outermost first.
    chain: Vec<String>,
    errors: Vec<Diagnostic>,
}

/// Every unit comes after those that it uses, so the script is the last.
pub fn load(source: &str, modules: Option<&mut Modules>) -> (Vec<Unit>, Vec<Diagnostic>) {
    let mut loader = Loader { modules, units: Vec::new(), chain: Vec::new(), errors: Vec::new() };
    loader.add(None, source);
    (loader.units, loader.errors)
}

impl Loader<'_, '_> {
    fn add(&mut self, path: Option<String>, source: &str) -> usize {
        let source = lexer::normalize(source);
        let parser::Parsed { file, mut errors, .. } = parser::parse(&lexer::lex(&source));
        let mut imports = Vec::new();
        if errors.is_empty() {
            let first = file
                .behaviors
                .first()
                .map(|(name, _)| name.span)
                .or(file.top.first_of_a_behavior());
            errors.extend(first.filter(|_| path.is_some()).map(|span| {
                let error = span.error(
                    "module_has_behavior",
                    "a module holds only `fn`, `const`, `use` and `test`",
                );
                *error.hint("move this into the script that uses the module")
            }));
            for (given, alias) in file.uses.iter().take(4 * MAX_MODULES) {
                match self.import(given) {
                    Ok(unit) => imports.push((alias.clone().unwrap_or_else(|| stem(given)), unit)),
                    Err(error) => errors.push(*error),
                }
            }
        }
        self.errors.extend(errors.into_iter().map(|it| it.locate(&source, path.as_deref())));
        self.units.push(Unit { path, source, file, imports });
        self.units.len() - 1
    }

    fn import(&mut self, Name { text, span }: &Name) -> Checked<usize> {
        let file = format!("{}{SUFFIX}", text.strip_suffix(SUFFIX).unwrap_or(text));
        let is_plain = !text.is_empty()
            && !text.contains(['\\', ':'])
            && !text.contains("..")
            && !text.ends_with('/');
        let Some(path) = ProjectPath::new(file).ok().filter(|_| is_plain) else {
            let error = span.error("invalid_module_path", format!("`{text}` cannot name a module"));
            return Err(
                error.hint("give its path from the project's folder, such as \"lib/steer\"")
            );
        };
        if let Some(known) =
            self.units.iter().position(|it| it.path.as_deref() == Some(path.as_str()))
        {
            return Ok(known);
        }
        if let Some(first) = self.chain.iter().position(|it| it == path.as_str()) {
            let message =
                format!("modules use each other: {} → {path}", self.chain[first..].join(" → "));
            return Err(span
                .error("module_cycle", message)
                .hint("move what they share into a third"));
        }
        if self.units.len() + self.chain.len() == MAX_MODULES {
            let error = span.error(
                "too_many_modules",
                format!("a script uses at most {MAX_MODULES} modules in all"),
            );
            return Err(error.hint("join some of them"));
        }
        let Some(read) = &mut self.modules else {
            let error = span.error("modules_unavailable", "there is no project to find modules in");
            return Err(error.hint("name the project's folder with --project"));
        };
        let source = read(&path).map_err(|cause| {
            let is_missing = cause.code == playcrew_project::Code::NotFound;
            let error = span.error(
                if is_missing { "unknown_module" } else { "modules_unavailable" },
                cause.message,
            );
            cause.hint.into_iter().fold(error, Diagnostic::hint)
        })?;
        self.chain.push(path.to_string());
        let unit = self.add(Some(path.to_string()), &source);
        self.chain.pop();
        Ok(unit)
    }
}

fn stem(Name { text, span }: &Name) -> Name {
    let file = text.rsplit('/').next().unwrap_or(text);
    Name { text: file.strip_suffix(SUFFIX).unwrap_or(file).into(), span: *span }
}
