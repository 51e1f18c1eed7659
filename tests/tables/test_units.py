import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gpengine.errors import InputError
from gpengine.tables import conversion, convert
from tests.tables.shorthand import dataset, located, refusal


@pytest.mark.parametrize(
    ("source", "wanted", "factor", "offset"),
    [
        ("°C", "K", 1, 273.15),
        ("℃", "deg C", 1, 0),
        ("Celsius", "degF", 1.8, 32),
        ("ºF", "degrees Celsius", 5 / 9, -160 / 9),
        ("°C/min", "K/h", 60, 0),
        ("µM", "mM", 1e-3, 0),
        ("μM", "uM", 1, 0),
        ("M", "mmol/L", 1000, 0),
        ("mg/mL", "g L⁻¹", 1, 0),
        ("ug / ml", "mg/L", 1, 0),
        ("%", "fraction", 0.01, 0),
        ("h", "min", 60, 0),
        ("days", "hr", 24, 0),
        ("cm²", "mm^2", 100, 0),
        ("rpm", "Hz", 1 / 60, 0),
        ("1/h", "1/min", 1 / 60, 0),
        ("10^6 cells/mL", "cells/uL", 1000, 0),
        ("×10⁶/mL", "1e3 cells/mL", 1000, 0),
    ],
)
def test_lab_spellings_convert(source, wanted, factor, offset):
    assert conversion(source, wanted) == pytest.approx((factor, offset), rel=1e-13)


def test_converted_values_are_the_same_conditions():
    assert convert(np.array([98.6, 32, -40]), "degF", "degC").tolist() == [37, 0, -40]
    assert convert(np.array([300.0, 0.7]), "uM", "mM").tolist() == [0.3, 0.0007]


@pytest.mark.parametrize(
    ("source", "code"),
    [
        *[(text, "unknown_unit") for text in ["", "C", "9**9**9", "m**99", "wibble", "m" * 999]],
        *[(text, "unknown_unit") for text in ["nan", "(m", "__class__", "1e999 M"]],
        ("mg/mL", "incompatible_units"),
        ("mm", "incompatible_units"),
        ("dB", "logarithmic_unit"),
    ],
    ids=lambda text: text[:20],
)
def test_an_unusable_unit_says_why(source, code):
    assert located(refusal(conversion, source, "mM")) == [(code, None, None)]


PIECES = [
    "m",
    "degC",
    "dB",
    "M",
    "%",
    "/",
    "*",
    "^",
    "2",
    "-1",
    ".",
    "°",
    "_",
    "e",
    "pi",
    "inf",
    "in",
    "if",
    "per",
    "delta_",
    "k",
    "1e9",
    "Np",
    "rpm",
    "‰",
    "Ω",
]


@settings(max_examples=300, deadline=None)
@given(st.lists(st.sampled_from([*PIECES, " "]), max_size=7).map("".join) | st.text(max_size=6))
def test_any_text_is_a_unit_or_an_input_error(text):
    try:
        assert conversion(text, text) == (1, 0)
    except InputError:
        return


def test_a_dataset_keeps_its_units_and_their_zeros():
    table = {"T": [4, 37], "conc": [1, 2], "y": [50, 70]}
    schema = dataset(table, units={"t": "°C", "conc": "uM", "y": "degF"}).schema
    assert [(f.unit, f.zero) for f in schema.features] == [("°C", -273.15), ("uM", None)]
    assert (schema.target.unit, schema.target.zero) == ("degF", -459.67)


def test_bad_units_are_located():
    table = {"T": [-999, 37], "c": [1, 2], "lab": ["A", "B"], "y": [5, 7]}
    error = refusal(dataset, table, units={"T": "degC", "c": "C", "lab": "h", "other": "h"})
    assert located(error) == [
        ("unknown_column", None, "other"),
        ("unknown_unit", None, "c"),
        ("conflicting_options", None, "lab"),
        ("below_absolute_zero", 1, "T"),
    ]
    assert "coulomb" in str(error)
