//! What keeps a player from a place or a thing, as measured.

use glam::Vec3;

use crate::gap::Gap;
use crate::site::Object;

/// `near` is a point on the player's side.
#[derive(Clone, Debug)]
pub enum Obstacle {
    /// It is too wide, or its far side is too high.
    Gap(Gap),
    /// A solid with a script, which never got out of the way.
    Door {
        door: Object,
        point: Vec3,
        near: Vec3,
        opener: Option<Box<Opener>>,
    },
    /// A solid with no script, or a hazard that is too tall to jump.
    Wall {
        wall: Object,
        point: Vec3,
    },
    LowRoof {
        roof: Object,
        point: Vec3,
        height: f32,
    },
    Narrow {
        sides: [Object; 2],
        point: Vec3,
        width: f32,
        across: Vec3,
    },
    /// `height` is from the ground under it, and `reach` is the highest that the player touches.
    TooHigh {
        thing: Object,
        floor: Object,
        point: Vec3,
        height: f32,
        reach: f32,
    },
    Inside {
        thing: Object,
        solid: Object,
        point: Vec3,
    },
    TooFar {
        thing: Object,
        floor: Object,
        point: Vec3,
        metres: f32,
    },
}

/// The key or the switch that a door seems to need, which no run got to.
#[derive(Clone, Debug)]
pub struct Opener {
    pub object: Object,
    /// `None` if it lies behind that very door.
    pub obstacle: Option<Obstacle>,
}

impl Obstacle {
    pub fn position(&self) -> Vec3 {
        match self {
            Self::Gap(gap) => gap.middle(),
            Self::Door { point, .. }
            | Self::Wall { point, .. }
            | Self::LowRoof { point, .. }
            | Self::Narrow { point, .. }
            | Self::TooHigh { point, .. }
            | Self::Inside { point, .. }
            | Self::TooFar { point, .. } => *point,
        }
    }

    /// The objects that make it.
    pub fn objects(&self) -> Vec<&Object> {
        match self {
            Self::Gap(gap) => gap.objects(),
            Self::Door { door: it, .. }
            | Self::Wall { wall: it, .. }
            | Self::LowRoof { roof: it, .. } => vec![it],
            Self::Narrow { sides, .. } => sides.iter().collect(),
            Self::TooHigh { thing, .. } | Self::TooFar { thing, .. } => vec![thing],
            Self::Inside { thing, solid, .. } => vec![thing, solid],
        }
    }

    /// Those objects, and any that it depends on.
    pub fn all_objects(&self) -> Vec<&Object> {
        let mut all = self.objects();
        if let Self::Door { opener: Some(it), .. } = self {
            all.push(&it.object);
            all.extend(it.obstacle.iter().flat_map(Self::all_objects));
        }
        all
    }

    /// False for a gap that a good enough jump may clear.
    pub fn is_beyond_doubt(&self) -> bool {
        !matches!(self, Self::Gap(gap) if gap.effort() <= 1.0)
    }
}
