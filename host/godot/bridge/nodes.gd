extends RefCounted
## Finds nodes, and names them the same way in every process.

const GROUP := "group:"

## What `variables` has found, by script and usage.
static var _variables := {}


static func under(root: Node) -> Array[Node]:
	var all: Array[Node] = [root]
	all.append_array(root.find_children("*", "", true, false))
	return all


## A path from `root`. A name that Godot made up differs between runs, so it is given as `@` and
## the node's index.
static func path_of(node: Node, root: Node) -> String:
	var parts := PackedStringArray()
	while node != null and node != root:
		parts.append("@%d" % node.get_index() if node.name.begins_with("@") else node.name)
		node = node.get_parent()
	parts.reverse()
	return ("" if node else "/") + "/".join(parts)


static func at(path: String, root: Node) -> Node:
	if path.begins_with("/"):
		return root.get_node_or_null(path) if root.is_inside_tree() else null
	var node := root
	for part in path.split("/", false):
		if node != null and part.begins_with("@"):
			var index := int(part.substr(1))
			node = node.get_child(index) if index < node.get_child_count() else null
		elif node != null:
			node = node.get_node_or_null(part)
	return node


static func script_of(node: Node) -> String:
	var script: Script = node.get_script()
	return script.resource_path if script else ""


## A selector is a name, a path, `group:` and a group, or the file of a script or a scene.
static func matches(node: Node, selector: String, root: Node) -> bool:
	if selector.begins_with(GROUP):
		return node.is_in_group(selector.trim_prefix(GROUP))
	if selector.begins_with("res://"):
		return selector == script_of(node) or selector == node.scene_file_path
	if selector.contains("/"):
		return node == at(selector.trim_prefix("./"), root)
	return node.name.matchn(selector)


## The node, or the nearest one above it, that any of the selectors matches.
static func matching_above(node: Node, selectors: Array, root: Node) -> Node:
	while selectors and node != null and node != root:
		for selector: String in selectors:
			if matches(node, selector, root):
				return node
		node = node.get_parent()
	return null


## The names of a script's variables that have all the given usage flags.
static func variables(node: Object, usage: int = 0) -> Array[StringName]:
	var script: Script = node.get_script()
	var key := [script, usage]
	if key not in _variables:
		var names: Array[StringName] = []
		usage |= PROPERTY_USAGE_SCRIPT_VARIABLE
		for property in script.get_script_property_list() if script else []:
			if property.usage & usage == usage:
				names.append(property.name)
		_variables[key] = names
	return _variables[key]


## It works before the node is in the tree.
static func global_of(node: Node) -> Transform3D:
	if node is not Node3D:
		return Transform3D.IDENTITY
	var own: Transform3D = node.transform
	return own if node.top_level else global_of(node.get_parent()) * own


static func to_numbers(it: Transform3D) -> PackedFloat32Array:
	var columns := PackedVector3Array([it.basis.x, it.basis.y, it.basis.z, it.origin])
	return columns.to_byte_array().to_float32_array()


static func from_numbers(it: Array) -> Transform3D:
	var columns: Array[Vector3] = []
	for first in range(0, 12, 3):
		columns.append(Vector3(it[first], it[first + 1], it[first + 2]))
	return Transform3D(columns[0], columns[1], columns[2], columns[3])
