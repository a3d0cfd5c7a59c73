extends Node

var ticks := 0
var frame := 0
var began := 0


# It runs after the drones, so its clock misses their first tick.
func _physics_process(_delta: float) -> void:
	if frame == 0:
		began = Time.get_ticks_usec()
	frame += 1
	if frame == ticks:
		var seconds := (Time.get_ticks_usec() - began) / 1e6
		var sums := {"seconds": seconds, "calls": 0, "changes": 0, "distance": 0.0}
		for drone in get_tree().get_nodes_in_group("drone"):
			sums.calls += drone.get("calls")
			sums.changes += drone.get("changes")
			sums.distance += drone.get("flown")
		print(JSON.stringify(sums))
		get_tree().quit()
