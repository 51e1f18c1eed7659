"""`gpengine predict` and `gpengine sample`."""

from typing import TYPE_CHECKING, Annotated, Any, BinaryIO

import typer

from gpengine_service.cli import options, views
from gpengine_service.cli.options import given, numbers, option, pairs, source
from gpengine_service.cli.outputs import report_written, table_stream
from gpengine_service.cli.places import place
from gpengine_service.cli.terminal import print_json, print_notices, progress_bar, say

if TYPE_CHECKING:
    from gpengine.client.files import Format

Texts = list[str] | None
Rows = Annotated[
    str | None, typer.Argument(help="A CSV, TSV or XLSX file, or - for standard input.")
]
At = Annotated[
    Texts, option(help="One row in place of a file. Repeatable.", metavar="COLUMN=VALUE")
]
Noise = Annotated[
    bool | None,
    option("--include-noise/--no-include-noise", help="A new measurement, or the response itself."),
]
AnyNewGroup = Annotated[
    bool, option("--allow-new-groups", help="Forecast for a lab or plate that wasn't seen.")
]
NewGroupsIn = Annotated[
    Texts, option(help="The same, in this column only. Repeatable.", metavar="COLUMN")
]
AverageOver = Annotated[
    Texts, option(help="A group column that rows leave out. Repeatable.", metavar="COLUMN")
]


def predict(
    model: options.Model,
    table: Rows = None,
    at: At = None,
    output: options.TableOutput = None,
    format: options.TableFormat = None,
    prefix: Annotated[str, typer.Option(help="Starts the added columns' names.")] = "pred_",
    coverage: Annotated[float | None, option(help="Of the interval: 0.95 unless given.")] = None,
    quantiles: Annotated[Texts, option(help="Levels, as in 0.1,0.9.", metavar="LEVELS")] = None,
    threshold: Annotated[float | None, option(help="Add the chance of this or more.")] = None,
    check: Annotated[
        bool, option("--check", help="Place each row's own result in its forecast.")
    ] = False,
    keep: Annotated[
        Texts, option(help="Show this column too. Repeatable.", metavar="COLUMN")
    ] = None,
    on_error: Annotated[
        str | None, option(help="error stops at a bad row, and report answers the rest.")
    ] = None,
    include_noise: Noise = None,
    allow_new_groups: AnyNewGroup = False,
    allow_new_groups_in: NewGroupsIn = None,
    average_over: AverageOver = None,
    units: options.Units = None,
    sheet: options.Sheet = None,
    url: options.Url = None,
    as_json: options.Json = False,
) -> None:
    """Forecast a new measurement at each row. --output writes the same table with the forecasts."""
    rows, levels = _rows(table, at), numbers("--quantiles", quantiles, float)
    fields = given(
        coverage=coverage,
        quantiles=levels,
        threshold=threshold,
        check=check,
        on_error=on_error,
        include_noise=include_noise,
        allow_new_groups=allow_new_groups or allow_new_groups_in,
        average_over=average_over,
        units=pairs("--units", units),
        sheet=sheet,
    )
    if output or format:
        with (
            table_stream(output, format, as_json, rows, model) as (stream, chosen),
            place(url) as here,
            progress_bar("Forecasting") as progress,
        ):
            reply = here.predict_file(
                model, rows, stream, chosen, progress, prefix=prefix, **fields
            )
        report_written(reply, output, as_json)
    else:
        with place(url) as here, progress_bar("Forecasting"):
            reply = here.predict(model, rows, **fields | given(keep=keep))
        if as_json:
            print_json(reply)
        else:
            views.show_predictions(reply["predictions"], levels or [])
    if "check" in reply and not as_json:
        from gpengine import Check

        say(str(Check(**reply["check"])), err=True)


def sample(
    model: options.Model,
    table: Rows = None,
    at: At = None,
    n_samples: Annotated[int, typer.Option("--n-samples", "-n", help="How many draws.")] = 1,
    seed: Annotated[int | None, option(help="Repeats earlier draws. Fresh unless given.")] = None,
    prior: Annotated[bool, option("--prior", help="Draw from the prior.")] = False,
    output: options.TableOutput = None,
    format: options.TableFormat = None,
    include_noise: Noise = None,
    allow_new_groups: AnyNewGroup = False,
    allow_new_groups_in: NewGroupsIn = None,
    average_over: AverageOver = None,
    units: options.Units = None,
    sheet: options.Sheet = None,
    url: options.Url = None,
    as_json: options.Json = False,
) -> None:
    """Draw whole functions over the rows. --output writes a column for each draw."""
    rows = _rows(table, at)
    fields = given(
        n_samples=n_samples,
        seed=seed,
        prior=prior,
        include_noise=include_noise,
        allow_new_groups=allow_new_groups or allow_new_groups_in,
        average_over=average_over,
        units=pairs("--units", units),
        sheet=sheet,
    )
    with place(url) as here, progress_bar("Drawing"):
        reply, draws = here.sample(model, rows, **fields)
    reply |= {"seed": draws.seed, "warnings": [warning.to_dict() for warning in draws.warnings]}
    if output or format:
        with table_stream(output, format, as_json, rows, model) as (stream, chosen):
            _write_draws(draws.samples, stream, chosen)
        report_written(reply, output, as_json)
    elif as_json:
        print_json(reply | {"samples": draws.samples.tolist()})
    else:
        views.show_draws(draws.samples.tolist())
    if not as_json:
        print_notices("Warning", reply["warnings"])
        say(f"--seed {draws.seed} repeats these draws.", err=True)


def _rows(table: str | None, at: Texts) -> Any:
    if (table is None) == (not at):
        raise typer.BadParameter("give a table or --at, and not both.", param_hint="TABLE")
    return [pairs("--at", at)] if table is None else source(table)


def _write_draws(samples: Any, stream: BinaryIO, format: "Format") -> None:
    from gpengine.tables import Table
    from gpengine.tables.files.writing import write_table

    n_rows = samples.shape[1]
    draws = {f"draw_{number}": draw for number, draw in enumerate(samples, 1)}
    write_table([Table({"row": range(1, n_rows + 1), **draws}, n_rows)], stream, format)
