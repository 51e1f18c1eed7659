"""Simulated years of weekly batches from three labs, of which B may go off from week 27.

    python -m benchmarks.years [--years 50] [--timed 3]

A year has 30 results at its start, and then two from each lab a week. Viability is a logistic
function of temperature and DMSO, with noise on the logit scale. Lab B drifts slowly by 6 noise SDs,
steps by 4, has a bad reagent lot of 4 for ten weeks, or stays as it was.

Forecasts: at a week from 34 to 51, a model with `time` and one without are fitted, and scored on
300 of lab B's results in the next week. Alarms: the version of week 20 scores each later batch, in
a year where B shifts by 1.5 noise SDs and in one where it doesn't. `evaluate`: its interval on 120
rows is set against the difference on 4,000. Time: 52 updates, and a fresh fit of the same rows.
"""

import argparse
import warnings
from collections.abc import Callable
from time import perf_counter
from typing import Any

import numpy as np
from scipy.special import expit

import gpengine
from gpengine.model.model import forecaster_of
from gpengine.model.scoring import score_batch
from gpengine.predictive.track import Alarm, alarms
from gpengine.tables import Revision
from gpengine.training import plan_update

NOISE, ONSET, PINNED, EACH = 0.2, 27, 20, 2
OFFSETS = {"A": 0.0, "B": -0.2, "C": 0.3}

Rows = list[dict[str, Any]]
Shift = Callable[[int], float]
SHIFTS: dict[str, Shift] = {
    "slow drift": lambda week: -6 * max(week - ONSET, 0) / (52 - ONSET),
    "sudden step": lambda week: -4.0 * (week >= ONSET),
    "bad lot": lambda week: -4.0 * (ONSET <= week < ONSET + 10),
    "no change": lambda week: 0.0,
}
"""Lab B's, in noise SDs."""


def batch(rng: np.random.Generator, week: int, shift: Shift, labs: str) -> Rows:
    temp, dmso = rng.uniform(31, 41, len(labs)).round(1), rng.uniform(0, 8, len(labs)).round(1)
    own = [OFFSETS[lab] + NOISE * shift(week) * (lab == "B") for lab in labs]
    y = expit(rng.normal(1.8 - ((temp - 36.5) / 4) ** 2 - 0.15 * dmso + own, NOISE)).round(4)
    rows = zip(labs, temp.tolist(), dmso.tolist(), y.tolist(), strict=True)
    return [{"week": week, "lab": lab, "temp_c": t, "dmso_pct": d, "y": v} for lab, t, d, v in rows]


def year(rng: np.random.Generator, shift: Shift) -> list[Rows]:
    return [batch(rng, week, shift, "ABC" * (EACH if week else 10)) for week in range(53)]


def fit(weeks: list[Rows], **fields: Any) -> gpengine.Model:
    return gpengine.fit([row for week in weeks for row in week], "y", **fields)


def forecasts(seed: int, shift: Shift) -> tuple[float, float, float, float]:
    """The CRPS with time and without, the coverage, and how often `evaluate` holds the truth."""
    rng = np.random.default_rng(seed)
    week = int(rng.integers(34, 52))
    weeks = year(rng, shift)[: week + 1]
    models = [fit(weeks, ignore=["week"]), fit(weeks, time="week")]
    without, timed = gpengine.evaluate(models, batch(rng, week + 1, shift, "B" * 300)).scores

    def difference(count: int) -> Any:
        rows = batch(rng, week + 1, shift, "".join(rng.choice(list(OFFSETS), count)))
        return gpengine.evaluate(models, rows).scores[1].against_first

    truth, found = difference(4_000).mean, [difference(120) for _ in range(4)]
    # Where no drift is found the two are one model, with no difference to cover.
    held = np.mean([each.lower <= truth <= each.upper for each in found])
    return timed.crps, without.crps, timed.coverage, float(held) if truth else np.nan


def raised(model: gpengine.Model, weeks: list[Rows]) -> dict[int, list[Alarm]]:
    """By week, the alarms of a version that scores every later batch."""
    saved, record, found = model.to_bytes(), [], {}
    for week in range(PINNED + 1, len(weeks)):
        grown = plan_update(saved, weeks[week], Revision(), gpengine.Limits()).plan.space.dataset
        record += filter(None, [score_batch(forecaster_of(model), grown, week)])
        found[week] = alarms(record)
    return found


def alarm_year(seed: int) -> tuple[bool, bool]:
    """Whether a shift is named within 20 of its results, and whether a steady year has an alarm."""
    steady = year(np.random.default_rng(seed), SHIFTS["no change"])
    shifted = year(np.random.default_rng(seed), lambda week: -1.5 * (week >= ONSET))
    model = fit(steady[: PINNED + 1], time="week")
    soon = list(raised(model, shifted[: ONSET + 20 // EACH]).values())[ONSET - PINNED - 1 :]
    return any(alarm.level == "B" for own in soon for alarm in own), any(
        raised(model, steady).values()
    )


def last_batch_over_fresh(seed: int) -> float:
    weeks = year(np.random.default_rng(seed), SHIFTS["slow drift"])
    model = fit(weeks[:1], time="week")
    for week in weeks[1:]:
        started = perf_counter()
        model = model.update(week)
    updated = perf_counter()
    fit(weeks, time="week")
    return (updated - started) / (perf_counter() - updated)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--years", type=int, default=50, help="of each kind")
    parser.add_argument("--timed", type=int, default=3, help="years that are run week by week")
    parser.add_argument("--seed", type=int, default=0, help="of the first year")
    given = parser.parse_args()
    warnings.filterwarnings("ignore", "Mean of empty slice")
    seeds = range(given.seed, given.seed + given.years)
    print(f"{'':14}{'CRPS ratio':>12}{'coverage':>12}{'evaluate':>12}")
    for name, shift in SHIFTS.items():
        timed, without, covered, held = np.nanmean([forecasts(s, shift) for s in seeds], axis=0)
        print(f"{name:14}{timed / without:12.3f}{covered:12.3f}{held:12.3f}", flush=True)
    print("Targets: at most 0.5, or 1.03 with no change; 0.85 to 0.95; 0.92 to 0.98.")
    caught, false = np.mean([alarm_year(seed) for seed in seeds], axis=0)
    print(f"shifts named within 20 results: {caught:.0%} (target: at least 90%)")
    print(f"steady years with an alarm: {false:.0%} (target: at most 5%)", flush=True)
    ratios = [f"{last_batch_over_fresh(seed):.2f}" for seed in seeds[: given.timed]]
    print(f"the 52nd batch over a fresh fit: {', '.join(ratios)} (target: at most 0.5)")


if __name__ == "__main__":
    main()
