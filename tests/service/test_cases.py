"""Awkward tables and requests that Gaussian-process tools are known to get wrong, over HTTP."""

import json
import math
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from tests.service.harness import CURVE, UNFORKED, Server, codes, errors_of, rows_of

FIGURES = ("mean", "sd", "median", "lower", "upper")
HOURS = [0, 1, 2, 4, 6, 9, 12, 18, 24]
ALIVE = [0.95, 0.94, 0.88, 0.81, 0.66, 0.55, 0.38, 0.24, 0.12]


def figures(forecasts):
    return np.array([[forecast[name] for name in FIGURES] for forecast in forecasts], dtype=float)


def is_sound(forecast):
    return np.isfinite(figures([forecast])).all() and 0 < forecast["variance"] < math.inf


def places(errors):
    return [(error.get("row"), error.get("column")) for error in errors]


def test_identical_rows_fit_and_their_scatter_is_the_noise(server):
    agreeing, scattered = (
        server.predict(server.fit(rows_of(x=[1] * 4, y=targets)), [{"x": 1}])[0]
        for targets in ([5.0] * 4, [3.0, 4.5, 5.5, 7.0])
    )
    assert (agreeing["median"], scattered["median"]) == pytest.approx((5, 5), abs=0.2)
    # On a log scale the mean lies above the median, so the average is checked without one.
    plain = server.fit(rows_of(x=[1] * 4, y=[3.0, 4.5, 5.5, 7.0]), output_transform="identity")
    assert server.predict(plain, [{"x": 1}])[0]["mean"] == pytest.approx(5, abs=0.05)
    assert 1 < scattered["sd"] < 3.5
    assert 0 < agreeing["sd"] < scattered["sd"]


@pytest.mark.parametrize("noise", ["auto", "none"])
def test_inputs_a_rounding_error_apart_fit(server, noise):
    model = server.fit(rows_of(x=[1, 1 + 1e-12, 1 + 2e-12, 2], y=[3.0, 3.0, 3.0, 5.0]), noise=noise)
    assert is_sound(server.predict(model, [{"x": 1.5}])[0])
    # Only without noise is the Gram matrix singular, and then it needs little.
    assert (model["fit"]["jitter"] > 0) == (noise == "none")
    assert 0 <= model["fit"]["jitter"] < 1e-6


def test_a_constant_target_is_forecast_with_a_warning(server):
    model = server.fit(rows_of(x=[1, 2, 3, 4, 5], y=[0.9] * 5))
    (forecast,) = server.predict(model, [{"x": 2.5}])
    assert forecast["mean"] == pytest.approx(0.9, abs=0.02)
    assert is_sound(forecast)
    assert "y" in [warning.get("column") for warning in model["warnings"]]


def test_a_single_row_is_told_how_many_are_needed(server):
    (error,) = errors_of(server.upload(CURVE[:1]), 422)
    assert error["code"] == "too_few_rows"
    assert "At least 2 rows" in error["message"]


def test_a_lab_with_one_row_borrows_the_shape_from_the_others(server):
    rows = [
        {"lab": lab, "x": x, "y": 10 + 4 * math.sin(x / 2) + shift + 0.05 * (-1) ** x}
        for lab, shift, count in (("A", 0.0, 12), ("B", 0.3, 12), ("C", -0.2, 1))
        for x in range(count)
    ]
    peak, trough = server.predict(server.fit(rows), rows_of(lab="CC", x=[3, 9]))
    assert (peak["mean"], trough["mean"]) == pytest.approx((13.8, 5.9), abs=1)


def test_a_feature_that_never_varied_warns_at_both_ends(server):
    model = server.fit([row | {"temp": 37} for row in CURVE])
    assert ("constant_column", "temp") in [(w["code"], w.get("column")) for w in model["warnings"]]
    (forecast,) = server.predict(model, [{"x": 3, "temp": 38}])
    assert is_sound(forecast)
    assert [(w["code"], w["column"]) for w in forecast["warnings"]] == [("extrapolation", "temp")]


def test_units_do_not_change_the_forecast(server):
    def forecast(per_hour, whole, kind):
        rows = rows_of(time=[h * per_hour for h in HOURS], y=[y * whole for y in ALIVE])
        asked = rows_of(time=[h * per_hour for h in (0.5, 7, 30)])
        return figures(server.predict(server.fit(rows, kind=kind), asked)) / whole

    in_hours = forecast(1, 1, "fraction")
    assert forecast(3600, 1, "fraction") == pytest.approx(in_hours, rel=1e-4)
    assert forecast(1, 100, "percent") == pytest.approx(in_hours, rel=1e-4)


def test_without_noise_the_training_rows_come_back(server):
    forecasts = server.predict(server.fit(CURVE, noise="none"), CURVE)
    assert [f["mean"] for f in forecasts] == pytest.approx([row["y"] for row in CURVE], abs=1e-4)
    assert all(0 <= forecast["variance"] < 1e-4 for forecast in forecasts)


def test_four_points_on_a_curve_give_a_curve(server):
    model = server.fit([{"x": x, "y": 10 * math.sqrt(x)} for x in (1, 2, 3, 4)])
    between = [1.5, 2.5, 3.5]
    means = [forecast["mean"] for forecast in server.predict(model, rows_of(x=between))]
    assert means == pytest.approx(10 * np.sqrt(between), abs=0.8)


