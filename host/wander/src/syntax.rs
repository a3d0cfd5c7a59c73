//! A script as it was written.

use playcrew_scene::Value;
use wander_abi::Builtin;

use crate::lexer::Span;

#[derive(Clone, Debug)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

#[derive(Debug, Default)]
pub struct File {
    /// What stands outside any `behavior` block.
    pub top: Members,
    pub behaviors: Vec<(Name, Members)>,
}

#[derive(Debug, Default)]
pub struct Members {
    pub vars: Vec<Var>,
    pub consts: Vec<(Name, Expr)>,
    pub functions: Vec<Function>,
    pub handlers: Vec<Handler>,
    pub states: Vec<(Name, Vec<Handler>)>,
    pub tests: Vec<(Name, Block)>,
}

#[derive(Debug)]
pub struct Var {
    pub name: Name,
    pub initial: Expr,
    pub param: Option<ParamHints>,
}

#[derive(Debug)]
pub struct ParamHints {
    pub range: Option<(Expr, Expr)>,
    pub description: String,
}

#[derive(Debug)]
pub struct Function {
    pub name: Name,
    pub parameters: Vec<Name>,
    pub body: Block,
}

#[derive(Debug)]
pub struct Handler {
    pub trigger: Name,
    pub filter: Option<String>,
    pub payload: Option<Name>,
    pub body: Block,
}

pub type Block = Vec<Statement>;

#[derive(Debug)]
pub struct Statement {
    pub kind: Action,
    pub span: Span,
}

#[derive(Debug)]
pub enum Action {
    Let {
        name: Name,
        value: Expr,
        constant: bool,
    },
    Assign {
        target: Expr,
        value: Expr,
    },
    Call(Expr),
    If {
        branches: Vec<(Expr, Block)>,
        otherwise: Block,
    },
    While(Expr, Block),
    Count {
        name: Option<Name>,
        range: Box<Range>,
        body: Block,
    },
    Each {
        key: Option<Name>,
        item: Name,
        collection: Expr,
        body: Block,
    },
    /// `every` or `after`.
    Timer(Builtin, Expr, Block),
    Wait(Builtin, Expr),
    WaitUntil(Expr),
    Break,
    Continue,
    Return(Option<Expr>),
    GoTo(Name),
    Expect(Expr, Option<String>),
    /// A statement that is one call to the runtime, such as `move` or `emit`.
    Command(Builtin, Vec<Expr>),
}

#[derive(Debug)]
pub struct Range {
    pub from: Expr,
    pub to: Expr,
    pub inclusive: bool,
    pub step: Option<Expr>,
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: Term,
    pub parts: Vec<Expr>,
    pub span: Span,
    /// The longest chain of parts below it, which bounds every walk of the tree.
    pub height: usize,
}

/// What an expression does with its parts.
#[derive(Clone, Debug)]
pub enum Term {
    Literal(Value),
    Name(String),
    Not,
    And,
    Or,
    /// An operator, or a list, map, vector, color or interpolated string.
    Operation(Builtin),
    Index,
    Member(Name),
    Call(Name),
    /// The first part is the receiver.
    Method(Name),
}

impl Expr {
    pub fn literal(value: Value, span: Span) -> Self {
        Self { kind: Term::Literal(value), parts: Vec::new(), span, height: 0 }
    }

    /// Whether it names something stored, as opposed to making a new value.
    pub fn is_place(&self) -> bool {
        matches!(self.kind, Term::Name(_) | Term::Index | Term::Member(_))
    }

    /// The expression, what it is a member or an item of, and so on down to where the path starts.
    pub fn path(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |step| step.parts.first().filter(|_| step.is_place()))
    }

    /// The variable and member names along its path.
    pub fn path_names(&self) -> impl Iterator<Item = &str> {
        self.path().filter_map(|step| match &step.kind {
            Term::Name(name) | Term::Member(Name { text: name, .. }) => Some(name.as_str()),
            _ => None,
        })
    }

    pub fn contains(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self) || self.parts.iter().any(|part| part.contains(test))
    }
}

impl Action {
    /// The expressions and the blocks directly inside it.
    pub fn contents(&self) -> (Vec<&Expr>, Vec<&Block>) {
        match self {
            Self::Let { value, .. }
            | Self::Call(value)
            | Self::Wait(_, value)
            | Self::WaitUntil(value)
            | Self::Return(Some(value))
            | Self::Expect(value, _) => (vec![value], vec![]),
            Self::Assign { target, value } => (vec![target, value], vec![]),
            Self::If { branches, otherwise } => {
                let (conditions, mut blocks): (_, Vec<_>) =
                    branches.iter().map(|(test, block)| (test, block)).unzip();
                blocks.push(otherwise);
                (conditions, blocks)
            }
            Self::While(value, body)
            | Self::Timer(_, value, body)
            | Self::Each { collection: value, body, .. } => (vec![value], vec![body]),
            Self::Count { range, body, .. } => {
                ([&range.from, &range.to].into_iter().chain(&range.step).collect(), vec![body])
            }
            Self::Command(_, parts) => (parts.iter().collect(), vec![]),
            Self::Break | Self::Continue | Self::Return(None) | Self::GoTo(_) => (vec![], vec![]),
        }
    }
}
