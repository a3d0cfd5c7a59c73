"""Converts between Python's values and the atoms that they cross the sandbox as."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from wit_world.imports import types


def to_plain(atoms: Iterable[types.Atom]) -> Any:
    """Reads a value, such as an event's payload."""
    return read(iter(atoms))


def read(atoms: Iterator[types.Atom]) -> Any:
    match next(atoms, None):
        case None | types.Atom_None_():
            return None
        case types.Atom_Items(count):
            return [read(atoms) for _ in range(count)]
        case types.Atom_Pairs(count):
            return {read(atoms): read(atoms) for _ in range(count)}
        case atom:
            return atom.value


def to_atoms(value: object) -> list[types.Atom]:
    match value:
        case None:
            return [types.Atom_None_()]
        case bool():
            return [types.Atom_Boolean(value)]
        case int() | float():
            return [types.Atom_Number(float(value))]
        case str():
            return [types.Atom_Text(value)]
        case list() | tuple():
            return [types.Atom_Items(len(value)), *(atom for it in value for atom in to_atoms(it))]
        case Mapping():
            pairs = (atom for key, it in value.items() for atom in to_atoms(str(key)) + to_atoms(it))
            return [types.Atom_Pairs(len(value)), *pairs]
    raise TypeError(f"an option cannot be a {type(value).__name__}")
