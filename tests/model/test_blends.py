"""A question that leaves the total that every run had says so."""

import numpy as np
import pytest

import gpengine


@pytest.fixture(scope="module")
def model():
    rng = np.random.default_rng(0)
    a, b, c = 100 * rng.dirichlet([2, 2, 2], 20).T
    temp = rng.uniform(20, 60, 20)
    table = {"a": a, "b": b, "c": c, "temp": temp, "y": a + temp + rng.normal(0, 1, 20)}
    return gpengine.fit(table, "y", kernel="linear", numeric=["a", "b", "c", "temp"])


def about_the_total(warnings):
    return [own for own in warnings if "sum to 100" in own.message]


def test_only_a_row_with_another_total_is_an_extrapolation(model):
    rows = {"a": [33, 33, 45], "b": [33, 34, 45], "c": [33, 33, 45], "temp": [40] * 3}
    (warning,) = model.predict(rows).warnings
    assert (warning.code, warning.row, warning.value, warning.max) == ("extrapolation", 3, 135, 100)


def test_a_comparison_names_the_side(model):
    found = model.compare({"a": 30}, {"a": 50}, fixed={"b": 35, "c": 35, "temp": 40})
    assert [own.field for own in about_the_total(found.warnings)] == ["b"]


@pytest.mark.parametrize(
    ("column", "fixed", "count"),
    [
        ("a", {"b": 30, "c": 30, "temp": 40}, 1),
        ("temp", {"a": 40, "b": 30, "c": 30}, 0),
        ("temp", {"a": 40, "b": 40, "c": 40}, 1),
    ],
)
def test_a_curve_warns_once_if_it_leaves_the_total(model, column, fixed, count):
    (found,) = model.solve(column, 80, fixed=fixed)
    assert len(about_the_total(found.warnings)) == count


def test_suggestions_keep_it(model):
    assert not [own for each in model.suggest(3) for own in about_the_total(each.warnings)]
