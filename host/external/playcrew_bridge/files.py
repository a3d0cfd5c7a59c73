"""Opens and saves models, by their extension."""

import contextlib
from pathlib import Path
from typing import Any

import bpy

from . import level

# Debian's Blender 3.4 reads glTF with a name that Debian's numpy has dropped.
with contextlib.suppress(ImportError):
    import numpy

    vars(numpy).setdefault("bool", bool)


def known_options(operator: Any, **options: Any) -> dict[str, Any]:
    """Those of the options that this version of Blender has."""
    known = operator.get_rna_type().properties
    return {name: value for name, value in options.items() if name in known}


def open_file(path: Path) -> None:
    if path.suffix.lower() == ".blend":
        bpy.ops.wm.open_mainfile(filepath=str(path), load_ui=False, use_scripts=False)
    else:
        clear()
        add(path)


def clear() -> None:
    bpy.data.batch_remove([*bpy.data.objects, *bpy.data.meshes, *bpy.data.materials])


def add(path: Path) -> None:
    kind = path.suffix.lower()[1:]
    if kind == "blend":
        with bpy.data.libraries.load(str(path)) as (stored, wanted):
            wanted.objects = stored.objects
        for each in wanted.objects:
            bpy.context.scene.collection.objects.link(each)
    elif kind in ("glb", "gltf"):
        # From 4.0 the importer adds a sphere to draw bones with, which would count as a mesh.
        bpy.ops.import_scene.gltf(
            filepath=str(path), **known_options(bpy.ops.import_scene.gltf, disable_bone_shape=True)
        )
        shapes = bpy.data.collections.get("glTF_not_exported")
        bpy.data.batch_remove([*shapes.objects, shapes] if shapes else [])
    elif kind == "fbx":
        bpy.ops.import_scene.fbx(filepath=str(path))
    elif f"{kind}_import" in dir(bpy.ops.wm) and (kind != "stl" or bpy.app.version >= (4, 1)):
        getattr(bpy.ops.wm, f"{kind}_import")(filepath=str(path))
    else:
        getattr(bpy.ops.import_mesh, kind)(filepath=str(path))


def save(path: Path, only_selected: bool) -> None:
    path.parent.mkdir(exist_ok=True)
    kind = path.suffix.lower()[1:]
    if kind == "blend":
        return save_blend(str(path), only_selected)
    with level.as_seen(kind in ("glb", "gltf"), only_selected):
        export(kind, str(path), only_selected)


def export(kind: str, name: str, only_selected: bool) -> None:
    if kind == "fbx":
        bpy.ops.export_scene.fbx(
            filepath=name,
            use_selection=only_selected,
            use_custom_props=True,
            path_mode="COPY",
            embed_textures=True,
        )
    elif kind == "obj":
        bpy.ops.wm.obj_export(filepath=name, export_selected_objects=only_selected, path_mode="COPY")
    else:
        bpy.ops.export_scene.gltf(
            filepath=name,
            export_format="GLB" if kind == "glb" else "GLTF_SEPARATE",
            use_selection=only_selected,
            export_apply=True,
            export_extras=True,
            export_lights=True,
            export_cameras=True,
            **known_options(bpy.ops.export_scene.gltf, use_active_scene=True),
        )


def save_copy(name: str) -> None:
    """It can be moved, and has what was painted on images and not yet saved."""
    for image in bpy.data.images:
        if image.is_dirty:
            image.pack()
    paths = [(it, it.filepath_raw) for it in bpy.data.images if it.filepath_raw.startswith("//")]
    for image, path in paths:
        image.filepath_raw = bpy.path.abspath(path, library=image.library)
    try:
        bpy.ops.wm.save_as_mainfile(filepath=name, copy=True, relative_remap=False)
    finally:
        for image, path in paths:
            image.filepath_raw = path


def save_blend(name: str, only_selected: bool) -> None:
    """The file is moved once it is made, so its images go inside it."""
    chosen = bpy.context.selected_objects if only_selected else []
    for image in bpy.data.images:
        if (
            image.source == "FILE"
            and not image.packed_file
            and Path(bpy.path.abspath(image.filepath)).is_file()
        ):
            image.pack()
    if not only_selected:
        bpy.ops.wm.save_as_mainfile(filepath=name, copy=True, relative_remap=False)
        return
    scene = bpy.data.scenes.new("Selection")
    try:
        for each in chosen:
            scene.collection.objects.link(each)
        # Blender 5 crashes on writing a scene whose view layer is out of date.
        scene.view_layers[0].update()
        bpy.data.libraries.write(name, {scene})
    finally:
        bpy.data.scenes.remove(scene)
