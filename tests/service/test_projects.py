"""One service for several teams, none of which can read, change or detect another's models."""

import re
from contextlib import ExitStack

import pytest

from gpengine.client import Client
from gpengine.model.questions import QUESTIONS
from gpengine_service.api.middleware.scopes import SCOPES
from gpengine_service.api.schemas import examples
from gpengine_service.caller import acting_as
from gpengine_service.settings import Settings
from gpengine_service.store import Database, ModelStore
from gpengine_service.store.backup import back_up, restore
from gpengine_service.store.keys import KeyScope, KeyStore
from tests.service.harness import PLAIN, Server, codes, errors_of
from tests.service.keyed import ADMIN_KEY, bearer, new_key, trail

ROWS, TARGET = examples.FIT["rows"], examples.FIT["target"]
FIT = {"rows": ROWS, "target": TARGET, **PLAIN}
AT = [{"lab": "A", "temp_c": 36}]


@pytest.fixture(scope="module")
def server(new_store, tmp_path_factory):
    folder, settings = tmp_path_factory.mktemp("teams"), new_store()
    with Server(folder, with_worker=True, api_key=ADMIN_KEY, workers=1, **settings) as running:
        running.headers.update(bearer(ADMIN_KEY))
        yield running
    assert "Traceback" not in running.log, running.log


@pytest.fixture(scope="module")
def keys(server):
    wanted = {"red": ("admin", "red"), "blue": ("admin", "blue"), "old": ("train", None)}
    wanted |= {"ann": ("train", "green"), "bo": ("train", "green")}
    with server.open_database() as database:
        made = {n: KeyStore(database).create(n, KeyScope(s), p) for n, (s, p) in wanted.items()}
    made["last"] = new_key(server.store, "last", "predict", "--project", "red")  # which waits
    return {name: bearer(key) for name, key in made.items()}


def requests_about(name, ref):
    """A request for every route that needs a key. A new route must be added here."""
    bodies = {own.path: own.example | {"model": ref} for own in QUESTIONS.values()}
    bodies |= {"/plot": {"model": ref}, "/evaluate": {"models": [ref], "rows": ROWS}}
    bodies |= {"/models/{ref}/observations": examples.OBSERVATIONS, "/designs": examples.DESIGN}
    bodies["/models/validate"] = FIT | {"name": name, "target": "temp_c"}
    bodies["/models/{name}/aliases/{alias}"] = {"version": 1}
    for route in SCOPES.keys() - {"POST /models", "POST /models/import"}:  # they are tested below
        if SCOPES[route]:
            method, path = route.split()
            body = bodies[path] if method in ("POST", "PUT") else None
            yield route, method, path.format(name=name, ref=ref, alias="production"), body


def test_no_route_tells_of_another_projects_models(server, keys):
    def replies(name, ref):
        found = {}
        for route, method, path, body in sorted(requests_about(name, ref)):
            reply = server.request(method, path, json=body, headers=keys["blue"])
            lines = (own for own in reply.text.splitlines() if "gpengine_request" not in own)
            found[route] = reply.status_code, "\n".join(lines).replace(ref, "").replace(name, "")
        return found

    forms = ["{name}", "{name}@1", "{name}@production", "{id}"]
    before = [replies("secret", form.format(name="secret", id="0" * 32)) for form in forms]
    made = server.post("/models", json=FIT | {"name": "secret"}, headers=keys["red"]).json()
    server.put("/models/secret/aliases/production", json={"version": 1}, headers=keys["red"])
    server.post("/models/secret/observations", json=examples.OBSERVATIONS, headers=keys["red"])
    for form in forms:  # which also fills the caches
        asked = {"model": form.format(**made), "rows": AT}
        server.post("/predict", json=asked, headers=keys["red"]).raise_for_status()
    assert [replies("secret", form.format(**made)) for form in forms] == before
    assert server.get("/models/secret@production", headers=keys["last"]).json()["id"] == made["id"]
    counted = server.get("/metrics", headers=keys["blue"]).text
    assert 'route="/predict",status="200"' not in counted
    assert 'route="/predict",status="200"' in server.get("/metrics").text


