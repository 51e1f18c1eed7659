import json

import pytest

import gpengine
from gpengine_service.api.schemas.questions import SHAPES
from gpengine_service.api.schemas.replies import PredictReply
from tests.service.harness import codes, csv_rows, errors_of

ROW = {"lab": "A", "temp_c": 37, "dmso_pct": 1}
SOLVE = {"column": "dmso_pct", "value": 0.5, "by": ["lab"], "fixed": {"temp_c": 37}}
COMPARE = {"a": ROW, "b": ROW | {"lab": "B"}}


@pytest.fixture(scope="module")
def model(server, viability):
    return gpengine.load(server.get(f"/models/{viability['id']}/artifact").content)


@pytest.fixture
def ask(server, viability):
    return lambda route, **fields: server.post(route, json={"model": viability["id"]} | fields)


def parsed(shape, reply):
    assert reply.status_code == 200, reply.text
    found = shape.model_validate_json(reply.content, strict=True)
    assert reply.json().keys() == shape.model_fields.keys()
    return found


def test_suggestions_are_the_librarys(ask, model):
    fields = {"n": 3, "bounds": {"dmso_pct": [1, 5]}, "fixed": {"lab": "A"}, "pending": [ROW]}
    served = parsed(SHAPES["suggest"].reply, ask("/suggest", **fields)).suggestions
    assert len(served) == 3
    assert [each.row for each in served] == model.suggest(**fields).rows
    assert all(1 <= each.row["dmso_pct"] <= 5 and each.row["lab"] == "A" for each in served)


def test_a_curve_that_never_crosses_has_null_figures(ask, model):
    _, crossing, missing = parsed(SHAPES["solve"].reply, ask("/solve", **SOLVE)).solutions
    assert crossing.median == pytest.approx(model.solve(**SOLVE)[1].median)
    assert crossing.lower < crossing.median < crossing.upper
    assert (missing.row, missing.median) == ({"lab": "C", "temp_c": 37}, None)
    assert [warning.code for warning in missing.warnings] == ["not_reached"]


def test_a_comparison_is_the_librarys(ask, model):
    served = parsed(SHAPES["compare"].reply, ask("/compare", **COMPARE))
    assert served.lower == pytest.approx(model.compare(**COMPARE).lower)
    assert 0 < served.lower < served.mean < served.upper


def test_check_flags_the_odd_result(ask):
    rows = [ROW | {"viability": 0.2}, ROW | {"viability": 0.87}, ROW]
    reply = parsed(PredictReply, ask("/predict", rows=rows, check=True))
    assert [each.outside_interval for each in reply.predictions] == [True, False, None]
    assert reply.check.to_dict() == {
        "checked": 2,
        "flagged": 1,
        "expected": pytest.approx(0.1),
        "seen": 0,
    }


def test_check_adds_columns_to_a_table(server, viability):
    reply = server.post(
        "/predict",
        params={"model": viability["id"], "check": True},
        content="lab,temp_c,dmso_pct,viability\nA,37,1,0.2\nA,37,1,87%\nA,37,1,\n",
        headers={"Content-Type": "text/csv", "Accept": "text/csv"},
    )
    odd, usual, blank = csv_rows(reply)
    assert float(odd["pred_percentile"]) < 0.1 < float(usual["pred_percentile"])
    assert [row["pred_outside_interval"].lower() for row in (odd, usual)] == ["true", "false"]
    assert blank["pred_percentile"] == blank["pred_outside_interval"] == ""
    assert json.loads(reply.headers["X-Check"])["flagged"] == 1


@pytest.mark.parametrize(
    ("route", "fields", "status", "code", "field"),
    [
        ("/suggest", {"goal": "best"}, 422, "invalid_field", "goal"),
        ("/suggest", {"n": 101}, 413, "too_many_suggestions", "n"),
        ("/suggest", {"rows": []}, 422, "unknown_field", "rows"),
        ("/suggest", {"pending": [ROW | {"lab": "D"}]}, 422, "unknown_label", "pending"),
        ("/solve", {"column": "dmso_pct"}, 422, "missing_field", "value"),
        ("/solve", SOLVE | {"column": "dose"}, 422, "unknown_column", "column"),
        ("/compare", COMPARE | {"b": {"lab": "A", "temp_c": 37}}, 422, "missing_value", "b"),
    ],
)
def test_a_refusal_names_the_field(ask, route, fields, status, code, field):
    errors = errors_of(ask(route, **fields), status)
    assert (set(codes(errors)), errors[0]["field"]) == ({code}, field)
