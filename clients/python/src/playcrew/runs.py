"""Begins or resumes a run: the meter for its budgets counts from its first start."""

from .budget import Budget, Meter, Spent
from .caller import Caller, Run
from .connection import Connection
from .journal import Journal


async def open_run(
    human: Connection, journal: Journal, outer: Run, whole: Budget, each: Budget, *, is_loop: bool
) -> Run:
    """The budgets of a run that this one is inside hold too. A profile's own budget is for loops."""
    roster = await Caller(human, Run()).roster()

    async def totals() -> dict[str, Spent]:
        return {it.id: it.usage.spent for it in roster}

    at_start = await Caller(human, Run(journal, "meter")).step("totals", totals, dict[str, Spent])
    own = {it.id: it.budget for it in roster if is_loop}
    return Run(journal, meters=(*outer.meters, Meter(whole, each, own, at_start, await totals())))