def test_a_fraction_stays_in_bounds_far_from_the_data(server):
    model = server.fit(rows_of(x=[1, 2, 3, 4], y=[0.9, 0.5, 0.1, 0.01]))
    far = rows_of(x=[-1000, 10, 1e6])
    forecasts = server.predict(model, far)
    draws = server.sample(model, far, n_samples=200, seed=0, include_noise=True)["samples"]
    for values in (figures(forecasts), np.array(draws, dtype=float)):
        assert ((values >= 0) & (values <= 1)).all()
    assert all(codes(forecast["warnings"]) == ["extrapolation"] for forecast in forecasts)


@pytest.mark.parametrize("transform", ["auto", "logit", "arcsine"])
def test_exact_zeros_and_ones_fit(server, transform):
    rows = rows_of(x=range(8), y=[1, 1, 0.9, 0.7, 0.35, 0.1, 0, 0])
    model = server.fit(rows, output_transform=transform)
    alive, dead = server.predict(model, rows_of(x=[0, 7]))
    assert 0 <= dead["lower"] <= dead["mean"] < 0.15
    assert 0.85 < alive["mean"] <= alive["upper"] <= 1
    assert model["fit"]["output_transform"] == transform.replace("auto", "arcsine")
    assert "targets_squeezed" in codes(model["warnings"])


def test_a_fraction_over_one_is_refused_with_both_ways_on(server):
    rows = rows_of(x=range(5), y=[0.8, 1.04, 0.9, 1.1, 0.7])
    errors = errors_of(server.upload(rows, kind="fraction"), 422)
    assert places(errors) == [(2, "y"), (4, "y")]
    assert "out_of_range=clip" in errors[0]["message"]
    assert "kind=real" in errors[0]["message"]
    assert server.fit(rows, kind="fraction", out_of_range="clip")["n_rows"] == 5


@pytest.mark.parametrize(
    ("alive", "total", "column"), [(21, 20, "y"), (0, 0, "total"), (12.5, 20, "y")]
)
def test_impossible_counts_are_located(server, alive, total, column):
    rows = rows_of(x=range(4), y=[18, 15, alive, 4], total=[20, 20, total, 20])
    assert places(errors_of(server.upload(rows, trials="total"), 422)) == [(3, column)]


@pytest.mark.parametrize("cell", [math.nan, math.inf, -math.inf, True, "warm"])
def test_a_feature_that_is_no_number_is_located(server, cell):
    rows = [*CURVE[:2], {"x": cell, "y": 5.2}, *CURVE[3:]]
    asked = {"model": server.fit(CURVE)["id"]}
    for route, body in (("/models", {"target": "y"}), ("/predict", asked), ("/samples", asked)):
        content = json.dumps(body | {"rows": rows})
        reply = server.post(route, content=content, headers={"Content-Type": "application/json"})
        assert places(errors_of(reply, 422)) == [(3, "x")]


def test_numbered_labs_are_labels_without_an_order(server):
    def forecast(labels):
        rows = [
            row | {"where": label, "y": row["y"] + shift + 0.1 * math.sin(7 * shift + row["x"])}
            for label, shift in zip(labels, (0, 3, 1), strict=True)
            for row in CURVE
        ]
        model = server.fit(rows, groups=["where"])
        return figures(server.predict(model, rows_of(where=[1, "1", 2, 3], x=[2.5] * 4)))

    one, one_as_text, two, three = forecast([1, 2, 3])
    assert one == pytest.approx(one_as_text)
    assert forecast([2, 1, 3]) == pytest.approx(np.array([two, two, one, three]), rel=1e-4)


def test_unseeded_draws_differ_and_their_seeds_repeat_them(server):
    model, rows = server.fit(CURVE), rows_of(x=[1.5, 7])
    first, second = (server.sample(model, rows, n_samples=2) for _ in range(2))
    assert first["samples"] != second["samples"]
    for draws in (first, second):
        again = server.sample(model, rows, n_samples=2, seed=draws["seed"])
        assert again == draws | {"request_id": again["request_id"]}


def test_a_forecast_does_not_depend_on_its_batch(server):
    model = server.fit(rows_of(x=HOURS, y=ALIVE))
    alone = server.predict(model, [{"x": 5}])
    in_company = server.predict(model, rows_of(x=[5, 1e9] * 50))[:1]
    assert figures(in_company) == pytest.approx(figures(alone), rel=1e-9)


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
def test_memory_grows_with_the_rows_and_not_their_square(tmp_path):
    with Server(tmp_path, UNFORKED) as server:
        forecasts = server.predict(server.fit(CURVE[:5]), [{"x": i / 1e4} for i in range(50_000)])
        status = Path(f"/proc/{server.process.pid}/status").read_text()
    assert len(forecasts) == 50_000
    peak_bytes = 1024 * int(status.partition("VmHWM:")[2].split()[0])
    assert peak_bytes < 600e6  # their covariance would take 20 GB


def test_a_saved_model_predicts_the_same_in_a_new_process(server, viability, tmp_path):
    (tmp_path / "model.zip").write_bytes(server.get("/models/viability/artifact").content)
    rows = rows_of(lab="ABC", temp_c=[31, 37, 45], dmso_pct=[0, 2, 10])
    forecast = f"gpengine.load('model.zip').predict({rows}).to_rows()"
    script = f"import gpengine, json; print(json.dumps({forecast}))"
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path)
    served = server.predict(viability, rows)
    assert figures(json.loads(printed)) == pytest.approx(figures(served), rel=1e-9)
