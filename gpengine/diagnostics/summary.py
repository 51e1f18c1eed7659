"""The diagnostics in a few sentences, for someone who is not a statistician."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from gpengine.fitted import Fitted
from gpengine.gp.recipe import NO_RESPONSE, PLANE, Recipe
from gpengine.tables.dataset import in_words

SCALES = {
    "identity": "on its own scale",
    "log": "on a log scale, as its scatter grows with its size",
    "logit": "on the logit scale, which stretches values near the bounds",
    "arcsine": "on the arcsine scale, which gently stretches values near the bounds",
}
CAUSES = {"response": "the response", "inputs": "the conditions", "labels": "the lab or factor"}
AGREEMENT = ((0.9, "little"), (0.5, "part"), (0.0, "most"))
# A story with this much weight shows in a 95% interval. The others are shares of the variance.
PLAUSIBLE, LITTLE_NOISE, MOSTLY_NOISE = 0.05, 0.2, 0.5
WORTH_NAMING = 0.1  # share of relevance
FEW_LARGE = 4  # RMSE over the median miss, which is 1.5 for normal errors


def summarise(fitted: Fitted, found: dict[str, Any], warnings: Sequence[str]) -> str:
    """Write the summary. `found` holds the other diagnostics, on the target's own scale."""
    return " ".join(
        [*warnings, *_drivers(found), *_accuracy(fitted, found), *_groups(found), *_choices(fitted)]
    )


def _choices(fitted: Fitted) -> Iterator[str]:
    recipe, target = fitted.recipe, fitted.dataset.schema.target.column
    tried, kept = len(fitted.scores), len(fitted.weights)
    lead = "The model"
    if tried > 1:
        blend = "the one" if kept == 1 else f"a blend of the {kept}"
        yield f"The forecast is {blend} of {tried} models that the rows support best."
        lead = "It" if kept == 1 else "The main one"
    how = recipe.traits.wording.format(scale=SCALES[recipe.output_transform])
    yield f"{lead} treats {target} {how}."
    yield _shape(recipe) if np.ptp(fitted.data.observed.values) else "Every result is the same."
    if recipe.curves:
        return
    if _cannot_tell_noise(fitted):
        yield (
            "These rows can't tell a real curve from scatter, so the forecast allows for both. "
            "Repeating a few runs would settle it."
        )
    if logged := [name for name in recipe.input_transforms if fitted.members[0].is_log_like(name)]:
        yield f"Changes in {_listed(logged)} count for more at the low end than at the high."
    if recipe.drifts:
        own = "".join(f", and each {name} in its own way" for name in recipe.drifting[:1])
        yield f"The results drift with time{own}."
        yield "Forecasts are for the latest time, unless a row gives one."
    if recipe.noise_follows:
        yield f"The scatter changes with {_listed([CAUSES[c] for c in recipe.noise_follows])}."


def _cannot_tell_noise(fitted: Fitted) -> bool:
    """Whether the mixture holds both that noise is most of the variance, and that it is little."""
    data, shares, weights = fitted.data, [], []
    # Replicates show the scatter, and so does counting.
    if not data.varying or len(data.replicates) < len(data.x) or data.observed.trials is not None:
        return False
    for member, weight in zip(fitted.members, fitted.weights, strict=True):
        part = member.forecasting["response"]
        own = np.ravel(part.gp.mean_noise(part.theta))
        shares += own.tolist()
        weights += [weight / len(own)] * len(own)
    least, most = np.quantile(
        shares, [PLAUSIBLE, 1 - PLAUSIBLE], weights=weights, method="inverted_cdf"
    )
    return bool(least < LITTLE_NOISE and most > MOSTLY_NOISE)


def _shape(recipe: Recipe) -> str:
    if not recipe.input_transforms:
        return "The labels alone set the response."
    if recipe.mean == "hill":
        return "The response follows a Hill curve along the dose, except where the rows say not."
    if "periodic" in recipe.kernel:
        return "The response has a repeating cycle."
    if recipe.kernel == NO_RESPONSE:
        return "The response doesn't change with the numeric columns."
    if recipe.kernel == PLANE:
        return "A straight-line response was enough on that scale."
    curve = "a jagged curve" if recipe.kernel == "matern12" else "a smooth curve"
    trend = (
        ", about a straight trend that carries on beyond the data"
        if recipe.mean == "linear"
        else ""
    )
    return f"The response is {curve}{trend}."


def _accuracy(fitted: Fitted, found: dict[str, Any]) -> Iterator[str]:
    ours, average = found["cross_validation"], found["baselines"]["average"]
    if fitted.dataset.schema.target.kind == "binary":
        yield (
            f"On conditions that it had not seen, the chance that the model gave was typically "
            f"{ours['median_miss']:.0%} from the outcome, where the overall rate was "
            f"{average['median_miss']:.0%} from it."
        )
    else:
        yield (
            f"On conditions that it had not seen, the model typically missed by "
            f"{_rough(ours['median_miss'])}, where guessing the average missed by "
            f"{_rough(average['median_miss'])}, and its 90% intervals held "
            f"{ours['coverage']:.0%} of the results."
        )
        if ours["rmse"] > FEW_LARGE * ours["median_miss"]:
            yield f"A few misses were far larger, and bring the RMSE to {_rough(ours['rmse'])}."
    if odd := found["outliers"]:
        start = "One result looks" if len(odd) == 1 else f"{len(odd):,} results look"
        yield f"{start} unusual: {_listed(list(dict.fromkeys(map(in_words, odd))), 3)}."


def _rough(value: float) -> str:
    return f"{float(f'{value:.2g}'):,g}"


def _drivers(found: dict[str, Any]) -> Iterator[str]:
    main = [entry["column"] for entry in found["relevance"] if entry["share"] >= WORTH_NAMING]
    if main and len(found["relevance"]) > 1:
        yield f"The forecast depends most on {_listed(main)}."


def _groups(found: dict[str, Any]) -> Iterator[str]:
    within = found["groups"]["within_sd"]
    for group in found["groups"]["columns"]:
        if len(group["levels"]) > 1:
            verdict = next(words for least, words in AGREEMENT if group["similarity"] >= least)
            yield (
                f"The levels of {group['column']} account for {verdict} of the variation. Over all "
                "the conditions, a new one would depart from the average by about "
                f"{_rough(group['between_sd'])}, and a replicate scatters by {_rough(within)}."
            )
            if apart := [v["level"] for v in group["levels"] if _is_apart(v, group["between_sd"])]:
                verb = "stands" if len(apart) == 1 else "stand"
                yield f"Of the known ones, {_listed(apart)} {verb} apart."


def _is_apart(level: dict[str, Any], between_sd: float) -> bool:
    is_clear = level["lower"] > 0 or level["upper"] < 0
    return bool(is_clear and abs(level["offset"]) > 2 * between_sd)


def _listed(names: Sequence[str], most: int = 5) -> str:
    shown = [*names[:most], f"{len(names) - most} more"] if len(names) > most else list(names)
    return shown[0] if len(shown) == 1 else f"{', '.join(shown[:-1])} and {shown[-1]}"
