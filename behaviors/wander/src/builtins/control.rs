//! The run itself: its bare names, waits, timers, logs and tests.

use playcrew_guest::behavior::Happening;
use playcrew_guest::behavior::report::Level;
use wander_abi::Builtin::*;

use super::Call;
use crate::heap::ENTRY_BYTES;
use crate::machine::{Halt, Machine, Outcome};
use crate::value::{Value, View};

impl Machine {
    pub(super) fn control(&mut self, call: Call) -> Outcome {
        let (me, heap) = (self.me(), &mut self.heap);
        Ok(match call.builtin {
            Own => Value::entity(me),
            Other => Value::entity_or_none(self.run.other),
            Dt => self.dt.into(),
            Time => self.time.into(),
            Frame => f64::from(self.frame).into(),
            State => self.heap.import(&self.state_name(self.run.script, self.run.behavior)),
            StateTime => self.scripts[self.run.script].states[self.run.behavior].1.into(),
            ContactPoint => self.run.contact.map_or(Value::NONE, |it| heap.vector(it.point)),
            ContactNormal => self.run.contact.map_or(Value::NONE, |it| heap.vector(it.normal)),
            Impact => self.run.contact.map_or(0.0, |it| it.speed).into(),
            HitPoint => self.hit.map_or(Value::NONE, |it| heap.vector(it.point)),
            HitNormal => self.hit.map_or(Value::NONE, |it| heap.vector(it.normal)),
            HitDistance => self.hit.map_or(Value::NONE, |it| it.distance.into()),
            Payload => heap.import(&self.payload.take().unwrap_or_default()),
            Receiver => self.receiver.take().unwrap_or(Value::NONE),
            Stride if call.number(heap, 0)? == 0.0 => return Err("a `step` of 0 never ends".into()),
            Bound | Stride => call.number(heap, 0)?.into(),
            Stop => return Err(Halt::Stop),
            GoTo => return Err(Halt::GoTo(call.number(heap, 0)? as u32)),
            Every | After => self.timer(call)?.into(),
            Str => heap.text(heap.show(call.values[0])?),
            TypeOf => heap.text(heap.view(call.values[0]).type_name()),
            Num => match heap.view(call.values[0]) {
                View::Text(_) => call.text(heap, 0)?.trim_ascii().parse::<f64>().ok(),
                other => other.number(),
            }
            .map_or(Value::NONE, Value::from),
            GameVar => {
                let name: Box<str> = call.text(heap, 0)?.into();
                if let Some(value) = call.values.get(1) {
                    heap.grow(self.game_vars.len() * (ENTRY_BYTES + name.len()), 0)?;
                    self.game_vars.insert(name.clone(), *value);
                }
                heap.share(self.game_vars.get(&name).copied().unwrap_or(Value::NONE))
            }
            _ if self.effect(call)? => Value::NONE,
            _ => return self.world(call),
        })
    }

    /// Says whether the builtin was one of those that only have an effect on the run.
    fn effect(&mut self, call: Call) -> Outcome<bool> {
        let heap = &self.heap;
        match call.builtin {
            WaitSeconds | WaitFrames => {
                self.run.wait_left = Some(call.number(heap, 0)?)
                    .filter(|it| it.is_finite())
                    .ok_or("a wait must be finite")?;
                self.run.waits_in_frames = call.builtin == WaitFrames;
            }
            Log => self.say(Level::Log, call.number(heap, 1)? as u32, &heap.show(call.values[0])?),
            Absent => {
                let name = call.text(heap, 0)?;
                if self.warned.insert(name.into()) {
                    let text = format!(
                        "`{name}` does nothing: Playcrew does not have that part of the engine"
                    );
                    self.say(Level::Warning, call.number(heap, 1)? as u32, &text);
                }
            }
            Unmet => {
                let sides =
                    call.has(2).then(|| heap.join(&call.values[2..], " and ")).transpose()?;
                let sides =
                    sides.map(|sides| format!("; the sides are {sides}")).unwrap_or_default();
                self.say(
                    Level::Error,
                    call.number(heap, 0)? as u32,
                    &format!("{}{sides}", call.text(heap, 1)?),
                );
            }
            Press => self
                .test_input
                .next_tick
                .push((None, Happening::Key(call.text(heap, 0)?.to_lowercase()))),
            Click => {
                self.test_input.next_tick.push((Some(call.entity(heap, 0)?), Happening::Click))
            }
            Hold => _ = self.test_input.held.insert(call.text(heap, 0)?.to_lowercase()),
            Release => _ = self.test_input.held.remove(&call.text(heap, 0)?.to_lowercase()),
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn timer(&mut self, call: Call) -> Outcome<bool> {
        let (interval, index) = (call.number(&self.heap, 0)?, call.number(&self.heap, 1)? as usize);
        if call.builtin == Every && interval <= 0.0 {
            return Err("`every` needs an interval above 0".into());
        }
        let timer = &mut self.scripts[self.run.script].timers[index];
        let Some(sum) = timer.map(|sum| sum + self.dt) else { return Ok(false) };
        let is_due = sum >= interval;
        *timer = if is_due { (call.builtin == Every).then(|| sum % interval) } else { Some(sum) };
        Ok(is_due)
    }
}
