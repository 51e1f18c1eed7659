"""Full Bayes on one candidate: the draws that forecasts average over, and a report on them."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from gpengine.errors import Notice
from gpengine.fitted import MOST_DRAWS, Interval, Sampling
from gpengine.fitting import mcmc
from gpengine.fitting.candidate import Candidate
from gpengine.fitting.convergence import effective_size, r_hat
from gpengine.gp.member import GPMember, full_name
from gpengine.numerics import Array
from gpengine.numerics.threads import blas_threads
from gpengine.selection.progress import Progress

FEWEST_DRAWS = 16  # that forecasts average over; fewer would leave them visibly random
DRAW_CELLS = 16e6  # the draws' matrices share this many entries
# Past these a warning is given. The first two are the usual bars for trusting a chain.
MOST_R_HAT, LEAST_EFFECTIVE, MOST_DIVERGENT = 1.05, 100, 0.01


def sampled(candidate: Candidate, progress: Progress, goal: float) -> tuple[GPMember, Sampling]:
    """The candidate at draws of θ, and a report on the chains. Each part has its own chains."""
    size, chains = len(candidate.data.replicates), mcmc.chain_count(len(candidate.data.replicates))
    progress.count_to(goal, mcmc.moves(chains) * len(candidate.optima))
    count = int(np.clip(DRAW_CELLS / size**2, FEWEST_DRAWS, MOST_DRAWS))
    optima, intervals, divergences = {}, {}, 0
    with blas_threads(size):
        for part, optimum in candidate.optima.items():
            theta, lost = mcmc.sample(optimum, chains, candidate.seed, progress.step)
            optima[part] = replace(optimum, draws=np.concatenate(theta))
            divergences += lost
            for slot in optimum.gp.parameters.free:
                entry = optimum.gp.parameters.entries[slot]
                intervals[full_name(part, entry.name)] = _interval(
                    entry.in_own_units(theta[..., slot])
                )
    report = Sampling(
        chains=chains,
        draws=mcmc.DRAWS,
        averaged=count,
        divergences=divergences,
        r_hat=max((found.r_hat for found in intervals.values()), default=1.0),
        ess=min((found.ess for found in intervals.values()), default=mcmc.DRAWS),
        hyperparameters=intervals,
    )
    return replace(candidate, optima=optima).member(count), report


def convergence_warnings(report: Sampling) -> Iterator[Notice]:
    """Warnings for chains that disagree, mix slowly or diverge."""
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
