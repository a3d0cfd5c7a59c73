//! The tries at one jump, and the rule for when it is hard.

/// The default persona fails a hard jump on at least this share of its tries.
pub const HARD_FAIL_RATE: f64 = 0.4;
const MIN_TRIES: u32 = 8;

#[derive(Clone, Copy, Debug, Default)]
pub struct Tally {
    pub tries: u32,
    pub failures: u32,
}

impl Tally {
    pub fn rate(self) -> Option<f64> {
        (self.tries > 0).then(|| f64::from(self.failures) / f64::from(self.tries))
    }

    /// By how many standard errors its rate is over that of a hard jump.
    fn excess(self) -> f64 {
        let error = (HARD_FAIL_RATE * (1.0 - HARD_FAIL_RATE) / f64::from(self.tries.max(1))).sqrt();
        (self.rate().unwrap_or(0.0) - HARD_FAIL_RATE) / error
    }

    pub fn is_hard(self) -> bool {
        self.tries >= MIN_TRIES && self.excess() >= 0.0
    }

    /// Whether more tries might well change `is_hard`.
    pub fn is_doubtful(self) -> bool {
        self.tries >= MIN_TRIES && self.excess().abs() < 2.0
    }
}
