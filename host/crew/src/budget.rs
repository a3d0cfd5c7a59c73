//! Keeps model requests within budgets. Each attempt is given an output limit that fits what is left
//! after the most that its prompt can be.

use std::cell::RefCell;
use std::sync::{Condvar, Mutex, OnceLock, PoisonError};

use playcrew_project::{Code, Result, locked};
use playcrew_studio::usage::{Budget, Spent};

/// A server-side fallback makes a second attempt, perhaps with a dearer model.
const FALLBACK_FACTOR: u64 = 4;

/// The most that an attempt could use.
#[derive(Clone, Copy)]
pub struct Size {
    pub prompt: u64,
    pub output: u64,
    /// With less room for a reply, it is not worth making.
    pub least_output: u64,
}

/// A loop's own budget in tokens, which the members of a stage share.
pub struct Pool<'a> {
    /// The budget and what has been used of it, if there is one.
    standing: &'a (dyn Fn() -> Result<Option<(u64, u64)>> + Sync),
    /// By the attempts that are under way.
    reserved: Mutex<u64>,
    released: Condvar,
    /// Why it could not pay for a request.
    pub shortage: OnceLock<String>,
}

impl<'a> Pool<'a> {
    pub fn new(standing: &'a (dyn Fn() -> Result<Option<(u64, u64)>> + Sync)) -> Self {
        Self { standing, reserved: 0.into(), released: Condvar::new(), shortage: OnceLock::new() }
    }

    /// Up to `wanted`. It waits for the other attempts rather than take less on their account.
    fn reserve(&self, wanted: u64) -> Result<(u64, u64)> {
        let mut reserved = locked(&self.reserved);
        loop {
            let (budget, used) = (self.standing)()?.unwrap_or((u64::MAX, 0));
            let left = budget.saturating_sub(used).saturating_sub(*reserved);
            if left >= wanted || *reserved == 0 {
                *reserved += wanted.min(left);
                return Ok((wanted.min(left), budget));
            }
            reserved = self.released.wait(reserved).unwrap_or_else(PoisonError::into_inner);
        }
    }
}

/// Leave for one attempt. It is to be dropped once the attempt has been counted.
pub struct Grant<'a> {
    pub output: u64,
    pub may_fall_back: bool,
    reserved: Option<(&'a Pool<'a>, u64)>,
}

impl Drop for Grant<'_> {
    fn drop(&mut self) {
        if let Some((pool, tokens)) = self.reserved {
            *locked(&pool.reserved) -= tokens;
            pool.released.notify_all();
        }
    }
}

/// One member's spending in one run, or for one message.
pub struct Meter<'a> {
    budget: Budget,
    spent: RefCell<Vec<Spent>>,
    pool: Option<&'a Pool<'a>>,
}

impl<'a> Meter<'a> {
    pub fn new(budget: Budget, spent: Vec<Spent>, pool: Option<&'a Pool<'a>>) -> Self {
        Self { budget, spent: spent.into(), pool }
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
    pub fn grant(&self, model: &str, size: Size) -> Result<Grant<'a>> {
        let ((tokens, dollars), Size { prompt, output, least_output: least }) =
            (self.totals(), size);
        let short = |budget: String| {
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
            Some((_, budget)) => return Err(short(budget)),
            None => {}
        }
        grant.may_fall_back = room(FALLBACK_FACTOR).is_none_or(|it| it.0 >= Some(output));
        let Some(pool) = self.pool else { return Ok(grant) };
        let attempts = if grant.may_fall_back { 2 } else { 1 };
        let wanted = prompt.saturating_add(grant.output).saturating_mul(attempts);
        let (given, budget) = pool.reserve(wanted)?;
        grant.reserved = Some((pool, given));
        grant.may_fall_back &= given == wanted;
        match given.checked_sub(prompt).filter(|room| *room >= least) {
            Some(room) => grant.output = grant.output.min(room),
            None => {
                let error = short(format!("the token budget of {budget}"));
                pool.shortage.get_or_init(|| error.message.clone());
                return Err(error);
            }
        }
        Ok(grant)
    }
}
