"""The API's replies, laid out for a person."""

from collections.abc import Sequence
from typing import Any

from gpengine.model.description import methods_used, other_targets, span_of
from gpengine.tables import Table
from gpengine_service.cli.terminal import print_notices, print_table, say

MOST_ROWS = 200
MOST_DRAWS = 8
LEVELS_SHOWN = 6

Reply = dict[str, Any]


def label(model: Reply) -> str:
    return f"{model['name']}@{model['version']}" if "version" in model else model["file"]


def show_model(model: Reply) -> None:
    aliases = f" ({', '.join(model['aliases'])})" if model.get("aliases") else ""
    share = f", {model['progress']:.0%} done" if model["status"] == "fitting" else ""
    say(f"{label(model)}{aliases}: {model['status']}{share}")
    _show_roles(model)
    if fit := model.get("fit"):
        say(
            "",
            f"The heaviest of {fit['candidates']} candidates, with weight {fit['weight']:.2g}:",
            f"  kernel {fit['kernel']}, mean {fit['mean']}, noise {fit['noise']}",
            f"  {fit['likelihood']} likelihood on the {fit['output_transform']} scale",
            *methods_used(fit),
        )
    print_notices("Warning", model["warnings"])
    print_notices("Error", [model["error"]] if model.get("error") else [])


def show_validation(report: Reply) -> None:
    say("The table can be fitted." if report["valid"] else "The table can't be fitted.")
    if report.get("target"):
        _show_roles(report)
    print_notices("Warning", report["warnings"])
    print_notices("Error", report["errors"], report["total"])


def show_models(models: Sequence[Reply]) -> None:
    if not models:
        say("There are no models.", err=True)
        return
    columns = {
        "model": [label(model) for model in models],
        "aliases": [", ".join(model.get("aliases", ())) for model in models],
        "status": [model["status"] for model in models],
        "target": [model["target"]["column"] for model in models],
        "kind": [model["target"]["kind"] for model in models],
        "rows": [model["n_rows"] for model in models],
        "created (UTC)": [model.get("created_at", "")[:16].replace("T", " ") for model in models],
    }
    filled = {name: cells for name, cells in columns.items() if any(cells)}
    print_table(list(filled), zip(*filled.values(), strict=True))


def show_predictions(predictions: Sequence[Reply], levels: Sequence[float]) -> None:
    shown = predictions[:MOST_ROWS]
    wanted: tuple[str, ...] = ("mean", "sd", "lower", "upper", "p_at_least", "p_zero", "p_one")
    wanted += ("percentile", "outside_interval")
    figures = [name for name in wanted if any(name in row for row in shown)]
    kept = list(dict.fromkeys(name for row in shown for name in row.get("keep") or ()))

    def cells(number: int, row: Reply) -> list[Any]:
        own = [(row.get("keep") or {}).get(name) for name in kept]
        as_given = [None if cell is None else str(cell) for cell in own]
        quantiles = row.get("quantiles") or [None] * len(levels)
        return [number, *as_given, *map(row.get, figures), *quantiles]

    headers = ["row", *kept, *figures, *(f"q{level}" for level in levels)]
    print_table(headers, (cells(number, row) for number, row in enumerate(shown, 1)))
    _note_hidden(len(predictions) - len(shown), "rows")
    for kind, key in (("Warning", "warnings"), ("Error", "errors")):
        numbered = enumerate(predictions, 1)
        print_notices(kind, [{"row": n} | item for n, row in numbered for item in row.get(key, ())])


def show_answers(conditions: dict[str, list[Any]], figures: dict[str, list[Any]]) -> None:
    shown = {name: cells for name, cells in figures.items() if name != "warnings"}
    as_given = ([_as_given(cell) for cell in cells] for cells in conditions.values())
    rows = enumerate(zip(*as_given, *shown.values(), strict=True), 1)
    print_table(["row", *conditions, *shown], ((number, *row) for number, row in rows))


def show_runs(reply: Reply) -> None:
    """What an explanation has besides its contributions."""
    if runs := reply.get("runs"):
        say("", "They take the response from {baseline:.4g} to {response:.4g}.".format_map(reply))
        say("", "The forecast leans most on these runs:")
        names = ["id" if runs[0]["id"] else "number", "result", "weight"]
        rows = ([*map(_as_given, run["row"].values()), *map(run.get, names)] for run in runs)
        print_table([*runs[0]["row"], *names], rows)


def show_last_rows(table: Table) -> None:
    filled = {n: cells for n, cells in table.columns.items() if any(c is not None for c in cells)}
    if not filled:
        say("No batch has been added and scored yet.", err=True)
        return
    print_table(list(filled), zip(*(cells[-MOST_ROWS:] for cells in filled.values()), strict=True))
    _note_hidden(len(table) - MOST_ROWS, "rows")


def _as_given(cell: Any) -> str | None:
    """A condition as text, with every digit, since it is to be run."""
    return None if cell is None else f"{cell:.15g}" if isinstance(cell, float) else str(cell)


def show_draws(samples: Sequence[Sequence[float]]) -> None:
    rows = list(zip(*samples[:MOST_DRAWS], strict=True))
    headers = ["row", *(f"draw_{k}" for k in range(1, min(len(samples), MOST_DRAWS) + 1))]
    print_table(headers, ((number, *row) for number, row in enumerate(rows[:MOST_ROWS], 1)))
    _note_hidden(len(rows) - MOST_ROWS, "rows")
    _note_hidden(len(samples) - MOST_DRAWS, "draws")


def show_diagnostics(report: Reply) -> None:
    say(*report["summary"].splitlines(), "")
    scored = {"this model": report["cross_validation"], **report["baselines"]}
    print_table(
        ("cross-validated", "crps", "rmse", "90% coverage"),
        ((name, s["crps"], s["rmse"], s["coverage"]) for name, s in scored.items()),
    )
    if report["verdicts"]:
        say("", *(each["message"] for each in report["verdicts"]))
    sections = {
        "relevance": ("column", "effect", "share"),
        "outliers": ("row", "line", "id", "observed", "median", "lower", "upper", "p_value"),
    }
    for name, columns in sections.items():
        if report[name]:
            say("", name.capitalize())
            filled = [c for c in columns if any(row.get(c) is not None for row in report[name])]
            print_table(filled, (list(map(row.get, filled)) for row in report[name]))


def _show_roles(model: Reply) -> None:
    target = model["target"]
    say(
        f"{target['column']} ({target['kind']}) from {model['n_rows']:,} rows. {target['reason']}",
        *other_targets(model),
        "",
    )
    print_table(
        ("column", "role", "values", "reason"),
        ((f["column"], f["role"], _values(f), f.get("reason")) for f in model["features"] or ()),
    )


def _values(feature: Reply) -> str:
    if (levels := feature.get("levels")) is None:
        if feature.get("min") is None:  # no cell of it could be read
            return ""
        return span_of(feature)
    hidden = len(levels) - LEVELS_SHOWN
    return ", ".join(levels[:LEVELS_SHOWN]) + (f" and {hidden} more" if hidden > 0 else "")


def _note_hidden(count: int, what: str) -> None:
    if count > 0:
        say(f"... and {count:,} more {what}. --output or --json gives them all.", err=True)
