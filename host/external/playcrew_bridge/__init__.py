"""What Playcrew runs inside Blender. It is also the add-on that lets Playcrew reach an open Blender."""

bl_info = {
    "name": "Playcrew bridge",
    "description": "Shows a review's findings, and lets Playcrew's tools work here while you allow it",
    "blender": (3, 3, 0),
    "location": "3D Viewport > Sidebar > Playcrew",
    "category": "Import-Export",
}


def register() -> None:
    from . import panel

    panel.register()


def unregister() -> None:
    from . import panel

    panel.unregister()
