//! The level in 3D: the page's elements, and the data that its script draws.

use std::collections::BTreeSet;

use glam::{Mat3, Vec3, Vec3Swizzles};
use maud::{Markup, html};
use playcrew_game::Observation;
use playcrew_project::counted;
use playcrew_results::{Edit, Finding, Fingerprint, Mend, Point, Run, position};
use playcrew_scene::{Bounds, EntityId};
use serde_json::{Value as Json, json};

use super::ghosts::ghosts;
use super::level::{Level, triangles_of};
use super::shape::{Shape, keep_cheapest};
use super::version::{Numbers, Version};
use crate::heatmap::{MAX_SAMPLE_GAP, START};
use crate::map::{GEOMETRY, GOAL, HAZARD, rgba};

/// An object may be a whole map, so only its triangles nearest to a finding are highlighted.
const MAX_HIGHLIGHTED: usize = 200;
const MAX_PATH_POINTS: usize = 600;

/// Each role's name in the script, its name in the legend, and its colour.
fn roles() -> [(&'static str, &'static str, [u8; 4]); 11] {
    [
        ("solid", "solid", rgba(GEOMETRY)),
        ("roof", "roof, see-through", [150, 165, 200, 255]),
        ("hazard", "hazard", rgba(HAZARD)),
        ("checkpoint", "checkpoint", [70, 205, 215, 255]),
        ("pickup", "pickup", [255, 215, 60, 255]),
        ("goal", "goal", rgba(GOAL)),
        ("start", "start", START),
        ("route", "route", [255; 4]),
        ("named", "the finding's objects", [255, 150, 40, 255]),
        ("ghost", "its remedy", [150, 255, 190, 255]),
        ("replay", "its replay", [255, 120, 230, 255]),
    ]
}

/// Breaks a path where the player was put somewhere else. A fall is no such break.
fn strokes(points: &[Point], longest_stride: f32) -> Vec<Vec<Point>> {
    let is_a_stride =
        |a: &Point, b: &Point| position(a).xz().distance(position(b).xz()) <= longest_stride;
    let every = points.len().div_ceil(MAX_PATH_POINTS).max(1);
    let thinned = |it: &[Point]| it.iter().step_by(every).chain(it.last()).copied().collect();
    points.chunk_by(is_a_stride).map(thinned).collect()
}

fn path_of(run: &Run) -> Vec<Vec<Point>> {
    let samples = run.trajectory.iter().map(|&[_, x, y, z]| [x, y, z]);
    strokes(&Vec::from_iter(samples.chain([run.end_position])), MAX_SAMPLE_GAP)
}

/// Several entities may have one name.
fn nearest_named(state: &dyn Observation, name: &str, to: Vec3) -> Option<EntityId> {
    let named = state.scene().active().filter(|it| it.name == name);
    let distances = named.map(|it| (it.id, state.bounds(it.id).distance(to)));
    distances.min_by(|a, b| a.1.total_cmp(&b.1)).map(|it| it.0)
}

fn highlight(state: &dyn Observation, name: &str, place: Vec3) -> Option<Json> {
    let id = nearest_named(state, name, place)?;
    let mut triangles = triangles_of(state, id);
    keep_cheapest(&mut triangles, MAX_HIGHLIGHTED, |it| {
        Bounds::of_points(*it).map_or(f32::MAX, |it| it.distance(place))
    });
    // The middle of a large object may be far out of the picture.
    let bounds = state.bounds(id);
    let label = Bounds::around(bounds.nearest(place), Vec3::splat(3.0)).nearest(bounds.centre());
    Some(json!({"name": name, "label": label, "shape": Shape::new(&triangles)?}))
}

/// What is shown when a finding is chosen.
struct Pin<'a> {
    number: usize,
    /// Its severity, or `mended`.
    class: String,
    place: Vec3,
    names: Vec<String>,
    edits: Vec<Edit>,
    run: Option<&'a Run>,
}

impl<'a> Pin<'a> {
    /// `mend` has the edits that were made, which may not be those that the review proposed.
    fn of(
        version: &Version<'a>,
        number: usize,
        finding: &Finding,
        mend: Option<&Mend>,
    ) -> Option<Self> {
        let record = finding.to_record();
        let diagnosis = record.diagnosis?;
        let remedy = mend.map_or(diagnosis.remedy, |it| it.remedy.clone());
        Some(Self {
            number,
            class: record.severity.to_string(),
            place: position(&diagnosis.position),
            names: diagnosis.entities,
            edits: remedy.map(|it| it.edits).unwrap_or_default(),
            run: finding.run.and_then(|it| version.report.runs.get(it)),
        })
    }

