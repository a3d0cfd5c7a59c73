extends RefCounted
## Keeps track of the level's pieces, and says which have changed.

signal picked_up(id: int)

const Nodes := preload("nodes.gd")
const Piece := preload("piece.gd")
const Poses := preload("poses.gd")
const Shapes := preload("shapes.gd")
const FIRST_ID := 16
const MAX_ID := 0x3FFFFFFF
## The pieces that are not watched are looked at this seldom, and at most this many each time.
const TICKS_PER_LOOK := 8
const MAX_LOOKS := 256
## A pickup that goes within this many metres of the player was taken.
const PICKUP_DISTANCE := 2.5

var root: Node
var player: Node3D
var by_id: Dictionary[int, Piece] = {}
## The ids of the pickups' pieces that have been taken.
var taken := {}
var mask := 1
## A solid or a hazard moved on the last tick.
var has_moving_solids := false
## The shapes that are still to be sent, by their hash.
var new_shapes := {}
## The poses of the pieces that moved on the last tick.
var moved := PackedByteArray()
var _settings := {}
var _by_node: Dictionary[Node, Piece] = {}
var _solid_counts := {}
var _all: Array[Piece] = []
var _watched: Array[Piece] = []
## The pieces to look at on the next tick, though they may not be watched.
var _due: Array[Piece] = []
var _ticks_to_look := 0
var _next := 0
var _sent_shapes := {}


func clear(level: Node, settings: Dictionary) -> void:
	root = level
	_settings = settings
	for it: Variant in [by_id, taken, _by_node, _solid_counts, _all, _watched, _due]:
		it.clear()
	_next = 0
	_ticks_to_look = TICKS_PER_LOOK


## Takes in new nodes, and adds their pieces to a frame.
func add(nodes: Array, frame: Dictionary) -> void:
	var pieces: Array[Piece] = []
	for node: Variant in nodes:
		if is_instance_valid(node) and node is Node3D and node.is_inside_tree():
			if node not in _by_node and node != player and not player.is_ancestor_of(node):
				pieces.append_array(_pieces_of(node))
	_choose_pickups(pieces)
	for piece in pieces:
		var key := hash([piece.shape.keys(), piece.shape.values()])
		if key not in _sent_shapes:
			_sent_shapes[key] = true
			new_shapes[key] = Shapes.to_json(piece.shape)
		(frame.get_or_add("added", []) as Array).append(_describe(piece, key))


## Adds to a frame the pieces that have come on or gone off, and fills `moved`.
func look(frame: Dictionary, looks_at_all: bool) -> void:
	moved.clear()
	has_moving_solids = false
	_ticks_to_look -= 1
	if _ticks_to_look <= 0 or looks_at_all:
		_ticks_to_look = TICKS_PER_LOOK
		_look_at_unwatched(frame, looks_at_all)
	for piece in _watched:
		if looks_at_all or not piece.is_as_reported(mask):
			_report(piece, frame)
	if _due:
		for piece in _due:
			_report(piece, frame)
		_due.clear()


func _look_at_unwatched(frame: Dictionary, looks_at_all: bool) -> void:
	for _look in _all.size() if looks_at_all else mini(_all.size(), MAX_LOOKS):
		_next = (_next + 1) % _all.size()
		var piece := _all[_next]
		if piece.is_watched or not looks_at_all and piece.is_as_reported(mask):
			continue
		if _report(piece, frame) and not piece.is_loose:
			_watch(piece)


## Returns whether the piece has changed.
func _report(piece: Piece, frame: Dictionary) -> bool:
	var has_switched := _is_on(piece) != piece.is_on
	if has_switched:
		piece.is_on = not piece.is_on
		(frame.get_or_add("switched", []) as Array).append([piece.id, piece.is_on])
	if not piece.is_on or not piece.has_moved():
		return has_switched
	piece.reported = piece.node.global_transform
	has_moving_solids = has_moving_solids or not piece.is_loose
	moved.append_array(Poses.of(piece.id, piece.reported))
	return true


func _watch(piece: Piece) -> void:
	if not piece.is_watched:
		piece.is_watched = true
		_watched.append(piece)


func on_removed(node: Node) -> void:
	var piece: Piece = _by_node.get(node)
	if piece == null:
		return
	_due.append(piece)
	var is_playing := is_instance_valid(player) and player.is_inside_tree()
	if is_playing and is_instance_valid(piece.pickup) and piece.pickup.is_queued_for_deletion():
		if player.global_position.distance_to(piece.reported.origin) < PICKUP_DISTANCE:
			_take(piece)


func _is_on(piece: Piece) -> bool:
	return piece.is_enabled(mask) and piece.id not in taken


