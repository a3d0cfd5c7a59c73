extends KinematicBody

var level
var home
var velocity = Vector3.ZERO
var calls = 0
var distance = 0.0
var began = 0

func _ready():
	home = translation

func _physics_process(delta):
	if calls == 0:
		began = OS.get_ticks_usec()
	var stick = level.sticks[int(calls / 120)]
	var before = translation
	calls += 1
	velocity = Vector3(stick[0] * level.speed, velocity.y - level.gravity * delta, -stick[1] * level.speed)
	velocity = move_and_slide(velocity, Vector3.UP, true)
	if translation.y < -10:
		translation = home
	else:
		distance += before.distance_to(translation)
	if calls == level.ticks:
		print(to_json({"seconds": (OS.get_ticks_usec() - began) / 1e6, "calls": calls, "distance": distance}))
		get_tree().quit()
