import pytest

from tests.tables.shorthand import dataset, located, refusal, roles, warned

X = {"x": [1, 2, 3]}


@pytest.mark.parametrize(
    ("header", "cells", "kind", "y", "warning"),
    [
        ("y (%)", [5, 50, 100], "percent", [5, 50, 100], None),
        ("y", ["87.00%", "0.5%", 91], "percent", [87, 0.5, 91], None),
        ("y (%)", [0.1, 0.5, 0.9], "percent", [0.1, 0.5, 0.9], None),
        ("y", [0, 1, 1], "binary", [0, 1, 1], None),
        ("y", [True, False, True], "binary", [1, 0, 1], None),
        ("y", ["Yes", "no", "YES"], "binary", [1, 0, 1], None),
        ("y", [0, 0.5, 1], "fraction", [0, 0.5, 1], None),
        ("y", [0.2, 0.9, 1.04], "amount", [0.2, 0.9, 1.04], "nearly_fraction"),
        ("viability", [20, 55.5, 97], "percent", [20, 55.5, 97], None),
        ("Isolated yield", [3, 55.5, 97], "percent", [3, 55.5, 97], None),
        ("conversion_24h", [3, 55.5, 97], "percent", [3, 55.5, 97], None),
        ("viability", [20, 55.5, 104], "amount", [20, 55.5, 104], "looks_like_percent"),
        ("yield (mg)", [3, 55.5, 97], "amount", [3, 55.5, 97], None),
        ("yield strength", [3, 55.5, 97], "amount", [3, 55.5, 97], None),
        ("viability_48h", [0.1, 0.5, 0.9], "fraction", [0.1, 0.5, 0.9], None),
        ("mass fraction", [0.1, 0.5, 0.9], "fraction", [0.1, 0.5, 0.9], None),
        ("Absorbance", [0.1, 0.5, 0.9], "amount", [0.1, 0.5, 0.9], None),
        ("OD600", [0.1, 0.5, 0.9], "amount", [0.1, 0.5, 0.9], None),
        ("A450", [0.1, 0.5, 0.9], "amount", [0.1, 0.5, 0.9], None),
        ("Gewicht (g)", [0.1, 0.5, 0.9], "amount", [0.1, 0.5, 0.9], None),
        ("time_s", [9.6, 10, 12], "amount", [9.6, 10, 12], None),
        ("y", [0, 4, 27], "amount", [0, 4, 27], None),
        ("y", [-1, 4, 27], "real", [-1, 4, 27], None),
        ("Melting temp", [3, 4, 27], "real", [3, 4, 27], None),
        ("log2 fold change", [0.1, 0.5, 0.9], "real", [0.1, 0.5, 0.9], None),
        ("y", [0.9, 0.9, 0.9], "fraction", [0.9, 0.9, 0.9], "constant_target"),
    ],
)
def test_the_kind_is_inferred(header, cells, kind, y, warning):
    made = dataset(X | {header: cells}, header)
    assert (made.schema.target.kind, made.y.tolist(), made.trials) == (kind, y, None)
    assert warned(made) == ([(warning, header)] if warning else [])


@pytest.mark.parametrize("total", ["total", "N", "n_total", "Total Count", "trials"])
@pytest.mark.parametrize("kind", ["auto", "successes"])
def test_whole_numbers_under_a_total_are_successes(total, kind):
    made = dataset(X | {total: [5, 5, 8], "y": [0, 1, 1]}, kind=kind)
    assert (made.schema.target.kind, made.schema.target.trials) == ("successes", total)
    assert (made.y.tolist(), made.trials.tolist()) == ([0, 1, 1], [5, 5, 8])
    assert roles(made) == {"x": "numeric"}
    assert warned(made) == [("trials_inferred", total)]


@pytest.mark.parametrize(
    ("header", "y", "options", "kind"),
    [
        ("total_volume", [2, 3, 4], {}, "amount"),
        ("Total cells/mL", [2, 3, 4], {}, "amount"),
        ("total", [2, 3, 4.5], {}, "amount"),
        ("total", ["2%", "3%", "4%"], {}, "percent"),
        ("total", [2, 3, 4], {"numeric": "total"}, "amount"),
        ("total", [2, 3, 4], {"kind": "count"}, "count"),
    ],
)
def test_other_totals_are_features(header, y, options, kind):
    made = dataset({header: [5, 6, 8], "y": y}, **options)
    assert (made.schema.target.kind, roles(made)) == (kind, {header: "numeric"})


def test_a_unit_says_what_kind_the_target_is():
    table = X | {"y": [0.1, 0.5, 0.9]}
    kinds = [dataset(table, units={"y": u}).schema.target.kind for u in ("g", "degC", "fraction")]
    assert kinds == ["amount", "real", "fraction"]


def test_an_amount_is_never_negative():
    table = X | {"y": [3, -0.1, 5]}
    assert located(refusal(dataset, table, kind="amount")) == [("out_of_range", 2, "y")]
    assert dataset(table, kind="amount", out_of_range="clip").y.tolist() == [3, 0, 5]


def test_impossible_counts_are_located():
    table = {"x": range(6), "of": [10, 0, 20, 5.5, None, 5], "y": [11, 0, 12.5, 1, 1, -1]}
    assert located(refusal(dataset, table, trials="of")) == [
        ("successes_exceed_trials", 1, "y"),
        ("invalid_trials", 2, "of"),
        ("not_a_count", 3, "y"),
        ("invalid_trials", 4, "of"),
        ("missing_value", 5, "of"),
        ("not_a_count", 6, "y"),
    ]


@pytest.mark.parametrize(
    ("cells", "kind", "expected"),
    [
        ([0, 1, 2], "binary", ("not_binary", 3, "y")),
        ([0, 1.5, 2], "count", ("not_a_count", 2, "y")),
        ([0, 1, 2], "successes", ("trials_required", None, "y")),
        ([0, 101, 2], "percent", ("out_of_range", 2, "y")),
        (["5%", "104%", "2%"], "percent", ("out_of_range", 2, "y")),
        (["87%", 0.91, "50%"], "auto", ("mixed_percent", 2, "y")),
        ([0, 1, "yes"], "auto", ("not_a_number", 3, "y")),
        ([0, float("inf"), 2], "auto", ("number_too_large", 2, "y")),
    ],
)
def test_a_target_is_held_to_its_kind(cells, kind, expected):
    assert located(refusal(dataset, X | {"y": cells}, kind=kind)) == [expected]


def test_a_fraction_out_of_range_lists_its_rows_and_both_ways_on():
    table = X | {"y": [1.04, 0.5, -0.01]}
    error = refusal(dataset, table, kind="fraction")
    assert [(e.row, e.value, e.min, e.max) for e in error.errors] == [
        (1, 1.04, 0, 1),
        (3, -0.01, 0, 1),
    ]
    assert "out_of_range=clip" in str(error)
    assert "kind=real" in str(error)

    clipped = dataset(table, kind="fraction", out_of_range="clip")
    assert clipped.y.tolist() == [1, 0.5, 0]
    assert warned(clipped) == [("target_clipped", "y")]
    assert "2 rows: 1, 3" in clipped.warnings[0].message


def test_percent_cells_of_a_declared_fraction_are_divided():
    assert dataset(X | {"y": ["50%", 0.1, "25%"]}, kind="fraction").y.tolist() == [0.5, 0.1, 0.25]
