"""A command for each of the library's questions."""

from collections.abc import Callable
from typing import Annotated, Any

import typer

import gpengine
from gpengine import Check
from gpengine.model.answer_tables import answer_table, answers_in, columns_of, design_table
from gpengine.model.designs import DesignFields
from gpengine.model.questions import QUESTIONS
from gpengine.model.questions.question import Question
from gpengine.model.results import counts
from gpengine.tables.files.writing import write_table
from gpengine_service.cli import options, views
from gpengine_service.cli.fields import Command, for_a_shell, with_fields
from gpengine_service.cli.options import option, pairs, source
from gpengine_service.cli.outputs import report_written, table_stream
from gpengine_service.cli.places import Reply, heading, place
from gpengine_service.cli.terminal import print_json, print_notices, print_table, progress_bar, say

At = Annotated[
    list[str] | None, option(help="One row in place of a file. Repeatable.", metavar="COLUMN=VALUE")
]
Prefix = Annotated[str, typer.Option(help="Starts the names of the figures' columns in a file.")]


def command_for(question: Question[..., Any]) -> Command:
    """The command that prints or writes a question's answers. Two have layouts of their own."""

    def command(
        model: options.Model,
        table: options.AnyTable = None,
        *,
        at: At = None,
        fields: Any,
        output: options.TableOutput = None,
        format: options.TableFormat = None,
        prefix: Prefix = "pred_",
        url: options.Url = None,
        as_json: options.Json = False,
    ) -> None:
        fields |= {"rows": _rows(table, at)} if question.needs_rows or table or at else {}
        found, own, about = _ask(question.name, model, fields, url)
        answers = answers_in(question, own)
        if output or format:
            sources = map(fields.get, ["rows", *question.tables])
            with table_stream(output, format, as_json, model, *sources) as (stream, chosen):
                write_table(
                    [answer_table(question, own, about, prefix, fields.get("units"))],
                    stream,
                    chosen,
                )
            report_written(found | own, output, as_json)
        elif as_json:
            print_json(found | own)
        else:
            views.show_answers(*columns_of(answers))
            views.show_runs(own)
        if not as_json:
            listed = enumerate(answers if question.items else (), 1)
            of_rows = [{"row": n} | w for n, each in listed for w in each.get("warnings", ())]
            print_notices("Warning", [*own.get("warnings", ()), *of_rows])

    command.__doc__ = for_a_shell(question.description, question.request.model_fields)
    own = {"predict": predict, "sample": sample}
    hidden = () if question.takes_rows else ("table", "at")
    return with_fields(question.request, hidden=hidden)(own.get(question.name, command))


def predict(
    model: options.Model,
    table: options.AnyTable = None,
    *,
    at: At = None,
    fields: Any,
    output: options.TableOutput = None,
    format: options.TableFormat = None,
    prefix: Prefix = "pred_",
    url: options.Url = None,
    as_json: options.Json = False,
) -> None:
    """Forecast a new measurement at each row. --output writes the same table with the forecasts."""
    rows = _rows(table, at)
    if output or format:
        fields.pop("keep", None)  # the table keeps every column
        with (
            table_stream(output, format, as_json, rows, model) as (stream, chosen),
            progress_bar("Forecasting") as progress,
            place(url, progress) as here,
        ):
            found = here.get_model(model)
            check = here.predict_file(found, rows, stream, format=chosen, prefix=prefix, **fields)
        report_written(
            heading(found, fields.get("target")) | (own := counts(check)), output, as_json
        )
    else:
        found, own, _ = _ask("predict", model, fields | {"rows": rows}, url)
        if as_json:
            print_json(found | own)
        else:
            views.show_predictions(own["predictions"], fields.get("quantiles", []))
    if "check" in own and not as_json:
        say(str(Check(**own["check"])), err=True)


def sample(
    model: options.Model,
    table: options.AnyTable = None,
    *,
    at: At = None,
    fields: Any,
    output: options.TableOutput = None,
    format: options.TableFormat = None,
    url: options.Url = None,
    as_json: options.Json = False,
) -> None:
    """Draw whole functions over the rows. --output writes a column for each draw."""
    rows = _rows(table, at)
    found, own, about = _ask("sample", model, fields | {"rows": rows}, url)
    if output or format:
        with table_stream(output, format, as_json, rows, model) as (stream, chosen):
            write_table([answer_table(QUESTIONS["sample"], own, about)], stream, chosen)
        own = {name: own[name] for name in own.keys() - {"samples", "by_target"}}
        report_written(found | own, output, as_json)
    elif as_json:
        print_json(found | own)
    else:
        views.show_draws(own["samples"])
    if not as_json:
        print_notices("Warning", own["warnings"])
        say(f"--seed {own['seed']} repeats these draws.", err=True)


@with_fields(DesignFields)
def design(
    *,
    fields: Any,
    output: options.TableOutput = None,
    format: options.TableFormat = None,
    as_json: options.Json = False,
) -> None:
    """Plan a first batch of runs that fills the space. It needs no model."""
    table = design_table(rows := gpengine.design(**fields))
    if output or format:
        with table_stream(output, format, as_json) as (stream, chosen):
            write_table([table], stream, chosen)
        report_written({"rows": rows}, output, as_json)
    elif as_json:
        print_json({"rows": rows})
    else:
        print_table(list(rows[0]), (list(row.values()) for row in rows))


def _ask(
    question: str, ref: str, fields: Reply, url: str | None
) -> tuple[Reply, Reply, Callable[[], Reply]]:
    """The heading, the answer and the description. The name is resolved once, for all three."""
    with place(url) as here, progress_bar("Working"):
        reply = here.ask(question, model := here.get_model(ref), **fields)
    own = {name: reply[name] for name in reply if name not in ("model", "target", "request_id")}
    return heading(model, fields.get("target")), own, model.to_dict


def _rows(table: str | None, at: list[str] | None) -> Any:
    if (table is None) == (not at):
        raise typer.BadParameter("give a table or --at, and not both.", param_hint="TABLE")
    return [pairs("--at", at)] if table is None else source(table)
