extends RefCounted
## Turns collision shapes into the points of a convex hull, or into triangles.

const SIDES := 12
const PLANE_SIZE := 400.0


## The shape of a node in its own space, as `hull` or `triangles`. Empty if it has none.
static func of(node: Node3D) -> Dictionary:
	if node is GridMap:
		return _of_grid(node)
	if node is CSGShape3D:
		var meshes := (node as CSGShape3D).get_meshes()
		var faces := (meshes[1] as Mesh).get_faces() if meshes else PackedVector3Array()
		return {"triangles": faces} if faces else {}
	if node is CollisionPolygon3D:
		return _of_polygon(node)
	return _of_shape((node as CollisionShape3D).shape)


static func of_box(box: AABB) -> Dictionary:
	var corners := PackedVector3Array()
	for corner in 8:
		corners.append(box.get_endpoint(corner))
	return {"hull": corners}


## Godot's front faces are clockwise, and the protocol's are not.
static func to_json(shape: Dictionary) -> Dictionary:
	var kind: String = shape.keys()[0]
	var points := (shape[kind] as PackedVector3Array).duplicate()
	points.reverse()
	return {kind: Marshalls.raw_to_base64(points.to_byte_array())}


static func bounds(shape: Dictionary) -> AABB:
	var points: PackedVector3Array = shape.values()[0]
	var box := AABB(points[0], Vector3.ZERO)
	for point in points:
		box = box.expand(point)
	return box


static func _of_shape(shape: Shape3D) -> Dictionary:
	var kind := "hull"
	var points := PackedVector3Array()
	if shape is BoxShape3D:
		return of_box(AABB(-shape.size / 2.0, shape.size))
	if shape is SphereShape3D:
		points = _round(shape.radius, 0.0)
	elif shape is CapsuleShape3D:
		points = _round(shape.radius, shape.height / 2.0 - shape.radius)
	elif shape is CylinderShape3D:
		points = _ring(shape.radius, shape.height / 2.0) + _ring(shape.radius, -shape.height / 2.0)
	elif shape is ConvexPolygonShape3D:
		points = shape.points
	elif shape is WorldBoundaryShape3D:
		var plane: Plane = shape.plane
		var slab := AABB(Vector3(-0.5, 0, -0.5) * PLANE_SIZE, Vector3(PLANE_SIZE, -1, PLANE_SIZE))
		var place := Transform3D(Quaternion(Vector3.UP, plane.normal), plane.get_center())
		points = place * (of_box(slab).hull as PackedVector3Array)
	elif shape is ConcavePolygonShape3D:
		kind = "triangles"
		points = shape.get_faces()
	elif shape is HeightMapShape3D:
		kind = "triangles"
		points = _heights(shape)
	return {kind: points} if points else {}


static func _ring(radius: float, height: float) -> PackedVector3Array:
	var points := PackedVector3Array()
	for side in SIDES:
		points.append(Vector3(radius, height, 0).rotated(Vector3.UP, TAU * side / SIDES))
	return points


## A sphere whose halves are drawn apart by `half_length` each.
static func _round(radius: float, half_length: float) -> PackedVector3Array:
	var points := PackedVector3Array()
	for side: float in [-1.0, 1.0]:
		points.append(Vector3.UP * side * (half_length + radius))
		for angle: float in [0.0, PI / 6.0, PI / 3.0]:
			points += _ring(radius * cos(angle), side * (half_length + radius * sin(angle)))
	return points


static func _heights(map: HeightMapShape3D) -> PackedVector3Array:
	var heights := map.map_data
	var centre := Vector3(map.map_width - 1, 0, map.map_depth - 1) / 2.0
	var faces := PackedVector3Array()
	for z in map.map_depth - 1:
		for x in map.map_width - 1:
			for corner: int in [0, 1, 2, 1, 3, 2]:
				var at := Vector2i(x + (corner & 1), z + (corner >> 1))
				faces.append(Vector3(at.x, heights[at.y * map.map_width + at.x], at.y) - centre)
	return faces


static func _of_polygon(node: CollisionPolygon3D) -> Dictionary:
	var outline := node.polygon
	var corners := Geometry2D.triangulate_polygon(outline)
	var faces := PackedVector3Array()
	for first in range(0, corners.size(), 3):
		var prism := ConvexPolygonShape3D.new()
		var points := PackedVector3Array()
		for corner in corners.slice(first, first + 3):
			for side: float in [-0.5, 0.5]:
				points.append(Vector3(outline[corner].x, outline[corner].y, side * node.depth))
		prism.points = points
		faces += _faces(prism)
	return {"triangles": faces} if faces else {}


static func _of_grid(grid: GridMap) -> Dictionary:
	var by_item := {}
	var faces := PackedVector3Array()
	for cell in grid.get_used_cells() if grid.mesh_library else []:
		var item := grid.get_cell_item(cell)
		if item not in by_item:
			var own := PackedVector3Array()
			var shapes := grid.mesh_library.get_item_shapes(item)
			for at in range(0, shapes.size(), 2):
				own += (shapes[at + 1] as Transform3D) * _faces(shapes[at])
			by_item[item] = own
		var basis := grid.get_cell_item_basis(cell).scaled(Vector3.ONE * grid.cell_scale)
		faces.append_array(Transform3D(basis, grid.map_to_local(cell)) * by_item[item])
	return {"triangles": faces} if faces else {}


static func _faces(shape: Shape3D) -> PackedVector3Array:
	var own := _of_shape(shape)
	if "hull" not in own:
		return own.get("triangles", PackedVector3Array())
	var hull := ConvexPolygonShape3D.new()
	hull.points = own.hull
	# Only a shape's debug mesh gives the faces of its hull.
	var mesh := hull.get_debug_mesh()
	return mesh.get_faces() if mesh.get_surface_count() > 1 else PackedVector3Array()
