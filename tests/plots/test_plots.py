"""A plot shows what `predict` says. Plotly itself checks each figure as `plot` builds it."""

import numpy as np
import pytest

import gpengine
from gpengine.plots.style import labels
from tests.client.assay import ASSAY, QUICK
from tests.simulated import assay, counted_assay

KINDS = ("curves", "surface", "held_out", "calibration", "groups", "relevance")
PLAIN = {"kernel": "matern52", "mean": "constant"}


@pytest.fixture(scope="module")
def model():
    return gpengine.fit(assay(60), "y", **PLAIN)


def named(figure, name):
    return [trace for trace in figure.data if trace.name == name]


def test_curves_and_bands_are_the_forecasts(model):
    fixed = {"temp": 35, "drug": "x"}
    figure = model.plot(column="dose", by="lab", fixed=fixed, draws=2)
    labs = [note.text for note in figure.layout.annotations]
    assert labs == ["<b>lab A</b>", "<b>lab B</b>", "<b>lab C</b>"]
    assert len(named(figure, "Plausible curves")) == 2 * 3
    curve = named(figure, "Forecast")[1]
    rows = [fixed | {"lab": "B", "dose": dose} for dose in curve.x[1:]]
    np.testing.assert_allclose(curve.y[1:], model.predict(rows, include_noise=False).median)
    for name, noisy in (("Response, 95%", False), ("New result, 95%", True)):
        lower, upper = np.split(np.array(named(figure, name)[1].y), 2)
        wanted = model.predict(rows, include_noise=noisy)
        np.testing.assert_allclose([lower[1:], upper[::-1][1:]], [wanted.lower, wanted.upper])


def test_a_heat_map_is_the_forecast_for_the_average_lab(model):
    figure = model.plot("surface", column="dose", second="temp")
    heat, view = figure.data[0], figure.layout.meta
    assert list(view["average_over"]) == ["lab"]
    row = view["fixed"] | {"dose": heat.x[5], "temp": heat.y[20]}
    wanted = model.predict(row, include_noise=False, average_over=["lab"])
    assert heat.z[20][5] == pytest.approx(wanted.median[0])


def test_a_dilution_series_gets_a_log_axis_with_its_control_and_only_its_own_range():
    doses = [0, 0.01, 0.1, 1, 10, 100, 0, 0.01, 0.1, 1]
    table = {"drug": list("aaaaaabbbb"), "dose": doses, "y": [9, 9, 8, 5, 2, 1, 9, 8, 7, 6]}
    figure = gpengine.fit(table, "y", **QUICK).plot()
    axis = figure.layout.xaxis
    assert (axis.type, axis.ticktext) == ("log", ("0", "0.01", "0.1", "1", "10", "100"))
    assert named(figure, "Measured")[0].x[0] == axis.tickvals[0] < 0.01
    assert [curve.x[-1] for curve in named(figure, "Forecast")] == [100, 1]
    assert gpengine.fit(ASSAY, "signal", **QUICK).plot().layout.xaxis.type is None


def test_a_heat_map_leaves_blank_the_doses_that_a_drug_was_not_given():
    table = {"drug": list("aaaabbb"), "dose": [0, 1, 2, 3, 1, 2, 2], "y": [9, 8, 5, 2, 9, 8, 7]}
    model = gpengine.fit(table, "y", **QUICK)
    heat = model.plot("surface", column="dose", second="drug").data[0]
    z = np.array(heat.z, dtype=float)
    shown = [np.array(heat.x)[np.isfinite(strip)][[0, -1]] for strip in z]
    np.testing.assert_allclose(shown, [[0, 3], [1, 2]])
    turned = model.plot("surface", column="drug", second="dose").data[0]
    np.testing.assert_allclose(np.array(turned.z, dtype=float).T, z)


def test_a_heat_map_has_room_for_each_label():
    table = {"drug": [f"d{k // 2}" for k in range(80)], "dose": [1, 2] * 40, "y": np.arange(80.0)}
    figure = gpengine.fit(table, "y", **QUICK).plot("surface", column="dose", second="drug")
    assert figure.layout.height > 40 * 1.4 * figure.layout.font.size


