//! Everything that compiled code asks the runtime to do, by number.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// An operator, a statement, or a part of one.
    Syntax,
    /// A bare name, such as `dt`.
    Name,
    Function,
    /// Its receiver is the first argument, and is not counted in its arity.
    Method,
    /// A method that changes its receiver. `Receiver` then gives the changed one.
    Mutator,
}

macro_rules! builtins {
    ($($form:ident { $($case:ident $name:literal $($least:literal $most:literal)?),+ $(,)? })+) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Builtin { $($($case),+),+ }

        impl Builtin {
            pub const ALL: &[Self] = &[$($(Self::$case),+),+];

            /// As a script's author knows it.
            pub fn name(self) -> &'static str {
                match self { $($(Self::$case => $name),+),+ }
            }

            pub fn form(self) -> Form {
                match self { $($(Self::$case)|+ => Form::$form),+ }
            }

            /// The fewest and the most arguments, where the author gives them.
            pub fn arity(self) -> Option<(usize, usize)> {
                match self { $($($(Self::$case => Some(($least, $most)),)?)+)+ _ => None }
            }
        }
    };
}

builtins! {
    Syntax {
        Add "+", Subtract "-", Multiply "*", Divide "/", Remainder "%", Negate "-",
        Less "<", AtMost "<=", Greater ">", AtLeast ">=", Equal "==", In "in",
        MakeList "[]", MakeMap "{}", MakeText "text",
        Index "[]", SetIndex "[]", Member ".", SetMember ".", Field ".", SetField ".",
        Receiver "method", Bound "for", Stride "step", Size "for", KeyAt "for", ItemAt "for",
        ElementAt "for", Payload "data", Every "every", After "after",
        WaitSeconds "wait", WaitFrames "wait", Stop "stop", GoTo "go to",
        MoveBy "move", MoveToward "move", Rotate "rotate", Look "look", Emit "emit",
        Destroy "destroy", Log "log", Absent "call",
        Unmet "expect", Press "press", Hold "hold", Release "release", Click "click",
    }
    Name {
        Own "self", Other "other", Dt "dt", Time "time", Frame "frame", State "state",
        StateTime "state_time", ContactPoint "contact_point", ContactNormal "contact_normal",
        Impact "impact", HitPoint "hit_point", HitNormal "hit_normal", HitDistance "hit_distance",
    }
    Function {
        Sin "sin" 1 1, Cos "cos" 1 1, Tan "tan" 1 1, Asin "asin" 1 1, Acos "acos" 1 1,
        Atan "atan" 1 1, Atan2 "atan2" 2 2, Abs "abs" 1 1, Floor "floor" 1 1, Ceil "ceil" 1 1,
        Exp "exp" 1 1, Ln "ln" 1 1, Sqrt "sqrt" 1 1, Pow "pow" 2 2, Sign "sign" 1 1,
        Deg "deg" 1 1, Rad "rad" 1 1, Round "round" 1 2, Min "min" 1 240, Max "max" 1 240,
        Clamp "clamp" 3 3, Lerp "lerp" 3 3, InverseLerp "inverse_lerp" 3 3,
        Smoothstep "smoothstep" 3 3, Approach "approach" 3 3, Noise "noise" 1 2,

        Vector "vec" 3 3, Cross "cross" 2 2, Normalize "normalize" 1 1, Direction "direction" 2 2,
        Length "length" 1 1, Dot "dot" 2 2, Distance "distance" 2 2, Color "color" 3 4,
        Hsv "hsv" 3 3,

        Random "random" 0 2, RandomInt "random_int" 2 2, Chance "chance" 1 1, Pick "pick" 1 1,
        Shuffle "shuffle" 1 1,

        Str "str" 1 1, TypeOf "type_of" 1 1, Num "num" 1 1, GameVar "game_var" 1 2,

        Forward "forward" 1 1, Right "right" 1 1, Up "up" 1 1, WorldPosition "world_position" 1 1,
        Find "find" 1 1, FindAll "find_all" 1 1, Count "count" 1 1, Nearest "nearest" 1 2,
        Exists "exists" 1 1, Tagged "tagged" 2 2, AddTag "add_tag" 2 2, RemoveTag "remove_tag" 2 2,
        Children "children" 1 1, HasComponent "has" 2 2, SetParent "set_parent" 2 3,
        Spawn "spawn" 1 3, Teleport "teleport" 1 2,

        Key "key" 1 1, KeyPressed "key_pressed" 1 1, Action "action" 1 1, Pressed "pressed" 1 1,
        Released "released" 1 1, Axis "axis" 1 1,

        Velocity "velocity" 1 1, Raycast "raycast" 2 3, OverlapSphere "overlap_sphere" 2 3,
        Walk "walk" 2 2, Jump "jump" 1 2, Grounded "grounded" 1 1,
    }
    Method {
        Upper "upper" 0 0, Lower "lower" 0 0, Trim "trim" 0 0, StartsWith "starts_with" 1 1,
        EndsWith "ends_with" 1 1, Replace "replace" 2 2, Split "split" 0 1,
        Contains "contains" 1 1, IsEmpty "is_empty" 0 0, IndexOf "index_of" 1 1,
        Slice "slice" 1 2, Sorted "sorted" 0 0, First "first" 0 0, Last "last" 0 0, Sum "sum" 0 0,
        Join "join" 0 1, Keys "keys" 0 0, Values "values" 0 0, HasKey "has" 1 1, Get "get" 1 2,
    }
    Mutator {
        Push "push" 1 1, Insert "insert" 2 2, Reverse "reverse" 0 0, Pop "pop" 0 0,
        RemoveAt "remove_at" 1 1, Sort "sort" 0 0, Remove "remove" 1 1, Clear "clear" 0 0,
        Set "set" 2 2,
    }
}

