import json
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from gpengine.errors import MOST_PROBLEMS, InputError
from gpengine.tables import RowEncoder, TableOptions
from tests.tables.shorthand import LIMITS, dataset, located, refusal, roles, warned

TABLE = {"lab": ["A", "B", "A"], "temp": [30, 35, 40], "y": [2, 3, 5]}


def test_four_identical_rows_are_a_table():
    made = dataset([{"lab": "A", "temp": 37, "y": 0.9}] * 4)
    assert made.x.tolist() == [[0, 37]] * 4
    assert all(feature.constant for feature in made.schema.features)
    assert warned(made) == [
        ("constant_target", "y"),
        ("constant_column", "lab"),
        ("constant_column", "temp"),
    ]


@pytest.mark.parametrize("rows", [[], [{"x": 1, "y": 2}], [{"x": 1, "y": 2}, {"x": 2, "y": "NA"}]])
def test_too_few_rows_says_how_many_are_needed(rows):
    error = refusal(dataset, rows)
    assert located(error) == [("too_few_rows", None, None)]
    assert "At least 2 rows" in str(error)


def test_a_dropped_row_is_not_checked_and_leaves_no_level():
    made = dataset(b"lab,x,y\nA,1,2\nZ,oops,\nB,2,3\n")
    assert made.schema.features[0].levels == ("A", "B")
    assert [(w.code, w.row, w.line) for w in made.warnings] == [("rows_dropped", 2, 3)]


def test_all_problems_come_at_once_with_the_sources_row_numbers():
    error = refusal(
        dataset,
        {
            "lab": ["A", "A", None, "B", ["B"], "B"],
            "x": [1, math.nan, 2, 1e200, 3, "<0.05"],
            "y": [None, 2, 3, 4, "high", 5],
        },
    )
    assert located(error) == [
        ("missing_value", 2, "x"),
        ("missing_value", 3, "lab"),
        ("number_too_large", 4, "x"),
        ("not_a_number", 5, "y"),
        ("not_a_label", 5, "lab"),
        ("censored_number", 6, "x"),
    ]


def test_past_the_cap_problems_are_counted():
    error = refusal(
        dataset, {"a": ["?"] * 500, "b": ["?"] * 500, "y": range(500)}, numeric=["a", "b"]
    )
    assert (len(error.errors), error.total, error.errors[-1].row) == (MOST_PROBLEMS, 1000, 50)


def test_a_closing_total_row_is_left_out():
    made = dataset(b"id,x,y\na,1,2\nb,2,3\nTotal,3,5\n")
    assert [(w.row, w.line) for w in made.warnings if w.code == "summary_row"] == [(3, 4)]
    assert made.y.tolist() == [2, 3]


@pytest.mark.parametrize(
    ("options", "code", "advice"),
    [
        ({"numeric": "tmp"}, "unknown_column", "Did you mean 'temp'?"),
        ({"target": "z"}, "unknown_column", "lab, temp, y"),
        ({"ignore": "lab,temp"}, "unknown_column", "as a list"),
        ({"groups": "lab", "ignore": "Lab"}, "conflicting_options", "`groups` and `ignore`"),
        ({"features": ["y", "temp"]}, "conflicting_options", "`target` and `features`"),
        ({"trials": "temp", "kind": "real"}, "conflicting_options", "kind=successes"),
    ],
)
def test_options_that_do_not_fit_the_table(options, code, advice):
    [problem] = refusal(dataset, TABLE, **options).errors
    assert problem.code == code
    assert advice in problem.message


def test_an_unknown_option_is_refused():
    with pytest.raises(ValidationError, match="group"):
        TableOptions(target="y", group="lab")


@given(st.permutations(range(5)))
def test_row_order_does_not_change_the_schema(order):
    rows = [{"lab": lab, "x": i, "y": i + 2} for i, lab in enumerate(["b", "B", "a", "C", "a"])]
    assert dataset([rows[i] for i in order]).schema == dataset(rows).schema


CELLS = st.one_of(
    st.sampled_from(["A", "a", "1", "1,234", "5%", "NA", "\ud800", "x" * 999, 0, 1, 2, 0.5]),
    st.sampled_from([None, True, [], {"a": math.inf}]),
    st.just(5000).map(lambda digits: -(10**digits)),
    st.floats(),
    st.text(max_size=4),
)
HEADERS = st.sampled_from(["lab", "x", "X", "total", "id", "", "\udc80", 3])


def _reports_cleanly(call):
    try:
        notices = call()
    except InputError as error:
        notices = error.errors
    for notice in notices:
        text = json.dumps(notice.to_dict(), allow_nan=False, ensure_ascii=False)
        assert len(text.encode()) < 3000


@given(
    st.data(),
    st.lists(HEADERS, min_size=1, max_size=3),
    st.sampled_from(["auto", "fraction", "successes", "binary", "count", "real"]),
)
def test_any_rows_give_a_dataset_or_problems_that_json_can_carry(data, headers, kind):
    row = st.fixed_dictionaries({"y": st.integers(0, 1) | CELLS} | dict.fromkeys(headers, CELLS))
    rows = data.draw(st.lists(row, min_size=2, max_size=3))
    _reports_cleanly(lambda: dataset(rows, kind=kind).warnings)
    sound = [{"x": k, "y": k + 2.5, "unused": row["y"]} for k, row in enumerate(rows)]
    assert len(dataset(sound, ignore="unused").y) == len(rows)


@given(st.text('xy12,,;\t."% \n\n\rµ', max_size=40).map(str.encode) | st.binary(max_size=40))
def test_any_bytes_give_a_dataset_or_problems(content):
    _reports_cleanly(lambda: dataset(content).warnings)
    _reports_cleanly(lambda: dataset(b"x,y\n1,2\n" + content).warnings)
    assert len(dataset(b"x,y,id\n1,2,a\n2,3," + content.hex().encode(), ignore="id").y) == 2


@pytest.mark.parametrize(
    ("name", "target", "kind", "n_rows", "labelled"),
    [
        ("valproate_six_labs", "viability", "real", 1320, {"lab": "group", "experiment": "group"}),
        ("bt20_live_dead", "live", "successes", 1267, {"plate": "group", "drug": "categorical"}),
        ("msc_cryo_viability", "viability", "fraction", 106, {"batch": "group"}),
        ("snails", "alive", "successes", 96, {"species": "categorical"}),
        ("urine_crystals", "crystals", "binary", 77, {}),
    ],
)
def test_real_tables_need_only_their_target(real_tables, name, target, kind, n_rows, labelled):
    made = dataset(real_tables / f"{name}.csv", target)
    assert (made.schema.target.kind, len(made.y)) == (kind, n_rows)
    assert {column: role for column, role in roles(made).items() if role != "numeric"} == labelled

    query = RowEncoder(made).encode(real_tables / f"{name}.csv", limits=LIMITS)
    assert query.x.tolist() == made.x.tolist()
    assert query.warnings == {}


def test_real_instrument_exports(real_tables):
    exports = real_tables / "instrument_exports"
    for name, first in (("example01_utf16", 96.9), ("example02", 92.03)):
        made = dataset(exports / f"Beckman_Vi-Cell-BLU_{name}.csv", "Viability (%)")
        assert (made.schema.target.kind, made.y[0]) == ("percent", first)
        assert roles(made)["Average diameter (μm)"] == "numeric"
    report = exports / "chemometec_nucleoview_example01.csv"
    assert "may be a report" in str(refusal(dataset, report, "Viability (%)"))
