"""Rows to predict are read as the training table was, and notices name them by their ids."""

import io

import numpy as np
import pandas as pd
import pytest

import gpengine

PLAIN = {"kernel": "matern52", "mean": "constant", "noise": "constant", "kind": "real"}
CELLS = np.tile([0, 1500, 3000, 4500, 6000], 4)
Y = CELLS / 1000 + np.repeat([0, 5], 10) + np.random.default_rng(0).normal(0, 0.05, 20)
Y[7] += 2
TABLE = {
    "id": [f"s{k}" for k in range(20)],
    "line": np.repeat(["x", "z"], 10),
    "cells": CELLS,
    "y": Y,
}


@pytest.fixture(scope="module")
def model():
    answers = {
        "rename": {"Cells/well": "cells"},
        "read_as": {"cells": {"none": 0}, "y": {"ND": 0}},
        "thousands_mark": {"cells": ","},
        "fill_down": ["line"],
    }
    roles = {"id_column": "id", "categorical": ["line"], "limits": gpengine.Limits(max_rows=20)}
    return gpengine.fit(TABLE, "y", **PLAIN, **answers, **roles)


def test_rows_and_results_are_read_by_the_models_answers(model):
    typed = b'line,Cells/well,y\nx,none,ND\n,"3,199",3\n'
    meant = {"line": ["x", "x"], "cells": [0, 3199], "y": [0, 3]}
    assert model.predict(typed, check=True).to_rows() == model.predict(meant, check=True).to_rows()
    assert model.suggest(candidates=typed).rows[0]["cells"] == 3199
    gap = model.compare({"Cells/well": "3,000"}, {"cells": "none"}, fixed={"line": "z"})
    assert (gap.mean, gap.warnings) == (pytest.approx(3, abs=0.6), ())


def test_a_label_is_filled_down_across_the_blocks_of_a_file(model):
    model.predict_file(b"line,cells\nz,100\n" + b",do.\n" * 50, out := io.BytesIO())
    means = pd.read_csv(io.BytesIO(out.getvalue())).pred_mean.tolist()
    assert means == pytest.approx([model.predict({"line": "z", "cells": 100}).mean[0]] * 51)


def test_notices_and_outliers_give_the_rows_id(model):
    far, bad = {"id": "far", "line": "x", "cells": 9e3}, {"id": "bad", "line": "q", "cells": 1}
    assert [warning.id for warning in model.predict(far).warnings] == ["far"]
    assert [error.id for error in model.predict([far, bad], on_error="report").errors] == ["bad"]
    with pytest.raises(gpengine.InputError) as refusal:
        model.predict([far | {"y": "high"}, bad], check=True)
    assert [error.id for error in refusal.value.errors] == ["far", "bad"]
    worst = model.diagnostics().outliers[0]
    assert (worst["row"], worst["id"]) == (8, "s7")
