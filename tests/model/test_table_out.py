"""Table in, table out."""

import csv
import io

import numpy as np
import openpyxl
import pytest

import gpengine
from gpengine.model import table_out
from tests.simulated import assay

FIXED = {"kernel": "matern52", "mean": "constant", "noise": "constant"}
PLATE = (
    "id,lab,drug,dose,temp,note\n"
    '007,A,x,1.50,34,"a, b"\n'
    "12,B,z,10,37,=1+1\n"
    "-3,c ,x,1e1,30,@home\n"
    "1E5,A,x,500,31,-\n"
)


@pytest.fixture(scope="module")
def model():
    return gpengine.fit(assay(), "y", **FIXED)


def answer(model, table, **asked):
    out = io.BytesIO()
    model.predict_file(table.encode() if isinstance(table, str) else table, out, **asked)
    return out.getvalue()


def columns(content, delimiter=","):
    header, *rows = csv.reader(io.StringIO(content.decode(), newline=""), delimiter=delimiter)
    return dict(zip(header, map(list, zip(*rows, strict=True)), strict=True))


@pytest.mark.parametrize("block_rows", [3, 100])
@pytest.mark.parametrize(("format", "delimiter"), [("csv", ","), ("tsv", "\t")])
def test_the_table_comes_back_as_typed_with_its_forecasts(
    model, format, delimiter, block_rows, monkeypatch
):
    monkeypatch.setattr(table_out, "BLOCK_ROWS", block_rows)
    asked = {"quantiles": [0.1], "threshold": 0.5}
    found = columns(answer(model, PLATE, format=format, model_name="m@2", **asked), delimiter)
    figures = ["mean", "variance", "sd", "median", "lower", "upper", "q0.1", "p_at_least"]
    figures += ["warnings", "model"]
    assert list(found) == [*PLATE.partition("\n")[0].split(","), *(f"pred_{n}" for n in figures)]
    assert found["id"] == ["007", "12", "-3", "1E5"]
    assert found["dose"] == ["1.50", "10", "1e1", "500"]
    assert found["note"] == ["a, b", "'=1+1", "'@home", "'-"]
    expected = model.predict(PLATE.encode(), **asked)
    np.testing.assert_allclose(np.array(found["pred_mean"], float), expected.mean)
    np.testing.assert_allclose(np.array(found["pred_q0.1"], float), expected.quantiles[:, 0])
    assert found["pred_warnings"][3].startswith("extrapolation: 'dose'")
    assert found["pred_model"] == ["m@2"] * 4


def test_a_workbook_has_numbers_as_numbers_and_never_a_formula(model):
    sheet = openpyxl.load_workbook(io.BytesIO(answer(model, PLATE, format="xlsx"))).active
    found = {header.value: cells for header, *cells in sheet.columns}
    assert [cell.value for cell in found["id"]] == ["007", 12, -3, "1E5"]
    assert [cell.value for cell in found["dose"]] == [1.5, 10, 10, 500]
    assert [(c.value, c.data_type) for c in found["note"][1:3]] == [("=1+1", "s"), ("@home", "s")]
    np.testing.assert_allclose(
        [c.value for c in found["pred_mean"]], model.predict(PLATE.encode()).mean
    )


def test_a_workbook_is_answered_as_its_csv_is(model):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in (["id", "lab", "drug", "dose", "temp"], ["007", "A", "x", 1.5, 34]):
        book.active.append(row)
    book.save(content)
    expected = answer(model, "id,lab,drug,dose,temp\n007,A,x,1.5,34\n")
    assert answer(model, content.getvalue()) == expected


def test_semicolons_and_decimal_commas_are_answered_in_kind(model):
    found = columns(answer(model, "lab;drug;dose;temp\nA;x;1,5;34\n"), ";")
    assert found["dose"] == ["1,5"]
    assert found["pred_mean"][0].startswith("0,")


def test_a_header_stays_text_too(model):
    assert "'=cmd()" in columns(answer(model, "=cmd(),lab,drug,dose,temp\n1,A,x,1,34\n"))


BAD_PLATE = PLATE.replace("12,B,z,10", "12,B,z,ten").replace("1E5,A", "1E5,Q")


def test_one_typo_does_not_block_the_plate(model):
    found = columns(answer(model, BAD_PLATE, on_error="report"))
    assert [bool(cell) for cell in found["pred_mean"]] == [True, False, True, False]
    assert [cell.partition(":")[0] for cell in found["pred_errors"]] == [
        "",
        "not_a_number",
        "",
        "unknown_label",
    ]
    first, second, *_ = model.predict(
        BAD_PLATE.encode(), on_error="report", quantiles=[0.2]
    ).to_rows()
    assert first["mean"] == pytest.approx(model.predict(PLATE.encode()).mean[0])
    assert (first["errors"], second["mean"], second["quantiles"]) == ([], None, None)
    assert second["errors"][0].items() >= {"row": 2, "line": 3, "column": "dose"}.items()


def test_every_bad_row_is_reported_however_many(model):
    rows = [{"lab": "A", "drug": "x", "dose": "?", "temp": 34}] * 250
    assert len(model.predict(rows, on_error="report").errors) == 250


