//! Keeps model requests within budgets. Each attempt is given an output limit that fits what is left
//! after the most that its prompt can be.

use std::cell::RefCell;
use std::sync::{Condvar, Mutex, OnceLock, PoisonError};

use playcrew_project::{Code, Result, locked};
use playcrew_studio::usage::{Budget, Spent};

/// A server-side fallback makes a second attempt, perhaps with a more expensive model.
const FALLBACK_FACTOR: u64 = 4;

/// The most tokens that one attempt at a request could use.
#[derive(Clone, Copy)]
pub struct RequestSize {
    pub prompt: u64,
    pub output: u64,
    /// The attempt is not worth making with less room for the reply than this.
    pub min_output: u64,
}

/// A loop's own budget in tokens, which the members of a stage share.
pub struct SharedBudget<'a> {
    /// Returns the budget and how much of it has been used, or `None` if there is no budget.
    read_usage: &'a (dyn Fn() -> Result<Option<(u64, u64)>> + Sync),
    /// The tokens that are set aside for the attempts under way.
    reserved: Mutex<u64>,
    released: Condvar,
    /// Set once a request has been refused for lack of tokens.
    pub exhausted_reason: OnceLock<String>,
}

impl<'a> SharedBudget<'a> {
    pub fn new(read_usage: &'a (dyn Fn() -> Result<Option<(u64, u64)>> + Sync)) -> Self {
        Self {
            read_usage,
            reserved: 0.into(),
            released: Condvar::new(),
            exhausted_reason: OnceLock::new(),
        }
    }

    /// Sets aside up to `wanted` tokens, and returns that amount and the budget. If other attempts
    /// hold the tokens, it waits for them instead of taking fewer.
    fn reserve(&self, wanted: u64) -> Result<(u64, u64)> {
        let mut reserved = locked(&self.reserved);
        loop {
            let (budget, used) = (self.read_usage)()?.unwrap_or((u64::MAX, 0));
            let left = budget.saturating_sub(used).saturating_sub(*reserved);
            if left >= wanted || *reserved == 0 {
                *reserved += wanted.min(left);
                return Ok((wanted.min(left), budget));
            }
            reserved = self.released.wait(reserved).unwrap_or_else(PoisonError::into_inner);
        }
    }
}

/// Permission for one attempt. Drop it once the attempt's usage has been counted.
pub struct Grant<'a> {
    pub output: u64,
    pub may_fall_back: bool,
    reserved: Option<(&'a SharedBudget<'a>, u64)>,
}

impl Drop for Grant<'_> {
    fn drop(&mut self) {
        if let Some((shared_budget, tokens)) = self.reserved {
            *locked(&shared_budget.reserved) -= tokens;
            shared_budget.released.notify_all();
        }
    }
}

/// One member's spending in one run, or for one message.
pub struct BudgetMeter<'a> {
    budget: Budget,
    spent: RefCell<Vec<Spent>>,
    shared_budget: Option<&'a SharedBudget<'a>>,
}

impl<'a> BudgetMeter<'a> {
    pub fn new(
        budget: Budget,
        spent: Vec<Spent>,
        shared_budget: Option<&'a SharedBudget<'a>>,
    ) -> Self {
        Self { budget, spent: spent.into(), shared_budget }
    }

    pub fn add(&self, spent: Spent) {
        self.spent.borrow_mut().push(spent);
    }

    /// Tokens and dollars.
    pub fn totals(&self) -> (u64, f64) {
        let (spent, dollars) =
            (self.spent.borrow(), |it: &Spent| it.dollars(it.model.as_deref().unwrap_or_default()));
        (
            spent.iter().map(Spent::tokens).fold(0, u64::saturating_add),
            spent.iter().map(dollars).sum(),
        )
    }

    /// Fails with [`Code::Blocked`] if a budget has no room for the attempt.
    pub fn grant(&self, model: &str, size: RequestSize) -> Result<Grant<'a>> {
        let ((tokens, dollars), RequestSize { prompt, output, min_output: least }) =
            (self.totals(), size);
        let too_little_left = |budget: String| {
            Code::Blocked.error(format!(
                "{budget} has too little left for a request of up to {} tokens",
                prompt.saturating_add(least)
            ))
        };
        // A prompt costs the most when all of it is written to the cache.
        let cost = |output_tokens| {
            Spent { cache_write_tokens: prompt, output_tokens, ..Spent::default() }.dollars(model)
        };
        // The longest reply that each of the member's budgets allows, after `attempts` prompts.
        let room = |attempts: u64| {
            let by_tokens = self.budget.tokens.map(|most| {
                let room = (most.saturating_sub(tokens) / attempts).checked_sub(prompt);
                (room, format!("my budget of {most} tokens"))
            });
            let by_dollars = self.budget.usd.map(|most| {
                let left = (most - dollars) / attempts as f64 - cost(0);
                let room = (left >= 0.0).then(|| (left / (cost(1) - cost(0))).min(1e15) as u64);
                (room, format!("my budget of ${most}"))
            });
            by_tokens.into_iter().chain(by_dollars).min()
        };
        let mut grant = Grant { output, may_fall_back: true, reserved: None };
        match room(1) {
            Some((Some(room), _)) if room >= least => grant.output = output.min(room),
            Some((_, budget)) => return Err(too_little_left(budget)),
            None => {}
        }
        grant.may_fall_back = room(FALLBACK_FACTOR).is_none_or(|it| it.0 >= Some(output));
        let Some(shared_budget) = self.shared_budget else { return Ok(grant) };
        let attempts = if grant.may_fall_back { 2 } else { 1 };
        let wanted = prompt.saturating_add(grant.output).saturating_mul(attempts);
        let (given, budget) = shared_budget.reserve(wanted)?;
        grant.reserved = Some((shared_budget, given));
        grant.may_fall_back &= given == wanted;
        match given.checked_sub(prompt).filter(|room| *room >= least) {
            Some(room) => grant.output = grant.output.min(room),
            None => {
                let error = too_little_left(format!("the token budget of {budget}"));
                shared_budget.exhausted_reason.get_or_init(|| error.message.clone());
                return Err(error);
            }
        }
        Ok(grant)
    }
}
