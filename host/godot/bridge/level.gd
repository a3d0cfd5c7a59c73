extends RefCounted
## Starts the level afresh, and says what happens in it on each tick.

## The level has been loaded, by a reset or by the game itself.
signal loaded

const Actions := preload("actions.gd")
const Clock := preload("clock.gd")
const Edits := preload("edits.gd")
const Nodes := preload("nodes.gd")
const Pieces := preload("pieces.gd")
const Player := preload("player.gd")
const Variables := preload("variables.gd")
const MENU_TICKS := 30
const MAX_LOADING_TICKS := 600
const MAX_EVENTS := 32

var tree: SceneTree
var clock: Clock
var actions: Actions
var pieces := Pieces.new()
var root: Node
var player: PhysicsBody3D
var autoloads: Array[Node] = []
var settings := {}
var run_seed := 0
## The boxes that experiments have added.
var boxes: Array = []
## The nodes that have come since the level was loaded.
var spawned: Array[Node] = []
## The transform of each node that an override has edited, as a scene's file would have it.
var overridden := {}
## Any piece may have changed, so all are looked at on the next tick.
var is_edited := false
## What the last call of `observe` saw, besides poses.
var frame := {}
var _autoload_vars: Array[Dictionary] = []
var _file := ""
var _player_path := ""
var _scenes := {}
var _added: Array = []
var _events: Array = []
var _generators := 0
var _window: Window


func _init(scene_tree: SceneTree, own_clock: Clock, own_actions: Actions) -> void:
	tree = scene_tree
	_window = tree.root
	clock = own_clock
	actions = own_actions
	for node in tree.root.get_children():
		if node != clock:
			autoloads.append(node)
			_autoload_vars.append(Variables.save(node, {}))
			_listen_to(node)
	tree.node_added.connect(_on_added)
	tree.node_removed.connect(pieces.on_removed)
	pieces.picked_up.connect(func(id: int) -> void: _events.append({"picked_up": id}))


## Returns what went wrong, if anything did.
func start(new_settings: Dictionary, new_seed: int) -> String:
	settings = new_settings
	run_seed = new_seed
	await _unload()
	var file: String = settings.scene
	if not file:
		file = ProjectSettings.get_setting("application/run/main_scene", "")
	if file not in _scenes:
		_scenes[file] = load(file) if file and ResourceLoader.exists(file) else null
	if _scenes[file] is not PackedScene:
		return "no_scene"
	seed(run_seed)
	var scene := (_scenes[file] as PackedScene).instantiate()
	tree.root.add_child(scene)
	tree.current_scene = scene
	# A script may have called `randomize` as it began.
	seed(run_seed + 1)
	await clock.ticked
	for input: String in settings.menu:
		for is_down: bool in [true, false]:
			await clock.wait(MENU_TICKS)
			actions.give([[input, is_down]])
	for _tick in MAX_LOADING_TICKS:
		root = tree.current_scene
		player = Player.find(root, settings.player) if root else null
		if player != null:
			_file = root.scene_file_path
			_player_path = Nodes.path_of(player, root)
			player = null
			return ""
		await clock.ticked
	if root != null and root.find_children("*", "PhysicsBody2D", true, false):
		return "two_dimensional"
	return "no_player"


func _unload() -> void:
	player = null
	pieces.player = null
	actions.hold_only([])
	for tween in tree.get_processed_tweens():
		tween.kill()
	# A change of scene that is under way ends first.
	await clock.ticked
	for node in tree.root.get_children():
		if node != clock and node not in autoloads:
			node.free()
	tree.paused = false
	Engine.time_scale = 1.0
	# A physics space that has been used gives other results than a new one.
	tree.root.world_3d = World3D.new()
	await clock.align()
	for at in autoloads.size():
		Variables.restore(autoloads[at], _autoload_vars[at], [])
	_generators = 0
	_events.clear()


func edit(edits: Array) -> void:
	for it: Dictionary in edits if is_instance_valid(root) else []:
		Edits.apply(it, root)
		is_edited = true
		if it.kind == "box":
			boxes.append(it)


