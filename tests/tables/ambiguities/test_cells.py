import numpy as np
import pytest

from tests.tables.ambiguities.sheets import doses, question, readings
from tests.tables.shorthand import dataset, refusal, roles, warned


def changed(rows, column, cells):
    return [row | {column: cells.get(k, row[column])} for k, row in enumerate(rows, 1)]


@pytest.mark.parametrize("mark", ["ND", "n.d.", "-", "—", "none"])
def test_nothing_detected_or_nothing_measured(mark):
    rows = changed(doses(), "y", {23: mark, 24: mark})
    asked = question(rows)
    assert (asked.code, asked.column, asked.value, asked.row) == ("ambiguous_cell", "y", mark, 23)
    zero, blank = readings(rows)
    assert (zero.y[-2:].tolist(), len(zero.y), len(blank.y)) == ([0, 0], 24, 22)


def test_a_plain_blank_is_not_asked_about():
    assert len(dataset(changed(doses(), "y", {1: "NA", 2: "", 3: "#N/A"})).y) == 21


@pytest.mark.parametrize("column", ["y", "dose"])
@pytest.mark.parametrize("code", [-999, "-999.0", "−9999", 99999, -99.9, 9.9e37])
def test_a_code_for_no_value(column, code):
    blank, number = readings(changed(doses(), column, {5: code, 11: code}))
    assert (len(blank.y), len(number.y)) == (22, 24)


@pytest.mark.parametrize(
    "values",
    [[999, 1040, 850, 620, 300], [-99, -80, -120, -60, -75], [-1, 0, 1, 2, 3, 4], [99, 62, 40, 12]],
)
def test_a_code_among_its_like_is_a_number(values):
    assert dataset({"x": range(len(values)), "y": values}).y.tolist() == values


@pytest.mark.parametrize("column", ["drug", "dose"])
def test_a_value_given_once_for_its_block(column):
    clean = doses(drugs="ABC")
    repeats = [k + 1 for k in range(1, 72) if clean[k][column] == clean[k - 1][column]]
    rows = changed(clean, column, dict.fromkeys(repeats))
    assert readings(rows)[0].sha256 == dataset(clean).sha256
    assert (
        dataset(changed(clean, column, dict.fromkeys(repeats, '"'))).sha256 == dataset(clean).sha256
    )


def test_a_label_on_a_line_of_its_own():
    clean = doses(drugs="AB")
    rows = [{"drug": "A"}, *doses(drugs="AB")[:24], {"drug": "B"}, *doses(drugs="AB")[24:]]
    rows = [row | {"drug": None} if "y" in row else row for row in rows]
    assert dataset(rows, **question(rows).choices[0].fields).sha256 == dataset(clean).sha256


@pytest.mark.parametrize(
    "text",
    [
        "x;y\n0;3,170\n1;2,580\n2;684\n3;345\n",
        "x,y\n0,3.170\n1,2.580\n2,684\n3,345\n",
        'x,y\n0,"3,170"\n1,"2,580"\n2,684\n3,345\n',
        "x;y\n0,5;3.170\n1;2.580\n2;684\n3;345\n",
    ],
)
def test_a_mark_before_three_digits(text):
    thousands, decimals = readings(text.encode())
    assert thousands.y.tolist() == [3170, 2580, 684, 345]
    assert decimals.y.tolist() == [3.17, 2.58, 684, 345]


@pytest.mark.parametrize(
    "text", ["x,y\n0,3.170\n1,2.580\n2,2\n3,1.5\n", "x;y\n0,5;3,170\n1;2,580\n2;2\n3;1,500\n"]
)
def test_decimals_that_the_table_shows_are_not_asked_about(text):
    assert dataset(text.encode()).y.tolist() == [3.17, 2.58, 2, 1.5]


def test_labels_that_differ_only_in_case():
    apart, merged = readings(doses(drugs=("AA", "Aa", "aa")))
    assert apart.schema.features[0].levels == ("AA", "Aa", "aa")
    assert len(merged.schema.features[0].levels) == 1


def test_long_labels_are_asked_about_only_if_their_results_differ():
    assert question(doses(drugs=("c1ccccc1", "C1CCCCC1"))).code == "ambiguous_label"
    clean = doses(drugs=("Taxol", "Nutlin"))
    made = dataset(changed(clean, "drug", dict.fromkeys(range(1, 25, 3), "taxol")))
    assert (made.sha256, warned(made)) == (dataset(clean).sha256, [("labels_merged", "drug")])


@pytest.mark.parametrize("slip", ["X-Phos.", "XPhos", "X Phos", "X–Phos", "*X-Phos", "x-phos,"])
def test_a_stray_mark(slip):
    clean = doses(drugs=("X-Phos", "S-Phos"))
    same, apart = readings(changed(clean, "drug", {3: slip}))
    assert same.sha256 == dataset(clean).sha256
    assert len(apart.schema.features[0].levels) == 3


@pytest.mark.parametrize(
    "labels",
    [("CD4+", "CD4-"), ("R1_10", "R11_0"), ("CC(C)C", "CCCC"), ("v1.5", "v15"), ("+", "-")],
)
def test_marks_that_mean_something(labels):
    assert dataset(doses(drugs=labels)).warnings == ()


def test_all_the_questions_come_at_once_and_their_answers_add_up():
    clean = doses(drugs=("Taxol", "Nutlin"))
    rows = changed(changed(clean, "y", {2: "ND", 9: -999, 12: "-"}), "drug", {30: "Nutlin."})
    rng = np.random.default_rng(0)
    rows = [r | {"glow": 7 * c["y"] + rng.normal(0, 300)} for r, c in zip(rows, clean, strict=True)]
    errors, fields = refusal(dataset, rows).errors, {}
    assert sorted(error.column for error in errors) == ["drug", "glow", "y", "y", "y"]
    for error in errors:
        fields = error.choices[0].added_to(fields)
    made = dataset(rows, **fields)
    assert (len(made.y), list(roles(made))) == (47, ["drug", "dose"])


@pytest.mark.parametrize("field", ["read_as", "thousands_mark", "fill_down", "rename"])
def test_an_answer_about_a_column_that_is_not_there(field):
    value = {"read_as": {"z": {"a": 1}}, "fill_down": ["z"]}.get(field, {"z": ","})
    assert refusal(dataset, doses(), **{field: value}).errors[0].code == "unknown_column"
