"""direct_arylation as a closed loop, beside BoTorch's qLogNEI and random choice.

    python -m benchmarks.closed_loop [--seeds 3] [--data ../shared/data]

Each starts from the same 10 random runs, then chooses 8 batches of 5 among the conditions not yet
run. The target is stated for 20 seeds. Times are CPU seconds on one thread, and a batch's time
includes its fit. It needs `pip install botorch`.
"""

import argparse
import warnings
from collections.abc import Callable
from pathlib import Path
from time import process_time

import numpy as np
import pandas as pd
import torch
from botorch.acquisition.logei import qLogNoisyExpectedImprovement
from botorch.fit import fit_gpytorch_mll
from botorch.models import SingleTaskGP
from botorch.optim import optimize_acqf_discrete
from gpytorch.mlls import ExactMarginalLogLikelihood

import gpengine
from gpengine.numerics.threads import limit_threads

TARGET, LABELS, NUMERIC = "yield_fraction", ["ligand", "base", "solvent"], ["conc", "temp_c"]
FIRST, ROUNDS, BATCH = 10, 8, 5

Choose = Callable[[], np.ndarray]
Fit = Callable[[pd.DataFrame, np.ndarray, np.ndarray, int], Choose]
"""From the table, the rows run, the rows left and a seed, to a function that picks the next."""


def ours(table: pd.DataFrame, run: np.ndarray, left: np.ndarray, seed: int) -> Choose:
    # As groups, since ten runs can't include all twelve ligands, and an unseen factor is an error.
    model = gpengine.fit(table.iloc[run], TARGET, groups=LABELS, numeric=NUMERIC)

    def choose() -> np.ndarray:
        offered = table.iloc[left].drop(columns=TARGET)
        batch = model.suggest(BATCH, candidates=offered, allow_new_groups=True, seed=seed)
        return left[[each.candidate - 1 for each in batch]]

    return choose


def botorch(table: pd.DataFrame, run: np.ndarray, left: np.ndarray, seed: int) -> Choose:
    """Its defaults, with labels one-hot and numbers from 0 to 1."""
    torch.manual_seed(seed)
    numbers = table[NUMERIC] - table[NUMERIC].min()
    columns = [pd.get_dummies(table[LABELS]), numbers / numbers.max()]
    x = torch.tensor(pd.concat(columns, axis=1).to_numpy(float))
    model = SingleTaskGP(x[run], torch.tensor(table[[TARGET]].to_numpy()[run]))
    fit_gpytorch_mll(ExactMarginalLogLikelihood(model.likelihood, model))

    def choose() -> np.ndarray:
        acquisition = qLogNoisyExpectedImprovement(model, X_baseline=x[run])
        chosen, _ = optimize_acqf_discrete(acquisition, q=BATCH, choices=x[left])
        return torch.cdist(chosen, x).argmin(dim=1).numpy()

    return choose


def at_random(table: pd.DataFrame, run: np.ndarray, left: np.ndarray, seed: int) -> Choose:
    return lambda: np.random.default_rng([seed, len(run)]).choice(left, BATCH, replace=False)


def campaign(table: pd.DataFrame, fit: Fit, seed: int) -> np.ndarray:
    """For each round: the best yield so far, and the seconds to fit and to choose."""
    run, rounds = np.random.default_rng(seed).choice(len(table), FIRST, replace=False), []
    for _ in range(ROUNDS):
        start = process_time()
        choose = fit(table, run, np.setdiff1d(np.arange(len(table)), run), seed)
        fitted = process_time()
        run = np.append(run, choose())
        rounds.append((table[TARGET].iloc[run].max(), fitted - start, process_time() - fitted))
    assert len(set(run)) == FIRST + ROUNDS * BATCH
    return np.array(rounds)


def report(found: dict[str, np.ndarray]) -> None:
    """Each array is by seed, round and figure."""
    print(f"\n{'':9}{'best yield':>11}{'at the end':>12}{'fit, s':>8}{'choice, s':>11}")
    for name, rounds in found.items():
        best, fit, choice = rounds.mean(axis=(0, 1))
        print(f"{name:9}{best:11.3f}{rounds[:, -1, 0].mean():12.3f}{fit:8.2f}{choice:11.2f}")
    for name, target in (("BoTorch", "at least 0"), ("random", "well above 0")):
        lead = (found["ours"] - found[name])[:, :, 0].mean(axis=1)
        error = lead.std(ddof=1) / np.sqrt(len(lead)) if len(lead) > 1 else np.nan
        print(
            f"lead over {name}: {lead.mean():+.3f}, standard error {error:.3f} (target: {target})"
        )
    own, peer = (found[name][:, :, 1:].sum(axis=(0, 1)) for name in ("ours", "BoTorch"))
    print(f"a batch, with its fit: {peer.sum() / own.sum():.1f} times faster (target: at least 5)")
    print(f"the choice alone: {peer[1] / own[1]:.1f} times faster")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    asked = parser.parse_args()
    table = pd.read_csv(asked.data / "direct_arylation.csv")
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    methods = {"ours": ours, "BoTorch": botorch, "random": at_random}
    found: dict[str, list[np.ndarray]] = {name: [] for name in methods}
    limit_threads(1)
    for fit in methods.values():  # so that no first call's imports are timed
        fit(table, np.arange(0, len(table), 100), np.arange(1, 50), 0)()
    for seed in range(asked.seeds):
        for name, fit in methods.items():
            found[name].append(campaign(table, fit, seed))
        bests = (f"{name} {each[-1][:, 0].mean():.3f}" for name, each in found.items())
        print(f"seed {seed}: {', '.join(bests)}", flush=True)
    report({name: np.array(each) for name, each in found.items()})


if __name__ == "__main__":
    main()
