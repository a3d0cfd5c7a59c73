//! Which entities a picture holds, and the marks that name them.

use glam::Vec2;
use playcrew_scene::{Bounds, Entity};

use crate::view::may_be_visible;
use crate::{Canvas, RenderScene, Rgba, Shot};

/// More labels would hide the picture.
const MAX_LABELS: usize = 24;
const LABEL_COLORS: [Rgba; 6] = [
    [255, 214, 90, 255],
    [120, 220, 255, 255],
    [150, 245, 150, 255],
    [255, 160, 200, 255],
    [205, 180, 255, 255],
    [255, 175, 110, 255],
];

pub struct VisibleEntity<'a> {
    pub entity: &'a Entity,
    /// The corners of its box, in pixels.
    pub min: Vec2,
    pub max: Vec2,
    pub distance: f32,
    /// The share of the picture that its box takes.
    pub coverage: f32,
}

impl<'a> RenderScene<'a> {
    /// The entities in view, nearest first, including those hidden behind others.
    pub fn visible(self, Shot { view, size, .. }: Shot) -> Vec<VisibleEntity<'a>> {
        let (project, to_clip, whole) = (view.projector(size), view.to_clip(size), size.as_vec2());
        let project_mesh = |it: crate::frame::PlacedMesh<'a>| {
            let bounds = it.bounds();
            if !may_be_visible(
                &to_clip,
                &Bounds { min: bounds.min - view.eye, max: bounds.max - view.eye },
            ) {
                return None;
            }
            let corners =
                it.geometry.bounds.corners().map(|corner| it.matrix.transform_point3(corner));
            let edges =
                (0..8).flat_map(|at| [1, 2, 4].map(|axis| [corners[at], corners[at | axis]]));
            let pixels =
                Bounds::of_points(edges.filter_map(&project).flatten().map(|it| it.extend(0.0)))?;
            let (min, max) =
                (pixels.min.truncate().max(Vec2::ZERO), pixels.max.truncate().min(whole));
            let (distance, coverage) =
                (bounds.centre().distance(view.eye), ((max - min) / whole).element_product());
            min.cmple(max).all().then_some(VisibleEntity {
                entity: it.entity,
                min,
                max,
                distance,
                coverage,
            })
        };
        let mut all: Vec<_> =
            self.placed().filter(|it| it.is_in(&view)).filter_map(project_mesh).collect();
        all.sort_by(|a, b| a.distance.total_cmp(&b.distance));
        all
    }

    /// Draws a ring at each light and camera, since they have no mesh.
    pub fn mark_lights_and_cameras(self, Shot { view, size, .. }: Shot, canvas: &mut Canvas) {
        let project = view.projector(size);
        for entity in self
            .scene
            .active()
            .filter(|it| it.components.light.is_some() || it.components.camera.is_some())
        {
            let own = crate::View::of(self.scene, entity);
            let color = LABEL_COLORS[usize::from(entity.components.light.is_none())];
            if let Some([at, _]) = project([own.eye; 2]) {
                canvas.ring(at, 4.0, color);
                canvas.lines(project([own.eye, own.eye + own.forward()]), color, 1.0);
            }
        }
    }
}

impl Canvas {
    /// Labels tagged entities first, and leaves out a label that would cover another.
    pub fn annotate(&mut self, visible: &[VisibleEntity]) {
        let mut order: Vec<_> = visible.iter().collect();
        order.sort_by_key(|it| it.entity.tags.is_empty());
        let mut labels: Vec<(Vec2, Vec2, String, Rgba)> = Vec::new();
        for it in order.into_iter().take(40 * MAX_LABELS) {
            let text =
                format!("#{} {}", it.entity.id, playcrew_project::shorten(&it.entity.name, 24));
            let (size, color) =
                (Self::label_size(&text), LABEL_COLORS[it.entity.id as usize % LABEL_COLORS.len()]);
            let at = (it.min - Vec2::Y * size.y).min(self.size().as_vec2() - size).max(Vec2::ZERO);
            let is_free = labels
                .iter()
                .all(|(min, max, ..)| !(at.cmplt(*max) & (at + size).cmpgt(*min)).all());
            if is_free && labels.len() < MAX_LABELS {
                self.outline(
                    it.min.round() + 0.5,
                    it.max.round() - 0.5,
                    [color[0], color[1], color[2], 170],
                );
                labels.push((at, at + size, text, color));
            }
        }
        labels.iter().for_each(|(at, _, text, color)| self.label(text, *at, *color));
    }
}
