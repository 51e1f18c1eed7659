import numpy as np
import pytest

import gpengine
from gpengine_service.api.schemas.questions import SHAPES
from gpengine_service.api.schemas.replies import Prediction, PredictReply
from tests.service.harness import codes, errors_of

ROW = {"sample_id": "007", "lab": "A", "temp_c": 37, "dmso_pct": 1}


def test_a_reply_has_its_documented_shape(server, viability):
    reply = server.ask("viability", [ROW], quantiles=[0.1, 0.9], threshold=0.7, keep=["sample_id"])
    parsed = PredictReply.model_validate_json(reply.content, strict=True)
    assert parsed.model.model_dump() == {"id": viability["id"], "name": "viability", "version": 1}
    assert reply.json()["target"] == {"column": "viability", "kind": "fraction"}
    (forecast,) = reply.json()["predictions"]
    unasked = {"p_zero", "p_one", "errors", "percentile", "outside_interval", "p_pass", "by_target"}
    assert forecast.keys() == Prediction.model_fields.keys() - unasked
    assert forecast["keep"] == {"sample_id": "007"}
    assert forecast["lower"] < forecast["quantiles"][0] < forecast["median"] < forecast["upper"]


@pytest.mark.parametrize(
    ("row", "fields"),
    [
        (ROW, {}),
        (ROW, {"coverage": 0.5, "include_noise": False}),
        (ROW | {"lab": "D"}, {"allow_new_groups": ["lab"]}),
        ({"temp_c": 37, "dmso_pct": 1}, {"average_over": ["lab"]}),
    ],
)
def test_the_service_agrees_with_the_library(server, viability, row, fields):
    model = gpengine.load(server.get("/models/viability/artifact").content)
    (expected,) = model.predict([row], **fields).to_rows()
    (served,) = server.predict(viability, [row], **fields)
    assert served.pop("warnings") == expected.pop("warnings")
    assert served == pytest.approx(expected)


def test_an_unknown_lab_is_located(server, viability):
    (error,) = errors_of(server.ask(viability, [ROW, ROW | {"lab": "D"}]), 422)
    assert error.items() >= {"code": "unknown_label", "row": 2, "column": "lab"}.items()
    assert error["value"] == "D"


def test_problems_are_listed_up_to_a_cap_and_all_counted(server, viability):
    reply = server.ask(viability, [ROW | {"temp_c": "warm"}] * 150)
    assert [error["row"] for error in errors_of(reply, 422)] == list(range(1, 101))
    assert reply.json()["total"] == 150


def test_draws_are_joint_and_carry_their_warnings(server, viability):
    rows = [ROW, ROW | {"temp_c": 37.01}, ROW | {"lab": "D"}]
    reply = server.ask(viability, rows, "/samples", n_samples=200, seed=1, allow_new_groups=True)
    parsed = SHAPES["sample"].reply.model_validate_json(reply.content, strict=True)
    draws = np.array(parsed.samples)
    assert (parsed.seed, draws.shape) == (1, (200, 3))
    assert np.corrcoef(draws.T)[0, 1] > 0.99
    assert [(warning.code, warning.row) for warning in parsed.warnings] == [("new_group", 3)]


def test_the_prior_is_wider_than_the_posterior(server, viability):
    prior, posterior = (
        np.std(server.sample(viability, [ROW], n_samples=200, seed=0, prior=prior)["samples"])
        for prior in (True, False)
    )
    assert prior > 3 * posterior


@pytest.mark.parametrize("route", ["/predict", "/samples"])
def test_every_faulty_field_is_named(server, route):
    reply = server.post(route, json={"rows": {}, "allow_new_groups": 3, "colour": "red"})
    errors = errors_of(reply, 422)
    assert sorted(zip((error["field"] for error in errors), codes(errors), strict=True)) == [
        ("allow_new_groups", "invalid_field"),
        ("colour", "unknown_field"),
        ("model", "missing_field"),
        ("rows", "invalid_field"),
    ]
