"""A choice's flags, pasted into a shell, give its fields."""

import os
import shlex
import subprocess
from pathlib import Path

import pytest

from gpengine.tables import ReadingOptions
from gpengine_service.cli.places import Files
from gpengine_service.cli.terminal import MOST_NOTICES, print_notices
from tests.cli.conftest import QUICKLY, as_json, gpengine
from tests.client.ambiguous import AMBIGUOUS, ANSWERS, ARE_HEADINGS, DRUG, PRODUCT, UNDER_HEADINGS
from tests.client.assay import as_csv

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs a POSIX shell")

ROW_LISTS = ("exclude_rows", "exclude_lines", "include_rows")
AWKWARD = ["it's", '"$HOME" `id` *', "-n", "=a", "~", "a=b", "{x}", "µ \\n", "a\nb\x1b\u202e\\1%s"]


def pasted(printed, *labels):
    """The arguments that a shell makes of the lines under these labels."""
    lines = printed.splitlines()
    flags = " ".join(lines[lines.index(f"  {label}:") + 1] for label in labels)
    words = subprocess.check_output(["sh", "-c", f"printf '%s\\0' {flags}"], text=True)
    return shlex.join(words.split("\0")[:-1])


def printed(capsys, *choices):
    offered = [{"label": str(k), "fields": fields} for k, fields in enumerate(choices)]
    print_notices("Error", [{"code": "ambiguous", "message": "Which?", "choices": offered}])
    return capsys.readouterr().err


@pytest.fixture
def fields_of(monkeypatch):
    """The fields that `fit` makes of some arguments."""

    def echo(self, table, target, name, **fields):
        ranges = {own: fields[own] for own in ROW_LISTS if own in fields}
        rows = ReadingOptions.checked(ranges).model_dump(include=set(ranges))
        return {"valid": True, "fields": fields | rows}

    monkeypatch.setattr(Files, "validate", echo)
    return lambda arguments: as_json(f"fit assay.csv -t signal --dry-run {arguments}")["fields"]


@pytest.mark.parametrize("text", AWKWARD)
def test_any_text_survives_the_shell(capsys, fields_of, text):
    fields = {
        **dict.fromkeys(("sheet", "trials"), text),
        **{name: [text, "b, c"] for name in ("ignore", "fill_down", "case_sensitive", "numeric")},
        **{name: [text] for name in ("categorical", "groups", "headings_in")},
        **{name: [3, 17] for name in ROW_LISTS},
        **{name: {text: ","} for name in ("thousands_mark", "decimal_mark", "units")},
        "rename": {"old": text},
        "read_as": {text: {text: text, "": 0, "-999": None, "<1": 0.5, "1": "1"}},
        **{"hidden_rows": "use", "flagged_rows": "exclude", "kind": "amount", "missing": "drop"},
    }
    assert fields_of(pasted(printed(capsys, fields), "0")) == fields


def test_repeated_flags_join_lists_and_merge_objects(capsys, fields_of):
    first = {"exclude_rows": [1], "read_as": {"y": {"ND": 0}}, "units": {"a=1": "K"}}
    second = {"exclude_rows": [2], "read_as": {"y": {"-": None}}, "units": {"b": "s"}}
    assert fields_of(pasted(printed(capsys, first, second), "0", "1")) == {
        "exclude_rows": [1, 2],
        "read_as": {"y": {"ND": 0, "-": None}},
        "units": {"a=1": "K", "b": "s"},
    }


def test_a_question_is_never_among_the_notices_left_off(capsys):
    plain = {"code": "blank", "message": "It is blank."}
    asking = plain | {"choices": [{"label": "Drop them", "fields": {"missing": "drop"}}]}
    print_notices("Error", [*[plain] * (MOST_NOTICES + 2), asking])
    assert capsys.readouterr().err.endswith("    --missing drop\n... and 2 more.\n")


@pytest.mark.slow
@pytest.mark.parametrize("is_remote", [False, True])
def test_a_table_and_then_added_rows_are_settled_by_pasting(service, is_remote):
    where = f"--url {service.url}" if is_remote else "-o settled.zip"
    Path("t.csv").write_text(as_csv(AMBIGUOUS), "utf-8")
    fit = f"fit t.csv -t {shlex.quote(PRODUCT)} --kind amount {where}"
    flags = pasted(gpengine(fit, 3).stderr, *ANSWERS)
    assert pasted(gpengine(f"{fit} --dry-run", 3).stderr, *ANSWERS) == flags
    model = as_json(f"{fit} {flags} {QUICKLY}")
    assert (model["n_rows"], model["target"]["kind"]) == (16, "amount")

    Path("more.csv").write_text(f"{DRUG},temp,{PRODUCT}\ntaxol,21,ND\ntaxol,4200,4.4\n", "utf-8")
    add = f"models add-observations {model.get('id', 'settled.zip')} more.csv {where}"
    flags = pasted(gpengine(f"{add} --dry-run", 3).stderr, "Leave these rows out")
    assert as_json(f"{add} {flags} --dry-run")["n_rows"] == 17
    made = as_json(f"{add} {flags}")
    assert (made["n_rows"], made.get("version", 2)) == (17, 2)


@pytest.mark.slow
@pytest.mark.parametrize("is_remote", [False, True])
def test_headings_are_settled_by_pasting(service, is_remote):
    Path("t.csv").write_text(as_csv(UNDER_HEADINGS))
    fit = "fit t.csv -t signal" + f" --url {service.url}" * is_remote
    model = as_json(f"{fit} {pasted(gpengine(fit, 3).stderr, ARE_HEADINGS)} {QUICKLY}")
    assert (model["n_rows"], model["features"][1]["levels"]) == (10, ["cisplatin", "taxol"])
