import pickle

import pandas as pd
import pytest

import gpengine
from gpengine.client import ServiceError, WaitTimeoutError
from gpengine.client.replies import model_info
from gpengine.client.waiting import until_ready
from gpengine.kernels import Matern52
from tests.client.assay import ASSAY, QUICK, as_csv


def test_a_fit_reports_progress_and_gives_the_ready_model(client):
    shares = []
    fields = QUICK | {"kernel": Matern52(), "exclude_rows": range(1, 3), "groups": ("lab",)}
    model = client.fit(pd.DataFrame(ASSAY), "signal", progress=shares.append, **fields)
    assert (model.status, model.version, model.n_rows) == ("ready", 1, 10)
    assert "matern52" in model.fit["kernel"]
    assert (shares, shares[-1]) == (sorted(shares), 1)
    assert ("column_ignored", "sample_id") in [(w.code, w.column) for w in model.warnings]
    assert model.to_dict()["seed"] == 0
    assert client.get_model(model.id) == model


def test_a_wait_that_runs_out_can_be_taken_up_again(client):
    with pytest.raises(WaitTimeoutError, match="patient@1 is still queued") as caught:
        client.fit(ASSAY, "signal", name="patient", timeout=0, **QUICK)
    error = pickle.loads(pickle.dumps(caught.value))
    assert isinstance(error, TimeoutError)
    assert client.wait(error.model).status == "ready"


def test_a_fit_that_ends_badly_raises(service, assay):
    def wait_for(**state):
        model = model_info(service.get(f"/models/{assay}").json() | state)
        until_ready(model, read=None, timeout=None, progress=None)

    with pytest.raises(gpengine.FitError, match="It diverged"):
        wait_for(status="failed", error={"code": "fit_failed", "message": "It diverged."})
    with pytest.raises(ServiceError, match="deleted during its fit"):
        wait_for(status="cancelled")


def test_validate_reports_what_fit_raises(client):
    table = as_csv(ASSAY).replace("A,34", "A,hot").encode()
    report = client.validate(table, "signal")
    with pytest.raises(gpengine.InputError) as caught:
        client.fit(table, "signal")
    assert not report["valid"]
    assert report["errors"] == [error.to_dict() for error in caught.value.errors]
    assert [(e["row"], e["column"]) for e in report["errors"]] == [(3, "temp")]


def test_a_name_goes_through_versions_and_aliases(client, tmp_path, monkeypatch):
    name = "prüfung"
    first = client.fit(ASSAY, "signal", name=name, id_column="sample_id", **QUICK)
    client.set_alias(name, "production", 1)
    results = [ASSAY[0] | {"signal": 2.3}, ASSAY[1] | {"sample_id": "013", "lab": "C"}]
    second = client.add_observations(name, results)
    assert (second.version, second.n_rows) == (2, 13)
    assert client.predict(f"{name}@production", ASSAY[0])[0]["model"] == f"{name}@1"

    client.download_data(second, tmp_path / "data.csv")
    table = pd.read_csv(tmp_path / "data.csv", dtype={"sample_id": str}, index_col="sample_id")
    assert table.loc["001", "signal"] == 2.3

    client.download_model(first, tmp_path / "first.zip")
    assert client.import_model(tmp_path / "first.zip", name=name).version == 3
    monkeypatch.setattr("gpengine.client.client.LARGEST_PAGE", 2)
    listed = [(model.version, model.aliases) for model in client.list_models(name)]
    assert listed == [(3, ()), (2, ()), (1, ("production",))]

    with pytest.raises(ServiceError) as caught:
        client.delete_model(first)
    assert caught.value.status == 409
    client.delete_alias(name, "production")
    client.delete_model(first)
    with pytest.raises(ServiceError) as caught:
        client.get_model(first)
    assert (caught.value.status, caught.value.code) == (404, "unknown_model")


def test_the_callers_key_makes_one_version_across_calls(client):
    def upload(rows):
        table = as_csv(rows).encode()
        return client.fit(table, "signal", name="keyed", idempotency_key="run-17", **QUICK)

    assert upload(ASSAY) == upload(ASSAY)
    with pytest.raises(gpengine.InputError, match="Idempotency-Key"):
        upload(ASSAY[1:])


def test_diagnostics_are_waited_for(client, assay):
    report = client.diagnostics(assay, "log")
    assert report.cross_validation["scale"] == "log"
    assert report.cross_validation["crps"] < report.baselines["average"]["crps"]


def test_a_file_that_is_no_model_is_a_format_error(client):
    with pytest.raises(gpengine.FormatError):
        client.import_model(b"not a zip")


@pytest.mark.parametrize("alias", ["..", "", "a/b"])
def test_a_name_never_leads_to_another_route(client, assay, alias):
    with pytest.raises(gpengine.InputError, match="can't name"):
        client.delete_alias(f"{assay}@1", alias)


def test_a_download_replaces_only_its_own_sort_of_file(client, assay, tmp_path):
    downloads = {
        tmp_path / "model": client.download_model,
        tmp_path / "data": client.download_data,
        tmp_path / "report": client.download_report,
    }
    for _ in range(2):
        for path, download in downloads.items():
            download(assay, path)
    written = {path: path.read_bytes() for path in downloads}
    for own, download in downloads.items():
        for other in downloads.keys() - {own}:
            with pytest.raises(gpengine.InputError, match="would be lost"):
                download(assay, other)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == written
