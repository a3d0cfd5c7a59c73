//! Makes a scene's edits in the text of a map, and keeps every other byte.

use std::collections::{BTreeMap, BTreeSet};

use glam::{DAffine3, DMat3, DVec3, Vec3};
use playcrew_project::{Code, ProjectPath, Result, json};
use playcrew_scene::map::Contents;
use playcrew_scene::{EditorAxes, ModelFile};

use crate::Source;
use crate::edits::{Change, Edit, Stretch, Version};
use crate::plan::Plan;
use crate::quake::text::{self, Brush, Entity, Span};

/// The key that each var is read from, and whether it is in metres.
const KEYS: [(&str, &str, bool); 4] = [
    ("speed", "speed", true),
    ("stay_seconds", "wait", false),
    ("reset_seconds", "wait", false),
    ("delay", "delay", false),
];
/// A slanted plane is given by points that may be one unit apart, so it needs this many decimals.
const SLANTED_DECIMALS: i32 = 8;

struct Rewriter<'a> {
    text: &'a [u8],
    entities: Vec<Entity>,
    file: &'a ModelFile,
    plan: &'a Plan,
    axes: EditorAxes,
    /// What happens to each brush, by its entity and its number. No number stands for an `origin`.
    moves: BTreeMap<(usize, Option<usize>), DAffine3>,
    replacements: Vec<(Span, String)>,
    added_boxes: usize,
}

fn written(number: f64, decimals: i32) -> String {
    // Adding zero turns -0 into 0.
    (json::round(number, decimals) + 0.0).to_string()
}

fn spaced(point: DVec3, decimals: i32) -> String {
    point.to_array().map(|it| written(it, decimals)).join(" ")
}

fn is_within(plan: &Plan, name: &str, root: &str) -> bool {
    let mut lineage =
        std::iter::successors(Some(name), |it| plan.entities.get(*it)?.parent.as_deref());
    lineage.any(|it| it == root)
}

