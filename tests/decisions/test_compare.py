"""Differences and checks, where the truth is known."""

import numpy as np
import pytest

import gpengine

ROW = {"lab": "A", "temp": 33}


def three_labs(seed):
    """Lab B reads 1 higher than A and C."""
    rng = np.random.default_rng(seed)
    lab, temp = np.resize(list("ABC"), 45), rng.uniform(30, 40, 45)
    y = 3 * np.sin(temp / 2) + (lab == "B") + rng.normal(0, 0.2, 45)
    return gpengine.fit({"lab": lab, "temp": temp, "y": y}, "y", kernel="matern52", mean="constant")


@pytest.fixture(scope="module")
def model():
    return three_labs(0)


def test_what_two_labs_share_cancels(model):
    far = {"temp": 44}
    apart = model.predict([far | {"lab": "B"}, far | {"lab": "A"}], include_noise=False)
    assert model.compare({"lab": "B"}, {"lab": "A"}, fixed=far).sd < np.hypot(*apart.sd) / 2


def test_a_difference_errs_by_about_its_own_sd():
    errors = []
    for model in map(three_labs, range(12)):
        real, none = (model.compare({"lab": lab}, {}, fixed=ROW) for lab in "BC")
        assert real.lower > 0
        errors += [(real.mean - 1) / real.sd, none.mean / none.sd]
    assert 0.6 < np.sqrt(np.mean(np.square(errors))) < 1.4


def test_a_row_ties_with_itself(model):
    found = model.compare(ROW | {"y": 1}, ROW)
    assert (found.mean, found.lower, found.upper, found.p_greater) == (0, 0, 0, 0.5)


def test_a_misspelt_column_is_never_passed_over(model):
    with pytest.raises(gpengine.InputError, match="Did you mean 'temp'"):
        model.compare({"tmp": 31}, {"tmp": 39}, fixed=ROW)
    (warning,) = model.compare({"lab": "B", "tmp": 31}, {}, fixed=ROW).warnings
    assert (warning.code, warning.field, warning.column) == ("column_ignored", "a", "tmp")


def test_check_says_when_no_row_has_a_result(model):
    assert "Nothing was checked" in str(model.predict(ROW | {"signal": 1}, check=True).check)
