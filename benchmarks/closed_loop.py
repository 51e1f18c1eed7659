"""Campaigns as closed loops, beside BoTorch and BayBE at their documented defaults.

    python -m benchmarks.closed_loop [--seeds 10] [--only a,b] [--data ../shared/data]

Each starts from the same 10 random runs, then chooses 4 batches of 5: on a table, among the
conditions not yet run. Regret is what the best so far lacks, averaged over the rounds. For one
objective it is a share of the gap from the table's mean to its best. For several it is a share of
the front's hypervolume, above a point a tenth of the front's range below its worst. Times are CPU
seconds on one thread, and a batch's time includes its fit.
"""

import argparse
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from time import process_time

import numpy as np
import pandas as pd
import torch
from botorch.acquisition.logei import qLogNoisyExpectedImprovement
from botorch.acquisition.multi_objective.logei import qLogNoisyExpectedHypervolumeImprovement
from botorch.fit import fit_gpytorch_mll
from botorch.models import SingleTaskGP
from botorch.optim import optimize_acqf, optimize_acqf_discrete
from botorch.test_functions.multi_objective import DTLZ2, BraninCurrin
from botorch.utils.multi_objective.box_decompositions.dominated import DominatedPartitioning
from botorch.utils.multi_objective.hypervolume import infer_reference_point
from botorch.utils.multi_objective.pareto import is_non_dominated
from gpytorch.mlls import ExactMarginalLogLikelihood

import gpengine
from gpengine.numerics.threads import limit_threads

FIRST, ROUNDS, BATCH = 10, 4, 5
# A minus sign marks what is minimised.
TABLES = {
    "direct_arylation": "yield_fraction",
    "polymer_blends": "conductivity",
    "oxide_catalysts": "-overpotential",
    "perovskite_gaps": "-hse_gap",
    "printed_barrels": "toughness",
    "silver_nanoparticles": "spectrum_score",
    "redox_molecules": "-abs_lam_diff -ered -gsol",
    "lipid_nanoparticles": "drug_loading encap_efficiency -particle_diameter",
}
SIMULATED = {"branin_currin": BraninCurrin(), "dtlz2": DTLZ2(dim=4, num_objectives=2)}


@dataclass(frozen=True)
class Problem:
    """A table of every possible run or, beside a `function`, a dense sample of them."""

    table: pd.DataFrame
    signs: dict[str, int]
    function: Callable[[torch.Tensor], torch.Tensor] | None = None

    @classmethod
    def named(cls, name: str, folder: Path) -> "Problem":
        if function := SIMULATED.get(name):
            x = np.random.default_rng(0).random((100_000, function.dim))
            blank = cls(pd.DataFrame(x).add_prefix("x"), {"f0": -1, "f1": -1}, function)
            return cls(blank.measured(blank.table), blank.signs, function)
        signs = {own.lstrip("-"): -1 if own[0] == "-" else 1 for own in TABLES[name].split()}
        table = pd.read_csv(folder / f"{name}.csv")
        return cls(
            table.groupby([c for c in table if c not in signs], as_index=False).mean(), signs
        )

    @cached_property
    def conditions(self) -> pd.DataFrame:
        return self.table.drop(columns=list(self.signs))

    @cached_property
    def levels(self) -> dict[str, list[str]]:
        return {
            n: sorted(set(own))
            for n, own in self.conditions.select_dtypes(exclude="number").items()
        }

    def left(self, runs: pd.DataFrame) -> pd.DataFrame:
        return self.conditions.drop(runs.index)

    def measured(self, rows: pd.DataFrame) -> pd.DataFrame:
        if self.function is None:
            return self.table.loc[rows.index]
        results = self.function(torch.tensor(rows.to_numpy())).numpy()
        return rows.assign(**dict(zip(self.signs, results.T, strict=True)))

    def merits(self, runs: pd.DataFrame) -> torch.Tensor:
        return torch.tensor(runs[list(self.signs)].to_numpy() * list(self.signs.values()))

    @cached_property
    def front(self) -> torch.Tensor:
        merits = self.merits(self.table)
        return merits[is_non_dominated(merits)]

    def regret(self, runs: pd.DataFrame) -> float:
        found, front = self.merits(runs), self.front
        if len(self.signs) == 1:
            return float(
                (front.max() - found.max()) / (front.max() - self.merits(self.table).mean())
            )
        below = infer_reference_point(front)
        own, best = (DominatedPartitioning(below, y).compute_hypervolume() for y in (found, front))
        return float(1 - own / best)


Method = Callable[[Problem, pd.DataFrame, int], pd.DataFrame]
"""From the runs so far and a seed to the next conditions."""


