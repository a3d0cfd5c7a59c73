//! A tick as one call, with all that it is likely to ask the host for.

use std::cell::Cell;

use playcrew_guest::behavior::events::Delivery;
use wander_abi::packed::{ActionRow, Heading, TurnRow, UNCHANGED};

use crate::bindings::{Moment, Turn};
use crate::{host, scheduler};

mod bindings {
    wit_bindgen::generate!({
        path: "../../wit",
        world: "packed-behavior",
        pub_export_macro: true,
        with: {
            "playcrew:guest/types@0.1.0": playcrew_guest::shared::wit::types,
            "playcrew:guest/events@0.1.0": playcrew_guest::behavior::events,
        },
    });
}

thread_local! {
    static POSTED: Cell<Vec<Delivery>> = const { Cell::new(Vec::new()) };
}

const fn words<Row>() -> usize {
    size_of::<Row>() / size_of::<u32>()
}

struct Exports;

impl bindings::Guest for Exports {
    fn name_actions(names: Vec<String>) {
        host::name_actions(names);
    }

    fn post(deliveries: Vec<Delivery>) {
        POSTED.set(deliveries);
    }

    fn step(frame: u32, time: f64, dt: f32, input: Vec<u32>) -> Vec<u32> {
        let ([turns, actions], mut at): (Heading, _) = ([input[0], input[1]], words::<Heading>());
        if turns != UNCHANGED {
            let turn = |&[id, stopped, dt]: &TurnRow| Turn {
                id,
                stopped: stopped != 0,
                dt: f32::from_bits(dt),
            };
            scheduler::set_order(
                input[at..].as_chunks().0[..turns as usize].iter().map(turn).collect(),
            );
            at += turns as usize * words::<TurnRow>();
        }
        let entities = at + actions as usize * words::<ActionRow>();
        host::batched(input, [at, entities], || {
            scheduler::tick(Moment { frame, time, dt }, POSTED.take())
        })
    }
}

bindings::export!(Exports with_types_in bindings);
