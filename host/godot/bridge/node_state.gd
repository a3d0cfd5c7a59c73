extends RefCounted
## Saves and restores what bears on play in one node.

const Variables := preload("variables.gd")
const PROPERTIES := {
	"Node": [&"process_mode"],
	"Node3D": [&"transform", &"visible"],
	"CollisionObject3D": [&"collision_layer", &"collision_mask"],
	"CollisionShape3D": [&"disabled"],
	"CollisionPolygon3D": [&"disabled"],
	"CSGShape3D": [&"use_collision"],
	"Area3D": [&"monitoring", &"monitorable"],
	"CharacterBody3D": [&"velocity"],
	"RigidBody3D": [&"freeze", &"linear_velocity", &"angular_velocity"],
	"PathFollow3D": [&"progress"],
}
## Far from anything that a body could touch.
const NOWHERE := Vector3(0, 5000, 0)

var node: Node
var _properties: Array[StringName] = []


func _init(own: Node) -> void:
	node = own
	for type: String in PROPERTIES:
		if node.is_class(type):
			_properties.append_array(PROPERTIES[type])


static func bears_on_play(it: Node) -> bool:
	if it is CollisionObject3D or it is CollisionShape3D or it is CollisionPolygon3D:
		return true
	if it is CSGShape3D or it is GridMap or it is Camera3D or it is RayCast3D or it is Marker3D:
		return true
	return it is Timer or it is AnimationPlayer or it.get_script() != null


func save(indexes: Dictionary) -> Dictionary:
	var saved := {"properties": _properties.map(node.get)}
	if node.get_script() != null:
		saved.vars = Variables.save(node, indexes)
		saved.runs = [node.is_processing(), node.is_physics_processing()]
	if node is Timer:
		saved.timer = [node.time_left, node.wait_time]
	elif node is AnimationPlayer and node.assigned_animation:
		saved.animation = [node.assigned_animation, node.current_animation_position, node.is_playing()]
	elif node is CharacterBody3D:
		saved.on_floor = node.is_on_floor()
		saved.wall = node.get_wall_normal() if node.is_on_wall() else Vector3.ZERO
	return saved


## While `is_still` is set, nothing that the node does by itself goes on.
func restore(saved: Dictionary, nodes: Array, is_still: bool) -> void:
	if node is AnimationPlayer:
		_restore_animation(saved.get("animation", []), is_still)
	elif node is Timer:
		node.stop()
		if saved.timer[0] > 0.0 and not is_still:
			node.start(saved.timer[0])
		node.wait_time = saved.timer[1]
	elif node is Area3D:
		node.set_block_signals(is_still)
	_restore_properties(saved.properties)
	if "vars" in saved:
		Variables.restore(node, saved.vars, nodes)
		node.set_process(saved.runs[0] and not is_still)
		node.set_physics_process(saved.runs[1] and not is_still)
	if node is CharacterBody3D and not is_still:
		_restore_contacts(saved)


func _restore_properties(values: Array) -> void:
	for at in _properties.size():
		if node.get(_properties[at]) != values[at]:
			node.set(_properties[at], values[at])


func _restore_animation(saved: Array, is_still: bool) -> void:
	var player := node as AnimationPlayer
	if saved.is_empty():
		player.stop(true)
		return
	if player.assigned_animation != saved[0]:
		player.play(saved[0], 0.0)
	if is_still or not saved[2]:
		player.pause()
	else:
		player.play()
	if player.current_animation_position != saved[1]:
		player.seek(saved[1], true, true)


## What a body touches cannot be set, so it is made to touch the same again.
func _restore_contacts(saved: Dictionary) -> void:
	var body := node as CharacterBody3D
	if body.is_on_floor() or body.is_on_wall() or body.is_on_ceiling():
		body.global_position = NOWHERE
		body.velocity = Vector3.ZERO
		body.move_and_slide()
		_restore_properties(saved.properties)
	if saved.wall:
		body.velocity = -saved.wall
		body.move_and_slide()
	if saved.on_floor:
		body.apply_floor_snap()
	_restore_properties(saved.properties)
