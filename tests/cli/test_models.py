from pathlib import Path

from tests.cli.conftest import QUICKLY, as_json, gpengine

NEW_ROWS = "sample_id,lab,temp,signal\n001,A,30,2.3\n013,C,34,5.5\n"
FIT = f"fit assay.csv -t signal --id-column sample_id {QUICKLY}"


def test_a_fit_is_the_same_here_and_on_a_service(service):
    line = (
        f"{FIT} --groups lab --exclude-rows 2,3 --units temp=degC --input-transforms temp=identity"
    )
    here, there = as_json(line), as_json(f"{line} --url {service.url} -o copy.zip")
    assert (here["file"], here["n_rows"]) == ("assay.model.zip", 10)
    for field in ("n_rows", "data_sha256", "target", "features", "warnings"):
        assert here[field] == there[field]
    shown = [gpengine(f"models show {file}").stdout for file in ("assay.model.zip", "copy.zip")]
    assert shown[0].splitlines()[1:] == shown[1].splitlines()[1:]
    assert "30 to 40" in shown[0]


def test_a_dry_run_reports_and_stores_nothing(service):
    Path("bad.csv").write_text(Path("assay.csv").read_text().replace("A,34", "A,hot"))
    for where in ("", f"--url {service.url}"):
        assert "A, B" in gpengine(f"{FIT} --name dry --dry-run {where}").stdout
        result = gpengine(f"fit bad.csv -t signal --dry-run {where}", code=3)
        assert "Error at row 3, line 4, column temp" in result.stderr
        assert as_json(f"models list {where and 'dry'} {where}") == {"items": []}


def test_saved_models_are_extended_and_listed():
    gpengine(f"{FIT} --name first")
    gpengine("models add-observations first.model.zip - -o second.zip", input=NEW_ROWS)
    Path("photos.zip").write_text("not a model")
    listed = [(model["file"], model["n_rows"]) for model in as_json("models list")["items"]]
    assert listed == [("first.model.zip", 12), ("second.zip", 13)]


def test_a_name_is_promoted_rolled_back_and_deleted(service, monkeypatch):
    monkeypatch.setenv("GPENGINE_URL", service.url)
    gpengine(f"{FIT} --name cycle -o first.zip")
    for _ in range(2):
        added = as_json("models add-observations cycle - --idempotency-key k1", input=NEW_ROWS)
        assert (added["version"], added["n_rows"]) == (2, 13)
    assert gpengine("models promote cycle").stdout == "cycle@production is now version 2.\n"
    assert "013" in gpengine("models data cycle@production").stdout
    gpengine("models promote cycle@1")
    assert as_json("predict cycle@production plate.csv")["model"]["version"] == 1
    gpengine("models delete cycle@1", code=5)
    gpengine("models unalias cycle production")
    gpengine("models delete cycle@1")
    gpengine("models import first.zip --name cycle")
    gpengine("models promote cycle@3 staging")
    rows = [line.split()[:2] for line in gpengine("models list cycle").stdout.splitlines()[2:]]
    assert rows == [["cycle@3", "staging"], ["cycle@2", "ready"]]


def test_the_report_holds_the_hash_and_the_summary(model):
    assert as_json(f"models report {model} -o kept.html") == {"file": "kept.html"}
    report = Path("kept.html").read_text("utf-8")
    assert as_json(f"models show {model}")["data_sha256"] in report
    assert as_json(f"models diagnostics {model}")["summary"] in report
