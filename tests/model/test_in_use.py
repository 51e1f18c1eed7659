"""Drift, the track record, comparing versions, retractions and explanations."""

import numpy as np
import pytest
from scipy.stats import norm, t

import gpengine
from gpengine.predictive.track import BatchScore, Score, alarms
from tests.simulated_year import FIELDS, PLAIN, truth, week, weeks
from tests.tables.shorthand import refusal

B = {"lab": "B", "x": 2.0}


def stepped(number):
    return -1.0 * (number >= 8)


@pytest.fixture(scope="module")
def steady():
    return gpengine.fit(weeks(range(8)), "y", **FIELDS)


@pytest.fixture(scope="module")
def drifted():
    return gpengine.fit(weeks(range(14), stepped), "y", **FIELDS)


def codes(notices):
    return [notice.code for notice in notices]


def test_a_forecast_is_for_the_latest_time_and_widens_after_it(drifted):
    rows = [B, B | {"week": 13}, B | {"week": 3}, B | {"week": 40}, B | {"lab": "A"}]
    found = drifted.predict(rows, include_noise=False)
    now = truth("B", 2)
    within = np.delete(found.mean, 3)
    assert within == pytest.approx([now - 1, now - 1, now, truth("A", 2)], abs=0.25)
    assert found.lower[3] < now - 1 < found.upper[3]
    assert (found.mean[0], found.sd[0]) == pytest.approx((found.mean[1], found.sd[1]))
    assert found.sd[3] > 2 * found.sd[0]
    again = gpengine.load(drifted.to_bytes()).predict(rows, include_noise=False)
    assert again.upper == pytest.approx(found.upper)


def test_draws_agree_with_forecasts_at_any_time(drifted):
    rows = [B | {"week": 3}, B, B | {"week": 30}]
    draws, found = (
        drifted.sample(rows, 3000, seed=0).samples,
        drifted.predict(rows, include_noise=False),
    )
    assert draws.mean(axis=0) == pytest.approx(found.mean, abs=0.08)
    assert draws.std(axis=0) == pytest.approx(found.sd, rel=0.1)


def test_steady_results_get_the_model_with_no_time(steady):
    without = gpengine.fit(weeks(range(8)), "y", ignore=["week", "sample"], **PLAIN)
    assert steady.predict(B).upper == pytest.approx(without.predict(B).upper)


def test_the_order_of_the_batches_serves_as_time():
    model = gpengine.fit(weeks(range(8)), "y", ignore=["week", "sample"], **PLAIN)
    for number in range(8, 12):
        model = model.update(week(number, -1))
    assert model.predict(B).mean == pytest.approx([truth("B", 2) - 1], abs=0.25)


def test_time_may_be_dates():
    start = np.datetime64("2026-01-05")
    rows = [r | {"week": str(start + 7 * r["week"])} for r in weeks(range(14), stepped)]
    model = gpengine.fit(rows, "y", **FIELDS)
    found = model.predict([B | {"week": "2026-01-20"}, B])
    assert found.mean == pytest.approx([truth("B", 2), truth("B", 2) - 1], abs=0.25)
    assert model.describe()["time"]["max"] == "2026-04-06"


def test_a_batch_is_scored_before_it_is_learned_from(steady):
    rows = week(8, -1, each=6)
    found = gpengine.load(steady.update(rows).to_bytes()).performance()
    misses = np.array([row["y"] for row in rows]) - steady.predict(rows).mean
    ((score,),) = [batch["scores"] for batch in found.batches]
    assert (score["n"], score["bias"]) == (18, pytest.approx(misses.mean()))
    assert [g["bias"] for g in score["groups"]] == pytest.approx(misses.reshape(3, 6).mean(axis=1))
    assert [(a["code"], a["level"], a["since"]) for a in found.alarms] == [("drift", "B", 1)]


def record(zs, coverage=0.9, n=4):
    scores = (Score(n=n, crps=1, rmse=1, bias=z, coverage=coverage, z=z) for z in zs)
    return [
        BatchScore(batch=k, time=None, score=s, groups=(), arrival=k) for k, s in enumerate(scores)
    ]


def test_an_alarm_needs_a_lasting_cause_and_ends_with_it():
    assert alarms(record([0, 3, 0], n=1)) == []
    assert [(a.code, a.since) for a in alarms(record([0, 0, 1.5, 1.5, 1.5]))] == [("drift", 2)]
    assert alarms(record([1.5] * 20 + [0] * 6)) == []
    assert [a.code for a in alarms(record([0] * 8, coverage=0.5))] == ["coverage"]


