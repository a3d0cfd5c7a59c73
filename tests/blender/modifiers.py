"""Saves a level that is made with modifiers, hidden objects and keyframes: blender -b -P modifiers.py -- FILE

Ahead lie a wall with a doorway cut in it, a bridge of instances, and a ferry."""

import sys

import bpy

bpy.ops.wm.read_factory_settings(use_empty=True)
scene = bpy.context.scene


def box(name, at, size):
    bpy.ops.mesh.primitive_cube_add(size=1, location=at)
    made = bpy.context.object
    made.name, made.scale = name, size
    bpy.ops.object.transform_apply(location=False)
    return made


def add(name, data, at):
    made = bpy.data.objects.new(name, data)
    made.location = at
    scene.collection.objects.link(made)
    return made


def instancer(piece):
    """Geometry Nodes that put the piece on each vertex."""
    tree = bpy.data.node_groups.new("Scatter", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        if hasattr(tree, "interface"):
            tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
        else:
            getattr(tree, side.lower() + "s").new("NodeSocketGeometry", "Geometry")
    kinds = ("NodeGroupInput", "GeometryNodeObjectInfo", "GeometryNodeInstanceOnPoints", "NodeGroupOutput")
    given, info, scatter, result = (tree.nodes.new(it) for it in kinds)
    info.inputs[0].default_value = piece
    tree.links.new(given.outputs[0], scatter.inputs["Points"])
    tree.links.new(info.outputs["Geometry"], scatter.inputs["Instance"])
    tree.links.new(scatter.outputs[0], result.inputs[0])
    return tree


add("Spawn", None, (0, 0, 0)).hide_set(True)
add("Goal", None, (0, 30, 1))
box("Near", (0, 2, -0.5), (4, 8, 1))
box("Far", (0, 29, -0.5), (4, 6, 1))
box("Rail-colonly", (2, 0, 1), (1, 4, 2)).hide_viewport = True
cutter = box("Cutter", (0, 4, 1), (2, 2, 3))
cutter.display_type = "WIRE"
box("Wall", (0, 4, 2), (4, 0.5, 4)).modifiers.new("Doorway", "BOOLEAN").object = cutter

plank = box("Plank", (0, 5, 1), (4, 2, 0.2))
plank.hide_render = True
points = bpy.data.meshes.new("Points")
points.from_pydata([(0, 2 * it, 0) for it in range(4)], [], [])
add("Bridge", points, (0, 7, -0.1)).modifiers.new("Planks", "NODES").node_group = instancer(plank)

ferry = box("Ferry", (0, 16, -0.2), (4, 4, 0.4))
scene.frame_end = 288
for frame, y in ((0, 16), (120, 16), (216, 24), (288, 24)):
    ferry.location.y = y
    ferry.keyframe_insert("location", frame=frame)

for name, watts in (("Dim", 1), ("Bright", 10)):
    lamp = bpy.data.lights.new(name, "POINT")
    lamp.energy = watts
    add(name, lamp, (0, 0, 3))

bpy.data.scenes.new("Spare")
bpy.ops.wm.save_as_mainfile(filepath=sys.argv[-1])
