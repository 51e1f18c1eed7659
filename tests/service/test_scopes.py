"""What each key may do."""

import re
import socket
from contextlib import closing
from functools import partial

import pytest
from fastapi.routing import iter_route_contexts

from gpengine.client import Client, ServiceError
from gpengine.errors import Notice
from gpengine_service.api.middleware.route_map import RouteMap
from gpengine_service.api.middleware.scopes import SCOPES
from gpengine_service.app import create_app
from gpengine_service.settings import Settings
from gpengine_service.store import Database, FitStore, ModelStore, Ref
from gpengine_service.store.keys import KeyScope, KeyStore
from tests.service.harness import CURVE, PATIENCE_SECONDS, PLAIN, PROJECT, Server, codes, errors_of
from tests.service.keyed import ADMIN_KEY, bearer

LADDER = ["predict", "train", "admin"]


@pytest.fixture(scope="module")
def keyed(new_store, tmp_path_factory):
    store = new_store()
    with closing(Database(Settings(**store))) as database:
        database.migrate()
        keys = {scope: KeyStore(database).create(scope, KeyScope(scope)) for scope in LADDER}
    folder = tmp_path_factory.mktemp("keyed")
    with Server(folder, with_worker=True, api_key=ADMIN_KEY, **store) as server:
        server.keys = keys
        yield server
    assert "Traceback" not in server.log, server.log


@pytest.fixture
def app(tmp_path):
    made = create_app(Settings(data_dir=tmp_path))
    with closing(made.state.backend.database):
        yield made


def documented_scopes():
    manual = (PROJECT / "docs" / "reference" / "api.md").read_text(encoding="utf-8")
    return dict(re.findall(r"(?s)### ([A-Z]+ /\S*)(?:(?!###).)*?needs the scope `(\w+)`", manual))


def test_each_route_needs_the_scope_that_the_manual_gives(keyed):
    document, documented = keyed.get("/openapi.json").json(), documented_scopes()
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            if path in ("/health", "/ready"):
                assert "security" not in operation
                continue
            needed = documented.pop(f"{method.upper()} {path}")
            assert operation["security"] == [{"bearer": [needed]}, {"header": [needed]}]
            url = re.sub(r"\{\w+\}", "absent", path)
            assert codes(errors_of(keyed.request(method, url), 401)) == ["key_required"]
            for scope, key in keyed.keys.items():
                reply = keyed.request(method, url, headers=bearer(key))
                assert str(reply.status_code) in operation["responses"]
                if LADDER.index(scope) < LADDER.index(needed):
                    assert codes(errors_of(reply, 403)) == ["scope_required"]
                else:
                    assert reply.status_code not in (401, 403), (method, path)
    assert documented == {}
    assert set(document["components"]["securitySchemes"]) == {"bearer", "header"}


def test_every_route_has_been_given_a_scope(app):
    routes = list(iter_route_contexts(app.routes))
    named = {f"{m} {r.path}" for r in routes for m in r.methods or ["GET"] if m != "HEAD"}
    assert named == set(SCOPES)


def test_a_route_added_without_a_scope_is_for_admins_only(app):
    app.get("/later/{thing}")(lambda thing: thing)
    app.post("/health")(lambda: None)
    routes = RouteMap(app.routes)
    assert routes.find("GET", "/later/x").scope is KeyScope.ADMIN
    assert routes.find("POST", "/health").scope is KeyScope.ADMIN
    assert routes.find("GET", "/health").scope is None


def test_probes_and_static_pages_need_no_key(keyed):
    for page in ("/", "/docs"):
        links = re.findall(r'(?:src|href)="([^#].*?)"', keyed.get(page).text)
        assert links
        for path in (page, *links):
            assert keyed.get(path).status_code == 200, path
    for path in ("/health", "/ready", "/openapi.json", "/plotly/plotly.min.js"):
        assert keyed.get(path).status_code == 200
    assert keyed.get("/plotly/templates/ggplot2.json").status_code == 404
    for path in ("/health", "/ready"):
        assert keyed.head(path).status_code == 200


@pytest.mark.parametrize(
    "path", ["/nowhere", "/models/", "/audit%0A", "/health/%2E%2E/audit", "//models", "/docs/x"]
)
def test_no_other_spelling_gets_past(keyed, path):
    assert codes(errors_of(keyed.get(keyed.url + path), 401)) == ["key_required"]


def test_the_ways_to_send_a_key(keyed):
    key = keyed.keys["predict"]
    for headers in (
        {"X-API-Key": key},
        {"Authorization": f"bearer  {key}"},
        {"X-API-Key": key, "Authorization": "Basic dXNlcjpwYXNz"},
        bearer(key) | {"Host": "gp.example.org", "Origin": "https://lims.example.org"},
    ):
        assert keyed.get("/models", headers=headers).status_code == 200
    for headers, code in [
        ({"Authorization": key}, "key_required"),
        ({"Authorization": "Bearer"}, "key_required"),
        (bearer(key[:-1]), "invalid_key"),
        ({"X-API-Key": b"\xff\xfe"}, "invalid_key"),
    ]:
        reply = keyed.get("/models", headers=headers)
        assert codes(errors_of(reply, 401)) == [code]
        assert reply.headers["WWW-Authenticate"].startswith("Bearer")
        assert key[:-1] not in reply.text


