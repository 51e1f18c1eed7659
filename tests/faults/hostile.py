"""Requests that are cheap to send and could be dear to read. Each function makes one."""

import json
import random
import struct
import zipfile
from itertools import chain, repeat

from tests.faults.fuzzing import unzipped, zipped
from tests.storage.test_saved_model import FIXTURES, with_header
from tests.tables.files.test_workbook import ROWS, SHEET, workbook

MIB = 2**20
NEARLY_THE_LIMIT = 60 * MIB
MODEL = FIXTURES[0].read_bytes()
STYLES = "xl/styles.xml"


def as_json(route, content):
    return {"url": route, "content": content, "headers": {"Content-Type": "application/json"}}


def as_table(content):
    return {"url": "/models?target=y", "content": content, "headers": {"Content-Type": "text/csv"}}


def as_model(content):
    return {"url": "/models/import", "files": {"file": content}}


def filled(start, piece, end, size=NEARLY_THE_LIMIT):
    return start + piece * (size // len(piece)) + end


def keyed(count):
    return b"{%s}" % b",".join(b'"%x":1' % k for k in range(count))


def named(count):
    return b"[%s]" % b",".join(b'"%x"' % k for k in range(count))


def understated(members, name):
    """A zip whose directory gives one member's old size, though 400 MiB of spaces follow it."""
    stated = len(members[name])
    others = {each: member for each, member in members.items() if each != name}
    content = bytearray(zipped(others | {name: members[name].ljust(400 * MIB)}))
    struct.pack_into("<I", content, content.rindex(b"PK\x01\x02") + 24, stated)
    return bytes(content)


def crowded(members):
    """A zip whose directory lists its last member 800,000 times."""
    content = zipped(members)
    last, end = content.rindex(b"PK\x01\x02"), content.rindex(b"PK\x05\x06")
    extra, closing = content[last:end] * 800_000, bytearray(content[end:])
    struct.pack_into("<I", closing, 12, struct.unpack_from("<I", closing, 12)[0] + len(extra))
    return content[:end] + extra + closing


def padded_workbook(part, before, piece, size=100 * MIB):
    """Random bytes keep it under the limit on how well a workbook may compress."""
    members = unzipped(workbook(data=ROWS))
    assert before in members[part]
    members[part] = members[part].replace(before, filled(b"", piece, before, size), 1)
    return zipped(members | {"noise": random.Random(0).randbytes(2 * MIB)})


def a_declared_length_past_the_limit():
    return as_json("/models", b" " * 65 * MIB)


def a_chunked_body_of_a_gigabyte():
    return as_table(chain([b"x,y\n"], repeat(b"1,2\n" * (MIB // 4), 1024)))


def deep_lists():
    return as_json("/predict", b'{"rows": ' + b"[" * 900_000)


def deep_objects():
    return as_json("/models", b'{"rows": ' + b'{"a":' * 900_000)


def millions_of_numbers_for_rows():
    return as_json("/predict", filled(b'{"model": "a", "rows": [', b"1.5,", b"1]}"))


def millions_of_wrong_items():
    return as_json("/predict", filled(b'{"model": "a", "rows": [], "keep": [', b"1,", b"1]}"))


def a_few_million_wrong_items():
    start = b'{"target": "y", "rows": [], "groups": ['
    return as_json("/models", filled(start, b"1,", b"1]}", 8 * MIB))


def millions_of_columns_to_fit():
    start = b'{"target": "y", "rows": [{"x": 1, "y": 2}, {"x": 2, "y": 3}], "groups": '
    return as_json("/models", start + named(4_000_000) + b"}")


def millions_of_columns_to_plot():
    return as_json("/plot", b'{"model": "a", "average_over": %s}' % named(4_000_000))


def millions_of_columns_with_new_groups():
    return as_json("/suggest", b'{"model": "a", "allow_new_groups": %s}' % named(4_000_000))


def a_row_of_millions_of_keys():
    return as_json("/models", b'{"target": "y", "rows": [%s]}' % keyed(5_000_000))


def a_million_wrong_units():
    return as_json("/predict", b'{"model": "a", "rows": [], "units": %s}' % keyed(1_500_000))


def a_million_wrong_units_and_transforms():
    fields = b'{"target": "y", "rows": [], "units": %s, "input_transforms": %s}'
    return as_json("/models", fields % ((keyed(700_000),) * 2))


def a_line_of_millions_of_cells():
    return as_table(filled(b"x,y\n1,2\n", b"12,", b"\n"))


def a_record_of_millions_of_quoted_lines():
    return as_table(filled(b"x,y\n1,2\n", b'"a\n",', b"\n"))


def a_header_of_millions_of_cells():
    return as_table(filled(b"", b"ab,", b"y\n1,2\n"))


def millions_of_lines():
    return as_table(filled(b"x,y\n", b"1,2\n", b""))


def a_workbook_that_expands():
    return as_table(padded_workbook(SHEET, b"</sheetData>", b" ", 300 * MIB))


def a_workbook_that_understates_its_size():
    return as_table(understated(unzipped(workbook(data=ROWS)), STYLES))


def a_workbook_in_another_compression():
    return as_table(zipped(unzipped(workbook(data=ROWS)), zipfile.ZIP_BZIP2))


def a_workbook_with_a_row_of_millions_of_cells():
    return as_table(padded_workbook(SHEET, b"</row>", b"<c/>"))


def a_workbook_of_millions_of_styles():
    return as_table(padded_workbook(STYLES, b"</cellXfs>", b"<xf/>"))


def a_workbook_of_millions_of_unknown_tags():
    return as_table(padded_workbook(SHEET, b"</worksheet>", b"<a/>"))


def a_workbook_of_entities():
    members = unzipped(workbook(data=ROWS))
    declared = b'<!DOCTYPE a [<!ENTITY e "' + b"<c/>" * 70 + b'">]><worksheet'
    sheet = members[SHEET].replace(b"<worksheet", declared, 1)
    return as_table(
        zipped(members | {SHEET: sheet.replace(b"</row>", b"&e;" * MIB + b"</row>", 1)})
    )


def a_workbook_of_countless_parts():
    return as_table(crowded(unzipped(workbook(data=ROWS))))


def a_model_that_expands():
    return as_model(zipped(unzipped(MODEL) | {"x.npy": bytes(300 * MIB)}))


def a_model_that_understates_its_size():
    return as_model(understated(unzipped(MODEL), "x.npy"))


def a_model_of_countless_members():
    return as_model(crowded(unzipped(MODEL) | {"a": b""}))


def a_model_with_a_deep_header():
    return as_model(zipped(unzipped(MODEL) | {"header.json": b"[" * MIB}))


def a_model_with_millions_of_wrong_items():
    members = unzipped(with_header(MODEL, ["fit", "standings"], "here"))
    swarm = filled(b"[", b"{},", b"{}]", 15 * MIB)
    return as_model(
        zipped(members | {"header.json": members["header.json"].replace(b'"here"', swarm)})
    )


def a_model_cut_short():
    return as_model(MODEL[:-100])


def a_model_with_another_models_numbers():
    other = json.loads(unzipped(FIXTURES[1].read_bytes())["header.json"])
    return as_model(with_header(MODEL, ["fit"], other["fit"]))


# Each with the status and the code of its refusal.
REQUESTS = {
    a_declared_length_past_the_limit: (413, "body_too_large"),
    a_chunked_body_of_a_gigabyte: (413, "body_too_large"),
    deep_lists: (422, "invalid_json"),
    deep_objects: (422, "invalid_json"),
    millions_of_numbers_for_rows: (413, "too_many_rows"),
    millions_of_wrong_items: (413, "too_many_rows"),
    a_few_million_wrong_items: (422, "invalid_field"),
    millions_of_columns_to_fit: (422, "invalid_field"),
    millions_of_columns_to_plot: (422, "invalid_field"),
    millions_of_columns_with_new_groups: (422, "invalid_field"),
    a_row_of_millions_of_keys: (413, "too_many_columns"),
    a_million_wrong_units: (422, "invalid_field"),
    a_million_wrong_units_and_transforms: (422, "invalid_field"),
    a_line_of_millions_of_cells: (413, "too_many_columns"),
    a_record_of_millions_of_quoted_lines: (413, "too_many_columns"),
    a_header_of_millions_of_cells: (413, "too_many_columns"),
    millions_of_lines: (413, "too_many_rows"),
    a_workbook_that_expands: (413, "workbook_too_large"),
    a_workbook_that_understates_its_size: (422, "damaged_workbook"),
    a_workbook_in_another_compression: (422, "damaged_workbook"),
    a_workbook_with_a_row_of_millions_of_cells: (413, "workbook_too_large"),
    a_workbook_of_millions_of_styles: (413, "workbook_too_large"),
    a_workbook_of_millions_of_unknown_tags: (413, "workbook_too_large"),
    a_workbook_of_entities: (422, "damaged_workbook"),
    a_workbook_of_countless_parts: (422, "damaged_workbook"),
    a_model_that_expands: (413, "model_too_large"),
    a_model_that_understates_its_size: (422, "invalid_model_file"),
    a_model_of_countless_members: (422, "invalid_model_file"),
    a_model_with_a_deep_header: (422, "invalid_model_file"),
    a_model_with_millions_of_wrong_items: (413, "model_too_large"),
    a_model_cut_short: (422, "invalid_model_file"),
    a_model_with_another_models_numbers: (422, "invalid_model_file"),
}
