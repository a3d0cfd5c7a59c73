extends SceneTree
## Plays the game as Playcrew asks, one frame for each tick. docs/bridge.md has the protocol.

const Actions := preload("actions.gd")
const Clock := preload("clock.gd")
const Level := preload("level.gd")
const States := preload("states.gd")
const PROTOCOL := 1

var _peer := StreamPeerTCP.new()
var _clock := Clock.new()
var _watchdog := Thread.new()
var _actions := Actions.new()
var _level: Level
var _states: States
## Null before Godot 4.5, which has no Logger.
var _errors: RefCounted


func _initialize() -> void:
	_watchdog.start(_end_with_playcrew)
	if ClassDB.class_exists("Logger"):
		_errors = (load("res://playcrew_bridge/errors.gd") as GDScript).new()
		OS.call("add_logger", _errors)
	root.add_child(_clock)
	_serve()


## What Godot prints after this, as it shuts down, says nothing of the game.
func _finalize() -> void:
	print("playcrew: quitting")


## Playcrew holds standard input open for as long as it lives. This works in a game that hangs too.
func _end_with_playcrew() -> void:
	OS.read_string_from_stdin()
	OS.kill(OS.get_process_id())


func _serve() -> void:
	await _clock.ticked
	_level = Level.new(self, _clock, _actions)
	_states = States.new(_level)
	_peer.connect_to_host("127.0.0.1", int(OS.get_environment("PLAYCREW_PORT")))
	while _peer.get_status() == StreamPeerTCP.STATUS_CONNECTING:
		_peer.poll()
	_peer.set_no_delay(true)
	_peer.put_utf8_string(OS.get_environment("PLAYCREW_TOKEN"))
	_send({"protocol": PROTOCOL, "reports_errors": _errors != null})
	while _peer.get_status() == StreamPeerTCP.STATUS_CONNECTED:
		var text := _peer.get_utf8_string()
		if text:
			_send(await _answer(JSON.parse_string(text)))
		else:
			await _clock.ticked
			_send(_with_news(_level.observe()))
	OS.kill(OS.get_process_id())


## It makes one write, so that Playcrew is woken once.
func _send(reply: Dictionary) -> void:
	var poses: PackedByteArray = reply.get(&"poses", PackedByteArray())
	reply.erase(&"poses")
	var text := JSON.stringify(reply, "", false).to_utf8_buffer() if reply else PackedByteArray()
	_peer.put_data(PackedInt32Array([text.size(), poses.size()]).to_byte_array() + text + poses)


func _answer(request: Dictionary) -> Dictionary:
	var reply := {}
	match request.op:
		"step":
			reply = await _step(request.steps)
		"reset":
			var problem: String = await _level.start(request.settings, int(request.seed))
			reply = {"error": problem} if problem else _level.observe()
		"save":
			return {"state": _states.save(), "faithful": _states.is_faithful()}
		"restore":
			reply = {"restored": await _states.restore(request.settings, request.state)}
		"describe":
			return {"description": _level.describe()}
		"vars":
			return {"vars": _level.vars()}
		"transform":
			return {"transform": _level.overridden.get(request.node)}
	return _with_news(reply)


func _with_news(reply: Dictionary) -> Dictionary:
	if _level.pieces.new_shapes:
		reply.shapes = _level.pieces.new_shapes
		_level.pieces.new_shapes = {}
	if _errors != null and _errors.get(&"errors"):
		reply.errors = _errors.call(&"take")
	return reply


## Returns what the last tick changed.
func _step(steps: Array) -> Dictionary:
	var frame := {}
	for step: Dictionary in steps:
		_level.edit(step.get("edits", []))
		_actions.give(step.get("inputs", []))
		if step.has("mouse"):
			Actions.move_mouse(Vector2(step.mouse[0], step.mouse[1]))
		if step.has("seed"):
			seed(int(step.seed))
		for _tick in int(step.ticks):
			await _clock.ticked
			frame = _level.observe()
	return frame
