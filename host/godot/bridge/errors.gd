extends Logger
## Collects the errors of the game's scripts.

const MAX_ERRORS := 8

var errors: Array[Dictionary] = []
var _lock := Mutex.new()


func _log_error(
	_function: String,
	file: String,
	line: int,
	code: String,
	rationale: String,
	_notifies_editor: bool,
	error_type: int,
	_backtraces: Array[ScriptBacktrace]
) -> void:
	_lock.lock()
	if error_type == ERROR_TYPE_SCRIPT and errors.size() < MAX_ERRORS:
		errors.append({"file": file, "line": line, "text": rationale if rationale else code})
	_lock.unlock()


func take() -> Array[Dictionary]:
	_lock.lock()
	var taken := errors
	errors = []
	_lock.unlock()
	return taken
