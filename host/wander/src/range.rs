//! Ranges of whole numbers, and what operators make of them.

use wander_abi::STEPS_PER_RUN;

use crate::syntax::Operator;

const LARGEST: i64 = 1 << 52;

/// Whole numbers that a float holds exactly. Negative zero is not one of them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Range {
    low: i64,
    high: i64,
}

impl Range {
    /// That of a local to which nothing has been assigned yet.
    pub const EMPTY: Self = Self { low: LARGEST, high: -LARGEST };
    pub const ZERO: Self = Self { low: 0, high: 0 };
    pub const COUNT: Self = Self { low: 0, high: u32::MAX as i64 };
    pub const STEPS: Self = Self { low: 0, high: STEPS_PER_RUN as i64 };

    pub fn around(all: impl IntoIterator<Item = i128>) -> Option<Self> {
        all.into_iter().try_fold(Self::EMPTY, |range, it| {
            let it = i64::try_from(it).ok().filter(|it| (-LARGEST..=LARGEST).contains(it))?;
            Some(range.join(Self { low: it, high: it }))
        })
    }

    pub fn excludes_zero(self) -> bool {
        self.low > 0 || self.high < 0
    }

    pub fn join(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    /// For an operation whose extremes are at the ends of both ranges.
    pub fn combine(self, other: Self, operation: fn(i128, i128) -> i128) -> Option<Self> {
        let ends = |it: Self| [it.low, it.high].into_iter().filter(move |_| it != Self::EMPTY);
        Self::around(
            ends(self).flat_map(|a| ends(other).map(move |b| operation(a.into(), b.into()))),
        )
    }

    pub fn operate(self, operator: Operator, right: Self) -> Option<Self> {
        match operator {
            Operator::Add => self.combine(right, |a, b| a + b),
            Operator::Subtract => self.combine(right, |a, b| a - b),
            // Zero times a negative number is negative zero, as is -4 % 2.
            Operator::Multiply if self.low.min(right.low) >= 0 || self.low.max(right.low) > 0 => {
                self.combine(right, |a, b| a * b)
            }
            Operator::Remainder if self.low >= 0 && right.low > 0 => {
                Some(self.combine(right, |a, b| a.min(b - 1))?.join(Self::ZERO))
            }
            _ => None,
        }
    }
}
