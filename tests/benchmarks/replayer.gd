extends SceneTree
## Loads the game's main scene for each run of a playtest, and gives it that run's actions.

## For each tick, the events to give. Null where a run begins.
var _ticks: Array = []
var _scene: PackedScene


func _initialize() -> void:
	# The game's scripts cannot name its autoloads any sooner.
	_scene = load(ProjectSettings.get_setting("application/run/main_scene"))
	for run: Dictionary in JSON.parse_string(FileAccess.get_file_as_string("res://runs.json")):
		_ticks.append(null)
		var first := _ticks.size()
		var held := {}
		for _tick in int(run.ticks) - 1:
			_ticks.append([])
		for input: Array in run.inputs:
			var is_down: bool = "action" in input[1]
			var action: String = input[1].action[0] if is_down else input[1].release_action
			if held.get(action, false) != is_down:
				held[action] = is_down
				_ticks[mini(first + int(input[0]), _ticks.size() - 1)].append(_event(action, is_down))
		for action: String in held:
			_ticks[-1].append(_event(action, false))


func _event(action: String, is_down: bool) -> InputEventAction:
	var event := InputEventAction.new()
	event.action = action
	event.pressed = is_down
	return event


func _process(_delta: float) -> bool:
	var events: Variant = _ticks[Engine.get_process_frames()]
	if events == null:
		change_scene_to_packed(_scene)
	else:
		for event: InputEvent in events:
			Input.parse_input_event(event)
	return false
