//! Levels that each need one mechanic, or three in a row.
//!
//! A mechanic builds a section from `Builder::at` along +X, and adds to the solution. No section
//! ends lower than it starts, and each ends with enough floor to use up any height or speed that it
//! gives. The section that makes a twin impossible can therefore ignore the others.

mod crates;
pub mod dashes;
mod ice;
mod ladders;
mod ordered_goals;
pub mod pads;
mod portals;
mod timed_doors;
mod turning_platforms;
mod wall_jumps;
mod water;

use playcrew_sandbox::Random;

use super::builder::Builder;

pub type Mechanic = (&'static str, fn(&mut Builder));

pub const MECHANICS: [Mechanic; 11] = [
    ("pads", pads::build),
    ("dashes", dashes::build),
    ("wall jumps", wall_jumps::build),
    ("portals", portals::build),
    ("ladders", ladders::build),
    ("water", water::build),
    ("ice", ice::build),
    ("ordered goals", ordered_goals::build),
    ("crates", crates::build),
    ("timed doors", timed_doors::build),
    ("turning platforms", turning_platforms::build),
];

const NEVER_SIDE_ON: [&str; 3] = ["ice", "ordered goals", "turning platforms"];

/// Returns the kind of level, and the level. Any 22 seeds in a row hold each mechanic alone once,
/// and 11 chains.
pub fn level(seed: u64, is_twin: bool) -> (String, Builder) {
    let mut random = Random::guest(!seed);
    let mut pick = |count: usize| (random.draw() >> 8) as usize % count;
    let (slot, mut others) = (seed as usize % (2 * MECHANICS.len()), MECHANICS.to_vec());
    let is_chain = slot >= MECHANICS.len();
    let mut sections = vec![others.remove(slot % MECHANICS.len())];
    while is_chain && sections.len() < 3 {
        sections.insert(pick(sections.len() + 1), others.remove(pick(others.len())));
    }
    let (names, impossible) =
        (Vec::from_iter(sections.iter().map(|it| it.0)), pick(sections.len()));

    let mut it = Builder::new(seed, is_twin, !names.iter().any(|it| NEVER_SIDE_ON.contains(it)));
    it.is_chain = is_chain;
    it.begin();
    // The sections before the dash's own have to allow for it too.
    if names.contains(&"dashes") {
        dashes::give_dash(&mut it);
    }
    for (number, (_, build)) in sections.iter().enumerate() {
        if number > 0 && it.pick(2) == 0 {
            it.respawn_point();
        }
        it.is_twin = is_twin && number == impossible;
        build(&mut it);
    }
    it.is_twin = is_twin;
    it.finish();
    (format!("{}{}", if is_chain { "chain of " } else { "" }, names.join(", ")), it)
}
