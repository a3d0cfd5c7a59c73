//! Where to look at a running game from.

use glam::{UVec2, Vec3};
use playcrew_game::Observation;
use playcrew_render::{Orbit, RenderScene, View};
use playcrew_scene::EntityId;

/// The usual offset of the camera from the player.
const CAMERA_OFFSET: Vec3 = Vec3::new(0.0, 7.0, 9.0);

/// What there is to draw.
pub fn render_scene(state: &dyn Observation) -> RenderScene<'_> {
    RenderScene { scene: state.scene(), models: state.models() }
}

/// The view through the game's own camera, if it has one.
pub fn game_view(state: &dyn Observation) -> Option<View> {
    state.scene().game_camera().map(|camera| View::of(state.scene(), camera))
}

/// A view from above and behind the player. It moves higher if a wall is in the way, and closer
/// under a roof. `last_seen` is where to look if the player has been destroyed.
pub fn follow_view(
    state: &dyn Observation,
    player: Option<EntityId>,
    last_seen: Vec3,
    size: UVec2,
) -> View {
    let Some(player) = player else {
        let overview =
            || Orbit::default().framing(&render_scene(state).framing_points(None), size).view();
        return game_view(state).unwrap_or_else(overview);
    };
    let target =
        if state.scene().get(player).is_some() { state.bounds(player).centre() } else { last_seen };
    let shorten_to_fit = |offset: Vec3| {
        let hit = state
            .colliders()
            .raycast(target, offset, offset.length(), |id| !state.scene().is_within(id, player));
        offset.clamp_length_max(hit.map_or(f32::MAX, |it| (it.distance - 0.3).max(0.3)))
    };
    let choices = [
        CAMERA_OFFSET,
        Vec3::new(0.0, 9.5, 5.5),
        Vec3::new(0.0, 10.0, 2.5),
        Vec3::new(0.0, 1.0, 5.0),
    ];
    // Closer in at the same angle shows more of the way ahead than straight down does.
    let clear = choices
        .into_iter()
        .map(|it| (shorten_to_fit(it), it))
        .find(|(fitted, wanted)| fitted.length() >= 0.5 * wanted.length())
        .map(|it| it.0);
    let longest =
        || choices.map(shorten_to_fit).into_iter().max_by(|a, b| a.length().total_cmp(&b.length()));
    View::looking(target + clear.or_else(longest).unwrap_or(CAMERA_OFFSET), target)
}
