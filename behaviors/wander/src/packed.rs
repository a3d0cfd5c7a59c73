//! A tick as one call, with all that it is likely to ask the host for.

use std::cell::Cell;

use playcrew_guest::behavior::events::Delivery;
use wander_abi::packed::{ActionRow, Heading, TurnRow, UNCHANGED, words};

use crate::bindings::{Moment, Turn};
use crate::{host, turns};

mod bindings {
    wit_bindgen::generate!({
        path: "../../wit",
        world: "packed-behavior",
        pub_export_macro: true,
        skip: ["step"],
        with: {
            "playcrew:guest/types@0.1.0": playcrew_guest::shared::wit::types,
            "playcrew:guest/events@0.1.0": playcrew_guest::behavior::events,
        },
    });
}

thread_local! {
    static POSTED: Cell<Vec<Delivery>> = const { Cell::new(Vec::new()) };
    static OUTPUT: Cell<[usize; 2]> = const { Cell::new([0; 2]) };
}

struct Exports;

impl bindings::Guest for Exports {
    fn name_actions(names: Vec<String>) {
        host::name_actions(names);
    }

    fn post(deliveries: Vec<Delivery>) {
        POSTED.set(deliveries);
    }
}

/// Returns the address of the output's start and length. The generated export would free the output
/// in a second call, and a call from the host takes longer than most scripts.
#[unsafe(no_mangle)]
unsafe extern "C" fn step(
    frame: u32,
    time: f64,
    dt: f32,
    input: *mut u32,
    length: usize,
) -> *const [usize; 2] {
    // SAFETY: the host has allocated the list with our allocator and gives it away, or it has
    // used the room that we offered.
    let input = unsafe { host::take_input(input, length) };
    let ([turns, actions], mut at): (Heading, _) = ([input[0], input[1]], words::<Heading>());
    if turns != UNCHANGED {
        let turn = |&[id, stopped, dt]: &TurnRow| Turn {
            id,
            stopped: stopped != 0,
            dt: f32::from_bits(dt),
        };
        turns::set_order(input[at..].as_chunks().0[..turns as usize].iter().map(turn).collect());
        at += turns as usize * words::<TurnRow>();
    }
    let entities = at + actions as usize * words::<ActionRow>();
    let tick = || turns::tick(Moment { frame, time, dt }, POSTED.take());
    let output = host::batched(input, [at, entities], tick);
    OUTPUT.with(|it| {
        it.set([output.expose_provenance(), output.len()]);
        it.as_ptr()
    })
}

bindings::export!(Exports with_types_in bindings);
