import io

import numpy as np
import pandas as pd
import polars as pl
import pytest

from gpengine.errors import LimitError
from gpengine.limits import Limits
from gpengine.tables import read_table
from tests.tables.shorthand import LIMITS, dataset, located, refusal, roles, warned

CSV = b"lab,drug,x,y\n1,a,0.5,3.5\n2,b,1,\n2,a,2,4\n10,b,4,5\n"
COLUMNS = {
    "lab": [1, 2, 2, 10],
    "drug": ["a", "b", "a", "b"],
    "x": [0.5, 1.0, 2.0, 4.0],
    "y": [3.5, None, 4.0, 5.0],
}
ROWS = [dict(zip(COLUMNS, row, strict=True)) for row in zip(*COLUMNS.values(), strict=True)]
SOURCES = {
    "columns": COLUMNS,
    "arrays": {name: np.array(cells) for name, cells in COLUMNS.items()},
    "masked array": COLUMNS | {"y": np.ma.masked_equal([3.5, -1, 4, 5], -1)},
    "rows": ROWS,
    "rows with a key left out": [{k: v for k, v in row.items() if v is not None} for row in ROWS],
    "rows in two spellings": [*ROWS[:3], {"Lab": 10.0, "drug ": "b", "x": "4", "y": 5}],
    "pandas": pd.read_csv(io.BytesIO(CSV)),
    "pandas, nullable": pd.DataFrame(COLUMNS).convert_dtypes(),
    "pandas, categories": pd.DataFrame(COLUMNS).astype({"lab": "category", "drug": "category"}),
    "pandas, indexed": pd.DataFrame(COLUMNS).set_index("lab"),
    "polars": pl.read_csv(CSV),
    "polars, categories": pl.DataFrame(COLUMNS).cast({"drug": pl.Categorical, "x": pl.Float32}),
    "table": read_table(CSV, LIMITS),
}


@pytest.mark.parametrize("source", SOURCES.values(), ids=SOURCES)
def test_every_form_of_a_table_gives_the_same_dataset(source):
    made = dataset(source)
    assert made.schema.features[0].levels == ("1", "10", "2")
    assert made.x.tolist() == [[0, 0, 0.5], [2, 0, 2], [1, 1, 4]]
    assert made.y.tolist() == [3.5, 4, 5]
    assert made.rows.tolist() == [1, 3, 4]
    assert warned(made) == [("rows_dropped", "y")]
    assert made.sha256 == dataset(CSV).sha256


def test_a_path_is_read(tmp_path):
    path = tmp_path / "t.csv"
    path.write_bytes(CSV)
    assert dataset(path).sha256 == dataset(str(path)).sha256 == dataset(CSV).sha256


def test_the_callers_arrays_are_neither_changed_nor_shared():
    x, y = np.array([1.0, 2.0]), np.array([0.5, 1.5])
    made = dataset({"x": x, "y": y}, kind="fraction", out_of_range="clip")
    x[0] = 9
    assert (made.x.tolist(), made.y.tolist(), y.tolist()) == ([[1], [2]], [0.5, 1], [0.5, 1.5])


@pytest.mark.parametrize("frame", [dict, pd.DataFrame, pl.DataFrame])
def test_a_frames_dates_are_not_numbers(frame):
    when = np.array(["2026-01-05", "2026-01-05", "2026-01-06"], "datetime64[ns]")
    made = dataset(frame({"when": when, "on": [True, False, True], "y": [2, 3, 4]}))
    assert roles(made) == {"on": "categorical"}
    assert "dates" in made.warnings[0].message


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (7, ("not_a_table", None, None)),
        (np.ones((2, 2)), ("not_a_table", None, None)),
        (pd.Series([1, 2]), ("not_a_table", None, None)),
        ({"x": np.ones((2, 2))}, ("not_a_table", None, "x")),
        ({"x": [1, 2], "y": 3}, ("not_a_table", None, "y")),
        ({"x": [1, 2], "y": [3]}, ("unequal_columns", None, "y")),
        ([{"x": 1}, [2]], ("not_a_row", 2, None)),
        (pd.DataFrame([[1, 2]], columns=["x", "x"]), ("duplicate_column", None, "x")),
        ("no such file.csv", ("unreadable_file", None, None)),
    ],
)
def test_what_is_not_a_table_is_refused(source, expected):
    assert located(refusal(read_table, source, LIMITS)) == [expected]


@pytest.mark.parametrize("form", ["columns", "rows", "pandas", "polars", "table"])
@pytest.mark.parametrize("limits", [Limits(max_rows=3), Limits(max_columns=3)])
def test_limits_hold_for_every_form(form, limits):
    assert isinstance(refusal(read_table, SOURCES[form], limits), LimitError)
