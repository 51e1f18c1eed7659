"""Tables as files, in and out."""

import io

import openpyxl
import pytest

from gpengine_service.api.parsing.negotiation import MEDIA_TYPES
from gpengine_service.api.schemas.questions import SHAPES
from gpengine_service.api.schemas.replies import DataReply, PredictReply, ValidationReply
from gpengine_service.api.schemas.requests import FitForm
from tests.service.harness import CURVE, PLAIN, codes, csv_rows, errors_of

CSV, TSV, XLSX, JSON = (MEDIA_TYPES[format] for format in ("csv", "tsv", "xlsx", "json"))
CURVE_CSV = "x,y\n" + "".join(f"{row['x']},{row['y']}\n" for row in CURVE)
PLATE = "sample,x,note\n007,2.5,=1+1\n008,9,\n"


def workbook(**sheets):
    book, content = openpyxl.Workbook(write_only=True), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for cells in (rows[0].keys(), *(row.values() for row in rows)):
            sheet.append(list(cells))
    book.save(content)
    return content.getvalue()


@pytest.fixture(scope="module")
def curve(server):
    return server.fit(CURVE, name="curve", units={"x": "h"}, **PLAIN)


def send(server, route, content, media_type=CSV, accept="*/*", **query):
    headers = {"Accept": accept} | ({"Content-Type": media_type} if media_type else {})
    return server.post(route, params=query, content=content, headers=headers)


@pytest.mark.parametrize(
    ("media_type", "content"),
    [
        ("Text/CSV; charset=utf-8", CURVE_CSV),
        ("application/x-www-form-urlencoded", CURVE_CSV),
        ("application/vnd.ms-excel", CURVE_CSV),
        (None, CURVE_CSV.encode("utf-16")),
        (TSV, CURVE_CSV.replace(",", "\t")),
        (XLSX, workbook(results=CURVE)),
        ("application/octet-stream", workbook(results=CURVE)),
    ],
    ids=range(7),
)
def test_a_raw_body_gives_the_same_model_as_json(server, curve, media_type, content):
    reply = send(server, "/models", content, media_type, target="y", units='{"x": "h"}', **PLAIN)
    assert reply.json()["data_sha256"] == curve["data_sha256"]


def test_the_query_carries_lists_and_a_sheet(server):
    book = workbook(first=CURVE[:3], second=CURVE)
    (error,) = errors_of(send(server, "/models", book, XLSX, target="y"), 422)
    assert "second" in error["message"]
    reply = send(server, "/models", book, XLSX, target="y", sheet="second", exclude_rows=[1, 6])
    assert (reply.json()["n_rows"], reply.json()["features"][0]["max"]) == (4, 5)


def test_a_file_mangled_by_curl_or_unlabelled_json_is_explained(server):
    for content in (CURVE_CSV.replace("\n", ""), '{\n "target": "y"\n}'):
        reply = send(server, "/models", content, "application/x-www-form-urlencoded", target="y")
        assert "--data-binary" in errors_of(reply, 415)[0]["message"]


def test_validation_lists_every_problem_and_stores_nothing(server):
    good = send(server, "/models/validate", CURVE_CSV, target="y", name="unmade").json()
    assert (good["valid"], good["n_rows"], good["features"][0]["role"]) == (True, 6, "numeric")
    faulty = CURVE_CSV + "oops,1\n8,cloudy\n"
    reply = server.post("/models/validate", files={"file": faulty}, data={"target": "y"})
    bad = ValidationReply.model_validate(reply.json())
    assert (reply.status_code, bad.valid, bad.total) == (200, False, 2)
    assert {(error.row, error.column) for error in bad.errors} == {(7, "x"), (8, "y")}
    errors_of(server.get("/models/unmade"), 404)


