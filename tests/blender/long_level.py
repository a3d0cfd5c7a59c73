"""A level that takes two minutes to finish: blender -b -P long_level.py -- FILE [FAULT ...]

Eight walled lanes wind back and forth and climb as they go, with lava, gaps, stairs and coins.
FILE is a .glb or a .blend. The faults are `hole`, `pit` and `gap`.
"""

import sys

import bpy

path, *faults = sys.argv[sys.argv.index("--") + 1 :]
LANES, LENGTH, WIDTH, RISE = 8, 62, 6, 1.5

bpy.ops.wm.read_factory_settings(use_empty=True)


def box(name, low, high):
    bpy.ops.mesh.primitive_cube_add(size=1, location=[(a + b) / 2 for a, b in zip(low, high, strict=True)])
    bpy.context.object.name = name
    bpy.context.object.scale = [abs(b - a) for a, b in zip(low, high, strict=True)]


def empty(name, at, scale=(1, 1, 1)):
    bpy.ops.object.empty_add(type="CUBE", location=at)
    bpy.context.object.name, bpy.context.object.scale = name, scale


def lane(number):
    left, top = number * (WIDTH + 1), number * RISE
    right = left + WIDTH

    def along(metres):
        return LENGTH - metres if number % 2 else metres

    def slab(name, start, end, height, sides=(0, WIDTH), depth=6):
        box(
            name,
            (left + sides[0], along(start), top + height - depth),
            (left + sides[1], along(end), top + height),
        )

    gap = 4.5 if "gap" in faults and number == 6 else 1.4
    slab("Floor", 0, 14, 0)
    slab("Lava", 14, 14 + gap, -1.5, depth=1)
    slab("Floor", 14 + gap, 26, 0)
    # A hollow beside the way, which is a trap if it is too deep to jump out of.
    slab("Floor", 26, 30, 0, (0, 3))
    slab("Hollow", 26, 30, -2.5 if "pit" in faults and number == 3 else -0.5, (3, WIDTH))
    slab("Floor", 30, 38, 0)
    slab("Floor", 38, 41, 0, (3, WIDTH))
    if not ("hole" in faults and number == 5):
        slab("Floor", 38, 41, 0, (0, 3))
    slab("Floor", 41, 48, 0)
    for step in range(6):
        slab("Step", 48 + step, 49 + step, RISE * (step + 1) / 6)
    slab("Landing", 54, LENGTH, RISE, (0, WIDTH + 1))
    slab("Pillar", 33, 34, 3, (2, 3.5))
    for metres in (10, 22, 44):
        bpy.ops.mesh.primitive_uv_sphere_add(
            radius=0.3, location=(left + 1 + metres % 5, along(metres), top + 0.8)
        )
        bpy.context.object.name = "Coin"
    if number:
        empty("Checkpoint", (left + WIDTH / 2, along(8), top + 1), (WIDTH / 2, 0.5, 1))
    is_last = number == LANES - 1
    box("Wall", (right, along(0), -8), (right + 1, along(LENGTH if is_last else 56), top + 6))
    if is_last:
        empty("Goal", (left + WIDTH / 2, along(59), top + RISE + 1))


for each in range(LANES):
    lane(each)
far, high = LANES * (WIDTH + 1), LANES * RISE + 6
box("Wall", (-1, 0, -8), (0, LENGTH, high))
box("Wall", (-1, -1, -8), (far, 0, high))
box("Wall", (-1, LENGTH, -8), (far, LENGTH + 1, high))
empty("PlayerStart", (WIDTH / 2, 2, 0.1))
if path.endswith(".blend"):
    bpy.ops.wm.save_as_mainfile(filepath=path)
else:
    bpy.ops.export_scene.gltf(filepath=path)
