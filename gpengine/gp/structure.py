"""Builds the latent process: the shared response, with factors and groups added around it.

k = shared × Π_factors (1 + departure) × (1 + Σ_groups departure) + Σ offset
"""

from dataclasses import replace

import numpy as np

from gpengine.gp.recipe import Recipe
from gpengine.gp.training_data import TrainingData
from gpengine.inference.process import LatentProcess
from gpengine.kernels.binding import Axis, Binder
from gpengine.kernels.covariance import Added, Covariance, multiplied
from gpengine.kernels.labels import Envelope, SameLevel
from gpengine.kernels.parser import parse
from gpengine.means import Mean
from gpengine.numerics import Indices
from gpengine.parameters import Hyperprior, Parameter, Parameters
from gpengine.transforms.inputs import InputMap

# Labs usually differ by far less than the response varies, but each may have a curve of its own.
DEPARTURE = Hyperprior.around(0.1, 2.0, 1e-7, 1e6)
LEVEL_DEPARTURE = replace(DEPARTURE, centre=0.0, scale=1.0)  # closer, about its column's
OFFSET = Hyperprior.around(0.05, 2.0, 1e-7, 1e3)  # likewise small, with room to be large
ENVELOPE = Hyperprior(0.0, 0.6, -4.0, 4.0)  # in log sd: a departure may change a few times over


def build_process(
    recipe: Recipe, data: TrainingData, parameters: Parameters, unit: float
) -> LatentProcess:
    """The recipe's prior on this table. `unit` is the size of a standardised variance."""
    if set(recipe.input_transforms) != set(data.numeric):
        raise ValueError("a recipe needs a transform for each numeric column")
    transforms = [(f.column, recipe.input_transforms.get(f.column)) for f in data.features]
    zeros = np.array([feature.zero or 0.0 for feature in data.features])
    inputs = InputMap.build(data.frame, transforms, zeros, parameters)
    axes = {}
    for name, k in data.numeric.items():
        width, warped = float(inputs.width[k]), inputs.warp_slots[k] >= 0
        middle, width = (0.0, 1.0) if warped else (inputs.low[k] + width / 2, width)
        axes[name] = Axis(k, middle, width, varies=name in data.varying)
    shared = Binder(parameters, axes, unit, recipe.alike_lengths).bind(parse(recipe.kernel))
    surface, offsets = _with_labels(shared, recipe, data, parameters, unit)
    return LatentProcess(
        inputs, surface, offsets, Mean.named(recipe.mean, _varying(data), parameters, unit)
    )


def _with_labels(
    shared: Covariance, recipe: Recipe, data: TrainingData, parameters: Parameters, unit: float
) -> tuple[Covariance, list[SameLevel]]:
    factors: list[Covariance] = []
    groups: list[Covariance] = []
    offsets: list[SameLevel] = []
    for name, k in data.labelled.items():
        envelope = _envelope(name, data, parameters) if name in recipe.uneven else None
        common = parameters.add(Parameter(f"departure[{name}]", DEPARTURE, role="departure"))
        slots = [
            parameters.add(Parameter(f"departure[{name}={level}]", LEVEL_DEPARTURE, parent=common))
            for level in (data.levels(name) if name in recipe.per_level else ())
        ]
        departure = SameLevel(k, np.array([*slots, common]), envelope)
        if data.features[k].role == "group":
            groups.append(departure)
        else:
            factors.append(Added([departure], constant=1.0))
        offset = parameters.add(Parameter(f"offset_variance[{name}]", OFFSET, unit=unit))
        offsets.append(SameLevel(k, np.array([offset]), envelope))
    if groups:
        factors.append(Added(groups, constant=1.0))
    return multiplied([shared, *factors]), offsets


def _envelope(label: str, data: TrainingData, parameters: Parameters) -> Envelope:
    slots = [
        parameters.add(Parameter(f"departure_{term}[{label}, {column}]", ENVELOPE, positive=False))
        for term in ("slope", "bend")
        for column in data.varying
    ]
    return Envelope(_varying(data), np.array(slots, dtype=np.intp))


def _varying(data: TrainingData) -> Indices:
    return np.array(list(data.varying.values()), dtype=np.intp)
