from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.service.harness import CURVE, PLAIN, codes, errors_of


def versions(server, name, count):
    return [server.fit(CURVE, name=name, **PLAIN) for _ in range(count)]


def answering(server, ref):
    return server.ask(ref, [{"x": 1}]).json()["model"]["version"]


def test_a_move_is_seen_at_once_by_another_process(server, twin):
    versions(server, "promoted", 2)
    for version in (1, 2, 1):
        assert server.point("promoted", "production", version).json()["aliases"] == ["production"]
        assert answering(twin, "promoted@production") == version
    listed = twin.get("/models", params={"name": "promoted"}).json()["items"]
    assert [model["aliases"] for model in listed] == [[], ["production"]]
    assert answering(twin, "promoted") == 2
    assert server.delete("/models/promoted/aliases/production").status_code == 204
    assert codes(errors_of(twin.ask("promoted@production", CURVE), 404)) == ["unknown_model"]
    gone = server.delete("/models/promoted/aliases/production")
    assert codes(errors_of(gone, 404)) == ["unknown_alias"]


def test_a_wrong_alias_or_version_is_told_what_exists(server):
    def messages(ref):
        replies = server.get(f"/models/{ref}"), server.ask(ref, CURVE)
        (message,) = {errors_of(reply, 404)[0]["message"] for reply in replies}
        return message

    versions(server, "mistyped", 2)
    assert "mistyped has no aliases" in messages("mistyped@nope")
    server.point("mistyped", "staging", 2).raise_for_status()
    server.point("mistyped", "production", 1).raise_for_status()
    assert messages("mistyped@nope").endswith("no alias 'nope'. Its aliases: production, staging.")
    assert "The newest version is 2" in messages("mistyped@7")
    assert messages("never-made@nope").startswith("There is no model")


def test_an_alias_never_points_nowhere_during_moves(server, twin):
    versions(server, "flipping", 2)
    server.point("flipping", "live", 1)
    with ThreadPoolExecutor(2) as pool:
        moves = pool.map(lambda k: server.point("flipping", "live", 1 + k % 2), range(20))
        assert {answering(twin, "flipping@live") for _ in range(40)} <= {1, 2}
        assert {reply.status_code for reply in moves} == {200}


def test_an_alias_serves_wherever_a_reference_does(server):
    first, _ = versions(server, "pinned", 2)
    server.point("pinned", "prüfung", 1)
    assert server.get("/models/pinned@prüfung").json()["id"] == first["id"]
    assert server.sample("pinned@prüfung", [{"x": 1}])["model"]["id"] == first["id"]
    for part in ("schema", "artifact", "data", "diagnostics"):
        assert server.get(f"/models/pinned@prüfung/{part}").is_success


def test_an_alias_protects_its_version(server):
    first, _ = versions(server, "protected", 2)
    server.point("protected", "production", 1)
    (error,) = errors_of(server.delete("/models/protected@1"), 409)
    assert (error["code"], "production" in error["message"]) == ("model_has_alias", True)
    by_alias = server.delete("/models/protected@production")
    assert codes(errors_of(by_alias, 422)) == ["version_required"]
    assert answering(server, first) == 1
    server.point("protected", "production", 2)
    assert server.delete("/models/protected@1").status_code == 204


def test_of_a_promotion_and_a_deletion_at_once_only_one_succeeds(server, twin):
    with ThreadPoolExecutor(2) as pool:
        for model in versions(server, "contested", 5):
            pointed = pool.submit(server.point, "contested", "live", model["version"])
            deleted = pool.submit(twin.delete, f"/models/{model['id']}")
            statuses = pointed.result().status_code, deleted.result().status_code
            assert statuses in ((200, 409), (404, 204))


def test_only_a_ready_version_takes_an_alias(server):
    versions(server, "early", 1)
    with server.fits_held():
        queued = server.upload(CURVE, name="early", wait=0, **PLAIN).json()
        assert codes(errors_of(server.point("early", "live", 2), 409)) == ["model_not_ready"]
    assert codes(errors_of(server.point("early", "live", 3), 404)) == ["unknown_model"]
    server.outcome(queued)


@pytest.mark.parametrize("alias", ["3", "1st", "_a", "a@b", "a%00", "a b", "a" * 101, "²"])
def test_an_alias_starts_with_a_letter_and_is_plain(server, viability, alias):
    assert codes(errors_of(server.point("viability", alias, 1), 422)) == ["invalid_alias"]