## Puts in `frame` what has changed since the last call.
func observe() -> void:
	frame.clear()
	if not is_instance_valid(player) or not player.is_inside_tree():
		_find_player()
	if player != null:
		if _added:
			pieces.add(_added, frame)
			_added.clear()
		pieces.look(frame, is_edited)
	elif tree.current_scene != null and tree.current_scene.scene_file_path != _file:
		frame.other_scene = tree.current_scene.scene_file_path
	is_edited = false
	if _events:
		frame.events = _events
		_events = []
	if tree.paused:
		frame.paused = true


## The poses that go with `frame`.
func poses() -> PackedByteArray:
	if player == null:
		return PackedByteArray()
	return Player.poses(player, _window.get_camera_3d()) + pieces.moved


## A game may respawn its player by making a new one, or by loading the level again.
func _find_player() -> void:
	player = null
	var scene := tree.current_scene
	if scene == null or scene.scene_file_path != _file:
		return
	player = Nodes.at(_player_path, scene) as PhysicsBody3D
	if player == null:
		player = Player.find(scene, settings.player) if settings.player else null
	if player == null:
		return
	frame.body = Player.describe(player, scene)
	pieces.player = player
	pieces.mask = player.collision_mask
	if not is_instance_valid(pieces.root) or pieces.root != scene:
		root = scene
		pieces.clear(root, settings)
		boxes = []
		spawned.clear()
		_added = Nodes.under(root)
		frame.is_whole = true
		loaded.emit()


func _on_added(node: Node) -> void:
	if node.get_parent() == tree.root and node.scene_file_path:
		for it: Dictionary in settings.get("overrides", []):
			if node.scene_file_path == settings.level:
				var edited := Edits.apply(it, node)
				if edited is Node3D:
					overridden[Nodes.path_of(edited, node)] = var_to_str(edited.transform)
	if node.get_script() != null:
		_listen_to(node)
		for name in Nodes.variables(node):
			if node.get(name) is RandomNumberGenerator:
				_generators += 1
				(node.get(name) as RandomNumberGenerator).seed = hash([run_seed, _generators])
	_added.append(node)
	spawned.append(node)


func _listen_to(node: Node) -> void:
	var script: Script = node.get_script()
	for it in script.get_script_signal_list() if script else []:
		var listener := _on_signal.bind(node, it.name)
		listener = listener.unbind(it.args.size()) if it.args else listener
		if not node.is_connected(it.name, listener):
			node.connect(it.name, listener)


func _on_signal(node: Node, name: String) -> void:
	if _events.size() < MAX_EVENTS and is_instance_valid(player):
		var is_about_player := node == player or player.is_ancestor_of(node) or node is not Node3D
		var sender := "" if is_about_player or node == root else String(node.name)
		_events.append({"signal": {"name": name, "sender": sender}})


func scripted_nodes() -> Array[Node]:
	var nodes := autoloads + (Nodes.under(root) if is_instance_valid(root) else [] as Array[Node])
	return nodes.filter(func(it: Node) -> bool: return it.get_script() != null)


func describe() -> Dictionary:
	var sources := {}
	var signals := {}
	for node in scripted_nodes():
		var script: Script = node.get_script()
		for it in script.get_script_signal_list():
			signals[it.name] = true
		while script != null:
			sources[script.source_code] = true
			script = script.get_base_script()
	var paths := []
	for node in root.find_children("*", "Node3D"):
		if node.owner == root:
			paths.append(Nodes.path_of(node, root))
	return {
		"scene": _file,
		"inputs": Actions.read_by("\n".join(sources.keys())),
		"signals": signals.keys(),
		"nodes": paths,
		"node_count": tree.get_node_count(),
		"physics_rate": Engine.physics_ticks_per_second,
	}


## The flags, counts and words that scripts keep, by the path of their node.
func vars() -> Dictionary:
	var all := {}
	for node in scripted_nodes():
		var own := {}
		for name in Nodes.variables(node):
			if typeof(node.get(name)) in [TYPE_BOOL, TYPE_INT, TYPE_STRING, TYPE_STRING_NAME]:
				own[name] = node.get(name)
		if own:
			all[Nodes.path_of(node, root if is_instance_valid(root) else null)] = own
	return all
