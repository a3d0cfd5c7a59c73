//! Reads a node's custom properties as typed values. One that is read no longer becomes a var.

use glam::Vec3;
use serde_json::Value as Json;

use crate::naming::is_set;
use crate::nodes::LevelNodes;

/// No length, speed or time in a level is larger.
const MAX_NUMBER: f32 = 1e5;

fn number(value: &Json) -> Option<f32> {
    let number = value.as_f64().map(|it| it as f32).or_else(|| value.as_str()?.trim().parse().ok());
    number.filter(|it: &f32| it.abs() <= MAX_NUMBER)
}

/// Blender writes a property that points at an object as that object's name and type.
fn text(value: &Json) -> Option<String> {
    let plain = value.get("name").unwrap_or(value);
    plain.as_str().map(|it| it.trim().into()).or(plain.as_number().map(ToString::to_string))
}

impl LevelNodes {
    /// Takes the first of `names` that the node has. A value that `read` refuses gets a warning.
    fn take<T>(
        &mut self,
        node: usize,
        names: &str,
        expected: &str,
        read: impl FnOnce(&Self, &Json) -> Option<T>,
    ) -> Option<T> {
        let properties = &mut self.all[node].meaning.properties;
        let mut keys = names
            .split(' ')
            .flat_map(|name| properties.keys().find(|it| it.eq_ignore_ascii_case(name)));
        let key = keys.next()?.clone();
        let value = properties.shift_remove(&key)?;
        let found = read(self, &value);
        if found.is_none() {
            let label = format!("the property `{key}` must be {expected}, and is ignored on");
            self.notes.warnings.add(label, self.name(node));
        }
        found
    }

    pub fn has_property(&self, node: usize, names: &str) -> bool {
        let mut keys = self.all[node].meaning.properties.keys();
        keys.any(|key| names.split(' ').any(|name| name.eq_ignore_ascii_case(key)))
    }

    pub fn take_number(&mut self, node: usize, names: &str) -> Option<f32> {
        self.take(node, names, "a number", |_, it| number(it))
    }

    /// A number that is not negative.
    pub fn take_amount(&mut self, node: usize, names: &str) -> Option<f32> {
        self.take(node, names, "a number, 0 or more", |_, it| number(it).filter(|it| *it >= 0.0))
    }

    pub fn take_flag(&mut self, node: usize, names: &str) -> Option<bool> {
        self.take(node, names, "true or false", |_, it| Some(is_set(it)))
    }

    pub fn take_text(&mut self, node: usize, names: &str) -> Option<String> {
        self.take(node, names, "text", |_, it| text(it))
    }

    /// A vector in metres along the editor's axes, of which Blender's has Z up.
    pub fn take_vector(&mut self, node: usize, names: &str) -> Option<Vec3> {
        self.take(node, names, "three numbers", |nodes, value| {
            let words =
                value.as_str().map(|it| it.split([',', ' ', '(', ')']).filter(|it| !it.is_empty()));
            let parts =
                words.map(|it| it.map(Json::from).collect()).or(value.as_array().cloned())?;
            let [x, y, z] = parts.iter().map(number).collect::<Option<Vec<_>>>()?[..] else {
                return None;
            };
            Some(if nodes.is_from_blender { Vec3::new(x, z, -y) } else { Vec3::new(x, y, z) })
        })
    }

    /// The nodes that a property names, in a list or with commas between.
    pub fn take_nodes(&mut self, node: usize, names: &str) -> Option<Vec<usize>> {
        self.take(node, names, "the names of objects in the level", |nodes, value| {
            let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
            let find = |names: String| match nodes.named_by(node, &names) {
                Some(found) => vec![Some(found)],
                None => names.split([',', ';']).map(|it| nodes.named_by(node, it.trim())).collect(),
            };
            let found = items.iter().flat_map(|it| find(text(it).unwrap_or_default()));
            found.collect::<Option<Vec<_>>>().filter(|it| !it.is_empty())
        })
    }
}
