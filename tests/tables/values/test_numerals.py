import math
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gpengine.tables.values.numerals import Status, read_numbers


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", " +2.5 ", ".5", "3.", "2.28E+06", "−4"], [1, 2.5, 0.5, 3, 2.28e6, -4]),
        (["87.00%", "5 %"], [87, 5]),
        (["1,5", "1,234", "0,125", "2,5e-3"], [1.5, 1.234, 0.125, 0.0025]),
        (["1,234", "1,234,567", "1,234.5"], [1234, 1234567, 1234.5]),
        (["1.234", "1.234,5"], [1234, 1234.5]),
        (["1 234", "1'234.5"], [1234, 1234.5]),
        ([np.float32(0.5), np.int8(2), Decimal("1.5"), "4"], [0.5, 2, 1.5, 4]),
    ],
)
def test_numbers_as_people_write_them(cells, values):
    assert read_numbers(cells).values.tolist() == values


@pytest.mark.parametrize(
    ("status", "cells"),
    [
        (Status.BLANK, [None, math.nan, "", " ", "NA", "N/A", "ND", "#N/A", "-", "NaN"]),
        (Status.WORD, ["warm", True, np.True_, "1_0", "0x10", "37 C", "1..2", "#DIV/0!", [1], "%"]),
        (Status.AMBIGUOUS, ["1,234"]),
        (Status.CENSORED, ["<0.05", "> 100", "≥2"]),
        (Status.TOO_LARGE, [math.inf, "-Infinity", "1e999", 1e101, 10**400]),
    ],
)
def test_what_is_not_a_number_says_why(status, cells):
    for cell in cells:
        for neighbour in (2, "2"):
            numbers = read_numbers([cell, neighbour])
            assert numbers.status.tolist() == [status, Status.NUMBER], cell
            assert math.isnan(numbers.values[0])


@given(st.lists(st.floats(-1e100, 1e100), min_size=1))
def test_any_printed_float_is_read_back_exactly(values):
    texts = [repr(value) for value in values]
    assert read_numbers(texts).values.tolist() == values
    assert read_numbers([*texts, "NA"]).values[:-1].tolist() == values
    commas = [text.replace(".", ",") for text in texts]
    assert read_numbers([*commas, "0,5"], decimal_comma=True).values[:-1].tolist() == values
