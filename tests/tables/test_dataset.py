import pickle
from dataclasses import replace

import numpy as np
import pytest
from pydantic import ValidationError

from gpengine.tables import Feature, Schema, Target
from tests.tables.shorthand import dataset, refusal

TABLE = {"lab": ["A", "B", "A"], "x": [0.1 + 0.2, 1e-10, 2], "total": [5, 5, 9], "y": [0, 5, 7]}
MADE = dataset(TABLE)


def test_a_schema_survives_json_and_a_dataset_survives_pickle():
    assert Schema.model_validate_json(MADE.schema.model_dump_json()) == MADE.schema
    copy = pickle.loads(pickle.dumps(MADE))
    assert (copy.sha256, copy.warnings) == (MADE.sha256, MADE.warnings)


def test_the_hash_follows_the_content_only():
    assert dataset(dict(reversed(TABLE.items())), trials="total").sha256 == MADE.sha256
    changes = [
        {"x": [0.3, 1e-10, 2]},
        {"lab": ["A", "C", "A"]},
        {"total": [5, 6, 9]},
        {"y": [1, 5, 7]},
    ]
    assert len({MADE.sha256, *(dataset(TABLE | change).sha256 for change in changes)}) == 5


@pytest.mark.parametrize(
    "damage",
    [
        {"x": MADE.x[:, :1]},
        {"x": MADE.x.astype(np.float32)},
        {"x": MADE.x * [2, 1]},
        {"x": MADE.x * [0.5, 1]},
        {"x": MADE.x * [1, 2]},
        {"x": MADE.x * [1, np.nan]},
        {"y": np.array(1.0)},
        {"y": MADE.y + 1},
        {"y": MADE.y - 1},
        {"y": MADE.y / 2},
        {"trials": None},
        {"trials": MADE.trials + 0.5},
        {"rows": MADE.rows - 1},
        {"rows": np.array(["1", "2", "3"])},
    ],
)
def test_check_finds_arrays_that_disagree_with_the_schema(damage):
    assert {e.code for e in refusal(replace(MADE, **damage).check).errors} == {"invalid_dataset"}


@pytest.mark.parametrize(
    "fields",
    [
        {"role": "numeric"},
        {"role": "numeric", "min": 2, "max": 1},
        {"role": "numeric", "min": 0, "max": float("inf")},
        {"role": "numeric", "min": 0, "max": 1, "levels": ["A"]},
        {"role": "group", "levels": []},
        {"role": "group", "levels": ["B", "A"]},
        {"role": "group", "levels": ["A", "A"]},
        {"role": "categorical", "levels": ["A"], "min": 0},
    ],
)
def test_an_inconsistent_feature_is_refused(fields):
    with pytest.raises(ValidationError):
        Feature(column="c", reason="", **fields)


def test_an_inconsistent_target_or_schema_is_refused():
    with pytest.raises(ValidationError, match="trials"):
        Target(column="y", kind="successes", reason="")
    with pytest.raises(ValidationError, match="one role"):
        Schema(target=MADE.schema.target, features=MADE.schema.features * 2)
