"""What clients see when the stored state is not as the service left it."""

import pytest

from gpengine_service.store import ModelStore
from tests.service.harness import CURVE, Server, codes, errors_of


@pytest.mark.slow
def test_a_bad_plan_fails_alone_and_a_broken_store_is_a_503(database, store_settings, tmp_path):
    target = {"column": "y", "kind": "real"}
    table = {"n_rows": 2, "data_sha256": "", "target": target, "features": [], "warnings": []}
    damaged = ModelStore(database).add("damaged", table, plan=b"not a plan")
    with Server(tmp_path, with_worker=True, **store_settings) as server:
        assert server.outcome({"id": damaged.id})["error"]["code"] == "fit_failed"
        assert codes(errors_of(server.ask("damaged", CURVE), 409)) == ["model_not_ready"]
        server.fit(CURVE, name="sound")

        with database.transaction() as connection:
            connection.exec_driver_sql("ALTER TABLE models RENAME TO elsewhere")
        for reply in (server.get("/ready"), server.ask("sound", CURVE), server.upload(CURVE)):
            assert codes(errors_of(reply, 503)) == ["store_unavailable"]
            assert reply.headers["retry-after"]
        assert server.get("/health").is_success

        with database.transaction() as connection:
            connection.exec_driver_sql("ALTER TABLE elsewhere RENAME TO models")
        assert server.ask("sound", CURVE).is_success
