extends Node

var ticks
var frame = 0
var began = 0

# It runs after the drones, so its clock misses their first tick.
func _physics_process(_delta):
	if frame == 0:
		began = OS.get_ticks_usec()
	frame += 1
	if frame == ticks:
		var sums = {"seconds": (OS.get_ticks_usec() - began) / 1e6, "calls": 0, "changes": 0, "distance": 0.0}
		for drone in get_tree().get_nodes_in_group("drone"):
			sums.calls += drone.calls
			sums.changes += drone.changes
			sums.distance += drone.flown
		print(to_json(sums))
		get_tree().quit()
