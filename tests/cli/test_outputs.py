"""No command destroys a file that it wasn't asked to replace."""

import subprocess
import zipfile
from pathlib import Path

import pytest
from openpyxl import Workbook

import gpengine as library
from tests.cli.conftest import QUICKLY, as_json, gpengine
from tests.service.harness import GPENGINE, environment

FIT = f"-t signal {QUICKLY}"


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def refused(line):
    before = files()
    assert as_json(line, 3)["code"] == "file_exists"
    assert files() == before


@pytest.fixture
def february():
    Path("feb").mkdir()
    Path("feb/assay.csv").write_text(Path("assay.csv").read_text().replace("5.8", "5.5"))
    return "feb/assay.csv"


def test_a_fit_replaces_another_model_only_when_the_file_is_named(february):
    january = as_json(f"fit assay.csv {FIT}")
    refused(f"fit {february} {FIT}")
    refused(f"fit {february} {FIT} --name assay")
    refused(f"fit assay.csv {FIT} --ignore lab")
    assert as_json(f"fit assay.csv {FIT}")["data_sha256"] == january["data_sha256"]
    gpengine(f"fit {february} {FIT} -o assay.model.zip")
    assert as_json("models show assay.model.zip")["data_sha256"] != january["data_sha256"]


def test_a_name_taken_during_the_fit_is_left_alone(monkeypatch):
    fit = library.fit

    def overtaken(*arguments, **fields):
        Path("assay.model.zip").write_text("another's")
        return fit(*arguments, **fields)

    monkeypatch.setattr(library, "fit", overtaken)
    assert as_json(f"fit assay.csv {FIT}", 3)["code"] == "file_exists"
    assert Path("assay.model.zip").read_text() == "another's"
    assert len(files()) == 4


@pytest.mark.parametrize("command", ["download", "report"])
def test_a_default_name_is_written_again_only_with_the_same_content(remote, command):
    line = f"models {command} {remote}"
    path = Path(as_json(line)["file"])
    gpengine(line)
    content = path.read_bytes()
    path.write_bytes(content + b" ")
    refused(line)
    gpengine(f"{line} -o {path}")
    assert path.read_bytes() == content


@pytest.mark.parametrize(
    ("line", "own"),
    [
        (f"fit assay.csv {FIT}", "old.zip"),
        (f"fit assay.csv {FIT} --url {{url}}", "old.zip"),
        ("models add-observations {local} more.csv", "old.zip"),
        ("models download {remote}", "old.zip"),
        ("models report {remote}", "old.html"),
        ("models data {local} --format csv", "old.csv"),
        ("predict {remote} plate.csv --format tsv", "old.csv"),
        ("sample {local} plate.csv --format xlsx", "old.xlsx"),
        ("solve {local} --column temp --value 5 --by lab --format csv", "old.csv"),
    ],
)
def test_an_output_replaces_only_its_own_sort_of_file(service, local, remote, line, own):
    Path("more.csv").write_text("lab,temp,signal\nA,35,5.6\n")
    Path("old.zip").write_bytes(Path(local).read_bytes())
    Path("old.html").write_text("<!doctype html>\n<title>Model of y</title>")
    Path("old_page.html").write_text("<!doctype html>\n<title>Our lab</title>")
    Path("old_notes.txt").write_text("Thaw, then count.\nPlate at noon.\n")
    with zipfile.ZipFile("old_photos.zip", "w") as photos:
        photos.writestr("gel.png", "")
    book = Workbook()
    book.save("old.xlsx")
    book.create_sheet("Tuesday")
    book.save("old_week.xlsx")

    line = line.format(url=service.url, local=local, remote=remote)
    Path("old.csv").write_text("earlier")
    if own.endswith((".csv", ".xlsx")):
        Path(own).unlink()
        gpengine(f"{line} -o {own}")
    for other in set(Path().glob("old*")) - {Path(own)}:
        refused(f"{line} -o {other}")
    before = Path(own).stat().st_ino
    gpengine(f"{line} -o {own}")
    assert Path(own).stat().st_ino != before


@pytest.mark.parametrize("name", ["forecasts", "forecasts.txt", "forecasts.xlsx"])
def test_a_command_can_be_run_again(local, name):
    Path(name).touch()
    for rows in (
        "--at lab=A --at temp=33",
        "plate.csv --quantiles 0.00001,0.9 --threshold 5 --on-error report",
        "plate.csv",
    ):
        assert as_json(f"predict {local} {rows} -o {name}")["file"] == name


@pytest.mark.parametrize(
    ("line", "first", "second"),
    [
        ("sample {} plate.csv", "-n 300", "-n 2"),
        ("predict {} assay.csv --prefix ''", "--check", "--threshold 5"),
        ("suggest {} --prefix next.", "--candidates assay.csv", "--candidates assay.csv -n 2"),
    ],
)
def test_an_earlier_output_is_replaced_though_its_figures_differ(local, line, first, second):
    gpengine(f"{line.format(local)} {first} -o out.csv")
    before = Path("out.csv").read_bytes()
    gpengine(f"{line.format(local)} {second} -o out.csv")
    assert Path("out.csv").read_bytes() != before


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx"])
def test_no_output_replaces_the_training_table(model, suffix):
    results = f"results.{suffix}"
    gpengine(f"models data {model} -o {results}")
    for line in (
        f"predict {model} plate.csv",
        f"predict {model} assay.csv",
        f"sample {model} plate.csv",
        f"suggest {model}",
        f"solve {model} --column temp --value 5 --by lab",
    ):
        refused(f"{line} -o {results}")
    refused(f"models data {model} -o plate.csv")


@pytest.mark.parametrize("heading", [",signal", ",pred_note", ","])
def test_an_output_that_the_user_added_a_column_to_is_kept(local, heading):
    header, *rows = gpengine(f"predict {local} plate.csv --format csv").stdout.splitlines()
    Path("out.csv").write_text("\n".join([header + heading, *(f"{row},5.1" for row in rows)]))
    refused(f"predict {local} plate.csv -o out.csv")


def test_an_output_of_another_question_or_table_is_kept(local):
    gpengine(f"predict {local} plate.csv -o out.csv")
    refused(f"predict {local} --at lab=A --at temp=33 -o out.csv")
    refused(f"predict {local} plate.csv --prefix other_ -o out.csv")
    gpengine(f"suggest {local} --fixed lab=A -o next.csv")
    refused(f"predict {local} plate.csv -o next.csv")


@pytest.mark.parametrize("name", ["new.csv", "new.TSV", "new.xlsx"])
def test_only_a_table_gets_a_tables_name(service, local, remote, name):
    before, models = files(), service.get("/models").json()
    for line in (
        f"fit assay.csv {FIT}",
        f"fit assay.csv {FIT} --url {service.url}",
        f"models add-observations {local} assay.csv",
        f"models download {remote}",
        f"models report {local}",
    ):
        error = as_json(f"{line} -o {name}", 3)
        assert (error["code"], name in error["errors"][0]["message"]) == ("invalid_field", True)
    assert (files(), service.get("/models").json()) == (before, models)


def test_the_file_on_standard_input_is_an_input_too(local):
    before = files()
    with Path("plate.csv").open() as plate:
        command = [*GPENGINE, "sample", local, "-", "-o", "plate.csv"]
        done = subprocess.run(command, stdin=plate, capture_output=True, env=environment())
    assert (done.returncode, b"is the input too" in done.stderr) == (3, True)
    assert files() == before
