# Builds what level.json describes: a walker among boxes and triangles, or drones.
extends SceneTree

func vector(parts):
	return Vector3(parts[0], parts[1], parts[2])

func add(body, shape, place):
	var holder = CollisionShape.new()
	holder.shape = shape
	body.add_child(holder)
	body.translation = place
	root.add_child(body)
	return holder

func _initialize():
	var file = File.new()
	file.open("res://level.json", File.READ)
	var level = parse_json(file.get_as_text())
	if level.has("legs"):
		for leg in level.legs:
			var drone = load("res://drone.gd").new()
			drone.leg = leg
			drone.add_to_group("drone")
			root.add_child(drone)
		var tally = load("res://tally.gd").new()
		tally.ticks = level.ticks
		root.add_child(tally)
		return
	for box in level.boxes:
		var shape = BoxShape.new()
		shape.extents = vector(box.scale) / 2
		add(StaticBody.new(), shape, vector(box.position))
	if level.corners:
		var corners = PoolVector3Array()
		for corner in level.corners:
			corners.append(vector(corner))
		var mesh = ConcavePolygonShape.new()
		mesh.set_faces(corners)
		add(StaticBody.new(), mesh, Vector3.ZERO)
	var capsule = CapsuleShape.new()
	capsule.radius = level.radius
	capsule.height = level.height - 2 * level.radius
	var walker = load("res://walker.gd").new()
	walker.level = level
	add(walker, capsule, vector(level.start)).rotation_degrees.x = 90
