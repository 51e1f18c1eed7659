"""The transform script, run on the files that LabKey's documentation describes."""
# ruff: noqa: F811 (fixtures are imported, then named as arguments)

import csv
import re
import subprocess
import sys

import pytest

from tests.client.conftest import assay, proxy, service  # noqa: F401
from tests.client.proxy import HANG_UP, Page
from tests.service.harness import PROJECT, environment

SCRIPT = (PROJECT / "examples" / "labkey" / "add_forecasts.py").read_text("utf-8")
RESULTS = 'SampleID\tLab\tTemp\tNote\n007\tA\t36\t-ctrl µ\n008\tB\t45\t"two\tcells"\n'
TYPO = RESULTS.replace("\tB\t", "\t<b>\t")


@pytest.fixture
def run(proxy, service, assay, tmp_path):
    """Run the script as LabKey does, and give the transformed rows and the errors file."""
    service.put(f"/models/{assay}/aliases/production", json={"version": 1}).raise_for_status()

    def run(results, severity="WARN", encoding="utf-8", variables=(), is_edit=False, **settings):
        work = tmp_path / f"work {len(list(tmp_path.iterdir()))}"
        work.mkdir()
        if results is not None:
            (work / "runData.tsv").write_text(results, encoding)
        properties = [
            ["assayId", "Run 1", "java.lang.String"],
            ["runComments", "", "java.lang.String"],
            ["lab", "B", "java.lang.String"],
            ["runDataUploadedFile", tmp_path / "upload.xlsx"],
            ["runDataFile", work / "runData.tsv", "AssayRunTSVData", work / "output.tsv"],
            ["errorsFile", work / "validationErrors.tsv"],
            ["transformedRunPropertiesFile", work / "transformedRunProperties.tsv"],
            ["severityLevel", severity],
        ]

        lines = ("\t".join(map(str, row)) + "\n" for row in properties[3 * is_edit :])
        (work / "runProperties.tsv").write_text("".join(lines), "utf-8")

        script = SCRIPT.replace("${runInfo}", (work / "runProperties.tsv").as_posix())
        assert "${" not in script  # LabKey refuses a token that it doesn't know
        edits = {"URL": proxy.url, "MODEL": "assay@production", "PAUSES": (0, 0)} | settings
        for name, value in edits.items():
            script, count = re.subn(rf"(?m)^{name} = .*", f"{name} = {value!r}", script)
            assert count == 1
        (work / "script.py").write_text(script, "utf-8")
        # -I and -S leave only the standard library.
        command = [sys.executable, "-I", "-S", "-W", "error", "script.py"]
        env = environment(api_key="secret") | dict(variables)
        subprocess.run(command, cwd=work, env=env, check=True)

        run.folder = work
        header, *rows = read(work / "output.tsv", encoding) or [[]]
        table = [dict(zip(header, row, strict=True)) for row in rows]
        return table, read(work / "validationErrors.tsv")

    return run


def read(path, encoding="utf-8"):
    if not path.exists():
        return []
    with path.open(encoding=encoding, newline="") as file:
        return list(csv.reader(file, delimiter="\t"))


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_results_come_back_unchanged_with_forecasts(run, service, encoding):
    (first, second), messages = run(RESULTS, encoding=encoding)
    (expected,) = service.predict("assay@1", [{"lab": "A", "temp": 36}])
    assert float(first["pred_mean"]) == pytest.approx(expected["mean"])
    assert (first["SampleID"], first["Note"], second["Note"]) == ("007", "-ctrl µ", "two\tcells")
    assert first["pred_model"] == "assay@1"
    assert [(kind, field, text[:20]) for kind, field, text in messages] == [
        ("warn", "", "Row 2: extrapolation")
    ]
    assert not (run.folder / "errors.html").exists()


def test_a_bad_row_stops_the_import(run):
    table, ((kind, field, message),) = run(TYPO)
    assert (table, kind, field) == ([], "error", "")
    assert message.startswith("Row 2: unknown_label: Unknown lab '<b>'")


def test_a_bad_row_can_be_imported_once_the_operator_agrees(run):
    settings = {"REJECT_BAD_ROWS": False, "PAUSE_ON_WARNINGS": True}
    run(TYPO, **settings)
    assert read(run.folder / "transformedRunProperties.tsv") == [["maximumSeverity", "WARN"]]
    assert "Unknown lab &#x27;&lt;b&gt;" in (run.folder / "errors.html").read_text("utf-8")
    (good, bad), messages = run(TYPO, severity="ERROR", **settings)
    assert not (run.folder / "errors.html").exists()
    assert (good["pred_errors"], bad["pred_mean"], messages[0][0]) == ("", "", "warn")


