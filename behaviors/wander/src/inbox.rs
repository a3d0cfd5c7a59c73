//! A tick's events, contacts and input, grouped by the scripts that receive them.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use playcrew_guest::Entity;
use playcrew_guest::behavior::events::{Contact, Delivery};
use playcrew_guest::behavior::{Happening, scene};
use rustc_hash::FxHashMap;
use wander_abi::{Handler, Trigger};

use crate::atoms::{self, Atoms};
use crate::collector::Root;
use crate::script::{Program, Script};
use crate::value::Value;

pub struct InboxItem {
    /// Its place among the tick's deliveries.
    order: usize,
    pub trigger: Trigger,
    /// The name of the event, key or action.
    pub name: String,
    pub other: Option<Entity>,
    pub contact: Option<Contact>,
    /// The payload in its wire form, until a handler first needs it.
    atoms: Cell<Option<Atoms>>,
    pub payload: Root,
}

thread_local! {
    /// This tick's items whose payloads have been loaded onto the heap.
    static LOADED_PAYLOADS: RefCell<Vec<Rc<InboxItem>>> = const { RefCell::new(Vec::new()) };
}

pub fn trace_roots() {
    LOADED_PAYLOADS.with_borrow(|opened| opened.iter().for_each(|it| it.payload.trace()));
}

impl InboxItem {
    fn new(order: usize, happening: Happening) -> Rc<Self> {
        let (mut name, mut other, mut contact, mut atoms) = (String::new(), None, None, None);
        let trigger = match &happening {
            Happening::Event(_) => Trigger::Event,
            Happening::Collide(_) => Trigger::Collide,
            Happening::TriggerEnter(_) => Trigger::TriggerEnter,
            Happening::TriggerExit(_) => Trigger::TriggerExit,
            Happening::Key(_) => Trigger::Key,
            Happening::Action(_) => Trigger::Action,
            Happening::Click => Trigger::Click,
        };
        match happening {
            Happening::Event(event) => {
                (name, other, atoms) = (event.name, event.sender, Some(event.payload))
            }
            Happening::Collide(it) | Happening::TriggerEnter(it) | Happening::TriggerExit(it) => {
                (other, contact) = (Some(it.other), Some(it));
            }
            Happening::Key(it) | Happening::Action(it) => name = it,
            Happening::Click => {}
        }
        let (atoms, payload) = (Cell::new(atoms), Root::new(Value::NONE));
        Rc::new(Self { order, trigger, name, other, contact, atoms, payload })
    }

    pub fn open(self: &Rc<Self>) -> Value {
        if let Some(atoms) = self.atoms.take() {
            self.payload.set(atoms::import(atoms));
            LOADED_PAYLOADS.with_borrow_mut(|opened| opened.push(self.clone()));
        }
        self.payload.get().shared()
    }

    /// Whether the handler is for it, as far as can be told without asking the host.
    fn may_match(&self, handler: &Handler) -> bool {
        handler.trigger == self.trigger
            && (self.contact.is_some() || handler.filter.as_ref().is_none_or(|it| *it == self.name))
    }

    pub fn matches_handler(&self, handler: &Handler) -> bool {
        let is_with = |(filter, other): (&String, Entity)| {
            scene::has_tag(other, filter)
                || scene::name(other).is_ok_and(|name| name.eq_ignore_ascii_case(filter))
        };
        self.may_match(handler)
            && handler.filter.as_ref().zip(self.contact.map(|it| it.other)).is_none_or(is_with)
    }

    fn concerns(&self, program: &Program) -> bool {
        program.manifest.behaviors.iter().flat_map(|it| &it.handlers).any(|it| self.may_match(it))
    }
}

#[derive(Default)]
pub struct Inbox {
    for_all: Vec<Rc<InboxItem>>,
    /// For each program, those of `for_all` that it has handlers for. So a storm of events
    /// costs nothing to the scripts that do not listen.
    by_program: FxHashMap<usize, Vec<Rc<InboxItem>>>,
    by_target: FxHashMap<Entity, Vec<Rc<InboxItem>>>,
}

impl Inbox {
    /// `None` on a tick with nothing to deliver.
    #[inline(always)]
    pub fn new(sent: Vec<Delivery>, of_a_test: Vec<Delivery>) -> Option<Self> {
        LOADED_PAYLOADS.with_borrow_mut(Vec::clear);
        (sent.len() + of_a_test.len() > 0).then(|| Self::of(sent.into_iter().chain(of_a_test)))
    }

    #[inline(never)]
    fn of(deliveries: impl Iterator<Item = Delivery>) -> Self {
        let mut inbox = Self::default();
        for (order, Delivery { target, what }) in deliveries.enumerate() {
            let queue =
                target.map_or(&mut inbox.for_all, |id| inbox.by_target.entry(id).or_default());
            queue.push(InboxItem::new(order, what));
        }
        inbox
    }

    /// In the order in which they were sent.
    #[inline(never)]
    pub fn take_for(&mut self, script: &Script) -> Vec<Rc<InboxItem>> {
        let received = |all: &[Rc<InboxItem>]| -> Vec<_> {
            all.iter().filter(|it| it.concerns(script.program)).cloned().collect()
        };
        let mut own = self
            .by_program
            .entry(script.program.index)
            .or_insert_with(|| received(&self.for_all))
            .clone();
        if let Some(targeted) = self.by_target.get(&script.entity) {
            own.extend(received(targeted));
            own.sort_unstable_by_key(|it| it.order);
        }
        script.spend(own.len() as u32);
        own
    }
}
