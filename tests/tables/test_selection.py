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
    assert made.warnings[1].message.endswith("2 rows: 2, 3.")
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
    ],
)
def test_a_flagged_row_is_listed(header, cells):
    made = dataset({"x": [1, 2, 3], header: cells, "y": [4, 5, 6]})
    assert warned(made) == [("column_ignored", header), ("rows_flagged", header)]
    assert made.warnings[1].row == 2


@pytest.mark.parametrize(
    ("header", "cells"), [("treated_flag", [0, 1, 0]), ("quality_factor", [0.1, 0.2, 0.3])]
)
def test_a_measurement_is_not_a_flag(header, cells):
    made = dataset({header: cells, "y": [4, 5, 6]})
    assert (list(roles(made)), made.warnings) == ([header], ())


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("Error", [0.1, 0.2, 0.3]),
        ("Error (%)", [1, 2, 3]),
        ("std_error", [0.1, 0.2, 0.3]),
        ("Std Dev.", [0.1, 0.2, 0.3]),
        ("viability SD", [0.1, 0.2, 0.3]),
        ("Status", [0, 2, 0]),
        ("status", ["wet", "dry", "wet"]),
        ("Tissue status", ["normal", "tumour", "normal"]),
    ],
)
def test_a_column_that_may_be_qc_is_an_input_only_with_a_warning(header, cells):
    table = {header: cells, "y": [4, 5, 6]}
    made = dataset(table)
    assert (list(roles(made)), warned(made)) == ([header], [("looks_like_qc", header)])
    assert dataset(table, features=[header]).warnings == ()


def test_a_cell_counters_errors_are_listed(real_tables):
    path = real_tables / "instrument_exports" / "revvity_matrix_1_csv.csv"
    [warning] = dataset(path, "Viability", features="Live Mean Size").warnings
    assert "rows 10, 13, 14, 15, 16, 17, 18." in warning.message
    made = dataset(path, "Viability", features="Live Mean Size", exclude_rows=[10, *range(13, 19)])
    assert (len(made.y), warned(made)) == (11, [("rows_excluded", None)])


def test_the_blanks_of_a_closing_total_point_to_excluding_it():
    assert "`exclude_rows`" in str(refusal(dataset, b"id,x,y\na,1,2\nb,2,3\nTotal,,5\n"))


def test_ids_are_kept_as_typed_and_never_modelled():
    made = dataset(b"plate,x,y\n007,1,2\n7,2,3\n1.0,3,4\n", id_column="Plate")
    assert (made.ids, roles(made)) == (("007", "7", "1.0"), {"x": "numeric"})
    error = refusal(dataset, b"id,x,y\na,1,2\n,2,3\na,3,4\n", id_column="id")
    assert located(error) == [("missing_id", 2, "id"), ("duplicate_id", 3, "id")]
