//! The roles that a node can have, and the words that name each.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    Player,
    Spawn,
    Goal,
    Hazard,
    Checkpoint,
    Pickup,
    Enemy,
    Key,
    Door,
    Button,
    Trigger,
    Lift,
    MovingPlatform,
    FallingPlatform,
    JumpPad,
    Teleporter,
    Ladder,
    Water,
    Ice,
    /// An invisible wall.
    Clip,
}

/// Each list is of words with spaces between. A name may split a word in two, as in `Jump_Pad`.
pub struct Vocabulary {
    pub role: Role,
    /// The custom property that gives the role.
    pub tag: &'static str,
    pub words: &'static str,
    /// Words that may stand beside one of `words`.
    pub beside: &'static str,
    /// Those of `words` that give the role beside any word that is not for a structure or a part.
    pub open: &'static str,
    /// As `open`, but only at the start of the name.
    pub open_if_first: &'static str,
    /// Words that only suggest the role.
    pub near: &'static str,
}

const fn named(role: Role, tag: &'static str, words: &'static str) -> Vocabulary {
    Vocabulary { role, tag, words, beside: "", open: "", open_if_first: "", near: "" }
}

/// The first that fits a name gives the role.
pub const VOCABULARIES: [Vocabulary; 20] = [
    Vocabulary {
        open_if_first: "checkpoint",
        ..named(Role::Checkpoint, "checkpoint", "checkpoint respawn savepoint cp chk chkpt ckpt")
    },
    named(Role::Spawn, "spawn", "spawn start spawnpoint playerstart playerspawn"),
    Vocabulary {
        beside: "final stage",
        open_if_first: "goal",
        near: "flag trophy",
        ..named(Role::Goal, "goal", "goal finish exit objective end win victory changelevel")
    },
    Vocabulary {
        beside: "floor ground pad wall pit pool lake river strip moat ceiling water fire fall hot",
        open: "deadly lethal",
        open_if_first: "hazard",
        near: "fire flame saw sawblade blade laser poison toxic damage hurt slime void",
        ..named(
            Role::Hazard,
            "hazard",
            "hazard lava magma acid spike killzone killbox kill deathzone death danger trap deadly lethal",
        )
    },
    Vocabulary {
        beside: "gold silver red green blue big small",
        open: "pickup collectible collectable",
        near: "star heart health ammo powerup treasure medkit",
        ..named(Role::Pickup, "pickup", "pickup coin collectible collectable gem")
    },
    named(Role::Player, "player", "player"),
    Vocabulary {
        open_if_first: "enemy monster",
        beside: "patrol patrolling",
        near: "guard boss turret mob",
        ..named(Role::Enemy, "enemy", "enemy enemies monster patroller")
    },
    Vocabulary {
        open: "jumppad bouncepad launchpad trampoline",
        beside: "pad platform",
        near: "spring launcher booster",
        ..named(
            Role::JumpPad,
            "jump_pad",
            "jumppad bouncepad launchpad springboard springpad trampoline bouncer",
        )
    },
    Vocabulary {
        open: "teleporter teleport portal warp",
        beside: "pad platform in out entry entrance exit destination dest target source from to",
        ..named(Role::Teleporter, "teleporter", "teleporter teleport portal warp")
    },
    Vocabulary {
        open: "ladder",
        beside: "wall",
        near: "climb",
        ..named(Role::Ladder, "ladder", "ladder climbable")
    },
    Vocabulary {
        beside: "pool lake river sea ocean pond moat surface deep shallow body",
        ..named(Role::Water, "water", "water swim swimmable")
    },
    Vocabulary {
        beside: "floor ground platform patch sheet ramp slope lake bridge path surface tile rink",
        ..named(Role::Ice, "ice", "ice icy slippery")
    },
    Vocabulary {
        open: "button switch lever pressureplate",
        beside: "door gate lift elevator platform bridge wall floor timed",
        ..named(Role::Button, "button", "button switch lever pressureplate")
    },
    Vocabulary {
        open: "trigger",
        beside: "door gate lift elevator platform bridge room",
        ..named(Role::Trigger, "trigger", "trigger")
    },
    Vocabulary {
        open: "key keycard",
        beside: "door gate",
        ..named(Role::Key, "key", "key keycard")
    },
    Vocabulary {
        open: "door gate keydoor",
        beside: "locked timed auto automatic sliding left right",
        near: "hatch portcullis",
        ..named(Role::Door, "door", "door gate keydoor")
    },
    Vocabulary {
        open: "lift elevator",
        beside: "platform floor",
        ..named(Role::Lift, "lift", "lift elevator")
    },
    Vocabulary {
        beside: "platform block floor tile bridge plank ledge",
        near: "trapdoor breakable",
        ..named(Role::FallingPlatform, "falling_platform", "falling crumbling crumble collapsing")
    },
    Vocabulary {
        open: "movingplatform",
        beside: "platform block floor tile wall",
        ..named(Role::MovingPlatform, "moving_platform", "movingplatform moving mover")
    },
    Vocabulary {
        beside: "wall floor ceiling barrier",
        ..named(Role::Clip, "clip", "clip playerclip invisible blocker blockingvolume")
    },
];

impl Role {
    pub fn tag(self) -> &'static str {
        VOCABULARIES.iter().find(|it| it.role == self).map_or("", |it| it.tag)
    }

    /// The role that a custom property names.
    pub fn of_property(word: &str) -> Option<Self> {
        let letters = |text: &str| text.replace(['_', '-'], "").to_lowercase();
        VOCABULARIES.iter().find(|it| letters(it.tag) == letters(word)).map(|it| it.role)
    }

    /// Whether it only marks a place, or is only touched.
    pub fn is_a_marker(self) -> bool {
        matches!(
            self,
            Self::Player
                | Self::Spawn
                | Self::Goal
                | Self::Hazard
                | Self::Checkpoint
                | Self::Pickup
        )
    }

    /// Whether the player passes through a node of this role.
    pub fn is_a_volume(self) -> bool {
        use Role::*;
        matches!(self, Goal | Hazard | Checkpoint | Pickup | Enemy | Key | Trigger | Ladder | Water)
    }

    /// Whether each part of such a node acts by itself, with its own shape.
    pub fn spreads_to_parts(self) -> bool {
        matches!(self, Self::Hazard | Self::Water | Self::Ice)
    }
}