def test_run_fields_units_and_the_designs_own_forecast_columns(run, service):
    fields = {"units": {"temp": "degF"}, "quantiles": [0.1, 0.9], "include_noise": False}
    (row,), _ = run("temp\tpred_mean\n96.8\t0\n\t\n", RUN_FIELDS=["lab"], FIELDS=fields)
    (expected,) = service.predict("assay@1", [{"lab": "B", "temp": 96.8}], **fields)
    assert [float(row[name]) for name in ("pred_mean", "pred_q0.9")] == pytest.approx(
        [expected["mean"], expected["quantiles"][1]]
    )
    assert "lab" not in row


def test_a_passing_fault_is_retried_with_the_key(run, proxy):
    proxy.faults = [HANG_UP, Page(503)]
    assert len(run(RESULTS)[0]) == 2
    assert [headers["Authorization"] for _, headers in proxy.requests] == ["Bearer secret"] * 3


@pytest.mark.parametrize("host", ["127.0.0.1", "LOCALHOST"])
def test_a_service_on_this_machine_is_reached_past_the_proxy(run, service, proxy, host):
    proxy.faults = [Page(500)]
    variables = {"http_proxy": proxy.url, "no_proxy": ""}
    table, _ = run(RESULTS, variables=variables, URL=f"http://{host}:{service.base_url.port}")
    assert (len(table), proxy.requests) == (2, [])


@pytest.mark.parametrize(
    ("faults", "settings", "message"),
    [
        ([HANG_UP] * 3, {}, "No reply from gpengine"),
        ([Page(200)], {}, "not a table"),
        ([Page(500)], {}, "status 500"),
        ([], {"MODEL": "assay@absent"}, "assay has no alias 'absent'"),
        ([], {"RUN_FIELDS": ["plate"]}, "no field plate"),
    ],
)
def test_any_other_failure_reaches_the_operator(run, proxy, faults, settings, message):
    proxy.faults = list(faults)
    table, ((kind, _, text),) = run(RESULTS, **settings)
    assert (table, kind) == ([], "error")
    assert message in text


def test_a_list_of_wells_does_not_bring_decimal_commas(run, service):
    (row,), _ = run("Lab\tTemp\tWells\nA\t36\t1,2\n")
    (expected,) = service.predict("assay@1", [{"lab": "A", "temp": 36}])
    assert (row["Wells"], float(row["pred_mean"])) == ("1,2", pytest.approx(expected["mean"]))


def test_odd_cells_survive_and_are_quoted_for_labkeys_loader(run):
    notes = ['"cloudy', "#12", "C:\\temp", '5"']
    table, _ = run("Note\tLab\tTemp\n" + "".join(f"{note}\tA\t36\n" for note in notes))
    assert [row["Note"] for row in table] == notes
    assert all(line[0] == '"' for line in (run.folder / "output.tsv").read_text().splitlines()[1:])
    table, _ = run('Lab\tTemp\tNote\nA\t36\t"cloudy\nA\t36\nA\t36\ttube 5"\n')
    assert [row["Note"] for row in table] == ['"cloudy', "", 'tube 5"']
    assert "more cells" in run("Lab\tTemp\nA\t36\tmore\n")[1][0][2]


def test_a_run_with_no_data_file_passes(run):
    assert run(None) == ([], [])


def test_a_labs_own_pred_column_stays(run):
    (row,), _ = run("Lab\tTemp\tpred_by_eye\tPred_Mean\nA\t36\thigh\t0\n")
    assert (row["pred_by_eye"], "Pred_Mean" in row) == ("high", False)
    assert float(row["pred_mean"]) > 1


def test_an_edit_is_let_through_without_its_stale_forecast(run):
    edited = "Temp\tpred_percentile\tpred_q1_note\n36\t5\thigh\n"
    (row,), ((kind, _, _),) = run(edited, is_edit=True, RUN_FIELDS=["lab"])
    assert (list(row.values()), kind) == (["36", "", "high"], "warn")
    (row,), _ = run("Lab\tTemp\nA\t36\n", is_edit=True, RUN_FIELDS=["lab"])
    assert float(row["pred_mean"]) > 1
