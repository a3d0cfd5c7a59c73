extends RefCounted
## Saves the running level, and puts it back. The result is close, and not exact.

const Edits := preload("edits.gd")
const Level := preload("level.gd")
const NodeState := preload("node_state.gd")
const Nodes := preload("nodes.gd")
const Piece := preload("piece.gd")
## The physics needs this many steps to find what touches what after a restore.
const SETTLING_STEPS := 2

var _level: Level
## Every node that the level was loaded with, and its index in that list.
var _nodes: Array = []
var _indexes := {}
var _kept: Array[NodeState] = []
var _gone := {}
var _tweens: Array[Tween] = []


func _init(level: Level) -> void:
	_level = level
	level.loaded.connect(_on_loaded)
	level.tree.node_removed.connect(_on_removed)


## False if the level now has something that bears on play, and that a restore cannot make again.
## Most tweens are only for looks, so one counts if it loops or may be what moves a solid.
func is_faithful() -> bool:
	var matters := func(it: Tween) -> bool:
		var is_new := it.is_running() and it not in _tweens
		return is_new and (it.get_loops_left() < 0 or _level.pieces.has_moving_solids)
	var has_new_tweens := _level.tree.get_processed_tweens().any(matters)
	return not has_new_tweens and not _spawned().any(Piece.has_a_shape)


## Null while there is no player.
func save() -> Variant:
	if not _is_there(_level.player):
		return null
	var gone := _gone.duplicate()
	var nodes := []
	for it in _kept:
		if _is_there(it.node) and it.node.is_queued_for_deletion():
			gone[_indexes[it.node]] = true
		nodes.append(it.save(_indexes) if _is_there(it.node) else {})
	var tweens := []
	for tween in _tweens:
		tweens.append(tween.get_total_elapsed_time() if tween.is_valid() else -1.0)
	var state := {
		"level": [_level.run_seed, _nodes.size(), _level.boxes],
		"nodes": nodes,
		"gone": gone,
		"tweens": tweens,
		"taken": _level.pieces.taken,
		"held": _level.actions.held.keys(),
		"paused": _level.tree.paused,
	}
	return Marshalls.variant_to_base64(state)


## Returns false if the level does not load with the nodes that the state has.
func restore(settings: Dictionary, text: String) -> bool:
	var state: Dictionary = Marshalls.base64_to_variant(text)
	if _needs_loading(settings, state):
		if await _level.start(settings, state.level[0]):
			return false
		_level.observe()
		_level.edit(state.level[2])
		if _nodes.size() != state.level[1] or _tweens.size() != state.tweens.size():
			return false
	for node in _spawned():
		node.queue_free()
	for index: int in state.gone:
		if _is_there(_nodes[index]):
			(_nodes[index] as Node).queue_free()
	_level.tree.paused = false
	_level.actions.hold_only(state.held)
	_apply(state, true)
	var settled := Engine.get_physics_frames() + SETTLING_STEPS
	while Engine.get_physics_frames() < settled:
		await _level.clock.ticked
	_apply(state, false)
	_level.tree.paused = state.paused
	_level.pieces.taken = state.taken
	_level.is_edited = true
	_level.observe()
	return is_instance_valid(_level.player)


func _needs_loading(settings: Dictionary, state: Dictionary) -> bool:
	if not is_instance_valid(_level.player) or not _level.player.is_inside_tree():
		return true
	if settings != _level.settings or state.level != [_level.run_seed, _nodes.size(), _level.boxes]:
		return true
	for at in _tweens.size():
		if state.tweens[at] >= 0.0 and not _tweens[at].is_valid():
			return true
	return not (state.gone as Dictionary).has_all(_gone.keys())


func _apply(state: Dictionary, is_still: bool) -> void:
	for tween in _level.tree.get_processed_tweens():
		var at := _tweens.find(tween)
		if at < 0 or state.tweens[at] < 0.0:
			tween.kill()
		elif is_still:
			tween.stop()
			tween.play()
			tween.custom_step(state.tweens[at])
			tween.pause()
		else:
			tween.play()
	for at in _kept.size():
		if state.nodes[at] and _is_there(_kept[at].node):
			_kept[at].restore(state.nodes[at], _nodes, is_still)


func _spawned() -> Array[Node]:
	var alive: Array[Node] = []
	for at in _level.spawned.size():
		if _is_there(_level.spawned[at]) and not _level.spawned[at].has_meta(Edits.ADDED):
			alive.append(_level.spawned[at])
	_level.spawned = alive
	return alive.duplicate()


func _is_there(node: Variant) -> bool:
	return is_instance_valid(node) and (node as Node).is_inside_tree()


func _on_loaded() -> void:
	_nodes = _level.autoloads + Nodes.under(_level.root)
	_indexes.clear()
	_gone.clear()
	var kept := {}
	for node: Node in _nodes:
		_indexes[node] = _indexes.size()
		var above := node if NodeState.bears_on_play(node) else null
		while above in _indexes and above not in kept:
			kept[above] = true
			above = above.get_parent()
	_kept.clear()
	for node: Node in _nodes:
		if node in kept:
			_kept.append(NodeState.new(node))
	_tweens = _level.tree.get_processed_tweens().filter(func(it: Tween) -> bool: return it.is_valid())


func _on_removed(node: Node) -> void:
	if node in _indexes:
		_gone[_indexes[node]] = true