/// What a function of a subsystem that we lack gives back.
#[derive(Clone, Copy, Debug)]
pub enum Neutral {
    None,
    False,
    Zero,
    Text,
    Vector,
    List,
    Map,
    FirstArgument,
}

/// Those functions, as `name/fewest-most`. A call warns once and does nothing.
pub const ABSENT: &[(Neutral, &str)] = &[
    (
        Neutral::None,
        "play/1 stop_sound/1 play_sound/1-2 music/1-2 set_volume/2 burst/1-2 play_animation/2-4 \
         play_sequence/1-2 set_param/3 trigger/2 foot_ik/2-3 hand_ik/3-4 look_at/2-3 \
         turn_in_place/2 start_dialogue/1-2 dialogue_advance/0 dialogue_choose/1 dialogue_var/1-2 \
         set_locale/1 play_anim/2-3 set_tile/3-4 move2d/2 push2d/2 impulse2d/2 torque2d/2 \
         set_velocity2d/2 raycast2d/2-3 overlap2d/2-3 point2d/1-2 save_game/1-2 change_scene/1-2 \
         unload_scene/1 probe_bake/0-1 vehicle_drive/3-5 vehicle_shift/2 vehicle_wheel/2 \
         cursor_lock/1 quit_game/0",
    ),
    (
        Neutral::False,
        "jump2d/1-2 grounded2d/1 drop_through2d/1 load_game/1 has_save/1 delete_save/1",
    ),
    (
        Neutral::Zero,
        "water_height/1-2 tile_at/2-3 loading_progress/0 layer_mask/1-240 vehicle_speed/1",
    ),
    (Neutral::Text, "anim_state/1 locale/0 current_scene/0 load_additive/1-2"),
    (Neutral::Vector, "velocity2d/1"),
    (Neutral::List, "locales/0 list_saves/0"),
    (Neutral::Map, "vehicle_state/1"),
    (Neutral::FirstArgument, "tr/1-2"),
];
