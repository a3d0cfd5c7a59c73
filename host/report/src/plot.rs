//! The plot of how the targets' metrics follow one parameter over its range.

use glam::{UVec2, Vec2};
use playcrew_render::{Canvas, Rgba};
use playcrew_results::{Curve, Number, Target, Targets};

const PANEL: UVec2 = UVec2::new(640, 280);
const MAX_PANELS: usize = 4;
/// The margins between a panel's axes and its top left and bottom right corners.
const INSET: [Vec2; 2] = [Vec2::new(70.0, 36.0), Vec2::new(40.0, 50.0)];
const BACKGROUND: Rgba = [16, 18, 24, 255];
const GRID: Rgba = [58, 63, 76, 255];
const TEXT: Rgba = [214, 218, 228, 255];
const LINE: Rgba = [110, 168, 254, 255];
const TARGET_BAND: Rgba = [79, 178, 134, 56];
const TUNED: Rgba = [110, 222, 168, 255];
const CURRENT: Rgba = [240, 180, 80, 255];

/// A PNG with a panel for each target.
pub fn plot(curve: &Curve, targets: &Targets) -> Vec<u8> {
    let count = targets.0.len().clamp(1, MAX_PANELS);
    let mut canvas = Canvas::filled(PANEL * UVec2::new(1, count as u32), BACKGROUND);
    for (row, (metric, target)) in targets.0.iter().take(count).enumerate() {
        canvas.paste(&panel(curve, metric, *target), PANEL * UVec2::new(0, row as u32));
    }
    canvas.png()
}

fn panel(curve: &Curve, metric: &str, target: Target) -> Canvas {
    let mut canvas = Canvas::filled(PANEL, BACKGROUND);
    let (min, max) = target.limits(metric);
    let figures = curve.points.iter().filter_map(|it| it.metrics.get(metric)).chain(min).chain(max);
    let (low, high) = figures.fold((0f64, 0f64), |(low, high), it| (low.min(it), high.max(it)));
    let high = if high > low { high } else { low + 1.0 };
    let (left, right) = (curve.range[0].min(curve.current), curve.range[1].max(curve.current));
    let [near, far] = [INSET[0], PANEL.as_vec2() - INSET[1]];
    let at = |value: f64, figure: f64| {
        let share = [(value - left) / (right - left), (high - figure) / (high - low)];
        near + (far - near) * Vec2::from(share.map(|it| it as f32))
    };
    let write = |canvas: &mut Canvas, text: &str, place: Vec2, anchor: [f32; 2], rgba| {
        canvas.label(text, place - Canvas::label_size(text) * Vec2::from(anchor), rgba)
    };

    canvas.block(at(left, max.unwrap_or(high)), at(right, min.unwrap_or(low)), TARGET_BAND);
    for share in [0.0, 0.25, 0.5, 0.75, 1.0] {
        let (value, figure) = (left + share * (right - left), low + share * (high - low));
        let [foot, side] = [at(value, low), at(left, figure)];
        canvas.lines([[foot, at(value, high)], [side, at(right, figure)]], GRID, 1.0);
        write(&mut canvas, &Number::of(value).to_string(), foot + 4.0 * Vec2::Y, [0.5, 0.0], TEXT);
        write(&mut canvas, &Number::of(figure).to_string(), side - 4.0 * Vec2::X, [1.0, 0.5], TEXT);
    }
    let wanted = Targets([(metric.into(), target)].into());
    write(
        &mut canvas,
        &format!("{metric} (green: {wanted})"),
        Vec2::new(near.x, 6.0),
        [0.0; 2],
        TEXT,
    );
    let foot = Vec2::new(near.x.midpoint(far.x), far.y + 26.0);
    write(&mut canvas, &curve.label, foot, [0.5, 0.0], TEXT);

    let marks = [
        ("now", Some(curve.current), CURRENT),
        ("tuned", curve.tuned.filter(|it| *it != curve.current), TUNED),
    ];
    for (row, (word, value, rgba)) in marks.into_iter().enumerate() {
        let Some(value) = value else { continue };
        canvas.lines([[at(value, low), at(value, high)]], rgba, 1.5);
        let place = at(value, high) + Vec2::Y * (4.0 + 18.0 * row as f32);
        write(&mut canvas, &format!("{word} {value}"), place, [0.5, 0.0], rgba);
    }
    let points =
        Vec::from_iter(curve.points.iter().map(|it| Some(at(it.value.0, it.metrics.get(metric)?))));
    canvas.lines(points.windows(2).filter_map(|pair| Some([pair[0]?, pair[1]?])), LINE, 2.0);
    points.into_iter().flatten().for_each(|it| canvas.ring(it, 3.0, LINE));
    canvas
}
