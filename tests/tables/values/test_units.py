import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import gpengine
from gpengine.errors import InputError
from gpengine.tables import conversion, convert
from gpengine.tables.values.unit_names import _ABBREVIATIONS
from gpengine.tables.values.units import absolute_zero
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


@pytest.mark.parametrize(
    ("source", "wanted", "factor"),
    [
        ("krpm", "rpm", 1000),
        *[(text, "rpm", 60) for text in ["rps", "Hz", "rev/s", "cycles per second", "1/s"]],
        *[(text, "RPM", 1) for text in ["cycles/min", "rev/min", "revs/min", "r/min", "min⁻¹"]],
        *[(text, "rpm", 1) for text in ["revolutions per minute", "turns/minute", "rpms"]],
        ("revolutions_per_minute", "Hz", 1 / 60),
        ("rad/s", "rpm", 30 / math.pi),
        ("Hz", "rad/s", 2 * math.pi),
        ("deg/s", "rpm", 1 / 6),
        ("revolutions", "°", 360),
        ("rad", "degrees", 180 / math.pi),
        ("mL/rev", "mL/rad", 0.5 / math.pi),
        *[(text, "kJ/mol/K", 1e-3) for text in ["J/mol K", "J/mol·K", "J/mol.K", "J/(mol*K)"]],
        *[(text, "kJ/mol/K", 1e-3) for text in ["J/mol K-1", "J mol⁻¹ K⁻¹", "J (mol K)^-1"]],
        ("J/mol K", "J/mol mK", 1e-3),
        ("cal/g °C", "J/(kg K)", 4184),
        ("W/m2 K", "mW/cm²/degF", 0.1 / 1.8),
        ("L/mol cm", "1/(mM cm)", 1e-3),
        ("g/(L h)", "g/L/day", 24),
        ("(ng/mL)*h", "min*ng/mL", 60),
        ("LMH", "mm/h", 1),
        ("degF/min", "degC/h", 60 / 1.8),
        ("1/degF", "1/K", 1.8),
        ("degC*day", "degF*h", 1.8 * 24),
        ("degC/cell", "K/cell", 1),
        *[(text, "K", 1) for text in ["°K", "deg K", "degrees Kelvin", "Kelvin"]],
        *[(text, "h", 1 / 60) for text in ["mins", "Min", "Mins", "MIN", "Minutes"]],
        *[(text, "d", 1 / 24) for text in ["hrs", "Hr", "Hours"]],
        ("msecs", "us", 1000),
        ("mcL", "millilitres", 1e-3),
        ("mcg", "ng", 1000),
        ("umoles", "mmol", 1e-3),
        ("kDa", "g/mol", 1000),
        ("kb", "bp", 1000),
        ("cP", "Pa s", 1e-3),
        ("mm Hg", "kPa", 0.133322387415),
        ("U/mL", "nkat/mL", 1000 / 60),
        ("units/mL", "U/L", 1000),
        ("mIU/mL", "IU/L", 1),
        ("mAU", "AU", 1e-3),
        ("mN", "N", 1e-3),
        ("× g", "rcf", 1),
        ("xg", "m/s^2", 9.80665),
        ("10^6 pfu/mL", "PFU/uL", 1000),
        ("% w/v", "mg/mL", 10),
        ("% (v/v)", "mL/L", 10),
        ("wt%", "mg/g", 10),
        ("mol %", "mmol/mol", 10),
        ("%RH", "fraction", 0.01),
        ("ppb", "ppm", 1e-3),
        ("mg/kg", "ppm", 1),
        ("%/h", "1/h", 0.01),
        ("pg/cell/day", "pg/cells/h", 1 / 24),
        ("US_liquid_gallon", "L", 3.785411784),
    ],
)
def test_units_convert_as_a_lab_means_them(source, wanted, factor):
    assert conversion(source, wanted) == pytest.approx((factor, 0), rel=1e-12)
    assert conversion(wanted, source) == pytest.approx((1 / factor, 0), rel=1e-12)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        *[("pH", other) for other in ["H", "nH", "M", "%"]],
        *[("AU", other) for other in ["m", "OD", "%"]],
        *[("ppm", other) for other in ["mg/L", "cells", "degrees"]],
        *[("% w/v", other) for other in ["%", "% w/w"]],
        ("rad/s", "1/s"),
        ("xg", "rpm"),
        ("xg", "g"),
        ("um", "uM"),
        ("N", "M"),
        ("U", "IU"),
        ("bp", "mm"),
        ("nt", "bp"),
        ("nt", "g"),
        ("cells/mL", "CFU/mL"),
        ("pfu/mL", "copies/mL"),
        ("mg/kg", "uL/L"),
        ("wt%", "vol%"),
        ("mol%", "mol"),
        ("Gy", "Sv"),
        ("Bq", "rpm"),
        ("delta_degC", "degC"),
    ],
)
def test_different_quantities_do_not_convert(one, other):
    for pair in [(one, other), (other, one)]:
        assert located(refusal(conversion, *pair)) == [("incompatible_units", None, None)]


