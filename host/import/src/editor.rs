//! Which editor a level was made in, as its last import tells.

use playcrew_project::{ProjectPath, Result};
use playcrew_scene::map::MAP_UNIT;
use playcrew_scene::{AxisSystem, EditorAxes, Inputs, ModelFile};

use crate::Options;
use crate::manifest::ImportManifest;

/// Unreal shows centimetres, and exports metres.
const UNREAL_UNIT: f32 = 0.01;

/// The axes and units of the editor that a scene's level came from. They are ours for a scene that
/// was not imported.
pub fn editor_axes(scene: &ProjectPath, inputs: &mut Inputs) -> Result<EditorAxes> {
    let Some(manifest) = ImportManifest::load(scene, inputs)? else {
        return Ok(EditorAxes::default());
    };
    let Some(model) = manifest.model() else { return Ok(axes_of("", &manifest.options)) };
    if model.extension() == "map" {
        let unit = manifest.options.scale.unwrap_or(MAP_UNIT);
        return Ok(EditorAxes { system: AxisSystem::ZUp, units_per_metre: 1.0 / unit });
    }
    let generator = inputs.optional(&model)?.map(|bytes| ModelFile::generator_of(&model, &bytes));
    Ok(axes_of(&generator.transpose()?.unwrap_or_default(), &manifest.options))
}

fn axes_of(generator: &str, options: &Options) -> EditorAxes {
    let (system, unit) = match generator {
        _ if options.z_up == Some(true) => (AxisSystem::ZUp, 1.0),
        it if it.contains("Blender") => (AxisSystem::ZUp, 1.0),
        it if it.contains("glTFast") || it.contains("Unity") => (AxisSystem::Unity, 1.0),
        it if it.contains("Unreal") => (AxisSystem::Unreal, UNREAL_UNIT),
        _ => (AxisSystem::YUp, 1.0),
    };
    EditorAxes { system, units_per_metre: 1.0 / (unit * options.scale.unwrap_or(1.0)) }
}
