//! A script as it was written.

use playcrew_scene::Value;

use crate::span::Span;

#[derive(Clone, Debug)]
pub struct Name {
    pub text: String,
    pub span: Span,
}

/// The words of a type, such as `number|string?`. The `?` is given as `none`.
pub type Annotation = Vec<Name>;

#[derive(Debug)]
pub struct Binding {
    pub name: Name,
    pub annotation: Annotation,
}

#[derive(Debug, Default)]
pub struct File {
    /// Each module's path, and the name after `as`.
    pub uses: Vec<(Name, Option<Name>)>,
    /// What stands outside any `behavior` block.
    pub top: Members,
    pub behaviors: Vec<(Name, Members)>,
}

#[derive(Debug, Default)]
pub struct Members {
    pub intent: Option<Name>,
    pub vars: Vec<Var>,
    pub consts: Vec<(Binding, Expr)>,
    pub functions: Vec<Function>,
    pub handlers: Vec<Handler>,
    pub states: Vec<(Name, Vec<Handler>)>,
    pub tests: Vec<(Name, Block)>,
}

impl Members {
    /// The first of what only a behavior can have.
    pub fn first_of_a_behavior(&self) -> Option<Span> {
        let vars = self.vars.iter().map(|it| &it.binding.name);
        let handlers = self.handlers.iter().map(|it| &it.trigger);
        let states = self.states.iter().map(|(name, _)| name);
        vars.chain(handlers)
            .chain(states)
            .chain(&self.intent)
            .map(|it| it.span)
            .min_by_key(|it| it.start)
    }

    pub fn all_handlers(&self) -> impl Iterator<Item = (Option<u32>, &Handler)> {
        let of_states = (0..)
            .zip(&self.states)
            .flat_map(|(state, (_, all))| all.iter().map(move |it| (Some(state), it)));
        self.handlers.iter().map(|handler| (None, handler)).chain(of_states)
    }
}

impl File {
    pub fn all_members(&self) -> impl Iterator<Item = &Members> {
        [&self.top].into_iter().chain(self.behaviors.iter().map(|(_, members)| members))
    }
}

#[derive(Debug)]
pub struct Var {
    pub binding: Binding,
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
    pub parameters: Vec<Binding>,
    pub result: Annotation,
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

/// Where a variant has a `&str`, that is the symbol of the builtin which does the work.
#[derive(Debug)]
pub enum Action {
    Let {
        binding: Binding,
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
    Timer(&'static str, Expr, Block),
    Wait(&'static str, Expr),
    WaitUntil(Expr),
    Break,
    Continue,
    Stop,
    Return(Option<Expr>),
    GoTo(Name),
    Log(Expr),
    Expect(Expr, Option<String>),
    /// Such as `move` or `emit`.
    Command(&'static str, Vec<Expr>),
}

#[derive(Debug)]
pub struct Range {
    pub from: Expr,
    pub to: Expr,
    pub inclusive: bool,
    pub step: Option<Expr>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Less,
    AtMost,
    Greater,
    AtLeast,
    Equal,
    In,
}

impl Operator {
    /// As it is written, and the symbol of its builtin.
    pub fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Add => ("+", "do_add"),
            Self::Subtract => ("-", "do_subtract"),
            Self::Multiply => ("*", "do_multiply"),
            Self::Divide => ("/", "do_divide"),
            Self::Remainder => ("%", "do_remainder"),
            Self::Less => ("<", "do_less"),
            Self::AtMost => ("<=", "do_at_most"),
            Self::Greater => (">", "do_greater"),
            Self::AtLeast => (">=", "do_at_least"),
            Self::Equal => ("==", "do_equal"),
            Self::In => ("in", "do_in"),
        }
    }

    pub fn compares(self) -> bool {
        !matches!(
            self,
            Self::Add | Self::Subtract | Self::Multiply | Self::Divide | Self::Remainder
        )
    }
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
    Negate,
    Operator(Operator),
    Vector,
    Color,
    List,
    Map(Vec<Name>),
    /// A string with insertions. The first part is a literal.
    Text,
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

    pub fn name(&self) -> Option<&str> {
        if let Term::Name(name) = &self.kind { Some(name) } else { None }
    }

    /// Whether it names something stored, as opposed to making a new value.
    pub fn is_place(&self) -> bool {
        matches!(self.kind, Term::Name(_) | Term::Index | Term::Member(_))
    }

    /// The expression, what it is a member or an item of, and so on down to where the path starts.
    pub fn path(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |step| step.parts.first().filter(|_| step.is_place()))
    }

    pub fn root(&self) -> &Self {
        self.path().last().unwrap_or(self)
    }

    /// It and everything in it.
    pub fn walk(&self) -> impl Iterator<Item = &Self> {
        let mut waiting = vec![self];
        std::iter::from_fn(move || waiting.pop().inspect(|next| waiting.extend(&next.parts)))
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
            | Self::Log(value)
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
            Self::Break | Self::Continue | Self::Stop | Self::Return(None) | Self::GoTo(_) => {
                (vec![], vec![])
            }
        }
    }
}

/// A block's statements, and those in the blocks inside them.
pub fn walk(block: &Block) -> impl Iterator<Item = &Action> {
    let mut waiting: Vec<_> = block.iter().collect();
    std::iter::from_fn(move || {
        let action = &waiting.pop()?.kind;
        waiting.extend(action.contents().1.into_iter().flatten());
        Some(action)
    })
}
