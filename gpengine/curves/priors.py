"""What is expected of a curve before its results, and which of its parts are pooled.

Each part is a centre plus effects: one that all the series share, and one for each level of some
terms. Every effect is Student's t, so one odd drug or lab isn't dragged to the rest.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from math import hypot, log
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from gpengine.curves.cells import Cells
from gpengine.curves.formula import LEVELS, SCATTER, SHAPE, WAVES
from gpengine.curves.layout import Layout, Term
from gpengine.gp.training_data import TrainingData
from gpengine.numerics import Array

DEGREES = 5
SPREAD_DEGREES = 3  # a learned spread is half of a t, which allows both none and a large one
USUAL_SLOPE, TRANSITION = 1.3, 6.0  # narrow doses were chosen to span a steep curve's transition
FEW_TRIALS = 20  # with fewer, a deviance is too lumpy to show heavy tails
OFF = -1e3


class Prior(NamedTuple):
    centre: float
    common: float
    """The spread of the effect that all the series share."""
    own: float = 0.0
    """That of a curve's own effect."""
    is_learned: bool = False


@dataclass(frozen=True, eq=False)
class Effect:
    """What each level of a term adds to one part."""

    part: str
    term: Term
    spread: float
    is_learned: bool = False
    """Whether `spread` is only the scale of the prior on the spread."""

    @property
    def is_fitted(self) -> bool:
        """A group's only level can't be told from the average, so its effect stays 0."""
        return len(self.term) > 1 or not self.term.columns


class Priors:
    """A table's layout and cells, with the effects that its curves have."""

    def __init__(self, data: TrainingData) -> None:
        self.layout = layout = Layout(data)
        self.cells = cells = Cells.of(layout)
        self._is_bounded = cells.scale.is_bounded
        self._slope = max(USUAL_SLOPE, TRANSITION / layout.width)
        self.of_part = self._of_curves(cells) | _of_noise(cells)
        self.effects = [*self._pooled(), *self._departures()]

    def centres(self, series: Array) -> dict[str, Array]:
        """Each part's centre, as a column with a row for each series."""
        each = {name: np.full((len(series), 1), own.centre) for name, own in self.of_part.items()}
        return each | {"midpoint": self.layout.centres(series)}

    def _of_curves(self, cells: Cells) -> dict[str, Prior]:
        width, size = self.layout.width, cells.scale.range
        found = {
            "baseline": Prior(0.0, 1.6) if self._is_bounded else Prior(0.5, 0.7),
            "gain": Prior(0.0, 0.0),
            "active": _gate(0.85),
            "rising": _gate(0.5),
            "size": Prior(2.0, 1.4, 1.0, True) if self._is_bounded else Prior(0, 0.3, 0.3, True),
            "midpoint": Prior(0.0, 0.25 * width, 0.25 * width, True),
            "slope": Prior(log(self._slope), 0.4, 0.3, True),
            "skewed": _gate(0.25),
            "skew": Prior(0.0, 0.7, 0.4),
            "phased": _gate(0.25),
            "phase": Prior(0.0, 0.3, 0.3),
            "gap": Prior(0.0, 0.4, 0.5),
            "phase_slope": Prior(0.0, 0.2, 0.3),
            "departs": _gate(0.05),
            "departure": Prior(log(0.03 * size), 0.0, 1.0),
        }
        assert {*found, *WAVES} == {*SHAPE, *LEVELS}
        return found | dict.fromkeys(WAVES, Prior(0.0, 0.0, 1.0))

    def _pooled(self) -> Iterator[Effect]:
        root, curves = self.layout.root, self.layout.curves
        for part, (_, common, own, is_learned) in self.of_part.items():
            if curves is root:
                common, own = hypot(common, own), 0.0
            if common:
                yield Effect(part, root, common)
            if own:
                yield Effect(part, curves, own, is_learned)

    def _departures(self) -> Iterator[Effect]:
        """How labs, plates and cell lines may differ."""
        layout, is_bounded = self.layout, self._is_bounded
        has_gain = False
        for term in layout.terms[1:]:
            spreads = {}
            if layout.treatments.isdisjoint(term.columns):
                spreads = {"baseline": 0.4} if is_bounded else {"baseline": 0.02, "gain": 0.1}
            if term is not layout.curves:
                is_designed = set(term.columns) <= set(layout.factors)
                spreads["midpoint"] = 0.15 * layout.width if is_designed else 0.3 / self._slope
            if term is layout.finest or len(term) == 1:
                spreads["noise"] = 0.2
                if term is not layout.curves:
                    spreads |= {"slope": 0.15, "size": 0.4 if is_bounded else 0.05}
            has_gain |= "gain" in spreads
            yield from (Effect(part, term, spread, True) for part, spread in spreads.items())
        if has_gain:  # it lets all the plates' gains move together, and changes no curve
            yield Effect("gain", layout.root, 0.2)


def _of_noise(cells: Cells) -> dict[str, Prior]:
    trials = float(np.median(cells.weight / cells.count)) if cells.is_counted else np.inf
    has_replicates = cells.count.max() > 1 and trials > 1
    size = 0.05 if cells.is_counted else 0.06 * cells.scale.range
    found = {
        "noise": Prior(log(size), 1.0),
        "tilted": _gate(0.4, own=0),
        "tilt": Prior(0.0 if cells.scale.is_bounded else 0.4, 0.6),
        "swell": Prior(-1.0, 1.5),
        "shared": _gate(0.2, own=0) if has_replicates else Prior(OFF, 0),
        "sharing": Prior(-0.7, 0.8),
        "tailed": _gate(0.3, own=0) if trials >= FEW_TRIALS else Prior(OFF, 0),
        "tails": Prior(0.7, 0.7),
    }
    assert {*found} == {*SCATTER}
    return found


def _gate(chance: float, own: float = 0.6) -> Prior:
    """A feature that a curve has by this chance. A screen learns how many of its curves do."""
    return Prior(float(stdtrit(DEGREES, chance)), (1 - own**2) ** 0.5, own)
