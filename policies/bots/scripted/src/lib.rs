//! A bot that gives the input that it is told to, when it is told to.

use playcrew_guest::policy::input::{self, Pad, Stick};
use playcrew_guest::policy::{Description, Persona, Policy, run, senses};
use playcrew_guest::{Entity, Value, export_policy};

const KEYS: &str =
    "t press hold release actions axes release_actions gamepad mouse click event data target";
/// Times are written in decimals and ticks are sixtieths, so neither is exact.
const TIME_TOLERANCE: f32 = 1e-4;

struct Scripted {
    /// Sorted with the latest first, so that the next one is popped.
    entries: Vec<Value>,
    pads: [Pad; 4],
    pointer: [f32; 2],
}

fn number(value: &Value, key: &str) -> Option<f32> {
    value.get(key).as_number().map(|number| number as f32)
}

fn texts<'a>(value: &'a Value, key: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    let list = value.get(key);
    if !matches!(list, Value::List(_) | Value::None)
        || list.items().iter().any(|item| item.as_text().is_none())
    {
        run::warn(&format!("`{key}` must be a list of names"));
    }
    list.items().iter().filter_map(Value::as_text)
}

fn entity(value: &Value) -> Option<Entity> {
    let name = value.as_text().map(String::from).or(value.as_number().map(|id| id.to_string()))?;
    senses::named(&name).or_else(|| {
        run::warn(&format!("there is no entity `{name}`"));
        None
    })
}

fn apply_action(action: &Value) {
    let name = [action, action.get("name"), action.get("action")]
        .into_iter()
        .find_map(Value::as_text)
        .unwrap_or_default();
    let (x, y) = (number(action, "x"), number(action, "y"));
    let x = x.unwrap_or(if y.is_some() { 0.0 } else { number(action, "value").unwrap_or(1.0) });
    input::set_action(name, x, y.unwrap_or(0.0), number(action, "ticks").unwrap_or(1.0) as u32);
}

impl Scripted {
    fn apply(&mut self, entry: &Value) {
        for (key, _) in
            entry.pairs().iter().filter(|(key, _)| !KEYS.split(' ').any(|known| known == key))
        {
            run::warn(&format!("`{key}` is not an argument of `sim_input`"));
        }
        texts(entry, "press").for_each(input::press_key);
        texts(entry, "hold").for_each(input::hold_key);
        texts(entry, "release").for_each(input::release_key);
        entry.get("actions").items().iter().chain(entry.get("axes").items()).for_each(apply_action);
        texts(entry, "release_actions").for_each(input::release_action);
        if !entry.get("gamepad").is_none() {
            self.gamepad(entry.get("gamepad"));
        }
        if !entry.get("mouse").is_none() {
            self.mouse(entry.get("mouse"));
        }
        if let Some(target) = entity(entry.get("click")) {
            input::click(target);
        }
        let (target, is_for_all) = (entity(entry.get("target")), entry.get("target").is_none());
        if let Some(name) = entry.get("event").as_text().filter(|_| is_for_all || target.is_some())
        {
            input::inject_event(name, entry.get("data"), target);
        }
    }

    fn gamepad(&mut self, given: &Value) {
        let Some(pad) = self.pads.get_mut(number(given, "index").unwrap_or(0.0) as usize) else {
            return run::warn("a gamepad's index is 0 to 3");
        };
        for (stick, value) in [
            (&mut pad.left_stick, given.get("leftStick")),
            (&mut pad.right_stick, given.get("rightStick")),
        ] {
            let part = |index, key| {
                value.items().get(index).unwrap_or(value.get(key)).as_number().unwrap_or(0.0) as f32
            };
            *stick =
                if value.is_none() { *stick } else { Stick { x: part(0, "x"), y: part(1, "y") } };
        }
        pad.connected = given.get("connected").as_bool().unwrap_or(true);
        pad.left_trigger = number(given, "leftTrigger").unwrap_or(pad.left_trigger);
        pad.right_trigger = number(given, "rightTrigger").unwrap_or(pad.right_trigger);
        if !given.get("buttons").is_none() {
            pad.buttons = texts(given, "buttons").map(String::from).collect();
        }
        input::set_gamepad(pad);
    }

    fn mouse(&mut self, given: &Value) {
        self.pointer = [
            number(given, "x").unwrap_or(self.pointer[0]),
            number(given, "y").unwrap_or(self.pointer[1]),
        ];
        input::place_mouse(self.pointer[0], self.pointer[1]);
        let [dx, dy, scroll] = ["dx", "dy", "scroll"].map(|key| number(given, key).unwrap_or(0.0));
        input::move_mouse(dx, dy, scroll);
        for (key, is_down) in [("press", true), ("hold", true), ("release", false)] {
            texts(given, key).for_each(|button| input::set_mouse_button(button, is_down));
        }
    }
}

fn due(entry: &Value) -> f32 {
    number(entry, "t").unwrap_or(0.0)
}

impl Policy for Scripted {
    fn describe() -> Description {
        let description =
            Description::new("scripted", "Gives the input of a script, each entry at its time.");
        description.option("script", Vec::new(), "`sim_input` arguments, each with `t` in seconds")
    }

    fn start(_persona: Persona, options: &Value) -> Self {
        let mut entries = options.get("script").items().to_vec();
        entries.sort_by(|a, b| due(a).total_cmp(&due(b)));
        entries.reverse();
        let rest = Stick { x: 0.0, y: 0.0 };
        let idle = |index| Pad {
            index,
            connected: true,
            left_stick: rest,
            right_stick: rest,
            left_trigger: 0.0,
            right_trigger: 0.0,
            buttons: Vec::new(),
        };
        Self { entries, pads: [0, 1, 2, 3].map(idle), pointer: [0.0; 2] }
    }

    fn decide(&mut self, time: f32) {
        while let Some(entry) = self.entries.pop_if(|entry| due(entry) <= time + TIME_TOLERANCE) {
            self.apply(&entry);
        }
        run::sleep_until(self.entries.last().map_or(f32::MAX, due) - TIME_TOLERANCE);
    }
}

export_policy!(Scripted);
