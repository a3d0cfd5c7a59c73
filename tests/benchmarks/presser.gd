extends SceneTree
## Runs the game's main scene, and holds each action on the command line for a while, at random.

const TICKS_PER_CHANGE := 20

var _actions := OS.get_cmdline_user_args()
var _random := RandomNumberGenerator.new()


func _initialize() -> void:
	_random.seed = 1
	change_scene_to_file(ProjectSettings.get_setting("application/run/main_scene"))


func _process(_delta: float) -> bool:
	if Engine.get_process_frames() % TICKS_PER_CHANGE == 0:
		for action in _actions:
			var event := InputEventAction.new()
			event.action = action
			event.pressed = _random.randf() < 0.5
			Input.parse_input_event(event)
	return false
