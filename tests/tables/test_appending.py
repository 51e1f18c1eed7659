import io
from dataclasses import replace

import pytest

from gpengine.limits import Limits
from gpengine.tables import training_table
from gpengine.tables.files.writing import write_table
from tests.tables.shorthand import LIMITS, added, dataset, refusal, warned

OLD = b"id,lab,T,pH,y\n007,Oslo,30,7,0.5\n008,Rome,37,7,0.25\n"
FIELDS = {"id_column": "id", "units": {"T": "degC"}}


def grown(new, old=OLD, limits=LIMITS, missing="error", **given):
    fields = FIELDS | {"missing": missing}
    return added(dataset(old, **fields), new, fields, limits, **given)


def test_adding_rows_equals_reading_them_together():
    made = grown(b"Y,t,LAB,ID\n80%,98.6,Bern,9\n0.1,32,OSLO,10\n", units={"t": "degF"})
    whole = dataset(OLD + b"9,Bern,37,7,0.8\n10,Oslo,0,7,0.1\n", **FIELDS)
    assert (made.sha256, made.schema) == (whole.sha256, whole.schema)
    assert made.rows.tolist() == [1, 2, 3, 4]
    assert warned(made)[:3] == [
        ("labels_merged", "lab"),
        ("new_levels", "lab"),
        ("constant_assumed", "pH"),
    ]


def test_a_resent_row_replaces_the_old_one():
    made = grown([{"id": "007", "lab": "Rome", "T": 31, "y": 0.6}], limits=Limits(max_rows=2))
    assert (made.ids, made.y.tolist()) == (("007", "008"), [0.6, 0.25])
    assert made.schema.features[0].levels == ("Rome",)
    assert (made.warnings[0].code, made.warnings[0].row) == ("rows_replaced", 1)
    assert grown(OLD).sha256 == dataset(OLD, **FIELDS).sha256


def test_problems_are_located_in_the_new_table():
    new = b"Title\nid,lab,T,y\n1,A,x,x\n2,A,warm,0.5\n2,,30,1.5\n"
    error = refusal(
        added,
        dataset(OLD, **(fields := {"kind": "fraction", "id_column": "id"})),
        new,
        fields,
        exclude_rows=[1],
    )
    assert [(e.code, e.row, e.line) for e in error.errors] == [
        ("not_a_number", 2, 4),
        ("duplicate_id", 3, 5),
        ("out_of_range", 3, 5),
        ("missing_value", 3, 5),
    ]


@pytest.mark.parametrize(
    ("new", "given", "code"),
    [
        (b"id,lab,T,y\n", {}, "no_rows"),
        (b"id,lab,T,y\n1,A,30,\n", {}, "no_rows"),
        (b"id,lab,T,y\n1,A,,1\n", {"missing": "drop"}, "no_rows"),
        (b"lab,T,y\nA,30,1\n", {}, "missing_column"),
        (OLD, {"units": {"T": "h"}}, "incompatible_units"),
        (OLD, {"units": {"y": "h"}}, "no_unit"),
        (OLD, {"units": {"z": "h"}}, "unknown_column"),
        (OLD, {"exclude_rows": [3]}, "unknown_row"),
        (b"id,lab,T,y\n1,A,30,1\n", {"limits": Limits(max_rows=2)}, "too_many_rows"),
        (b"id,lab,T,y\n1,A,30,1\n", {"limits": Limits(max_levels=2)}, "too_many_levels"),
    ],
)
def test_rows_that_cannot_be_added_say_why(new, given, code):
    assert [error.code for error in refusal(grown, new, **given).errors] == [code]


def test_old_blanks_are_imputed_from_all_the_rows():
    old, new = OLD + b"1,,,7,0.1\n", b"2,Rome,40,7,0.2\n3,,,7,0.3\n"
    made = grown(b"id,lab,T,pH,y\n" + new, old, missing="impute")
    assert made.x[2].tolist() == [1, 37, 7]
    assert made.sha256 == dataset(old + new, missing="impute", **FIELDS).sha256


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (OLD + b"1,,,7,0.1\n", {"missing": "impute", **FIELDS}),
        (b"lab,x,y\n01,1,87.5%\n2,,3%\n2,3,0.5%\n", {"missing": "drop"}),
        (b"x,total,y,notes\n1,10,3,a\n2,10,4,b\n", {}),
        (b"x;y\n1,25;yes\n2;no\n", {}),
    ],
)
def test_the_training_table_gives_the_same_dataset(content, options):
    made = dataset(content, **options)
    assert dataset(training_table(made), **options).sha256 == made.sha256


def test_ids_and_blanks_are_checked():
    made = dataset(OLD + b"1,,,7,0.1\n", missing="impute", **FIELDS)
    for damage in [{"ids": None}, {"ids": ("a", "a", "b")}, {"blanks": made.blanks[::-1]}]:
        assert refusal(replace(made, **damage).check).errors[0].code == "invalid_dataset"


@pytest.mark.parametrize("format", ["csv", "tsv", "xlsx"])
def test_text_that_was_guarded_against_spreadsheets_reads_back_the_same(format):
    first = dataset(b"id,+serum,x,y\n-a,+,1,1\n@b,-,2,2\n=c,+,3,4\nd,-,4,3\n", id_column="id")
    write_table([training_table(first)], out := io.BytesIO(), format)
    again = dataset(out.getvalue(), id_column="id")
    assert (again.ids, again.schema.features[0].levels) == (("-a", "@b", "=c", "d"), ("+", "-"))
    assert again.sha256 == first.sha256


def test_a_guarded_dash_is_still_a_dash():
    new = b"id,lab,T,y\n1,Oslo,30,'-\n2,Oslo,31,0.1\n"
    assert grown(new, read_as={"y": {"-": None}}).ids == ("007", "008", "2")


def test_a_resent_row_that_replaces_nothing_is_pointed_out():
    new = b"ID,lab,T,pH,y\n007,Oslo,30,7,\n8,Rome,37,7,0.3\n9,Rome,38,7,\n008,Rome,37,7,0.9\n"
    made = grown(new, exclude_rows=[4], include_rows=[2])
    assert (made.ids, made.y.tolist()) == (("007", "008", "8"), [0.5, 0.25, 0.3])
    about_ids = [(w.code, w.row, w.id) for w in made.warnings if w.column == "id"]
    assert about_ids == [("rows_not_replaced", 1, "007")]


def test_a_header_under_a_line_as_wide_is_found():
    new = b"Run,by Ann,Oslo,May,late\nid,lab,T,pH,y\n9,Oslo,31,7,0.4\n"
    assert grown(new).y.tolist() == [0.5, 0.25, 0.4]
