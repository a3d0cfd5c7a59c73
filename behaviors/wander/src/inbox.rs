//! A tick's events, contacts and input, sorted by who hears them.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use playcrew_guest::Entity;
use playcrew_guest::behavior::events::{Contact, Delivery};
use playcrew_guest::behavior::{Happening, scene};
use rustc_hash::FxHashMap;
use wander_abi::{Handler, Trigger};

use crate::collector::Root;
use crate::script::{Program, Script};
use crate::tree::{self, Atoms};
use crate::value::Value;

pub struct Occurrence {
    /// Its place among the tick's deliveries.
    order: usize,
    pub trigger: Trigger,
    /// An event's, a key's or an action's.
    pub name: String,
    pub other: Option<Entity>,
    pub contact: Option<Contact>,
    /// Until a handler first needs the payload.
    atoms: Cell<Option<Atoms>>,
    pub payload: Root,
}

thread_local! {
    /// Those of this tick whose payloads are on the heap.
    static OPENED: RefCell<Vec<Rc<Occurrence>>> = const { RefCell::new(Vec::new()) };
}

pub fn keep_roots() {
    OPENED.with_borrow(|opened| opened.iter().for_each(|it| it.payload.keep()));
}

impl Occurrence {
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
            self.payload.set(tree::import(atoms));
            OPENED.with_borrow_mut(|opened| opened.push(self.clone()));
        }
        self.payload.get().shared()
    }

    /// Whether the handler is for it, as far as can be told without asking the host.
    fn may_suit(&self, handler: &Handler) -> bool {
        handler.trigger == self.trigger
            && (self.contact.is_some() || handler.filter.as_ref().is_none_or(|it| *it == self.name))
    }

    pub fn suits(&self, handler: &Handler) -> bool {
        let is_with = |(filter, other): (&String, Entity)| {
            scene::has_tag(other, filter)
                || scene::name(other).is_ok_and(|name| name.eq_ignore_ascii_case(filter))
        };
        self.may_suit(handler)
            && handler.filter.as_ref().zip(self.contact.map(|it| it.other)).is_none_or(is_with)
    }

    fn concerns(&self, program: &Program) -> bool {
        program.manifest.behaviors.iter().flat_map(|it| &it.handlers).any(|it| self.may_suit(it))
    }
}

#[derive(Default)]
pub struct Inbox {
    for_all: Vec<Rc<Occurrence>>,
    /// For each program, those of `for_all` that it has handlers for. So a storm of events
    /// costs nothing to the scripts that do not listen.
    by_program: FxHashMap<usize, Vec<Rc<Occurrence>>>,
    by_target: FxHashMap<Entity, Vec<Rc<Occurrence>>>,
}

impl Inbox {
    /// `None` on a tick with nothing to deliver.
    #[inline(always)]
    pub fn new(sent: Vec<Delivery>, of_a_test: Vec<Delivery>) -> Option<Self> {
        OPENED.with_borrow_mut(Vec::clear);
        (sent.len() + of_a_test.len() > 0).then(|| Self::of(sent.into_iter().chain(of_a_test)))
    }

    #[inline(never)]
    fn of(deliveries: impl Iterator<Item = Delivery>) -> Self {
        let mut inbox = Self::default();
        for (order, Delivery { target, what }) in deliveries.enumerate() {
            let queue =
                target.map_or(&mut inbox.for_all, |id| inbox.by_target.entry(id).or_default());
            queue.push(Occurrence::new(order, what));
        }
        inbox
    }

    /// In the order in which they were sent.
    #[inline(never)]
    pub fn take_for(&mut self, script: &Script) -> Vec<Rc<Occurrence>> {
        let heard = |all: &[Rc<Occurrence>]| -> Vec<_> {
            all.iter().filter(|it| it.concerns(script.program)).cloned().collect()
        };
        let mut own = self
            .by_program
            .entry(script.program.index)
            .or_insert_with(|| heard(&self.for_all))
            .clone();
        if let Some(targeted) = self.by_target.get(&script.entity) {
            own.extend(heard(targeted));
            own.sort_unstable_by_key(|it| it.order);
        }
        script.spend(own.len() as u32);
        own
    }
}
