"""`gpengine fit` and `gpengine models add-observations`."""

from typing import Annotated, Any, NoReturn

import typer

from gpengine_service.cli import options, views
from gpengine_service.cli.failures import ExitCode
from gpengine_service.cli.options import given, option, pairs, source
from gpengine_service.cli.places import place
from gpengine_service.cli.reading import reading_fields, with_reading_flags
from gpengine_service.cli.terminal import print_json, progress_bar, say

TABLE, MODEL = "The table", "The model (each is chosen from the evidence, unless given)"

Text = str | None
Texts = list[str] | None


def _column(help: str) -> Any:
    return option(help=help, metavar="COLUMN", panel=TABLE)


def _choice(help: str, panel: str = MODEL) -> Any:
    """Checked by the library, so that the choices are stated once."""
    return option(help=help, metavar="CHOICE", panel=panel)


@with_reading_flags
def fit(
    table: options.Table,
    target: Annotated[str, option("--target", "-t", help="What to forecast.", metavar="COLUMN")],
    name: Annotated[Text, option(help="The model's name. Locally it names NAME.model.zip.")] = None,
    output: options.ModelOutput = None,
    dry_run: options.DryRun = False,
    kind: Annotated[
        Text, _choice("fraction, percent, amount, real, successes, binary, count", TABLE)
    ] = None,
    trials: Annotated[Text, _column("The totals that the target counts out of.")] = None,
    groups: Annotated[Texts, _column("A column like lab or plate. Repeatable.")] = None,
    categorical: Annotated[Texts, _column("A designed factor, like drug. Repeatable.")] = None,
    numeric: Annotated[Texts, _column("A column of numbers. Repeatable.")] = None,
    features: Annotated[Texts, _column("Use only these. Repeatable.")] = None,
    id_column: Annotated[Text, _column("What identifies a row, so that it can be resent.")] = None,
    out_of_range: Annotated[Text, _choice("For a bounded target: error, clip", TABLE)] = None,
    missing: Annotated[Text, _choice("For a blank feature: error, drop, impute", TABLE)] = None,
    kernel: Annotated[Text, _choice("An expression, such as 'rbf(year) + linear(year)'")] = None,
    mean: Annotated[Text, _choice("constant, zero, linear, smooth, or a number")] = None,
    noise: Annotated[Text, _choice("constant, varying, none, or a standard deviation")] = None,
    input_transforms: Annotated[
        Texts, _choice("COLUMN=log or COLUMN=identity. Repeatable.")
    ] = None,
    output_transform: Annotated[Text, _choice("identity, logit, log, arcsine")] = None,
    likelihood: Annotated[
        Text, _choice("gaussian, student_t, binomial, hurdle, bernoulli, poisson")
    ] = None,
    inference: Annotated[Text, _choice("exact, sparse")] = None,
    fit_method: Annotated[Text, _choice("map, cv, mcmc")] = None,
    seed: Annotated[int | None, option(help="0 unless given.", panel=MODEL)] = None,
    url: options.Url = None,
    allow_schema_change: options.AllowSchemaChange = False,
    idempotency_key: options.IdempotencyKey = None,
    timeout: options.Timeout = None,
    no_wait: options.NoWait = False,
    as_json: options.Json = False,
    **reading: Any,
) -> None:
    """Fit a model to a table, and save it in a file or on a service."""
    fields = reading_fields(reading) | given(
        target=target,
        name=name,
        kind=kind,
        trials=trials,
        groups=groups,
        categorical=categorical,
        numeric=numeric,
        features=features,
        id_column=id_column,
        out_of_range=out_of_range,
        missing=missing,
        kernel=kernel,
        mean=mean,
        noise=noise,
        input_transforms=pairs("--input-transforms", input_transforms),
        output_transform=output_transform,
        likelihood=likelihood,
        inference=inference,
        fit_method=fit_method,
        seed=seed,
        allow_schema_change=allow_schema_change or None,
    )
    if dry_run:
        with place(url) as here:
            _end_dry_run(here.validate(source(table), **fields), as_json)
    fields |= _waiting(idempotency_key, timeout, no_wait)
    with place(url) as here, progress_bar("Fitting") as progress:
        model = here.fit(source(table), output, progress, **fields)
    _report(model, as_json)


@with_reading_flags
def add_observations(
    model: options.Model,
    table: options.Table,
    output: options.ModelOutput = None,
    dry_run: options.DryRun = False,
    url: options.Url = None,
    idempotency_key: options.IdempotencyKey = None,
    timeout: options.Timeout = None,
    no_wait: options.NoWait = False,
    as_json: options.Json = False,
    **reading: Any,
) -> None:
    """Add rows to a model's table, and fit the next version."""
    fields = reading_fields(reading)
    if dry_run:
        with place(url) as here:
            _end_dry_run(here.validate_observations(model, source(table), **fields), as_json)
    fields |= _waiting(idempotency_key, timeout, no_wait)
    with place(url) as here, progress_bar("Fitting") as progress:
        made = here.add_observations(model, source(table), output, progress, **fields)
    _report(made, as_json)


def _end_dry_run(report: dict[str, Any], as_json: bool) -> NoReturn:
    (print_json if as_json else views.show_validation)(report)
    raise typer.Exit(0 if report["valid"] else ExitCode.INPUT)


def _waiting(key: str | None, timeout: float | None, no_wait: bool) -> dict[str, Any]:
    return given(idempotency_key=key, timeout=timeout, wait=False if no_wait else None)


def _report(model: dict[str, Any], as_json: bool) -> None:
    if as_json:
        print_json(model)
        return
    views.show_model(model)
    if "file" in model:
        say(f"Saved {model['file']}.", err=True)
