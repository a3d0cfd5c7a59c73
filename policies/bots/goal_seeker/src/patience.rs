//! How long a bot has gone without getting further than it ever has.

/// Getting this much nearer counts as progress.
const PROGRESS: f32 = 0.5;

struct Record<Aim> {
    aim: Aim,
    /// The least way that it has ever had left.
    best: f32,
    /// The least since it was last set back.
    latest: Option<f32>,
}

pub struct Patience<Aim> {
    records: Vec<Record<Aim>>,
    /// The time from which its patience runs.
    since: f32,
    /// When it last got nearer, if only over old ground.
    last_gain: f32,
}

impl<Aim: PartialEq> Patience<Aim> {
    pub fn new() -> Self {
        Self { records: Vec::new(), since: 0.0, last_gain: 0.0 }
    }

    /// In seconds.
    pub fn spent(&self, time: f32) -> f32 {
        time - self.since
    }

    pub fn renew(&mut self, time: f32) {
        (self.since, self.last_gain) = (time, time);
    }

    /// These seconds, which have just passed, cost nothing.
    pub fn excuse(&mut self, seconds: f32) {
        self.since += seconds;
        self.last_gain += seconds;
    }

    /// After a death or a teleport, the way back to where it was costs nothing.
    pub fn set_back(&mut self) {
        self.records.iter_mut().for_each(|it| it.latest = None);
    }

    /// It has `left` metres to go to its aim.
    pub fn note(&mut self, aim: Aim, left: f32, time: f32) {
        let Some(record) = self.records.iter_mut().find(|it| it.aim == aim) else {
            self.records.push(Record { aim, best: left, latest: Some(left) });
            return self.renew(time);
        };
        match record.latest {
            _ if left < record.best - PROGRESS => (record.best, self.since) = (left, time),
            Some(latest) if left < latest - PROGRESS => self.since += time - self.last_gain,
            Some(_) => return,
            None => {}
        }
        (record.latest, self.last_gain) = (Some(left), time);
    }
}
