"""Several targets in one model, against fits of each alone and against a known truth."""

import io

import numpy as np
import pandas as pd
import pytest

import gpengine
from gpengine.training import stored_table
from tests.campaigns.simulated import PLAIN, product, reactions, waste

BOTH = ["product", "waste"]
TRADE = {"product": "maximize", "waste": "minimize"}
AT = {"temp": 0.5, "hours": 0.5}


@pytest.fixture(scope="module")
def model():
    return gpengine.fit(reactions(), targets=BOTH, **PLAIN)


def counts(model):
    own = model.describe()
    return own["n_rows"], *(target["n_rows"] for target in own["targets"])


@pytest.mark.parametrize(("target", "other"), [BOTH, BOTH[::-1]])
def test_each_target_is_as_if_fitted_alone(model, target, other):
    alone = gpengine.fit(reactions().drop(columns=other), target, **PLAIN)
    for own in (model, gpengine.load(model.to_bytes())):
        assert own.predict(AT, target=target).to_rows() == alone.predict(AT).to_rows()
        assert own.predict(AT, targets=BOTH).by_target[target].mean == alone.predict(AT).mean
        assert own.compare(AT, AT | {"temp": 0.1}, target=target) == alone.compare(
            AT, AT | {"temp": 0.1}
        )
    assert model.diagnostics(target=target).summary == alone.diagnostics().summary
    drawn = model.sample(AT, 500, targets=BOTH, seed=0).by_target[target].samples
    assert drawn.mean() == pytest.approx(alone.predict(AT).mean[0], abs=0.05)


def test_one_target_keeps_its_shape():
    model = gpengine.fit(reactions().drop(columns="waste"), "product", **PLAIN)
    each = model.describe(), model.suggest()[0].to_dict(), model.predict(AT).to_rows()[0]
    for reply in (*each, model.sample(AT).to_dict()):
        assert reply.keys().isdisjoint({"targets", "by_target", "p_pass"})


def test_each_target_has_its_own_kind_and_fields():
    table = reactions().assign(total=20, alive=lambda t: (20 * t.temp).round())
    targets = [
        "product",
        {"column": "alive", "trials": "total"},
        {"column": "waste", "kind": "real"},
    ]
    found = gpengine.validate(table, targets=targets)
    assert [own["kind"] for own in found["targets"][1:]] == ["successes", "real"]
    assert [feature["column"] for feature in found["features"]] == ["temp", "hours"]


def test_rows_may_lack_results_and_the_table_comes_back_whole():
    table = reactions(20)
    table.loc[:4, "product"], table.loc[3:9, "waste"] = np.nan, np.nan
    model = gpengine.fit(table, targets=BOTH, **PLAIN)
    assert (counts(model), len(model.untried)) == ((18, 15, 13), 2)
    more = reactions(4, seed=1).drop(columns="product")
    model = model.update(more)
    assert counts(model) == (22, 15, 17)
    assert [len(model.performance(target).batches) for target in BOTH] == [0, 1]
    back = pd.DataFrame(dict(stored_table(model.to_bytes(), gpengine.Limits()).columns))
    sent = pd.concat([table.drop([3, 4]), more], ignore_index=True)
    pd.testing.assert_frame_equal(back.astype(float), sent, check_like=True)


def test_a_late_result_joins_its_run_and_a_retraction_takes_all_of_it():
    table = reactions(12).assign(sample=[f"s{k}" for k in range(12)])
    first = table.assign(waste=table.waste.where(table.index > 1))
    model = gpengine.fit(first, targets=BOTH, id_column="sample", **PLAIN)
    for late in (table[:2], table[:2].drop(columns="product"), table[:2].assign(product=None)):
        assert counts(model.update(late)) == (12, 12, 12)
    assert counts(model.update(retract=["s0", "s5"])) == (10, 10, 9)
    with pytest.raises(gpengine.InputError, match="send all its results"):
        model.update(table[4:5].drop(columns="product").assign(temp=0.5))


def test_a_corrected_download_with_replicates_is_read_again():
    table = reactions(12).round(2).assign(sample=[f"s{k}" for k in range(12)])
    table = table.assign(p1=table["product"] + 0.1, p2=table.pop("product"))
    targets = ["waste", {"column": "p", "replicate_columns": ["p1", "p2"]}]
    model = gpengine.fit(table, targets=targets, id_column="sample", **PLAIN)

    def download(own):
        return pd.DataFrame(dict(stored_table(own.to_bytes(), gpengine.Limits()).columns))

    (sent := download(model)).loc[0, "p #2"] += 0.2
    assert download(model.update(sent)).set_index("sample").loc["s0", "p #2"] == sent["p #2"][0]


