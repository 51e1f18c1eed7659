"""The work behind each route that asks something of a model. Each function writes a reply."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, BinaryIO, Literal

from pydantic_core import to_json

import gpengine
from gpengine import Model
from gpengine.model.answer_tables import answer_table, design_table
from gpengine.model.evaluation import evaluation
from gpengine.model.model import forecaster_of, plotter_of, reply_to
from gpengine.model.performance import score_table
from gpengine.model.questions import QUESTIONS
from gpengine.predictive.track import BatchScore
from gpengine.report import write_report
from gpengine.tables.files.writing import Format as TableFormat
from gpengine.tables.files.writing import write_table
from gpengine_service.caller import current_caller

Format = TableFormat | Literal["json"]
Fields = Mapping[str, Any]
Headers = dict[str, str]


def question(
    name: str, fields: Fields, label: Fields, format: Format, models: Sequence[Model], out: BinaryIO
) -> Headers:
    asked, (model,) = QUESTIONS[name], models
    if format != "json" and name == "predict":
        model_name = "{name}@{version}".format_map(label)
        check = model.predict_file(out=out, format=format, model_name=model_name, **fields)
        return {"X-Check": json.dumps(check.to_dict())} if check else {}
    found = reply_to(asked, model, {key: own for key, own in fields.items() if key != "prefix"})
    if format != "json":
        table = answer_table(asked, found, model.describe, units=fields.get("units"))
        write_table([table], out, format)
        return {}
    target = forecaster_of(model).of(fields.get("target")).schema.target
    head = {"model": label, "target": {"column": target.column, "kind": target.kind}}
    return _json(head | found | {"request_id": current_caller().request_id}, out)


def evaluate(
    fields: Fields, labels: Sequence[Any], format: Format, models: Sequence[Model], out: BinaryIO
) -> Headers:
    found = evaluation(list(map(forecaster_of, models)), labels, **fields).to_dict()
    if format == "json":
        return _json(found | {"request_id": current_caller().request_id}, out)
    write_table([score_table(found["scores"])], out, format)
    return {}


def design(fields: Fields, format: Format, _models: Sequence[Model], out: BinaryIO) -> Headers:
    rows = gpengine.design(**fields)
    if format == "json":
        return _json({"rows": rows}, out)
    write_table([design_table(rows)], out, format)
    return {}


def plot(
    fields: Fields,
    label: Fields,
    target: str,
    record: Sequence[BatchScore],
    models: Sequence[Model],
    out: BinaryIO,
) -> Headers:
    return _json({"model": label} | plotter_of(models[0], target, record).plot(**fields), out)


def report(
    naming: Fields,
    each: Mapping[str, tuple[Any, Sequence[BatchScore]]],
    models: Sequence[Model],
    out: BinaryIO,
) -> Headers:
    """`each` has every target's diagnostics and track record."""
    chapters = [
        plotter_of(models[0], target, record).chapter(naming, found)
        for target, (found, record) in each.items()
    ]
    out.write(write_report(chapters).encode())
    return {}


def _json(content: Fields, out: BinaryIO) -> Headers:
    out.write(to_json(content, inf_nan_mode="null"))
    return {}
