//! What the player can do, and where that leads: abilities, links between ground, plans and
//! forecasts. Sees a game only through the `Game` trait, and knows nothing of bots or reports.

mod abilities;
mod analysis;
mod buttons;
mod controller;
mod flight;
mod floors;
mod forecast;
mod geometry;
mod graph;
mod layout;
mod links;
mod memo;
mod performer;
mod setup;
mod surroundings;
mod survey;

pub use abilities::{Abilities, Control, MoveInput};
pub use analysis::LevelAnalysis;
pub use buttons::{Button, Buttons};
pub use controller::Controller;
pub use flight::Limits;
pub use forecast::Forecast;
pub use geometry::{cell_of, grown};
pub use graph::{
    Changes, Connection, Gait, Leg, OpenEdge, Origin, Overlay, Plan, PlanTargets, Prospect, Reach,
    ReachablePlace, RouteGraph,
};
pub use layout::Layout;
pub use links::{
    Aim, Grips, Guide, Link, LinkId, Obstruction, Recurrence, Step, TICKS_PER_PATH_POINT, Tolerance,
};
pub use memo::{Memo, MemoEntries};
pub use performer::Performer;
pub use setup::Setup;
pub use surroundings::Surroundings;
pub use survey::Survey;