# Pint reads these as picopint, ronnahenry, carat, cup, picohour, terahour, hectopi and so on.
ACCIDENTS = "ppt RH ct cp ph Th hpi dpi das mil gr a au mt ML Mg Ms MM PM pa Nm mPas cps pcs TU kD"


@pytest.mark.parametrize("text", [*ACCIDENTS.split(), "gallons", "Tons", "g%", "% N", "mg/kg-1"])
def test_an_accident_of_spelling_is_not_a_unit(text):
    error = refusal(dataset, {"x": [1, 2], "y": [5, 7]}, units={"x": text})
    assert located(error) == [("unknown_unit", None, "x")]


@pytest.mark.parametrize(
    ("text", "divided", "multiplied"),
    [("ng/mL h", "ng/mL/h", "h*ng/mL"), ("J/mol*K", "J/mol/K", "K*J/mol")],
)
def test_a_factor_that_may_multiply_or_divide_is_refused(text, divided, multiplied):
    message = str(refusal(conversion, text, divided))
    assert divided in message
    assert multiplied in message
    assert located(refusal(conversion, divided, multiplied))[0][0] == "incompatible_units"


def test_every_abbreviation_is_its_full_name():
    for symbol, (prefix, unit) in _ABBREVIATIONS.items():
        if symbol not in ("C", "F", "dB", "dBm", "Np"):
            assert conversion(symbol, f"({prefix}{unit})") == (1, 0), symbol


def test_a_saved_model_forecasts_in_a_unit_that_is_no_longer_understood(tmp_path, monkeypatch):
    table = {"salt": [5, 10, 20, 35], "y": [1.2, 2.1, 3.9, 7.2]}
    with monkeypatch.context() as earlier:
        earlier.setattr("gpengine.tables.infer.column_units.absolute_zero", lambda _: None)
        model = gpengine.fit(table, "y", units={"salt": "ppt", "y": "gr"}, kernel="rbf")
    model.save(tmp_path / "old.zip")
    loaded, row = gpengine.load(tmp_path / "old.zip"), {"salt": 15}
    expected = model.predict(row).mean
    assert loaded.predict(row).mean == pytest.approx(expected)
    assert loaded.predict(row, units={"salt": "ppt", "y": "gr"}).mean == pytest.approx(expected)
    error = refusal(loaded.predict, row, units={"salt": "ppm"})
    assert located(error) == [("incompatible_units", None, "salt")]
    assert "Give the values in 'ppt'." in str(error)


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
    "(",
    ")",
    "rad",
    "cells",
    "‰",
    "Ω",
]


def test_any_text_is_a_unit_or_an_input_error():
    understood, refused = set(), set()

    @settings(max_examples=300)
    @given(st.lists(st.sampled_from([*PIECES, " "]), max_size=7).map("".join) | st.text(max_size=6))
    def read(text):
        try:
            zero = absolute_zero(text)
        except InputError:
            refused.add(text)
            return
        understood.add(text)
        assert zero is None or zero < 0
        assert conversion(text, text) == (1, 0)

    read()
    assert min(len(understood), len(refused)) >= 5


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
