import csv
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from tests.service.harness import CURVE, VIABILITY, codes, errors_of

CURVE_CSV = "x,z,w,y\n1,5,2,2.1\n2,3,7,3.9\n3,8,1,5.2\n4,1,9,5.8\n5,9,4,5.1\n6,2,3,4.2\n"


def upload_form(server, **fields):
    return server.post("/models", files={"file": CURVE_CSV}, data={"target": "y"} | fields)


def test_an_upload_says_how_the_table_was_read(server, viability):
    assert (viability["status"], viability["progress"], viability["error"]) == ("ready", 1, None)
    assert (viability["name"], viability["version"], viability["n_rows"]) == ("viability", 1, 240)
    assert datetime.fromisoformat(viability["created_at"]).tzinfo == UTC
    assert viability["target"]["kind"] == "fraction"
    features = {feature["column"]: feature for feature in viability["features"]}
    assert features["lab"]["levels"] == ["A", "B", "C"]
    assert (features["temp_c"]["min"], features["temp_c"]["max"]) == (30, 41)
    assert "levels" not in features["temp_c"]
    assert "column_ignored" in codes(viability["warnings"])
    assert {"kernel", "log_evidence", "hyperparameters", "seconds"} <= viability["fit"].keys()
    for ref in (viability["id"], "viability", "viability@1"):
        assert server.get(f"/models/{ref}").json() == viability


def test_json_and_a_file_give_the_same_model(server, viability):
    rows = [
        row | {name: float(row[name]) for name in ("temp_c", "dmso_pct", "viability")}
        for row in csv.DictReader(VIABILITY.read_text().splitlines())
    ]
    reply = server.upload(rows, "viability")
    assert reply.headers["location"] == f"/models/{reply.json()['id']}"
    assert reply.json()["fit"]["log_evidence"] == pytest.approx(viability["fit"]["log_evidence"])


def test_a_form_carries_lists_objects_and_numbers(server):
    fields = {"ignore": ["z", "w"], "input_transforms": '{"x": "log"}', "noise": "0.25"}
    from_form = upload_form(server, seed="3", kernel="", **fields).json()
    from_json = server.fit(CURVE, input_transforms={"x": "log"}, noise=0.25, seed=3)
    assert [feature["column"] for feature in from_form["features"]] == ["x"]
    assert from_form["fit"]["log_evidence"] == pytest.approx(from_json["fit"]["log_evidence"])


def test_a_form_takes_auto_for_an_object(server):
    assert upload_form(server, input_transforms="auto").status_code == 201


@pytest.mark.parametrize(
    ("fields", "code"),
    [
        ({"input_transforms": '{"x": '}, "invalid_json"),
        ({"kernel": ["rbf", "matern52"]}, "invalid_form"),
        ({"colour": "red"}, "unknown_field"),
        ({"rows": "[]"}, "unknown_field"),
        ({"target": ""}, "missing_field"),
        ({"seed": "one"}, "invalid_field"),
        ({"noise": "loud"}, "invalid_field"),
    ],
)
def test_a_faulty_form_is_refused(server, fields, code):
    assert codes(errors_of(upload_form(server, **fields), 422)) == [code]


def test_a_path_is_never_read_as_a_table(server):
    as_form = {"file": (None, str(VIABILITY)), "target": (None, "viability")}
    assert codes(errors_of(server.post("/models", files=as_form), 422)) == ["missing_file"]
    as_json = server.upload(str(VIABILITY), "viability")
    assert codes(errors_of(as_json, 422)) == ["invalid_field"]


def test_an_unusable_table_stores_nothing(server):
    errors_of(server.upload(CURVE, target="absent", name="unusable"), 422)
    errors_of(server.get("/models/unusable"), 404)
    assert server.fit(CURVE, name="unusable")["version"] == 1


def test_a_name_means_its_newest_version_at_once(server):
    def answering():
        return server.ask("moving", [{"x": 1}]).json()["model"]["id"]

    first = server.fit(CURVE, name="moving")
    assert answering() == first["id"]
    second = server.fit(CURVE, name="moving")
    assert answering() == second["id"]
    assert server.delete("/models/moving@2").status_code == 204
    assert answering() == first["id"]
    assert codes(errors_of(server.ask(second, [{"x": 1}]), 404)) == ["unknown_model"]


def test_a_version_number_is_never_reused(server):
    first = server.fit(CURVE, name="reused")
    assert server.delete(f"/models/{first['id']}").status_code == 204
    errors_of(server.delete(f"/models/{first['id']}"), 404)
    assert server.fit(CURVE, name="reused")["version"] == 2


def test_uploads_at_once_get_distinct_versions(server):
    with ThreadPoolExecutor(10) as pool:
        models = list(pool.map(lambda _: server.fit(CURVE, name="crowd"), range(10)))
    assert sorted(model["version"] for model in models) == list(range(1, 11))


def test_a_bare_name_deletes_nothing(server, viability):
    assert codes(errors_of(server.delete("/models/viability"), 422)) == ["version_required"]
    assert server.read(viability) == viability


@pytest.mark.parametrize("name", ["", "import", "a@1", "a/b", "..", "a\n", "a" * 32, "x" * 101])
def test_a_name_cannot_pass_for_something_else(server, name):
    assert codes(errors_of(server.upload(CURVE, name=name), 422)) == ["invalid_name"]


def test_a_name_may_be_in_any_alphabet(server):
    server.fit(CURVE, name="生存率-ü")
    disposition = server.get("/models/生存率-ü/artifact").headers["content-disposition"]
    assert disposition == "attachment; filename*=utf-8''%E7%94%9F%E5%AD%98%E7%8E%87-%C3%BC-v1.zip"


def test_pages_hold_each_model_once_while_the_list_changes(server):
    for _ in range(5):
        server.fit(CURVE, name="paged")
    pages = [server.get("/models", params={"name": "paged", "limit": 2}).json()]
    server.fit(CURVE, name="paged")
    server.delete("/models/paged@4")
    while pages[-1]["next"]:
        pages.append(server.get(pages[-1]["next"]).json())
    assert [[item["version"] for item in page["items"]] for page in pages] == [[5, 4], [3, 2], [1]]


def test_the_row_schema_lists_the_labs(server, viability):
    schema = server.get("/models/viability/schema").json()
    assert schema["properties"]["lab"]["enum"] == ["A", "B", "C"]
    assert set(schema["required"]) == {"lab", "temp_c", "dmso_pct"}


def test_a_downloaded_model_can_be_imported(server, viability):
    saved = server.get("/models/viability/artifact").content
    reply = server.post("/models/import", files={"file": saved}, data={"name": "copy"})
    assert reply.status_code == 201
    assert server.get(reply.headers["location"]).json()["fit"] == viability["fit"]
    rows = [{"lab": "B", "temp_c": 35, "dmso_pct": 3}]
    assert server.predict("copy", rows) == server.predict(viability, rows)


def test_a_damaged_model_is_not_imported(server, viability):
    saved = server.get("/models/viability/artifact").content
    for damaged in (b"", b"a,b\n1,2\n", saved[: len(saved) // 2]):
        reply = server.post("/models/import", files={"file": damaged}, data={"name": "damaged"})
        assert codes(errors_of(reply, 422)) == ["invalid_model_file"]
    errors_of(server.get("/models/damaged"), 404)
