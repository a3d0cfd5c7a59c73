//! Mends findings: tries each one's smallest remedy, reviews the result, and goes on to the next
//! remedy where that did not work or broke something.

use std::sync::Arc;

use playcrew_game::Game;
use playcrew_project::{Error, Result};
use playcrew_results::{COMPLETION, Comparison, Edit, Fingerprint, Mend, Trend, Verdict, position};

use crate::edits::apply;
use crate::fault::{Cause, Fault, Leak};
use crate::obstacle::Obstacle;
use crate::proof::Prover;
use crate::reporting::is_a_kind;
use crate::review::{Reviewed, review};
use crate::stage::Job;

/// The most times that the mended level is reviewed, beyond those that only take edits back.
const MAX_ROUNDS: usize = 5;
/// A new finding within this many metres of a mended one may have been caused by its edits.
const BLAME_DISTANCE: f32 = 10.0;
/// A jump is eased until it fails no more often than this, which leaves it well short of being hard.
const MAX_MENDED_FAIL_RATE: f64 = 0.3;

/// Which findings to mend: fingerprints, kinds such as `leak`, or `all`. With none, every finding
/// but the shortcuts.
pub struct Selection(pub Vec<String>);

pub struct Fixed {
    pub before: Reviewed,
    /// The review of the mended level, if any edit is kept.
    pub after: Option<Reviewed>,
    pub mends: Vec<Mend>,
    pub edits: Vec<Edit>,
}

/// The work on one finding.
struct Case {
    fault: Fault,
    /// The index of the review that found it.
    found_in: usize,
    /// Edits that helped, and left the same cause showing somewhere near.
    kept: Vec<Edit>,
    /// The remedy that is being tried, and then those that are left.
    remedies: Vec<Vec<Edit>>,
    has_been_tuned: bool,
    /// Why the last remedy failed.
    reason: Option<String>,
    proof: Option<Comparison>,
}

impl Selection {
    fn names(name: &str, fault: &Fault) -> bool {
        name == "all" || name == fault.fingerprint.to_string() || name == fault.fingerprint.kind()
    }

    fn includes(&self, fault: &Fault) -> bool {
        self.0.is_empty() && !fault.may_be_meant() || self.0.iter().any(|it| Self::names(it, fault))
    }

    fn check(&self, faults: &[Fault]) -> Result<()> {
        let unknown = self.0.iter().find(|name| {
            *name != "all" && !is_a_kind(name) && !faults.iter().any(|it| Self::names(name, it))
        });
        unknown.map_or(Ok(()), |name| {
            Err(Error::unknown("finding", name, faults.iter().map(|it| it.fingerprint.to_string())))
        })
    }
}

fn why_no_remedy(fault: &Fault) -> &'static str {
    match (&fault.cause, &fault.fingerprint) {
        (Cause::Blocked { obstacle: Obstacle::Door { .. }, .. }, _) => {
            "no edit or `param` gets it out of the way, so its script has to be corrected"
        }
        (Cause::Blocked { obstacle: Obstacle::Wall { .. }, .. }, _) => {
            "only you can say whether that object is to go, or to get an opening"
        }
        (Cause::Blocked { .. }, _) => {
            "a fix never moves the goal, and no platform would get the player to it"
        }
        (Cause::Leak(Leak::OpenEdges { .. }), _) => "the level needs walls, or a KillZone under it",
        (_, Fingerprint::ScriptErrors) => "a script has to be corrected",
        _ if fault.tunable.is_some() => "no `param` near it makes it a fair challenge",
        _ => "no edit is known for it, or its objects have a shape or a script that rules one out",
    }
}

impl Case {
    fn new(fault: &Fault, found_in: usize) -> Self {
        let (fault, remedies) = (fault.clone(), fault.candidates.clone());
        Self {
            fault,
            remedies,
            kept: Vec::new(),
            found_in,
            has_been_tuned: false,
            reason: None,
            proof: None,
        }
    }

