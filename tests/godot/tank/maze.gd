extends Node3D
## Builds its floor and its walls as it starts.

const ROWS: Array[String] = [".......", "...#...", "  .#   ", "...#   ", "...#   "]


func _ready() -> void:
	var tile := BoxShape3D.new()
	tile.size = Vector3(2, 2, 2)
	var tiles: GridMap = $Tiles
	tiles.mesh_library = MeshLibrary.new()
	tiles.mesh_library.create_item(0)
	tiles.mesh_library.set_item_shapes(0, [tile, Transform3D.IDENTITY])
	for z in ROWS.size():
		for x in ROWS[z].length():
			if ROWS[z][x] == ".":
				tiles.set_cell_item(Vector3i(x, -1, z - 4), 0)
			elif ROWS[z][x] == "#":
				_add_wall(tile, Vector3(2 * x + 1, 1, 2 * z - 7))


func _add_wall(shape: Shape3D, at: Vector3) -> void:
	var wall := StaticBody3D.new()
	var collision := CollisionShape3D.new()
	collision.shape = shape
	wall.add_child(collision)
	wall.position = at
	add_child(wall)
