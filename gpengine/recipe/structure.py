"""Builds the covariance: the shared response, with factors and groups added around it.

k = shared × Π_factors (1 + departure) × (1 + Σ_groups departure) + Σ offset
"""

from dataclasses import replace

import numpy as np

from gpengine.kernels.binding import Axis, Binder
from gpengine.kernels.covariance import Added, Covariance, added, multiplied
from gpengine.kernels.labels import SameLevel
from gpengine.kernels.parser import parse
from gpengine.parameters import Hyperprior, Parameter, Parameters
from gpengine.recipe.choices import Recipe
from gpengine.recipe.training_data import TrainingData
from gpengine.transforms.inputs import InputMap

DEPARTURE = Hyperprior.around(0.1, 2.0, 1e-7, 1e6)
OFFSET = Hyperprior.around(0.05, 2.0, 1e-7, 1e3)
LEVEL_SPREAD = 1.0  # of a level's log variance about its column's


def build_covariance(
    recipe: Recipe, data: TrainingData, inputs: InputMap, parameters: Parameters, unit: float
) -> Covariance:
    axes = {}
    for name, k in data.numeric.items():
        width, warped = float(inputs.width[k]), inputs.warp_slots[k] >= 0
        middle, width = (0.0, 1.0) if warped else (inputs.low[k] + width / 2, width)
        axes[name] = Axis(k, middle, width, varies=not data.features[k].constant)
    shared = Binder(parameters, axes, unit).bind(parse(recipe.kernel))

    factors: list[Covariance] = []
    groups: list[Covariance] = []
    offsets: list[Covariance] = []
    for name, k in data.labelled.items():
        feature = data.features[k]
        common = parameters.add(Parameter(f"departure[{name}]", DEPARTURE, role="departure"))
        own = replace(DEPARTURE, centre=0.0, scale=LEVEL_SPREAD)
        levels = (feature.levels or ()) if name in recipe.per_level else ()
        slots = [
            parameters.add(Parameter(f"departure[{name}={level}]", own, parent=common))
            for level in levels
        ]
        departure = SameLevel(k, np.array([*slots, common]))
        if feature.role == "group":
            groups.append(departure)
        else:
            factors.append(Added([departure], constant=1.0))
        offset = parameters.add(Parameter(f"offset_variance[{name}]", OFFSET, unit=unit))
        offsets.append(SameLevel(k, np.array([offset])))
    if groups:
        factors.append(Added(groups, constant=1.0))
    return added([multiplied([shared, *factors]), *offsets])
