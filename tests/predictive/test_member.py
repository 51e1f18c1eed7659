"""Questions and plots need nothing of a member but its protocol."""

from dataclasses import dataclass

import numpy as np
import pytest

import gpengine
from gpengine.diagnostics.study import Study
from gpengine.likelihoods.marginals import Transformed
from gpengine.model.forecaster import Forecaster
from gpengine.model.plotting import Plotter
from gpengine.model.questions import Questions
from gpengine.predictive.ensemble import Ensemble
from gpengine.transforms.outputs import OutputTransform

TOP_SD, NOISE_SD, EC50 = 0.05, 0.1, 2.0


def hill(x):
    return x[:, 0] / (x[:, 0] + EC50)


@dataclass
class HillPaths:
    tops: np.ndarray
    x: np.ndarray

    def rows(self, which):
        return HillPaths(self.tops, self.x[which])

    def peek(self, every):
        return self.tops[::every] * hill(self.x)

    def pin(self):
        return self.peek(1)


class HillCurve:
    """top × dose / (dose + EC50), where only the top is uncertain."""

    @property
    def split(self):
        return [self]

    has_linear_trend, most_draws = False, np.inf

    def is_log_like(self, column):
        return True

    def marginals(self, at, include_noise):
        sd = np.hypot(TOP_SD * hill(at.x), NOISE_SD * include_noise)
        return Transformed(OutputTransform(), hill(at.x), sd)

    def draw(self, at, count, rng, include_noise, prior):
        return rng.normal(self.paths(count, rng)(at.x).pin(), NOISE_SD * include_noise)

    def paths(self, count, rng):
        tops = rng.normal(1, TOP_SD, (count, 1))
        return lambda x: HillPaths(tops, x)


def test_a_member_that_is_no_gaussian_process_answers_every_question():
    table = {"dose": [0.1, 0.3, 1, 3, 10], "y": [5, 1, 4, 2, 3.5]}  # nothing like the curve
    model = gpengine.fit(table, "y", kind="real", kernel="matern52", mean="constant")
    fitted, ensemble = model._fitted, Ensemble([HillCurve()], np.ones(1), 5)
    curve = Forecaster(ensemble, fitted.dataset, fitted.data, fitted.options, gpengine.Limits())
    half, most = {"dose": EC50}, {"dose": 8}

    assert Questions.predict.answer(curve, half).mean == pytest.approx([0.5])
    assert Questions.sample.answer(curve, half, 500, seed=0).samples.mean() == pytest.approx(
        0.5, abs=0.01
    )
    assert Questions.solve.answer(curve, "dose", 0.5)[0].median == pytest.approx(EC50, rel=0.02)
    assert Questions.compare.answer(curve, most, half).mean == pytest.approx(0.3)
    assert Questions.suggest.answer(curve, bounds={"dose": [0.1, 20]}).rows == [{"dose": 20}]
    assert Questions.suggest.answer(curve, goal="explore").rows[0]["dose"] > 5
    figure = Plotter(curve, Study(fitted, ensemble), model.describe, ()).plot()["figure"]
    (line,) = (trace for trace in figure["data"] if trace["name"] == "Forecast")
    np.testing.assert_allclose(line["y"], hill(np.array(line["x"])[:, None]))
