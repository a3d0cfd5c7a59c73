//! The entities that one component scripts, and what each of them hears.

use std::collections::{BTreeMap, VecDeque};

use super::bindings::{Delivery, Turn};
use super::{Behavior, Happening, MAX_HELD, Moment, clock};
use crate::Entity;

struct Member<T> {
    number: u32,
    script: T,
    /// What came while the game was paused.
    held: VecDeque<Happening>,
}

pub struct Cast<T>(BTreeMap<Entity, Vec<Member<T>>>);

impl<T: Behavior> Cast<T> {
    pub const EMPTY: Self = Self(BTreeMap::new());

    pub fn attach(&mut self, id: Entity, number: u32) {
        self.0.entry(id).or_default().push(Member {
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
            let mut heard: Vec<_> = [None, Some(id)]
                .iter()
                .filter_map(|it| by_target.get(it))
                .flatten()
                .copied()
                .collect();
            heard.sort_unstable();
            let heard = || heard.iter().map(|index| &deliveries[*index].what);
            for member in self.0.get_mut(&id).into_iter().flatten() {
                if stopped {
                    heard().for_each(|it| member.stand_by(id, it));
                } else {
                    std::mem::take(&mut member.held).iter().for_each(|it| member.script.on(id, it));
                    heard().for_each(|it| member.script.on(id, it));
                    member.script.tick(id, Moment { dt, ..now });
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

impl<T: Behavior> Member<T> {
    fn stand_by(&mut self, id: Entity, happening: &Happening) {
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
