//! How the targets' metrics follow one knob over its range, as figures and as a plot.

use glam::{UVec2, Vec2};
use playcrew_render::{Canvas, Rgba};
use serde::{Deserialize, Serialize};

use super::Knob;
use crate::{Metrics, Number, Target, Targets};

const PANEL: UVec2 = UVec2::new(640, 280);
const MOST_PANELS: usize = 4;
/// From a panel's top left and bottom right corners to its axes.
const INSET: [Vec2; 2] = [Vec2::new(70.0, 36.0), Vec2::new(40.0, 50.0)];
const PAPER: Rgba = [16, 18, 24, 255];
const GRID: Rgba = [58, 63, 76, 255];
const TEXT: Rgba = [214, 218, 228, 255];
const LINE: Rgba = [110, 168, 254, 255];
const MET: Rgba = [79, 178, 134, 56];
const CHOSEN: Rgba = [110, 222, 168, 255];
const NOW: Rgba = [240, 180, 80, 255];

#[derive(Debug, Serialize, Deserialize)]
pub struct Point {
    pub value: Number,
    pub metrics: Metrics,
}

impl Knob {
    /// A PNG with a panel for each target. `chosen` is the value that meets them.
    pub fn plot(&self, curve: &[Point], targets: &Targets, chosen: Option<f64>) -> Vec<u8> {
        let count = targets.0.len().clamp(1, MOST_PANELS);
        let mut canvas = Canvas::filled(PANEL * UVec2::new(1, count as u32), PAPER);
        for (row, (metric, target)) in targets.0.iter().take(count).enumerate() {
            canvas.paste(
                &self.panel(curve, metric, *target, chosen),
                PANEL * UVec2::new(0, row as u32),
            );
        }
        canvas.png()
    }

    fn panel(&self, curve: &[Point], metric: &str, target: Target, chosen: Option<f64>) -> Canvas {
        let mut canvas = Canvas::filled(PANEL, PAPER);
        let (least, most) = target.limits(metric);
        let figures = curve.iter().filter_map(|it| it.metrics.get(metric)).chain(least).chain(most);
        let (low, high) = figures.fold((0f64, 0f64), |(low, high), it| (low.min(it), high.max(it)));
        let high = if high > low { high } else { low + 1.0 };
        let (left, right) = (self.min.min(self.value), self.max.max(self.value));
        let [near, far] = [INSET[0], PANEL.as_vec2() - INSET[1]];
        let at = |value: f64, figure: f64| {
            let share = [(value - left) / (right - left), (high - figure) / (high - low)];
            near + (far - near) * Vec2::from(share.map(|it| it as f32))
        };
        let write = |canvas: &mut Canvas, text: &str, place: Vec2, anchor: [f32; 2], ink| {
            canvas.label(text, place - Canvas::label_size(text) * Vec2::from(anchor), ink)
        };

        canvas.block(at(left, most.unwrap_or(high)), at(right, least.unwrap_or(low)), MET);
        for share in [0.0, 0.25, 0.5, 0.75, 1.0] {
            let (value, figure) = (left + share * (right - left), low + share * (high - low));
            let [foot, side] = [at(value, low), at(left, figure)];
            canvas.lines([[foot, at(value, high)], [side, at(right, figure)]], GRID, 1.0);
            write(
                &mut canvas,
                &Number::of(value).to_string(),
                foot + 4.0 * Vec2::Y,
                [0.5, 0.0],
                TEXT,
            );
            write(
                &mut canvas,
                &Number::of(figure).to_string(),
                side - 4.0 * Vec2::X,
                [1.0, 0.5],
                TEXT,
            );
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
        write(&mut canvas, &format!("{}.{}", self.entity_name, self.name), foot, [0.5, 0.0], TEXT);

        let marks = [
            ("now", Some(self.value), NOW),
            ("tuned", chosen.filter(|it| *it != self.value), CHOSEN),
        ];
        for (row, (word, value, ink)) in marks.into_iter().enumerate() {
            let Some(value) = value else { continue };
            canvas.lines([[at(value, low), at(value, high)]], ink, 1.5);
            let place = at(value, high) + Vec2::Y * (4.0 + 18.0 * row as f32);
            write(&mut canvas, &format!("{word} {value}"), place, [0.5, 0.0], ink);
        }
        let points =
            Vec::from_iter(curve.iter().map(|it| Some(at(it.value.0, it.metrics.get(metric)?))));
        canvas.lines(points.windows(2).filter_map(|pair| Some([pair[0]?, pair[1]?])), LINE, 2.0);
        points.into_iter().flatten().for_each(|it| canvas.ring(it, 3.0, LINE));
        canvas
    }
}
