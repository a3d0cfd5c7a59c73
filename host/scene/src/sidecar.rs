//! The `.meta` file that lies beside an asset.

use playcrew_project::{ProjectPath, Result, TextFile};

use crate::Inputs;

const SUFFIX: &str = ".meta";

pub fn read(asset: &ProjectPath, inputs: &mut Inputs) -> Result<Option<TextFile>> {
    inputs.optional_text(&format!("{asset}{SUFFIX}"))
}

pub fn path_for_writing(asset: &ProjectPath) -> Result<ProjectPath> {
    ProjectPath::for_writing(&format!("{asset}{SUFFIX}"), SUFFIX)
}
