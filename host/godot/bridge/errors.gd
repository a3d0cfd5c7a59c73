extends Logger
## Collects the errors of the game's scripts.

const MAX_ERRORS := 8

var _errors: Array[Dictionary]
var _lock := Mutex.new()


## It adds to the caller's list, so that the caller can tell at a glance whether there are any.
func _init(errors: Array[Dictionary]) -> void:
	_errors = errors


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
	if error_type == ERROR_TYPE_SCRIPT and _errors.size() < MAX_ERRORS:
		_errors.append({"file": file, "line": line, "text": rationale if rationale else code})
	_lock.unlock()


func take() -> Array[Dictionary]:
	_lock.lock()
	var taken := _errors.duplicate()
	_errors.clear()
	_lock.unlock()
	return taken
