extends RefCounted
## Saves and restores a script's variables, in a form that another process can take.

const Nodes := preload("nodes.gd")
const MAX_DEPTH := 8


## `indexes` numbers the nodes that a variable may refer to. Other objects are left out.
static func save(node: Object, indexes: Dictionary) -> Dictionary:
	var saved := {}
	for name in Nodes.variables(node):
		var value: Variant = node.get(name)
		if _is_plain(value, 0):
			saved[name] = [value.duplicate(true) if value is Array or value is Dictionary else value]
		elif is_instance_valid(value) and value in indexes:
			saved[name] = indexes[value]
	return saved


static func restore(node: Object, saved: Dictionary, nodes: Array) -> void:
	for name: StringName in saved:
		var value: Variant = saved[name][0] if saved[name] is Array else nodes[saved[name]]
		var now: Variant = node.get(name)
		if typeof(now) == typeof(value) and now == value:
			continue
		if value is Array or value is Dictionary:
			value = value.duplicate(true)
		node.set(name, value)


static func _is_plain(value: Variant, depth: int) -> bool:
	if typeof(value) == TYPE_DICTIONARY:
		return _is_plain(value.keys(), depth) and _is_plain(value.values(), depth)
	if typeof(value) == TYPE_ARRAY:
		if depth >= MAX_DEPTH or value.get_typed_builtin() == TYPE_OBJECT:
			return false
		return value.all(func(it: Variant) -> bool: return _is_plain(it, depth + 1))
	return typeof(value) not in [TYPE_OBJECT, TYPE_CALLABLE, TYPE_SIGNAL, TYPE_RID]
