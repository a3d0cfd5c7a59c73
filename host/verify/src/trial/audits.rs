//! Rows for a baseline that is an audit, and whether one of its findings is still there.

use glam::Vec3;
use indexmap::IndexMap;
use playcrew_game::Observation;
use playcrew_results::{FindingMetric, FindingRecord, Fingerprint, Metrics, Row, position};

/// Two audits report the same small fault within this many metres.
const SAME_PLACE: f32 = 3.0;
/// A distant finding is matched to another known fault only if that fault is this many times
/// nearer.
const CLEARLY_NEARER: f32 = 3.0;

/// What one audit found.
#[derive(Clone)]
pub struct AuditResult {
    pub metrics: Metrics,
    pub findings: Vec<FindingRecord>,
    /// What it could not try.
    pub search_gaps: Vec<String>,
}

/// Compares the audits, taking for the later side the worst value among its audits. `level` is the
/// earlier side.
pub fn rows(
    own: Option<&FindingMetric>,
    (before, after): (&AuditResult, &[AuditResult]),
    level: &dyn Observation,
) -> IndexMap<String, Row> {
    let row = |name: &String| {
        let worst = after.iter().filter_map(|it| it.metrics.get(name)).reduce(f64::max);
        (name.clone(), Row::new(name, before.metrics.get(name), worst))
    };
    let mut rows: IndexMap<_, _> = before.metrics.0.keys().map(row).collect();
    if let Some(fault) = own
        .filter(|it| it.fingerprint.needs_a_search())
        .and_then(|it| Fault::find_in(before, it, level))
    {
        let remains = after.iter().flat_map(|it| &it.findings).any(|it| fault.may_match(it));
        let name = &fault.measure.metric;
        rows.shift_insert(0, name.clone(), Row::new(name, Some(1.0), Some(remains.into())));
    }
    rows
}

/// One finding of the earlier audit, beside the others of its kind.
struct Fault<'a> {
    measure: &'a FindingMetric,
    places: Vec<Vec3>,
    others: Vec<&'a FindingRecord>,
    level: &'a dyn Observation,
}

fn is_at_a_place(measure: &FindingMetric) -> bool {
    matches!(measure.fingerprint, Fingerprint::Softlock(_) | Fingerprint::Leak(_))
}

fn is_of_an_entity(measure: &FindingMetric) -> bool {
    measure.fingerprint.needs_a_search() && !is_at_a_place(measure)
}

fn places_of(finding: &FindingRecord) -> Vec<Vec3> {
    finding.evidence.positions.iter().map(position).collect()
}

fn distance(these: &[Vec3], those: &[Vec3]) -> f32 {
    let all = these.iter().flat_map(|a| those.iter().map(|b| a.distance(*b)));
    all.fold(f32::INFINITY, f32::min)
}

impl<'a> Fault<'a> {
    /// `None` if that audit did not find it, and so cannot show that it has gone.
    fn find_in(
        audit: &'a AuditResult,
        measure: &'a FindingMetric,
        level: &'a dyn Observation,
    ) -> Option<Self> {
        let same_kind =
            audit.findings.iter().filter(|it| it.fingerprint.is_same_kind(&measure.fingerprint));
        let (own, others): (Vec<_>, Vec<_>) = same_kind.partition(|it| {
            let is_at_its_place = distance(&places_of(it), &measure.places) < SAME_PLACE / 2.0;
            it.fingerprint == measure.fingerprint || is_at_a_place(measure) && is_at_its_place
        });
        let places =
            own.iter().flat_map(|it| places_of(it)).chain(measure.places.clone()).collect();
        (!own.is_empty()).then_some(Self { measure, places, others, level })
    }

    /// A trap may be large, and each audit may mark it elsewhere. So a later finding is taken
    /// for this one unless it is plainly one of the others.
    fn may_match(&self, later: &FindingRecord) -> bool {
        if !later.fingerprint.is_same_kind(&self.measure.fingerprint) {
            return false;
        } else if is_of_an_entity(self.measure) {
            return self.others.iter().all(|it| it.fingerprint != later.fingerprint);
        }
        let (seen, others) =
            (places_of(later), Vec::from_iter(self.others.iter().flat_map(|it| places_of(it))));
        let [to_own, to_others] = [&self.places, &others].map(|it| distance(&seen, it));
        match [&self.places, &others].map(|it| self.can_walk(&seen, it)) {
            [true, false] => true,
            [false, true] => false,
            _ => to_others >= to_own || to_others >= SAME_PLACE.max(to_own / CLEARLY_NEARER),
        }
    }

    fn can_walk(&self, from: &[Vec3], to: &[Vec3]) -> bool {
        let has_path = |a: Vec3, b: Vec3| self.level.has_nav_path(a, b);
        from.first().is_some_and(|a| to.iter().any(|b| has_path(*a, *b) && has_path(*b, *a)))
    }
}
