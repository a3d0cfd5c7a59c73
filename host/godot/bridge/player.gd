extends RefCounted
## Finds the player, and says how it is shaped and how it moves.

const Nodes := preload("nodes.gd")
const Pieces := preload("pieces.gd")
const Poses := preload("poses.gd")
const Shapes := preload("shapes.gd")
const GROUND_DISTANCE := 0.08


## With no selector, it is the body that has the most signs of being played.
static func find(root: Node, selector: String) -> PhysicsBody3D:
	var best: PhysicsBody3D
	var most := 0
	for node in Nodes.under(root):
		if node is not CharacterBody3D and node is not RigidBody3D:
			continue
		var signs := _signs(node)
		if selector:
			signs = 1 + signs if Nodes.matching_above(node, [selector], root) else 0
		if signs > most:
			best = node
			most = signs
	return best


static func _signs(body: Node) -> int:
	var signs := 0
	for node in Nodes.under(body):
		var script: Script = node.get_script()
		if script != null and script.source_code.contains("Input."):
			signs |= 4
		if node is Camera3D:
			signs |= 1
	if body.name.containsn("player") or body.is_in_group("player") or body.is_in_group("Player"):
		signs |= 2
	return signs


static func describe(body: PhysicsBody3D, root: Node) -> Dictionary:
	var boxes: Array[AABB] = []
	var is_round := true
	for child in body.get_children():
		var shape := Shapes.of(child) if child is CollisionShape3D and not child.disabled else {}
		if shape:
			var scaled := Transform3D(Basis.from_scale(body.global_basis.get_scale()))
			boxes.append(scaled * child.transform * Shapes.bounds(shape))
			is_round = is_round and (child.shape is CapsuleShape3D or child.shape is SphereShape3D)
	var box := boxes[0] if boxes else AABB(Vector3(-0.3, 0, -0.3), Vector3(0.6, 1.8, 0.6))
	for other in boxes:
		box = box.merge(other)
	return {
		"name": body.name,
		"node": Nodes.path_of(body, root),
		"class": body.get_class(),
		"radius": maxf(box.size.x, box.size.z) / 2.0,
		"height": box.size.y,
		"centre": box.get_center().y,
		"is_round": is_round,
		"max_slope": rad_to_deg(body.floor_max_angle) if body is CharacterBody3D else 45.0,
		"mask": body.collision_mask,
		"script": Pieces.describe_script(body, root) if body.get_script() else null,
	}


## Its motion and pose, and the camera's pose.
static func poses(body: PhysicsBody3D, camera: Camera3D) -> PackedByteArray:
	var place := body.global_transform
	var velocity: Vector3
	var is_grounded: bool
	var character := body as CharacterBody3D
	if character != null:
		velocity = character.get_real_velocity()
		is_grounded = character.is_on_floor()
	else:
		velocity = body.linear_velocity
		var hit := KinematicCollision3D.new()
		is_grounded = body.test_move(place, Vector3.DOWN * GROUND_DISTANCE, hit)
		is_grounded = is_grounded and hit.get_normal().y > 0.5
	if Engine.physics_ticks_per_second % 60 != 0:
		# Ticks fall between physics steps, and bots would see the player move in jerks.
		var seconds := Engine.get_physics_interpolation_fraction() / Engine.physics_ticks_per_second
		place.origin += velocity * seconds
	var motion := PackedFloat32Array([velocity.x, velocity.y, velocity.z, float(is_grounded)])
	var bytes := motion.to_byte_array() + Poses.of(Poses.PLAYER, place)
	return bytes + Poses.of(Poses.CAMERA, camera.global_transform) if camera else bytes
