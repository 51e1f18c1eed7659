import pytest
from hypothesis import given
from hypothesis import strategies as st

from gpengine.tables import read_table
from gpengine.tables.files.number_formats import as_shown
from tests.tables.files.test_workbook import workbook
from tests.tables.shorthand import LIMITS, dataset

IN_A_UNIT = [
    '0.0"% w/v"',
    '0.0" % (v/v)"',
    '0.0" wt%"',
    '0.0"%"" w/v"',
    r"0.0\%\ \w\/\v",
    '0.0"%/h"',
    '"% CO2: "0.0',
    '[$-409]0.0"% w/v";[Red]-0.0"% w/v"',
]
NOT_SHOWN = ["0.0_%", "0.0*%", '[>100]"over 100%";0.0', '0.0;0.0;"0%"', '"%"']
BARE = ['0.0"%"', '0.0" %"', r"0.0\%", '"%"0', 'General"%"', '"Yield "0"%"', "0[$%-409]"]


@pytest.mark.parametrize(
    ("number_format", "number", "read"),
    [
        *[(number_format, 2.5, 2.5) for number_format in IN_A_UNIT + NOT_SHOWN],
        *[(number_format, 2.5, "2.5%") for number_format in BARE],
        ("[$-407]0.0 %", 0.025, "2.5%"),
        ('0.0%" w/v"', 0.025, "2.5%"),
        ('"a;b "0%', 0.5, "50%"),
        ('0%;[Red]-0%;"-"', -0.5, "-50%"),
        ('0%;[Red]-0%;"-"', 0, "0%"),
        ('[<0.001]"<0.1%";0.0%', 0.5, "50%"),
        ('[<0.001]"<0.1%";0.0%', 0.0005, "0.05%"),
        ('[>=0.001]0.0%;"trace"', 0.0005, "0.05%"),
        ('[<=1]0%;0"%"', 0.87, "87%"),
        ('[<=1]0%;0"%"', 87, "87%"),
        ("[Blue][<1]0%;0.0", 3, 3),
        ("[$-409]000", 7, "007"),
    ],
)
def test_only_a_number_shown_as_a_percent_is_one(number_format, number, read):
    content = workbook({"B2": number_format}, data=[["x", "y"], [1, number]])
    assert read_table(content, LIMITS).columns["y"] == [read]


def test_a_target_in_percent_weight_per_volume_is_not_bounded_at_100():
    formats = dict.fromkeys(["B2", "B3"], '0.0"% w/v"')
    made = dataset(workbook(formats, data=[["x", "y"], [1, 2.5], [2, 120]]))
    assert made.schema.target.kind != "percent"
    assert made.y.tolist() == [2.5, 120]


@given(st.text('0#%;"\\[]$<>=.-_*e1 w', max_size=12))
def test_any_format_gives_the_number_or_its_percent(number_format):
    assert as_shown(2.5, number_format) in (2.5, "2.5%", "250%")
