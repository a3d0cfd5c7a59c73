extends RefCounted
## Changes to a level, for experiments and for trying a fix.

const Nodes := preload("nodes.gd")
## Marks a node that an edit has added.
const ADDED := &"playcrew"


## Returns the node that it edited or added.
static func apply(edit: Dictionary, root: Node) -> Node:
	if edit.kind == "box":
		var box := _box(edit, root)
		root.add_child(box)
		return box
	var node := Nodes.at(edit.node, root)
	if node == null:
		return null
	match edit.kind:
		"transform":
			var to := Nodes.from_numbers(edit.by) * Nodes.global_of(node)
			var parent := Nodes.global_of(null if node.top_level else node.get_parent())
			node.transform = parent.affine_inverse() * to
		"halt":
			node.set("linear_velocity" if node is RigidBody3D else "velocity", Vector3.ZERO)
		"enable":
			node.set("use_collision", edit.on)
			node.set("disabled", not edit.on)
		"var":
			node.set(edit.name, type_convert(edit.value, typeof(node.get(edit.name))))
	return node


## A CSG box needs no resources, so the same node can be written into a scene's file.
static func _box(edit: Dictionary, root: Node) -> CSGBox3D:
	var place := Nodes.from_numbers(edit.transform)
	var box := CSGBox3D.new()
	box.set_meta(ADDED, true)
	box.name = edit.name
	box.size = place.basis.get_scale()
	box.transform = Nodes.global_of(root).affine_inverse() * place.orthonormalized()
	box.use_collision = true
	box.collision_layer = int(edit.layer)
	return box
