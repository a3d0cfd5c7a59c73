"""Writes pieces as a binary glTF, in the different ways in which designers make meshes."""

import json
import math
import struct
from random import Random
from typing import Any

from blockout import Piece, Shape, Vector, turned

SIDES = 12
GROUP_SIZE = 25
ORIGINS = ["scaled", "centre", "corner", "world"]


def unit_mesh(shape: Shape) -> tuple[list[Vector], list[int]]:
    """A prism, one unit across. A cylinder has a flat side towards +X, and a ramp rises that way."""
    if shape == "ramp":
        points = [(x, y, z) for z in (-0.5, 0.5) for x, y in [(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5)]]
    else:
        sides = SIDES if shape == "cylinder" else 4
        corner = (0.5 / math.cos(math.pi / sides), 0.0, 0.0)
        ring = [turned(corner, math.tau * (it + 0.5) / sides) for it in range(sides)]
        points = [(x, y, z) for y in (-0.5, 0.5) for x, _, z in ring]
    count, indices = len(points) // 2, []
    for it in range(count):
        after = (it + 1) % count
        indices += [it, after, count + after, it, count + after, count + it]
    for it in range(1, count - 1):
        indices += [0, it + 1, it, count, count + it, count + it + 1]
    return points, indices


def plus(a: Vector, b: Vector, times: float = 1.0) -> Vector:
    return (a[0] + times * b[0], a[1] + times * b[1], a[2] + times * b[2])


def pose(position: Vector, yaw: float) -> dict[str, Any]:
    return {"translation": position, "rotation": [0, math.sin(yaw / 2), 0, math.cos(yaw / 2)]}


class Document:
    def __init__(self) -> None:
        self.data = b""
        self.lists: dict[str, list[Any]] = {"nodes": [], "meshes": [], "accessors": [], "bufferViews": []}

    def append(self, kind: str, item: dict[str, Any]) -> int:
        self.lists[kind].append(item)
        return len(self.lists[kind]) - 1

    def accessor(self, data: bytes, **fields: Any) -> int:
        view = {"buffer": 0, "byteOffset": len(self.data), "byteLength": len(data)}
        self.data += data
        return self.append("accessors", {"bufferView": self.append("bufferViews", view), **fields})

    def mesh(self, points: list[Vector], indices: list[int]) -> int:
        data = b"".join(struct.pack("<3f", *it) for it in points)
        axes = list(zip(*struct.iter_unpack("<3f", data), strict=True))
        bounds = {"min": [min(it) for it in axes], "max": [max(it) for it in axes]}
        position = self.accessor(data, componentType=5126, count=len(points), type="VEC3", **bounds)
        data = struct.pack(f"<{len(indices)}I", *indices)
        order = self.accessor(data, componentType=5125, count=len(indices), type="SCALAR")
        return self.append(
            "meshes", {"primitives": [{"attributes": {"POSITION": position}, "indices": order}]}
        )

    def node(self, piece: Piece, origin: str, centre: Vector, size: Vector, yaw: float) -> int:
        if piece.shape == "empty":
            return self.append("nodes", {"name": piece.name, **pose(centre, yaw)})
        unit, indices = unit_mesh(piece.shape)
        points = [(x * size[0], y * size[1], z * size[2]) for x, y, z in unit]
        fields = pose(centre, yaw)
        if origin == "scaled":
            points, fields = unit, {**fields, "scale": size}
        elif origin == "corner":
            points = [plus(it, size, 0.5) for it in points]
            fields = pose(plus(centre, turned(size, yaw), -0.5), yaw)
        elif origin == "world":
            points, fields = [plus(turned(it, yaw), centre) for it in points], {}
        return self.append("nodes", {"name": piece.name, "mesh": self.mesh(points, indices), **fields})

    def packed(self, generator: str, roots: list[int]) -> bytes:
        head = {"asset": {"version": "2.0", "generator": generator}, "scene": 0, "scenes": [{"nodes": roots}]}
        text = json.dumps({**head, **self.lists, "buffers": [{"byteLength": len(self.data)}]}).encode()
        text += b" " * (-len(text) % 4)
        chunks = struct.pack("<I4s", len(text), b"JSON") + text
        chunks += struct.pack("<I4s", len(self.data), b"BIN") + self.data
        return struct.pack("<4sII", b"glTF", 2, 12 + len(chunks)) + chunks


def export(pieces: list[Piece], is_twin: bool, yaw: float, rng: Random) -> bytes:
    """Turns the whole level by `yaw`. It draws the same random numbers for a level as for its twin."""
    generator = "Khronos glTF Blender I/O v4.2.57" if rng.random() < 0.8 else "Blockout Exporter 1.0"
    habit, has_groups = rng.choice(ORIGINS), rng.random() < 0.5
    document, roots = Document(), list[int]()
    for number, first in enumerate(range(0, len(pieces), GROUP_SIZE)):
        siblings, pivot, turn = roots, (0.0, 0.0, 0.0), yaw
        if has_groups and rng.random() < 0.7:
            siblings, pivot, turn = [], (rng.randint(-20, 20), rng.randint(0, 3), rng.randint(-20, 20)), 0.0
            group = {"name": f"Group_{number + 1}", "children": siblings, **pose(turned(pivot, yaw), yaw)}
            roots.append(document.append("nodes", group))
        for piece in pieces[first : first + GROUP_SIZE]:
            origin = habit if rng.random() < 0.7 else rng.choice(ORIGINS)
            # A trigger is a box along its node's axes, and a platform's origin follows its path.
            if piece.has_role and origin != "scaled":
                origin = "centre"
            if box := piece.sound if is_twin else piece.faulty:
                centre = turned(plus(box.centre, pivot, -1), turn)
                siblings.append(document.node(piece, origin, centre, box.size, box.yaw + turn))
    return document.packed(generator, roots)
