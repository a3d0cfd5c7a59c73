"""Saves a level with things that glTF has no place for: blender -b -P layouts.py -- FILE

Ahead lie a key, a door on a hinge, and a ferry on a curve. Hazards lie to the left and to the right."""

import math
import sys

import bpy

bpy.ops.wm.read_factory_settings(use_empty=True)
scene = bpy.context.scene


def add(name, data, at, collection=scene.collection):
    made = bpy.data.objects.new(name, data)
    made.location = at
    collection.objects.link(made)
    return made


def box(name, at, size, collection=scene.collection):
    mesh = bpy.data.meshes.new(name)
    corners = [
        (x * size[0], y * size[1], z * size[2]) for x in (-0.5, 0.5) for y in (-0.5, 0.5) for z in (-0.5, 0.5)
    ]
    mesh.from_pydata(
        corners, [], [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
    )
    return add(name, mesh, at, collection)


add("Spawn", None, (0, 0, 0))
add("Goal", None, (0, 29, 1))
box("Near", (0, 5, -0.5), (24, 14, 1))
box("Far", (0, 29, -0.5), (8, 6, 1))
box("Key_Red", (0, 2, 1), (0.3, 0.3, 0.3))

hinge = add("Hinge", None, (-2, 6, 0))
box("Door_Red", (2, 0, 1.5), (4, 0.2, 3)).parent = hinge
for frame, angle in ((12, math.pi / 2), (0, 0)):
    hinge.rotation_euler.z = angle
    hinge.keyframe_insert("rotation_euler", frame=frame)
scene.frame_set(0)

curve = bpy.data.curves.new("Route", "CURVE")
line = curve.splines.new("POLY")
line.points.add(1)
line.points[0].co, line.points[1].co = (0, -5, 0, 1), (0, 5, 0, 1)
add("Route", curve, (0, 19, -0.2))
ferry = box("MovingPlatform", (0, 14, -0.2), (4, 4, 0.4))
ferry["path"], ferry["speed"], ferry["pause"] = "Route", 4, 4

hazards = bpy.data.collections.new("Hazards")
scene.collection.children.link(hazards)
box("Cube", (-5, 0, 0.5), (1, 1, 1), hazards)
zone = add("KillZone", None, (8, 0, 0))
zone.empty_display_type, zone.empty_display_size = "CUBE", 3

bpy.ops.wm.save_as_mainfile(filepath=sys.argv[-1])
