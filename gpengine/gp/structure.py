"""Builds the latent process: the shared response, with factors and groups added around it.

k = shared × Π_factors (1 + departure) × (1 + Σ_groups departure) + Σ offset + Σ drift
"""

from dataclasses import replace
from math import sqrt

import numpy as np

from gpengine.gp.recipe import NoiseCause, Recipe
from gpengine.gp.training_data import TrainingData
from gpengine.inference.process import LatentProcess
from gpengine.kernels.binding import Axis, Binder, Term
from gpengine.kernels.covariance import Added, Covariance, multiplied
from gpengine.kernels.embeddings import Direction, Embedded, Embedding, Places
from gpengine.kernels.labels import Envelope, SameLevel
from gpengine.kernels.parser import parse
from gpengine.kernels.stationary import Stationary
from gpengine.kernels.walk import RandomWalk
from gpengine.likelihoods.noise_shape import NoiseShape
from gpengine.means import Mean
from gpengine.numerics import Array, Indices
from gpengine.parameters import Hyperprior, Parameter, Parameters
from gpengine.transforms.inputs import InputMap

# Labs usually differ by far less than the response varies, but each may have a curve of its own.
DEPARTURE = Hyperprior.around(0.1, 2.0, 1e-7, 1e6)
LEVEL_DEPARTURE = replace(DEPARTURE, centre=0.0, scale=1.0)  # closer, about its column's
OFFSET = Hyperprior.around(0.05, 2.0, 1e-7, 1e3)  # likewise small, with room to be large
DRIFT = Hyperprior.around(0.02, 2.0, 1e-7, 1e3)
LEVEL_DRIFT = replace(DRIFT, centre=0.0)  # about its column's, though often one lab drifts alone
DRIFT_TREND = Hyperprior.around(3.0, 3.0, 1e-3, 1e5)  # of a walk's slope, over the walk itself
MOST_OWN_DRIFTS = 12  # levels; each adds a hyperparameter
MOST_NOISE_LEVELS = 60  # each adds a hyperparameter, so a column with more shares one noise
WEIGHT = Hyperprior(0.0, 1.0, -30.0, 30.0)  # a direction's lengthscale is about the range
ENVELOPE = Hyperprior(0.0, 0.6, -4.0, 4.0)  # in log sd: a departure may change a few times over


def build_process(
    recipe: Recipe, data: TrainingData, parameters: Parameters, unit: float
) -> LatentProcess:
    """The recipe's prior on this table. `unit` is the size of a standardised variance."""
    if set(recipe.input_transforms) != set(data.numeric):
        raise ValueError("a recipe needs a transform for each numeric column")
    transforms = [(f.column, recipe.input_transforms.get(f.column)) for f in data.features]
    extra = data.x.shape[1] - len(data.features)  # a time, which is scaled already
    transforms += [("", None)] * extra
    zeros = np.array([feature.zero or 0.0 for feature in data.features] + [0.0] * extra)
    inputs = InputMap.build(data.frame, transforms, zeros, parameters)
    axes = {}
    for name, k in data.numeric.items():
        width, warped = float(inputs.width[k]), inputs.warp_slots[k] >= 0
        middle, width = (0.0, 1.0) if warped else (inputs.low[k] + width / 2, width)
        axes[name] = Axis(k, middle, width, varies=name in data.varying)
    shared = Binder(parameters, axes, unit, recipe.alike_lengths).bind(parse(recipe.kernel))
    if recipe.oblique or recipe.placed:
        shared = _embedded(shared, recipe, data, parameters)
    surface, offsets = _with_labels(shared, recipe, data, parameters, unit)
    if recipe.drifts:
        surface = Added([surface, *_drifts(recipe, data, parameters, unit)])
    along = (
        np.array([data.dosing.dose]) if recipe.mean == "hill" and data.dosing else _varying(data)
    )
    return LatentProcess(inputs, surface, offsets, Mean.named(recipe.mean, along, parameters, unit))


def noise_shape(
    follows: tuple[NoiseCause, ...], data: TrainingData, pilot: Array | None, parameters: Parameters
) -> NoiseShape:
    """The shape of varying noise. `pilot` is a first fit's means, if it follows the response."""
    inputs = data.varying if "inputs" in follows else {}
    labels = {
        name: (k, data.levels(name))
        for name, k in data.labelled.items()
        if "labels" in follows and len(data.levels(name)) <= MOST_NOISE_LEVELS
    }
    return NoiseShape.build(parameters, data.frame, len(data.whole), pilot, inputs, labels)