def test_names_versions_cursors_and_idempotency_keys_are_a_projects_own(server):
    def upload(project, shift, **headers):
        rows = [row | {TARGET: row[TARGET] + shift} for row in ROWS]
        body = FIT | {"name": "same", "rows": rows, "kind": "real"}
        return server.post("/models", json=body, headers={"X-Project": project} | headers).json()

    made = [upload(own, shift, **{"Idempotency-Key": "k"}) for own, shift in (("x", 0), ("y", 100))]
    saved = server.get("/models/same/artifact", headers={"X-Project": "x"}).content
    sent = {"files": {"file": saved}, "data": {"name": "same"}, "headers": {"X-Project": "z"}}
    made.append(server.post("/models/import", **sent).json())
    assert [own["version"] for own in made] == [1, 1, 1]
    assert upload("y", 100)["version"] == 2
    for project, mean in (("x", 1), ("y", 101), ("z", 1)):
        with Client(server.url, api_key=ADMIN_KEY, project=project) as client:
            assert client.predict("same", AT)[0]["mean"] == pytest.approx(mean, abs=0.5)
    own = {"X-Project": "y"}
    assert server.get("/models?limit=1", headers=own).json()["next"].endswith("cursor=2")
    assert [entry["id"] for entry in server.get("/audit", headers=own).json()["items"]] == [2, 1]
    entry = server.get("/audit", headers={"X-Project": "x"}).json()["items"][0]
    assert (entry["action"], entry["details"]) == ("download", {"what": "artifact"})
    assert "same" not in str(trail(server))


def test_only_an_admin_key_with_no_project_chooses_one(server, keys):
    for key in ("red", "old"):
        reply = server.get("/models", headers=keys[key] | {"X-Project": "blue"})
        assert codes(errors_of(reply, 403)) == ["wrong_project"]
    assert server.get("/models", headers=keys["red"] | {"X-Project": "red"}).is_success
    assert codes(errors_of(server.get("/models", headers={"X-Project": "a/b"}), 422)) == [
        "invalid_project"
    ]


def test_a_train_key_cancels_only_a_fit_that_it_started(server, keys):
    done = server.post("/models", json=FIT, headers=keys["ann"]).json()
    with server.fits_held():
        queued = server.post("/models?wait=0", json=FIT, headers=keys["ann"]).json()
        tries = [(done, "ann"), (queued, "bo"), (queued, "ann")]
        found = [server.delete(f"/models/{m['id']}", headers=keys[k]).status_code for m, k in tries]
    assert found == [403, 403, 204]


def test_one_projects_fits_do_not_hold_up_anothers(server):
    server.fit(ROWS, TARGET, **PLAIN)
    with server.fits_held():
        for project in [*["busy"] * 8, "calm"]:
            made = server.post("/models?wait=0", json=FIT, headers={"X-Project": project}).json()
    server.headers["X-Project"] = "busy"
    try:
        server.outcome(server.get("/models").json()["items"][0])
    finally:
        del server.headers["X-Project"]
    ended = re.findall(r"fit of model (\w+) ended", server.log)
    assert ended[::-1].index(made["id"]) >= 4


def test_a_backup_keeps_the_projects_apart(server, new_store, tmp_path):
    made = server.post("/models", json=FIT | {"name": "kept"}, headers={"X-Project": "safe"}).json()
    back_up(Settings(**server.store), file := tmp_path / "backup.db")
    with ExitStack() as held:
        restore(settings := Settings(**new_store()), held.enter_context(file.open("rb")))
        held.callback((database := Database(settings)).close)
        assert ModelStore(database).resolve("kept") is None
        with acting_as(None, "safe"):
            assert ModelStore(database).resolve("kept").id == made["id"]
