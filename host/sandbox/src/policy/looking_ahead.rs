//! Meters the `look-ahead` import, whose cost goes by the tick.

use wasmtime::Result;

use super::look_ahead::{self as wit, Outcome, Step};
use super::{Control, Host};
use crate::guest::State;
use crate::wire::types::Vec3;

const TICK_FUEL: u64 = 50_000;
/// Copying the game costs as much as this many ticks.
const COPY_TICKS: u64 = 10;
const CONTROL_FUEL: u64 = 2000;

impl wit::Host for State<dyn Host> {
    fn play(&mut self, steps: Vec<Step>) -> Result<Option<Outcome>> {
        self.charge_fuel(COPY_TICKS * TICK_FUEL)?;
        for step in &steps {
            let tick_fuel = TICK_FUEL + step.held.len() as u64 * CONTROL_FUEL;
            self.charge_fuel(tick_fuel.saturating_mul(step.ticks.max(1).into()))?;
        }
        Ok(self.host()?.look_ahead(&steps))
    }

    fn give(&mut self, direction: Vec3, held: Vec<Control>) -> Result<()> {
        self.charge_fuel((1 + held.len() as u64) * CONTROL_FUEL)?;
        self.host()?.give_step(direction.into(), &held);
        Ok(())
    }
}