def test_a_slow_result_leans_on_a_quick_one_only_if_they_are_related():
    rng = np.random.default_rng(0)
    x = pd.DataFrame(rng.random((400, 2)), columns=["a", "b"])
    wavy, smooth = np.sin(9 * x.a) + np.cos(8 * x.b), x.a - x.b
    table = x.assign(quick=wavy + rng.normal(0, 0.1, 400))[:80]
    for slow, helper in ((5 * wavy, "quick"), (smooth, None)):
        table["slow"] = (slow + rng.normal(0, 0.1, 400))[:12]
        model = gpengine.load(gpengine.fit(table, targets=["slow", "quick"]).to_bytes())
        assert model.describe()["fit"].get("informed_by") == helper
        found = model.predict(x[80:], include_noise=False)
        assert (found.mean - slow[80:]).std() < 0.4 * slow.std()
        assert ((found.lower < slow[80:]) & (slow[80:] < found.upper)).mean() > 0.85


@pytest.mark.parametrize("together", [0.9, 0, -0.9])
def test_p_pass_is_the_rate_of_passing_when_results_err_together(together):
    model = gpengine.fit(reactions(150, together=together), targets=BOTH, **PLAIN)
    middle = model.predict(AT, targets=BOTH).by_target
    limits = {name: [middle[name].median[0], None] for name in BOTH}
    both_high = 1 / 4 + np.arcsin(together) / (2 * np.pi)
    assert model.predict(AT, require=limits).p_pass[0] == pytest.approx(both_high, abs=0.06)


def test_p_pass_of_one_limit_is_the_forecasts_own_tail(model):
    found = model.predict(AT, threshold=4.6, require={"product": [4.6, None]})
    assert found.p_pass == pytest.approx(found.p_at_least)
    chances = np.array(model.plot("design_space", require={"waste": [None, 2]}).data[0].z, float)
    assert (chances.min(), chances.max()) == pytest.approx((0, 1), abs=0.01)


def test_the_front_is_the_true_one(model):
    rows = pd.DataFrame(each.row for each in model.best(6, objectives=TRADE).conditions)
    temp, hours = np.random.default_rng(0).random((2, 20_000, 1))
    rivals = product(temp, hours) * (waste(temp, hours) <= waste(rows.temp, rows.hours).to_numpy())
    assert (rivals.max(axis=0) - product(rows.temp, rows.hours) < 0.5).all()
    assert len(rows) == 6
    assert np.ptp(rows.temp) > 0.5


def test_suggestions_lie_along_the_front(model):
    rows = pd.DataFrame(model.suggest(5, objectives=TRADE).rows)
    assert rows.hours.between(0.3, 0.7).sum() >= 4
    assert np.ptp(rows.temp) > 0.3


def test_a_limit_on_another_result_holds_the_best_back(model):
    (best,) = model.best(require={"waste": [None, 2]}).conditions
    assert 1.4 < waste(**best.row) < 2
    assert best.p_pass == pytest.approx(
        model.predict(best.row, require={"waste": [None, 2]}).p_pass[0]
    )
    assert best.p_pass > 0.8
    assert 1.6 < waste(**model.suggest(require={"waste": [None, 2]})[0].row) < 2.2
    hopeless = model.best(require={"waste": [None, 1], "product": [8, None]})
    assert [warning.code for warning in hopeless.warnings] == ["unlikely_to_pass"]


def test_files_and_the_report_have_every_target(model, tmp_path):
    model.predict_file([AT], out := io.BytesIO(), targets=BOTH, require={"waste": [None, 2]})
    row = pd.read_csv(io.BytesIO(out.getvalue())).iloc[0]
    assert row.pred_waste_mean == pytest.approx(model.predict(AT, target="waste").mean[0])
    assert row.pred_p_pass > 0.9
    model.save_report(tmp_path / "report.html")
    assert all(f"<h1>Model of {n}" in (tmp_path / "report.html").read_text("utf-8") for n in BOTH)


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"target": "cost"}, "the model has: product"),
        ({"objectives": {"product": "explore"}}, "maximize, minimize"),
        ({"objectives": TRADE, "goal": "minimize"}, "not both"),
        ({"objectives": dict.fromkeys("abcde", "maximize")}, "at most 4"),
        ({"require": {"waste": [2, 1]}}, "nothing can lie"),
        ({"require": {"waste": 2}}, "lowest, highest"),
    ],
)
def test_faulty_aims_are_refused(model, fields, words):
    with pytest.raises(gpengine.InputError, match=words):
        model.suggest(**fields)


@pytest.mark.parametrize(
    ("targets", "words"),
    [
        (["product", "cost"], "cost"),
        (["product", "Product"], "once"),
        ([{"kind": "real"}], "column"),
        (list("abcdefghijklm"), "at most 12"),
    ],
)
def test_faulty_targets_are_refused(targets, words):
    with pytest.raises(gpengine.InputError, match=words):
        gpengine.fit(reactions(), targets=targets)
