import numpy as np

import gpengine
from tests.client.assay import QUICK


def test_the_summary_names_the_one_lab_that_differs():
    labs, x = np.repeat(list("ABCDEFGHIJ"), 6), np.tile(np.arange(6.0), 10)
    y = x + 2 * (labs == "E") + np.random.default_rng(0).normal(0, 0.1, 60)
    model = gpengine.fit({"lab": labs, "x": x, "y": y}, "y", **QUICK)
    assert "Of the known ones, E stands apart." in model.diagnostics().summary
