"""`gpengine evaluate` and `gpengine models performance`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from gpengine.model.evaluation import EvaluateFields
from gpengine.model.performance import score_table
from gpengine.tables import Table
from gpengine.tables.files.writing import write_table
from gpengine_service.cli import options, views
from gpengine_service.cli.fields import with_fields
from gpengine_service.cli.outputs import report_written, table_stream
from gpengine_service.cli.places import Reply, place
from gpengine_service.cli.terminal import print_json, print_notices, progress_bar, say

Models = Annotated[
    list[str],
    typer.Argument(help="Saved models or, with --url, versions. Each is set against the first."),
]


@with_fields(EvaluateFields)
def evaluate(
    table: options.Table,
    models: Models,
    *,
    fields: Any,
    output: options.TableOutput = None,
    format: options.TableFormat = None,
    url: options.Url = None,
    as_json: options.Json = False,
) -> None:
    """Score models on the same results, less those that any of them was fitted to."""
    rows = options.source(table)
    with place(url) as here, progress_bar("Scoring"):
        found = here.evaluate(models, rows, **fields).to_dict()
    _show(found, score_table(found["scores"]), output, format, as_json, rows, *models)
    print_notices("Warning", [] if as_json else found["warnings"])
    if found["seen"] and not as_json:
        say(f"{found['seen']:,} rows are left out, because a model was fitted to them.", err=True)


def performance(
    model: options.Model,
    target: options.Target = None,
    output: options.TableOutput = None,
    format: options.TableFormat = None,
    url: options.Url = None,
    as_json: options.Json = False,
) -> None:
    """Show how each added batch was forecast before it was learned from, and what is lately off."""
    with place(url) as here:
        found = here.performance(model, target)
    _show(found.to_dict(), found.table(), output, format, as_json, model)
    if not as_json:
        print_notices("Alarm", found.alarms)


def _show(
    found: Reply, table: Table, output: Path | None, format: Any, as_json: bool, *sources: Any
) -> None:
    if output or format:
        with table_stream(output, format, as_json, *sources) as (stream, chosen):
            write_table([table], stream, chosen)
        report_written(found, output, as_json)
    elif as_json:
        print_json(found)
    else:
        views.show_last_rows(table)
