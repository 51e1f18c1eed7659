"""Keys and the audit trail, as a user reaches them."""

from tests.service.harness import run

ADMIN_KEY = "a-key-from-the-environment"


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


def new_key(store, name, scope, *more):
    made = run("keys", "create", name, "--scope", scope, *more, **store)
    assert made.returncode == 0, made.stderr
    return made.stdout.strip()


def trail(server, **filters):
    """Oldest first."""
    reply = server.get("/audit", params={"limit": 500} | filters)
    assert reply.status_code == 200, reply.text
    return reply.json()["items"][::-1]
