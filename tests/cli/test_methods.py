"""Sparse inference, cross-validation and MCMC, through the command, the client and a service."""

import pytest

from tests.cli.conftest import QUICKLY, as_json, gpengine


@pytest.mark.parametrize(
    ("field", "method", "words"),
    [
        ("inference", "sparse", "inducing points"),
        ("fit_method", "cv", "leave-one-out"),
        ("fit_method", "mcmc", "R-hat"),
    ],
)
def test_a_service_fits_each_way_and_its_download_agrees(service, field, method, words):
    url, option = f"--url {service.url}", f"--{field.replace('_', '-')} {method}"
    fitted = as_json(f"fit assay.csv -t signal {QUICKLY} {option} {url} -o copy.zip")
    assert fitted["fit"][field] == method
    assert ("mcmc" in fitted["fit"]) == (method == "mcmc")
    assert words in gpengine(f"models show {fitted['id']} {url}").stdout
    for line, part in [
        ("predict {} plate.csv", "predictions"),
        ("sample {} plate.csv --seed 1", "samples"),
    ]:
        there, here = (as_json(line.format(m))[part] for m in (f"{fitted['id']} {url}", "copy.zip"))
        figures = ("mean", "lower", "upper") if part == "predictions" else (0, 1)
        assert [there[0][k] for k in figures] == pytest.approx([here[0][k] for k in figures])
