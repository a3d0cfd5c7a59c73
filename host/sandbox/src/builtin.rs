//! The guests that ship inside the program. `cargo run --example rebuild-guests` makes them.

use crate::{Binary, Kind};

macro_rules! embedded {
    ($name:literal) => {
        ($name, include_bytes!(concat!("../builtin/", $name, ".wasm")))
    };
}

type Embedded = (&'static str, &'static [u8]);

pub fn of_kind(kind: Kind) -> &'static [Embedded] {
    match kind {
        Kind::Policy => &[
            embedded!("explorer"),
            embedded!("goal_seeker"),
            embedded!("random"),
            embedded!("scripted"),
        ],
        Kind::LoopTemplate => &[
            embedded!("art_pass_with_critic"),
            embedded!("balance_tuning"),
            embedded!("bug_bash"),
            embedded!("playtest_fix_verify"),
            embedded!("vertical_slice_sprint"),
        ],
        Kind::Behavior => &[],
    }
}

pub fn binary(&(name, bytes): &Embedded) -> Binary {
    Binary {
        name: name.into(),
        origin: format!("the built-in {name}"),
        bytes: bytes.into(),
        is_built_in: true,
    }
}

pub fn wander() -> Binary {
    binary(&embedded!("wander"))
}

pub fn navigator() -> Binary {
    binary(&embedded!("navigator"))
}
