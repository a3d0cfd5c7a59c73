//! The scripts of one component by entity, and the delivery of events to them.

use std::collections::{BTreeMap, VecDeque};

use super::bindings::{Delivery, Turn};
use super::{Behavior, Happening, MAX_HELD, Moment, clock};
use crate::Entity;

struct Attached<T> {
    number: u32,
    script: T,
    /// Events that arrived while the game was paused.
    held: VecDeque<Happening>,
}

pub struct Scripts<T>(BTreeMap<Entity, Vec<Attached<T>>>);

impl<T: Behavior> Scripts<T> {
    pub const EMPTY: Self = Self(BTreeMap::new());

    pub fn attach(&mut self, id: Entity, number: u32) {
        self.0.entry(id).or_default().push(Attached {
            number,
            script: T::attach(id),
            held: VecDeque::new(),
        });
    }

    pub fn detach(&mut self, id: Entity, only: Option<u32>) {
        match only {
            Some(number) => {
                _ = self.0.entry(id).and_modify(|all| all.retain(|it| it.number != number))
            }
            None => _ = self.0.remove(&id),
        }
    }

    pub fn tick(&mut self, now: Moment, order: &[Turn], deliveries: &[Delivery]) {
        let mut by_target: BTreeMap<_, Vec<_>> = BTreeMap::new();
        deliveries
            .iter()
            .enumerate()
            .for_each(|(index, it)| by_target.entry(it.target).or_default().push(index));
        for &Turn { id, stopped, dt } in order {
            let mut received: Vec<_> = [None, Some(id)]
                .iter()
                .filter_map(|it| by_target.get(it))
                .flatten()
                .copied()
                .collect();
            received.sort_unstable();
            let received = || received.iter().map(|index| &deliveries[*index].what);
            for attached in self.0.get_mut(&id).into_iter().flatten() {
                if stopped {
                    received().for_each(|it| attached.handle_while_stopped(id, it));
                } else {
                    std::mem::take(&mut attached.held)
                        .iter()
                        .for_each(|it| attached.script.on(id, it));
                    received().for_each(|it| attached.script.on(id, it));
                    attached.script.tick(id, Moment { dt, ..now });
                }
            }
        }
    }

    pub fn display(&mut self, now: Moment, order: &[Turn]) {
        for &Turn { id, dt, .. } in order.iter().filter(|turn| !turn.stopped) {
            self.0
                .get(&id)
                .into_iter()
                .flatten()
                .for_each(|it| it.script.display(id, Moment { dt, ..now }));
        }
    }
}

impl<T: Behavior> Attached<T> {
    fn handle_while_stopped(&mut self, id: Entity, happening: &Happening) {
        match happening {
            Happening::Event(event) if ["pause", "resume"].contains(&event.name.as_str()) => {
                self.script.on(id, happening)
            }
            Happening::Key(_) | Happening::Action(_) | Happening::Click => {}
            _ if clock::now().paused => {
                if self.held.len() == MAX_HELD {
                    self.held.pop_front();
                }
                self.held.push_back(happening.clone());
            }
            _ => {}
        }
    }
}