def test_an_error_in_a_later_block_names_its_row_in_the_file(model, monkeypatch):
    monkeypatch.setattr(table_out, "BLOCK_ROWS", 2)
    with pytest.raises(gpengine.InputError) as refusal:
        answer(model, PLATE.replace("1E5,A", "1E5,Q"))
    assert (refusal.value.errors[0].row, refusal.value.errors[0].line) == (4, 5)


def test_a_clash_needs_another_prefix(model):
    answered = answer(model, PLATE)
    with pytest.raises(gpengine.InputError, match="another `prefix`"):
        answer(model, answered)
    found = columns(answer(model, answered, prefix="again_"))
    assert found["again_mean"] == found["pred_mean"]
    assert found["note"][1] == "'=1+1"


def test_a_file_has_a_row_limit_of_its_own():
    limits = gpengine.Limits(max_rows=60, max_file_rows=100)
    small, header = gpengine.fit(assay(), "y", limits=limits, **FIXED), "lab,drug,dose,temp\n"
    assert len(columns(answer(small, header + "A,x,1,34\n" * 100))["pred_mean"]) == 100
    with pytest.raises(gpengine.LimitError):
        answer(small, header + "A,x,1,34\n" * 101)


@pytest.mark.parametrize("block_rows", [1, 100])
def test_a_line_with_a_cell_too_many_is_one_bad_row(model, block_rows, monkeypatch):
    monkeypatch.setattr(table_out, "BLOCK_ROWS", block_rows)
    ragged = PLATE.replace("12,B,z,10,", "12,B,z,z,10,")
    found, clean = (columns(answer(model, text, on_error="report")) for text in (ragged, PLATE))
    assert found["id"] == clean["id"]
    assert found["pred_mean"].pop(1) == ""
    del clean["pred_mean"][1]
    np.testing.assert_allclose(*(np.array(each["pred_mean"], float) for each in (found, clean)))
    assert [bool(text) for text in found["pred_errors"]] == [False, True, False, False]
    assert found["pred_errors"][1].startswith("too_many_cells: Line 3 has 7 cells")
    assert "'=1+1'" in found["pred_errors"][1]
    with pytest.raises(gpengine.InputError) as caught:
        answer(model, ragged)
    assert [(e.code, e.row, e.line) for e in caught.value.errors] == [("too_many_cells", 2, 3)]


def test_an_item_that_is_not_a_row_is_one_bad_row(model, monkeypatch):
    monkeypatch.setattr(table_out, "BLOCK_ROWS", 2)
    row = {"lab": "A", "drug": "x", "dose": 1.5, "temp": 34}
    found = columns(answer(model, [row, row, None, row], on_error="report"))
    assert [text.partition(":")[0] for text in found["pred_errors"]] == ["", "", "not_a_row", ""]
    assert float(found["pred_mean"][3]) == pytest.approx(model.predict(row).mean[0])


@pytest.mark.parametrize("old", ["id,", "007", "1E5"], ids=["header", "first block", "last block"])
def test_a_csv_beyond_ascii_is_marked_for_excel(model, old, monkeypatch):
    monkeypatch.setattr(table_out, "BLOCK_ROWS", 2)
    plate = PLATE.replace(old, f"µ{old}")
    marked = answer(model, plate)
    assert marked == marked.decode("utf-8-sig").encode("utf-8-sig")
    assert marked.decode("utf-8-sig").replace("µ", "").encode() == answer(model, PLATE)
    assert "\ufeff" not in answer(model, plate, format="tsv").decode()
    assert list(model.predict(marked).mean) == list(model.predict(PLATE.encode()).mean)


QC_PLATE = "lab,drug,dose,temp,Status,Errors,Warnings,Model\nA,x,1,34,OK,clot,low,XR\n"


def test_qc_columns_come_back_beside_the_forecasts_own(model):
    found = columns(answer(model, QC_PLATE, on_error="report", model_name="m@1"))
    assert [found[name] for name in ("Errors", "Warnings", "Model")] == [["clot"], ["low"], ["XR"]]
    assert (found["pred_errors"], found["pred_model"]) == ([""], ["m@1"])
    with pytest.raises(gpengine.InputError, match="another `prefix`") as caught:
        answer(model, QC_PLATE, on_error="report", prefix="")
    assert [e.column for e in caught.value.errors] == ["Warnings", "Errors"]


@pytest.mark.parametrize("prefix", ["pred_", "", "GP "])
def test_a_reply_that_is_fitted_does_not_learn_from_its_forecasts(model, prefix):
    asked = {"quantiles": [0.1], "threshold": 0.5, "on_error": "report", "model_name": "m@1"}
    report = gpengine.validate(answer(model, assay(), prefix=prefix, **asked), "y")
    assert report["features"] == gpengine.validate(assay(), "y")["features"]


def test_a_file_past_the_limit_is_refused_before_any_forecast():
    limits, out, shares = gpengine.Limits(max_rows=10, max_file_rows=50), io.BytesIO(), []
    model = gpengine.fit({"x": [1, 2, 3], "y": [2.5, 4, 5]}, "y", limits=limits)
    with pytest.raises(gpengine.LimitError):
        model.predict_file(b"x\n" + b"1\n" * 51, out, progress=shares.append)
    assert (out.getvalue(), shares) == (b"", [])
