//! Values to and from the flat form that crosses to the host.

use playcrew_guest::glam::Vec4;
use playcrew_guest::shared::wit::types::Atom;
use playcrew_guest::{Color, Vec3};

use crate::heap::{List, Map, Text};
use crate::meter::{Outcome, charge, charge_bytes};
use crate::value::{Value, View};

pub type Atoms = Vec<Atom>;

/// What an atom costs to make here and to read on the other side.
const ATOM_STEPS: usize = 2;
const TEXT_STEPS: usize = 6;

pub fn import(atoms: Atoms) -> Value {
    // The next charge stops a run that this has put over its budget.
    _ = charge(atoms.len() * ATOM_STEPS);
    read(&mut atoms.into_iter())
}

fn read(atoms: &mut std::vec::IntoIter<Atom>) -> Value {
    match atoms.next().unwrap_or(Atom::None) {
        Atom::None => Value::NONE,
        Atom::Boolean(flag) => flag.into(),
        Atom::Number(number) => number.into(),
        Atom::Text(text) => {
            _ = charge_bytes(text.len());
            Text::trusted(&text).into()
        }
        Atom::Vector(vector) => Vec3::from(vector).into(),
        Atom::Color(Color { r, g, b, a }) => Vec4::new(r, g, b, a).into(),
        Atom::Entity(id) => Value::entity(id),
        Atom::Items(count) => List::trusted((0..count).map(|_| read(atoms))).into(),
        Atom::Pairs(count) => {
            let pairs = (0..count).filter_map(|_| Some((read(atoms).object()?, read(atoms))));
            Map::trusted(count as usize, pairs).into()
        }
    }
}

pub fn export(value: Value) -> Outcome<Atoms> {
    let mut atoms = Vec::new();
    write(value, &mut atoms).map(|()| atoms)
}

/// A map. A value that the budget does not cover is given as none.
pub fn export_pairs<'a>(pairs: impl Iterator<Item = (&'a str, Value)>) -> Atoms {
    let (mut atoms, mut count) = (vec![Atom::None], 0);
    for (name, value) in pairs {
        atoms.push(Atom::Text(name.into()));
        atoms.extend(export(value).unwrap_or_else(|_| {
            crate::meter::renew();
            vec![Atom::None]
        }));
        count += 1;
    }
    atoms[0] = Atom::Pairs(count);
    atoms
}

fn write(value: Value, atoms: &mut Atoms) -> Outcome<()> {
    charge(ATOM_STEPS)?;
    atoms.push(match value.view() {
        View::None => Atom::None,
        View::Bool(flag) => Atom::Boolean(flag),
        View::Number(number) => Atom::Number(number),
        View::Entity(id) => Atom::Entity(id),
        View::Vector(vector) => Atom::Vector(vector.into()),
        View::Color(it) => Atom::Color(Color { r: it.x, g: it.y, b: it.z, a: it.w }),
        View::Text(text) => {
            charge(TEXT_STEPS).and_then(|()| Ok(Atom::Text(text.scanned()?.into())))?
        }
        View::List(list) => Atom::Items(list.items().len() as u32),
        View::Map(map) => Atom::Pairs(map.count() as u32),
    });
    match value.view() {
        View::List(list) => list.values().try_for_each(|item| write(item, atoms)),
        View::Map(map) => {
            map.pairs().flat_map(|(key, it)| [key.into(), it]).try_for_each(|it| write(it, atoms))
        }
        _ => Ok(()),
    }
}