def _with_labels(
    shared: Covariance, recipe: Recipe, data: TrainingData, parameters: Parameters, unit: float
) -> tuple[Covariance, list[SameLevel]]:
    factors: list[Covariance] = []
    groups: list[Covariance] = []
    offsets: list[SameLevel] = []
    for name, k in data.labelled.items():
        envelope = _envelope(name, data, parameters) if name in recipe.uneven else None
        if name not in recipe.placed:
            departure = SameLevel(k, _departures(name, recipe, data, parameters), envelope)
            if data.features[k].role == "group":
                groups.append(departure)
            else:
                factors.append(Added([departure], constant=1.0))
        offset = parameters.add(Parameter(f"offset_variance[{name}]", OFFSET, unit=unit))
        offsets.append(SameLevel(k, np.array([offset]), envelope))
    if groups:
        factors.append(Added(groups, constant=1.0))
    return multiplied([shared, *factors]), offsets


def _drifts(
    recipe: Recipe, data: TrainingData, parameters: Parameters, unit: float
) -> list[Covariance]:
    """Each variance is what a walk gains from the first result to the latest."""
    time, common = len(data.features), Parameter("drift_variance", DRIFT, unit=unit)
    walks: list[Covariance] = [RandomWalk(time, slot := parameters.add(common))]
    if not recipe.drifting:
        trend = Parameter("drift_trend", DRIFT_TREND, parent=slot)
        return [*walks, RandomWalk(time, parameters.add(trend), smooth=True)]
    slope = RandomWalk(time, parameters.add(Parameter("drift_trend", DRIFT_TREND)), smooth=True)
    for name in recipe.drifting:
        parent = parameters.add(replace(common, name=f"drift_variance[{name}]"))
        levels = data.levels(name) if len(data.levels(name)) <= MOST_OWN_DRIFTS else ()
        own = (Parameter(f"drift[{name}={level}]", LEVEL_DRIFT, parent=parent) for level in levels)
        each = SameLevel(
            data.groups[name], np.array([*map(parameters.add, own), parent]), cautious=True
        )
        walks.append(multiplied([each, Added([RandomWalk(time), slope])]))
    return walks


def _embedded(
    term: Covariance, recipe: Recipe, data: TrainingData, parameters: Parameters
) -> Embedded:
    if not isinstance(term, Term) or not isinstance(term.kernel, Stationary):
        raise ValueError("a direction and places need one stationary kernel")
    embeddings: list[Embedding] = []
    if recipe.oblique:
        prior = replace(WEIGHT, scale=WEIGHT.scale / sqrt(len(data.varying)))
        entries = (
            Parameter(f"direction[{c}]", prior, role="direction", positive=False)
            for c in data.varying
        )
        embeddings.append(Direction(_varying(data), np.array([*map(parameters.add, entries)])))
    for name in recipe.placed:
        own = _departures(name, recipe, data, parameters)
        slots = own[:-1] if name in recipe.per_level else own.repeat(len(data.levels(name)))
        embeddings.append(Places(data.labelled[name], slots))
    return Embedded(**vars(term), embeddings=embeddings)


def _departures(label: str, recipe: Recipe, data: TrainingData, parameters: Parameters) -> Indices:
    """The slots of each level's own size of departure, if it has one, and then the column's."""
    common = parameters.add(Parameter(f"departure[{label}]", DEPARTURE, role="departure"))
    slots = [
        parameters.add(Parameter(f"departure[{label}={level}]", LEVEL_DEPARTURE, parent=common))
        for level in (data.levels(label) if label in recipe.per_level else ())
    ]
    return np.array([*slots, common])


def _envelope(label: str, data: TrainingData, parameters: Parameters) -> Envelope:
    slots = [
        parameters.add(Parameter(f"departure_{term}[{label}, {column}]", ENVELOPE, positive=False))
        for term in ("slope", "bend")
        for column in data.varying
    ]
    return Envelope(_varying(data), np.array(slots, dtype=np.intp))


def _varying(data: TrainingData) -> Indices:
    return np.array(list(data.varying.values()), dtype=np.intp)
