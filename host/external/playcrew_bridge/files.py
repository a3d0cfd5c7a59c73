"""Opens and saves models, by their extension."""

import contextlib
from pathlib import Path
from typing import Any

import bpy

# Debian's Blender 3.4 reads glTF with a name that Debian's numpy has dropped.
with contextlib.suppress(ImportError):
    import numpy

    vars(numpy).setdefault("bool", bool)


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
        bpy.ops.import_scene.gltf(filepath=str(path))
    elif kind == "fbx":
        bpy.ops.import_scene.fbx(filepath=str(path))
    elif kind == "obj" or bpy.app.version >= (4, 1):
        getattr(bpy.ops.wm, f"{kind}_import")(filepath=str(path))
    else:
        getattr(bpy.ops.import_mesh, kind)(filepath=str(path))


def drop_excluded(layer: Any) -> None:
    """An unticked collection is a draft or a kit's source, and the glTF exporter would take it."""
    for child in layer.children:
        drop_excluded(child)
    for collection in [it.collection for it in layer.children if it.exclude]:
        layer.collection.children.unlink(collection)


def save(path: Path, only_selected: bool) -> None:
    path.parent.mkdir(exist_ok=True)
    kind, name = path.suffix.lower()[1:], str(path)
    if kind != "blend" and not only_selected:
        drop_excluded(bpy.context.view_layer.layer_collection)
    if kind == "blend":
        save_blend(name, only_selected)
    elif kind == "fbx":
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
        bpy.data.libraries.write(name, {scene})
    finally:
        bpy.data.scenes.remove(scene)
