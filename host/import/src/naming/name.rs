//! Finds a role in a node's name.

use playcrew_project::words_of;

use super::role::{Role, VOCABULARIES, Vocabulary};

/// Prefixes for kinds of asset, and words that change no meaning, as in `GoalZone`.
const FILLER_WORDS: &str = "sm sk bp geo prop pf prefab obj env static actor instance \
    point marker zone area trigger volume flag player level box position pos info line main the \
    required cube mesh plane";
/// Words that make a node level geometry rather than a marker, as in `GoalPlatform`.
const STRUCTURE_WORDS: &str = "floor platform pad wall ground room bridge island ramp stair stairs \
    tower roof ledge sign light lamp camera door post pillar path corridor hall";
const SIGN_WORDS: &str = "sign stripe stripes tape light decal label";
/// Words for what belongs to a thing without being it, as in `DoorFrame`.
const PART_WORDS: &str = "frame handle knob hinge hole way shaft rail cable trim arch block spawn \
    spawner waypoint sound audio fx vfx particles icon text";

pub fn has_word(list: &str, word: &str) -> bool {
    list.split(' ').any(|it| it == word)
}

fn has_word_or_singular(list: &str, word: &str) -> bool {
    has_word(list, word) || word.strip_suffix('s').is_some_and(|it| has_word(list, it))
}

/// Whether a name says that its node only stands by things of the role, as `Bridge` does by lava.
pub fn is_beside_the_role(name: &str, role: Role) -> bool {
    let Some(own) = VOCABULARIES.iter().find(|it| it.role == role) else { return false };
    let says_so = |word: &String| {
        let is_a_part = !role.is_a_marker() && has_word_or_singular(PART_WORDS, word);
        (is_a_part || has_word(STRUCTURE_WORDS, word))
            && !has_word(own.beside, word)
            && !has_word(own.words, word)
    };
    // Any object can mark a checkpoint or be a prize.
    (role == Role::Hazard || !role.is_a_marker()) && words_of(name).iter().any(says_so)
}

#[derive(Debug, Default, PartialEq)]
pub struct NameMeaning {
    pub role: Option<Role>,
    /// The role that a piece of level geometry is named after, without having it.
    pub hint: Option<Role>,
    /// A role that the name suggests, but does not give.
    pub near_miss: Option<Role>,
    /// The name is a plural such as `Checkpoints`, so the role applies to each child.
    pub is_plural: bool,
    /// The words that tell it from others of its role, as `red` does in `Key_Red`.
    pub labels: Vec<String>,
}

/// A role's word in a name, and the words around it.
struct Mention<'a> {
    word: String,
    is_first: bool,
    /// The words that are neither filler nor in the role's vocabulary.
    others: Vec<&'a str>,
}

impl Vocabulary {
    fn find_in<'a>(&self, words: &'a [String], length: usize) -> Option<Mention<'a>> {
        let mut runs = words.windows(length).map(<[String]>::concat).enumerate();
        let (at, word) = runs.find(|it| has_word_or_singular(self.words, &it.1))?;
        let is_known = |it: &&str| {
            has_word(FILLER_WORDS, it)
                || has_word_or_singular(self.words, it)
                || has_word(self.beside, it)
        };
        let rest = words[..at].iter().chain(&words[at + length..]).map(String::as_str);
        let is_first = words[..at].iter().all(|it| has_word(FILLER_WORDS, it));
        Some(Mention { word, is_first, others: rest.filter(|it| !is_known(it)).collect() })
    }

    fn is_given_by(&self, Mention { word, is_first, others }: &Mention) -> bool {
        let is_open = has_word_or_singular(self.open, word)
            || *is_first && has_word_or_singular(self.open_if_first, word);
        let blocks = |it: &&str| match self.role {
            Role::Hazard => has_word(SIGN_WORDS, it),
            role if role.is_a_marker() => has_word(STRUCTURE_WORDS, it),
            _ => has_word(STRUCTURE_WORDS, it) || has_word_or_singular(PART_WORDS, it),
        };
        others.is_empty() || is_open && !others.iter().any(blocks)
    }
}

