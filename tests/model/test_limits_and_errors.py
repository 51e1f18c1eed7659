"""Results past a limit, and results with stated errors, from the fit to the saved form."""

import numpy as np
import pytest

import gpengine
from benchmarks import censoring
from gpengine.tables import training_table
from tests.tables.shorthand import located, refusal

HOURS = np.repeat([0.5, 1, 2, 4, 6, 8, 12, 16, 24], 3)


def decay(hours):
    return 12 * np.exp(-0.4 * np.asarray(hours))


def assayed(hours, seed=0, word="<0.2"):
    levels = decay(hours) * np.exp(np.random.default_rng(seed).normal(0, 0.12, len(hours)))
    return {"hours": hours, "level": [word if y < 0.2 else round(y, 3) for y in levels.tolist()]}


@pytest.fixture(scope="module")
def model():
    return gpengine.fit(assayed(HOURS), "level")


def test_the_curve_carries_on_below_the_limit(model):
    hours = np.array([1, 6, 12, 16])
    forecast = model.predict({"hours": hours}, include_noise=False, coverage=0.99)
    assert ((forecast.lower < decay(hours)) & (decay(hours) < forecast.upper)).all()
    assert forecast.upper[-1] < 0.2
    assert forecast.median[-1] < 0.05
    assert (model.describe()["n_rows"], model.describe()["n_censored"]) == (27, 9)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["peak", "wave", "surface"])
def test_it_beats_dropping_and_substituting(name):
    found = [censoring.one_table(censoring.TRUTHS[name], seed) for seed in range(100, 104)]
    own, dropped, substituted, _, covered = np.mean(found, axis=0)
    assert own < min(dropped, substituted)
    assert 0.9 <= covered <= 0.995


def test_a_word_stands_for_the_limit_that_is_given(model):
    for word in ("BLQ", "nd", "< LOD", "≤0,2"):
        report = gpengine.fit(assayed(HOURS, word=word), "level", detection_limits=[0.2, None])
        assert report.describe()["data_sha256"] == model.describe()["data_sha256"]


def test_the_saved_form_and_the_training_table_keep_the_limits(model):
    loaded, rows = gpengine.load(model.to_bytes()), {"hours": [3, 20]}
    assert loaded.predict(rows).to_rows() == model.predict(rows).to_rows()
    table = training_table(loaded._fitted.dataset)
    assert table.columns["level"][-1] == "<0.2"
    assert gpengine.fit(table, "level").describe()["data_sha256"] == model.describe()["data_sha256"]


def test_diagnostics_take_a_limit_for_a_bound(model):
    found = model.diagnostics()
    assert not found.outliers
    assert found.cross_validation["coverage"] > 0.85
    assert [row.get("censored") for row in found.cross_validation["rows"]].count("below") == 9
    table = assayed(HOURS)
    table["level"][4] = "<0.2"
    (odd,) = gpengine.fit(table, "level", output_transform="log").diagnostics().outliers
    assert (odd["row"], odd["censored"]) == (5, "below")


def test_check_flags_only_a_limit_on_the_wrong_side(model):
    rows = {"hours": [20, 1, 1, 20], "level": ["<0.2", "<0.2", ">5", ">5"]}
    forecast = model.predict(rows, check=True)
    assert forecast.outside_interval.tolist() == [False, True, False, True]
    assert forecast.percentile == pytest.approx([50, 0, 50, 100], abs=2)


def test_added_rows_bring_limits_of_their_own():
    first = gpengine.fit(assayed(HOURS[:18]), "level")
    assert first.describe()["n_censored"] == 0
    second = first.update(assayed(HOURS[18:], word="BLQ"), detection_limits=[0.2, None])
    third = second.update({"hours": [30, 3], "level": ["BLQ", 3.5]})
    fourth = third.update({"hours": [14], "level": ["BLQ"]}, detection_limits=[0.05, None])
    dataset = fourth._fitted.dataset
    assert dataset.y[dataset.sides == -1].tolist() == [0.2] * 10 + [0.05]


