"""The saved form of Hill curves: their draws."""

import numpy as np

from gpengine.curves.member import Curves
from gpengine.curves.priors import Effect, Priors
from gpengine.curves.sampler import MOST_DRAWS, Draws
from gpengine.gp.training_data import TrainingData
from gpengine.numerics import Array

LARGEST = 1e9  # of a standardised effect


def write_curves(curves: Curves, arrays: dict[str, Array]) -> None:
    for effect, values in curves.drawn.values.items():
        arrays[_key(effect)] = np.vstack([curves.drawn.spreads[effect], values])


def read_curves(data: TrainingData, arrays: dict[str, Array]) -> Curves:
    priors = Priors(data)
    saved = {effect: arrays[_key(effect)] for effect in priors.effects}
    count = next(iter(saved.values())).shape[-1]
    for effect, own in saved.items():
        is_sound = 1 < count <= 2 * MOST_DRAWS and np.abs(own).max() < LARGEST
        if own.shape != (len(effect.term) + 1, count) or not is_sound:
            raise ValueError("its curves don't match its table")
    values = {effect: own[1:].astype(np.float32) for effect, own in saved.items()}
    return Curves(
        priors, Draws(values, {e: own[:1].astype(np.float32) for e, own in saved.items()})
    )


def _key(effect: Effect) -> str:
    return ".".join(["curves", effect.part, *map(str, effect.term.columns)])
