"""Rolling terrain with rocks and trees, and in it a pit that cannot be left and a hole in the ground."""

import math
from random import Random
from typing import Any

from blockout import Vector
from glb import Document, pose, unit_mesh

QUAD = 1.25
SQUARE_METRES_PER_PROP = 125
PIT_DEPTH = 4.0
Mesh = tuple[list[Vector], list[int]]


def height(x: float, z: float) -> float:
    hills = 6 * math.sin(x / 37) * math.cos(z / 45) + 2.5 * math.sin(x / 13 + 1) * math.sin(z / 17)
    return hills + 0.4 * math.sin(x / 3.1) * math.cos(z / 2.7)


def lathed(profile: list[tuple[float, float]], sides: int) -> Mesh:
    """A closed shape round the Y axis. `profile` has each ring's radius and height, from the top down."""
    angles = [math.tau * it / sides for it in range(sides)]
    points = [(radius * math.cos(it), y, radius * math.sin(it)) for radius, y in profile for it in angles]
    indices = []
    for ring in range(len(profile) - 1):
        for it in range(sides):
            a, b = ring * sides + it, ring * sides + (it + 1) % sides
            indices += [a, b, b + sides] * (profile[ring][0] > 0)
            indices += [a, b + sides, a + sides] * (profile[ring + 1][0] > 0)
    return points, indices


def ground(quads: int, pit: tuple[int, int], hole: tuple[int, int]) -> Mesh:
    def point(i: int, j: int) -> Vector:
        is_in_pit = max(abs(i - pit[0]), abs(j - pit[1])) <= 1
        y = height(pit[0] * QUAD, pit[1] * QUAD) - PIT_DEPTH if is_in_pit else height(i * QUAD, j * QUAD)
        return (i * QUAD, y, j * QUAD)

    row, indices = quads + 1, []
    for j in range(quads):
        for i in range(quads):
            if not (hole[0] - i in (0, 1) and hole[1] - j in (0, 1)):
                a = j * row + i
                indices += [a, a + row, a + row + 1, a, a + row + 1, a + 1]
    return [point(i, j) for j in range(row) for i in range(row)], indices


def generate(side: float, seed: int) -> tuple[bytes, dict[str, Vector]]:
    """The level as a binary glTF, and the place of each planted fault by its kind."""
    rng, document, quads = Random(seed), Document(), round(side / QUAD)
    pit, hole = [(rng.randrange(10, quads - 10), rng.randrange(10, quads - 10)) for _ in range(2)]
    roots = []

    def on_ground(x: float, z: float, lift: float = 0.0) -> Vector:
        return (x, height(x, z) + lift, z)

    def add(name: str, at: Vector, yaw: float = 0.0, **fields: Any) -> None:
        roots.append(document.append("nodes", {"name": name, **pose(at, yaw), **fields}))

    add("Terrain", (0, 0, 0), mesh=document.mesh(*ground(quads, pit, hole)))
    faults = {kind: on_ground(i * QUAD, j * QUAD) for kind, (i, j) in [("softlock", pit), ("leak", hole)]}
    start, goal = on_ground(0.2 * side, 0.22 * side, 0.3), on_ground(0.766 * side, 0.786 * side, 1.1)
    dome = [
        (1.3 * math.sin(math.pi * it / 6) * (it < 6), 1.3 * math.cos(math.pi * it / 6)) for it in range(7)
    ]
    rock = document.mesh(*lathed(dome, 8))
    tree = document.mesh(*lathed([(0, 3.5), (1.4, -3.5), (0, -3.5)], 51))
    for number in range(round(side * side / SQUARE_METRES_PER_PROP)):
        name, mesh, lift = ("Tree", tree, 3.0) if number % 2 else ("Rock", rock, 0.3)
        at = on_ground(rng.uniform(3, side - 3), rng.uniform(3, side - 3), lift)
        if all(math.dist(at, it) > 7 for it in [start, goal, *faults.values()]):
            add(f"{name}.{number:04}", at, rng.uniform(0, 6), mesh=mesh, scale=[rng.uniform(0.7, 1.6)] * 3)
    cube = document.mesh(*unit_mesh("cube"))
    for edge in (-0.5, side + 0.5):
        add("Bound", (side / 2, 5, edge), mesh=cube, scale=(side + 2, 40, 1))
        add("Bound", (edge, 5, side / 2), mesh=cube, scale=(1, 40, side))
    add("PlayerStart", start)
    add("Goal", goal, mesh=cube, scale=(2, 2.8, 2))
    return document.packed("Terrain generator", roots), faults
