import math

import pytest
from pydantic import ValidationError

from gpengine.errors import InputError
from gpengine.tables import RowEncoder, row_model
from tests.tables.shorthand import LIMITS, dataset

MADE = dataset(
    {
        "lab": ["A", "1", "A"],
        "conc (µM)": [0, 1, 2],
        "model_config": [37, 37, 37],
        "_medium": ["M9", "M9", "M9"],
        "total": [5, 5, 5],
        "y": [1, 2, 3],
    }
)
ROW = {"lab": "A", "conc (µM)": 1, "model_config": 37, "_medium": "M9", "total": 5}
CELLS = [
    *(0, 1, 1.0, -2.5, 1e101, 10**400, math.nan, math.inf, True, None, [1], {}),
    *("A", " a ", "m9", "B", "1", "2.5", "5%", "1,5", "1,234", "<1", "", "NA", "\ud800"),
]


def test_the_json_schema_lists_the_labs_and_the_required_columns():
    schema = row_model(MADE.schema).model_json_schema()
    assert list(schema["properties"]) == list(ROW)
    assert schema["required"] == ["lab", "conc (µM)"]
    assert schema["properties"]["lab"]["enum"] == ["1", "A"]
    assert schema["properties"]["conc (µM)"]["type"] == "number"
    assert schema["properties"]["total"]["anyOf"][0] == {"type": "integer", "minimum": 1}


@pytest.mark.parametrize("column", ROW)
def test_the_row_model_and_the_encoder_agree(column):
    model, encoder = row_model(MADE.schema), RowEncoder(MADE)
    others = {name: cell for name, cell in ROW.items() if name != column} | {"extra": 1}
    respelled = others | {f" {column.upper()}": ROW[column]}
    assert encoder.encode([respelled], limits=LIMITS).x.shape == (1, 4)
    for row in (others, respelled, *(others | {column: cell} for cell in CELLS)):
        try:
            query = encoder.encode([row], limits=LIMITS)
        except InputError:
            with pytest.raises(ValidationError):
                model.model_validate(row)
        else:
            validated = model.model_validate(row).model_dump(by_alias=True)
            assert encoder.encode([validated], limits=LIMITS).x.tolist() == query.x.tolist()
            assert validated["total"] == (None if math.isnan(query.trials[0]) else query.trials[0])
