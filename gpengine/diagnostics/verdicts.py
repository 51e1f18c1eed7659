"""The lab's usual debates, each settled by held-out forecasts, or said to be open."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from gpengine.diagnostics.learners import Mixed, plain_process
from gpengine.errors import FitError
from gpengine.fitted import Fitted
from gpengine.gp.recipe import Recipe
from gpengine.gp.training_data import TrainingData
from gpengine.likelihoods import DEFAULT_LIKELIHOOD
from gpengine.numerics import Array, Indices
from gpengine.predictive.scores import mean_interval

MOST_COLUMNS = 2  # each costs a fit or two
WIDE_RATIO = (
    10  # of a column's largest value to its smallest above 0; below it, a log is nearly a line
)
NEGLIGIBLE = 0.02  # of the CRPS


class Debate(NamedTuple):
    """Two ways to model a table, each by its name and its wording."""

    question: str
    column: str
    options: tuple[str, str]
    wordings: tuple[str, str]


def debates(
    fitted: Fitted, data: TrainingData, ranked: list[str]
) -> Iterator[tuple[Debate, list[Mixed]]]:
    """The heaviest candidate on two scales of its output, and of the inputs that matter most."""
    recipe, known = plain_process(fitted, data)
    if not np.ptp(data.observed.values) or fitted.options.noise == "none":
        return
    rivals = [*list(_inputs(recipe, data, ranked))[:MOST_COLUMNS], *_output(recipe, fitted, data)]
    for debate, recipes in rivals:
        try:
            yield (
                debate,
                [Mixed.of_recipe(data, r, known, fitted.is_sparse) for r in recipes],
            )
        except FitError:
            continue


def _inputs(
    recipe: Recipe, data: TrainingData, ranked: list[str]
) -> Iterator[tuple[Debate, list[Recipe]]]:
    for name in (name for name in ranked if name in data.varying):
        feature, values = data.features[data.varying[name]], data.x[:, data.varying[name]]
        above = np.unique(values[values > 0])
        is_wide = len(above) > 2 and above[-1] >= WIDE_RATIO * above[0]
        if is_wide and values.min() >= 0 and not feature.zero and "periodic" not in recipe.kernel:
            # A zero has no log, so the log then gets a learned offset.
            kinds = ("log" if values.min() > 0 else "warp", "identity")
            wordings = (f"a log of {name}", f"{name} as it is")
            yield (
                Debate("input_scale", name, ("log", "raw"), wordings),
                [recipe.but(input_transforms=recipe.input_transforms | {name: k}) for k in kinds],
            )


def _output(
    recipe: Recipe, fitted: Fitted, data: TrainingData
) -> Iterator[tuple[Debate, list[Recipe]]]:
    tried, name = (
        DEFAULT_LIKELIHOOD.transforms_to_try(data.observed),
        fitted.dataset.schema.target.column,
    )
    for scale in ("logit", "log"):
        if scale in tried and not isinstance(recipe.mean, float) and isinstance(recipe.noise, str):
            fields = {"likelihood": DEFAULT_LIKELIHOOD.name, "noise": "constant"}
            yield (
                Debate(
                    "output_scale",
                    name,
                    (scale, "raw"),
                    (f"a {scale} of {name}", f"{name} as it is"),
                ),
                [
                    recipe.but(
                        **fields,
                        output_transform=t,
                        squeeze=DEFAULT_LIKELIHOOD.squeeze(data.whole, t),
                    )
                    for t in (scale, "identity")
                ],
            )


def about_labs(lab: str) -> Mapping[str, Debate]:
    """By the baseline that the model is set against."""
    related = f"relating the levels of {lab}"
    return {
        "pooled": Debate("groups", lab, ("related", "pooled"), (related, "pooling them")),
        "separate": Debate(
            "groups", lab, ("related", "separate"), (related, "a separate model for each")
        ),
    }


def verdict(debate: Debate, first: Array, second: Array, folds: Indices) -> dict[str, Any]:
    """From each row's held-out CRPS under the two options. Rows of one fold count as one."""
    mean, lower, upper = mean_interval(first - second, folds)
    size, winner = max(float(first.mean()), float(second.mean()), 1e-300), None
    one, other = debate.wordings
    if lower is None or upper is None:
        sentence = f"The data can't tell {one} from {other}."
    elif lower > 0 or upper < 0:
        winner, best, worst = (
            (debate.options[0], one, other) if upper < 0 else (debate.options[1], other, one)
        )
        low, high = sorted((abs(lower) / size, abs(upper) / size))
        span = f"{low:.0%} to {high:.0%}" if high < 1 else f"at least {low:.0%}"
        gain = f"{abs(mean) / size:.0%} ({span})"
        sentence = (
            f"Forecasts are better with {best} than with {worst}: their error is lower by {gain}."
        )
    elif max(-lower, upper) >= size:
        sentence = f"The data can't tell {one} from {other}: either may be far better."
    elif max(-lower, upper) < NEGLIGIBLE * size:
        sentence = f"It makes no difference whether the model uses {one} or {other}."
    else:
        sentence = (
            f"The data can't tell {one} from {other}: the first may be up to {-lower / size:.0%} "
            f"better, or {upper / size:.0%} worse."
        )
    return {
        "question": debate.question,
        "column": debate.column,
        "options": list(debate.options),
        "crps": [float(first.mean()), float(second.mean())],
        "difference": {"mean": mean, "lower": lower, "upper": upper},
        "winner": winner,
        "message": sentence,
    }
