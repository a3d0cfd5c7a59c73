extends RigidBody3D

signal died

@export var speed := 4.0

@onready var _start := position


func _physics_process(delta: float) -> void:
	var stick := Input.get_vector("west", "east", "north", "south") * speed
	var wanted := Vector3(stick.x, linear_velocity.y, stick.y)
	linear_velocity = linear_velocity.lerp(wanted, 8.0 * delta)


func burn() -> void:
	died.emit()
	position = _start
	linear_velocity = Vector3.ZERO