def test_rows_at_other_settings_are_set_apart():
    table = {"a": [1, 2, 3, 4] * 2, "b": [0] * 4 + [9] * 4, "y": [1, 2, 3, 4, 6, 7, 8, 9.5]}
    figure = gpengine.fit(table, "y", **QUICK).plot(column="a", fixed={"b": 9})
    assert named(figure, "Measured")[0].y == (6, 7, 8, 9.5)
    assert named(figure, "Measured at other settings")[0].y == (1, 2, 3, 4)


def test_calibration_ends_at_the_reported_coverage(model):
    points = dict(zip(*(model.plot("calibration").data[1][axis] for axis in "xy"), strict=True))
    assert points[0.9] == model.diagnostics().cross_validation["coverage"]
    assert list(points) == [0.1, 0.3, 0.5, 0.7, 0.9, 0.98]
    assert list(points.values()) == sorted(points.values())


@pytest.mark.parametrize(
    "table",
    [
        counted_assay(30),
        assay(30) | {"y": (assay(30)["y"] > 0.6) * 1},
        assay(30) | {"y": np.ones(30) * 3},
        {"drug": list("aabbccdd"), "medium": list("xyxyxyxy"), "y": [1, 2, 3, 4, 5, 6, 7, 9.5]},
    ],
    ids=["successes", "binary", "constant", "labels alone"],
)
def test_every_kind_of_table_has_every_plot_and_a_report(table, tmp_path):
    model = gpengine.fit(table, "y", **PLAIN)
    for kind in KINDS:
        assert "null" not in model.plot(kind).update_layout(meta=0).to_json()
    model.save_report(tmp_path / "report.html")
    assert model.describe()["data_sha256"] in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"kind": "pie"}, "kind must be one of"),
        ({"column": "dse"}, "Did you mean 'dose'"),
        ({"by": "temp"}, "needs a column of labels"),
        ({"column": "dose", "fixed": {"dose": 1}}, "two parts"),
        ({"fixed": {"lab": "Z"}}, "Unknown lab"),
        ({"draws": 21}, "from 0 to 20"),
        ({"fixed": {"dose": 1, "temp": 35, "drug": "x", "lab": "A"}}, "No column is left"),
    ],
)
def test_a_plot_that_cant_be_drawn_says_why(model, fields, words):
    with pytest.raises(gpengine.InputError, match=words):
        model.plot(**fields)


def notes(figure):
    return figure.layout.title.text.replace("<br>", " ")


def test_each_runs_curve_goes_through_its_own_results_and_no_further():
    rng = np.random.default_rng(0)
    table = [
        {
            "lab": lab,
            "plate": f"{lab}{plate}",
            "t": t,
            "y": 10 * k + 3 * plate + t + rng.normal(0, 0.1),
        }
        for k, lab in enumerate("ABC")
        for plate in (1, 2)
        for t in range(k, k + 6)
    ]
    figure = gpengine.fit(table, "y").plot(column="t", by="plate")
    for curve, seen in zip(named(figure, "Forecast"), named(figure, "Measured"), strict=True):
        np.testing.assert_allclose(np.interp(seen.x, curve.x, curve.y), seen.y, atol=0.4)
        assert (curve.x[0], curve.x[-1]) == (min(seen.x), max(seen.x))
        others = [own for own in named(figure, "Other panels") if own.xaxis == curve.xaxis]
        assert all(curve.x[0] <= x <= curve.x[-1] for own in others for x in own.x)


def test_valproates_experiments_each_have_their_own_doses(real_tables):
    model = gpengine.fit(real_tables / "valproate_six_labs.csv", "viability")
    figure = model.plot(by="experiment", per_row=4)
    for curve, seen in zip(named(figure, "Forecast"), named(figure, "Measured"), strict=True):
        misses = np.interp(np.log(seen.x), np.log(curve.x), curve.y) - seen.y
        assert abs(np.median(misses)) < 0.5 * misses.std()
        axis = figure.layout[curve.xaxis.replace("x", "xaxis")]
        assert np.ptp(np.log10(curve.x)) > 0.9 * np.ptp(axis.range)
    assert (
        np.diff(np.log10(model.plot(average_over=["lab"]).layout.xaxis.tickvals[1:])).max() < 1.01
    )


