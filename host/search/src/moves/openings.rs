//! The first candidates for a target: what anyone would try before anything clever.

use glam::{Vec3, Vec3Swizzles};
use playcrew_game::TICKS_PER_SECOND;
use playcrew_routes::Aim;

use super::Context;
use super::candidate::{Candidate, Draft, Heading, PUSH_TICKS, Until};
use super::dice::Dice;
use super::situation::{Launch, Nature, Situation, Thing};
use super::targets::Target;

const WALK_TICKS: u32 = 4 * TICKS_PER_SECOND;
const LONG_TICKS: u32 = 20 * TICKS_PER_SECOND;
/// How long a button is held, or a place is stood on, in case it takes time.
const HOLD_TICKS: u32 = 3 * TICKS_PER_SECOND + 20;
/// The metres from which a thing is walked up to.
const APPROACH_DISTANCE: f32 = 1.5;
/// The longest wait for things that move.
const MAX_WAIT_TICKS: usize = 10 * TICKS_PER_SECOND as usize;

fn pause(ticks: u32) -> Draft {
    Draft::aimed(Aim::Rest, ticks, Until::empty())
}

impl Situation<'_> {
    /// A start outside a thing, from which a walk enters it.
    fn start_outside(&self, context: &Context, thing: &Thing, launch: Launch) -> Vec3 {
        let (centre, clear) = (thing.bounds.centre(), context.abilities.body.radius + 0.2);
        let starts = [1.0, 2.0, 4.0]
            .map(|it| self.start_behind(launch.spot, centre, it * APPROACH_DISTANCE));
        let is_outside = |it: &Vec3| thing.bounds.distance(*it + Vec3::Y * 0.3) > clear;
        starts.into_iter().find(is_outside).unwrap_or(starts[0])
    }

    fn start_near(&self, context: &Context, thing: &Thing, dice: &mut Dice) -> Option<Vec3> {
        let launches = self.launches_for(context, thing, 3);
        Some(self.start_outside(context, thing, *dice.pick_early(&launches)?))
    }

    /// Touch it, use it, go through it, ride it, and push what is loose onto it.
    pub fn openings_for_thing(
        &self,
        context: &Context,
        target: &Target,
        thing: &Thing,
    ) -> Vec<Candidate> {
        let Some(launch) = target.launches.first() else { return Vec::new() };
        let (start, centre) = (self.start_outside(context, thing, *launch), thing.bounds.centre());
        let (body, jump) = (&context.abilities.body, context.jump());
        let is_within_a_walk =
            thing.bounds.distance(self.graph.point(launch.spot) + Vec3::Y * body.height / 2.0)
                < body.height + 1.0;
        let walk_up = Draft::aimed(Aim::At(centre), WALK_TICKS, Until::ARRIVAL | Until::EDGE);
        let arrive = if is_within_a_walk {
            vec![walk_up, Draft::aimed(Aim::At(centre), 4, Until::EDGE), pause(8)]
        } else {
            vec![pause(2)]
        };
        let then = |drafts: &[Draft]| Candidate::new(start, [&arrive, drafts].concat());
        let others = Vec::from_iter(context.other_buttons());

        let mut all = vec![then(&[])];
        all.extend(others.iter().map(|it| then(&[pause(3).pressing(*it), pause(8)])));
        if context.buttons().clickable.contains(&thing.id) && is_within_a_walk {
            all.push(then(&[Draft { click: Some(thing.id), ..pause(8) }]));
        }
        let leap = Draft::aimed(Aim::At(centre), WALK_TICKS, Until::LANDING).pressing(jump);
        all.push(Candidate::new(
            start,
            vec![Draft { until: walk_up.until | Until::WALL, ..walk_up }, leap],
        ));
        if is_within_a_walk {
            let inward = (thing.bounds.nearest(start).lerp(centre, 0.5) - start)
                .xz()
                .normalize_or(glam::Vec2::X);
            let onward = Draft::new(Heading::NewGround, LONG_TICKS, Until::STALL);
            let through = Draft::aimed(Aim::Along(inward), 2 * TICKS_PER_SECOND, Until::empty());
            all.push(Candidate::new(
                start,
                vec![
                    through,
                    Draft { max_ticks: LONG_TICKS, until: Until::STALL, ..through },
                    onward,
                ],
            ));
            let out = Draft::new(Heading::NewGround, WALK_TICKS, Until::ARRIVAL);
            all.push(then(&[Draft::aimed(Aim::Rest, LONG_TICKS, Until::REST), out]));
            all.push(Candidate::new(
                start,
                vec![
                    Draft { until: Until::ENTRY | Until::ARRIVAL, ..walk_up },
                    Draft::new(Heading::NewGround, WALK_TICKS, Until::LANDING),
                ],
            ));
            all.push(then(&[pause(HOLD_TICKS).pressing(others.iter().sum())]));
        }
        let may_be_covered = thing.nature == Nature::Fixed
            && (!thing.is_solid || thing.bounds.size().y < body.step_height);
        for body in target.helpers.iter().filter(|it| it.nature == Nature::Loose && may_be_covered)
        {
            let push = Draft::aimed(Aim::Push(body.id, centre), PUSH_TICKS, Until::empty());
            let launch = self.launches_for(context, body, 1).first().copied();
            all.extend(launch.map(|it| {
                Candidate::new(self.start_outside(context, body, it), vec![push, pause(30)])
            }));
        }
        all
    }

    /// Walk there, jump there, and do each with every button.
    pub fn openings_for_ground(&self, context: &Context, target: &Target) -> Vec<Candidate> {
        let (aim, jump, mut all) = (Aim::At(target.point), context.jump(), Vec::new());
        let run = Draft::aimed(aim, WALK_TICKS, Until::EDGE | Until::WALL | Until::ARRIVAL);
        let (persist, fly) = (
            Draft::aimed(aim, LONG_TICKS, Until::STALL),
            Draft::aimed(aim, WALK_TICKS, Until::LANDING),
        );
        for launch in target.launches.iter().take(2) {
            let start =
                self.start_behind(launch.spot, target.point, 1.5 + context.abilities.run_up);
            let mut add = |drafts| all.push(Candidate::new(start, drafts));
            add(vec![persist]);
            add(vec![run, persist.pressing(jump)]);
            for button in context.other_buttons().take(3) {
                let rise = Draft { until: Until::APEX, ..fly }.pressing(jump);
                add(vec![run, rise, fly.pressing(button)]);
            }
        }
        all
    }

    /// A start and a first few steps, at random.
    pub fn fresh_candidate(
        &self,
        context: &Context,
        target: &Target,
        dice: &mut Dice,
    ) -> Option<Candidate> {
        let (onward, jump) = (Aim::At(target.point), context.jump());
        let leap = |heading| Draft::new(heading, WALK_TICKS, Until::LANDING).pressing(jump);
        let run =
            |heading| Draft::new(heading, WALK_TICKS, Until::EDGE | Until::WALL | Until::ARRIVAL);
        let helper = dice.pick_early(&target.helpers).filter(|_| dice.chance(0.5));
        let (start, mut drafts) = match helper {
            Some(thing) => {
                let (onto, centre) =
                    (Heading::Onto(thing.id, None), Heading::Fixed(Aim::At(thing.bounds.centre())));
                let ride = Draft::new(
                    Heading::Onto(thing.id, Some(target.point)),
                    LONG_TICKS / 2,
                    Until::CLOSEST | Until::REST,
                );
                let leave = [
                    Draft { max_ticks: dice.scale(1, 30), ..run(Heading::Fixed(onward)) },
                    leap(Heading::Fixed(onward)),
                ];
                let drafts = match thing.nature {
                    Nature::Loose => {
                        let push = Draft::aimed(
                            Aim::Push(thing.id, target.point),
                            PUSH_TICKS,
                            Until::empty(),
                        );
                        [
                            &[
                                push,
                                pause(dice.scale(4, 30)),
                                leap(Heading::Fixed(Aim::On(thing.id, Vec3::ZERO))),
                            ][..],
                            &leave,
                        ]
                        .concat()
                    }
                    Nature::Fixed if !thing.is_solid || dice.chance(0.5) => {
                        vec![Draft { until: run(centre).until | Until::ENTRY, ..run(centre) }]
                    }
                    _ => [&[run(onto), leap(onto), ride][..], &leave].concat(),
                };
                (self.start_near(context, thing, dice)?, drafts)
            }
            None => {
                let (launch, run_up) = (
                    dice.pick_early(&target.launches)?,
                    dice.scale(1, 24) as f32 / 2.0 + context.abilities.run_up,
                );
                (
                    self.start_behind(launch.spot, target.point, run_up),
                    vec![run(Heading::Fixed(onward))],
                )
            }
        };
        let is_cut_short = dice.chance(if drafts.len() > 1 { 0.4 } else { 0.25 });
        if is_cut_short {
            drafts.truncate(dice.below(drafts.len()));
        }
        let improvised = if drafts.len() > 2 { dice.below(3) } else { 2 + dice.below(5) } as u32;
        let waits = target.helpers.iter().any(|it| it.nature == Nature::Moving) && helper.is_some()
            || dice.chance(0.1);
        let wait = if waits { dice.below(MAX_WAIT_TICKS) as u32 } else { 0 };
        Some(Candidate { wait, improvised, ..Candidate::new(start, drafts) })
    }
}
