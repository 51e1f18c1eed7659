"""Any saved model is refused with a reason, or does all that the service asks of a model."""

import io
import json

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import gpengine
from gpengine.tables import row_model
from gpengine.tables.export import json_rows
from gpengine.training import stored_table
from tests.faults.fuzzing import examples, refused_or_done, spliced, unzipped, zipped
from tests.storage.test_saved_model import FIXTURES, npy

SAVED = {path.stem: path.read_bytes() for path in FIXTURES}
NAMES = st.sampled_from(sorted(SAVED))
NUMBERS = st.sampled_from([0, -1, 0.5, 2, 30, -30, 700, 1e-300, 1e9, 1e150, 1e308, -1e308])
ODD_JSON = st.sampled_from([None, True, "", "\ud800", "x" * 5000, 10**400, float("nan"), [], {}])
GONE = object()


def places(node):
    """Every container in a JSON document, with each of its keys."""
    if isinstance(node, dict | list):
        for key in node if isinstance(node, dict) else range(min(len(node), 2)):
            yield node, key
            yield from places(node[key])


def values_by_key():
    found = {}
    for content in SAVED.values():
        for node, key in places(json.loads(unzipped(content)["header.json"])):
            found.setdefault(key, {})[json.dumps(node[key])] = None
    return {key: list(values) for key, values in found.items()}


# A value from another model passes the type checks, and so tries those of consistency.
PLAUSIBLE = values_by_key()


def load_and_use(content):
    with refused_or_done():
        model = gpengine.load(content)
        rows = json_rows(stored_table(model.to_bytes(), gpengine.Limits()))[:3]
        replies = [
            model.describe(),
            row_model(model.schema).model_json_schema(),
            model.predict(rows, quantiles=[0.1], allow_new_groups=True).to_rows(),
            np.asarray(model.sample(rows, 2, seed=0, include_noise=True)).tolist(),
        ]
        assert json.dumps(replies, allow_nan=False, ensure_ascii=False).encode()


@examples(250, done=0.15)
@given(NAMES, st.data())
def test_an_odd_header(name, data):
    members = unzipped(SAVED[name])
    header = json.loads(members["header.json"])
    found = list(places(header))
    node, key = found[data.draw(st.integers(0, len(found) - 1))]
    plausible = st.sampled_from(PLAUSIBLE[key]).map(json.loads)
    node[key] = data.draw(plausible | NUMBERS | ODD_JSON | st.just(GONE), label=str(key))
    if node[key] is GONE:
        del node[key]
    load_and_use(zipped(members | {"header.json": json.dumps(header)}))


@examples(100, done=0.25)
@given(NAMES, st.data())
def test_an_odd_array(name, data):
    members = unzipped(SAVED[name])
    member = data.draw(st.sampled_from(sorted(set(members) - {"header.json"})))
    array = np.load(io.BytesIO(members.pop(member)))
    changed = array.copy()
    changed.flat[data.draw(st.integers(0, array.size)) :: data.draw(st.integers(1, 500))] = (
        data.draw(NUMBERS)
    )
    choices = [changed, changed, array[1:], array.T, array.ravel(), np.float64(1), None]
    if (chosen := choices[data.draw(st.integers(0, len(choices) - 1))]) is not None:
        members[member] = npy(chosen)
    load_and_use(zipped(members))


@examples(50, done=0.01)
@given(NAMES, st.data())
def test_a_damaged_member(name, data):
    members = unzipped(SAVED[name])
    member = data.draw(st.sampled_from(sorted(members)))
    start = data.draw(spliced(members[member][:128], st.binary(max_size=8)))
    load_and_use(zipped(members | {member: start + members[member][128:]}))
