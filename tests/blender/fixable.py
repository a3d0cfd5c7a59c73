"""Builds a level whose objects are awkward to edit: blender -b -P fixable.py -- FILE"""

import math
import sys

import bmesh
import bpy

bpy.ops.wm.read_factory_settings(use_empty=True)
mesh, cube = bpy.data.meshes.new("Shared"), bmesh.new()
bmesh.ops.create_cube(cube, size=1)
cube.to_mesh(mesh)


def add(name, data, at, scale=(1, 1, 1), yaw=0, parent=None, collection=None):
    made = bpy.data.objects.new(name, data)
    made.location, made.scale, made.rotation_euler.z = at, scale, math.radians(yaw)
    (collection or bpy.context.scene.collection).objects.link(made)
    if parent:
        made.parent, made.matrix_parent_inverse = parent, parent.matrix_basis.inverted()
    return made


add("Floor", mesh, (0, 0, -0.5), (6, 10, 1))
add("Spawn", None, (0, -3, 0))
add("Goal", None, (0, 3, 1))
add("KillZone", None, (0, 0, -5), (15, 20, 1))
add("Pier", mesh, (20, 0, 0), (4, 2, 1))
add("Raft", mesh, (30, 0, 0), (4, 2, 1), yaw=30)
dock = add("Dock", None, (40, 5, 0), (2, 2, 2), yaw=90)
add("Plank", mesh, (44, 5, 0), (3, 1, 0.2), parent=dock)
lava = add("Lava", None, (50, 0, 0))
lava.empty_display_type, lava.empty_display_size = "CUBE", 3
add("Enemy", mesh, (60, 0, 0))["travel"] = (4.0, 0.0, 0.0)
bpy.data.objects["Enemy"]["Speed"] = 3
add("MovingPlatform", mesh, (65, 10, 0))
add("MovingPlatform_End", None, (65, 16, 0))
swing = add("Swing", mesh, (70, 0, 0))
for frame, height in ((1, 0), (24, 2)):
    swing.location.z = height
    swing.keyframe_insert("location", frame=frame)
kit = bpy.data.collections.new("Kit")
add("Rock", mesh, (0, 0, 0), collection=kit)
pile = add("Pile", None, (80, 0, 0))
pile.instance_type, pile.instance_collection = "COLLECTION", kit
bpy.context.scene.frame_set(1)
bpy.ops.wm.save_as_mainfile(filepath=sys.argv[-1])
