//! Turns changes to a view's scene into edits of the game's nodes.

use playcrew_scene::{Entity, Scene};

use crate::protocol::{Edit, Script};
use crate::view::{PLAYER, View};

impl View {
    /// The script whose variables are an entity's.
    pub fn script_of(&self, id: u32) -> Option<&Script> {
        if id == PLAYER { self.body.script.as_ref() } else { self.pieces.get(&id)?.script.as_ref() }
    }

    /// The edits that make this view's scene into `edited`.
    pub fn edits_to(&self, edited: &Scene) -> Vec<Edit> {
        let mut edits = Vec::new();
        for new in edited.iter() {
            match self.scene.get(new.id) {
                Some(old) if std::ptr::eq(old, new) => {}
                Some(old) => self.add_changes(old, new, &mut edits),
                None if new.components.collider.is_some() => edits.push(Edit::Box {
                    name: new.name.clone(),
                    transform: new.components.transform.matrix(),
                    layer: 1 << self.body.mask.trailing_zeros().min(31),
                }),
                None => {}
            }
        }
        edits
    }

    fn add_changes(&self, old: &Entity, new: &Entity, edits: &mut Vec<Edit>) {
        let piece = self.pieces.get(&new.id);
        let anchor =
            if new.id == PLAYER { Some(&self.body.node) } else { piece.map(|it| &it.anchor) };
        let [was, is] = [old, new].map(|it| it.components.transform.matrix());
        let is_moved_already =
            |it: &Edit| matches!(it, Edit::Transform { node, .. } if Some(node) == anchor);
        if let Some(node) = anchor.filter(|_| was != is && !edits.iter().any(is_moved_already)) {
            let by = match was.matrix3 == is.matrix3 {
                true => glam::Affine3A::from_translation((is.translation - was.translation).into()),
                false => is * was.inverse(),
            };
            edits.push(Edit::Transform { node: node.clone(), by });
            edits.extend((new.id == PLAYER).then(|| Edit::Halt { node: node.clone() }));
        }
        if let Some(piece) = piece.filter(|_| old.enabled != new.enabled) {
            edits.push(Edit::Enable { node: piece.node.clone(), on: new.enabled });
        }
        let Some(script) = self.script_of(new.id) else { return };
        for (name, value) in new.vars.iter().filter(|it| old.vars.get(it.0) != Some(it.1)) {
            let (node, name) = (script.node.clone(), name.clone());
            edits.push(Edit::Var { node, name, value: value.to_json() });
        }
    }
}
