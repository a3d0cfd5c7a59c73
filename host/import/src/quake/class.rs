//! What each of Quake's classes is to a level.

use crate::naming::has_word;

#[derive(Clone, Copy, PartialEq)]
pub enum Class {
    /// Brushes that never move.
    World,
    /// Brushes that are only seen.
    Illusion,
    Door,
    SecretDoor,
    Button,
    Plat,
    Train,
    Trigger,
    Relay,
    Counter,
    Teleport,
    Push,
    Hurt,
    Exit,
    Start,
    /// A place that other entities refer to.
    Point,
    Key,
    Item,
    Monster,
    Light,
    /// It matters only in a fight.
    Combat,
    /// It changes nothing in a game for one player.
    Ignored,
    Unknown,
}

const NAMES: [(Class, &str); 19] = [
    (
        Class::World,
        "worldspawn func_group func_detail func_detail_wall func_detail_fence func_wall func_bossgate",
    ),
    (Class::Illusion, "func_illusionary func_detail_illusionary func_illusionary_visblocker"),
    (Class::Door, "func_door"),
    (Class::SecretDoor, "func_door_secret"),
    (Class::Button, "func_button"),
    (Class::Plat, "func_plat"),
    (Class::Train, "func_train"),
    (Class::Trigger, "trigger_once trigger_multiple trigger_secret trigger_onlyregistered"),
    (Class::Relay, "trigger_relay"),
    (Class::Counter, "trigger_counter"),
    (Class::Teleport, "trigger_teleport"),
    (Class::Push, "trigger_push"),
    (Class::Hurt, "trigger_hurt"),
    (Class::Exit, "trigger_changelevel"),
    (Class::Start, "info_player_start"),
    (Class::Point, "info_teleport_destination path_corner info_null info_notnull"),
    (Class::Key, "item_key1 item_key2"),
    (
        Class::Combat,
        "misc_explobox misc_explobox2 misc_fireball trap_shooter trap_spikeshooter trigger_monsterjump event_lightning",
    ),
    (
        Class::Ignored,
        "info_intermission info_player_start2 info_player_coop info_player_deathmatch air_bubbles trigger_setskill func_episodegate misc_noisemaker viewthing",
    ),
];
const PREFIXES: [(Class, &str); 5] = [
    (Class::Item, "item_"),
    (Class::Item, "weapon_"),
    (Class::Monster, "monster_"),
    (Class::Light, "light"),
    (Class::Ignored, "ambient_"),
];

impl Class {
    pub fn of(name: &str) -> Self {
        let named = NAMES.iter().find(|it| has_word(it.1, name));
        named
            .or_else(|| PREFIXES.iter().find(|it| name.starts_with(it.1)))
            .map_or(Self::Unknown, |it| it.0)
    }

    /// Whether it does something when another entity targets it.
    pub fn can_be_activated(self) -> bool {
        use Class::*;
        matches!(
            self,
            Door | SecretDoor
                | Button
                | Plat
                | Train
                | Trigger
                | Relay
                | Counter
                | Teleport
                | Monster
        )
    }
}
