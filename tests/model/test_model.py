import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest

import gpengine
from tests.kernels.test_contract import Cauchy
from tests.simulated import assay, counted_assay, curve

ROW = {"lab": "A", "drug": "x", "dose": 5, "temp": 34}


@pytest.fixture(scope="module")
def model():
    return gpengine.fit(assay(90), "y")


@pytest.fixture(scope="module")
def counted_model():
    return gpengine.fit(counted_assay(), "y")


def test_the_public_names():
    names = """Batch Best Check Choice Comparison Diagnostics Draws Estimate Evaluation Explanation
    FitError Forecast FormatError GPEngineError InputError LimitError Limits Model Notice Optimum
    Outcome Performance Potency Prior Solution Suggestion design evaluate fit kernels load
    validate"""
    assert gpengine.__all__ == names.split()


def test_every_form_of_a_table_gives_the_same_model(tmp_path):
    frame = pd.DataFrame(assay(30))
    frame.to_csv(tmp_path / "assay.csv", index=False)
    forms = [
        assay(30),
        frame,
        pl.DataFrame(assay(30)),
        frame.to_dict("records"),
        tmp_path / "assay.csv",
    ]
    means = [gpengine.fit(form, "y").predict(ROW).mean[0] for form in forms]
    np.testing.assert_allclose(means, means[0], rtol=1e-9)


@pytest.mark.parametrize("include_noise", [True, False])
@pytest.mark.parametrize("name", ["model", "counted_model"])
def test_forecasts_describe_the_draws(name, include_noise, request):
    fitted = request.getfixturevalue(name)
    rows = [ROW | {"total": 8}, ROW | {"dose": 300, "lab": "new"}]
    asked = {"include_noise": include_noise, "allow_new_groups": True}
    forecast = fitted.predict(rows, coverage=0.8, threshold=0.5, **asked)
    draws = fitted.sample(rows, 10_000, seed=0, **asked).samples
    np.testing.assert_allclose(draws.mean(axis=0), forecast.mean, atol=0.04 * forecast.sd.max())
    np.testing.assert_allclose(draws.var(axis=0), forecast.variance, rtol=0.1)
    np.testing.assert_allclose((draws >= 0.5).mean(axis=0), forecast.p_at_least, atol=0.02)
    assert ((draws < forecast.lower).mean(axis=0) < 0.11).all()
    assert ((draws <= forecast.lower).mean(axis=0) > 0.09).all()


def test_fewer_trials_mean_a_wider_forecast_on_a_coarser_grid(counted_model):
    forecast = counted_model.predict([ROW | {"total": 4}, ROW | {"total": 400}, ROW])
    assert forecast.variance[0] > forecast.variance[1] > forecast.variance[2]
    assert forecast.variance[0] == pytest.approx(
        forecast.mean[0] * (1 - forecast.mean[0]) / 4, rel=0.4
    )
    assert forecast.lower[0] in (0, 0.25, 0.5, 0.75, 1)


def test_rows_of_more_trials_count_for_more():
    table = {"x": [1, 1, 2, 2, 3, 3], "y": [800, 1, 800, 2, 800, 1], "total": [1000, 3] * 3}
    assert gpengine.fit(table, "y").predict({"x": 2}).mean[0] == pytest.approx(0.8, abs=0.04)


def test_a_new_lab_is_less_certain_and_the_average_lab_lies_among_them(model):
    labs = [ROW | {"lab": lab} for lab in ("A", "C", "new")]
    each = model.predict(labs, include_noise=False, allow_new_groups=True)
    anonymous = {name: value for name, value in ROW.items() if name != "lab"}
    average = model.predict(anonymous, include_noise=False, average_over=["lab"])
    assert each.mean[0] < average.mean[0] < each.mean[1]
    assert each.sd[2] > max(each.sd[0], average.sd[0])
    measured = model.predict(anonymous, average_over=["lab"])
    assert measured.sd[0] == pytest.approx(model.predict(labs, allow_new_groups=True).sd[2])


def test_rows_with_one_unseen_label_share_one_departure(model):
    rows = [ROW | {"lab": lab} for lab in ("new", "new", "other")]
    draws = model.sample(rows, 200, seed=0, allow_new_groups=True).samples
    np.testing.assert_allclose(draws[:, 0], draws[:, 1], atol=1e-6)
    assert np.std(draws[:, 0] - draws[:, 2]) > 0.01


@pytest.mark.parametrize(("alike", "least", "most"), [(True, 0, 0.03), (False, 0.9, 1.1)])
def test_labs_are_pooled_or_kept_apart_as_the_data_say(alike, least, most):
    rng = np.random.default_rng(0)
    x, lab = rng.uniform(0, 6, 120), np.arange(120) % 4
    y = np.sin(x + (0 if alike else lab * np.pi / 2)) + rng.normal(0, 0.05, 120)
    fitted = gpengine.fit({"lab": lab, "x": x, "y": y}, "y")
    first, second = fitted.predict({"lab": [0, 1], "x": [np.pi, np.pi]}).mean
    assert least <= abs(first - second) <= most


def test_renaming_labs_changes_nothing(model):
    table = assay(90)
    table["lab"] = [{"A": 30, "B": 1, "C": 2}[lab] for lab in table["lab"]]
    renamed = gpengine.fit(table, "y").predict(ROW | {"lab": 30})
    assert renamed.mean[0] == pytest.approx(model.predict(ROW).mean[0], abs=1e-6)


def test_celsius_and_fahrenheit_agree(model):
    table = assay(90)
    table["temp"] = 32 + 1.8 * table["temp"]
    converted = gpengine.fit(table, "y").predict(ROW | {"temp": 32 + 1.8 * 34})
    assert converted.mean[0] == pytest.approx(model.predict(ROW).mean[0], abs=1e-6)


