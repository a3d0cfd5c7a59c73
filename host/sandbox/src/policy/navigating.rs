//! Serves the `navigator` import from another guest.

use playcrew_scene::EntityId;
use wasmtime::{Result, format_err};

use super::{Host, Instance, Progress, wit};
use crate::Fault;
use crate::guest::State;
use crate::wire::types::Vec3;

/// The navigator may plan several routes in one call.
const CALL_FUEL: u64 = 20_000_000;

pub enum Destination {
    Things(Vec<EntityId>),
    Goals,
    Point(Vec3),
    Object(EntityId),
}

impl Instance {
    /// For the built-in navigator. `tick` counts from its first call.
    pub fn navigate(
        &mut self,
        host: &mut dyn Host,
        tick: u32,
        to: &Destination,
    ) -> Result<Progress, Fault> {
        self.decide(host, tick)?;
        match to {
            Destination::Things(ids) => self.navigate_by(host, "collect", (ids.as_slice(),)),
            Destination::Goals => self.navigate_by(host, "reach-goals", ()),
            Destination::Point(point) => self.navigate_by(host, "go-to", (*point,)),
            Destination::Object(id) => self.navigate_by(host, "operate", (*id,)),
        }
    }
}

impl State<dyn Host> {
    fn navigate(&mut self, to: Destination) -> Result<Progress> {
        self.charge_fuel(CALL_FUEL)?;
        self.host()?.navigate(&to).map_err(|fault| format_err!("{fault}"))
    }
}

impl wit::navigator::Host for State<dyn Host> {
    fn collect(&mut self, things: Vec<EntityId>) -> Result<Progress> {
        self.navigate(Destination::Things(things))
    }

    fn reach_goals(&mut self) -> Result<Progress> {
        self.navigate(Destination::Goals)
    }

    fn go_to(&mut self, point: Vec3) -> Result<Progress> {
        self.navigate(Destination::Point(point))
    }

    fn operate(&mut self, thing: EntityId) -> Result<Progress> {
        self.navigate(Destination::Object(thing))
    }
}
