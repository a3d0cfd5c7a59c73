//! Tracks how long a bot has gone without beating its best distance.

/// Getting this much nearer counts as progress.
const MIN_PROGRESS: f32 = 0.5;
/// Losing this many metres, as by a fall to a lower floor, costs some seconds of patience. The way
/// back then costs nothing.
const MIN_SETBACK: f32 = 15.0;
const SETBACK_SECONDS: f32 = 2.0;

struct Record<Objective> {
    objective: Objective,
    /// The shortest remaining distance so far.
    best: f32,
    /// The shortest remaining distance since the last setback.
    latest: Option<f32>,
}

pub struct Patience<Objective> {
    records: Vec<Record<Objective>>,
    /// The time from which its patience runs.
    since: f32,
    /// When it last got nearer, even if only by regaining lost ground.
    last_progress: f32,
}

impl<Objective: PartialEq> Patience<Objective> {
    pub fn new() -> Self {
        Self { records: Vec::new(), since: 0.0, last_progress: 0.0 }
    }

    /// In seconds.
    pub fn spent(&self, time: f32) -> f32 {
        time - self.since
    }

    pub fn renew(&mut self, time: f32) {
        (self.since, self.last_progress) = (time, time);
    }

    /// Does not count the last `seconds` against the bot's patience.
    pub fn skip_time(&mut self, seconds: f32) {
        self.since += seconds;
        self.last_progress += seconds;
    }

    /// After a death or a teleport, the way back to where it was costs nothing.
    pub fn note_setback(&mut self) {
        self.records.iter_mut().for_each(|it| it.latest = None);
    }

    /// Records that `left` metres remain to the objective. A fall is a setback only once it has ended
    /// on the ground, since one that ends in a death is none.
    pub fn note(&mut self, objective: Objective, left: f32, is_grounded: bool, time: f32) {
        let Some(record) = self.records.iter_mut().find(|it| it.objective == objective) else {
            self.records.push(Record { objective, best: left, latest: Some(left) });
            return self.renew(time);
        };
        match record.latest {
            _ if left < record.best - MIN_PROGRESS => (record.best, self.since) = (left, time),
            Some(latest) if left < latest - MIN_PROGRESS => self.since += time - self.last_progress,
            Some(latest) if is_grounded && left > latest + MIN_SETBACK => {
                self.since -= SETBACK_SECONDS
            }
            Some(_) => return,
            None => {}
        }
        (record.latest, self.last_progress) = (Some(left), time);
    }
}
