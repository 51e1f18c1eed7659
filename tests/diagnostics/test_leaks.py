import numpy as np
import pytest

from gpengine import Limits
from gpengine.tables import read_table
from tests.simulated import assay, counted_assay, curve, space_of


def leaks(table, target="y"):
    """Unnamed, such columns would be left out."""
    table = read_table(table, Limits())
    features = [name for name in table.columns if name not in (target, "total")]
    warnings = space_of(table, target, features=features).dataset.warnings
    return [warning.column for warning in warnings if warning.code == "possible_leak"]


def test_a_reading_that_each_lab_scales_its_own_way():
    table = assay()
    gain = np.array([{"A": 900, "B": 1500, "C": 400}[lab] for lab in table["lab"]])
    assert leaks(table | {"signal": np.round(gain * table["y"] + 50)}) == ["signal"]


def test_the_count_of_failures():
    table = counted_assay()
    assert leaks(table | {"dead": table["total"] - table["y"]}) == ["dead"]


def test_the_ratio_of_two_columns():
    table = assay()
    cells = np.random.default_rng(1).uniform(500, 5000, 60)
    assert leaks(table | {"cells": cells, "viable": cells * table["y"]}) == ["viable"]


def test_a_label_that_restates_a_yes_or_no():
    table = assay()
    alive = table["y"] > 0.8
    assert leaks(table | {"y": alive * 1, "verdict": np.where(alive, "pass", "fail")}) == [
        "verdict"
    ]


@pytest.mark.parametrize(
    "table", [assay(), counted_assay(), curve(noise=0), {"x": range(30), "y": range(30)}]
)
def test_honest_tables_are_left_alone(table):
    assert leaks({name: list(cells) for name, cells in table.items()}) == []


def test_only_restatements_are_named_in_the_real_tables(real_tables):
    targets = {"bt20_live_dead": "live"}
    found = {
        path.stem: leaks(
            path, targets.get(path.stem, path.read_text().partition("\n")[0].split(",")[-1])
        )
        for path in real_tables.glob("*.csv")
        if path.stem != "uci_power_plant"
    }
    assert {name: columns for name, columns in found.items() if columns} == {
        "acrylamide_plates": ["fluorescence"],
        "suzuki_flow": ["yield"],
    }
