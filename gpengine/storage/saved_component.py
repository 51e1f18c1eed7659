"""The saved form of one latent process: what it rests on, and what fitting decided about it."""

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from gpengine.capacity import check_size
from gpengine.inference.cells import Tree
from gpengine.inference.inducing import MOST_POINTS, POINTS_WITH_CELLS, Support, has_room_for_cells
from gpengine.inference.posterior import Readings
from gpengine.inference.uncertainty import Doubt
from gpengine.likelihoods.gaussian import Gaussian
from gpengine.limits import Limits
from gpengine.numerics import Array
from gpengine.recipe.component import Component, Estimate
from gpengine.recipe.parts import Part
from gpengine.recipe.problem import Problem


class Saved(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class SavedComponent(Saved):
    names: list[str]
    theta: list[float]
    inflation: float = Field(ge=1, le=10)
    jitter: float = Field(ge=0)


def write_problem(problem: Problem, key: str, arrays: dict[str, Array]) -> None:
    if problem.pilot is not None:
        arrays[f"{key}.pilot"] = problem.pilot
    if problem.support is not None:
        arrays[f"{key}.points"] = problem.support.points
        if problem.support.tree is not None:
            arrays[f"{key}.tree"] = problem.support.tree.nodes


def read_problem(part: Part, key: str, arrays: dict[str, Array], limits: Limits) -> Problem:
    data, pilot, support = part.data, None, None
    check_size(data, f"{key}.points" in arrays, limits)
    if f"{key}.pilot" in arrays:
        pilot = _shaped(arrays, f"{key}.pilot", len(data.x))
    if f"{key}.points" in arrays:
        support = _read_support(data.replicates.conditions, key, arrays)
    problem = Problem(part.recipe, data, pilot, support)
    if f"{key}.tree" in arrays and not has_room_for_cells(
        problem.process, data.replicates.conditions
    ):
        raise ValueError("its neighbourhoods don't match its table")
    return problem


def write_component(component: Component, key: str, arrays: dict[str, Array]) -> SavedComponent:
    theta, sites, doubt, inflation, jitter = component.estimate
    if sites is not None:
        arrays[f"{key}.sites"] = np.array(sites)
    if doubt is not None:
        arrays[f"{key}.root"], arrays[f"{key}.moves"] = doubt
    names = component.problem.parameters.names
    return SavedComponent(names=names, theta=theta.tolist(), inflation=inflation, jitter=jitter)


def read_component(
    problem: Problem, saved: SavedComponent, key: str, arrays: dict[str, Array]
) -> Component:
    data, theta, sites, doubt = problem.data, np.array(saved.theta), None, None
    if saved.names != problem.parameters.names or not problem.parameters.admits(theta):
        raise ValueError("its hyperparameters don't belong to its model")
    if type(problem.likelihood) is not Gaussian:
        sites = Readings(*_shaped(arrays, f"{key}.sites", 2, len(data.x)))
    if f"{key}.root" in arrays:
        free, moves = len(problem.parameters.free), f"{key}.moves"
        # With inducing points, the posterior's own algebra checks the number of rows.
        rows = len(data.replicates if problem.support is None else arrays[moves])
        root = _shaped(arrays, f"{key}.root", len(theta), free)
        doubt = Doubt(root, _shaped(arrays, moves, rows, free))
    component = Component(problem, Estimate(theta, sites, doubt, saved.inflation, saved.jitter))
    trials = None if data.observed.trials is None else data.observed.trials[:1]
    forecast = component.marginals(data.x[:1], trials, include_noise=True).moments()
    if not np.isfinite([component.log_evidence, *np.ravel(forecast)]).all():
        raise ValueError("its model can't explain its table")
    return component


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
