//! The signatures in `builtins.txt`.

use std::sync::LazyLock;

use indexmap::IndexMap;

use crate::types::Types;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    /// A bare name, such as `dt`.
    Name,
    /// A function call. Unsupported builtins have this form too.
    Function,
    /// Its receiver is its first parameter.
    Method,
    Syntax,
}

#[derive(Debug)]
pub struct Parameter {
    pub name: &'static str,
    pub types: Types,
}

#[derive(Debug)]
pub struct Builtin {
    pub symbol: String,
    pub form: Form,
    /// The signature as `builtins.txt` writes it.
    pub signature: &'static str,
    pub parameters: Vec<Parameter>,
    pub required: usize,
    /// Whether it takes its last parameter any number of times.
    pub is_variadic: bool,
    result: Types,
    pub is_cosmetic: bool,
    pub changes_receiver: bool,
    pub is_unsupported: bool,
}

impl Form {
    fn symbol(self, name: &str) -> String {
        let prefix = match self {
            Self::Name => "name_",
            Self::Function => "",
            Self::Method => "method_",
            Self::Syntax => "do_",
        };
        format!("{prefix}{name}")
    }
}

static TABLE: LazyLock<IndexMap<String, Builtin>> = LazyLock::new(|| {
    let (mut table, mut section) = (IndexMap::new(), "");
    for line in
        include_str!("builtins.txt").lines().filter(|it| !it.is_empty() && !it.starts_with('#'))
    {
        if line.starts_with('[') {
            section = line;
        } else {
            let builtin = parse(section, line).expect("a test reads the whole table");
            table.insert(builtin.symbol.clone(), builtin);
        }
    }
    table
});

fn parse_types(text: &str) -> Option<Types> {
    let words = text.trim_end_matches('?').split('|').chain(text.ends_with('?').then_some("none"));
    words.map(Types::named).collect()
}

fn parse(section: &str, line: &'static str) -> Option<Builtin> {
    let form = match section {
        "[name]" => Form::Name,
        "[method]" | "[mutator]" => Form::Method,
        "[do]" => Form::Syntax,
        _ => Form::Function,
    };
    let signature = line.trim_start_matches('!');
    let (name, rest) = signature.split_once('(')?;
    let (list, result) = rest.split_once(')')?;
    let given = list
        .split(", ")
        .filter(|it| !["", "..."].contains(it))
        .map(|it| it.split_once(": ").unwrap_or((it, "any")));
    let parameter = |(name, types): (&'static str, _)| {
        Some(Parameter { name: name.trim_end_matches('?'), types: parse_types(types)? })
    };
    Some(Builtin {
        symbol: form.symbol(name),
        form,
        signature,
        required: given.clone().filter(|(name, _)| !name.ends_with('?')).count(),
        parameters: given.map(parameter).collect::<Option<_>>()?,
        is_variadic: list.ends_with("..."),
        result: parse_types(result.strip_prefix(" -> ").unwrap_or("none"))?,
        is_cosmetic: !line.starts_with('!'),
        changes_receiver: section == "[mutator]",
        is_unsupported: section == "[absent]",
    })
}

pub fn find(form: Form, name: &str) -> Option<&'static Builtin> {
    TABLE.get(&form.symbol(name)).filter(|it| it.form == form)
}

/// Looks up a builtin that the compiler itself refers to, and which therefore exists.
pub fn get(symbol: &str) -> &'static Builtin {
    &TABLE[symbol]
}

pub fn all() -> impl Iterator<Item = &'static Builtin> {
    TABLE.values()
}

pub fn names(form: Form) -> impl Iterator<Item = &'static str> {
    all().filter(move |it| it.form == form).map(Builtin::name)
}

/// The signatures of the supported functions and methods.
pub fn signatures() -> impl Iterator<Item = &'static str> {
    all()
        .filter(|it| matches!(it.form, Form::Function | Form::Method) && !it.is_unsupported)
        .map(|it| it.signature)
}

impl Builtin {
    /// The name that scripts use for it.
    pub fn name(&self) -> &str {
        wander_abi::script_name(&self.symbol)
    }

    /// The possible result types for these types of the first argument. The runtime must agree with
    /// this.
    pub fn result(&self, first: Types) -> Types {
        let open = Types::MAP | Types::ENTITY;
        match self.symbol.as_str() {
            "do_negate" => first.gives(Types::SCALAR, Types::NUMBER) | first & Types::VECTOR,
            "lerp" => {
                first.gives(Types::SCALAR, Types::NUMBER)
                    | first.gives(Types::POINT, Types::VECTOR)
                    | first & Types::COLOR
            }
            "do_own" | "do_set_index" | "do_set_member" | "method_slice" => first & self.result,
            "do_index" => first.gives(Types::COLLECTION, Types::ANY) | first & Types::STRING,
            "do_member" | "do_length" => {
                first.gives(open, Types::ANY) | first.gives(!open, Types::NUMBER)
            }
            _ => self.result,
        }
    }
}
