extends CharacterBody3D

const GRAVITY := 20.0
const TURN_RATE := 2.0

@export var speed := 5.0
@export var jump_speed := 7.0

var coins := 0

@onready var _pivot: Node3D = $Pivot


func _physics_process(delta: float) -> void:
	if Input.is_action_just_pressed("leave"):
		get_tree().quit()
	_pivot.rotate_y(Input.get_axis("look_right", "look_left") * TURN_RATE * delta)
	var stick := Input.get_vector("run_left", "run_right", "run_ahead", "run_back")
	var wanted := _pivot.basis * Vector3(stick.x, 0, stick.y) * speed
	velocity = Vector3(wanted.x, velocity.y - GRAVITY * delta, wanted.z)
	if is_on_floor() and Input.is_action_just_pressed("hop"):
		velocity.y = jump_speed
	move_and_slide()
