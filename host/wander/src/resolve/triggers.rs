//! What follows `on`.

use wander_abi::{self as abi, Trigger};

use crate::diagnostic::Checked;
use crate::syntax::{Handler, Name};

#[derive(Clone, Copy)]
enum Filter {
    None,
    Optional,
    /// Required, and put after this prefix.
    After(&'static str),
    /// The trigger's own word is the event's name.
    Word,
}

const TRIGGERS: &[(&str, Trigger, Filter)] = &[
    ("start", Trigger::Start, Filter::None),
    ("tick", Trigger::Tick, Filter::None),
    ("update", Trigger::Tick, Filter::None),
    ("frame", Trigger::Frame, Filter::None),
    ("click", Trigger::Click, Filter::None),
    ("enter", Trigger::Enter, Filter::None),
    ("exit", Trigger::Exit, Filter::None),
    ("collide", Trigger::Collide, Filter::Optional),
    ("trigger_enter", Trigger::TriggerEnter, Filter::Optional),
    ("trigger_exit", Trigger::TriggerExit, Filter::Optional),
    ("key", Trigger::Key, Filter::After("")),
    ("action", Trigger::Action, Filter::After("")),
    ("event", Trigger::Event, Filter::After("")),
    ("anim", Trigger::Event, Filter::After("anim:")),
    ("ui", Trigger::Event, Filter::After("ui:")),
    ("dialogue", Trigger::Event, Filter::After("dialogue:")),
    ("pause", Trigger::Event, Filter::Word),
    ("resume", Trigger::Event, Filter::Word),
    ("saved", Trigger::Event, Filter::Word),
    ("loaded", Trigger::Event, Filter::Word),
    ("scene_loaded", Trigger::Event, Filter::Word),
    ("scene_unloading", Trigger::Event, Filter::Word),
    ("impact", Trigger::Event, Filter::Word),
    ("collide_end", Trigger::Event, Filter::Word),
];

pub fn resolve(
    handler: &Handler,
    state: Option<u32>,
    earlier: &[abi::Handler],
) -> Checked<(Trigger, Option<String>)> {
    let Name { text: word, span } = &handler.trigger;
    let Some(&(_, trigger, rule)) = TRIGGERS.iter().find(|(known, ..)| known == word) else {
        let error = span.error("unknown_trigger", format!("there is no trigger `{word}`"));
        let error = error.hint(format!("for an event of your own, write `on event \"{word}\"`"));
        return Err(error.nearest(word, TRIGGERS.iter().map(|(known, ..)| known)));
    };
    if matches!(trigger, Trigger::Enter | Trigger::Exit) {
        if state.is_none() {
            let error =
                span.error("enter_outside_state", format!("`on {word}` belongs in a `state`"));
            return Err(error.hint(format!("for a trigger zone, write `on trigger_{word}`")));
        }
        if earlier.iter().any(|other| other.state == state && other.trigger == trigger) {
            let error =
                span.error("duplicate_handler", format!("this state already has an `on {word}`"));
            return Err(error.hint("join the two"));
        }
    }
    let filter = match (rule, &handler.filter) {
        (Filter::Optional, filter) | (Filter::None, filter @ None) => filter.clone(),
        (Filter::After(prefix), Some(name)) => Some(format!("{prefix}{name}")),
        (Filter::Word, None) => Some(word.clone()),
        (Filter::After(_), None) => {
            return Err(
                span.error("expected_string", format!("`on {word}` needs a name in quotes"))
            );
        }
        (Filter::None | Filter::Word, Some(_)) => {
            return Err(span.error("unexpected_token", format!("`on {word}` takes no name")));
        }
    };
    Ok((trigger, filter))
}
