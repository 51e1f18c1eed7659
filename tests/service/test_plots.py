"""/plot and the report, which need the diagnostics from a worker and the store."""

import json

import pytest

from gpengine.report import security_policy
from tests.service.harness import CURVE, PLAIN, Server, codes, errors_of

QUESTIONS = ("/suggest", "/solve", "/compare", "/plot")


@pytest.fixture(scope="module")
def curve(server):
    return server.fit(CURVE, **PLAIN)


def test_a_plot_shows_the_training_rows_of_the_version_it_names(server, curve):
    reply = server.post("/plot", json={"model": curve["name"]}).json()
    assert reply["model"] == {"id": curve["id"], "name": curve["name"], "version": 1}
    assert reply["view"]["column"] == "x"
    assert [row["y"] for row in CURVE] in [trace.get("y") for trace in reply["figure"]["data"]]


def test_the_report_is_computing_until_a_worker_has_run(server):
    model = server.fit(CURVE, **PLAIN)
    path = f"/models/{model['id']}/report"
    with server.fits_held():
        early = server.get(path, params={"wait": 0})
        assert (early.status_code, early.headers["Retry-After"]) == (202, "1")
    report = server.get(path)
    assert report.headers["Content-Type"].startswith("text/html")
    assert report.headers["Content-Security-Policy"] == security_policy()
    assert all(model[field] in report.text for field in ("id", "data_sha256"))
    assert server.post("/plot", json={"model": model["id"], "kind": "held_out"}).status_code == 200


def test_a_deleted_model_has_no_plot_or_report(server):
    model = server.fit(CURVE, **PLAIN)
    assert server.post("/plot", json={"model": model["id"]}).status_code == 200
    server.delete(f"/models/{model['id']}")
    for reply in (
        server.post("/plot", json={"model": model["id"]}),
        server.get(f"/models/{model['id']}/report"),
    ):
        assert codes(errors_of(reply, 404)) == ["unknown_model"]


def test_questions_are_limited_and_counted(store_settings, tmp_path):
    body = json.dumps({"model": "a" * 1000}).encode()
    headers = {"Content-Type": "application/json"}
    with Server(tmp_path, max_body_bytes=1000, **store_settings) as server:
        for route in QUESTIONS:
            for content in (body, iter([body])):
                reply = server.post(route, content=content, headers=headers)
                assert codes(errors_of(reply, 413)) == ["body_too_large"]
        server.get("/models/absent/report")
        metrics = server.get("/metrics").text
    for route in QUESTIONS:
        assert f'total{{method="POST",route="{route}",status="413"}} 2.0' in metrics
    assert 'total{method="GET",route="/models/{ref}/report",status="404"} 1.0' in metrics
