//! The fixed geometry that `nav_agent`s walk on and round, as scripts change it.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use glam::{Affine3A, Vec3};
use playcrew_game::{Colliders, Observation};
use playcrew_nav::{Ground, Surface, Walker};
use playcrew_scene::components::{Collider, Layer, Motion, NavGeometry, Navmesh};
use playcrew_scene::{Entity, EntityId, Scene};

use super::WorldState;

/// An entity that has moved changes the surface once it has been still for this many ticks.
const TICKS_AT_REST: u32 = 6;
const KEPT_SURFACES: usize = 8;

type Triangles = Vec<[Vec3; 3]>;

/// All that decides an entity's part in the surface.
#[derive(Clone, PartialEq)]
struct Placement {
    matrix: Affine3A,
    /// Its name, and whether it is visible.
    mesh: Option<(String, bool)>,
    collider: Option<Box<Collider>>,
}

#[derive(Default)]
struct Variant {
    /// The entities that are not as they were loaded.
    changes: BTreeMap<EntityId, Triangles>,
    surface: OnceLock<Surface>,
}

/// What every run and snapshot of a level shares, so that a surface is seldom baked twice.
struct Shared {
    /// The scene before any script ran.
    scene: Scene,
    settings: OnceLock<Navmesh>,
    /// The most recently used is first.
    variants: Mutex<VecDeque<Arc<Variant>>>,
}

#[derive(Clone)]
pub(crate) struct NavLayout {
    shared: Arc<Shared>,
    current: Arc<Variant>,
    /// The entities that changed since the last update. `None` until something navigates, so that
    /// other games pay nothing.
    touched: Option<BTreeSet<EntityId>>,
    /// Where the entities in `current.changes` lie.
    settled: BTreeMap<EntityId, Option<Placement>>,
    /// The entities that have moved, each with the frame on which it will change the surface if it
    /// stays still.
    moving: BTreeMap<EntityId, (Option<Placement>, u32)>,
    /// Counts the changes of surface.
    pub revision: u32,
}

impl NavLayout {
    pub fn of(scene: &Scene) -> Self {
        let (settings, touched, settled, moving) = Default::default();
        let current = Arc::<Variant>::default();
        let variants = Mutex::new([current.clone()].into());
        let shared = Arc::new(Shared { scene: scene.clone(), settings, variants });
        Self { shared, current, touched, settled, moving, revision: 0 }
    }

    #[inline]
    pub fn touch(&mut self, id: EntityId) {
        if let Some(touched) = &mut self.touched {
            touched.insert(id);
        }
    }

    pub fn is_in_use(&self) -> bool {
        self.touched.is_some()
    }

    fn switch_to(&mut self, changes: BTreeMap<EntityId, Triangles>) {
        let mut variants = self.shared.variants.lock().unwrap_or_else(PoisonError::into_inner);
        let known = variants.iter().position(|it| it.changes == changes);
        self.current = (known.and_then(|at| variants.remove(at)))
            .unwrap_or_else(|| Arc::new(Variant { changes, ..Variant::default() }));
        variants.push_front(self.current.clone());
        variants.truncate(KEPT_SURFACES);
        self.revision += 1;
    }
}

fn is_static(scene: &Scene, entity: &Entity) -> bool {
    let moves = |it: &Entity| {
        let own = &it.components;
        it.has_tag("nav_ignore")
            || own.character.is_some()
            || own.nav_agent.is_some()
            || own.body.as_ref().is_some_and(|it| it.motion != Motion::Static)
    };
    !scene.lineage(entity.id).any(moves)
        && entity.components.collider.as_ref().is_none_or(|it| !it.is_trigger)
}

impl WorldState {
    pub fn nav_settings(&self) -> &Navmesh {
        let Shared { scene, settings, .. } = &*self.nav_layout.shared;
        let own = || scene.active().find_map(|it| it.components.navmesh.as_deref()).cloned();
        settings.get_or_init(|| own().unwrap_or_default())
    }

    /// The navigation surface, which is baked on first use.
    pub fn nav_surface(&self) -> &Surface {
        self.nav_layout.current.surface.get_or_init(|| self.bake(self.nav_settings()))
    }

