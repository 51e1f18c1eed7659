"""`gpengine suggest`, `gpengine solve` and `gpengine compare`."""

import csv
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer

from gpengine_service.cli import decision_views as views
from gpengine_service.cli import options
from gpengine_service.cli.forecasts import AnyNewGroup, AverageOver, NewGroupsIn, Texts
from gpengine_service.cli.options import given, option, pairs, source
from gpengine_service.cli.outputs import report_written, table_stream
from gpengine_service.cli.places import place
from gpengine_service.cli.terminal import print_json, print_notices, print_table, progress_bar

Fixed = Annotated[Texts, option(help="A value to hold. Repeatable.", metavar="COLUMN=VALUE")]
Coverage = Annotated[float | None, option(help="Of the interval: 0.95 unless given.")]
Seed = Annotated[int | None, option(help="0 unless given.")]
Prefix = Annotated[str, typer.Option(help="Starts the names of the figures' columns in a file.")]


def suggest(
    model: options.Model,
    n: Annotated[int, typer.Option("--n", "-n", help="How many runs.")] = 1,
    goal: Annotated[
        str, typer.Option(help="maximize, minimize, explore, or a number to hit.")
    ] = "maximize",
    bounds: Annotated[
        Texts,
        option(help="A range or labels: temp=30,40 or drug=a,b,c. Repeatable.", metavar="COLUMN=…"),
    ] = None,
    fixed: Fixed = None,
    candidates: Annotated[
        str | None, option(help="Choose among this table's rows.", metavar="TABLE")
    ] = None,
    pending: Annotated[
        str | None, option(help="Runs whose results are still to come.", metavar="TABLE")
    ] = None,
    output: options.TableOutput = None,
    format: options.TableFormat = None,
    prefix: Prefix = "pred_",
    coverage: Coverage = None,
    seed: Seed = None,
    allow_new_groups: AnyNewGroup = False,
    allow_new_groups_in: NewGroupsIn = None,
    average_over: AverageOver = None,
    units: options.Units = None,
    url: options.Url = None,
    as_json: options.Json = False,
) -> None:
    """Suggest the next experiments. --output writes them as a table."""
    if candidates == pending == "-":
        raise typer.BadParameter("only one table can be standard input.", param_hint="--pending")
    fields = given(
        n=n,
        goal=_goal(goal),
        bounds=_bounds(bounds),
        fixed=pairs("--fixed", fixed),
        candidates=candidates and source(candidates),
        pending=pending and source(pending),
        coverage=coverage,
        seed=seed,
        allow_new_groups=allow_new_groups or allow_new_groups_in,
        average_over=average_over,
        units=pairs("--units", units),
    )
    with place(url) as here, progress_bar("Searching"):
        reply = here.suggest(model, **fields)
    sources = (model, candidates, pending)
    _give(reply, reply["suggestions"], output, format, prefix, as_json, sources)


def solve(
    model: options.Model,
    column: Annotated[str, option(help="The numeric column to solve for, such as a dose.")],
    value: Annotated[float, option(help="The response to cross.")],
    relative: Annotated[
        bool, option("--relative", help="Take it as a share of the response at the lowest dose.")
    ] = False,
    by: Annotated[
        Texts, option(help="Solve for each level of this column. Repeatable.", metavar="COLUMN")
    ] = None,
    fixed: Fixed = None,
    include_noise: Annotated[
        bool, option("--include-noise", help="Take it as one measurement, to read a curve back.")
    ] = False,
    output: options.TableOutput = None,
    format: options.TableFormat = None,
    prefix: Prefix = "pred_",
    coverage: Coverage = None,
    seed: Seed = None,
    allow_new_groups: AnyNewGroup = False,
    allow_new_groups_in: NewGroupsIn = None,
    average_over: AverageOver = None,
    units: options.Units = None,
    url: options.Url = None,
    as_json: options.Json = False,
) -> None:
    """Find where along a column the response first crosses a value, such as an IC50."""
    fields = given(
        column=column,
        value=value,
        relative=relative,
        by=by,
        fixed=pairs("--fixed", fixed),
        include_noise=include_noise,
        coverage=coverage,
        seed=seed,
        allow_new_groups=allow_new_groups or allow_new_groups_in,
        average_over=average_over,
        units=pairs("--units", units),
    )
    with place(url) as here, progress_bar("Solving"):
        reply = here.solve(model, **fields)
    _give(reply, reply["solutions"], output, format, prefix, as_json, (model,))


def compare(
    model: options.Model,
    a: Annotated[
        list[str], option("--a", "-a", help="One condition. Repeatable.", metavar="COLUMN=VALUE")
    ],
    b: Annotated[
        list[str], option("--b", "-b", help="The other. Repeatable.", metavar="COLUMN=VALUE")
    ],
    fixed: Fixed = None,
    include_noise: Annotated[
        bool, option("--include-noise", help="Compare two new measurements.")
    ] = False,
    coverage: Coverage = None,
    seed: Seed = None,
    allow_new_groups: AnyNewGroup = False,
    allow_new_groups_in: NewGroupsIn = None,
    average_over: AverageOver = None,
    units: options.Units = None,
    url: options.Url = None,
    as_json: options.Json = False,
) -> None:
    """Give the response at a minus that at b, with its interval."""
    fields = given(
        a=pairs("--a", a),
        b=pairs("--b", b),
        fixed=pairs("--fixed", fixed),
        include_noise=include_noise,
        coverage=coverage,
        seed=seed,
        allow_new_groups=allow_new_groups or allow_new_groups_in,
        average_over=average_over,
        units=pairs("--units", units),
    )
    with place(url) as here, progress_bar("Comparing"):
        reply = here.compare(model, **fields)
    if as_json:
        print_json(reply)
        return
    figures = ("mean", "sd", "lower", "upper", "p_greater")
    print_table(("", *figures), [("a - b", *map(reply.get, figures))])
    print_notices("Warning", reply["warnings"])


def _give(
    reply: dict[str, Any],
    answers: list[dict[str, Any]],
    output: Path | None,
    format: str | None,
    prefix: str,
    as_json: bool,
    sources: tuple[str | None, ...],
) -> None:
    if output or format:
        with table_stream(output, format, as_json, *sources) as (stream, chosen):
            views.write_answers(answers, prefix, stream, chosen)
        report_written(reply, output, as_json)
    elif as_json:
        print_json(reply)
    else:
        views.show_answers(answers)
    if not as_json:
        own = [{"row": n} | w for n, each in enumerate(answers, 1) for w in each["warnings"]]
        print_notices("Warning", [*reply.get("warnings", ()), *own])


def _goal(text: str) -> str | float:
    with suppress(ValueError):
        return float(text)
    return text


def _bounds(texts: Texts) -> dict[str, Any] | None:
    """A label with a comma in it goes in double quotes, as in a CSV file."""
    given = pairs("--bounds", texts) or {}
    return {
        name: next(csv.reader(ends.splitlines() or [""])) if isinstance(ends, str) else ends
        for name, ends in given.items()
    } or None
