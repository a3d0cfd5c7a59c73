//! The `policy` world. Its WIT says what each function means.

mod instance;
mod looking_ahead;
mod navigating;

use glam::Vec3;
use playcrew_scene::{EntityId, Event, Value};

use crate::guest::State;
use crate::wire::{WireType, imports, same_on_wire};
use crate::{BaseHost, Fault, Hit};
pub use instance::{Component, Description, Instance};
pub use navigating::Destination;

mod bindings {
    wasmtime::component::bindgen!({
        path: "../../wit",
        world: "policy",
        imports: { default: trappable },
        with: {
            "playcrew:guest/types": crate::wire::types,
            "playcrew:guest/random": crate::wire::random,
            "playcrew:guest/log": crate::wire::log,
        },
    });
}

pub use bindings::Persona;
use bindings::playcrew::guest as wit;
pub use wit::input::Pad;
pub use wit::navigator::Progress;
pub use wit::routes::{Control, Gait, Leg, Place, Plan, Prospect, Skills, Stance, Stride};
pub use wit::run::{Ending, Finding, Keys, Severity};
pub use wit::senses::{ActionInfo, ActionKind, CameraView, CharacterInfo, Sighting};
pub use wit::steering::AirSteering;
pub use wit::{links, look_ahead};

pub use crate::wire::types::{Bounds, Pose};

same_on_wire!(
    Bounds, Pad: |it| it.buttons.copy_cost(), Ending, Keys, ActionInfo, CameraView, CharacterInfo, Skills, Stance, Place, Plan,
    AirSteering, Control, links::Link, links::Route, links::Outcome,
    Sighting: |it| it.name.copy_cost() + it.tags.copy_cost(),
    Finding: |it| it.summary.len() + it.details.len() + it.fingerprint.len() + it.category.len(),
);

/// A game event, as a bot receives it.
pub struct ObservedEvent(pub Event);

impl WireType for ObservedEvent {
    type Wire = wit::senses::Event;

    fn lift(wire: Self::Wire) -> wasmtime::Result<Self> {
        Ok(Self(Event {
            name: wire.name,
            sender: wire.sender,
            payload: Value::lift(wire.payload)?,
        }))
    }

    fn lower(self) -> Self::Wire {
        Self::Wire { name: self.0.name, sender: self.0.sender, payload: self.0.payload.lower() }
    }

    fn copy_cost(&self) -> u64 {
        self.0.copy_cost()
    }
}

imports!(SenseImports of Host serves wit::senses::Host {
    <extra 1000> fn look(id: EntityId) -> Option<Sighting>;
    fn position(id: EntityId) -> Option<Vec3>;
    fn character(id: EntityId) -> Option<CharacterInfo>;
    [search 10] fn tagged(tag: String) -> Vec<EntityId>;
    [search 20] fn named(name: String) -> Option<EntityId>;
    [search 50] fn within(centre: Vec3, radius: f32) -> Vec<EntityId>;
    <extra 2000> fn vars(id: EntityId) -> Value;
    fn events() -> Vec<ObservedEvent>;
    [search 10] fn camera() -> Option<CameraView>;
    fn actions() -> Vec<ActionInfo>;
    <extra 2000> fn raycast(origin: Vec3, direction: Vec3, reach: f32) -> Option<Hit>;
    [search 50] fn overlap(centre: Vec3, radius: f32) -> Vec<EntityId>;
    <extra 2_000_000> fn route(start: Vec3, to: Vec3) -> Option<Vec<Vec3>>;
});

imports!(RouteImports of Host serves wit::routes::Host {
    <extra 2000> fn abilities() -> Skills;
    [search 10] fn bearing() -> f32;
    fn footing() -> Option<Stance>;
    <extra 2_000_000> fn find(targets: Vec<Bounds>, reach: f32, shunned: Vec<Bounds>) -> Option<Plan>;
    [search 100] fn changed() -> bool;
    <extra 10_000_000> fn places() -> Vec<Place>;
    [search 50] fn curiosities() -> Vec<EntityId>;
    <extra 2000> fn deck(id: EntityId, seconds: f32) -> Option<Bounds>;
    [search 20] fn threatened() -> bool;
    <extra 100_000> fn danger(path: Vec<Vec3>, ignoring: Vec<EntityId>) -> Option<u32>;
});

imports!(SteeringImports of Host serves wit::steering::Host {
    [search 10] fn steer(direction: Vec3) -> ();
    fn airtime(rise: f32, air_jumps: u32) -> Option<f32>;
    fn fly(offset: Vec3, velocity: Vec3, jumps_left: u32, grounded: bool) -> AirSteering;
    <extra 2000> fn grip() -> Option<f32>;
    <extra 2000> fn buttons() -> Vec<Control>;
});

imports!(LinkImports of Host serves wit::links::Host {
    fn count() -> u32;
    <extra 2000> fn get(id: u32) -> Option<links::Link>;
    fn errands() -> Vec<u32>;
    <extra 2_000_000> fn find(targets: Vec<Bounds>, reach: f32, shunned: Vec<Bounds>) -> Option<links::Route>;
    <extra 2_000_000> fn find_through(id: u32, shunned: Vec<Bounds>) -> Option<links::Route>;
    <extra 10_000_000> fn places() -> Vec<Place>;
    <extra 20_000_000> fn opening(id: u32) -> Option<f32>;
    <extra 2000> fn begin(id: u32, lateness: Vec<f32>) -> ();
    <extra 2000> fn perform(aim_error: f32) -> links::Outcome;
});

imports!(InputImports of Host serves wit::input::Host {
    fn press_key(key: String) -> ();
    fn hold_key(key: String) -> ();
    fn release_key(key: String) -> ();
    fn set_action(name: String, x: f32, y: f32, ticks: u32) -> ();
    fn release_action(name: String) -> ();
    fn set_gamepad(state: Pad) -> ();
    fn place_mouse(x: f32, y: f32) -> ();
    fn move_mouse(dx: f32, dy: f32, scroll: f32) -> ();
    fn set_mouse_button(button: String, down: bool) -> ();
    fn click(target: EntityId) -> ();
    fn inject_event(name: String, payload: Value, target: Option<EntityId>) -> ();
});

imports!(RunImports of Host serves wit::run::Host {
    fn player() -> Option<EntityId>;
    fn goals() -> Vec<EntityId>;
    fn hazards() -> Vec<EntityId>;
    [search 10] fn pickups() -> Vec<EntityId>;
    fn level_bounds() -> Bounds;
    fn controls() -> Keys;
    fn completed() -> bool;
    fn stuck() -> bool;
    fn deaths() -> u32;
    fn file_finding(found: Finding) -> ();
    fn record_metric(name: String, amount: f64) -> ();
    fn warn(text: String) -> ();
    fn play_on(goes_on: bool) -> ();
    fn sleep_until(tick: u32) -> ();
    fn end(how: Ending) -> ();
});

pub trait Host:
    BaseHost + SenseImports + RouteImports + SteeringImports + LinkImports + InputImports + RunImports
{
    /// Has the built-in navigator give the coming tick's input.
    fn navigate(&mut self, to: &Destination) -> Result<Progress, Fault>;
    fn look_ahead(&mut self, steps: &[look_ahead::Step]) -> Option<look_ahead::Outcome>;
    fn give_step(&mut self, direction: Vec3, held: &[Control]);
}
