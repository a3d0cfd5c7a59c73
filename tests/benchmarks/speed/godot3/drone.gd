extends Spatial

var leg = 1.0
var way = 1
var is_flying = true
var timer = 0.0
var calls = 0
var changes = 0
var flown = 0.0

func _physics_process(delta):
	calls += 1
	timer += delta
	if is_flying:
		translation.x += way * 3 * delta
		flown += 3 * delta
		if timer >= leg:
			timer = 0.0
			changes += 1
			is_flying = false
	elif timer >= 0.255:
		timer = 0.0
		changes += 1
		way = -way
		is_flying = true
