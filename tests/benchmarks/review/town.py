"""A walled town of houses with three floors. One yard has no way out, and one plot has no ground."""

from random import Random

from blockout import Shape, Vector
from glb import Document, unit_mesh

PLOT, HOUSE, STOREY, FLOORS = 32.0, 20.0, 3.2, 3
RAMP, LANE = 8.0, 2.5


class Town:
    def __init__(self) -> None:
        self.document, self.roots = Document(), list[int]()
        shapes: list[Shape] = ["cube", "ramp"]
        self.meshes = {it: self.document.mesh(*unit_mesh(it)) for it in shapes}

    def add(self, name: str, low: Vector, high: Vector, shape: Shape = "cube") -> None:
        centre = [(a + b) / 2 for a, b in zip(low, high, strict=True)]
        size = [b - a for a, b in zip(low, high, strict=True)]
        node = {"name": f"{name}.{len(self.roots):04}", "mesh": self.meshes[shape]}
        self.roots.append(self.document.append("nodes", {**node, "translation": centre, "scale": size}))

    def walls(self, x: float, z: float, side: float, top: float, has_a_door: bool) -> None:
        self.add("Wall", (x - 0.3, 0, z - 0.3), (x, top, z + side + 0.3))
        self.add("Wall", (x + side, 0, z - 0.3), (x + side + 0.3, top, z + side + 0.3))
        self.add("Wall", (x, 0, z - 0.3), (x + side, top, z))
        self.add("Wall", (x + 2 * has_a_door, 0, z + side), (x + side, top, z + side + 0.3))

    def house(self, x: float, z: float) -> None:
        """Ramps lead up along the two sides in turn, and the top floor is a roof terrace."""
        self.walls(x, z, HOUSE, (FLOORS - 1) * STOREY + 2, has_a_door=True)
        for floor in range(1, FLOORS):
            top, lane = floor * STOREY, z if floor % 2 else z + HOUSE - LANE
            rest = z + LANE if floor % 2 else z
            self.add("Ramp", (x + 4, top - STOREY, lane), (x + 4 + RAMP, top, lane + LANE), "ramp")
            self.add("Floor", (x + 4 + RAMP, top - 0.3, lane), (x + HOUSE, top, lane + LANE))
            self.add("Floor", (x, top - 0.3, rest), (x + HOUSE, top, rest + HOUSE - LANE))

    def yard(self, x: float, z: float) -> None:
        """A ramp leads over its wall, and none leads back."""
        self.walls(x + RAMP, z, 8, 2.5, has_a_door=False)
        self.add("Ramp", (x - 0.3, 0, z + 2), (x + RAMP - 0.3, 2.5, z + 2 + LANE), "ramp")


def generate(plots: int, seed: int) -> tuple[bytes, dict[str, Vector]]:
    """The level as a binary glTF, and the place of each planted fault by its kind."""
    town, side = Town(), plots * PLOT
    corners = [(i * PLOT, j * PLOT) for i in range(plots) for j in range(plots)]
    yard, hole = Random(seed).sample(corners[1:-1], 2)
    for x, z in corners:
        if (x, z) == hole:
            town.add("Street", (x, -1, z), (x + PLOT, 0, z + 15))
            town.add("Street", (x, -1, z + 17), (x + PLOT, 0, z + PLOT))
            town.add("Street", (x, -1, z + 15), (x + 15, 0, z + 17))
            town.add("Street", (x + 17, -1, z + 15), (x + PLOT, 0, z + 17))
        else:
            town.add("Street", (x, -1, z), (x + PLOT, 0, z + PLOT))
            (town.yard if (x, z) == yard else town.house)(x + 6, z + 6)
    town.walls(0, 0, side, 15, has_a_door=False)
    middle, roof = side - PLOT / 2, (FLOORS - 1) * STOREY
    town.add("Goal", (middle - 1, roof, middle - 1), (middle + 1, roof + 2, middle + 1))
    town.roots.append(town.document.append("nodes", {"name": "PlayerStart", "translation": [3, 0.1, 3]}))
    faults = {"softlock": (yard[0] + 18, 0.0, yard[1] + 10), "leak": (hole[0] + 16, 0.0, hole[1] + 16)}
    return town.document.packed("Town generator", town.roots), faults
