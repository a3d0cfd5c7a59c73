//! The keyframes that move a glTF file's nodes.

use std::collections::HashMap;

use glam::Vec4;
use playcrew_project::Result;
use serde_json::Value as Json;

use super::data::Data;
use super::document::index;
use crate::geometry::invalid_model;
use crate::model::file::ModelFile;
use crate::model::keyframes::{Curve, Interpolation};

const PROPERTIES: [&str; 3] = ["translation", "rotation", "scale"];

/// The node and the property that a channel changes. `KHR_animation_pointer` may name a node too.
fn target(channel: &Json) -> Option<(usize, &str)> {
    let target = &channel["target"];
    let Some(pointer) = target["extensions"]["KHR_animation_pointer"]["pointer"].as_str() else {
        return index(&target["node"]).zip(target["path"].as_str());
    };
    let (node, property) = pointer.strip_prefix("/nodes/")?.split_once('/')?;
    Some((node.parse().ok()?, property))
}

fn curve(data: &Data, sampler: &Json, is_rotation: bool) -> Result<Curve> {
    let damaged = || invalid_model("an animation is damaged");
    let (input, output) =
        index(&sampler["input"]).zip(index(&sampler["output"])).ok_or_else(damaged)?;
    let values = match is_rotation {
        true => data.numbers(output)?.into_iter().map(Vec4::from).collect(),
        false => {
            data.numbers(output)?.into_iter().map(|[x, y, z]| Vec4::new(x, y, z, 0.0)).collect()
        }
    };
    let interpolation = match sampler["interpolation"].as_str() {
        Some("STEP") => Interpolation::Step,
        Some("CUBICSPLINE") => Interpolation::Cubic,
        _ => Interpolation::Linear,
    };
    Curve::new(data.numbers::<1>(input)?.into_flattened(), values, interpolation)
        .ok_or_else(damaged)
}

/// Each node follows the first animation that moves it.
pub fn add_to(file: &mut ModelFile, data: &Data, numbers: &HashMap<usize, usize>) {
    let (mut unplayed, mut damaged) = (Vec::new(), Vec::new());
    for animation in &data.document.animations {
        for channel in animation["channels"].as_array().into_iter().flatten() {
            let Some((node, property)) = target(channel) else { continue };
            let Some(node) = numbers.get(&node).map(|it| &mut file.nodes[*it]) else { continue };
            let Some(at) = PROPERTIES.iter().position(|it| *it == property) else {
                unplayed.push(node.name.clone());
                continue;
            };
            let sampler =
                index(&channel["sampler"]).map_or(&Json::Null, |it| &animation["samplers"][it]);
            match curve(data, sampler, property == "rotation") {
                Ok(curve) if curve.is_constant() => {}
                Ok(curve) => {
                    let keyframes = node.keyframes.get_or_insert_default();
                    keyframes.has_others |= keyframes.curves[at].is_some();
                    keyframes.curves[at].get_or_insert(curve);
                }
                Err(_) => damaged.push(node.name.clone()),
            }
        }
    }
    file.warn("animated visibility and shape keys are left out, on", unplayed);
    file.warn("an animation cannot be read, and is left out, on", damaged);
}
