"""Builds a level in Blender and exports it: blender -b -P levels.py -- FILE VERSION"""

import math
import sys

import bpy

path, version = sys.argv[sys.argv.index("--") + 1 :]
is_second = version == "2"
bpy.ops.wm.read_factory_settings(use_empty=True)


def paint(name, color):
    material = bpy.data.materials.new(name)
    material.use_nodes = True
    material.node_tree.nodes["Principled BSDF"].inputs["Base Color"].default_value = (*color, 1)
    return material


def cube(name, color):
    bpy.ops.mesh.primitive_cube_add(size=1)
    made = bpy.context.object
    mesh = made.data
    bpy.data.objects.remove(made)
    mesh.name = name
    mesh.materials.append(paint(name, color))
    return mesh


def add(name, mesh, at, scale=(1, 1, 1), turn=(0, 0, 0), parent=None):
    made = bpy.data.objects.new(name, mesh)
    bpy.context.scene.collection.objects.link(made)
    made.location, made.scale, made.parent = at, scale, parent
    made.rotation_euler = [math.radians(angle) for angle in turn]
    return made


stone, lava, gold = cube("Stone", (0.4, 0.42, 0.45)), cube("Glow", (1, 0.1, 0)), cube("Gold", (1, 0.7, 0.1))

# Tiles that share one mesh, under a parent that doubles them.
yard = add("Yard", None, (0, 0, 0), scale=(2, 2, 2))
for row in range(4):
    add("Tile", stone, (0, row * 2, -0.25), scale=(5, 2, 0.5), parent=yard)
add("Spawn", None, (0, 0, 0.5))
add("Lava", lava, (3, 5, 0), scale=(2, 2, 0.2))
add("Wall-col", stone, (2 if is_second else -2, 8, 1), scale=(-6, 0.5, 2))
add("Sketch-noimp", stone, (0, 3, 1), scale=(12, 0.5, 4))
add("Rail-colonly", stone, (-5, 6, 1), scale=(0.2, 16, 2))
add("Arch", None, (0, 12, 1), scale=(5, 0.3, 1))["checkpoint"] = 1

# A turned ramp under an unevenly scaled parent, which shears it.
tower = add("Tower", None, (0, 14, 0), scale=(1, 2, 1))
add("Ramp", stone, (0, 1.72, 0.8), scale=(4, 4.2, 0.2), turn=(28, 0, 0), parent=tower)
deck = add("Deck", stone, (0, 5, 1.6), scale=(10, 3, 0.5), parent=tower)
add("Goal.001", gold, (-0.4 if is_second else 0.4, 0, 1.5), scale=(0.1, 0.17, 2), parent=deck)

# A collection that is placed twice.
kit = bpy.data.collections.new("Kit")
kit.objects.link(bpy.data.objects.new("Crate", stone))
for x in (-3.5, 3.5):
    pile = add("Pile", None, (x, 1, 0.5))
    pile.instance_type, pile.instance_collection = "COLLECTION", kit
add("Bench" if is_second else "Statue", stone, (-3, 5 if is_second else 4, 0.5))

if path.endswith(".blend"):
    # A wall right across the way, in a collection that is unticked.
    drafts = bpy.data.collections.new("Drafts")
    bpy.context.scene.collection.children.link(drafts)
    wall = add("Draft", stone, (0, 10, 2), scale=(40, 0.5, 9))
    bpy.context.scene.collection.objects.unlink(wall)
    drafts.objects.link(wall)
    bpy.context.view_layer.layer_collection.children["Drafts"].exclude = True
    bpy.ops.wm.save_as_mainfile(filepath=path)
elif path.endswith(".fbx"):
    bpy.ops.export_scene.fbx(filepath=path, use_custom_props=True)
elif path.endswith(".obj"):
    bpy.ops.wm.obj_export(filepath=path)
else:
    form = "GLB" if path.endswith(".glb") else "GLTF_SEPARATE"
    bpy.ops.export_scene.gltf(filepath=path, export_format=form, export_extras=True)
