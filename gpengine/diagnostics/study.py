"""Runs the costly diagnostics once, and scores them on any scale."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from gpengine.curves.held_out import reweighted
from gpengine.curves.priors import Priors
from gpengine.diagnostics.cross_validation import (
    LOWER,
    UPPER,
    Folds,
    Forecasts,
    calibration,
    rescaling,
    scores,
)
from gpengine.diagnostics.groups import describe_groups
from gpengine.diagnostics.learners import Learner, Mixed, Refitted, baselines, plain_process
from gpengine.diagnostics.outliers import censoring, outliers
from gpengine.diagnostics.relevance import relevance
from gpengine.diagnostics.summary import summarise
from gpengine.diagnostics.verdicts import Debate, about_labs, debates, verdict
from gpengine.errors import Notice
from gpengine.fitted import Fitted
from gpengine.numerics import Array
from gpengine.numerics.threads import blas_threads
from gpengine.predictive.ensemble import Ensemble
from gpengine.predictive.scores import crps

MOST_SCORED = 10_000  # rows
MOST_STUDIED = 10_000  # conditions of a sparse model
MOST_OF_CURVES = (
    1_500  # conditions, since Hill curves are sampled again for each way of holding out
)
MOST_GROUPS_LEFT_OUT = 3
LEAST_SKILL = 0.05  # the share of the average's CRPS that a useful model saves


@dataclass(frozen=True, repr=False)
class Diagnostics:
    """The fields of GET /models/{ref}/diagnostics, as plain lists and dicts."""

    summary: str
    candidates: list[dict[str, Any]]
    cross_validation: dict[str, Any]
    baselines: dict[str, dict[str, Any]]
    groups: dict[str, Any]
    verdicts: list[dict[str, Any]]
    relevance: list[dict[str, Any]]
    outliers: list[dict[str, Any]]
    warnings: list[dict[str, Any]]

    def to_dict(self) -> dict[str, Any]:
        """As the HTTP API gives it."""
        return dict(vars(self))

    def __repr__(self) -> str:
        return self.summary


class HeldOut(NamedTuple):
    forecasts: Mapping[str, dict[str | None, Forecasts]]
    """By learner, and by the group column left out."""
    outliers: list[dict[str, Any]]


class Study:
    """The diagnostics of one model, each computed when it is first needed."""

    def __init__(self, fitted: Fitted, ensemble: Ensemble) -> None:
        self.fitted, self.ensemble, self.data = fitted, ensemble, fitted.modelled
        self._studied = np.arange(len(self.data.x))
        if fitted.is_sparse and len(self.data.replicates) > MOST_STUDIED:
            self._studied = self.data.some_sets(MOST_STUDIED, seed=0)
        elif fitted.curves and len(self.data.replicates) > MOST_OF_CURVES:
            self._studied = fitted.curves.layout.some_curves(MOST_OF_CURVES)
        if len(self._studied) < len(self.data.x):
            self.data = self.data.rows(self._studied)

    def report(self, scale: str) -> Diagnostics:
        rescale = rescaling(scale, self.data.observed)
        with blas_threads(len(self.data.replicates)):
            own = self._scored(None) | self._findings
        warnings = [w for w in self.fitted.dataset.warnings if w.code == "possible_leak"]
        if (
            own["cross_validation"]["crps"]
            >= (1 - LEAST_SKILL) * own["baselines"]["average"]["crps"]
        ):
            message = (
                "This model forecasts little or no better than the target's average. The columns "
                "may not drive the target, or there may be too few rows to show it."
            )
            warnings.append(Notice("no_better_than_average", message))
        if len(self.data.x) < len(self.fitted.data.x):
            message = (
                f"Cross-validation and the search for outliers used {len(self.data.x):,} rows "
                "chosen at random. The model learned from them all, so it is likely to do better."
            )
            warnings.append(Notice("studied_on_a_subset", message))
        scored = self._scored(rescale) if rescale else own
        observed = self.data.observed.values[self._folds[None].scored]
        return Diagnostics(
            summary=summarise(self.fitted, own, [warning.message for warning in warnings]),
            candidates=[each.describe() for each in self.fitted.scores],
            cross_validation={
                "scale": scale,
                **scored["cross_validation"],
                "calibration": calibration(
                    observed, self._reported(self._held_out.forecasts["model"][None])
                ),
                "rows": self._rows(),
            },
            baselines=scored["baselines"],
            warnings=[warning.to_dict() for warning in warnings],
            **deepcopy(self._findings),
        )

    @cached_property
    def _folds(self) -> dict[str | None, Folds]:
        """By the group column left out, or None for replicate sets."""
        data = self.data
        scored = np.sort(np.random.default_rng(0).permutation(len(data.x))[:MOST_SCORED])
        several = [name for name, k in data.groups.items() if np.ptp(data.x[:, k])]
        coarsest = sorted(several, key=lambda name: len(data.levels(name)))[:MOST_GROUPS_LEFT_OUT]
        by_group = {name: Folds.of_groups(data, name, scored) for name in coarsest}
        return {None: Folds.of_sets(data, scored), **dict[str | None, Folds](by_group.items())}

    @cached_property
    def _held_out(self) -> HeldOut:
        """All that needs the refitted model, so that its large matrices are not kept."""
        lab, scored, model = self._lab, self._folds[None].scored, self._model
        if isinstance(model, Mixed):
            alone: Iterable[Any] = [
                (self._studied[scored], model.held_out(scored, whole_sets=False))
            ]
        else:
            assert self.fitted.curves is not None
            alone = reweighted(self.fitted.curves, self._studied[scored])
        learners: dict[str, Learner] = {"model": model, **baselines(self.fitted, self.data, lab)}
        forecasts = {
            name: {
                column: learner.forecast(folds)
                for column, folds in self._folds.items()
                if name != "separate" or column is None or column != lab  # it has no new lab
            }
            for name, learner in learners.items()
        }
        odd = outliers(alone, self.fitted.data.observed, self.fitted.dataset)
        return HeldOut(forecasts, odd)

    @property
    def _model(self) -> Mixed | Refitted:
        fitted = self.fitted
        return Refitted(Priors(self.data)) if fitted.curves else Mixed.of_model(fitted, self.data)

    @cached_property
    def relevance(self) -> list[dict[str, Any]]:
        dataset = self.fitted.dataset
        leaks = {warning.column for warning in dataset.warnings if warning.code == "possible_leak"}
        return relevance(self.ensemble, self.fitted.data.rows(self._studied), leaks)

    @cached_property
    def _findings(self) -> dict[str, Any]:
        return {
            "groups": describe_groups(self.ensemble, self.fitted.data),
            "verdicts": list(self._verdicts()),
            "relevance": self.relevance,
            "outliers": self._held_out.outliers,
        }

    def _verdicts(self) -> Iterator[dict[str, Any]]:
        folds, held = self._folds[None], self._held_out.forecasts
        observed, clusters = self.data.observed.values[folds.scored], folds.of_row[folds.scored]

        def judged(debate: Debate, each: Iterable[Forecasts]) -> dict[str, Any]:
            first, second = (crps(observed, self._reported(own).quantiles) for own in each)
            return verdict(debate, first, second, clusters)

        ranked = [entry["column"] for entry in self.relevance]
        for debate, rivals in debates(self.fitted, self.data, ranked):
            yield judged(debate, (rival.forecast(folds) for rival in rivals))
        related = held["model"][None]
        if self._lab and self.fitted.curves:  # so that only the labs' treatment differs
            recipe = plain_process(self.fitted, self.data)
            related = Mixed.of_recipe(self.data, *recipe, sparse=False).forecast(folds)
        for name, debate in about_labs(self._lab).items() if self._lab else ():
            yield judged(debate, (related, held[name][None]))

    @property
    def _lab(self) -> str | None:
        """The group column with the fewest levels."""
        return next((name for name in self._folds if name is not None), None)

    def _scored(self, rescale: Callable[[Array], Array] | None) -> dict[str, Any]:
        observed, each = self.data.observed.values[self._folds[None].scored], {}
        for name, by_column in self._held_out.forecasts.items():
            found = {
                column: {
                    **scores(observed, self._reported(held), rescale),
                    "folds": len(self._folds[column]),
                }
                for column, held in by_column.items()
            }
            each[name] = {**found.pop(None), "leave_group_out": found}
        return {"cross_validation": each.pop("model"), "baselines": each}

    def _reported(self, held: Forecasts) -> Forecasts:
        return held.as_reported(self.data.observed, self._folds[None].scored)

    def _rows(self) -> list[dict[str, Any]]:
        scored, (mean, quantiles) = (
            self._folds[None].scored,
            self._held_out.forecasts["model"][None],
        )
        columns = {
            "row": self.fitted.dataset.rows[self._studied[scored]],
            "observed": self.data.observed.values[scored],
            "mean": mean,
            "lower": quantiles[:, LOWER],
            "upper": quantiles[:, UPPER],
        }
        rows = zip(*(column.tolist() for column in columns.values()), strict=True)
        marks = (censoring(self.data.observed, index) for index in scored)
        return [
            dict(zip(columns, r, strict=True)) | mark for r, mark in zip(rows, marks, strict=True)
        ]
