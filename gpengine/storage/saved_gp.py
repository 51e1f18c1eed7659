"""The saved form of one GP, and of its posterior."""

import numpy as np
from pydantic import Field

from gpengine.capacity import check_size
from gpengine.fitted import Saved
from gpengine.gp.gp import GP
from gpengine.gp.posterior import PosteriorGP
from gpengine.gp.recipe import Recipe
from gpengine.gp.training_data import TrainingData
from gpengine.inference.cells import Tree
from gpengine.inference.inducing import (
    MOST_POINTS,
    POINTS_WITH_CELLS,
    Support,
    allows_neighbourhoods,
)
from gpengine.inference.posterior import PseudoObservations
from gpengine.inference.uncertainty import ThetaCovariance
from gpengine.limits import Limits
from gpengine.numerics import Array


class SavedPosterior(Saved):
    names: list[str]
    theta: list[float]
    inflation: float = Field(ge=1, le=10)
    jitter: float = Field(ge=0)


def write_gp(gp: GP, key: str, arrays: dict[str, Array]) -> None:
    if gp.pilot is not None:
        arrays[f"{key}.pilot"] = gp.pilot
    if gp.support is not None:
        arrays[f"{key}.points"] = gp.support.points
        if gp.support.tree is not None:
            arrays[f"{key}.tree"] = gp.support.tree.nodes


def read_gp(
    recipe: Recipe, data: TrainingData, key: str, arrays: dict[str, Array], limits: Limits
) -> GP:
    pilot, support = None, None
    check_size(data, f"{key}.points" in arrays, limits)
    if f"{key}.pilot" in arrays:
        pilot = _shaped(arrays, f"{key}.pilot", len(data.x))
    if f"{key}.points" in arrays:
        support = _read_support(data.replicates.conditions, key, arrays)
    gp = GP(recipe, data, pilot, support)
    if f"{key}.tree" in arrays and not allows_neighbourhoods(
        gp.process, data.replicates.conditions
    ):
        raise ValueError("its neighbourhoods don't match its table")
    return gp


def write_posterior(posterior: PosteriorGP, key: str, arrays: dict[str, Array]) -> SavedPosterior:
    if posterior.sites is not None:
        arrays[f"{key}.sites"] = np.array(posterior.sites)
    if posterior.theta_covariance is not None:
        arrays[f"{key}.root"], arrays[f"{key}.moves"] = posterior.theta_covariance
    return SavedPosterior(
        names=posterior.gp.parameters.names,
        theta=posterior.theta.tolist(),
        inflation=posterior.inflation,
        jitter=posterior.factorised.jitter,
    )


def read_posterior(
    gp: GP, saved: SavedPosterior, key: str, arrays: dict[str, Array]
) -> PosteriorGP:
    data, theta, sites, covariance = gp.data, np.array(saved.theta), None, None
    if saved.names != gp.parameters.names or not gp.parameters.admits(theta):
        raise ValueError("its hyperparameters don't belong to its model")
    if gp.has_sites:
        sites = PseudoObservations(*_shaped(arrays, f"{key}.sites", 2, len(data.x)))
    if f"{key}.root" in arrays:
        free, moves = len(gp.parameters.free), f"{key}.moves"
        # With inducing points, the posterior's own algebra checks the number of rows.
        rows = len(data.replicates if gp.support is None else arrays[moves])
        root = _shaped(arrays, f"{key}.root", len(theta), free)
        covariance = ThetaCovariance(root, _shaped(arrays, moves, rows, free))
    return _checked(PosteriorGP(gp, theta, sites, covariance, saved.inflation, saved.jitter))


def write_draws(drawn: PosteriorGP, key: str, arrays: dict[str, Array]) -> None:
    arrays[f"{key}.draws"] = drawn.theta
    arrays[f"{key}.draws.jitter"] = np.broadcast_to(drawn.factorised.jitter, len(drawn.theta))
    if drawn.sites is not None:
        arrays[f"{key}.draws.sites"] = np.array(drawn.sites)


def read_draws(gp: GP, count: int, key: str, arrays: dict[str, Array]) -> PosteriorGP:
    theta, sites = _shaped(arrays, f"{key}.draws", count, len(gp.parameters)), None
    jitter = _shaped(arrays, f"{key}.draws.jitter", count)
    if not gp.parameters.admits(theta) or jitter.min() < 0 or gp.support is not None:
        raise ValueError("its draws don't belong to its model")
    if gp.has_sites:
        sites = PseudoObservations(*_shaped(arrays, f"{key}.draws.sites", 2, count, len(gp.data.x)))
    return _checked(PosteriorGP(gp, theta, sites, jitter=jitter))


def _checked(posterior: PosteriorGP) -> PosteriorGP:
    first_row = posterior.gp.data.conditions.rows(np.arange(1))
    forecast = posterior.marginals(first_row, include_noise=True).moments()
    if not np.isfinite(np.append(posterior.log_evidence, forecast)).all():
        raise ValueError("its model can't explain its table")
    return posterior


def _read_support(conditions: Array, key: str, arrays: dict[str, Array]) -> Support:
    points, nodes = arrays[f"{key}.points"], arrays.get(f"{key}.tree")
    known = {row.tobytes() for row in conditions}
    most = MOST_POINTS if nodes is None else POINTS_WITH_CELLS
    if not 1 <= len(points) <= most or any(row.tobytes() not in known for row in points):
        raise ValueError("its inducing points don't match its table")
    if nodes is None:
        return Support(points)
    tree = Tree(_shaped(arrays, f"{key}.tree", len(nodes), 3))
    if not tree.suits(conditions):
        raise ValueError("its neighbourhoods don't match its table")
    return Support(points, tree)


def _shaped(arrays: dict[str, Array], name: str, *shape: int) -> Array:
    if arrays[name].shape != shape:
        raise ValueError(f"its {name.rpartition('.')[2]} don't match its table")
    return arrays[name]
