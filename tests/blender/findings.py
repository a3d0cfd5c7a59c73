"""Uses the add-on on the level of fixable.py: blender -b -P findings.py -- PACKAGES REPORT FILE"""

import sys

import bpy
from mathutils import Vector

packages, report, path = sys.argv[-3:]
sys.dont_write_bytecode = True
sys.path.insert(0, packages)
bpy.ops.wm.open_mainfile(filepath=path)
__import__("playcrew_bridge").register()
objects, playcrew = bpy.data.objects, bpy.ops.playcrew


def refusal(operator, **arguments):
    try:
        operator(**arguments)
    except RuntimeError as error:
        return str(error)
    return "it was not refused"


def is_at(name, *place):
    return (bpy.data.objects[name].location - Vector(place)).length < 1e-4


assert "is not a review" in refusal(playcrew.open_review, filepath=path)
for _ in range(2):
    playcrew.open_review(filepath=report)
assert bpy.data.collections["Playcrew findings"].objects.keys() == ["1 unreachable-noimp", "2 leak-noimp"]
assert is_at("1 unreachable-noimp", 25, -2, 1)

assert "Gone is not an object" in refusal(playcrew.apply_remedy, number=1)
assert "Patch" not in objects

# Without a window, an operator leaves no undo step unless it is asked to.
bpy.ops.ed.undo_push()
playcrew.apply_remedy("EXEC_DEFAULT", True, number=0)
bpy.ops.ed.undo()
assert is_at("Raft", 30, 0, 0) and "Step" not in bpy.data.objects
playcrew.apply_remedy(number=0)
playcrew.open_review(filepath=report)
assert "already applied" in refusal(playcrew.apply_remedy, number=0)
assert is_at("Raft", 29.2, 0, 0) and is_at("Pier", 20.5, 0, 0)
bpy.ops.wm.save_as_mainfile(filepath=path)