@pytest.mark.parametrize(("accept", "delimiter"), [(CSV, ","), (TSV, "\t")])
def test_a_table_comes_back_with_its_forecasts(server, curve, accept, delimiter):
    reply = send(server, "/predict", PLATE, accept=accept, model="curve", threshold=5)
    first, second = csv_rows(reply, delimiter)
    assert reply.headers["content-type"] == f"{accept}; charset=utf-8"
    assert int(reply.headers["content-length"]) == len(reply.content)
    assert list(first)[:4] == ["sample", "x", "note", "pred_mean"]
    assert (first["sample"], first["pred_model"], first["pred_warnings"]) == ("007", "curve@1", "")
    assert "extrapolation" in second["pred_warnings"]
    (expected,) = server.predict(curve, [{"x": 2.5}], threshold=5)
    for figure in ("mean", "sd", "p_at_least"):
        assert float(first[f"pred_{figure}"]) == pytest.approx(expected[figure], rel=1e-5)


def test_a_workbook_comes_back_with_text_as_text(server, curve):
    reply = server.post(
        "/predict", files={"file": PLATE}, data={"model": "curve"}, headers={"Accept": XLSX}
    )
    assert 'filename="curve-v1-predictions.xlsx"' in reply.headers["content-disposition"]
    sample, _, note, mean = openpyxl.load_workbook(io.BytesIO(reply.content)).active[2][:4]
    assert (sample.value, note.value, note.data_type) == ("007", "=1+1", "s")
    assert mean.value == pytest.approx(server.predict(curve, [{"x": 2.5}])[0]["mean"])


def test_a_file_may_be_answered_in_json_with_every_field(server, viability):
    fields = {"quantiles": [0.1, 0.9], "keep": ["lab"], "include_noise": False, "coverage": 0.5}
    row = {"lab": "Z", "temp_c": 37, "dmso_pct": 1}
    for allowed in (True, ["lab"]):
        asked = fields | {"allow_new_groups": allowed}
        reply = send(server, "/predict", "lab,temp_c,dmso_pct\nZ,37,1", model="viability", **asked)
        (forecast,), (expected,) = (
            reply.json()["predictions"],
            server.predict(viability, [row], **asked),
        )
        assert codes(forecast.pop("warnings")) == codes(expected.pop("warnings")) == ["new_group"]
        assert forecast == expected


def test_a_request_may_have_its_own_units(server, curve):
    (converted,) = server.predict(curve, [{"x": 150}], units={"x": "min"})
    assert converted["mean"] == pytest.approx(server.predict(curve, [{"x": 2.5}])[0]["mean"])
    drawn = send(server, "/samples", "x\n150\n", model="curve", seed=1, units='{"x": "min"}')
    expected = server.sample(curve, [{"x": 2.5}], seed=1)["samples"][0]
    assert drawn.json()["samples"][0] == pytest.approx(expected)


def test_a_clash_of_columns_needs_another_prefix(server, curve):
    table = "x,pred_mean\n2,1\n"
    (error,) = errors_of(send(server, "/predict", table, accept=CSV, model="curve"), 422)
    assert error["column"] == "pred_mean"
    (row,) = csv_rows(send(server, "/predict", table, accept=CSV, model="curve", prefix="new_"))
    assert (row["pred_mean"], row["new_model"]) == ("1", "curve@1")


def test_one_typo_need_not_block_a_plate(server, curve):
    plate = "x,well\n2,A1\ntwo,A2\n"
    good, bad = csv_rows(
        send(server, "/predict", plate, accept=CSV, model="curve", on_error="report")
    )
    assert (good["pred_errors"], bad["pred_mean"], bad["well"]) == ("", "", "A2")
    assert "two" in bad["pred_errors"]
    reply = send(server, "/predict", plate, model="curve", on_error="report")
    answered, refused = PredictReply.model_validate(reply.json()).predictions
    assert (answered.errors, refused.mean, refused.errors[0].column) == ([], None, "x")
    assert answered.mean == pytest.approx(float(good["pred_mean"]), rel=1e-5)


