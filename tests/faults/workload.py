"""Tables whose fits take a chosen time, and what the tests ask of their models."""

import numpy as np

from tests.service.harness import PLAIN, rows_of, until

ASKED = [{"a": 0.2, "b": 0.7}, {"a": 0.9, "b": 0.1}]


def table(n_rows, seed=0):
    a, b, noise = np.random.default_rng(seed).uniform(size=(3, n_rows))
    return rows_of(a=a.tolist(), b=b.tolist(), y=(np.sin(6 * a) + b + 0.2 * noise).tolist())


def submit(server, rows, **fields):
    """A model whose upload was accepted. Its fit is not waited for."""
    reply = server.upload(rows, wait=0, **PLAIN | fields)
    assert reply.status_code in (201, 202), reply.text
    return reply.json()


def start_long_fit(server):
    """A fit that runs now, and for a few seconds yet."""
    model = submit(server, table(2000))
    until(lambda: server.read(model)["status"] != "queued")
    assert server.read(model)["status"] == "fitting"
    return model


def all_models(server):
    return all_items(server, "/models")


def all_items(server, page):
    items = []
    while page:
        reply = server.get(page)
        assert reply.status_code == 200, reply.text
        items += reply.json()["items"]
        page = reply.json()["next"]
    return items
