"""Every command, by its name."""

import typer

from gpengine.model.questions import QUESTIONS
from gpengine_service.cli import (
    backups,
    keys,
    models,
    performance,
    questions,
    serve,
    training,
    versions,
    worker,
)
from gpengine_service.cli.failures import ReportingGroup

app = typer.Typer(
    cls=ReportingGroup,
    help="Forecasts with honest uncertainty from a lab's table of experiments.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(serve.serve)
app.command()(worker.worker)
app.command()(training.fit)
for _name, _question in QUESTIONS.items():
    app.command(_name)(questions.command_for(_question))
app.command()(questions.design)
app.command()(performance.evaluate)
app.command()(backups.backup)
app.command()(backups.restore)

_models = typer.Typer(help="Read, extend, promote and delete models.", no_args_is_help=True)
_models.command("list")(models.list_models)
_models.command()(models.show)
_models.command()(models.diagnostics)
_models.command()(performance.performance)
_models.command()(models.report)
_models.command()(models.data)
_models.command()(training.add_observations)
_models.command()(versions.promote)
_models.command()(versions.unalias)
_models.command()(versions.delete)
_models.command()(versions.download)
_models.command("import")(versions.import_model)
app.add_typer(_models, name="models")
app.add_typer(keys.app, name="keys")
