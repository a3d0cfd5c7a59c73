"""A small level with a gap that is too wide."""

# The least and the greatest corner of each box. The gap between the first two is too wide to jump.
BOXES = {
    "Near": [(-3, -1, -4), (3, 0, 4)],
    "Far": [(-3, -1, -18), (3, 0, -10)],
    "Canopy": [(-4, 5, -19), (4, 5.5, 5)],
    "Lava": [(-20, -5, -35), (20, -4, 20)],
}
FACES = [(0, 4, 6, 2), (1, 3, 7, 5), (0, 1, 5, 4), (2, 6, 7, 3), (0, 2, 3, 1), (4, 5, 7, 6)]


def wavefront():
    lines = []
    for number, (name, corners) in enumerate(BOXES.items()):
        lines.append(f"o {name}")
        lines += ["v " + " ".join(str(corners[at >> axis & 1][axis]) for axis in range(3)) for at in range(8)]
        lines += ["f " + " ".join(str(8 * number + at + 1) for at in face) for face in FACES]
    return "\n".join(lines) + "\n"
