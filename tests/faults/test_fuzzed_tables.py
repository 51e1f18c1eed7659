"""Any file is refused with a reason, or gives a report that can be sent as JSON."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import gpengine
from tests.faults.fuzzing import examples, refused_or_done, spliced, unzipped, zipped
from tests.tables.files.test_workbook import workbook

ROWS = [
    ["id", "lab", "temp (°C)", "total", "y"],
    *([f"S{k}", "AB"[k % 2], 30.5 + k, 20 + k, 3 * k] for k in range(5)),
]
CSV = "\n".join(",".join(map(str, row)) for row in ROWS).encode()
# The first is sound, so that damage to it can get past the check of its cells.
WORKBOOKS = [
    unzipped(workbook(formats=formats, data=ROWS))
    for formats in ({"C2": "0.0"}, {"C2": "0%", "D3": "yyyy-mm-dd"})
]
for _members in WORKBOOKS:
    del _members["docProps/core.xml"]  # it holds the time, and examples must repeat
ODD_CELLS = [
    *("", " ", "NA", "nan", "-inf", "1e999", "1e308", "-1e308", "5e-324", "9" * 400, "-0", "1_0"),
    *("87%", "<0.1", "1,5", "1.000,5", "5 mM", "3 °F", "1 m**99", "2024-02-30", "=A1", "٣", "²"),
    *("y", "Y", "y (%)", "y [1/0]", "TRUE", "\ufeff", "\u2028", '"', '""', "\0", "é" * 300),
]
CELLS = st.sampled_from(ODD_CELLS) | st.text(max_size=4)
BYTES = st.binary(max_size=4) | st.sampled_from([*',;\t|"\r\n', *ODD_CELLS]).map(str.encode)
XML_VALUE = re.compile(rb'(?<==")[^"]*(?=")|(?<=>)[^<]+(?=<)')
ODD_XML = ["", "0", "-1", "1e999", "nan", "9" * 30, "XFD1048576", "A0", "&x;", "<a/>", *"bdens"]
FIELDS = st.fixed_dictionaries(
    {},
    optional={
        "missing": st.sampled_from(["drop", "impute"]),
        "kind": st.sampled_from(["real", "percent", "count"]),
        "id_column": st.just("id"),
    },
)


@pytest.fixture(scope="module")
def model():
    return gpengine.fit(CSV, "y")


def read_both_ways(model, content, fields):
    with refused_or_done():
        report = gpengine.validate(content, "y", **fields)
        assert report["valid"] != bool(report["errors"])
        json.dumps(report, allow_nan=False, ensure_ascii=False).encode()
        if report["errors"]:  # so that it counts as a refusal
            raise gpengine.InputError.of(
                report["errors"][0]["code"], report["errors"][0]["message"]
            )
    with refused_or_done():
        json.dumps(model.predict(content).to_rows(), allow_nan=False, ensure_ascii=False).encode()


@examples(150, done=0.04)
@given(content=spliced(CSV, BYTES) | st.binary(max_size=40), fields=FIELDS)
def test_damaged_text(model, content, fields):
    read_both_ways(model, content, fields)


@examples(150, done=0.2)
@given(
    changes=st.dictionaries(st.tuples(st.integers(0, 5), st.integers(0, 4)), CELLS, max_size=5),
    delimiter=st.sampled_from(",;\t"),
    encoding=st.sampled_from(["utf-8", "utf-16", "cp1252"]),
    fields=FIELDS,
)
def test_odd_cells(model, changes, delimiter, encoding, fields):
    lines = (
        delimiter.join(str(changes.get((i, j), cell)) for j, cell in enumerate(row))
        for i, row in enumerate(ROWS)
    )
    read_both_ways(model, "\n".join(lines).encode(encoding, "replace"), fields)


@examples(100, done=0.15)
@given(data=st.data(), fields=FIELDS)
def test_a_workbook_with_odd_values(model, data, fields):
    members = WORKBOOKS[data.draw(st.integers(0, 1))]
    name = data.draw(st.just("xl/worksheets/sheet1.xml") | st.sampled_from(sorted(members)))
    part = members[name]
    start, end = data.draw(st.sampled_from([found.span() for found in XML_VALUE.finditer(part)]))
    changed = part[:start] + data.draw(st.sampled_from(ODD_XML) | CELLS).encode() + part[end:]
    read_both_ways(model, zipped(members | {name: changed}), fields)


@examples(50, done=0.001)
@given(content=st.one_of(spliced(zipped(members), st.binary(max_size=8)) for members in WORKBOOKS))
def test_a_damaged_workbook(model, content):
    read_both_ways(model, content, {})
