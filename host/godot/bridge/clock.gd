extends Node
## Signals the end of each frame, after all the game's nodes have had their turn.

signal ticked

const LAST := 0x7FFFFFFF


func _init() -> void:
	process_mode = PROCESS_MODE_ALWAYS
	process_priority = LAST


func _process(_delta: float) -> void:
	ticked.emit()


func wait(ticks: int) -> void:
	for _tick in ticks:
		await ticked


## Waits until physics steps fall on frames as they did when the process began, so that runs repeat.
func align() -> void:
	await ticked
	while Engine.get_process_frames() * Engine.physics_ticks_per_second % 60 != 0:
		await ticked