def test_a_fault_in_the_last_row_of_a_long_file_is_still_a_422(server, curve):
    table = "x\n" + "2\n" * 120_000 + "two\n"
    (error,) = errors_of(send(server, "/predict", table, accept=CSV, model="curve"), 422)
    assert (error["row"], error["line"]) == (120_001, 120_002)


@pytest.mark.parametrize(
    ("route", "valid", "shape"),
    [
        ("/models/validate", {"target": "y"}, FitForm),
        ("/predict", {"model": "curve"}, SHAPES["predict"].form),
        ("/samples", {"model": "curve"}, SHAPES["sample"].form),
    ],
)
def test_no_text_in_the_query_breaks_the_service(server, curve, route, valid, shape):
    texts = [
        "\0",
        "nan",
        "-1",
        "9" * 5000,
        "true",
        "{",
        '{"x": null}',
        '{"x": "\\ud800"}',
        ["a", "a"],
    ]
    assert send(server, route, CURVE_CSV, None, XLSX, **valid).status_code == 200
    for fields in (valid | {field: text} for field in shape.model_fields for text in texts):
        reply = server.post(route, params=fields, content=CURVE_CSV, headers={"Accept": XLSX})
        assert reply.status_code < 500, ascii(fields)[:200]
        assert reply.is_success or errors_of(reply, reply.status_code)


def test_fields_beside_a_json_body_are_not_ignored(server, curve):
    reply = server.post("/predict?coverage=0.5", json={"model": "curve", "rows": CURVE})
    assert codes(errors_of(reply, 422)) == ["unknown_field"]


@pytest.mark.parametrize(
    ("accept", "from_predict", "from_data"),
    [
        ("", JSON, CSV),
        ("*/*", JSON, CSV),
        ("text/*", CSV, CSV),
        ("*/*, TEXT/CSV; charset=utf-8", CSV, CSV),
        ("application/json, text/plain, */*", JSON, JSON),
        (f"{JSON};q=0.5, {TSV};q=0.9", TSV, TSV),
        (f"{XLSX}, {CSV}", XLSX, XLSX),
        (f"text/*, {CSV};q=0", TSV, TSV),
        ("text/html, image/gif, *; q=.2, */*; q=.2", JSON, CSV),
        ("text/csv;q=nan", CSV, CSV),
        (f"{CSV}, {XLSX}", CSV, CSV),
        ("text/*, application/*", CSV, CSV),
        ("application/csv", CSV, CSV),
        ("nonsense, text/tsv", TSV, TSV),
    ],
)
def test_accept_chooses_the_format(server, curve, accept, from_predict, from_data):
    headers = {"Accept": accept}
    forecast = server.post("/predict", json={"model": "curve", "rows": CURVE}, headers=headers)
    replies = forecast, server.get("/models/curve/data", headers=headers)
    assert [r.headers["content-type"].partition(";")[0] for r in replies] == [
        from_predict,
        from_data,
    ]
    assert [r.headers["vary"] for r in replies] == ["Accept", "Accept"]


@pytest.mark.parametrize("accept", ["application/xml", "*/*;q=0", "nonsense"])
def test_no_acceptable_format_is_a_406(server, curve, accept):
    reply = server.get("/models/curve/data", headers={"Accept": accept})
    assert codes(errors_of(reply, 406)) == ["not_acceptable"]


@pytest.mark.parametrize("accept", [CSV, TSV, XLSX])
def test_the_downloaded_table_is_the_one_that_was_fitted(server, viability, accept):
    table = server.get("/models/viability/data", headers={"Accept": accept}).content
    again = send(server, "/models", table, accept, target="viability", **PLAIN).json()
    assert again["data_sha256"] == viability["data_sha256"]


def test_the_table_may_be_json(server, curve):
    reply = DataReply.model_validate(
        server.get("/models/curve/data", headers={"Accept": JSON}).json()
    )
    assert (reply.model.id, reply.rows) == (curve["id"], CURVE)
