"""Holds members to budgets. The host counts and prices the tokens; this only compares."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from .errors import PlaycrewError

# The host rounds costs, so fewer tokens of a priced model could cost 0 too.
ENOUGH_TO_PRICE = 1000


class Spent(NamedTuple):
    tokens: int = 0
    usd: float = 0


class BudgetSpent(PlaycrewError):
    """Raised in place of the first call or step after a budget is used up."""


@dataclass(frozen=True, kw_only=True)
class Budget:
    tokens: int | None = None
    usd: float | None = None

    def __post_init__(self) -> None:
        if not all(limit is None or limit >= 0 for limit in (self.tokens, self.usd)):
            raise PlaycrewError("invalid_arguments", f"{self} is below 0", "leave a limit out to have none")

    def check(self, spent: Spent, owner: str) -> None:
        if self.tokens is not None and spent.tokens >= self.tokens:
            raise BudgetSpent("budget_spent", f"{owner} has spent its budget of {self.tokens} tokens")
        if self.usd is not None and spent.usd >= self.usd:
            raise BudgetSpent("budget_spent", f"{owner} has spent its budget of ${self.usd}")
        if self.usd is not None and spent.tokens >= ENOUGH_TO_PRICE and not spent.usd:
            why = f"{owner} has a budget in dollars, and uses a model with no known price"
            raise BudgetSpent("budget_spent", why, "give the budget in tokens")


UNLIMITED = Budget()


@dataclass
class Meter:
    """One run's spending: each member's total now, less its total when the run began."""

    whole: Budget
    each: Budget
    own: Mapping[str, Budget]
    at_start: Mapping[str, Spent]
    now: dict[str, Spent]
    reserved: Counter[str] = field(default_factory=Counter)

    def count(self, totals: Mapping[str, Spent]) -> None:
        """Replies may come out of order, and a total never falls."""
        for member, total in totals.items():
            self.now[member] = max(total, self.now.get(member, total))

    def spent_by(self, member: str) -> Spent:
        before = self.at_start.get(member, Spent())
        now = self.now.get(member, before)
        return Spent(now.tokens - before.tokens, round(now.usd - before.usd, 6))

    def _standings(self, member: str | None) -> Iterator[tuple[Budget, Spent, str]]:
        shares = [self.spent_by(it) for it in self.now]
        yield self.whole, Spent(sum(it.tokens for it in shares), sum(it.usd for it in shares)), "the run"
        if member:
            for budget in (self.each, self.own.get(member, UNLIMITED)):
                yield budget, self.spent_by(member), member

    def check(self, member: str | None, tokens: int = 0) -> None:
        """`tokens` are about to be used."""
        for budget, spent, owner in self._standings(member):
            budget.check(spent, owner)
            wanted = spent.tokens + self.reserved[owner] + tokens
            if tokens and budget.tokens is not None and wanted > budget.tokens:
                why = f"{owner} has too little of its budget of {budget.tokens} tokens left for {tokens} more"
                raise BudgetSpent("budget_spent", why)

    @contextmanager
    def reserve(self, member: str | None, tokens: int) -> Iterator[None]:
        """Keeps other steps from counting on tokens that this one may use."""
        shares = Counter({owner: tokens for _, _, owner in self._standings(member)})
        self.reserved.update(shares)
        try:
            yield
        finally:
            self.reserved.subtract(shares)


@dataclass
class Rounds:
    """The model requests that a member has reported in one piece of work."""

    member: str
    most: int
    made: int
    store: Callable[[int], None]

    def count(self) -> None:
        self.made += 1
        self.store(self.made)

    def check(self, more: int) -> None:
        if self.made + more > self.most:
            raise BudgetSpent("budget_spent", f"{self.member} has spent its {self.most} rounds")