    pub fn bake(&self, settings: &Navmesh) -> Surface {
        let (scene, changes) = (&self.nav_layout.shared.scene, &self.nav_layout.current.changes);
        let fixed =
            scene.active().filter(|it| is_static(scene, it) && !changes.contains_key(&it.id));
        let mut triangles = self.nav_triangles(scene, &Vec::from_iter(fixed), settings.geometry);
        triangles.extend(changes.values().flatten());
        let walker = Walker {
            radius: settings.agent_radius,
            height: settings.agent_height,
            step_height: settings.max_climb,
            max_slope: settings.max_slope,
            keeps_from_edges: true,
            cell: Some(settings.cell_size),
        };
        Surface::new(&Ground::plain(&triangles), &walker)
    }

    fn nav_triangles(&self, scene: &Scene, fixed: &[&Entity], geometry: NavGeometry) -> Triangles {
        let mut triangles = Vec::new();
        if geometry != NavGeometry::Meshes {
            let colliders = Colliders::of(
                scene,
                &self.models,
                fixed.iter().map(|it| it.id),
                &self.physics.colliders,
            );
            for solid in colliders.obstacles(Layer::Default) {
                triangles.extend(solid.triangles());
            }
        }
        if geometry != NavGeometry::Colliders {
            let visible =
                fixed.iter().filter(|it| it.components.mesh.as_ref().is_some_and(|it| it.visible));
            triangles.extend(visible.flat_map(|it| self.models.triangles(scene, it)));
        }
        triangles
    }

    /// `None` for what has no part in the surface, and for a mesh smaller than an agent that
    /// nothing collides with: a pickup is not worth a new surface.
    fn placement(&self, scene: &Scene, id: EntityId) -> Option<Placement> {
        let entity = scene.get(id).filter(|it| scene.is_active(id) && is_static(scene, it))?;
        let (own, width) = (&entity.components, 2.0 * self.nav_settings().agent_radius);
        let is_large =
            || self.models.bounds(scene, entity).is_some_and(|it| it.size().max_element() > width);
        (own.collider.is_some() || own.body.is_some() || is_large()).then(|| Placement {
            matrix: scene.world_matrix(id),
            mesh: own.mesh.as_ref().map(|it| (it.mesh.to_string(), it.visible)),
            collider: own.collider.clone(),
        })
    }

    /// Updates the surface for entities that are gone, and for those that have appeared or moved
    /// and are now still. An entity that keeps moving counts where it last rested.
    pub fn update_nav_surface(&mut self) {
        self.sync();
        let shared = self.nav_layout.shared.clone();
        let touched = self.nav_layout.touched.replace(BTreeSet::new());
        let is_first = touched.is_none();
        let all = || shared.scene.iter().chain(self.scene.iter()).map(|it| it.id).collect();
        for id in touched.unwrap_or_else(all) {
            let now = self.placement(&self.scene, id);
            let settled = self.nav_layout.settled.get(&id).cloned();
            if now == settled.unwrap_or_else(|| self.placement(&shared.scene, id)) {
                self.nav_layout.moving.remove(&id);
            } else if self.nav_layout.moving.get(&id).is_none_or(|it| it.0 != now) {
                let is_at_rest = now.is_none() || is_first && self.is_at_rest(id);
                let due = if is_at_rest { self.frame } else { self.frame + TICKS_AT_REST };
                self.nav_layout.moving.insert(id, (now, due));
            }
        }
        let frame = self.frame;
        let rested = Vec::from_iter(self.nav_layout.moving.extract_if(.., |_, it| it.1 <= frame));
        if rested.is_empty() {
            return;
        }
        let mut changes = self.nav_layout.current.changes.clone();
        for (id, (now, _)) in rested {
            if now == self.placement(&shared.scene, id) {
                changes.remove(&id);
                self.nav_layout.settled.remove(&id);
            } else {
                let entity = Vec::from_iter(self.scene.get(id).filter(|_| now.is_some()));
                let geometry = self.nav_settings().geometry;
                changes.insert(id, self.nav_triangles(&self.scene, &entity, geometry));
                self.nav_layout.settled.insert(id, now);
            }
        }
        self.nav_layout.switch_to(changes);
    }
}