@pytest.mark.parametrize(("scope", "status"), [(None, b"401"), ("predict", b"403")])
def test_a_refusal_comes_before_the_body(keyed, scope, status):
    key = f"X-API-Key: {keyed.keys[scope]}\r\n" if scope else ""
    head = f"POST /models HTTP/1.1\r\nHost: localhost\r\n{key}Content-Length: 1000000\r\n"
    with socket.create_connection(("127.0.0.1", keyed.base_url.port), PATIENCE_SECONDS) as line:
        line.sendall(f"{head}Content-Type: text/csv\r\nExpect: 100-continue\r\n\r\n".encode())
        assert line.recv(100).split()[1] == status


def test_each_key_has_its_own_idempotency_keys(keyed):
    def upload(key):
        headers = bearer(key) | {"Idempotency-Key": "shared"}
        body = {"rows": CURVE, "target": "y", "name": "retried"} | PLAIN
        return keyed.post("/models", json=body, headers=headers).json()["version"]

    order = [keyed.keys["train"], ADMIN_KEY] * 2
    assert [upload(key) for key in order] == [1, 2, 1, 2]
    entries = keyed.get("/audit?name=retried", headers=bearer(ADMIN_KEY)).json()["items"]
    assert [entry["actor"] for entry in entries] == ["env:GPENGINE_API_KEY", "key:train"]


def test_a_predict_key_reads_no_id_and_no_cell_on_any_route(keyed):
    secret = "Zq"
    rows = [
        row | {"sample": f"{secret}-{k}", "notes": f"{secret} was seen on day {k}"}
        for k, row in enumerate(CURVE)
    ]
    trainer, reader = bearer(keyed.keys["train"]), bearer(keyed.keys["predict"])
    fields = {"target": "y", "name": "private", "id_column": "sample", "ignore": ["notes"]}
    body = fields | PLAIN | {"rows": rows, "read_as": {"notes": {secret: None}}}
    keyed.post("/models?wait=120", json=body, headers=trainer).raise_for_status()
    alike = {"rows": [{"sample": f"{secret.lower()}-1", "x": 7, "y": 3.0}]}
    adding = partial(keyed.post, "/models/private/observations?wait=120", headers=trainer)
    (asking,) = errors_of(adding(json=alike), 422)
    adding(json=alike | asking["choices"][0]["fields"]).raise_for_status()
    with keyed.open_database() as database:
        store = ModelStore(database)
        quoting = store.find(Ref(name="private")).description | {"added_later": secret}
        for part in (quoting["target"], *quoting["features"], *quoting["warnings"]):
            part |= {"reason": secret, "id": secret, "choices": [{"label": secret, "fields": {}}]}
        with keyed.fits_held():
            failed = store.add("private", quoting, plan=b"")
            FitStore(database).fail(failed.id, Notice("fit_failed", secret, value=secret))

    asked = {"model": "private", "rows": [{"x": 99}]}
    bodies = {
        "/predict": asked,
        "/samples": asked,
        "/evaluate": {"models": ["private"], "rows": [{"x": 8, "y": 1}]},
        "/suggest": {"model": "private"},
        "/best": {"model": "private"},
        "/solve": {"model": "private", "column": "x", "value": 4},
        "/potency": {"model": "private", "column": "x"},
        "/compare": {"model": "private", "a": {"x": 1}, "b": {"x": 2}},
    }
    routes = [route for route, scope in SCOPES.items() if scope is KeyScope.PREDICT]
    routes.remove("POST /designs")  # which reads no model
    for route in routes:
        method, path = route.split()
        for ref in ("private@1", "private@2", "private@3"):
            named = {"models": [ref]} if path == "/evaluate" else {"model": ref}
            body = bodies[path] | named if method == "POST" else None
            reply = keyed.request(method, path.format(ref=ref), json=body, headers=reader)
            is_refused = ref == "private@3" and (method == "POST" or path.endswith("/schema"))
            assert reply.status_code == (409 if is_refused else 200), reply.text
            assert secret.lower() not in reply.text.lower(), route
    whole, shown = (keyed.get("/models/private", headers=key).json() for key in (trainer, reader))
    assert secret in str(whole["warnings"])
    assert codes(shown["warnings"]) == codes(whole["warnings"])
    assert (shown["fit"], shown["features"][0]["max"]) == (whole["fit"], 7)


def test_the_client_works_within_its_scope(keyed):
    with Client(keyed.url, api_key=keyed.keys["train"]) as client:
        model = client.fit(CURVE, "y", name="by-client", **PLAIN)
        with pytest.raises(ServiceError, match="scope admin") as refusal:
            client.delete_model(model)
    assert (refusal.value.status, refusal.value.code) == (403, "scope_required")
    assert keyed.get("/models/by-client", headers=bearer(keyed.keys["predict"])).is_success