    /// Points out what a fix edited, in the level after it.
    fn mended(now: &Version, number: usize, mend: &Mend, place: Option<Vec3>) -> Option<Self> {
        let (state, edits) = (now.rules.initial(), &mend.remedy.as_ref()?.edits);
        let names = Vec::from_iter(edits.iter().map(|it| it.entity().to_owned()));
        // A finding that only showed once another was mended has no place in the earlier level.
        let edited =
            || Some(state.bounds(nearest_named(state, names.first()?, now.rules.start)?).centre());
        let place = place.or_else(edited)?;
        Some(Self { number, class: "mended".into(), place, names, edits: Vec::new(), run: None })
    }

    fn data(&self, level: &Level, state: &dyn Observation) -> Json {
        let names = BTreeSet::from_iter(&self.names);
        let named = names.into_iter().filter_map(|it| highlight(state, it, self.place));
        let (yaw, cut) = level.outlook(self.place);
        json!({
            "number": self.number,
            "class": self.class,
            "place": self.place,
            "cut": cut,
            "yaw": yaw,
            "named": Vec::from_iter(named),
            "ghost": Shape::new(&ghosts(state, &self.edits)),
            "path": self.run.filter(|it| !it.trajectory.is_empty()).map(path_of).unwrap_or_default(),
        })
    }
}

fn view(title: Option<&str>, version: &Version, pins: &[Pin], numbers: &Numbers) -> Markup {
    let (level, state) = (Level::new(version), version.rules.initial());
    let (shapes, left_out) = level.shapes();
    let route = Vec::from_iter(version.review.route.iter().map(|it| it.position));
    let data = json!({
        "shapes": shapes,
        "start": version.rules.start,
        "route": strokes(&route, 2.0 * MAX_SAMPLE_GAP),
        "cut": level.first_cut(),
        "pins": Vec::from_iter(pins.iter().map(|it| it.data(&level, state))),
    });
    html! {
        figure {
            @if let Some(title) = title { h3 { (title) } }
            div.view data-level=(data) tabindex="0" role="group" aria-label={(title.unwrap_or("The level")) ", in 3D"} { canvas {} canvas {} }
            @if let Some(as_if) = numbers.as_if(version.as_if_mended).filter(|_| !route.is_empty()) { p.quiet { "The route is " (as_if) "." } }
            @if left_out > 0 { p.quiet { "To keep the page small, it leaves out " (counted(left_out, "small triangle")) "." } }
        }
    }
}

fn pins<'a>(version: &Version<'a>, mends: &[Mend], numbers: &Numbers) -> Vec<Pin<'a>> {
    let pin = |(number, fingerprint): (usize, &Fingerprint)| {
        let mend = mends.iter().find(|it| it.fingerprint == *fingerprint);
        Pin::of(version, number, version.finding(fingerprint)?, mend)
    };
    numbers.all().filter_map(pin).collect()
}

pub fn section(now: &Version, fix: Option<(&Version, &[Mend])>, numbers: &Numbers) -> Markup {
    let mut later = pins(now, &[], numbers);
    let views = fix.map(|(earlier, mends)| {
        let before = pins(earlier, mends, numbers);
        later.extend(mends.iter().filter(|it| it.mended).filter_map(|mend| {
            let number = numbers.of(&mend.fingerprint)?;
            let place = before.iter().find(|it| it.number == number).map(|it| it.place);
            Pin::mended(now, number, mend, place)
        }));
        html! { (view(Some("Before"), earlier, &before, numbers)) (view(Some("After"), now, &later, numbers)) }
    });
    let axes = now.review.axes;
    // The editor's X, Y and Z, as directions of ours.
    let [x, y, z] = Vec3::AXES.map(|it| axes.direction(it));
    let settings = json!({
        "colors": serde_json::Map::from_iter(roles().map(|(role, _, color)| (role.into(), json!(color[..3])))),
        "axes": Mat3::from_cols(x, y, z).transpose().to_cols_array_2d(),
        "units": axes.units_per_metre,
    });
    html! {
        section #level data-settings=(settings) {
            h2 { @if fix.is_some() { "Before and after" } @else { "The level" } }
            p.warning.without-3d hidden { "This browser has no WebGL, so it cannot show the level in 3D. Here is the heatmap" @if fix.is_some() { " of the level after the fix" } "." }
            div.with-3d {
                div.views { (views.unwrap_or_else(|| view(None, now, &later, numbers))) }
                p.chosen aria-live="polite" {}
                div.controls {
                    button type="button" { "Whole level" }
                    label.quiet for="cut" { "Cut away above" }
                    input #cut type="range" step="any";
                    output.quiet {}
                }
                ul.legend { @for (role, name, [r, g, b, _]) in roles() { li data-role=(role) { i style={"background: rgb(" (r) " " (g) " " (b) ")"} {} (name) } } }
                p.quiet { "Drag to turn. Drag with Shift, the right button or two fingers to pan. Scroll or pinch to zoom." }
            }
        }
    }
}
