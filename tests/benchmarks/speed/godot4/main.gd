extends SceneTree
## Builds what level.json describes: a walker among boxes and triangles, or drones.

const Drone := preload("drone.gd")
const Tally := preload("tally.gd")
const Walker := preload("walker.gd")


func _initialize() -> void:
	var level: Dictionary = JSON.parse_string(FileAccess.get_file_as_string("res://level.json"))
	if level.has("legs"):
		_add_drones(level)
	else:
		_add_walk(level)


func _vector(parts: Array) -> Vector3:
	return Vector3(parts[0], parts[1], parts[2])


func _add(body: PhysicsBody3D, shape: Shape3D, place: Vector3) -> void:
	var holder := CollisionShape3D.new()
	holder.shape = shape
	body.add_child(holder)
	body.position = place
	root.add_child(body)


func _add_drones(level: Dictionary) -> void:
	for leg: float in level.legs:
		var drone := Drone.new()
		drone.leg = leg
		drone.add_to_group("drone")
		root.add_child(drone)
	var tally := Tally.new()
	tally.ticks = level.ticks
	root.add_child(tally)


func _add_walk(level: Dictionary) -> void:
	for box: Dictionary in level.boxes:
		var shape := BoxShape3D.new()
		shape.size = _vector(box.scale)
		_add(StaticBody3D.new(), shape, _vector(box.position))
	if level.corners:
		var mesh := ConcavePolygonShape3D.new()
		mesh.set_faces(PackedVector3Array(level.corners.map(_vector)))
		_add(StaticBody3D.new(), mesh, Vector3.ZERO)
	var capsule := CapsuleShape3D.new()
	capsule.radius = level.radius
	capsule.height = level.height
	var walker := Walker.new()
	for stick: Array in level.sticks:
		walker.sticks.append(Vector2(stick[0], stick[1]))
	walker.speed = level.speed
	walker.gravity = level.gravity
	walker.ticks = level.ticks
	_add(walker, capsule, _vector(level.start))
