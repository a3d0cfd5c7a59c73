"""The styles of level. `variants` has the ways in which each goes wrong, by the kind of fault."""

from aloft import Aloft
from walled import LEAKS, Walled

ALOFT_VARIANTS = {"unreachable": ["gap", "gap", "ledge"], "leak": ["lake"], "shortcut": ["stones"]}

STYLES: dict[str, Walled | Aloft] = {
    "lanes": Walled(
        floor="Floor",
        hazard="Lava_Pool",
        scenery="Pillar Crate Barrel Bench",
        row_width=7,
        features=["pool", "pool", "pool", "pit"],
        variants={"leak": LEAKS, "shortcut": ["crates", "crates", "wall_gap"]},
    ),
    "islands": Aloft(
        platforms="Island Slab Platform",
        hazard="Lava_Lake",
        scenery="Tree Boulder Stump",
        stone="Rock",
        pit="Well",
        lengths=(4, 9),
        widths=(4, 7),
        thickness=1.2,
        relief=4,
        turn=60,
        has_ferry=False,
        variants=ALOFT_VARIANTS,
    ),
    "dungeon": Walled(
        floor="Room_Floor",
        hazard="Acid",
        scenery="Column Urn Chest Table",
        row_width=None,
        features=["corridor", "corridor", "pool"],
        variants={"unreachable": ["door", "door", "gap"], "leak": LEAKS, "shortcut": ["crates", "wall_gap"]},
    ),
    "rooftops": Aloft(
        platforms="Roof Roof Warehouse Tenement",
        hazard="KillZone",
        scenery="Antenna Vent Tank Skylight",
        stone="Chimney",
        pit="Yard",
        lengths=(7, 13),
        widths=(6, 10),
        thickness=None,
        relief=6,
        turn=90,
        has_ferry=False,
        variants=ALOFT_VARIANTS,
    ),
    "terraces": Walled(
        floor="Terrace",
        hazard="SpikeTrap",
        scenery="Cypress Planter Urn Bench",
        row_width=8,
        features=["ledge", "ledge", "ledge", "pool"],
        variants={"unreachable": ["ledge", "ledge", "gap"], "leak": LEAKS, "shortcut": ["drop"]},
    ),
    "docks": Aloft(
        platforms="Pier Raft Jetty Barge Pontoon",
        hazard="Water_Deadly",
        scenery="Mast Crate Barrel Bollard",
        stone="Piling",
        pit="Hold",
        lengths=(5, 13),
        widths=(3.5, 6),
        thickness=0.5,
        relief=1,
        turn=90,
        has_ferry=True,
        variants=ALOFT_VARIANTS,
    ),
}