def test_evaluate_agrees_with_the_normal_crps_and_a_paired_t_interval():
    fields = FIELDS | {
        "fit_method": "map",
        "output_transform": "identity",
        "likelihood": "gaussian",
    }
    models = [gpengine.fit(weeks(range(count)), "y", **fields) for count in (1, 6)]
    rows = weeks(range(4, 12))
    found, new = gpengine.evaluate(models, rows, by=["lab"]), rows[18:]
    y, each = np.array([row["y"] for row in new]), []
    for forecast in (model.predict(new) for model in models):
        z = (y - forecast.mean) / forecast.sd
        each.append(forecast.sd * (z * (2 * norm.cdf(z) - 1) + 2 * norm.pdf(z) - np.pi**-0.5))
    gaps, against = each[1] - each[0], found.scores[1].against_first
    ends = t.interval(0.95, len(y) - 1, gaps.mean(), gaps.std(ddof=1) / len(y) ** 0.5)
    assert (found.seen, found.scores[0].n, found.scores[0].against_first) == (18, 54, None)
    assert [s.crps for s in found.scores] == pytest.approx(np.mean(each, axis=1), rel=0.03)
    assert (against.lower, against.upper) == pytest.approx(ends, abs=0.004)
    assert [group.row["lab"] for group in found.scores[1].groups] == list("ABC")


def test_rows_that_were_in_training_are_no_test(steady):
    assert steady.predict(weeks([7, 8]), check=True).check.seen == 9
    assert codes(refusal(gpengine.evaluate, [steady], week(7)).errors) == ["no_rows"]
    no_ids = gpengine.fit(weeks(range(3)), "y", ignore=["week", "sample"], **PLAIN)
    assert gpengine.evaluate([no_ids], weeks([2, 3])).seen == 9


def test_a_retracted_result_stays_out_until_it_is_restored(steady):
    less = gpengine.load(steady.update(retract=["B-7-0"], reason="Contaminated").to_bytes())
    assert (less.describe()["n_rows"], less.describe()["n_retracted"]) == (71, 1)
    more = less.update(weeks([7, 8]))
    assert (more.describe()["n_rows"], "rows_retracted" in codes(more.warnings)) == (80, True)
    back = less.update(restore=["B-7-0"])
    assert back.describe()["n_retracted"] == 0
    assert back.predict(B).mean == pytest.approx(steady.predict(B).mean, abs=0.01)
    assert codes(refusal(steady.update, retract=["absent"]).errors) == ["unknown_id"]


def test_a_batch_that_changes_nothing_is_not_fitted(steady):
    assert steady.update(week(7)).describe()["fit"] == steady.describe()["fit"]


def test_a_routine_batch_forecasts_as_well_as_a_fresh_fit():
    ratios, fields = [], {"id_column": "sample", "time": "week"}
    for seed in range(4):
        parent, fresh = (gpengine.fit(weeks(range(n), seed=seed), "y", **fields) for n in (12, 13))
        child, rows = parent.update(week(12, seed=seed)), week(13, each=200, seed=seed)
        assert child.describe()["fit"]["candidates"] < fresh.describe()["fit"]["candidates"]
        theirs, ours = gpengine.evaluate([fresh, child], rows).scores
        ratios.append(ours.crps / theirs.crps)
    assert np.mean(ratios) < 1.02


def test_contributions_find_an_additive_truth_and_add_up(steady):
    found = steady.explain({"lab": "C", "x": 1.5}, {"lab": "B", "x": 4.5})
    parts = {each.column: each for each in found.contributions}
    ends = steady.predict(
        [{"lab": "C", "x": 1.5}, {"lab": "B", "x": 4.5}], include_noise=False
    ).mean
    assert sum(each.mean for each in parts.values()) == pytest.approx(ends[0] - ends[1], abs=1e-6)
    for name, true in {"lab": 0.7, "x": np.sin(1.5) - np.sin(4.5)}.items():
        assert parts[name].lower < true < parts[name].upper < parts[name].lower + 0.6


def test_a_runs_weight_is_its_pull_on_the_forecast():
    fields = {"kernel": "rbf(x, lengthscale=1, variance=1)", "mean": 0.0, "noise": 0.3}
    x, y = np.linspace(0, 5, 12), np.sin(np.linspace(0, 5, 12))
    run = gpengine.fit({"x": x, "y": y}, "y", **fields).explain({"x": 1.3}).runs[0]
    kernel = np.exp(-0.5 * np.subtract.outer([*x, 1.3], x) ** 2)
    pulls = np.linalg.solve(kernel[:-1] + 0.09 * np.eye(12), kernel[-1])
    assert (run.number, run.weight) == (pulls.argmax() + 1, pytest.approx(pulls.max(), rel=0.02))


def test_verdicts_name_a_winner_only_where_there_is_one():
    rng, dose = np.random.default_rng(0), np.geomspace(0.01, 1000, 60)
    table = {"lab": list("AB") * 30, "dose": dose, "y": rng.normal(np.sin(np.log(dose)), 0.1)}
    found = {tuple(v["options"]): v for v in gpengine.fit(table, "y").diagnostics().verdicts}
    assert (found["log", "raw"]["winner"], found["related", "pooled"]["winner"]) == ("log", None)
    assert found["log", "raw"]["difference"]["upper"] < 0


