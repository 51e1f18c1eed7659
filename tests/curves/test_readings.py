"""`solve` for several values, for a plate of unknowns, and past the range tested."""

import numpy as np
import pandas as pd
import pytest

import gpengine
from tests.curves.simulated import codes, holds, left, series


def od(conc, run="R1"):
    return 0.1 + {"R1": 2.0, "R2": 1.5}[run] * (1 - left(conc, 4, 1))


@pytest.fixture(scope="module")
def standards():
    doses = 12.5 / 2.0 ** np.arange(8)
    each = (
        series(lambda conc, run=run: od(conc, run), doses, 2, 0.015, k).assign(run=run)
        for k, run in enumerate(["R1", "R2"])
    )
    return gpengine.fit(pd.concat(each).rename(columns={"dose": "conc", "y": "od"}), "od")


def test_a_plate_of_unknowns_is_read_in_one_call(standards):
    plate = {
        "sample": list("abcdef"),
        "run": ["R1", "R2", "R1", "R1", "R1", "R2"],
        "fold": [1, "1:10", "5x", 1, 1, 1],
        "od": [od(2), od(3, "R2"), od(1), 0.02, 2.4, None],
    }
    found = standards.solve("conc", rows=plate, keep=["sample"], dilution="fold")
    assert [each.keep["sample"] for each in found] == plate["sample"]
    assert all(holds(each, truth) for each, truth in zip(found, [2, 30, 5], strict=False))
    assert found[0].upper < 1.4 * found[0].lower
    assert (found[1].row, found[1].max) == ({"run": "R2"}, 125)
    assert [each.outside for each in found] == [None] * 3 + ["below", "above", None]
    assert (found[5].median, codes(found[5])) == (None, ["no_reading"])


def test_a_reading_past_the_readers_limit_is_out_of_range(standards):
    found = standards.solve("conc", rows={"od": ["OVRFLW", ">2.5", ">1"]}, fixed={"run": "R1"})
    assert [each.to_dict()["outside"] for each in found] == ["above", "above", None]


def test_a_reading_is_less_sure_than_a_response(standards):
    (reading,) = standards.solve("conc", rows={"od": 1.0}, fixed={"run": "R1"})
    (response,) = standards.solve("conc", 1.0, fixed={"run": "R1"})
    assert reading.lower < response.lower < response.upper < reading.upper
    assert "value" not in response.to_dict()


def test_several_values_give_what_each_gives_alone(standards):
    found = standards.solve("conc", values=[0.5, 1.0], by=["run"])
    assert [(s.row["run"], s.value) for s in found] == [
        (r, v) for r in ("R1", "R2") for v in (0.5, 1)
    ]
    assert found[3].median == standards.solve("conc", 1.0, by=["run"])[1].median


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({"rows": {"run": "R1", "od": 1, "fold": 0}, "dilution": "fold"}, "out_of_range"),
        ({"rows": {"run": "R1", "od": 1, "fold": "neat?"}, "dilution": "fold"}, "not_a_number"),
        ({"rows": {"run": "R1", "od": 1}, "dilution": "fold"}, "unknown_column"),
        ({"rows": {"run": "R1", "abs": 1}}, "missing_column"),
        ({"rows": {"run": "R9", "od": 1}}, "unknown_label"),
        ({"rows": {"run": "R1", "od": 1}, "value": 1}, "invalid_field"),
        ({"rows": {"run": "R1", "od": 1}, "fixed": {"run": "R2"}}, "invalid_field"),
        ({"value": 1, "by": ["run"], "bounds": [50, None]}, "invalid_field"),
        ({"values": [], "by": ["run"]}, "invalid_field"),
        ({"value": 1, "by": ["run"], "bounds": [5, 1]}, "invalid_field"),
        ({"value": 1, "by": ["run"], "bounds": {"run": ["R1", "R2"]}}, "invalid_field"),
    ],
)
def test_bad_requests_are_refused(standards, fields, code):
    with pytest.raises(gpengine.InputError) as raised:
        standards.solve("conc", **fields)
    assert raised.value.errors[0].code == code


def test_a_share_of_a_start_near_zero_is_refused(standards):
    with pytest.raises(gpengine.InputError, match="/potency"):
        standards.solve("conc", 0.5, relative=True, by=["run"])


def test_a_share_is_of_the_signal_above_the_blank(screen):
    (found,) = screen.solve("dose", 0.5, relative=True, fixed={"drug": "K-207", "plate": "P1"})
    assert holds(found, 350)


@pytest.mark.parametrize("bounds", [{"month": [None, 60]}, [0, 60]])
def test_a_shelf_life_past_the_months_tested(bounds):
    months = np.repeat([0, 3, 6, 9, 12, 18], 3)
    assay = 100 - 0.3 * months + np.random.default_rng(0).normal(0, 0.2, 18)
    model = gpengine.fit({"month": months, "assay": assay}, "assay")
    assert model.solve("month", 92)[0].median is None
    (found,) = model.solve("month", 92, bounds=bounds)
    assert found.lower < 8 / 0.3 < (found.upper or np.inf)
    assert found.median == pytest.approx(8 / 0.3, rel=0.15)
    assert codes(found)[0] == "extrapolation"
