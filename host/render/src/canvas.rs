//! A picture, and the lines and words that are drawn over it.

use std::sync::LazyLock;

use ab_glyph::{Font, FontRef, ScaleFont};
use glam::{UVec2, Vec2};
use tiny_skia::{
    FillRule, IntSize, Paint, PathBuilder, Pixmap, PixmapPaint, Rect, Stroke, Transform,
};

/// Red, green, blue and opacity.
pub type Rgba = [u8; 4];

const TEXT_HEIGHT: f32 = 13.0;
const MARGIN: Vec2 = Vec2::new(3.0, 1.0);

static FONT: LazyLock<FontRef> = LazyLock::new(|| {
    FontRef::try_from_slice(epaint_default_fonts::HACK_REGULAR).expect("it is built in")
});

pub struct Canvas(Pixmap);

fn paint([red, green, blue, alpha]: Rgba) -> Paint<'static> {
    let mut paint = Paint::default();
    paint.set_color_rgba8(red, green, blue, alpha);
    paint
}

impl Canvas {
    pub fn filled(size: UVec2, color: Rgba) -> Self {
        Self::of(size, color.repeat(size.element_product() as usize))
    }

    /// RGBA, row by row.
    pub fn of(size: UVec2, pixels: Vec<u8>) -> Self {
        let pixmap =
            IntSize::from_wh(size.x, size.y).and_then(|size| Pixmap::from_vec(pixels, size));
        Self(pixmap.expect("the pixels fill a size that is not empty"))
    }

    pub fn size(&self) -> UVec2 {
        UVec2::new(self.0.width(), self.0.height())
    }

    /// RGBA, row by row.
    pub fn pixels(&self) -> &[[u8; 4]] {
        self.0.data().as_chunks().0
    }

    pub fn png(&self) -> Vec<u8> {
        self.0.encode_png().expect("memory can be written")
    }

    /// Fills a window's buffer of `0RGB` words.
    pub fn stretch_into(&self, buffer: &mut [u32], size: UVec2) {
        let (own, pixels) = (self.size(), self.pixels());
        let columns: Vec<_> = (0..size.x).map(|x| (x * own.x / size.x) as usize).collect();
        for (y, row) in (0..).zip(buffer.chunks_mut(size.x as usize)) {
            let source = &pixels[(y * own.y / size.y * own.x) as usize..];
            row.iter_mut()
                .zip(&columns)
                .for_each(|(word, x)| *word = u32::from_be_bytes(source[*x]) >> 8);
        }
    }

    pub fn paste(&mut self, other: &Self, at: UVec2) {
        self.0.draw_pixmap(
            at.x as i32,
            at.y as i32,
            other.0.as_ref(),
            &PixmapPaint::default(),
            Transform::identity(),
            None,
        );
    }

    fn stroke(&mut self, path: PathBuilder, color: Rgba, width: f32) {
        if let Some(path) = path.finish() {
            self.0.stroke_path(
                &path,
                &paint(color),
                &Stroke { width, ..Stroke::default() },
                Transform::identity(),
                None,
            );
        }
    }

    pub fn lines(&mut self, lines: impl IntoIterator<Item = [Vec2; 2]>, color: Rgba, width: f32) {
        let mut path = PathBuilder::new();
        for [from, to] in lines {
            path.move_to(from.x, from.y);
            path.line_to(to.x, to.y);
        }
        self.stroke(path, color, width);
    }

    pub fn outline(&mut self, min: Vec2, max: Vec2, color: Rgba) {
        let mut path = PathBuilder::new();
        if let Some(rect) = Rect::from_ltrb(min.x, min.y, max.x, max.y) {
            path.push_rect(rect);
        }
        self.stroke(path, color, 1.0);
    }

    pub fn ring(&mut self, centre: Vec2, radius: f32, color: Rgba) {
        let mut path = PathBuilder::new();
        path.push_circle(centre.x, centre.y, radius);
        self.stroke(path, color, 2.0);
    }

    pub fn fill(&mut self, corners: &[Vec2], color: Rgba) {
        let mut path = PathBuilder::new();
        if let Some(first) = corners.first() {
            path.move_to(first.x, first.y);
        }
        corners.iter().for_each(|it| path.line_to(it.x, it.y));
        if let Some(path) = path.finish() {
            self.0.fill_path(
                &path,
                &Paint { anti_alias: false, ..paint(color) },
                FillRule::Winding,
                Transform::identity(),
                None,
            );
        }
    }

    pub fn block(&mut self, min: Vec2, max: Vec2, color: Rgba) {
        self.fill(&[min, min.with_x(max.x), max, min.with_y(max.y)], color);
    }

    pub fn label_size(text: &str) -> Vec2 {
        let font = FONT.as_scaled(TEXT_HEIGHT);
        Vec2::new(
            font.h_advance(font.glyph_id('0')).round() * text.chars().count() as f32,
            TEXT_HEIGHT,
        ) + 2.0 * MARGIN
    }

    /// Draws text on a dark background whose top left corner is `at`.
    pub fn label(&mut self, text: &str, at: Vec2, color: Rgba) {
        let (font, at, size) = (FONT.as_scaled(TEXT_HEIGHT), at.round(), self.size().as_ivec2());
        self.block(at, at + Self::label_size(text), [16, 18, 24, 205]);
        let mut pen = at + MARGIN + Vec2::Y * font.ascent().round();
        for letter in text.chars() {
            let glyph = font.glyph_id(letter).with_scale_and_position(TEXT_HEIGHT, (pen.x, pen.y));
            pen.x += font.h_advance(font.glyph_id('0')).round();
            let Some(outline) = font.outline_glyph(glyph) else { continue };
            let corner = outline.px_bounds().min;
            outline.draw(|x, y, cover| {
                let (x, y) = (corner.x as i32 + x as i32, corner.y as i32 + y as i32);
                if (0..size.x).contains(&x) && (0..size.y).contains(&y) {
                    let pixel = &mut self.0.data_mut()[4 * (y * size.x + x) as usize..][..3];
                    for (old, new) in pixel.iter_mut().zip(color) {
                        *old = (f32::from(*old)
                            + (f32::from(new) - f32::from(*old)) * cover.min(1.0).sqrt())
                            as u8;
                    }
                }
            });
        }
    }
}
