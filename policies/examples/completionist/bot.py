from playcrew_bot import Policy, Progress, navigator, run


class Bot(Policy):
    """Takes every pickup, and then goes to the goal."""

    def decide(self, time: float) -> None:
        if navigator.collect(run.pickups()) != Progress.GOING:
            navigator.reach_goals()

    def finish(self) -> None:
        run.record_metric("pickups_missed", len(run.pickups()))
