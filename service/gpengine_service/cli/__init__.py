"""The `gpengine` command.

Commands import what they need when they run. That keeps `--help` quick, and keeps NumPy out of a
new worker process, which imports this package before it has lowered its priority.
"""

import typer

from gpengine_service.cli import (
    backups,
    decisions,
    forecasts,
    keys,
    models,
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
app.command()(forecasts.predict)
app.command()(forecasts.sample)
app.command()(decisions.suggest)
app.command()(decisions.solve)
app.command()(decisions.compare)
app.command()(backups.backup)
app.command()(backups.restore)

_models = typer.Typer(help="Read, extend, promote and delete models.", no_args_is_help=True)
_models.command("list")(models.list_models)
_models.command()(models.show)
_models.command()(models.diagnostics)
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
