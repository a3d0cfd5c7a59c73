//! Finds, by name, which lists and maps some code may change in place.
//!
//! A value that nothing can change while it is being read need not be marked as shared. So passing
//! a big list to a `fn`, or looping over it, causes no copy later.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::Resolver;
use crate::builtins::{self, Form};
use crate::syntax::{self, Action, Block, Expr, Function, Name, Operator, Term};

/// Looking through more arguments than this costs more than the copy that it could save.
const MAX_LATER_ARGUMENTS: usize = 16;

/// What running some code can do.
#[derive(Default)]
pub struct Effects<'a> {
    /// The variables and members along the paths that it changes in place.
    pub changed: HashSet<&'a str>,
    /// The names that it calls. Some are not the script's own functions.
    called: HashSet<&'a str>,
    waits: bool,
}

fn path_names(place: &Expr) -> impl Iterator<Item = &str> {
    place.path().filter_map(|step| match &step.kind {
        Term::Name(name) | Term::Member(Name { text: name, .. }) => Some(name.as_str()),
        _ => None,
    })
}

/// In `x = x + [item]` and `x = f(x)`, the `x` on the right. Its old value is not needed again,
/// so it may be changed in place.
pub fn moved_argument<'e>(target: &Expr, value: &'e Expr) -> Option<&'e Expr> {
    let is_target = |it: &&Expr| it.name().is_some() && it.name() == target.name();
    let candidates = match &value.kind {
        Term::Operator(Operator::Add) if matches!(value.parts[1].kind, Term::List) => {
            &value.parts[..1]
        }
        Term::Call(_) => &value.parts[..],
        Term::Method(name) if builtins::find(Form::Method, &name.text).is_none() => {
            &value.parts[1..]
        }
        _ => return None,
    };
    candidates.iter().find(is_target).filter(|_| {
        matches!(value.kind, Term::Operator(_)) || value.walk().filter(is_target).count() == 1
    })
}

impl<'a> Effects<'a> {
    pub fn of_block(block: &'a Block) -> Self {
        let mut effects = Self::default();
        for action in syntax::walk(block) {
            if let Action::Assign { target, value } = action {
                effects.changed.extend(moved_argument(target, value).and_then(Expr::name));
                effects.changed.extend(target.parts.first().into_iter().flat_map(path_names));
            }
            effects.waits |= matches!(action, Action::Wait(..) | Action::WaitUntil(_));
            action.contents().0.into_iter().for_each(|it| effects.add(it));
        }
        effects
    }

    fn add(&mut self, expression: &'a Expr) {
        for part in expression.walk() {
            if let Term::Call(name) | Term::Method(name) = &part.kind {
                self.called.insert(&name.text);
            }
            if let Term::Method(name) = &part.kind
                && builtins::find(Form::Method, &name.text).is_some_and(|it| it.changes_receiver)
            {
                self.changed.extend(path_names(&part.parts[0]));
            }
        }
    }
}

/// What each function may change. Functions with the same name are merged.
pub struct MutationAnalysis<'a> {
    direct: HashMap<&'a str, Effects<'a>>,
    callers: HashMap<&'a str, Vec<&'a str>>,
    /// For each name asked about, the functions that can lead to a change of it.
    known: RefCell<HashMap<String, Rc<HashSet<&'a str>>>>,
}

impl<'a> MutationAnalysis<'a> {
    pub fn new(functions: impl Iterator<Item = &'a Function>) -> Self {
        let (mut direct, mut callers) = (HashMap::<_, Effects>::new(), HashMap::<_, Vec<_>>::new());
        for function in functions {
            let Effects { changed, called, .. } = Effects::of_block(&function.body);
            called.into_iter().for_each(|callee| {
                callers.entry(callee).or_default().push(function.name.text.as_str())
            });
            direct.entry(function.name.text.as_str()).or_default().changed.extend(changed);
        }
        Self { direct, callers, known: RefCell::default() }
    }

    pub fn changes_directly(&self, function: &str, name: &str) -> bool {
        self.direct.get(function).is_some_and(|it| it.changed.contains(name))
    }

    fn functions_that_mutate(&self, name: &str) -> Rc<HashSet<&'a str>> {
        let search = || {
            let mut waiting: Vec<_> =
                self.direct.keys().copied().filter(|it| self.changes_directly(it, name)).collect();
            let mut found = HashSet::new();
            while let Some(function) = waiting.pop() {
                if found.insert(function) {
                    waiting.extend(self.callers.get(function).into_iter().flatten());
                }
            }
            Rc::new(found)
        };
        self.known.borrow_mut().entry(name.into()).or_insert_with(search).clone()
    }
}

impl Resolver<'_> {
    /// Whether code with these effects could change, in place, the list or map at `place`.
    pub(super) fn may_be_mutated(&self, place: &Expr, effects: &Effects) -> bool {
        let local = place.root().name().filter(|name| self.body.local(name).is_some());
        let mut outside =
            path_names(place).take(path_names(place).count() - usize::from(local.is_some()));
        path_names(place).any(|name| effects.changed.contains(name))
            || outside.any(|name| {
                effects.waits
                    || !self.changes.functions_that_mutate(name).is_disjoint(&effects.called)
            })
    }

    /// Whether evaluating `later`, and then calling `callee`, could change what is at `place`.
    pub(super) fn may_change(&self, place: &Expr, later: &[Expr], callee: Option<&str>) -> bool {
        place.is_place() && {
            let mut effects =
                Effects { called: callee.into_iter().collect(), ..Effects::default() };
            later.iter().take(MAX_LATER_ARGUMENTS).for_each(|it| effects.add(it));
            later.len() > MAX_LATER_ARGUMENTS || self.may_be_mutated(place, &effects)
        }
    }
}
