"""Richer noise models worth trying on a recipe that was fitted with constant noise."""

from collections.abc import Iterator
from math import inf, log, sqrt

import numpy as np

from gpengine.fitting.candidate import Candidate
from gpengine.gp.recipe import NoiseCause, Recipe
from gpengine.gp.structure import noise_shape
from gpengine.parameters import Parameters
from gpengine.selection.space import Space

Shape = tuple[NoiseCause, ...]


MOST_SHAPES = 2  # of varying noise, that are fitted for each scale
LEAST_PROMISE = 0.5  # of log evidence, without which a shape isn't worth its fit
FEWEST_FOR_VARYING = 20  # rows; fewer can't show a change in their scatter
# Up to this many rows on a bound, or this share, may be outliers. More are a peak of their own.
FEW_TIES, FEW_TIES_SHARE = 2, 0.05
OUTLIER_MARGIN = 0.4  # standard deviations past √(2 log n), which n normal residuals seldom reach


def richer_noises(space: Space, candidate: Candidate) -> Iterator[Recipe]:
    """The candidate's recipe with each kind of varying noise, and with heavy tails."""
    asked, recipe, data = space.options.noise, candidate.recipe, candidate.data
    is_open = asked == "auto" and recipe.noise == "constant" and not space.is_constant
    is_open &= _has_noise(candidate)
    is_open &= not recipe.traits.robust_form_of or space.options.likelihood == recipe.likelihood
    if asked == "varying" or (is_open and len(data.x) >= FEWEST_FOR_VARYING):
        gains = {shape: _promise(candidate, shape) for shape in _shapes(candidate)}
        likeliest = sorted(gains, key=lambda shape: -gains[shape])[:MOST_SHAPES]
        for shape in likeliest:
            if asked == "varying" or gains[shape] > LEAST_PROMISE:
                yield recipe.but(noise="varying", noise_follows=shape)
    if robust := robust_alternative(space, candidate):
        yield robust


def _has_noise(candidate: Candidate) -> bool:
    """Without any, a richer model would only fit the rounding."""
    optimum = candidate.optima["response"]
    return not optimum.gp.is_nearly_noiseless(optimum.theta)


def _shapes(candidate: Candidate) -> Iterator[Shape]:
    data = candidate.data
    each: dict[NoiseCause, object] = {
        "response": True,
        "inputs": data.varying,
        "labels": data.labelled,
    }
    causes = tuple(cause for cause, applies in each.items() if applies)
    yield from ((cause,) for cause in causes)
    if len(causes) == 3:
        yield causes


def _promise(candidate: Candidate, shape: Shape) -> float:
    """The log evidence that a shape of noise may gain, by a score test on the held-out misses."""
    optimum, parameters = candidate.optima["response"], Parameters()
    data, summary = optimum.gp.data, optimum.summary
    level = summary.without_row.mean if "response" in shape else None
    found = noise_shape(shape, data, level, parameters)
    if not len(free := parameters.free):
        return -inf
    # The part of each row's held-out variance that is noise, and so would change.
    shares = optimum.gp.row_noise(optimum.theta)[0] / summary.without_row.miss_variance
    features = found.features(data.x, level)[:, free]
    features = shares[:, None] * (
        features - np.average(features, axis=0, weights=shares**2 + 1e-300)
    )
    score = features.T @ (summary.residuals**2 - 1) / 2
    prior = parameters.prior_curvature(parameters.start())
    curvature = prior + features.T @ features / 2
    volumes = np.linalg.slogdet(prior)[1] - np.linalg.slogdet(curvature)[1]
    return float(score @ np.linalg.solve(curvature, score) + volumes) / 2


def robust_alternative(space: Space, candidate: Candidate) -> Recipe | None:
    """The recipe's heavy-tailed form, if the request allows it and some row is far out."""
    options, on_bound = space.options, candidate.data.observed.on_bound
    is_open = options.likelihood == "auto" and options.noise in ("auto", "constant")
    is_open &= options.fit_method != "cv" and not space.fixes_scale and _has_noise(candidate)
    is_tied = on_bound.sum() > max(FEW_TIES, FEW_TIES_SHARE * len(on_bound))
    residuals = candidate.optima["response"].summary.residuals
    has_outlier = np.abs(residuals).max() > OUTLIER_MARGIN + sqrt(2 * log(len(residuals)))
    robust = candidate.recipe.robust_form() if is_open and has_outlier and not is_tied else None
    return None if robust and robust.traits.lacks(candidate.data.observed) else robust
