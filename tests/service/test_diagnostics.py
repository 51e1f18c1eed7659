import pytest

from gpengine_service.api.schemas.diagnostics_reply import DiagnosticsReply
from tests.service.harness import CURVE, Server, codes, errors_of, rows_of, until
from tests.simulated import assay


def diagnostics(server, model, **query):
    return server.get(f"/models/{model['id']}/diagnostics", params=query)


@pytest.mark.slow
def test_they_are_computed_once_on_first_request_and_survive_a_restart(tmp_path):
    with Server(tmp_path) as server:
        model = server.fit(rows_of(**assay(40)))
        first = diagnostics(server, model)
        assert (first.status_code, first.headers["Retry-After"]) == (202, "1")
    with Server(tmp_path) as server:
        until(lambda: diagnostics(server, model, scale="logit").status_code == 200)
        report = diagnostics(server, model).json()
    with Server(tmp_path) as server:
        assert diagnostics(server, model).json() == report
        on_logit = diagnostics(server, model, scale="logit").json()
        assert server.delete(f"/models/{model['id']}").status_code == 204
        assert codes(errors_of(diagnostics(server, model), 404)) == ["unknown_model"]
    candidates = DiagnosticsReply.model_validate(report).candidates
    assert sum(candidate.weight for candidate in candidates) == pytest.approx(1)
    assert candidates[0].kernel == model["fit"]["kernel"]
    assert on_logit["cross_validation"]["crps"] > 2 * report["cross_validation"]["crps"]


def test_a_scale_that_the_target_lacks_is_refused(server):
    model = server.fit(CURVE)
    assert diagnostics(server, model, wait=120).status_code == 200
    assert (
        "two bounds"
        in errors_of(diagnostics(server, model, scale="logit", wait=120), 422)[0]["message"]
    )
    assert codes(errors_of(diagnostics(server, model, scale="sqrt"), 422)) == ["invalid_field"]


@pytest.mark.slow
def test_a_worker_that_keeps_dying_fails_them_and_leaves_the_model(tmp_path):
    with Server(tmp_path, fit_attempts=1) as server:
        model = server.fit(rows_of(**assay(200)))
        (worker,) = server.workers()
        worker.suspend()
        assert diagnostics(server, model, wait=0.5).status_code == 202
        worker.kill()
        assert codes(errors_of(diagnostics(server, model, wait=120), 422)) == ["diagnostics_failed"]
        assert server.read(model)["status"] == "ready"
