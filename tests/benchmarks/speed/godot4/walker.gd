extends CharacterBody3D

const TICKS_PER_STICK := 120

var sticks := PackedVector2Array()
var speed := 0.0
var gravity := 0.0
var ticks := 0
var calls := 0
var distance := 0.0
var began := 0

@onready var home := position


func _physics_process(delta: float) -> void:
	if calls == 0:
		began = Time.get_ticks_usec()
	@warning_ignore("integer_division")
	var stick := sticks[calls / TICKS_PER_STICK] * speed
	var before := position
	calls += 1
	velocity = Vector3(stick.x, velocity.y - gravity * delta, -stick.y)
	move_and_slide()
	if position.y < -10.0:
		position = home
	else:
		distance += before.distance_to(position)
	if calls == ticks:
		var seconds := (Time.get_ticks_usec() - began) / 1e6
		print(JSON.stringify({"seconds": seconds, "calls": calls, "distance": distance}))
		get_tree().quit()