def test_no_band_is_clipped():
    figure = gpengine.fit({"x": [1, 2, 3, 9], "y": [1, 2.2, 2.9, 3]}, "y").plot(draws=3)
    low, high = figure.layout.yaxis.range
    assert all(low < y < high for trace in figure.data for y in trace.y)


@pytest.fixture(scope="module")
def blend():
    rng = np.random.default_rng(0)
    parts = 100 * rng.dirichlet([1] * 3, 40)
    table = dict(zip("abc", parts.T, strict=True)) | {"salt": rng.choice([0, 2, 2], 40)}
    return gpengine.fit(table | {"y": parts @ [0.1, 0.02, 0.05] + table["salt"]}, "y", **PLAIN)


def test_a_heat_map_says_what_is_held_and_marks_runs_made_elsewhere(blend):
    figure = blend.plot("surface", column="a", second="b")
    assert "Held: salt = 2." in notes(figure)
    (near,), (elsewhere,) = named(figure, "Tested"), named(figure, "Tested at other settings")
    held = gpengine.model.model.forecaster_of(blend).dataset.x[:, 3] == 2
    assert (len(near.x), len(elsewhere.x)) == (held.sum(), (~held).sum())


def test_a_plot_of_a_blend_keeps_its_total(blend):
    heat = blend.plot("surface", column="a", second="b").data[0]
    a, b = heat.x[10], heat.y[5]
    wanted = blend.predict({"a": a, "b": b, "c": 100 - a - b, "salt": 2}, include_noise=False)
    assert heat.z[5][10] == pytest.approx(wanted.median[0])
    assert heat.z[-1][-1] is None
    assert "other totals are untested" in notes(blend.plot(column="a", fixed={"b": 5, "c": 5}))
    with pytest.raises(gpengine.InputError, match="no room"):
        blend.plot(column="a", fixed={"b": 150})


def test_chances_are_checked_against_how_often_the_answer_was_yes():
    rng = np.random.default_rng(0)
    x = rng.uniform(-3, 3, 150)
    model = gpengine.fit({"x": x, "y": rng.random(150) < 1 / (1 + np.exp(-2 * x))}, "y", **PLAIN)
    (own,) = named(model.plot("calibration"), "This model")
    assert (own.x[0] < 0.1, own.x[-1] > 0.9) == (True, True)
    np.testing.assert_allclose(own.y, own.x, atol=0.25)
    assert "90% intervals" not in model.diagnostics().summary


def test_long_names_are_cut_so_that_they_still_differ():
    names = [f"Reference compound of series {k}, from the second supplier's lot" for k in "AB"]
    names += [
        f"Reference compound of series A, from the {k} supplier's lot" for k in ("first", "third")
    ]
    short = labels(names, 22)
    assert len(set(short)) == 4
    assert max(map(len, labels(names[:2], 22))) <= 22


def test_every_lab_has_a_line_in_the_track_record():
    table = [{"lab": f"L{k}", "x": x, "y": x + k / 7} for k in range(11) for x in (1, 2, 3)]
    model = gpengine.fit(table, "y", **QUICK).update([row | {"x": 2.5} for row in table[::3]])
    assert len(model.plot("performance").data) == 11


def test_a_curve_along_a_descriptor_covers_every_levels_value():
    size, temp = np.repeat([1.0, 2.5, 3.0, 6.0], 4), np.tile([20, 30, 40, 50], 4)
    y = 3 * size + temp / 10 + np.random.default_rng(0).normal(0, 0.1, 16)
    table = {"ligand": np.repeat(list("PQRS"), 4), "size": size, "temp": temp, "y": y}
    model = gpengine.fit(table, "y", **PLAIN)
    assert model.schema.by_name["size"].describes == "ligand"
    figure = model.plot(column="size", fixed={"ligand": "P"})
    (curve,) = named(figure, "Forecast")
    assert (min(curve.x), max(curve.x)) == (1, 6)