def test_a_lone_lab_may_drift():
    rows = [row for row in weeks(range(14), stepped) if row["lab"] == "B"]
    assert "drift with time." in gpengine.fit(rows, "y", **FIELDS).diagnostics().summary


def test_one_condition_can_be_compared_at_two_times(drifted, steady):
    found = drifted.compare(B, B | {"week": 3})
    assert (found.lower < -1 < found.upper, found.p_greater) == (True, pytest.approx(0, abs=0.01))
    assert codes(refusal(steady.compare, B, B | {"week": 3}).errors) == ["never_varied"]


def test_a_new_lab_may_have_drifted_as_far_as_a_known_one():
    model = gpengine.fit(weeks(range(14), lambda number: -0.25 * number), "y", **FIELDS)
    new = model.predict(B | {"lab": "D"}, allow_new_groups=True)
    assert new.lower[0] < truth("B", 2) - 0.25 * 13 + 0.5


def test_times_are_converted_and_far_ones_are_warned_of():
    model = gpengine.fit(weeks(range(14), stepped), "y", **FIELDS, units={"week": "wk"})
    in_days = model.predict(B | {"week": 21}, units={"week": "day"})
    assert in_days.mean == pytest.approx(model.predict(B | {"week": 3}).mean)
    assert codes(model.predict([B | {"week": 15}, B | {"week": 60}]).warnings) == ["extrapolation"]


def test_a_mistyped_time_is_asked_about(steady):
    first, *rest = week(8)
    typo = [first | {"week": 80}, *rest]
    for error in (
        refusal(steady.update, typo),
        refusal(gpengine.fit, weeks(range(8)) + typo, "y", **FIELDS),
    ):
        assert [(e.code, e.column) for e in error.errors] == [("ambiguous_cell", "week")]


def test_suggestions_are_for_the_latest_time(drifted):
    found = drifted.suggest(candidates=[B | {"week": 1}])
    assert (found[0].mean, codes(found.warnings)) == (
        pytest.approx(drifted.predict(B).mean[0]),
        ["column_ignored"],
    )


def test_an_alarm_ends_when_its_results_are_taken_back_or_corrected(steady):
    model = steady.update(bad := week(8, -1, each=6))
    assert model.update(retract=["A-8-0"]).performance().alarms != []
    assert (
        model.update(retract=[r["sample"] for r in bad if r["lab"] == "B"]).performance().alarms
        == []
    )
    assert model.update(week(8, each=6)).performance().alarms == []


def test_training_rows_are_known_by_their_cells_whatever_the_kind(steady):
    table = {"x": np.linspace(0, 5, 20), "y": [0, 0, 1] * 3 + [1, 1, 0] * 3 + [1, 1]}
    assert gpengine.fit(table, "y").predict(table, check=True).check.seen == 20
    assert steady.predict([r | {"sample": None} for r in week(7)], check=True).check.seen == 9


def test_unsound_rows_are_not_scored(steady):
    rows = [row | {"qc": "pass"} for row in week(8)]
    odd = [rows[0] | {"sample": "p", "y": 9, "qc": "fail"}, rows[1] | {"sample": "q", "y": -999}]
    assert "codes for no value" in str(refusal(gpengine.evaluate, steady, odd[1:]))
    found = gpengine.evaluate([steady], rows + odd)
    assert (found.scores, codes(found.warnings)) == (
        gpengine.evaluate(steady, rows).scores,
        ["rows_dropped"],
    )


def test_replicates_side_by_side_are_each_scored():
    def wide(rows):
        return [
            {"lab": r["lab"], "x": r["x"], "y 1": r["y"], "y 2": r["y"] + r["x"] % 0.1}
            for r in rows
        ]

    model, rows = gpengine.fit(wide(weeks(range(3))), "y", **PLAIN), wide(week(3))
    long = [{"lab": r["lab"], "x": r["x"], "y": r[name]} for r in rows for name in ("y 1", "y 2")]
    assert gpengine.evaluate([model], rows).scores == gpengine.evaluate([model], long).scores


def test_a_retraction_gives_back_the_bounds_that_its_result_took():
    rows = [row | {"y": round(row["y"] / 7, 4)} for row in weeks(range(3))]
    model = gpengine.fit(rows, "y", id_column="sample", ignore=["week"], kernel="matern52")
    wider = model.update([B | {"sample": "odd", "y": 1.4}], include_rows=[1])
    kinds = [each.schema.target.kind for each in (model, wider, wider.update(retract=["odd"]))]
    assert kinds == ["fraction", "amount", "fraction"]
