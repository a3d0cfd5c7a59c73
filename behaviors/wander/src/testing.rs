//! The body of a `test`, which runs between ticks, and the input that it gives.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use playcrew_guest::Entity;
use playcrew_guest::behavior::Happening;
use playcrew_guest::behavior::events::Delivery;
use playcrew_guest::behavior::report::Level;

use crate::bindings::{Moment, TestProgress};
use crate::collector;
use crate::meter::Halt;
use crate::run::{CURRENT, Run, Waiting, execute};
use crate::script::{self, Script};

#[derive(Default)]
pub struct Test {
    /// The body goes on after its entity is destroyed.
    subject: Option<Rc<Script>>,
    body: Option<Waiting>,
    /// Only handlers see a test's input.
    is_in_body: bool,
    pub expectations: u32,
    pub held: BTreeSet<String>,
    pub next_tick: Vec<Delivery>,
    pressed: BTreeSet<String>,
}

thread_local! {
    pub static TEST: RefCell<Test> = RefCell::default();
}

pub fn holds(key: &str) -> bool {
    TEST.with_borrow(|test| {
        !test.is_in_body && !test.held.is_empty() && test.held.contains(&key.to_ascii_lowercase())
    })
}

pub fn presses(key: &str) -> bool {
    TEST.with_borrow(|test| {
        !test.is_in_body
            && !test.pressed.is_empty()
            && test.pressed.contains(&key.to_ascii_lowercase())
    })
}

#[inline(always)]
pub fn begin_tick() -> Vec<Delivery> {
    TEST.with_borrow_mut(|test| {
        if test.subject.is_none() {
            return Vec::new();
        }
        let key = |it: &Delivery| {
            if let Happening::Key(key) = &it.what { Some(key.clone()) } else { None }
        };
        test.pressed = test.next_tick.iter().filter_map(key).collect();
        let keys = test
            .pressed
            .iter()
            .map(|key| Delivery { target: None, what: Happening::Key(key.clone()) });
        keys.chain(test.next_tick.drain(..).filter(|it| key(it).is_none())).collect()
    })
}

pub fn trace_roots() {
    TEST.with_borrow_mut(|test| {
        test.body.iter_mut().for_each(Waiting::trace_roots);
        // Its waiting runs were traced with the other scripts, or are never resumed.
        test.subject.iter().for_each(|script| script.keep_vars());
    });
}

pub fn advance(entity: Entity, number: u32, index: u32, now: Moment) -> TestProgress {
    let script = TEST.with_borrow_mut(|test| {
        let find = || script::numbered(entity, number).expect("the host attached it");
        test.subject.get_or_insert_with(find).clone()
    });
    script::renew_budgets();
    CURRENT.set_now(now);
    let ready = TEST.with_borrow_mut(|test| match &mut test.body {
        Some(waiting) => {
            waiting.advance_time(now.dt.into());
            test.body.take_if(|it| it.is_due).map(Waiting::wake)
        }
        None => {
            let declared = &script.program.manifest.tests[index as usize];
            Some(Run {
                behavior: declared.behavior as usize,
                function: declared.function,
                ..Run::default()
            })
        }
    });
    if let Some(run) = ready {
        TEST.with_borrow_mut(|test| test.is_in_body = true);
        let body = match execute(&script, run) {
            Err((Halt::Suspend, place)) => Some(Waiting::of_current(place)),
            Err((Halt::Error(message), place)) => {
                script.say(Level::Error, place, &message);
                None
            }
            _ => None,
        };
        TEST.with_borrow_mut(|test| (test.body, test.is_in_body) = (body, false));
        collector::collect_if_due(&script);
    }
    TEST.with_borrow(|test| TestProgress {
        ended: test.body.is_none(),
        expectations: test.expectations,
    })
}
