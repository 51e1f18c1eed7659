"""Whatever a client sends, a refusal is a problem document and never a 500."""

import json

import pytest

from gpengine_service.api.parsing.negotiation import MEDIA_TYPES
from gpengine_service.api.schemas.questions import SHAPES
from gpengine_service.api.schemas.requests import (
    AliasRequest,
    FitRequest,
    ObservationsRequest,
)
from tests.service.harness import CURVE, PLAIN, codes, errors_of

JSON = {"Content-Type": "application/json"}
ROW = {"lab": "A", "temp_c": 37, "dmso_pct": 1}
OTHER_ROW = ROW | {"lab": "B"}
ODD_VALUES = [
    *(None, True, -1, 0, 1e308, 1e-320, 10**400, float("nan"), float("inf")),
    *("", "\0", "a\r\nb", "é" * 5000, [], [None], [[]], [1e308], ["lab", "lab"], {}, {"x": {}}),
]
TABLE_ROUTES = ["POST /models", "POST /predict", "POST /samples"]
JSON_ROUTES = ["POST /suggest", "POST /plot", "PUT /models/viability/aliases/a"]


def unanswered(server, route, bodies, method="POST", **headers):
    """The bodies that got neither an answer nor a proper refusal. Some must be answered."""
    sent = JSON | {"Connection": "close"} | headers
    # json.dumps writes NaN and Infinity, as many clients do, where httpx refuses to.
    replies = [server.request(method, route, content=json.dumps(b), headers=sent) for b in bodies]
    assert any(reply.is_success for reply in replies), replies[0].text
    return [
        ascii(body)[-200:]
        for body, reply in zip(bodies, replies, strict=True)
        if not (reply.is_success or (reply.is_client_error and errors_of(reply, reply.status_code)))
    ]


def test_an_unknown_route_or_method_is_a_problem(server):
    assert codes(errors_of(server.get("/nowhere"), 404)) == ["unknown_route"]
    reply = server.get("/predict")
    assert codes(errors_of(reply, 405)) == ["method_not_allowed"]
    assert reply.headers["allow"] == "POST"


@pytest.mark.parametrize("ref", ["absent", "f" * 32, "a@0", "a@" + "9" * 30, "%00", "%ff", "%0A"])
def test_an_unknown_model_is_a_404(server, ref):
    for reply in (
        server.get(f"/models/{ref}"),
        server.get(f"/models/{ref}/schema"),
        server.get(f"/models/{ref}/artifact"),
        server.get(f"/models/{ref}/data"),
        server.observe(ref, CURVE),
        server.point(ref, "production", 1),
        server.delete(f"/models/{ref}"),
        server.ask(ref, [ROW]),
    ):
        assert codes(errors_of(reply, 404)) == ["unknown_model"]


@pytest.mark.parametrize("route", TABLE_ROUTES + JSON_ROUTES)
@pytest.mark.parametrize(
    ("body", "code"),
    [
        pytest.param(b"", "invalid_json", id="empty"),
        pytest.param(b'{"rows": [', "invalid_json", id="cut short"),
        pytest.param(b'{"rows": "\xff"}', "invalid_json", id="not UTF-8"),
        pytest.param(b'{"rows": ["\\ud800"]}', "invalid_json", id="half a character"),
        pytest.param(b'{"rows": ' + b"[" * 10**5 + b"]" * 10**5 + b"}", "invalid_json", id="deep"),
        pytest.param(b"[]", "invalid_body", id="not an object"),
        pytest.param(json.dumps(dict.fromkeys(range(20_000))), "invalid_body", id="many fields"),
    ],
)
def test_a_malformed_body_is_a_422(server, route, body, code):
    reply = server.request(*route.split(), content=body, headers=JSON)
    assert codes(errors_of(reply, 422)) == [code]


def test_faults_are_counted_when_there_are_too_many_to_list(server):
    units = dict.fromkeys(map(str, range(6000)))
    reply = server.post("/predict", json={"model": "a", "rows": [], "units": units} | units)
    assert (codes(errors_of(reply, 422)), reply.json()["total"]) == (["invalid_body"], 12_000)


@pytest.mark.parametrize("route", ["/models", "/models/validate", "/predict", "/samples"])
@pytest.mark.parametrize(
    ("media_type", "code"),
    [
        ("", "empty_file"),
        ("application/x-www-form-urlencoded", "empty_file"),
        ("application/octet-stream", "empty_file"),
        ("text/csv", "empty_file"),
        ("application/json", "invalid_json"),
    ],
)
def test_an_empty_body_is_called_that(server, route, media_type, code):
    (error,) = errors_of(server.post(route, headers={"Content-Type": media_type}), 422)
    assert error["code"] == code
    assert "body is empty" in error["message"]


