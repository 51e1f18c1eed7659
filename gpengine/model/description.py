"""A model's choices and hyperparameters, as JSON and as text."""

from collections.abc import Iterator, Mapping, Sequence
from hashlib import sha256
from typing import Any

import numpy as np

from gpengine.curves.member import Curves
from gpengine.fitted import Fitted
from gpengine.gp.member import bends
from gpengine.inference.inducing import Support
from gpengine.options import FitOptions
from gpengine.tables import Dataset
from gpengine.tables.several import distinct_notices, joined_count, untried_by_all

LEVELS_SHOWN = 6


def describe_table(
    each: Sequence[Dataset], options: FitOptions, library_version: str
) -> dict[str, Any]:
    """`each` has a dataset for every target, and `options` are the first one's."""
    schema, widest = each[0].schema, max(each, key=lambda own: len(own.y)).schema
    hashes = "".join(own.sha256 for own in each)
    targets = [
        own.schema.target.model_dump(mode="json", exclude_none=True) | {"n_rows": len(own.y)}
        for own in each
    ]
    first = options.targets[0] if options.targets else ""
    unsaid = {"description", *(first if isinstance(first, dict) else ())}
    return {
        "n_rows": joined_count(each),
        "n_censored": sum(
            int(np.count_nonzero(own.sides)) for own in each if own.sides is not None
        ),
        "n_untried": len(untried_by_all(each)),
        "data_sha256": hashes if len(each) == 1 else sha256(hashes.encode()).hexdigest(),
        **schema.model_dump(mode="json", exclude_none=True),
        **({"targets": targets} if options.targets else {}),
        "features": [feature.describe() for feature in widest.features],
        **({"time": time.describe()} if (time := widest.time) else {}),
        "n_retracted": len({name for own in each for name in own.retracted}),
        "description": options.description,
        "settings": options.model_dump(mode="json", exclude_defaults=True, exclude=unsaid),
        "seed": options.seed,
        "library_version": library_version,
        "warnings": [w.to_dict() for w in distinct_notices(own.warnings for own in each)],
    }


def targets_of(description: Mapping[str, Any]) -> list[dict[str, Any]]:
    return description.get("targets") or [description["target"]]


def describe(fits: Sequence[Fitted]) -> dict[str, Any]:
    first = fits[0]
    description = describe_table(
        [own.dataset for own in fits], first.options, first.library_version
    )
    description["warnings"] += [w.to_dict() for w in distinct_notices(f.warnings for f in fits)]
    description["fit"] = _fit(first)
    for target, own in zip(description.get("targets", ()), fits, strict=False):
        target["fit"] = _fit(own)
    return description


def _fit(fitted: Fitted) -> dict[str, Any]:
    return {
        **fitted.recipe.model_dump(mode="json"),
        "weight": fitted.scores[0].weight,
        "candidates": len(fitted.scores),
        "searched_rows": fitted.searched_rows,
        **(_of_curves(fitted.curves) if fitted.curves else _of_processes(fitted)),
        "log_evidence": fitted.log_evidence,
        "seconds": fitted.seconds,
        **({"informed_by": fitted.helper.column} if fitted.helper else {}),
        **({"mcmc": fitted.sampling.model_dump()} if fitted.sampling else {}),
    }


def _of_curves(curves: Curves) -> dict[str, Any]:
    how = {"inference": "exact", "fit_method": "map", "averaged": curves.most_draws}
    return how | {"hyperparameters": curves.hyperparameters, "jitter": 0.0}


def _of_processes(fitted: Fitted) -> dict[str, Any]:
    heaviest, method = fitted.members[0], fitted.options.fit_method
    return {
        **_inference(heaviest.response.gp.support),
        "fit_method": "map" if method == "auto" else method,
        "averaged": sum(len(member.split) for member in fitted.members if member.draws),
        "hyperparameters": heaviest.hyperparameters,
        "jitter": heaviest.response.jitter,
    }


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
        *other_targets(description),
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
    for field in ("vehicle", "blank"):
        for column, level in description.get("dose", {}).get(field, {}).items():
            yield f"  The {field} is {column} {level}."
    if count := description.get("n_untried"):
        yield f"  Rows that are still untried: {count:,}."


def other_targets(description: dict[str, Any]) -> Iterator[str]:
    for own in targets_of(description)[1:]:
        helper = (own.get("fit") or {}).get("informed_by")
        leaning = f", helped by {helper}" if helper else ""
        yield f"  Also of {own['column']} ({own['kind']}), with {own['n_rows']:,} results{leaning}."


def methods_used(fit: dict[str, Any]) -> Iterator[str]:
    if fit["inference"] == "sparse":
        cells = f" and {fit['neighbourhoods']:,} neighbourhoods" if fit["neighbourhoods"] else ""
        yield f"  sparse inference, on {fit['inducing_points']:,} inducing points{cells}"
    if fit.get("informed_by"):
        yield f"  the forecast of {fit['informed_by']} is one of its inputs"
    if fit["fit_method"] == "cv":
        yield "  hyperparameters chosen by leave-one-out cross-validation"
    if fit.get("curves"):
        yield f"  Hill curves along the dose, pooled, as {fit['averaged']:,} draws"
    elif fit["averaged"]:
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