    fn edits(&self) -> Vec<Edit> {
        self.remedies.first().map_or(Vec::new(), |it| [&self.kept[..], it].concat())
    }

    fn is_open(&self) -> bool {
        !self.remedies.is_empty()
    }

    fn reject(&mut self, reason: String) {
        self.reason = Some(reason);
        self.remedies.drain(..self.remedies.len().min(1));
    }

    fn give_up(&mut self, reason: String) {
        (self.reason, self.remedies) = (Some(reason), Vec::new());
    }

    /// Keeps its edits, and goes on to those of what is left of the finding.
    fn go_on_with(&mut self, rest: &Fault) {
        (self.kept, self.remedies) = (self.edits(), rest.candidates.clone());
    }
}

/// Compares the latest review with the first. Returns whether any case has changed.
fn revise(cases: &mut Vec<Case>, reviews: &[Reviewed], selection: &Selection) -> bool {
    let (before, after) = (&reviews[0], &reviews[reviews.len() - 1]);
    let (mut changed, mut new) = (vec![false; cases.len()], Vec::new());
    for fault in &after.faults {
        let summary = after.words.summary(fault);
        let own = cases.iter().position(|it| it.fault.is_same_as(fault));
        let distance = |case: &Case| {
            let edited = case.edits();
            let is_edited =
                fault.objects().iter().any(|it| edited.iter().any(|edit| edit.entity() == it.name));
            if is_edited { 0.0 } else { case.fault.position.distance(fault.position) }
        };
        let open =
            cases.iter().enumerate().filter(|it| it.1.is_open()).map(|(at, it)| (at, distance(it)));
        let nearest = open
            .filter(|it| it.1 < BLAME_DISTANCE)
            .min_by(|a, b| a.1.total_cmp(&b.1))
            .map(|it| it.0);
        let is_old = before.faults.iter().any(|it| it.is_same_as(fault));
        let Some(at) = own.or(nearest.filter(|_| !is_old)) else {
            // One fault may have hidden another from the first review.
            new.extend(
                (!is_old && selection.includes(fault)).then(|| Case::new(fault, reviews.len() - 1)),
            );
            continue;
        };
        let case = &mut cases[at];
        if !case.is_open() || std::mem::replace(&mut changed[at], true) {
            continue;
        }
        let is_more_of_it = matches!(fault.cause, Cause::Leak(_) | Cause::Shortcut { .. })
            && case.fault.fingerprint.is_same_kind(&fault.fingerprint);
        let has_moved = fault.position.distance(case.fault.position) > 1.0;
        match own {
            _ if is_more_of_it
                && (has_moved || case.remedies.len() == 1)
                && !fault.candidates.is_empty() =>
            {
                case.go_on_with(fault)
            }
            Some(_) => case.reject(format!("its remedies left this: {summary}")),
            None => case.reject(format!("its remedy made a new fault: {summary}")),
        }
    }
    let has_changed = changed.contains(&true) || new.iter().any(Case::is_open);
    cases.extend(new);
    has_changed
}

fn is_still_hard(fault: &Fault, after: &Reviewed) -> bool {
    let Some(gap) = fault.gap() else { return false };
    let mut own = after
        .review
        .jumps
        .iter()
        .filter(|it| position(&it.position).distance(gap.middle()) < gap.width / 2.0 + 1.0);
    own.any(|it| it.fail_rate.is_some_and(|it| it.0 > MAX_MENDED_FAIL_RATE))
}