func _pieces_of(node: Node3D) -> Array[Piece]:
	var pieces: Array[Piece] = []
	var goal := Nodes.matching_above(node, _settings.goals, root)
	if Piece.has_a_shape(node):
		pieces.append(Piece.new(node, false))
	if goal == node and not Nodes.under(node).any(func(it: Node) -> bool: return it is Area3D):
		pieces.append(Piece.new(node, true))
	pieces = pieces.filter(func(it: Piece) -> bool: return not it.shape.is_empty())
	for piece in pieces:
		piece.id = hash([Nodes.path_of(node, root), piece.is_marker]) % MAX_ID + FIRST_ID
		while piece.id in by_id and is_instance_valid(by_id[piece.id].node):
			piece.id += 1
		if piece.id in by_id:
			_all.erase(by_id[piece.id])
			_watched.erase(by_id[piece.id])
		by_id[piece.id] = piece
		_by_node[node] = piece
		_all.append(piece)
		_tag(piece, goal != null)
		var above: Node = node
		while piece.kind() != "trigger" and above != null and above != root:
			_solid_counts[above] = _solid_counts.get(above, 0) + 1
			above = above.get_parent()
	return pieces


func _tag(piece: Piece, is_a_goal: bool) -> void:
	var is_a_trigger := piece.kind() == "trigger"
	if is_a_goal and is_a_trigger:
		piece.tags.append("goal")
	for role: String in ["hazard", "checkpoint", "portal", "pickup"]:
		var named := Nodes.matching_above(piece.node, _settings[role + "s"], root)
		if named == null or piece.is_marker:
			continue
		# Of something that has both, the area acts and the solid only holds it up.
		if is_a_trigger or named.find_children("*", "Area3D", true, false).is_empty():
			piece.tags.append(role)
			piece.pickup = named if role == "pickup" else null
	piece.is_loose = is_a_trigger and "hazard" not in piece.tags
	if "hazard" in piece.tags or piece.kind() in ["kinematic", "dynamic"]:
		_watch(piece)


## A pickup may have several shapes, such as a wide one that draws it in. One stands for it.
func _choose_pickups(pieces: Array[Piece]) -> void:
	var by_pickup := {}
	for piece in pieces:
		if piece.pickup != null:
			(by_pickup.get_or_add(piece.pickup, []) as Array).append(piece)
	for group: Array in by_pickup.values():
		for piece: Piece in group.filter(_is_spare.bind(group)):
			piece.tags.erase("pickup")
			piece.pickup = null
	for piece in pieces:
		if piece.pickup != null and piece.body is Area3D:
			for event: StringName in [&"body_entered", &"area_entered"]:
				piece.body.connect(event, func(other: Node) -> void: _on_entered(other, piece))


## A selector may name a node that holds many pickups, so only shapes that belong together count.
static func _is_spare(piece: Piece, group: Array) -> bool:
	for other: Piece in group:
		if other == piece:
			continue
		var sizes := [other.bounds().get_volume(), piece.bounds().get_volume()]
		var is_smaller: bool = sizes[0] < sizes[1] or sizes[0] == sizes[1] and other.id < piece.id
		if is_smaller and (other.body == piece.body or piece.bounds().encloses(other.bounds())):
			return true
	return false


func _on_entered(other: Node, piece: Piece) -> void:
	if is_instance_valid(player) and (other == player or player.is_ancestor_of(other)):
		_take(piece)


func _take(piece: Piece) -> void:
	if piece.id not in taken:
		taken[piece.id] = true
		_due.append(piece)
		picked_up.emit(piece.id)


func _describe(piece: Piece, shape: int) -> Dictionary:
	piece.reported = piece.node.global_transform
	piece.is_on = _is_on(piece)
	var scripted := piece.scripted(root)
	return {
		"id": piece.id,
		"name": piece.label(root),
		"kind": piece.kind(),
		"shape": str(shape),
		"transform": Nodes.to_numbers(piece.reported),
		"on": piece.is_on,
		"tags": piece.tags,
		"node": Nodes.path_of(piece.node, root),
		"body": Nodes.path_of(piece.body, root),
		"anchor": Nodes.path_of(piece.anchor(root, _solid_counts), root),
		"script": describe_script(scripted, root) if scripted else null,
	}


static func describe_script(node: Node, level: Node) -> Dictionary:
	var params := {}
	for name in Nodes.variables(node, PROPERTY_USAGE_EDITOR):
		if typeof(node.get(name)) in [TYPE_INT, TYPE_FLOAT] and is_finite(node.get(name)):
			params[name] = node.get(name)
	return {"node": Nodes.path_of(node, level), "file": Nodes.script_of(node), "params": params}