def test_evidence_is_in_the_targets_own_units():
    table, fields = assay(), {"output_transform": "logit"}
    percent = gpengine.fit(table | {"y": 100 * table["y"]}, "y", kind="percent", **fields)
    expected = gpengine.fit(table, "y", **fields).log_evidence - 60 * np.log(100)
    assert percent.log_evidence == pytest.approx(expected)


def test_a_linear_mean_extrapolates_and_a_constant_one_returns():
    rng = np.random.default_rng(0)
    x = np.linspace(0, 10, 40)
    table = {"x": x, "y": 3 * x + np.sin(3 * x) + rng.normal(0, 0.1, 40)}
    fields = {"kernel": "rbf(lengthscale=1)", "output_transform": "identity"}
    far = {
        mean: gpengine.fit(table, "y", mean=mean, **fields).predict({"x": 100}).mean[0]
        for mean in ("linear", "constant", "smooth", "zero", 7)
    }
    assert far["linear"] == pytest.approx(300, rel=0.1)
    assert 5 < far["constant"] < 25
    assert 5 < far["smooth"] < 25
    assert (far["zero"], far[7]) == pytest.approx((0, 7), abs=1e-9)


def test_prior_draws_have_the_kernels_covariance_and_ignore_the_data():
    kernel = "rbf(a, lengthscale=2, variance=4)"
    expected = 4 * np.exp(-0.5 * np.array([[0, 1], [1, 0]]))
    by_hand = gpengine.Prior(kernel, mean=3).sample({"a": [1, 3]}, 10_000, seed=0)
    fitted = gpengine.fit(curve(), "y", kernel=kernel, mean=3)
    from_model = fitted.sample({"a": [1, 3], "b": [0, 0]}, 10_000, seed=0, prior=True)
    for draws in map(np.asarray, (by_hand, from_model)):
        np.testing.assert_allclose(draws.mean(axis=0), 3, atol=0.06)
        np.testing.assert_allclose(np.cov(draws.T), expected, atol=0.15)


def test_a_users_kernel_is_fitted_saved_and_loaded():
    fitted = gpengine.fit(curve(60), "y", kernel=Cauchy("a") + gpengine.kernels.Linear("b"))
    new = curve(20, seed=1, noise=0)
    np.testing.assert_allclose(
        gpengine.load(fitted.to_bytes()).predict(new).mean, new["y"], atol=0.25
    )


def test_its_owner_can_pickle_it(model):
    assert pickle.loads(pickle.dumps(model)).predict(ROW).to_rows() == model.predict(ROW).to_rows()


def test_the_summary_names_what_was_chosen(model):
    for words in (
        "Model of y (fraction)",
        "lab: group, A, B, C",
        "dose: numeric, 0 to 100, on a log",
    ):
        assert words in model.summary()


def test_progress_rises_to_one():
    shares = []
    gpengine.fit(curve(), "y", progress=shares.append)
    assert shares == sorted(shares)
    assert 0 <= shares[0] < shares[-2] < shares[-1] == 1


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"kernal": "rbf"}, "kernal"),
        ({"kernel": "rbf(lab)"}, "not a numeric feature"),
        ({"kernel": "rbf(lengthscale=[1, 2, 3])"}, "covers 2 columns"),
        ({"kernel": "rbf(variance=1e99)"}, "out of scale"),
        ({"noise": -1}, "not negative"),
        ({"noise": "none"}, "Row .* same conditions"),
        ({"mean": "quadratic"}, "constant, zero, linear"),
        ({"input_transforms": {"dose": "log"}}, "Row .* has no log.* auto"),
        ({"input_transforms": {"lab": "log"}}, "not a numeric feature"),
        ({"kind": "real", "output_transform": "logit"}, "kind=fraction"),
        (
            {"limits": gpengine.Limits(max_conditions=5), "inference": "exact"},
            "distinct conditions",
        ),
    ],
)
def test_a_fit_that_cannot_work_says_why(fields, cause):
    with pytest.raises(gpengine.InputError, match=cause):
        gpengine.fit(assay(), "y", **fields)


@pytest.mark.parametrize(
    ("method", "arguments", "error"),
    [
        ("predict", {"coverage": 95}, gpengine.InputError),
        ("predict", {"quantiles": [0.0]}, gpengine.InputError),
        ("predict", {"threshold": float("nan")}, gpengine.InputError),
        ("predict", {"quantiles": [0.5] * 1001}, gpengine.LimitError),
        ("sample", {"n_samples": 0}, gpengine.InputError),
        ("sample", {"seed": -1}, gpengine.InputError),
        ("sample", {"n_samples": 10**6}, gpengine.LimitError),
    ],
)
def test_bad_arguments_are_refused(model, method, arguments, error):
    with pytest.raises(error, match="|".join([*arguments, "draws"])) as refusal:
        getattr(model, method)(ROW, **arguments)
    assert refusal.type is error


@pytest.mark.parametrize("mean", ["constant", "linear", "smooth"])
@pytest.mark.parametrize("transform", ["identity", "log"])
def test_absurd_requests_stay_finite(mean, transform):
    fitted = gpengine.fit(assay(), "y", kind="real", mean=mean, output_transform=transform)
    rows = [ROW | {"dose": dose, "temp": -dose} for dose in (-1e99, 1e99)]
    forecast = fitted.predict(rows)
    assert np.isfinite([forecast.mean, forecast.variance, forecast.lower, forecast.upper]).all()
    assert np.isfinite(fitted.sample(rows, 5).samples).all()
