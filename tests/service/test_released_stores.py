"""What each release stored opens whole, on both kinds of store."""

import gzip
import json

import pytest

from gpengine_service.settings import Settings
from gpengine_service.store.backup import restore
from tests.service.harness import Server
from tests.service.make_fixture import FOLDER, forecasts

FIXTURES = sorted(FOLDER.glob("*.json"))


def as_now_worded(diagnostics):
    """That release called the RMSE the typical miss, and had another name for the evidence."""
    for candidate in diagnostics["candidates"]:
        candidate["integrated_log_evidence"] = candidate.pop("log_evidence")
    diagnostics["summary"] = (
        diagnostics["summary"]
        .replace("the model typically missed by", "the model's RMSE was")
        .replace("where guessing the average missed by", "where that of guessing the average was")
    )


@pytest.mark.parametrize("path", FIXTURES, ids=lambda path: path.stem)
def test_it_answers_as_it_did(path, store_settings, tmp_path):
    expected = json.loads(path.read_text())
    with gzip.open(path.with_suffix(".db.gz")) as backup:
        restore(Settings(**store_settings), backup)
    with Server(tmp_path, **store_settings) as server:
        for route, reply in expected["replies"].items():
            found = server.get(route).json()
            if "candidates" in reply and path.stem == "0004":
                as_now_worded(reply)
            if route == "/audit":  # the restore is recorded too
                assert all(entry in found["items"] for entry in reply["items"])
            else:
                assert {name: found[name] for name in reply} == reply
        assert server.table("curve") == expected["table"]
        assert server.get("/models/curve/performance").json()["batches"] == (
            expected["replies"].get("/models/curve/performance", {}).get("batches", [])
        )
        for ref, found in forecasts(server).items():
            for name in ("mean", "variance", "lower", "upper"):
                assert found[name] == pytest.approx(expected["forecasts"][ref][name])


@pytest.mark.parametrize("path", FIXTURES, ids=lambda path: path.stem)
def test_its_track_record_takes_the_next_batch(path, store_settings, tmp_path):
    with gzip.open(path.with_suffix(".db.gz")) as backup:
        restore(Settings(**store_settings), backup)
    with Server(tmp_path, with_worker=True, **store_settings) as server:
        row = server.table("curve")[0]
        made = server.observe("curve", [row | {"x": 2.345, "y": 4.321}]).json()
        *_, batch = server.get("/models/curve/performance").json()["batches"]
    assert (batch["batch"], batch["n"]) == (made["version"], 1)
    assert ["production"] in [score["aliases"] for score in batch["scores"]]
