extends RefCounted
## One collision shape of the level, or a marker for a goal that has none.

const Nodes := preload("nodes.gd")
const Shapes := preload("shapes.gd")
## A loose piece is reported again only once it has moved this many metres, since most only spin
## and bob.
const SLACK := 0.15

var id: int
var node: Node3D
## The body or the area that has the shape. It is `node` for a CSG shape, a GridMap or a marker.
var body: Node3D
var is_marker: bool
var shape: Dictionary
var tags: Array[String] = []
## The node that the settings name as a pickup.
var pickup: Node
var reported: Transform3D
var is_on := true
## It is looked at on every tick.
var is_watched := false
## It is a trigger that is no hazard, so its place need not be exact.
var is_loose := false
## The next three are `node` and `body` under their own types, which makes each tick's look faster.
var _shape_node: CollisionShape3D
var _area: Area3D
var _solid: PhysicsBody3D
var _bounds := AABB()


func _init(own: Node3D, marks_goal: bool) -> void:
	node = own
	is_marker = marks_goal
	var has_a_body := own is CollisionShape3D or own is CollisionPolygon3D
	body = own.get_parent() if has_a_body else own
	_shape_node = own as CollisionShape3D
	_area = body as Area3D
	_solid = body as PhysicsBody3D
	shape = Shapes.of_box(_visible_box()) if is_marker else Shapes.of(own)


static func has_a_shape(it: Node) -> bool:
	if it is CollisionShape3D or it is CollisionPolygon3D:
		return it.get_parent() is CollisionObject3D
	return it is GridMap or it is CSGShape3D and it.is_root_shape() and it.use_collision


func kind() -> String:
	if is_marker or body is Area3D:
		return "trigger"
	if body is RigidBody3D and not body.freeze:
		return "dynamic"
	var moves := body is RigidBody3D or body is CharacterBody3D or body is AnimatableBody3D
	return "kinematic" if moves else "static"


## Whether it has any effect on a player that collides with the layers of `mask`.
func is_enabled(mask: int) -> bool:
	if not is_instance_valid(node) or not node.is_inside_tree():
		return false
	if is_marker:
		return node.is_visible_in_tree()
	if _shape_node.disabled if _shape_node else node != body and node.get(&"disabled"):
		return false
	if _area:
		return _area.monitoring or _area.monitorable
	if _solid:
		return _solid.collision_layer & mask != 0
	return (body is not CSGShape3D or body.use_collision) and body.get(&"collision_layer") & mask != 0


## A quick test for the commonest pieces. If it fails, the piece may still be as it was.
func is_as_reported(mask: int) -> bool:
	if not is_on or not is_instance_valid(_shape_node) or not _shape_node.is_inside_tree():
		return false
	if _shape_node.disabled or _shape_node.global_transform != reported:
		return false
	return _solid.collision_layer & mask != 0 if _solid else _area != null and _area.monitoring


## Where it was when this was first asked.
func bounds() -> AABB:
	if not _bounds.has_surface():
		_bounds = node.global_transform * Shapes.bounds(shape)
	return _bounds


func has_moved() -> bool:
	var now := node.global_transform
	if now == reported:
		return false
	if is_loose:
		return now.origin.distance_to(reported.origin) > SLACK
	return not now.is_equal_approx(reported)


## The highest node that holds this solid and no other. Moving it takes the solid's looks along.
func anchor(root: Node, solid_counts: Dictionary) -> Node:
	var top := body if solid_counts.get(body, 0) <= 1 else node
	var own: int = solid_counts.get(top, 0)
	while top.get_parent() is Node3D and top.get_parent() != root:
		var above := top.get_parent()
		if solid_counts.get(above, 0) != own or own == 0 and top.owner == root:
			break
		top = above
	return top


## The nearest node that has a script, at or above it.
func scripted(root: Node) -> Node:
	var it: Node = body
	while it != null and it != root and it.get_script() == null:
		it = it.get_parent()
	return null if it == root else it


## What the designer calls it. A body that has its class's name, or that is part of an instanced
## scene, goes by the node above it.
func label(root: Node) -> String:
	var named: Node = body
	while named.get_parent() != root and named.get_parent() is Node3D:
		var is_unnamed := named.name.begins_with("@") or named.name.begins_with(named.get_class())
		if not is_unnamed and named.owner in [root, null]:
			break
		named = named.get_parent()
	var name := named.get_class() if named.name.begins_with("@") else String(named.name)
	if body is Area3D and named != body:
		name += "/" + body.name.get_slice("@", int(body.name.begins_with("@")))
	if body is CollisionObject3D and node != body and body.get_shape_owners().size() > 1:
		name += "/" + Nodes.path_of(node, body)
	return name


func _visible_box() -> AABB:
	var boxes: Array[AABB] = []
	for part in Nodes.under(node):
		if part is MeshInstance3D or part is CSGShape3D:
			boxes.append(node.global_transform.affine_inverse() * part.global_transform * part.get_aabb())
	var box := boxes[0] if boxes else AABB(Vector3.ONE * -0.5, Vector3.ONE)
	for other in boxes:
		box = box.merge(other)
	return box.grow(0.01)
