//! Pictures that the program makes, and how alike they are.

use std::process::Command;

use image::RgbImage;
use serde_json::Value as Json;

use crate::game::Game;

pub struct Picture(pub RgbImage);

impl Picture {
    pub fn of(png: &[u8]) -> Self {
        Self(image::load_from_memory(png).unwrap().into_rgb8())
    }

    /// The mean color round a point that is given as a share of the width and height.
    pub fn at(&self, x: f32, y: f32) -> glam::Vec3 {
        let (x, y) = ((x * self.0.width() as f32) as u32, (y * self.0.height() as f32) as u32);
        let around =
            (0..9).map(|at| self.0.get_pixel(x + at % 3 - 1, y + at / 3 - 1).0.map(f32::from));
        around.map(glam::Vec3::from).sum::<glam::Vec3>() / 9.0
    }

    /// The mean difference of a channel, out of 255.
    pub fn distance(&self, other: &Self) -> f32 {
        assert_eq!(self.0.dimensions(), other.0.dimensions());
        self.0.iter().zip(other.0.iter()).map(|(a, b)| f32::from(a.abs_diff(*b))).sum::<f32>()
            / self.0.len() as f32
    }

    /// The share of pixels that differ sharply from the next. A blank picture, or a bare sky, has none.
    pub fn detail(&self) -> f32 {
        let edges = self.0.rows().map(Vec::from_iter).map(|row| {
            row.windows(2).filter(|it| (0..3).any(|c| it[0][c].abs_diff(it[1][c]) > 16)).count()
        });
        edges.sum::<usize>() as f32 / self.0.pixels().len() as f32
    }
}

impl Game {
    pub fn drawing(&self, renderer: &str, arguments: &[&str]) -> Command {
        let mut command = self.command(arguments);
        command.env("PLAYCREW_RENDERER", renderer);
        command
    }

    #[track_caller]
    pub fn picture(&self, renderer: &str, tool: &str, arguments: Json) -> (Picture, Json) {
        let line = ["call", "--json", "-o", ".picture.png", tool, &arguments.to_string()];
        let output = self.drawing(renderer, &line).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        (
            Picture::of(&std::fs::read(self.root().join(".picture.png")).unwrap()),
            serde_json::from_slice(&output.stdout).unwrap(),
        )
    }
}

pub fn png(width: u32, height: u32, color: impl Fn(u32, u32) -> [u8; 4]) -> Vec<u8> {
    let mut bytes = std::io::Cursor::new(Vec::new());
    image::RgbaImage::from_fn(width, height, |x, y| color(x, y).into())
        .write_to(&mut bytes, image::ImageFormat::Png)
        .unwrap();
    bytes.into_inner()
}
