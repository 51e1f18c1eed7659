"""One model of each kind, with conditions to ask it about."""

from typing import Any, NamedTuple

import numpy as np
import pytest

import gpengine
from gpengine.fitting import mcmc
from tests.simulated import assay, counted_assay, curve

PLAIN = {"kernel": "matern52", "mean": "constant", "noise": "constant"}
CHANCES = assay(120)["y"]
RNG = np.random.default_rng(0)
KINDS = {
    "mixture": (assay(40), {}),
    "binomial": (counted_assay(), PLAIN | {"likelihood": "binomial"}),
    "hurdle": (
        assay(120) | {"y": np.clip(2 * CHANCES - 0.8, 0, 1)},
        PLAIN | {"likelihood": "hurdle"},
    ),
    "binary": (assay(120) | {"y": RNG.binomial(1, CHANCES)}, PLAIN | {"noise": "auto"}),
    "count": (
        assay(120) | {"y": RNG.poisson(20 * CHANCES)},
        PLAIN | {"kind": "count", "likelihood": "poisson"},
    ),
    "amount": (assay(60) | {"y": np.maximum(50 * assay(60)["y"] - 15, 0)}, {"kind": "amount"}),
    "sparse": (counted_assay(), PLAIN | {"likelihood": "binomial", "inference": "sparse"}),
    "mcmc": (assay(40), PLAIN | {"output_transform": "logit", "fit_method": "mcmc"}),
    "neighbourhoods": (
        curve(1100),
        PLAIN
        | {"kernel": "matern12", "inference": "sparse", "likelihood": "gaussian"}
        | {"output_transform": "identity", "input_transforms": dict.fromkeys("ab", "identity")},
    ),
}


class Case(NamedTuple):
    model: gpengine.Model
    table: dict[str, Any]
    column: str
    grid: np.ndarray
    """Along `column`, over the range tested."""
    fixed: dict[str, Any]

    def rows(self, values):
        return [self.fixed | {self.column: float(value)} for value in values]

    def draws(self, rows, count=4000, **fields):
        """From one dense factorisation of the rows' covariance."""
        return self.model.sample(rows, count, seed=99, **fields).samples


@pytest.fixture(scope="package", params=KINDS)
def case(request):
    table, fields = KINDS[request.param]
    with pytest.MonkeyPatch.context() as patch:
        for name, value in {
            "MOST_CHAINS": 4,
            "DRAWS": 40,
            "WARM_UP": (16, 4),
            "MOST_LEAPS": 4,
        }.items():
            patch.setattr(mcmc, name, value)
        model = gpengine.fit(table, "y", **fields)
    if request.param == "neighbourhoods":
        assert model.describe()["fit"]["neighbourhoods"]
        return Case(model, table, "a", np.linspace(min(table["a"]), max(table["a"]), 150), {"b": 0})
    fixed = {"lab": "A", "drug": "z", "temp": 35} | ({"total": 30} if "total" in table else {})
    return Case(model, table, "dose", np.append(0, np.geomspace(0.001, 100, 150)), fixed)
