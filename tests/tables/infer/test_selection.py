import pytest

from tests.tables.shorthand import dataset, located, refusal, roles, warned

GAPS = b"lab,x,y\nA,1,5\nB,NA,6\n,2,7\nB,9,8\nC,4,\n"


def test_a_blank_names_both_ways_on():
    error = refusal(dataset, GAPS)
    assert located(error) == [("missing_value", 2, "x"), ("missing_value", 3, "lab")]
    assert "missing=drop" in str(error)
    assert "missing=impute" in str(error)


def test_dropping_equals_deleting_the_rows():
    made = dataset(GAPS, missing="drop")
    assert made.sha256 == dataset(b"lab,x,y\nA,1,5\nB,9,8\n").sha256
    assert made.rows.tolist() == [1, 4]
    assert made.warnings[1].message.endswith("2 lines: 3, 4.")
    error = refusal(dataset, GAPS, missing="drop", exclude_rows=[1])
    assert located(error) == [("too_few_rows", None, None)]


def test_imputing_takes_the_median_and_the_commonest_label():
    made = dataset(GAPS, missing="impute")
    assert [feature.imputed for feature in made.schema.features] == ["B", 2]
    assert made.x.tolist() == [[0, 1], [1, 2], [1, 2], [1, 9]]
    assert made.blanks.tolist() == [[0, 0], [0, 1], [1, 0], [0, 0]]
    assert [(w.row, w.line) for w in made.warnings if w.code == "blanks_imputed"] == [
        (3, 4),
        (2, 3),
    ]
    error = refusal(dataset, {"x": [None, None], "y": [1, 2]}, numeric="x", missing="impute")
    assert located(error) == [("missing_value", None, "x")]


def test_excluded_rows_are_not_read_and_the_rest_keep_their_numbers():
    content = b"x,y\nmM,%\n1,2\n3,4\n"
    assert dataset(content, exclude_rows=[1]).rows.tolist() == [2, 3]
    assert located(refusal(dataset, content, exclude_rows=[1, 4])) == [("unknown_row", None, None)]


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("Errors:", ["", "No cells found", "-"]),
        ("QC", ["PASS", "FAIL", "pass"]),
        ("qc_pass", [True, False, True]),
        ("QC flag", [0, 1, 0]),
        ("Error code", [0, 17, None]),
        ("Status", ["OK", "Failed", "OK"]),
        ("Status", ["OK", "Review", "OK"]),
        ("Status", ["Done", "Aborted", "Done"]),
        ("Well status", ["Pass", "Bubble", "Pass"]),
        ("Pipetting error", ["none", "clot", "none"]),
        ("Error type", ["", "clot", ""]),
        ("Exclude", ["", "x", ""]),
        ("Include?", ["Y", "N", "Y"]),
        ("Prüfung", ["i.O.", "n.i.O.", "i.O."]),
        ("Sichtkontrolle", ["OK", "Fail", "OK"]),
    ],
)
def test_a_flagged_row_is_left_out(header, cells):
    made = dataset({"x": [1, 2, 3], header: cells, "y": [4, 5, 6]})
    assert warned(made) == [("rows_flagged", header), ("column_ignored", header)]
    assert (made.warnings[0].row, made.y.tolist()) == (2, [4, 6])


@pytest.mark.parametrize(
    ("header", "cells"), [("treated_flag", [0, 1, 0]), ("quality_factor", [0.1, 0.2, 0.3])]
)
def test_a_measurement_is_not_a_flag(header, cells):
    made = dataset({header: cells, "y": [4, 5, 6]})
    assert (list(roles(made)), made.warnings) == ([header], ())


@pytest.mark.parametrize(
    "header", ["Error", "Error (%)", "std_error", "Std Dev.", "viability SD", "SEM", "CV %", "±"]
)
def test_a_spread_is_no_input(header):
    table = {"x": [1, 2, 3], header: [0.11, 0.27, 0.19], "y": [4, 5, 6]}
    made = dataset(table)
    assert (list(roles(made)), warned(made)) == (["x"], [("result_column", header)])
    assert dataset(table, features=[header]).warnings == ()


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("Status", [0, 2, 0]),
        ("status", ["wet", "dry", "wet"]),
        ("Tissue status", ["normal", "tumour", "normal"]),
        ("heart status", ["normal", "failure", "normal"]),
        ("QC", ["low", "high", "low"]),
        ("Se (ppm)", [0.1, 0.5, 0.3]),
    ],
)
def test_a_column_that_only_has_the_header_of_a_check_is_an_input(header, cells):
    made = dataset({"x": [1, 2, 3], header: cells, "y": [4, 5, 6]})
    assert (list(roles(made)), made.warnings) == (["x", header], ())


def test_a_cell_counters_errors_are_left_out(real_tables):
    path = real_tables / "instrument_exports" / "revvity_matrix_1_csv.csv"
    made = dataset(path, "Viability", features="Live Mean Size")
    assert made.rows.tolist() == [*range(1, 10), 11, 12]
    assert len(dataset(path, "Viability", features="Live Mean Size", flagged_rows="use").y) == 18


def test_rows_are_left_out_by_a_spreadsheets_numbers():
    content = b"Thaw study\nx,y\n1,2\n\n2,9\n3,4\n4,3\n"
    made = dataset(content, exclude_lines=[5])
    assert (made.y.tolist(), made.lines.tolist()) == ([2, 4, 3], [3, 6, 7])
    assert [(w.code, w.row, w.line) for w in made.warnings] == [("rows_excluded", 2, 5)]
    for source, line in ((content, 4), (content, 2), ({"x": [1, 2], "y": [3, 4]}, 2)):
        assert refusal(dataset, source, exclude_lines=[line]).errors[0].code == "unknown_row"


def test_a_problem_gives_its_rows_id():
    [problem] = refusal(dataset, b"id,x,y\na,1,2\nb,warm,3\nc,3,4\n", id_column="id").errors
    assert (problem.row, problem.line, problem.id) == (2, 3, "b")


def test_ids_are_kept_as_typed_and_never_modelled():
    made = dataset(b"plate,x,y\n007,1,2\n7,2,3\n1.0,3,4\n", id_column="Plate")
    assert (made.ids, roles(made)) == (("007", "7", "1.0"), {"x": "numeric"})
    error = refusal(dataset, b"id,x,y\na,1,2\n,2,3\na,3,4\n", id_column="id")
    assert located(error) == [("missing_id", 2, "id"), ("duplicate_id", 3, "id")]