impl Rewriter<'_> {
    fn words(&self, span: &Span) -> String {
        String::from_utf8_lossy(&self.text[span.clone()]).into()
    }

    fn line_end(&self) -> &'static str {
        if self.text.windows(2).any(|it| it == b"\r\n") { "\r\n" } else { "\n" }
    }

    /// As few as keep a point within half a millimetre, which leaves whole units whole.
    fn decimals(&self) -> i32 {
        (1e3 / self.axes.units_per_metre).log10().ceil() as i32
    }

    /// The last, as when the map is read.
    fn value(&self, entity: &Entity, key: &str) -> Option<Span> {
        let is_it = |it: &&[Span; 2]| self.text[it[0].clone()] == *key.as_bytes();
        entity.keys.iter().rfind(is_it).map(|it| it[1].clone())
    }

    /// The reader is asked, so that a brush is always sorted as an import sorts it.
    fn contents(&self, brush: &Brush) -> Option<Contents> {
        let alone =
            [b"{\n\"classname\" \"worldspawn\"\n", &self.text[brush.span.clone()], b"\n}\n"]
                .concat();
        let mut no_files = |_: &str, name: &str| Err(Code::NotFound.error(name));
        let file =
            ModelFile::read(&ProjectPath::new("brush.map").ok()?, &alone, &mut no_files).ok()?;
        Contents::of_node(&file.nodes.get(1)?.name)
    }

    /// The number of the entity that a node of the file is, or belongs to.
    fn entity_of(&self, node: usize) -> usize {
        self.file.nodes[..=node].iter().filter(|it| it.parent.is_none()).count() - 1
    }

    /// The brushes of one of the file's nodes, or its `origin` if it has none.
    fn parts(&self, node: usize) -> Vec<(usize, Option<usize>)> {
        let (entity, own) = (self.entity_of(node), &self.file.nodes[node]);
        let brushes = &self.entities[entity].brushes;
        let mut numbers = Vec::from_iter(0..brushes.len());
        if let Some((parent, contents)) = own.parent.zip(Contents::of_node(&own.name)) {
            numbers.retain(|it| self.contents(&brushes[*it]) == Some(contents));
            if contents.is_liquid() {
                // Each liquid brush is a node of its own.
                let earlier =
                    self.file.nodes[parent + 1..node].iter().filter(|it| it.name == own.name);
                numbers = numbers.into_iter().skip(earlier.count()).take(1).collect();
            }
        }
        let origin = brushes.is_empty().then_some(None);
        numbers.into_iter().map(Some).chain(origin).map(|it| (entity, it)).collect()
    }

    fn point(&self, ours: Vec3) -> DVec3 {
        self.axes.point(ours).as_dvec3()
    }

    fn place(&mut self, name: &str, by: Vec3, origin: Vec3, stretches: &[Stretch]) {
        let (origin, decimals) = (self.point(origin), self.decimals() + 1);
        let mut change =
            DAffine3::from_translation(self.point(by).map(|it| json::round(it, decimals)));
        for it in stretches {
            let way = self.axes.direction(it.toward).as_dvec3();
            let along = DMat3::from_cols(way * way.x, way * way.y, way * way.z);
            let linear = DMat3::IDENTITY + along * (f64::from(it.factor) - 1.0);
            change = DAffine3::from_mat3_translation(linear, origin - linear * origin) * change;
        }
        let nodes = self.plan.file_nodes.iter().filter(|it| is_within(self.plan, it.0, name));
        for part in BTreeSet::from_iter(nodes.flat_map(|it| self.parts(*it.1))) {
            let earlier = self.moves.entry(part).or_default();
            *earlier = change * *earlier;
        }
    }

    fn set(&mut self, name: &str, var: &str, to: f64) -> Option<()> {
        let &(_, key, is_in_metres) = KEYS.iter().find(|it| it.0 == var)?;
        let entity = &self.entities[self.entity_of(*self.plan.file_nodes.get(name)?)];
        let value =
            written(if is_in_metres { to * f64::from(self.axes.units_per_metre) } else { to }, 4);
        let replacement = match self.value(entity, key) {
            Some(span) => (span, value),
            None => {
                let end = entity.keys.last()?[1].end + 1;
                (end..end, format!("{}\"{key}\" \"{value}\"", self.line_end()))
            }
        };
        self.replacements.push(replacement);
        Some(())
    }

    /// A box is a TrenchBroom group, since a group has a name and compiles into the world.
    fn add(&mut self, name: &str, centre: Vec3, size: Vec3, yaw: f32) {
        let mut brushes = self.entities.iter().flat_map(|it| &it.brushes);
        let model = brushes
            .find(|it| self.contents(it) == Some(Contents::Solid))
            .and_then(|it| it.faces.first());
        let texture = model.map_or("__TB_empty".into(), |it| self.words(&it.texture));
        let is_valve = self
            .entities
            .iter()
            .flat_map(|it| &it.brushes)
            .flat_map(|it| &it.faces)
            .any(|it| it.is_valve);
        let ids = self
            .entities
            .iter()
            .filter_map(|it| self.words(&self.value(it, "_tb_id")?).parse::<u32>().ok());
        let last_id = ids.max().unwrap_or(0) as usize;
        self.added_boxes += 1;
        let id = last_id + self.added_boxes;
        let mut lines = vec![
            "{".to_owned(),
            "\"classname\" \"func_group\"".into(),
            "\"_tb_type\" \"_tb_group\"".into(),
            format!("\"_tb_name\" \"{name}\""),
            format!("\"_tb_id\" \"{id}\""),
            "{".into(),
        ];
        let turn = DMat3::from_rotation_z(f64::from(yaw).to_radians());
        let (centre, half) = (self.point(centre), self.point(size).abs() / 2.0);
        let decimals = if yaw % 90.0 == 0.0 { self.decimals() } else { SLANTED_DECIMALS };
        for (axis, side) in (0..3).flat_map(|it| [(it, -1.0), (it, 1.0)]) {
            let [out, u, v] = [0, 1, 2].map(|it| DVec3::AXES[(axis + it) % 3]);
            // Clockwise, as seen from outside.
            let corners = [-u - v * side, -u + v * side, u - v * side];
            let points = corners.map(|it| centre + turn * ((it + out * side) * half));
            let plane = points.map(|it| format!("( {} ) ", spaced(it, decimals))).concat();
            let [right, down] =
                [[DVec3::Y, DVec3::NEG_Z], [DVec3::X, DVec3::NEG_Z], [DVec3::X, DVec3::NEG_Y]]
                    [axis]
                    .map(|it| spaced(turn * it, 6));
            let alignment =
                if is_valve { format!("[ {right} 0 ] [ {down} 0 ]") } else { "0 0".into() };
            lines.push(format!("{plane}{texture} {alignment} 0 1 1"));
        }
        lines.extend(["}", "}", ""].map(String::from));
        if self.added_boxes == 1 && !self.text.ends_with(b"\n") {
            lines.insert(0, String::new());
        }
        self.replacements.push((self.text.len()..self.text.len(), lines.join(self.line_end())));
    }

    fn moved_origin(&self, entity: &Entity, change: DAffine3) -> Option<(Span, String)> {
        let span = self.value(entity, "origin")?;
        let numbers =
            Vec::from_iter(self.words(&span).split_whitespace().filter_map(|it| it.parse().ok()));
        let origin = DVec3::from_array(numbers.try_into().ok()?);
        Some((span, spaced(change.transform_point3(origin), self.decimals())))
    }

    fn moved_plane(&self, spans: &[[Span; 3]; 3], change: DAffine3) -> Vec<(Span, String)> {
        let old = spans
            .each_ref()
            .map(|it| DVec3::from(it.each_ref().map(|it| self.words(it).parse().unwrap_or(0.0))));
        let new = old.map(|it| change.transform_point3(it));
        let is_upright = (0..3).any(|axis| new.iter().all(|it| it[axis] == new[0][axis]));
        let decimals = if is_upright { self.decimals() } else { SLANTED_DECIMALS };
        // One point of a plane may stay while another moves, so a whole axis is written or none.
        let moved = (0..3).filter(|axis| (0..3).any(|it| new[it][*axis] != old[it][*axis]));
        let number =
            |axis: usize, it: usize| (spans[it][axis].clone(), written(new[it][axis], decimals));
        moved.flat_map(|axis| (0..3).map(move |it| number(axis, it))).collect()
    }

    fn finish(mut self) -> Vec<u8> {
        let mut replacements = std::mem::take(&mut self.replacements);
        for (&(entity, brush), &change) in &self.moves {
            let entity = &self.entities[entity];
            match brush {
                Some(brush) => replacements.extend(
                    entity.brushes[brush]
                        .faces
                        .iter()
                        .flat_map(|it| self.moved_plane(&it.points, change)),
                ),
                None => replacements.extend(self.moved_origin(entity, change)),
            }
        }
        replacements.sort_by_key(|it| it.0.start);
        let (mut text, mut done) = (Vec::new(), 0);
        for (span, new) in replacements {
            // Two vars may be read from one key.
            let Some(kept) = self.text.get(done..span.start) else { continue };
            text.extend(kept.iter().chain(new.as_bytes()));
            done = span.end;
        }
        text.extend(&self.text[done..]);
        text
    }
}

/// The text of a map with those of the edits that it can take. `version` is that of `source`.
pub fn edited_map(
    source: &Source,
    Version(plan): &Version,
    axes: EditorAxes,
    edits: &[&Edit],
) -> Result<Vec<u8>> {
    let (text, file) = (&source.bytes[..], &source.file);
    let count = file.nodes.iter().filter(|it| it.parent.is_none()).count();
    let entities = text::entities(text).filter(|it| it.len() == count).ok_or_else(|| {
        Code::InvalidFile
            .error("the map's text cannot be edited as it is laid out")
            .at(&source.path)
            .hint("save it again from TrenchBroom")
    })?;
    let (moves, replacements) = Default::default();
    let mut map =
        Rewriter { text, entities, file, plan, axes, moves, replacements, added_boxes: 0 };
    for Edit { name, change, .. } in edits {
        match change {
            Change::Place { by, origin, stretches } => map.place(name, *by, *origin, stretches),
            Change::Set { var, to } => _ = map.set(name, var, *to),
            Change::Add { centre, size, yaw } => map.add(name, *centre, *size, *yaw),
            Change::Other => {}
        }
    }
    Ok(map.finish())
}
