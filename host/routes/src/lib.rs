//! What the player can do, and where that leads: abilities, links between ground, plans and
//! forecasts. Sees a game only through the `Game` trait, and knows nothing of bots or reports.

mod abilities;
mod analysis;
mod floors;
mod forecast;
mod geometry;
mod graph;
mod layout;
mod setup;
mod survey;

pub use abilities::{Abilities, Control};
pub use analysis::LevelAnalysis;
pub use forecast::Forecast;
pub use geometry::cell_of;
pub use graph::{Gait, Plan, PlanTargets, Prospect, RouteGraph};
pub use layout::Layout;
pub use setup::Setup;
pub use survey::Survey;
