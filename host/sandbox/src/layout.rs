//! What is in a component that was made from one core module, for those who add to it.

use std::error::Error;

use wasmparser::types::Types;
use wasmparser::{Instance, Parser, Payload, ValidPayload, Validator};

pub type BuildResult<T> = Result<T, Box<dyn Error>>;

pub struct Layout {
    pub component: Types,
    pub main_module: Types,
    pub main_instance: u32,
}

impl Layout {
    pub fn read(component: &[u8]) -> BuildResult<Self> {
        let (mut validator, mut ended, mut instances) = (Validator::new(), Vec::new(), Vec::new());
        for payload in Parser::new(0).parse_all(component) {
            let payload = payload?;
            if let Payload::InstanceSection(section) = &payload {
                instances.extend(section.clone());
            }
            if let ValidPayload::End(types) = validator.payload(&payload)? {
                ended.push(types);
            }
        }
        let main_instance = instances
            .iter()
            .position(|it| matches!(it, Ok(Instance::Instantiate { module_index: 0, .. })));
        let found = ended.pop().zip(ended.into_iter().next()).zip(main_instance);
        let ((component, main_module), main_instance) =
            found.ok_or("the component has no main module")?;
        Ok(Self { component, main_module, main_instance: main_instance as u32 })
    }
}
