"""Each answer, from each kind of model, against the same thing worked out from dense draws."""

import numpy as np
import pytest


def test_each_gain_is_the_improvement_in_dense_draws(case):
    pending, offered = case.rows(case.grid[[70]]), case.rows(case.grid[5::24])
    batch = case.model.suggest(
        3, goal="minimize", candidates=offered, pending=pending, bounds=only_offered(case)
    )
    draws = case.draws(pending + offered)
    best, draws = draws[:, :1], draws[:, 1:]
    for each in batch:
        gains = np.maximum(best - draws, 0)
        error = 4 * gains.std(axis=0).max() / np.sqrt(512) + 1e-3 * draws.std()
        own = gains[:, each.candidate - 1].mean()
        assert each.expected_improvement == pytest.approx(own, abs=error)
        assert own >= gains.mean(axis=0).max() - error
        best = np.minimum(best, draws[:, [each.candidate - 1]])
    assert batch[0].expected_improvement > 0


def only_offered(case):
    """Bounds that leave no training row as a rival."""
    return {"b": [0, 0]} if "b" in case.fixed else {"temp": [35, 35]}


@pytest.mark.parametrize("goal", ["maximize", "explore"])
def test_a_batch_is_distinct_within_bounds_and_forecast_as_predict_would(case, goal):
    low, high = case.grid[[40, 120]]
    batch = case.model.suggest(2, goal=goal, bounds={case.column: [low, high]}, fixed=case.fixed)
    first, second = (row[case.column] for row in batch.rows)
    assert first != second
    assert low <= min(first, second) <= max(first, second) <= high
    assert batch.rows == case.rows([first, second])
    assert [each.sd for each in batch] == pytest.approx(case.model.predict(batch.rows).sd)


def test_a_solution_has_the_quantiles_of_dense_curves(case):
    curves = case.draws(case.rows(case.grid), 2000)
    middle = np.median(curves, axis=0)
    value = (middle[0] + middle[np.abs(middle - middle[0]).argmax()]) / 2
    (found,) = case.model.solve(case.column, value, fixed=case.fixed, coverage=0.6)
    past = (curves - value) * (curves[:, :1] - value) <= 0
    assert found.p_reached == pytest.approx(past.any(axis=1).mean(), abs=0.04)
    early = ~past.any(axis=1) & ((curves[:, 0] < value) != (middle[0] < value))
    past[early] = True
    for figure, level in ((found.lower, 0.2), (found.median, 0.5), (found.upper, 0.8)):
        step = np.searchsorted(case.grid, figure)
        before, after = (past[:, : step + k].any(axis=1).mean() for k in (0, 1))
        assert before - 0.06 < level < after + 0.06


@pytest.mark.parametrize("include_noise", [False, True])
def test_a_difference_is_that_of_dense_draws(case, include_noise):
    a, b = case.rows(case.grid[[90, 110]])
    found = case.model.compare(a, b, include_noise=include_noise)
    gaps = -np.diff(case.draws([a, b], include_noise=include_noise))
    assert found.mean == pytest.approx(gaps.mean(), abs=0.06 * gaps.std())
    assert found.sd == pytest.approx(gaps.std(), rel=0.08)
    assert found.p_greater == pytest.approx((1 + np.sign(gaps).mean()) / 2, abs=0.03)
    assert ((gaps >= found.lower) & (gaps <= found.upper)).mean() > 0.935
    assert ((gaps > found.lower) & (gaps < found.upper)).mean() < 0.965
    swapped = case.model.compare(b, a, include_noise=include_noise)
    assert (swapped.lower, swapped.upper) == pytest.approx((-found.upper, -found.lower))


def test_check_ranks_a_result_among_draws_and_expects_what_they_flag(case):
    (row,) = case.rows(case.grid[[110]])
    draws = case.draws([row], include_noise=True)[:, 0]
    results = np.rint(draws * row["total"]) if "total" in row else draws
    checked = case.model.predict([row | {"y": y} for y in results[:400]], check=True)
    ranks = (1 + np.sign(results[:400, None] - results).mean(axis=1)) / 2
    np.testing.assert_allclose(checked.percentile, 100 * ranks, atol=3)
    outside = (draws < checked.lower[0]) | (draws > checked.upper[0])
    assert checked.outside_interval.tolist() == outside[:400].tolist()
    assert checked.check.expected / 400 == pytest.approx(outside.mean(), abs=0.012)
