//! Turns a node's keyframes into the straight-line keys that a script plays.

use glam::{Affine3A, Vec3};
use playcrew_scene::components::rotation_of;

use crate::naming::Role;
use crate::nodes::LevelNodes;
use crate::rotation::degrees_near;
use crate::scripts::{Mover, Pose, Script};

const SAMPLES_PER_SECOND: f32 = 60.0;
const MAX_SAMPLES: usize = 20_000;
/// How far the played motion may stray from the file's: in metres, in degrees, and in scale.
const TOLERANCES: [f32; 3] = [0.005, 0.1, 0.002];
const LOOPS: [&str; 3] = ["repeat", "back_and_forth", "once"];

pub struct Animation {
    keys: Vec<Pose>,
    seconds: f32,
    /// It ends as it starts.
    pub is_a_cycle: bool,
}

fn parts(pose: &Pose) -> [Vec3; 3] {
    [pose.offset, pose.rotation.unwrap_or_default(), pose.scale.unwrap_or_default()]
}

/// Keeps only the samples that straight lines between the others would miss.
fn simplified(samples: &[Pose], tolerances: [f32; 3]) -> Vec<Pose> {
    let (mut is_kept, mut spans) = (vec![false; samples.len()], vec![(0, samples.len() - 1)]);
    while let Some((first, last)) = spans.pop() {
        (is_kept[first], is_kept[last]) = (true, true);
        let (from, to) = (parts(&samples[first]), parts(&samples[last]));
        let error = |at: usize| {
            let (own, share) = (parts(&samples[at]), (at - first) as f32 / (last - first) as f32);
            let each =
                (0..3).map(|it| from[it].lerp(to[it], share).distance(own[it]) / tolerances[it]);
            (at, each.fold(0.0, f32::max))
        };
        let worst = (first + 1..last).map(error).max_by(|a, b| a.1.total_cmp(&b.1));
        if let Some((at, _)) = worst.filter(|it| it.1 > 1.0) {
            spans.extend([(first, at), (at, last)]);
        }
    }
    samples.iter().zip(is_kept).filter(|it| it.1).map(|it| *it.0).collect()
}

/// The node's animation, if it moves anything that the player can touch. `root` is what the
/// import's flags do to a node that has no parent.
pub fn take(nodes: &mut LevelNodes, node: usize, root: Affine3A) -> Option<Animation> {
    let (it, name) = (&nodes.all[node], nodes.name(node));
    let keyframes = it.node.keyframes.as_ref()?;
    if nodes.is_in(node, Role::Player) {
        return None;
    } else if !nodes.subtree(node).any(|it| it.is_solid || it.is_a_trigger()) {
        let armature = nodes.lineage(node).find(|it| !nodes.all[*it].node.is_joint);
        let rigged = armature.filter(|own| it.node.is_joint && nodes.has_solids(*own));
        if let Some(rigged) = rigged {
            nodes.notes.warnings.add(
                "a skeleton's animation is left out, so these stand still",
                nodes.name(rigged),
            );
        }
        return None;
    }
    let parent = it.node.parent.map(|it| nodes.all[it].matrix);
    let (factor, upright, _) =
        if parent.is_some() { Affine3A::IDENTITY } else { root }.to_scale_rotation_translation();
    let seconds = keyframes.seconds().max(1.0 / SAMPLES_PER_SECOND);
    let count = ((seconds * SAMPLES_PER_SECOND).ceil() as usize).clamp(1, MAX_SAMPLES);
    let mut angles = Vec3::ZERO;
    let sample = |at: usize| {
        let (t, time) = (at as f32 / count as f32, seconds * at as f32 / count as f32);
        let turn = keyframes.rotation(time).map(|it| degrees_near(upright * it, angles));
        angles = turn.unwrap_or(angles);
        Pose {
            t,
            offset: keyframes
                .position(time)
                .map_or(Vec3::ZERO, |own| upright * own * factor - it.node.position),
            rotation: turn,
            scale: keyframes.scale(time).map(|it| it * factor),
        }
    };
    let samples = Vec::from_iter((0..=count).map(sample));
    let unit = parent.map_or(1.0, |it| it.matrix3.determinant().abs().cbrt().max(1e-6));
    let tolerances = [
        TOLERANCES[0] / unit,
        TOLERANCES[1],
        TOLERANCES[2] * it.node.scale.abs().max_element().max(1e-6),
    ];
    let (first, last) = (parts(&samples[0]), parts(&samples[count]));
    // An exported cycle often leaves out its last frame, which would repeat the first.
    let is_near = |at: usize| {
        let apart = |a: Vec3, b: Vec3| match at {
            1 => rotation_of(a).angle_between(rotation_of(b)).to_degrees(),
            _ => a.distance(b),
        };
        let last_step = apart(last[at], parts(&samples[count.saturating_sub(3)])[at]);
        apart(first[at], last[at]) <= 2.0 * tolerances[at] + last_step
            && (count > 6 || last_step == 0.0)
    };
    let animation = Animation {
        keys: simplified(&samples, tolerances),
        seconds,
        is_a_cycle: (0..3).all(is_near),
    };
    if keyframes.has_others {
        nodes.notes.warnings.add("only the first of several animations is played on", name);
    }
    Some(animation)
}

impl Animation {
    /// The part of a cycle that leads to the pose that is farthest from its first.
    pub fn until_farthest(mut self) -> Self {
        let start = parts(&self.keys[0]);
        let distance =
            |key: &Pose| (0..3).map(|it| parts(key)[it].distance(start[it])).sum::<f32>();
        let farthest = self.keys.iter().map(distance).fold(0.0, f32::max);
        let last =
            self.keys.iter().position(|it| distance(it) >= 0.999 * farthest).unwrap_or(0).max(1);
        let share = self.keys[last].t;
        self.keys.truncate(last + 1);
        self.keys.iter_mut().for_each(|it| it.t /= share);
        Self { seconds: self.seconds * share, ..self }
    }

    /// With no `speed`, it takes as long as the animation does.
    pub fn into_mover(self, speed: Option<f32>) -> Mover {
        let travelled = self.keys.windows(2).map(|it| it[0].offset.distance(it[1].offset));
        let metres = travelled.sum::<f32>().max(1.0);
        Mover {
            speed: speed.unwrap_or(metres / self.seconds),
            metres,
            keys: self.keys,
            ..Mover::default()
        }
    }

    pub fn play_for_ever(self, nodes: &mut LevelNodes, node: usize) {
        let stated = nodes.take_text(node, "loop");
        let chosen = LOOPS.into_iter().find(|it| stated.as_deref() == Some(it));
        if chosen.is_none() && !self.is_a_cycle {
            let label =
                "an animation that does not end as it starts goes back and forth (property `loop`)";
            nodes.notes.assumed.add(label, nodes.name(node));
        }
        nodes.notes.found.add("animated", nodes.name(node));
        let r#loop = chosen.unwrap_or(LOOPS[usize::from(!self.is_a_cycle)]).into();
        nodes
            .add_motion(node, Script::Keyframes { seconds: self.seconds, keys: self.keys, r#loop });
    }
}