def test_a_plot_shows_limits_apart_from_results(model):
    traces = {trace.name: trace for trace in model.plot().data}
    assert (len(traces["Below this limit"].x), len(traces["Measured"].x)) == (9, 18)


@pytest.mark.parametrize(
    "fields", [{"likelihood": "student_t"}, {"likelihood": "hurdle"}, {"fit_method": "cv"}]
)
def test_a_method_that_cannot_take_limits_is_refused(fields):
    table = {"x": range(6), "y": [0.9, 0.7, 0.4, 0.2, "<0.1", 0]}
    assert "past a limit" in str(refusal(gpengine.fit, table, "y", **fields))


def test_limits_alone_are_refused():
    error = refusal(gpengine.fit, {"x": range(4), "y": ["<1", "<1", 2, ">9"]}, "y")
    assert located(error) == [("too_few_rows", None, "y")]


def test_stated_errors_give_the_weighted_least_squares_line():
    rng = np.random.default_rng(0)
    x, errors = np.linspace(0, 1, 30), rng.choice([0.05, 1.0], 30)
    y = 2 + 3 * x + rng.normal(0, errors)
    fields = {"kernel": "linear + constant", "output_transform": "identity", "kind": "real"}
    model = gpengine.fit({"x": x, "y": y, "e": 7 * errors}, "y", standard_error="e", **fields)
    line = np.polyval(np.polyfit(x, y, 1, w=1 / errors), [0, 1])
    assert model.predict({"x": [0, 1]}).mean == pytest.approx(line, abs=0.02)
    scatter = np.mean(((y - np.polyval(np.polyfit(x, y, 1, w=1 / errors), x)) / (7 * errors)) ** 2)
    factor = model.describe()["fit"]["hyperparameters"]["error_factor"]
    assert factor == pytest.approx(scatter, rel=0.4)


def test_a_row_with_a_wide_error_counts_for_little():
    x, y = np.arange(9.0), [10.1, 11.9, 14.0, 16.1, 26.0, 19.9, 22.1, 24.0, 25.9]
    cells = [f"{value} ± {9 if value == 26 else 0.1}" for value in y]
    model = gpengine.load(gpengine.fit({"x": x, "y": cells}, "y").to_bytes())
    forecast = model.predict({"x": 4})
    assert forecast.lower[0] < 18 < forecast.upper[0] < 19.5
    assert not model.diagnostics().outliers


def test_a_new_result_gets_the_error_that_is_usual_at_its_size():
    x = np.linspace(0, 6, 40)
    y = np.exp(x) * (1 + np.random.default_rng(0).normal(0, 0.05, 40))
    table = {"x": x, "y": y, "sem": 0.05 * np.exp(x)}
    model = gpengine.fit(table, "y", output_transform="identity")
    low, high = model.predict({"x": [0.7, 5.3]}).sd
    assert 0.3 < high / (0.05 * np.exp(5.3)) < 3
    assert high > 20 * low


def test_check_allows_for_each_rows_own_error():
    cells = [f"{2 * k + 0.1 * (-1) ** k} ± 0.1" for k in range(9)]
    model = gpengine.fit({"x": range(9), "y": cells}, "y")
    forecast = model.predict({"x": [4, 4], "y": ["14 ± 0.1", "14 ± 10"]}, check=True)
    assert forecast.outside_interval.tolist() == [True, False]


@pytest.mark.parametrize("seed", range(3))
def test_a_response_may_level_off_past_the_limit(seed):
    x = np.repeat(np.arange(10.0), 3)
    y = np.maximum(10 - 1.7 * x, 0.5) + np.random.default_rng(seed).normal(0, 0.2, 30)
    model = gpengine.fit({"x": x, "y": ["<1" if v < 1 else v for v in y]}, "y")
    forecast = gpengine.load(model.to_bytes()).predict({"x": 9})
    assert forecast.lower[0] < 0.5 < forecast.upper[0] < 1.2
