extends CharacterBody3D

@onready var _start := transform


func _physics_process(delta: float) -> void:
	rotate_y(3.0 * delta * _axis(KEY_L, KEY_J))
	var ahead := -basis.z * 4.0 * _axis(KEY_K, KEY_I)
	velocity = Vector3(ahead.x, velocity.y - 15.0 * delta, ahead.z)
	move_and_slide()
	if position.y < -8.0:
		transform = _start
		velocity = Vector3.ZERO


func _axis(negative: Key, positive: Key) -> float:
	return float(Input.is_key_pressed(positive)) - float(Input.is_key_pressed(negative))
