import { Policy, navigator, run } from "./playcrew.js";

export default class Bot extends Policy {
  static summary = "Takes every pickup, and then goes to the goal.";

  decide() {
    if (navigator.collect(run.pickups()) !== "going") {
      navigator.reachGoals();
    }
  }

  finish() {
    run.recordMetric("pickups_missed", run.pickups().length);
  }
}
