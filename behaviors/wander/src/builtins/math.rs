//! Numbers, vectors and colors.

use playcrew_guest::Vec3;
use playcrew_guest::glam::Vec4;

use super::lists::fold_numbers;
use super::{Argument, Point};
use crate::heap::List;
use crate::meter::{Outcome, charge};
use crate::value::{Value, View};

/// Charges extra for a huge angle, whose range reduction is slow.
fn angle(radians: f64) -> Outcome<f64> {
    charge(if radians.abs() > 1e6 { 16 } else { 0 }).map(|()| radians)
}

fn ease(t: f64) -> f64 {
    t * t * (3.0 - 2.0 * t)
}

fn unit(vector: Vec3) -> Vec3 {
    if vector.length() <= 1e-8 { Vec3::ZERO } else { vector / vector.length() }
}

fn extreme(
    name: &str,
    first: Value,
    second: Option<f64>,
    pick: fn(f64, f64) -> f64,
) -> Outcome<f64> {
    match second {
        Some(second) => Ok(pick(f64::read(first, name)?, second)),
        None => fold_numbers(name, <&List>::read(first, name)?, pick)?
            .ok_or_else(|| format!("`{name}` needs a list that is not empty").into()),
    }
}

builtins! {
    fn sin(x: f64) -> f64 { angle(x)?.sin() }
    fn cos(x: f64) -> f64 { angle(x)?.cos() }
    fn tan(x: f64) -> f64 { angle(x)?.tan() }
    fn asin(x: f64) -> f64 { x.clamp(-1.0, 1.0).asin() }
    fn acos(x: f64) -> f64 { x.clamp(-1.0, 1.0).acos() }
    fn atan(x: f64) -> f64 { x.atan() }
    fn atan2(y: f64, x: f64) -> f64 { y.atan2(x) }
    fn abs(x: f64) -> f64 { x.abs() }
    fn floor(x: f64) -> f64 { x.floor() }
    fn ceil(x: f64) -> f64 { x.ceil() }
    fn exp(x: f64) -> f64 { x.exp() }
    fn ln(x: f64) -> f64 { if x <= 0.0 { return Err("`ln` needs a number above 0".into()) } else { x.ln() } }
    fn sqrt(x: f64) -> f64 { if x < 0.0 { 0.0 } else { x.sqrt() } }
    fn pow(x: f64, y: f64) -> f64 { charge(2).map(|()| x.powf(y))? }
    fn sign(x: f64) -> f64 { f64::from(x > 0.0) - f64::from(x < 0.0) }
    fn deg(x: f64) -> f64 { x.to_degrees() }
    fn rad(x: f64) -> f64 { x.to_radians() }
    fn min(first: Value, second: Option<f64>) -> f64 { extreme("min", first, second, |a, b| if b < a { b } else { a })? }
    fn max(first: Value, second: Option<f64>) -> f64 { extreme("max", first, second, |a, b| if b > a { b } else { a })? }
    fn clamp(x: f64, a: f64, b: f64) -> f64 { x.max(a.min(b)).min(a.max(b)) }
    fn inverse_lerp(a: f64, b: f64, x: f64) -> f64 { if a == b { 0.0 } else { (x - a) / (b - a) } }

    fn round(x: f64, digits: Option<f64>) -> f64 {
        let scale = 10f64.powi(digits.unwrap_or(0.0).round().clamp(0.0, 12.0) as i32);
        (x * scale).round() / scale
    }

    fn smoothstep(a: f64, b: f64, x: f64) -> f64 {
        if a == b { (x >= b).into() } else { ease(((x - a) / (b - a)).clamp(0.0, 1.0)) }
    }

    fn approach(x: f64, goal: f64, step: f64) -> f64 {
        if x < goal { (x + step.abs()).min(goal) } else { (x - step.abs()).max(goal) }
    }

    fn lerp(a: Value, b: Value, t: f64) -> Value {
        match (a.number(), a.view()) {
            (Some(a), _) => (a + (f64::read(b, "lerp")? - a) * t).into(),
            (_, View::Color(a)) => (a + (Vec4::read(b, "lerp")? - a) * t as f32).into(),
            _ => {
                let (Point(a), Point(b)) = (Point::read(a, "lerp")?, Point::read(b, "lerp")?);
                (a + (b - a) * t as f32).into()
            }
        }
    }

    fn noise(x: f64, y: Option<f64>) -> f64 {
        let y = y.unwrap_or(0.0);
        let (i, j) = (x.floor(), y.floor());
        let lattice = |i: f64, j: f64| -> Outcome<f64> {
            let spread = angle((57.0 * i + 131.0 * j) * 127.1 + 311.7)?.sin() * 43758.5453123;
            charge(1).map(|()| spread - spread.floor())
        };
        let blend = |a: f64, b: f64, t: f64| a + (b - a) * ease(t);
        let row = |j| -> Outcome<f64> { Ok(blend(lattice(i, j)?, lattice(i + 1.0, j)?, x - i)) };
        blend(row(j)?, row(j + 1.0)?, y - j) * 2.0 - 1.0
    }

    fn vec(x: f32, y: f32, z: f32) -> Vec3 { Vec3::new(x, y, z) }
    fn cross(a: Vec3, b: Vec3) -> Vec3 { a.cross(b) }
    fn normalize(vector: Vec3) -> Vec3 { unit(vector) }
    fn direction(from: Point, to: Point) -> Vec3 { unit(to.0 - from.0) }
    fn length(vector: Vec3) -> f32 { vector.length() }
    fn dot(a: Vec3, b: Vec3) -> f32 { a.dot(b) }
    fn distance(a: Point, b: Point) -> f32 { a.0.distance(b.0) }
    fn color(r: f32, g: f32, b: f32, a: Option<f32>) -> Vec4 { Vec4::new(r, g, b, a.unwrap_or(1.0)) }

    fn hsv(hue: f32, saturation: f32, value: f32) -> Vec4 {
        let (saturation, value) = (saturation.clamp(0.0, 1.0), value.clamp(0.0, 1.0));
        let channel = |offset: f32| {
            let sector = (offset + (hue - hue.floor()) * 6.0) % 6.0;
            value - value * saturation * sector.min(4.0 - sector).clamp(0.0, 1.0)
        };
        Vec4::new(channel(5.0), channel(3.0), channel(1.0), 1.0)
    }
}
