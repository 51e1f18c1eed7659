"""Full Bayes on one candidate: the draws that forecasts average over, and a report on them."""

from collections.abc import Iterator

import numpy as np

from gpengine.errors import Notice
from gpengine.fitted import MOST_DRAWS, Interval, Sampling
from gpengine.fitting import mcmc
from gpengine.fitting.convergence import effective_size, r_hat
from gpengine.fitting.trial import Trial
from gpengine.numerics import Array
from gpengine.numerics.threads import blas_threads
from gpengine.recipe.candidate import Candidate, full_name
from gpengine.recipe.component import Component, Estimate
from gpengine.recipe.problem import Problem
from gpengine.selection.progress import Progress

FEWEST_DRAWS = 16
DRAW_CELLS = 16e6  # the draws' matrices share this many entries
MOST_R_HAT, LEAST_EFFECTIVE, MOST_DIVERGENT = 1.05, 100, 0.01


def sampled(trial: Trial, seed: int, progress: Progress) -> tuple[list[Candidate], Sampling]:
    """A hurdle's parts share no hyperparameter, so each has chains of its own."""
    size = len(trial.data.replicates)
    progress.count_to(0.98, mcmc.ITERATIONS * len(trial.solutions))
    count = int(np.clip(DRAW_CELLS / size**2, FEWEST_DRAWS, MOST_DRAWS))
    kept = np.linspace(0, mcmc.CHAINS * mcmc.DRAWS - 1, count).astype(int)
    components, intervals, divergences = {}, {}, 0
    with blas_threads(size):
        for part, solution in trial.solutions.items():
            chains, problem = mcmc.sample(solution, seed, progress.step), solution.problem
            components[part] = [_at(problem, theta) for theta in np.concatenate(chains.theta)[kept]]
            divergences += chains.divergences
            for slot in problem.parameters.free:
                entry = problem.parameters.entries[slot]
                values = entry.in_own_units(chains.theta[:, :, slot])
                intervals[full_name(part, entry.name)] = _interval(values)
    draws = [
        Candidate(trial.recipe, dict(zip(components, parts, strict=True)))
        for parts in zip(*components.values(), strict=True)
    ]
    report = Sampling(
        chains=mcmc.CHAINS,
        draws=mcmc.CHAINS * mcmc.DRAWS,
        averaged=count,
        divergences=divergences,
        r_hat=max((found.r_hat for found in intervals.values()), default=1.0),
        ess=min((found.ess for found in intervals.values()), default=mcmc.CHAINS * mcmc.DRAWS),
        hyperparameters=intervals,
    )
    return draws, report


def misgivings(report: Sampling) -> Iterator[Notice]:
    advice = "Try a simpler kernel or more rows, or compare the forecasts with another seed's."
    each = report.hyperparameters
    if report.r_hat > MOST_R_HAT:
        name = max(each, key=lambda name: each[name].r_hat)
        message = (
            f"The {report.chains} independent runs of the sampler disagree about {name} (R-hat "
            f"{report.r_hat:.2f}, where up to {MOST_R_HAT} is fine). The table may have several "
            f"explanations, and the forecasts may weigh them wrongly. {advice}"
        )
        yield Notice("chains_disagree", message, value=report.r_hat)
    elif report.ess < LEAST_EFFECTIVE:
        name = min(each, key=lambda name: each[name].ess)
        message = (
            f"The sampler moved slowly: its draws of {name} are worth only {report.ess:.0f} "
            f"independent ones, so that interval is rough. {advice}"
        )
        yield Notice("few_effective_draws", message, value=report.ess)
    if report.divergences > MOST_DIVERGENT * report.draws:
        message = (
            f"The sampler lost its way in {report.divergences} of {report.draws:,} steps, so it "
            f"may have missed some plausible values, and intervals may be too narrow. {advice}"
        )
        yield Notice("sampler_diverged", message, value=float(report.divergences))


def _at(problem: Problem, theta: Array) -> Component:
    mode = problem.condition(theta).mode
    return Component(problem, Estimate(theta, None if mode is None else mode.sites))


def _interval(chains: Array) -> Interval:
    lower, median, upper = np.quantile(chains, [0.025, 0.5, 0.975]).tolist()
    return Interval(
        mean=chains.mean(),
        median=median,
        lower=lower,
        upper=upper,
        r_hat=r_hat(chains),
        ess=effective_size(chains),
    )
