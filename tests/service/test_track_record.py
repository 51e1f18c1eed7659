"""A model in use: its track record and alarms, comparisons, and results that are taken back."""

import uuid

import pytest

from gpengine.client import Client
from gpengine_service.api.schemas.performance import EvaluateReply, PerformanceReply
from gpengine_service.store import ScoreStore
from tests.service.harness import codes, csv_rows, errors_of
from tests.simulated_year import FIELDS, week, weeks

CSV = {"Accept": "text/csv"}


@pytest.fixture
def name(server):
    made = server.fit(weeks(range(6)), name=f"year-{uuid.uuid4().hex[:8]}", **FIELDS)["name"]
    server.put(f"/models/{made}/aliases/production", json={"version": 1, "reason": "Reviewed"})
    return made


def performance(server, ref):
    return PerformanceReply(**server.get(f"/models/{ref}/performance").json())


def details(server, name):
    return [entry["details"] for entry in server.get(f"/audit?name={name}").json()["items"]]


def test_a_pinned_version_raises_an_alarm_for_the_lab_that_drifts(server, name):
    for number, shift in ((6, 0), (7, -0.8), (8, -0.8)):
        assert server.observe(name, week(number, shift)).status_code == 201
    found = performance(server, f"{name}@production")
    by = [[(s.model.version, s.aliases) for s in batch.scores] for batch in found.batches]
    assert by == [[(1, ["production"])], *([(k, []), (1, ["production"])] for k in (2, 3))]
    assert [(a.code, a.column, a.level) for a in found.alarms] == [("drift", "lab", "B")]
    assert found.alarms[0].bias == pytest.approx(-0.7, abs=0.25)
    series = 'alias="production",code="drift",column="lab",level="B",'
    series += f'model="{name}",project="default",target="y",version="1"'
    assert f"gpengine_alarm{{{series}}} 1.0" in server.get("/metrics").text
    assert len(csv_rows(server.get(f"/models/{name}/performance", headers=CSV))) == 5 * 4
    plotted = server.post("/plot", json={"model": f"{name}@1", "kind": "performance"}).json()
    assert len(plotted["figure"]["data"]) >= 3
    assert "The results of lab B have been" in server.get(f"/models/{name}@1/report").text
    server.observe(name, [], retract=[f"B-{number}-{k}" for number in (7, 8) for k in range(3)])
    assert performance(server, f"{name}@production").alarms == []
    assert f'model="{name}"' not in server.get("/metrics").text


def test_scores_stay_for_as_long_as_a_version_holds_their_batch(server, name):
    for number in (6, 7, 8):
        server.observe(name, week(number))
    for version in (2, 4):
        server.delete(f"/models/{name}@{version}").raise_for_status()
    assert [batch.batch for batch in performance(server, name).batches] == [2, 3]
    server.delete(f"/models/{name}@3").raise_for_status()
    with server.open_database() as database:
        assert ScoreStore(database).of_name(name, "y") == []


def test_versions_are_compared_on_rows_that_none_has_seen(server, name):
    server.observe(name, weeks(range(6, 10), lambda _: -1))
    body = {
        "models": [f"{name}@production", name],
        "rows": weeks([9, 10, 11], lambda _: -1),
        "by": ["lab"],
    }
    reply = server.post("/evaluate", json=body).json()
    EvaluateReply(**reply)
    first, second = reply["scores"]
    assert (reply["seen"], first["n"], first["against_first"]) == (9, 18, None)
    assert second["groups"][1]["against_first"]["upper"] < 0
    rows = csv_rows(server.post("/evaluate", json=body, headers=CSV))
    assert (rows[6]["model"], rows[6]["group"]) == (f"{name}@2", "lab=B")
    with Client(server.url) as client:
        assert client.evaluate(body["models"], body["rows"]).scores[1].crps == second["crps"]
        assert client.performance(name).batches[0]["n"] == 36
    assert codes(errors_of(server.post("/evaluate", json=body | {"by": ["lot"]}), 422)) == [
        "unknown_column"
    ]


def test_the_audit_trail_says_what_was_taken_back_and_why(server, name):
    fixed = [week(5)[0] | {"y": 5.5}]
    reply = server.observe(name, fixed, retract=["B-5-0"], reason="Cracked", description="Mended")
    assert (reply.json()["n_rows"], reply.json()["description"]) == (53, "Mended")
    change, promotion, _ = details(server, name)
    assert (change["replaced"], change["retracted"]) == (["A-5-0"], ["B-5-0"])
    assert (change["reason"], promotion["reason"]) == ("Cracked", "Reviewed")
    with Client(server.url) as client:
        back = client.add_observations(name, restore=["B-5-0"])
    assert (back.n_rows, back.to_dict()["description"]) == (54, None)


def test_a_batch_that_changes_nothing_makes_no_version_even_when_it_is_retried(server, name):
    def resend():
        headers = {"Idempotency-Key": name}
        return server.post(f"/models/{name}/observations", json={"rows": week(5)}, headers=headers)

    first = resend()
    assert (first.status_code, first.json()["version"]) == (200, 1)
    assert codes(first.json()["warnings"])[0] == "nothing_changed"
    server.observe(name, [week(5)[0] | {"y": 5.5}])
    assert (resend().status_code, resend().json()) == (200, first.json())
    assert server.get(f"/models/{name}").json()["version"] == 2


@pytest.mark.parametrize(
    ("path", "fields", "column"),
    [
        ("/samples", {"rows": [{"lab": "A", "x": 1}], "n_samples": 2}, "draw_2"),
        ("/suggest", {"n": 1}, "pred_mean"),
        ("/solve", {"column": "x", "value": 5, "fixed": {"lab": "A"}}, "median"),
        ("/explain", {"row": {"lab": "A", "x": 1}}, "column"),
    ],
)
def test_every_question_answers_as_a_table(server, name, path, fields, column):
    (first, *_) = csv_rows(server.post(path, json={"model": name} | fields, headers=CSV))
    assert any(own.endswith(column) and cell for own, cell in first.items())
