//! The heights at which a level's floors lie over each other, so that each can have its own map.

use std::collections::BTreeMap;

use glam::Vec3;

use crate::geometry::cell_of;

const MAX_FLOORS: usize = 4;
/// A floor gets its own map only if at least this many cells have another floor over them.
const MIN_COVERED_CELLS: usize = 4;
/// Those cells must also be at least this share of all cells.
const MIN_COVERED_SHARE: f32 = 0.12;

/// The heights that separate the floors, lowest first. `height` is the player's.
pub fn cuts(places: impl Iterator<Item = Vec3>, height: f32) -> Vec<f32> {
    let mut cells = BTreeMap::<[i32; 2], Vec<f32>>::new();
    places.for_each(|it| cells.entry(cell_of(it).into()).or_default().push(it.y));
    // Each gap is a range of heights in which a cut would separate two floors of one cell.
    let mut gaps = Vec::new();
    for heights in cells.values_mut() {
        heights.sort_by(f32::total_cmp);
        gaps.extend(
            heights
                .windows(2)
                .filter(|it| it[1] - it[0] > height)
                .map(|it| it[0] + 0.3..it[1] - 0.6),
        );
    }
    let mut cuts = Vec::new();
    while cuts.len() + 1 < MAX_FLOORS {
        // Of up to 200 candidate cuts, take the one that lies in the most gaps.
        let candidates = gaps.iter().step_by(gaps.len() / 200 + 1).map(|it| it.end - 0.01);
        let best = candidates
            .map(|cut| (gaps.iter().filter(|it| it.contains(&cut)).count(), cut))
            .max_by_key(|it| it.0);
        let Some((_, cut)) = best.filter(|it| {
            it.0 >= MIN_COVERED_CELLS && it.0 as f32 >= MIN_COVERED_SHARE * cells.len() as f32
        }) else {
            break;
        };
        gaps.retain(|it| !it.contains(&cut));
        cuts.push(cut);
    }
    cuts.sort_by(f32::total_cmp);
    cuts
}
