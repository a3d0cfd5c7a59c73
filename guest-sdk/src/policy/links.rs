//! The moves that the host has found by trying inputs in the real game, and routes that use them.
//! The WIT says what each item means.

use super::bindings::playcrew::guest::links as wit;
use super::routes::{self, Place, Prospect};
use crate::Bounds;

pub use wit::{Aim, Link, Outcome, Step, begin, count, errands, get, opening, perform};

#[derive(Clone, Copy, Debug)]
pub struct Leg {
    pub plain: routes::Leg,
    /// If it is a link, only the `start` and the `end` of `plain` count.
    pub link: Option<u32>,
}

#[derive(Clone, Debug)]
pub struct Route {
    pub target: usize,
    pub prospect: Prospect,
    pub legs: Vec<Leg>,
}

fn route(it: wit::Route) -> Route {
    let leg = |it: wit::Leg| Leg { plain: it.plain.into(), link: it.link };
    Route {
        target: it.target as usize,
        prospect: it.prospect,
        legs: it.legs.into_iter().map(leg).collect(),
    }
}

/// As [`routes::find`], with links.
pub fn find(targets: &[Bounds], reach: f32, shunned: &[Bounds]) -> Option<Route> {
    wit::find(&routes::boxes(targets), reach, &routes::boxes(shunned)).map(route)
}

/// The best way to a link's start, with the link as its last leg.
pub fn find_through(id: u32, shunned: &[Bounds]) -> Option<Route> {
    wit::find_through(id, &routes::boxes(shunned)).map(route)
}

/// As [`routes::places`], with links.
pub fn places() -> Vec<Place> {
    wit::places().into_iter().map(Into::into).collect()
}
