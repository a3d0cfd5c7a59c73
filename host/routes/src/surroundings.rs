//! What lies in each part of a vast level, as hashes. They say whether a result in the memo holds.

use std::hash::Hash;
use std::sync::Arc;

use glam::{UVec2, Vec2, Vec3, Vec3Swizzles};
use playcrew_game::{Observation, Solid};
use playcrew_scene::{Bounds, Entity};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::layout::Layout;
use crate::memo::{Memo, hash};
use crate::survey::Survey;

/// The side of a tile in metres, unless the level is more than `MAX_TILES` of them across.
const MIN_TILE: f32 = 4.0;
const MAX_TILES: f32 = 512.0;

pub struct Surroundings {
    memo: Arc<Memo>,
    /// A hash of what may act anywhere: the player, what moves, and every script's settings.
    everywhere: u64,
    origin: Vec2,
    tile: f32,
    size: UVec2,
    /// For each tile, the sum of the hashes of all that lies over it.
    tiles: Vec<u64>,
}

/// Whether it can do nothing but be in the way.
fn is_inert(it: &Entity) -> bool {
    let own = &it.components;
    it.behaviors.is_empty()
        && it.tags.is_empty()
        && it.vars.is_empty()
        && own.body.is_none()
        && own.camera.is_none()
        && own.collider.as_ref().is_none_or(|it| !it.is_trigger)
}

impl Surroundings {
    /// `triangles` are those of the layout's solids.
    pub(crate) fn new(
        survey: &Survey,
        (state, layout): (&dyn Observation, &Layout),
        triangles: &[[Vec3; 3]],
    ) -> Option<Self> {
        let all = Bounds::of_points(triangles.as_flattened().iter().copied())?;
        let tile = MIN_TILE.max(all.size().xz().max_element() / MAX_TILES);
        let origin = (all.min.xz() / tile).floor() * tile;
        let size = ((all.max.xz() - origin) / tile).as_uvec2() + 1;
        let (memo, tiles) = (survey.memo.clone(), vec![0; size.element_product() as usize]);
        let mut it = Self { memo, everywhere: 0, origin, tile, size, tiles };
        let hazards = layout.hazards.iter().flat_map(Solid::triangles);
        for corners in triangles.iter().copied().chain(hazards) {
            let [a, b, c] = corners;
            let bounds = Bounds { min: a.min(b).min(c), max: a.max(b).max(c) };
            it.add(bounds, corners.map(|it| it.to_array().map(f32::to_bits)));
        }
        // Results name entities by their ids.
        layout.solids.iter().for_each(|solid| it.add(solid.bounds, solid.entity));
        let mut everywhere = vec![format!("{:?}", survey.abilities)];
        for entity in state.scene().iter().filter(|it| !is_inert(it)) {
            let (mut entity, bounds) = (entity.clone(), state.bounds(entity.id));
            if entity.id != survey.abilities.player && !survey.moving.contains(&entity.id) {
                let place = (std::mem::take(&mut entity.components.transform), bounds);
                it.add(bounds, format!("{place:?}"));
            }
            everywhere.push(format!("{entity:?}"));
        }
        Some(Self { everywhere: hash(everywhere), ..it })
    }

    fn tiles_under(&self, area: Bounds) -> impl Iterator<Item = usize> + use<> {
        let tile_of =
            |it: Vec3| ((it.xz() - self.origin) / self.tile).as_uvec2().min(self.size - 1);
        let (low, high, width) = (tile_of(area.min), tile_of(area.max), self.size.x);
        (low.y..=high.y).flat_map(move |z| (low.x..=high.x).map(move |x| (z * width + x) as usize))
    }

    fn add(&mut self, area: Bounds, content: impl Hash) {
        let content = hash(content);
        self.tiles_under(area).for_each(|at| self.tiles[at] = self.tiles[at].wrapping_add(content));
    }

    fn content(&self, area: Bounds) -> u64 {
        self.tiles_under(area).map(|at| self.tiles[at]).fold(0, u64::wrapping_add)
    }

    /// The result of `work`, which must depend only on `question` and on what lies in `area`.
    pub fn remember<T: Serialize + DeserializeOwned>(
        &self,
        question: impl Hash,
        area: Bounds,
        work: impl FnOnce() -> T,
    ) -> T {
        self.memo.remember((self.everywhere, question, self.content(area)), |_| true, work)
    }

    /// The same for work that shows only afterwards which `areas` it depended on.
    pub fn remember_along<T: Serialize + DeserializeOwned>(
        &self,
        question: impl Hash,
        areas: impl Fn(&T) -> Vec<Bounds>,
        work: impl FnOnce() -> T,
    ) -> T {
        let content =
            |it: &T| hash(Vec::from_iter(areas(it).into_iter().map(|it| self.content(it))));
        let work = || {
            let result = work();
            (content(&result), result)
        };
        self.memo
            .remember((self.everywhere, question), |it: &(u64, T)| it.0 == content(&it.1), work)
            .1
    }
}
