"""Adding rows, and what a name promises about its versions."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from gpengine_service.store import Job, JobStore
from tests.service.harness import CURVE, PLAIN, codes, csv_rows, errors_of, rows_of

OLD = [1, 2, 3, 4, 5, 6]


def at(*places):
    return [{"x": x, "y": 3.5} for x in places]


def places(server, ref):
    return sorted(row["x"] for row in server.table(ref))


def skipped(model):
    return [w["value"] for w in model["warnings"] if w["code"] == "version_skipped"]


def test_rows_from_a_new_lab_make_the_next_version(server):
    first = server.fit([r | {"lab": lab} for r in CURVE for lab in "AB"], name="grown", seed=4)
    assert (first["parent"], first["seed"], first["settings"]["seed"]) == (None, 4, 4)
    reply = server.post(
        "/models/grown/observations",
        params={"wait": 120, "exclude_rows": 3},
        content="lab,x,y\nC,2,4.9\nC,4,6.8\nC,5,99\n",
        headers={"Content-Type": "text/csv"},
    )
    second = reply.json()
    assert (reply.status_code, second["version"], second["n_rows"]) == (201, 2, 14)
    assert second["parent"] == {"id": first["id"], "name": "grown", "version": 1}
    assert (second["seed"], second["library_version"]) == (4, first["library_version"])
    assert second["data_sha256"] != first["data_sha256"]
    (forecast,) = server.predict("grown", [{"lab": "C", "x": 4}])
    assert forecast["mean"] == pytest.approx(6.8, abs=0.4)
    assert server.read(first) == first


def test_a_resent_row_replaces_the_old_one(server):
    rows = [row | {"sample": f"00{row['x']}"} for row in CURVE]
    server.fit(rows, name="corrected", id_column="sample", **PLAIN)
    server.observe("corrected", rows_of(sample=["003", "007"], x=[3, 7], y=[5.5, 3.0]))
    table = csv_rows(server.get("/models/corrected/data"))
    results = {row["sample"]: float(row["y"]) for row in table}
    assert (len(table), results["003"], results["007"]) == (7, 5.5, 3.0)


def test_added_rows_are_converted_to_the_parents_units(server):
    server.fit(CURVE, name="timed", units={"x": "h"}, **PLAIN)
    second = server.observe("timed", at(420), units={"x": "min"}).json()
    assert second["features"][0]["max"] == pytest.approx(7)


def test_calls_at_once_lose_no_rows(server, twin):
    first = server.fit(CURVE, name="rush", **PLAIN)
    server.point("rush", "live", 1)
    refs = ["rush", "rush@1", "rush@live", first["id"]] * 2

    def add(k):
        return (server, twin)[k // 4].observe(refs[k], at(10 + k), wait=0).json()

    with server.fits_held(), ThreadPoolExecutor(8) as pool:
        added = sorted(pool.map(add, range(8)), key=lambda model: model["version"])
    assert [(m["parent"]["version"], m["n_rows"]) for m in added] == [
        (version, 6 + version) for version in range(1, 9)
    ]
    assert {server.outcome(model)["status"] for model in added} == {"ready"}
    assert places(server, "rush") == [*OLD, *range(10, 18)]


def test_a_version_from_before_another_upload_takes_no_rows(server):
    server.fit(CURVE, name="redone", **PLAIN)
    server.fit(CURVE[:4], name="redone", **PLAIN)
    assert codes(errors_of(server.observe("redone@1", at(7)), 409)) == ["version_superseded"]
    server.delete("/models/redone@2")
    assert server.observe("redone@1", at(7)).json()["parent"]["version"] == 1
    assert places(server, "redone@3") == [*OLD, 7]


@contextmanager
def failing(server):
    """Gives a function that fails a queued fit, as a worker or the job policy would."""
    with server.fits_held(), server.open_database() as database:
        # The worker is held on this one, so that cancelling another doesn't replace it.
        server.upload(CURVE, wait=0, **PLAIN)
        yield lambda reply: JobStore(database).fail(Job("fit", reply.json()["id"]), "Too slow.")


def test_the_rows_of_a_failed_fit_stay_and_those_of_a_deleted_one_go(server):
    server.fit(CURVE, name="gappy", **PLAIN)
    with failing(server) as fail:
        fail(server.observe("gappy", at(7), wait=0))
        fail(server.observe("gappy@1", at(8), wait=0))
        server.delete(server.observe("gappy@2", at(9), wait=0).headers["location"])
        assert codes(errors_of(server.observe("gappy@4", at(10)), 409)) == ["model_not_ready"]
        assert server.observe("gappy", at(10), dry_run=True).json()["n_rows"] == 9
        newest = server.observe("gappy", at(10), wait=0).json()
    assert skipped(server.outcome(newest)) == ["gappy@4"]
    assert places(server, "gappy") == [*OLD, 7, 8, 10]
    assert codes(errors_of(server.get("/models/gappy@4/data"), 409)) == ["model_not_ready"]


def test_a_failed_upload_and_its_batches_are_passed_over(server):
    server.fit(CURVE, name="served", **PLAIN)
    with failing(server) as fail:
        fail(server.observe("served", at(7), wait=0))
        upload = server.upload(CURVE[:4], wait=0, name="served", **PLAIN)
        fail(server.observe("served", at(5), wait=0))
        assert server.observe("served", at(6), dry_run=True).json()["n_rows"] == 6
        fail(upload)
    for ref in ("served", "served@1"):
        assert server.observe(ref, at(8), dry_run=True).json()["n_rows"] == 8
    newest = server.observe("served", at(8)).json()
    assert (newest["parent"]["version"], skipped(newest)) == (2, ["served@3", "served@4"])
    assert places(server, "served") == [*OLD, 7, 8]
    assert codes(errors_of(server.observe("served@3", []), 409)) == ["version_superseded"]


def test_a_failed_upload_is_fitted_again_when_it_is_named(server):
    server.fit(CURVE[:4], name="stalled", **PLAIN)
    with failing(server) as fail:
        upload = server.upload(CURVE, wait=0, name="stalled", **PLAIN)
        fail(server.observe("stalled", at(7), wait=0))
        fail(upload)
    assert server.observe("stalled", []).status_code == 422
    route = f"/models/{upload.json()['id']}/observations"
    assert route in server.read(upload.json())["error"]["message"]
    assert server.post(f"{route}?wait=120", json={"rows": []}).status_code == 201
    assert server.observe("stalled", at(8)).status_code == 201
    assert places(server, "stalled") == [*OLD, 7, 8]


def test_a_names_only_upload_is_built_on_though_it_failed(server):
    with failing(server) as fail:
        fail(server.upload(CURVE, wait=0, name="lone", **PLAIN))
    assert skipped(server.observe("lone", at(7)).json()) == []
    assert places(server, "lone") == [*OLD, 7]


@pytest.mark.parametrize("fields", [{}, {"read_as": {"y": {"ND": 0}}}], ids=str)
def test_a_dry_run_with_no_rows_agrees_with_the_real_call(server, fields):
    name = server.fit(CURVE, **PLAIN)["name"]
    refusal = errors_of(server.observe(name, [], **fields), 422)
    assert server.observe(name, [], dry_run=True, **fields).json()["errors"] == refusal
    with failing(server) as fail:
        expected = server.observe(name, at(7), dry_run=True).json()
        fail(server.observe(name, at(7), wait=0))
    body = {"rows": [], "dry_run": True} | fields
    report = server.post(f"/models/{name}/observations?preview=5", json=body).json()
    assert report == expected | {"columns": [], "preview": []}
    made = server.observe(name, [], **fields).json()
    assert (made["version"], made["status"], made["n_rows"]) == (3, "ready", report["n_rows"])


def test_deleting_the_failed_versions_frees_a_name_from_a_bad_batch(server):
    server.fit(CURVE, name="wedged", **PLAIN)
    with failing(server) as fail:
        for x in (7, 8):
            fail(server.observe("wedged", at(x), wait=0))
    assert "delete the version" in server.get("/models/wedged@3").json()["error"]["message"]
    for version in (2, 3):
        server.delete(f"/models/wedged@{version}")
    assert server.observe("wedged", at(8)).status_code == 201
    assert places(server, "wedged") == [*OLD, 8]


def test_a_version_outlives_its_parent(server):
    first = server.fit(CURVE, name="orphan", **PLAIN)
    server.observe("orphan", at(7))
    assert server.delete("/models/orphan@1").status_code == 204
    assert server.get("/models/orphan").json()["parent"]["id"] == first["id"]
    assert server.observe("orphan", at(8)).json()["n_rows"] == 8


def test_bad_rows_are_located_and_make_no_version(server):
    server.fit(CURVE, name="careful", **PLAIN)
    (error,) = errors_of(server.observe("careful", at(7, "seven")), 422)
    assert (error["row"], error["column"]) == (2, "x")
    assert server.observe("careful", at(7)).json()["version"] == 2


SHARES = rows_of(x=OLD, y=[0.1, 0.3, 0.5, 0.6, 0.5, 0.4], z=[2, 1, 4, 3, 6, 5])


@pytest.mark.parametrize(
    "change",
    [{"target": "z"}, {"kind": "percent"}, {"units": {"x": "min"}}, {"units": {}}],
    ids=str,
)
def test_a_name_keeps_its_meaning_unless_told(server, change):
    name = server.fit(SHARES, units={"x": "h"}, **PLAIN)["name"]
    fields = {"name": name, "target": "y", "units": {"x": "h"}} | PLAIN | change
    assert codes(errors_of(server.upload(SHARES, **fields), 409)) == ["schema_changed"]
    report = server.post("/models/validate", json=fields | {"rows": SHARES}).json()
    assert (report["valid"], codes(report["errors"])) == (False, ["schema_changed"])
    assert server.fit(SHARES, allow_schema_change=True, **fields)["version"] == 2


def test_another_spelling_or_more_features_are_no_change(server):
    server.fit(CURVE, name="respelt", units={"x": "h"}, **PLAIN)
    rows = [{"X": row["x"], "Y": row["y"], "w": row["x"] % 4} for row in CURVE]
    assert server.fit(rows, "Y", name="respelt", units={"X": "hour"}, **PLAIN)["version"] == 2


def test_an_import_keeps_to_the_name_too(server, viability):
    server.fit(CURVE, name="occupied", **PLAIN)
    saved = {"file": server.get("/models/viability/artifact").content}
    refused = server.post("/models/import", files=saved, data={"name": "occupied"})
    assert codes(errors_of(refused, 409)) == ["schema_changed"]
    fields = {"name": "occupied", "allow_schema_change": "true"}
    assert server.post("/models/import", files=saved, data=fields).json()["version"] == 2
