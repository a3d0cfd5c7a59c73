//! Wavefront OBJ.

use glam::Vec3;
use playcrew_project::Result;

use super::{Soup, broken};

pub(super) fn read(bytes: &[u8]) -> Result<Soup> {
    // Only names and comments can be other than ASCII, and we use neither.
    let text = encoding_rs::UTF_8.decode(bytes).0;
    let mut unread = text.as_bytes();
    let options = tobj::LoadOptions {
        triangulate: true,
        ignore_points: true,
        ignore_lines: true,
        ..Default::default()
    };
    let loaded = tobj::load_obj_buf(&mut unread, &options, |_| Ok(Default::default()));
    let (models, _) = loaded.map_err(|cause| {
        let line = text[..text.len() - unread.len()].lines().count();
        broken(format!("line {line}: {cause}"))
    })?;
    let mut soup = Soup::default();
    for tobj::Model { mesh, .. } in models {
        let vertices = mesh.positions.as_chunks().0.iter().copied().map(Vec3::from_array);
        soup.add(vertices.collect(), mesh.indices.as_chunks().0.to_vec(), None)?;
    }
    Ok(soup)
}