@pytest.mark.parametrize("route", TABLE_ROUTES + JSON_ROUTES)
def test_millions_of_rows_are_refused_unparsed(server, route):
    cut_short = b'{"rows": [' + b"{}," * 2_000_000
    reply = server.request(*route.split(), content=cut_short, headers=JSON)
    assert codes(errors_of(reply, 413)) == ["too_many_rows"]


@pytest.mark.parametrize(("route", "fields"), [("/predict", {"rows": [ROW]}), ("/plot", {})])
def test_json_may_start_with_a_byte_order_mark(server, viability, route, fields):
    body = json.dumps({"model": "viability"} | fields).encode("utf-8-sig")
    headers = {"Content-Type": "Application/JSON; charset=utf-8"}
    assert server.post(route, content=body, headers=headers).status_code == 200


@pytest.mark.parametrize("route", ["POST /models/import", *TABLE_ROUTES, *JSON_ROUTES])
def test_another_media_type_is_a_415_that_says_what_to_send(server, route):
    for body in ({"content": b"{}"}, {"data": {"a": "b"}}):
        (error,) = errors_of(server.request(*route.split(), **body), 415)
        assert "curl" in error["message"]


@pytest.mark.parametrize("parameters", ["", "; boundary=b", "; boundary=" + "b" * 1000])
@pytest.mark.parametrize(
    "body", [b"", b"junk", b"--b\r\n\r\nx\r\n--b--", b"--b\r\nContent-Disposition: form-data; na"]
)
def test_a_malformed_form_is_a_422(server, parameters, body):
    headers = {"Content-Type": "multipart/form-data" + parameters}
    (error,) = errors_of(server.post("/models", content=body, headers=headers), 422)
    assert error["code"] in ("invalid_form", "missing_file")


@pytest.mark.parametrize("query", ["wait=-1", "wait=nan", "wait=1e9", "wait=soon", "target=y"])
def test_a_faulty_query_is_named(server, query):
    (error,) = errors_of(server.post(f"/models?{query}", json={"rows": CURVE, "target": "y"}), 422)
    assert error["field"] == query.partition("=")[0]


@pytest.mark.parametrize(
    ("route", "shape", "valid"),
    [
        ("/predict", SHAPES["predict"].request, {"model": "viability", "rows": [ROW]}),
        ("/samples", SHAPES["sample"].request, {"model": "viability", "rows": [ROW]}),
        ("/compare", SHAPES["compare"].request, {"model": "viability", "a": ROW, "b": OTHER_ROW}),
        ("/models", FitRequest, {"target": "y", "rows": CURVE} | PLAIN),
        ("/models/validate", FitRequest, {"target": "y", "rows": CURVE}),
    ],
)
def test_no_value_of_a_field_breaks_the_service(server, viability, route, shape, valid):
    bodies = [valid | {field: value} for field in shape.model_fields for value in ODD_VALUES]
    assert unanswered(server, route, bodies) == []


def test_no_value_of_a_cell_breaks_the_service(server, viability):
    rows = [ROW | {column: value} for column in ("lab", "temp_c", "note") for value in ODD_VALUES]
    asked = [{"model": "viability", "rows": [row]} for row in rows]
    assert unanswered(server, "/predict", [body | {"keep": ["note"]} for body in asked]) == []
    assert unanswered(server, "/samples", asked) == []
    rows = [CURVE[0] | {column: value} for column in ("x", "y") for value in ODD_VALUES]
    tables = [{"target": "y", "rows": [*CURVE, row]} | PLAIN for row in rows]
    assert unanswered(server, "/models", tables) == []
    assert unanswered(server, "/models/validate", tables) == []


def test_no_value_breaks_a_table_reply_or_a_report(server, viability):
    rows = [ROW | {column: value} for column in ("lab", "temp_c", "note") for value in ODD_VALUES]
    valid = {"model": "viability", "rows": [ROW], "on_error": "report"}
    bodies = [valid | {"rows": [row]} for row in rows]
    bodies += [valid | {field: v} for field in ("prefix", "keep", "quantiles") for v in ODD_VALUES]
    bodies += [valid | {"units": {"temp_c": value}} for value in ODD_VALUES]
    for accept in MEDIA_TYPES.values():
        assert unanswered(server, "/predict", bodies, accept=accept) == []


def test_no_value_breaks_added_rows_or_an_alias(server):
    server.fit(CURVE, name="odd", **PLAIN)
    bodies = [{"rows": CURVE, f: v} for f in ObservationsRequest.model_fields for v in ODD_VALUES]
    bodies += [{"rows": [CURVE[0] | {column: value}]} for column in "xy" for value in ODD_VALUES]
    assert unanswered(server, "/models/odd/observations", bodies) == []
    bodies = [{field: value} for field in AliasRequest.model_fields for value in ODD_VALUES]
    assert unanswered(server, "/models/odd/aliases/a", [*bodies, {"version": 1}], "PUT") == []
