"""The fields that say how to read a table, and trying added rows before storing them."""

import pytest

from gpengine.errors import Choice
from gpengine.tables import ReadingOptions
from gpengine_service.api.parsing.forms import decode_fields
from gpengine_service.api.schemas.requests import FitForm, ObservationsForm
from gpengine_service.errors import RequestError
from tests.service.harness import CURVE, PLAIN, codes, errors_of
from tests.service.keyed import trail

MORE = "x,y\n7,3.1\n8,2.2\n"


def test_an_object_given_twice_is_merged_as_a_choice_is():
    first, second = {"y": {"ND": 0}, "x": {"-": None}}, {"y": {"-999": None}}
    items = [
        ("target", "y"),
        ("read_as", '{"y": {"ND": 0}, "x": {"-": null}}'),
        ("read_as", '{"y": {"-999": null}}'),
    ]
    merged = Choice("", {"read_as": second}).added_to({"read_as": first})
    assert decode_fields(items, FitForm).read_as == merged["read_as"]
    assert merged["read_as"]["y"] == {"ND": 0, "-999": None}


@pytest.mark.parametrize(
    "texts",
    [
        ['{"x": "h"}', "min"],
        ['{"x": 1.5}', '{"x": [{}]}'],
        ['{"x": "' + "h" * 2**19 + '"}'] * 2,
    ],
    ids=["not an object", "unlike", "too long"],
)
def test_objects_that_cannot_be_merged_are_refused(texts):
    with pytest.raises(RequestError, match="'units'"):
        decode_fields([("units", text) for text in texts], ObservationsForm)


def test_the_document_has_every_reading_field_and_the_choices(server):
    document = server.get("/openapi.json").json()
    adding = document["paths"]["/models/{ref}/observations"]["post"]
    wanted, bodies = {*ReadingOptions.model_fields, "dry_run"}, adding["requestBody"]["content"]
    for media_type in ("application/json", "multipart/form-data"):
        assert wanted <= set(bodies[media_type]["schema"]["properties"])
    parameters = [parameter["name"] for parameter in adding["parameters"]]
    assert wanted <= set(parameters)
    assert len(parameters) == len(set(parameters))
    schemas = document["components"]["schemas"]
    assert {"choices", "id"} <= set(schemas["Notice"]["properties"])
    assert "amount" in schemas["Target"]["properties"]["kind"]["enum"]


def test_a_dry_run_reports_and_stores_nothing(server):
    name = server.fit(CURVE, **PLAIN)["name"]
    route, key = f"/models/{name}/observations", {"Idempotency-Key": name}
    rows = [{"x": 7, "y": 3.1}, {"x": 8, "y": 2.2}]
    validated = server.post("/models/validate", json={"rows": CURVE + rows, "target": "y"}).json()
    for request in (
        {"json": {"rows": rows, "dry_run": True}},
        {"json": {"rows": rows}, "params": {"dry_run": True}},
        {"files": {"file": MORE}, "data": {"dry_run": "true"}},
        {"content": MORE, "params": {"dry_run": True}},
    ):
        reply = server.post(route, headers=key, **request)
        assert (reply.status_code, reply.json()) == (200, validated)
    report = server.post(route, params={"dry_run": True, "preview": 1}, content=MORE + "nine,2\n")
    assert (report.status_code, report.json()["valid"]) == (200, False)
    assert [(error["row"], error["line"]) for error in report.json()["errors"]] == [(3, 4)]
    assert [row["row"] for row in report.json()["preview"]] == [1, 3]
    assert [entry["action"] for entry in trail(server, name=name)] == ["train"]
    added = server.post(route, headers=key, content=MORE)
    assert (added.json()["version"], added.headers.get("idempotent-replayed")) == (2, None)
    assert codes(errors_of(server.observe("absent", rows, dry_run=True), 404)) == ["unknown_model"]
