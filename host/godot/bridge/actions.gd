extends RefCounted
## The game's input actions and keys.

## A key is named by this prefix and its name, to tell it from an action.
const KEY := "key:"

var held := {}


## Each input is a name and whether it is down.
func give(inputs: Array) -> void:
	for input: Array in inputs:
		var name: String = input[0]
		if input[1]:
			held[name] = true
		else:
			held.erase(name)
		Input.parse_input_event(_event(name, input[1]))


static func move_mouse(by: Vector2) -> void:
	var motion := InputEventMouseMotion.new()
	motion.relative = by
	motion.screen_relative = by
	Input.parse_input_event(motion)


func hold_only(names: Array) -> void:
	for name: String in held.keys():
		if name not in names:
			give([[name, false]])
	for name: String in names:
		if name not in held:
			give([[name, true]])


func _event(name: String, is_down: bool) -> InputEvent:
	if name.begins_with(KEY):
		var key := InputEventKey.new()
		key.keycode = OS.find_keycode_from_string(name.trim_prefix(KEY))
		key.physical_keycode = key.keycode
		key.pressed = is_down
		return key
	var action := InputEventAction.new()
	action.action = name
	action.pressed = is_down
	return action


## The project's own actions, and the built-in actions and the keys that this code names.
static func read_by(source: String) -> Array:
	var keys := {}
	for action in InputMap.get_actions():
		var is_read := not action.begins_with("ui_") or source.contains('"%s"' % action)
		if is_read and InputMap.action_get_events(action):
			keys[action] = _key_of(action)
	for found in RegEx.create_from_string("\\bKEY_([A-Z0-9]+)\\b").search_all(source):
		if OS.find_keycode_from_string(found.get_string(1)) != KEY_NONE:
			keys[KEY + found.get_string(1).to_lower()] = ""
	return keys.keys().map(func(it: String) -> Dictionary: return {"name": it, "key": keys[it]})


static func _key_of(action: StringName) -> String:
	for event in InputMap.action_get_events(action):
		if event is InputEventKey:
			return OS.get_keycode_string(maxi(event.keycode, event.physical_keycode)).to_lower()
	return ""
