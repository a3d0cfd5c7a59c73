//! Lets things fall and come to rest, with no script running.

use playcrew_game::DT;
use playcrew_project::Result;
use playcrew_scene::components::Motion;
use playcrew_scene::input_map::InputMap;
use playcrew_scene::{EntityId, Inputs, Models, Scene};

use super::WorldState;

impl WorldState {
    /// Makes the `falling` entities dynamic bodies, and simulates until they sleep or `max_ticks`
    /// have passed.
    pub fn settled(
        mut scene: Scene,
        falling: &[EntityId],
        freezes_others: bool,
        max_ticks: u32,
        inputs: &mut Inputs,
    ) -> Result<Self> {
        for id in Vec::from_iter(scene.iter().map(|it| it.id)) {
            let Some(body) = scene.get_mut(id).map(|it| &mut it.components.body) else { continue };
            if falling.contains(&id) {
                let body = body.get_or_insert_default();
                (body.motion, body.start_awake) = (Motion::Dynamic, true);
            } else if freezes_others && let Some(body) = body {
                body.motion = Motion::Static;
            }
        }
        let models = Models::of(&scene, inputs)?;
        let mut state = Self::new(scene, models, InputMap::standard());
        while state.frame < max_ticks
            && (state.frame == 0 || !falling.iter().all(|id| state.physics.is_asleep(*id)))
        {
            state.physics.move_bodies(&mut state.scene, DT);
            state.sync();
            state.frame += 1;
        }
        Ok(state)
    }
}