def ours(problem: Problem, runs: pd.DataFrame, seed: int) -> pd.DataFrame:
    numeric = [name for name in problem.conditions if name not in problem.levels]
    model = gpengine.fit(runs, targets=list(problem.signs), levels=problem.levels, numeric=numeric)
    goals = {name: "maximize" if sign > 0 else "minimize" for name, sign in problem.signs.items()}
    if problem.function:
        bounds = dict.fromkeys(numeric, (0, 1))
        return pd.DataFrame(model.suggest(BATCH, objectives=goals, bounds=bounds, seed=seed).rows)
    left = problem.left(runs)
    batch = model.suggest(BATCH, objectives=goals, candidates=left, seed=seed)
    return left.iloc[[each.candidate - 1 for each in batch]]


def botorch(problem: Problem, runs: pd.DataFrame, seed: int) -> pd.DataFrame:
    """qLogNEI or qLogNEHVI, with labels one-hot and numbers from 0 to 1."""
    torch.manual_seed(seed)
    if problem.function:
        x = torch.tensor(runs[problem.conditions.columns].to_numpy())
    else:
        coded = pd.get_dummies(problem.conditions).astype(float)
        coded = (coded - coded.min()) / (coded.max() - coded.min())
        x = torch.tensor(coded.loc[runs.index].to_numpy())
    model = SingleTaskGP(x, y := problem.merits(runs))
    fit_gpytorch_mll(ExactMarginalLogLikelihood(model.likelihood, model))
    if len(problem.signs) == 1:
        gain = qLogNoisyExpectedImprovement(model, X_baseline=x)
    else:
        below = infer_reference_point(y[is_non_dominated(y)])
        gain = qLogNoisyExpectedHypervolumeImprovement(model, below, x, prune_baseline=True)
    if problem.function:
        box = torch.tensor([[0.0], [1.0]]).expand(2, x.shape[1]).double()
        chosen, _ = optimize_acqf(gain, box, BATCH, 10, 512, sequential=True)
        return pd.DataFrame(chosen.numpy(), columns=problem.conditions.columns)
    left = problem.left(runs)
    choices = torch.tensor(coded.loc[left.index].to_numpy())
    chosen, _ = optimize_acqf_discrete(gain, q=BATCH, choices=choices, max_batch_size=256)
    return left.iloc[torch.cdist(chosen, choices).argmin(dim=1).numpy()]


def baybe(problem: Problem, runs: pd.DataFrame, seed: int) -> pd.DataFrame:
    from baybe import Campaign
    from baybe.parameters import CategoricalParameter, NumericalDiscreteParameter
    from baybe.searchspace import SearchSpace
    from baybe.targets import NumericalTarget

    torch.manual_seed(seed)
    parameters = [
        (CategoricalParameter if name in problem.levels else NumericalDiscreteParameter)(
            name, sorted(set(own))
        )
        for name, own in problem.conditions.items()
    ]
    ((target, sign),) = problem.signs.items()
    campaign = Campaign(
        SearchSpace.from_dataframe(problem.conditions, parameters),
        NumericalTarget(target, minimize=sign < 0),
        allow_recommending_already_measured=False,
    )
    campaign.add_measurements(runs)
    return campaign.recommend(BATCH)


def campaign(problem: Problem, method: Method, seed: int) -> tuple[float, float]:
    """The regret, and the seconds for a batch."""
    runs, rounds = problem.table.sample(FIRST, random_state=seed), []
    for _ in range(ROUNDS):
        start = process_time()
        chosen = method(problem, runs, seed)
        seconds = process_time() - start
        runs = pd.concat([runs, problem.measured(chosen)])
        rounds.append((problem.regret(runs), seconds))
    assert problem.function or len(set(runs.index)) == FIRST + ROUNDS * BATCH
    return tuple(np.mean(rounds, axis=0))


def report(name: str, found: dict[str, np.ndarray]) -> None:
    """Each array has the regret and the seconds of each seed, with ours first."""
    print(name)
    for method, own in found.items():
        (regret, seconds), lead = own.mean(axis=0), own[:, 0] - found["ours"][:, 0]
        error = (lead if lead.any() else own[:, 0]).std(ddof=1) / np.sqrt(len(own))
        behind = f", behind by {lead.mean():+.3f}" if method != "ours" else ""
        print(
            f"  {method:8} {seconds:5.2f} s, regret {regret:.3f}{behind} ± {error:.3f}", flush=True
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--only", default=",".join([*TABLES, *SIMULATED]))
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    asked = parser.parse_args()
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    limit_threads(1)
    kinds: dict[str, list[dict[str, np.ndarray]]] = {}
    for name in asked.only.split(","):
        problem = Problem.named(name, asked.data)
        methods = [ours, botorch, *[baybe] * (len(problem.signs) == 1)]
        found = {
            m.__name__: np.array([campaign(problem, m, seed) for seed in range(asked.seeds)])
            for m in methods
        }
        report(name, found)
        kinds.setdefault("one objective" if baybe in methods else "several", []).append(found)
    for kind, each in kinds.items():
        report(kind, {m: np.mean([own[m] for own in each], axis=0) for m in each[0]})


if __name__ == "__main__":
    main()
