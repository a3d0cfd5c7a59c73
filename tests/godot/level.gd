# Builds a level and exports it: godot --headless -s level.gd -- FILE
extends SceneTree

var level := Node3D.new()


func add(node: Node, title: String, at: Vector3, parent: Node) -> Node:
	node.name = title
	if node is Node3D:
		node.position = at
	parent.add_child(node)
	node.owner = level
	return node


func box(size: Vector3) -> BoxShape3D:
	var shape := BoxShape3D.new()
	shape.size = size
	return shape


func add_shaped(node: Node3D, title: String, at: Vector3, shape: Shape3D) -> Node3D:
	add(node, title, at, level)
	add(CollisionShape3D.new(), "CollisionShape3D", Vector3.ZERO, node).shape = shape
	return node


func add_mesh(title: String, at: Vector3, size: Vector3, parent: Node) -> MeshInstance3D:
	var node := MeshInstance3D.new()
	node.mesh = BoxMesh.new()
	node.mesh.size = size
	return add(node, title, at, parent)


func add_ferry() -> void:
	var size := Vector3(4, 0.4, 4)
	var ferry := add_shaped(AnimatableBody3D.new(), "Ferry", Vector3(0, -0.2, -4), box(size))
	add_mesh("Deck", Vector3.ZERO, size, ferry)
	var animation := Animation.new()
	animation.length = 7
	var track := animation.add_track(Animation.TYPE_VALUE)
	animation.track_set_path(track, "Ferry:position")
	for key: Vector2 in [Vector2(0, -4), Vector2(2, -4), Vector2(5, -14), Vector2(7, -14)]:
		animation.track_insert_key(track, key.x, Vector3(0, -0.2, key.y))
	var library := AnimationLibrary.new()
	library.add_animation("cross", animation)
	add(AnimationPlayer.new(), "Animations", Vector3.ZERO, level).add_animation_library("", library)


func _initialize() -> void:
	level.name = "Level"
	root.add_child(level)
	var dock := BoxMesh.new()
	dock.size = Vector3(4, 1, 4)
	var triangles := dock.create_trimesh_shape()
	var body := add_shaped(StaticBody3D.new(), "Dock", Vector3(0, -0.5, 0), triangles)
	add_mesh("Planks", Vector3.ZERO, dock.size, body)
	var capsule := CapsuleShape3D.new()
	capsule.radius = 0.3
	capsule.height = 1.6
	add_shaped(CharacterBody3D.new(), "Player", Vector3(0, 0.8, 0), capsule)
	var ball := SphereShape3D.new()
	ball.radius = 0.25
	add_shaped(Area3D.new(), "Coin1", Vector3(0, 1, -1), ball)
	add_shaped(Area3D.new(), "KillZone", Vector3(0, -4, -10), box(Vector3(100, 1, 100)))
	add_shaped(Area3D.new(), "Coin2", Vector3(0, 1, -3), ball)
	add_ferry()
	add_mesh("Banner", Vector3(0, 1, -1.5), Vector3(4, 2, 0.1), level)
	add_mesh("OldWall", Vector3(0, 1, -17), Vector3(4, 2, 0.1), level).visible = false
	var landing := CSGBox3D.new()
	landing.size = Vector3(4, 1, 8)
	landing.use_collision = true
	add(landing, "Landing", Vector3(0, -0.5, -20), level)
	add_shaped(Area3D.new(), "Goal", Vector3(0, 1, -22), box(Vector3(3, 2, 1)))
	# A CSG shape makes its mesh on a later frame.
	await process_frame
	await process_frame
	var document := GLTFDocument.new()
	var state := GLTFState.new()
	document.append_from_scene(level, state)
	quit(document.write_to_filesystem(state, OS.get_cmdline_user_args()[0]))
