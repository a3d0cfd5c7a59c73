//! What each pass draws: the meshes that its camera may see, with identical ones batched into one
//! call.

use std::ops::Range;
use std::sync::Arc;

use glam::Mat4;

use super::pipelines::{Kind, PassKind};
use crate::frame::{Draw, Frame};
use crate::view::may_be_visible;

pub struct Batch<'a> {
    pub kind: Kind,
    /// One of the batch's draws, which all share a mesh and textures.
    pub draw: &'a Draw,
    /// The batch's range in the list of entries.
    pub entries: Range<u32>,
}

/// An instance's number, and the cascade that it is drawn into.
pub type Entry = [u32; 2];

fn kind(draw: &Draw, is_shadow: bool) -> Kind {
    let is_cut_out = draw.params.cutoff > 0.0;
    if is_shadow {
        return Kind {
            pass: PassKind::Shadow,
            is_mapped: is_cut_out,
            is_double_sided: true,
            is_mirrored: false,
        };
    }
    Kind {
        pass: if draw.is_blended() { PassKind::Blended } else { PassKind::Solid },
        is_mapped: is_cut_out || draw.maps.iter().any(Option::is_some),
        is_double_sided: draw.is_double_sided,
        is_mirrored: draw.matrix.matrix3.determinant() < 0.0,
    }
}

/// Solid things come first, and then blended ones from far to near.
pub fn gather<'a>(
    frame: &'a Frame,
    to_clip: &Mat4,
    cascade: Option<u32>,
    entries: &mut Vec<Entry>,
) -> Vec<Batch<'a>> {
    let is_shadow = cascade.is_some();
    let seen = (0..)
        .zip(&frame.draws)
        .filter(|(_, it)| (it.casts_shadow || !is_shadow) && may_be_visible(to_clip, &it.bounds));
    // Number the batches in the order in which they appear, since addresses differ from run to run.
    let mut batch_keys = rustc_hash::FxHashMap::default();
    let mut seen: Vec<_> = seen
        .map(|(number, draw): (u32, &Draw)| {
            let maps = draw.maps.each_ref().map(|it| it.as_ref().map(Arc::as_ptr));
            let (kind, next) = (kind(draw, is_shadow), batch_keys.len());
            let batch_key = *batch_keys
                .entry((kind, Arc::as_ptr(&draw.geometry), draw.part, maps))
                .or_insert(next);
            let nearness = if kind.pass == PassKind::Blended {
                !draw.bounds.centre().length().to_bits()
            } else {
                0
            };
            (nearness, kind, batch_key, number)
        })
        .collect();
    seen.sort_unstable();
    let batch = |alike: &[(u32, Kind, usize, u32)]| {
        let (first, (_, kind, _, number)) = (entries.len() as u32, alike[0]);
        entries.extend(alike.iter().map(|it| [it.3, cascade.unwrap_or(0)]));
        Batch { kind, draw: &frame.draws[number as usize], entries: first..entries.len() as u32 }
    };
    seen.chunk_by(|a, b| a.2 == b.2).map(batch).collect()
}

#[cfg(test)]
mod tests {
    use glam::{UVec2, Vec3};
    use playcrew_scene::{Entity, Inputs, Models, Scene};

    use super::*;
    use crate::{RenderAssets, RenderScene, Shot, View};

    #[test]
    fn like_meshes_are_one_call_and_what_is_behind_is_left_out() {
        let mut scene = Scene::default();
        for z in (-100..100).map(|it| it as f32 * 2.0 + 1.0) {
            let mut cube = Entity::named("Cube");
            (cube.components.mesh, cube.components.transform.position) =
                (Some(Box::default()), Vec3::Z * z);
            scene.add(cube).unwrap();
        }
        let project = playcrew_project::Project::open(".".as_ref()).unwrap();
        let shot = Shot::new(View::looking(Vec3::ZERO, Vec3::NEG_Z), UVec2::splat(64));
        let content = RenderScene { scene: &scene, models: &Models::default() };
        let frame = Frame::new(content, shot, &mut RenderAssets::new(Inputs::new(&project)));
        let batches = gather(&frame, &shot.view.to_clip(shot.size), None, &mut Vec::new());
        assert_eq!(Vec::from_iter(batches.into_iter().map(|it| it.entries.len())), [100]);
    }
}