/// Gives each open case its verdict, and returns whether all are improvements.
fn prove(cases: &mut [Case], reviews: &[Reviewed], job: Job) -> Result<bool> {
    (job.announce)("Proving");
    let (after, mut is_proved) = (&reviews[reviews.len() - 1], true);
    let mut provers = Vec::from_iter(reviews.iter().map(|it| Prover::new(it, after)));
    let mut open = Vec::from_iter(cases.iter_mut().filter(|it| it.is_open()));
    // If fewer players finish, one remedy is taken back at a time, and first one that shuts a way.
    open.sort_by_key(|it| match it.fault.cause {
        Cause::Shortcut { .. } => 0,
        Cause::Leak(_) => 1,
        Cause::Pickup { .. } => 3,
        _ => 2,
    });
    for case in open {
        let is_untaken = |name: &String| {
            after.review.pickups.iter().any(|it| it.name == *name && it.reachable != Some(true))
        };
        let proof = case.proof.insert(provers[case.found_in].prove(&case.fault, job)?);
        let objection = match &case.fault.cause {
            _ if case.remedies.len() > 1 && is_still_hard(&case.fault, after) => {
                "players still fail it often".into()
            }
            Cause::Pickup { pickup, .. } if is_untaken(&pickup.name) => {
                "no run took it after the edit".into()
            }
            _ if proof.verdict == Verdict::Improved => continue,
            _ => format!("the verdict on its remedy was {}", proof.describe()),
        };
        let is_worse = proof.rows.get(COMPLETION).is_some_and(|it| it.verdict == Trend::Worse);
        case.reject(objection);
        is_proved = false;
        if is_worse {
            break;
        }
    }
    Ok(is_proved)
}

/// Edits nothing itself. `before` is a review of `game`.
pub fn fix(
    game: &Arc<dyn Game>,
    before: Reviewed,
    selection: &Selection,
    job: Job,
) -> Result<Fixed> {
    selection.check(&before.faults)?;
    let chosen = before.faults.iter().filter(|it| selection.includes(it));
    let mut cases = Vec::from_iter(chosen.map(|it| Case::new(it, 0)));
    let (mut reviews, mut edits) = (vec![before], Vec::new());
    for round in 1.. {
        for case in
            cases.iter_mut().filter(|it| !it.is_open() && !it.has_been_tuned && round <= MAX_ROUNDS)
        {
            case.has_been_tuned = true;
            case.kept.clear();
            case.remedies.extend(reviews[case.found_in].tuned(&case.fault, job)?);
        }
        let tried = Vec::from_iter(cases.iter().map(Case::edits));
        edits = tried.concat();
        if edits.is_empty() {
            break;
        }
        let mut scene = game.loaded().scene().clone();
        apply(&edits, &mut scene);
        let announce =
            |work: &str| (job.announce)(&format!("Trying the edits: {}", work.to_lowercase()));
        reviews.push(review(game.with_scene(scene), Job { announce: &announce, ..job })?);
        if !revise(&mut cases, &reviews, selection) && prove(&mut cases, &reviews, job)? {
            // A finding whose remedies have just run out may still have a param.
            if round >= MAX_ROUNDS || cases.iter().all(|it| it.is_open() || it.has_been_tuned) {
                break;
            }
        } else if round >= MAX_ROUNDS {
            for (at, case) in cases.iter_mut().enumerate().filter(|it| it.1.is_open()) {
                if tried.get(at) != Some(&case.edits()) {
                    case.give_up(
                        case.reason
                            .clone()
                            .unwrap_or(format!("it was not mended in {MAX_ROUNDS} tries")),
                    );
                }
            }
        }
    }
    let before = reviews.remove(0);
    let after = reviews.pop().filter(|_| !edits.is_empty());
    let mend = |case: Case| Mend {
        fingerprint: case.fault.fingerprint.clone(),
        summary: before.words.summary(&case.fault),
        mended: case.is_open(),
        remedy: case.is_open().then(|| before.words.remedy(&case.fault, &case.edits())),
        reason: (!case.is_open())
            .then(|| case.reason.clone().unwrap_or(why_no_remedy(&case.fault).into())),
        proof: case.proof.clone().filter(|_| case.is_open()),
    };
    let mends = cases.into_iter().map(mend).collect();
    Ok(Fixed { before, after, mends, edits })
}
