"""A model's choices and hyperparameters, as JSON and as text."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from gpengine.fitted import Fitted
from gpengine.gp.member import bends
from gpengine.inference.inducing import Support
from gpengine.options import FitOptions
from gpengine.tables import Dataset

LEVELS_SHOWN = 6


def describe_table(dataset: Dataset, options: FitOptions, library_version: str) -> dict[str, Any]:
    return {
        "n_rows": len(dataset.y),
        "n_censored": 0 if dataset.sides is None else int(np.count_nonzero(dataset.sides)),
        "n_untried": len(dataset.untried),
        "data_sha256": dataset.sha256,
        **dataset.schema.model_dump(mode="json", exclude_none=True),
        "features": [feature.describe() for feature in dataset.schema.features],
        **({"time": time.describe()} if (time := dataset.schema.time) else {}),
        "n_retracted": len(dataset.retracted),
        "description": options.description,
        "settings": options.model_dump(mode="json", exclude_defaults=True, exclude={"description"}),
        "seed": options.seed,
        "library_version": library_version,
        "warnings": [warning.to_dict() for warning in dataset.warnings],
    }


def describe(fitted: Fitted) -> dict[str, Any]:
    heaviest, method = fitted.members[0], fitted.options.fit_method
    description = describe_table(fitted.dataset, fitted.options, fitted.library_version)
    description["warnings"] += [warning.to_dict() for warning in fitted.warnings]
    description["fit"] = {
        **heaviest.recipe.model_dump(mode="json"),
        "weight": fitted.scores[0].weight,
        "candidates": len(fitted.scores),
        "searched_rows": fitted.searched_rows,
        **_inference(heaviest.response.gp.support),
        "fit_method": "map" if method == "auto" else method,
        "averaged": sum(len(member.split) for member in fitted.members if member.draws),
        "log_evidence": heaviest.log_evidence,
        "hyperparameters": heaviest.hyperparameters,
        "jitter": heaviest.response.jitter,
        "seconds": fitted.seconds,
    }
    if fitted.sampling:
        description["fit"]["mcmc"] = fitted.sampling.model_dump()
    return description


def _inference(support: Support | None) -> dict[str, Any]:
    if support is None:
        return {"inference": "exact"}
    cells = 0 if support.tree is None else len(support.tree)
    return {"inference": "sparse", "inducing_points": len(support.points), "neighbourhoods": cells}


def summarise(description: dict[str, Any]) -> str:
    target, fit = description["target"], description["fit"]
    lines = [
        f"Model of {target['column']} ({target['kind']}), from {description['n_rows']:,} rows",
        f"  {target['reason']}",
        *_rows(description),
        "Features",
        *(f"  {_feature(feature, fit)}" for feature in description["features"]),
        f"Fit: the heaviest of {fit['candidates']} candidates, with weight {fit['weight']:.2g}",
        f"  kernel {fit['kernel']}, mean {fit['mean']}, noise {fit['noise']}",
        f"  {fit['likelihood']} likelihood on the {fit['output_transform']} scale",
        f"  log evidence {fit['log_evidence']:.1f}, in {fit['seconds']:.2g} s",
        *methods_used(fit),
        "Hyperparameters",
        *(f"  {name} = {_value(name, fit)}" for name in fit["hyperparameters"]),
    ]
    if description["warnings"]:
        lines += ["Warnings", *(f"  {warning['message']}" for warning in description["warnings"])]
    return "\n".join(lines)


def _rows(description: dict[str, Any]) -> Iterator[str]:
    if count := description.get("n_censored"):
        yield f"  Results that are only known to lie past a limit: {count:,}."
    if "error_factor" in description["fit"]["hyperparameters"]:
        yield "  The rows are weighted by their stated errors."
    if count := description.get("n_untried"):
        yield f"  Rows that are still untried: {count:,}."


def methods_used(fit: dict[str, Any]) -> Iterator[str]:
    if fit["inference"] == "sparse":
        cells = f" and {fit['neighbourhoods']:,} neighbourhoods" if fit["neighbourhoods"] else ""
        yield f"  sparse inference, on {fit['inducing_points']:,} inducing points{cells}"
    if fit["fit_method"] == "cv":
        yield "  hyperparameters chosen by leave-one-out cross-validation"
    if fit["averaged"]:
        yield f"  forecasts average over {fit['averaged']} draws of the hyperparameters"
    if mcmc := fit.get("mcmc"):
        yield (
            f"  hyperparameters sampled in {mcmc['chains']} chains: R-hat {mcmc['r_hat']:.3f}, "
            f"{mcmc['ess']:.0f} effective draws, {mcmc['divergences']} divergences"
        )


def span_of(feature: dict[str, Any]) -> str:
    """A numeric feature's range, with any unit."""
    low, high = (
        feature[end] if "dates" in feature else f"{feature[end]:g}" for end in ("min", "max")
    )
    return f"{low} to {high} {feature.get('unit', '')}".rstrip()


def _value(name: str, fit: dict[str, Any]) -> str:
    if drawn := fit.get("mcmc", {}).get("hyperparameters", {}).get(name):
        return f"{drawn['median']:.3g} (95%: {drawn['lower']:.3g} to {drawn['upper']:.3g})"
    return f"{fit['hyperparameters'][name]:.3g}"


def _feature(feature: dict[str, Any], fit: dict[str, Any]) -> str:
    if feature["role"] == "numeric":
        is_log = fit["input_transforms"][feature["column"]] == "log"
        is_bent = bends(fit["hyperparameters"], feature["column"])
        scale = ", on a log scale" if is_log else ", on a log-like scale" if is_bent else ""
        return f"{feature['column']}: numeric, {span_of(feature)}{scale}"
    levels = feature["levels"]
    more = f" and {len(levels) - LEVELS_SHOWN} more" if len(levels) > LEVELS_SHOWN else ""
    return f"{feature['column']}: {feature['role']}, {', '.join(levels[:LEVELS_SHOWN])}{more}"
