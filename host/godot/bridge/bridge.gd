extends SceneTree
## Plays the game as Playcrew asks, one frame for each tick. docs/bridge.md has the protocol.

const Actions := preload("actions.gd")
const Clock := preload("clock.gd")
const Level := preload("level.gd")
const States := preload("states.gd")
const PROTOCOL := 1
const MAX_KNOWN_REQUESTS := 4096

var _peer := StreamPeerTCP.new()
var _clock := Clock.new()
var _watchdog := Thread.new()
var _actions := Actions.new()
var _level: Level
var _states: States
## Null before Godot 4.5, which has no Logger.
var _errors: RefCounted
var _logged: Array[Dictionary] = []
## The steps that are still to begin, the next one last.
var _steps := []
var _ticks_left := 0
## The inputs of each request so far that only gives some and plays a tick. Parsing one is slow.
var _known_requests: Dictionary[String, Array] = {}


func _initialize() -> void:
	_watchdog.start(_end_with_playcrew)
	if ClassDB.class_exists("Logger"):
		_errors = (load("res://playcrew_bridge/errors.gd") as GDScript).new(_logged)
		OS.call("add_logger", _errors)
	root.add_child(_clock)
	_connect()


## What Godot prints after this, as it shuts down, says nothing of the game.
func _finalize() -> void:
	print("playcrew: quitting")


## Playcrew holds standard input open for as long as it lives. This works in a game that hangs too.
func _end_with_playcrew() -> void:
	OS.read_string_from_stdin()
	OS.kill(OS.get_process_id())


func _connect() -> void:
	await _clock.ticked
	_level = Level.new(self, _clock, _actions)
	_states = States.new(_level)
	_peer.connect_to_host("127.0.0.1", int(OS.get_environment("PLAYCREW_PORT")))
	while _peer.get_status() == StreamPeerTCP.STATUS_CONNECTING:
		_peer.poll()
	_peer.set_no_delay(true)
	_peer.put_utf8_string(OS.get_environment("PLAYCREW_TOKEN"))
	_send({"protocol": PROTOCOL, "reports_errors": _errors != null})
	# Ticks are not awaited, since a coroutine costs as much as a small game's own scripts.
	_clock.ticked.connect(_on_tick)
	_serve()


## Answers requests until one has ticks to play.
func _serve() -> void:
	while _ticks_left == 0:
		var text := _peer.get_utf8_string()
		if text.is_empty():
			_ticks_left = 1
			if _peer.get_status() != StreamPeerTCP.STATUS_CONNECTED:
				OS.kill(OS.get_process_id())
		elif text in _known_requests:
			_ticks_left = 1
			_actions.give(_known_requests[text])
		else:
			await _answer(text)


func _on_tick() -> void:
	if _ticks_left == 0:
		return
	_ticks_left -= 1
	_level.observe()
	if _ticks_left == 0 and _steps:
		_begin_step()
	elif _ticks_left == 0:
		_send_with_news(_level.frame, _level.poses())
		_serve()


func _answer(text: String) -> void:
	var request: Dictionary = JSON.parse_string(text)
	match request.op:
		"step":
			_steps = request.steps
			var is_short: bool = _steps.size() == 1 and _steps[0].size() == 2 and _steps[0].ticks == 1
			if is_short and "inputs" in _steps[0] and _known_requests.size() < MAX_KNOWN_REQUESTS:
				_known_requests[text] = _steps[0].inputs
			_steps.reverse()
			_begin_step()
		"reset":
			var problem: String = await _level.start(request.settings, int(request.seed))
			if problem:
				_send_with_news({"error": problem}, PackedByteArray())
			else:
				_level.observe()
				_send_with_news(_level.frame, _level.poses())
		"save":
			_send({"state": _states.save(), "faithful": _states.is_faithful()})
		"restore":
			var is_restored: bool = await _states.restore(request.settings, request.state)
			_send_with_news({"restored": is_restored}, PackedByteArray())
		"describe":
			_send({"description": _level.describe()})
		"vars":
			_send({"vars": _level.vars()})
		"transform":
			_send({"transform": _level.overridden.get(request.node)})


func _begin_step() -> void:
	var step: Dictionary = _steps.pop_back()
	_level.edit(step.get("edits", []))
	_actions.give(step.get("inputs", []))
	if step.has("mouse"):
		Actions.move_mouse(Vector2(step.mouse[0], step.mouse[1]))
	if step.has("seed"):
		seed(int(step.seed))
	_ticks_left = int(step.ticks)


func _send_with_news(reply: Dictionary, poses: PackedByteArray) -> void:
	if _level.pieces.new_shapes:
		reply.shapes = _level.pieces.new_shapes
		_level.pieces.new_shapes = {}
	if _logged:
		reply.errors = _errors.call(&"take")
	if reply:
		_send(reply, poses)
	else:
		_peer.put_data(PackedInt32Array([0, poses.size()]).to_byte_array() + poses)


## It makes one write, so that Playcrew is woken once.
func _send(reply: Dictionary, poses := PackedByteArray()) -> void:
	var text := JSON.stringify(reply, "", false).to_utf8_buffer()
	_peer.put_data(PackedInt32Array([text.size(), poses.size()]).to_byte_array() + text + poses)