impl NameMeaning {
    pub fn of(name: &str) -> Self {
        let words = Vec::from_iter(words_of(name).into_iter().filter(|it| it.len() > 1));
        // Two words that make one, as in `PlayerStart`, say more than either does.
        let mentions = [2, 1].into_iter().flat_map(|length| {
            let words = &words;
            VOCABULARIES.iter().filter_map(move |it| Some((it, it.find_in(words, length)?)))
        });
        let mentions = Vec::from_iter(mentions);
        let has_any = |list: &str| words.iter().any(|it| has_word(list, it));
        let first = mentions.first().map(|it| it.0.role);
        let hint = first.filter(|_| has_any(STRUCTURE_WORDS));
        if let Some((vocabulary, mention)) =
            mentions.iter().find(|(it, mention)| it.is_given_by(mention))
        {
            return Self {
                role: Some(vocabulary.role),
                hint,
                near_miss: None,
                is_plural: mention.word.ends_with('s'),
                labels: mention.others.iter().map(|it| (*it).into()).collect(),
            };
        }
        let is_suggested =
            |it: &&Vocabulary| words.iter().any(|word| has_word_or_singular(it.near, word));
        let suggested = VOCABULARIES.iter().find(is_suggested).map(|it| it.role);
        let is_scenery = has_any(STRUCTURE_WORDS) || has_any(SIGN_WORDS);
        let near_miss = first.or(suggested).filter(|it| !is_scenery && *it != Role::Player);
        Self { hint, near_miss, ..Self::default() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_give_roles_and_buildings_keep_out_of_it() {
        use Role::*;
        let cases = [
            (
                Some(Goal),
                "goal, Goal.001, GOAL_2, GoalZone, Goal_Portal, LevelExit, finish line, EndGoal, LevelEnd, BP_Goal_Ring",
            ),
            (
                Some(Spawn),
                "Spawn, PlayerStart, info_player_start, SpawnPoint (1), player_spawn.001",
            ),
            (Some(Player), "Player, player.001, Player1, BP_Player"),
            (
                Some(Hazard),
                "Hazard.004, Lava_Floor, SpikeTrap, KillZone, hazard_saw, Hazard_Platform, Hazards, KillPlane, Lava_Moat, Water_Deadly, Acid",
            ),
            (
                Some(Checkpoint),
                "Checkpoint_A, CheckPoint02, checkpoint_required, RespawnPoint, BP_Checkpoint, CP_01",
            ),
            (Some(Pickup), "SM_Coin_01, HealthPickup, GoldCoin, Collectable_01"),
            (Some(Key), "Key_Gold, DoorKey, RedKeyCard"),
            (Some(Door), "LockedDoor, Door_Red, KeyDoor, SM_Gate_02"),
            (Some(Button), "Door_Button, Lever, PressurePlate, FloorSwitch"),
            (Some(JumpPad), "JumpPad, jump_pad_high, JumpPad_Trigger"),
            (Some(Teleporter), "Teleporter_A, Teleport_Exit, Portal_Blue"),
            (Some(MovingPlatform), "MovingPlatform, Platform_Moving, Mover"),
            (Some(Enemy), "Enemy_Patrol, Enemy_Goomba"),
            (Some(Trigger), "Trigger_Music, DoorTrigger"),
            (Some(Clip), "InvisibleWall, PlayerClip"),
            (
                None,
                "Goalie, GoalPlatform, EnemySpawn, StartRoom, SpawnPad, ExitSign, PlayerHouse, HazardSign, LavaBridge, Trapdoor",
            ),
            (
                None,
                "LavaRock, Lava_Cave, Death Valley, Hazard_Stripes, Gem_Statue, Coin Rush, FireExit_Sign, floor_lava_entry",
            ),
            (
                None,
                "DoorFrame, Wall_Door, KeyLight, Keyboard, WaterTower, IceCream, LiftShaft, Wall_End, DeadEnd",
            ),
        ];
        for (role, names) in cases {
            names
                .split(", ")
                .for_each(|name| assert_eq!(NameMeaning::of(name).role, role, "{name}"));
        }
    }

    #[test]
    fn a_doubtful_name_is_a_near_miss_and_scenery_is_not() {
        let near = |name| NameMeaning::of(name).near_miss;
        assert_eq!(
            [near("Flag"), near("Star"), near("LavaRock")],
            [Role::Goal, Role::Pickup, Role::Hazard].map(Some)
        );
        assert_eq!([near("FireExit_Sign"), near("floor_lava_entry"), near("Rock")], [None; 3]);
    }
}
