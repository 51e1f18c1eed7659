"""The commands for a model in use, on files and through a service."""

from pathlib import Path

import pytest

from tests.cli.conftest import as_json, gpengine
from tests.client.assay import as_csv
from tests.simulated_year import week, weeks


@pytest.mark.parametrize("is_remote", [False, True])
def test_a_model_is_watched_compared_and_corrected(service, is_remote):
    for file, rows in {"a": weeks(range(6)), "b": week(6, -1, 6), "c": week(7, -1)}.items():
        Path(f"{file}.csv").write_text(as_csv(rows))
    url = f"--url {service.url}" * is_remote
    one, two, three = (f"watched@{k}" if is_remote else f"{k}.zip" for k in (1, 2, 3))
    into = ["--name watched", "", ""] if is_remote else [f"-o {k}.zip" for k in (1, 2, 3)]
    gpengine(f"fit a.csv -t y --id-column sample --time week --kernel matern52 {into[0]} {url}")
    gpengine(f"models add-observations {one} b.csv {into[1]} {url}")
    assert "lab B" in gpengine(f"models performance {two} {url}").stderr
    scores = as_json(f"evaluate c.csv {one} {two} --by lab {url}")["scores"]
    assert scores[1]["groups"][1]["crps"] < 0.5 * scores[0]["groups"][1]["crps"]
    assert "lab=B" in gpengine(f"evaluate c.csv {one} {two} --by lab --format csv {url}").stdout
    gpengine(f"models add-observations {two} --retract B-6-0 --reason Cracked {into[2]} {url}")
    assert as_json(f"models show {three} {url}")["n_retracted"] == 1
    assert "leans most" in gpengine(f"explain {three} --row lab=B --row x=2 {url}").stdout
