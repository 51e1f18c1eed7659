import asyncio

import pytest
from prometheus_client.parser import text_string_to_metric_families

from gpengine_service.operations.metrics import RequestMetrics
from gpengine_service.store.metrics import MetricStore
from tests.service.harness import CURVE, PLAIN, Server, until


def parsed(text):
    families = text_string_to_metric_families(text)
    samples = [sample for family in families for sample in family.samples]
    return {(s.name, *(s.labels[key] for key in sorted(s.labels))): s.value for s in samples}


def scrape(server):
    reply = server.get("/metrics")
    assert reply.headers["Content-Type"].startswith("text/plain; version=0.0.4")
    return parsed(reply.text)


@pytest.mark.slow
def test_any_process_gives_the_figures_of_all(store_settings, tmp_path):
    forecasts = ("gpengine_requests_total", "POST", "/predict", "200")
    (other := tmp_path / "other").mkdir()
    with Server(tmp_path, with_worker=True, **store_settings) as server:
        server.fit(CURVE, name="curve", **PLAIN)
        with Server(other, **store_settings) as twin:
            for each in (server, twin, twin):
                each.predict("curve", [{"x": 2}])
            for each in (server, twin):
                until(lambda each=each: scrape(each).get(forecasts) == 3)
            twin.predict("curve", [{"x": 2}])
        assert scrape(server)[forecasts] == 4  # the twin shared its last one as it stopped

        for k in range(5):
            server.get(f"/models/absent-{k}")
            server.request(["PATCH", "PUT"][k % 2], f"/nowhere-{k}")
        server.delete("/models/curve@1")
        with server.fits_held():
            server.upload(CURVE, wait=0, **PLAIN)
            figures = scrape(server)
    assert figures["gpengine_requests_total", "GET", "/models/{ref}", "404"] == 5
    assert figures["gpengine_requests_total", "other", "other", "404"] == 5
    assert not any(word in str(figures) for word in ("absent", "nowhere", "curve"))
    assert figures["gpengine_request_duration_seconds_count", "POST", "/predict"] == 4
    assert figures["gpengine_fits_total", "ready"] == 1
    assert figures["gpengine_fit_duration_seconds_bucket", "+Inf"] == 1
    assert figures["gpengine_models", "ready"] == 0
    assert figures["gpengine_models", "queued"] == 1
    assert figures[("gpengine_oldest_queued_seconds",)] > 0


def test_counts_made_in_an_outage_arrive_after_it(database):
    def rename(old, new):
        with database.transaction() as connection:
            connection.exec_driver_sql(f"ALTER TABLE {old} RENAME TO {new}")

    async def through_an_outage():
        meter = RequestMetrics(MetricStore(database), list)
        rename("timings", "hidden")
        async with meter.flushing():
            for seconds in (0.25, 0.5, 100):
                meter.count("POST /predict", 503, seconds)
        rename("hidden", "timings")
        await meter.report()
        return parsed((await meter.report()).decode())

    figures, name = asyncio.run(through_an_outage()), "gpengine_request_duration_seconds"
    bounds = ("0.1", "0.25", "1.0", "60.0", "+Inf")
    assert [figures[f"{name}_bucket", le, "POST", "/predict"] for le in bounds] == [0, 1, 2, 2, 3]
    assert figures[f"{name}_sum", "POST", "/predict"] == 100.75
