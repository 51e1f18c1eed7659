import numpy as np
import pandas as pd
from scipy.stats import poisson
from sklearn.gaussian_process import GaussianProcessClassifier
from sklearn.gaussian_process.kernels import RBF, ConstantKernel
from sklearn.linear_model import PoissonRegressor
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import gpengine


def folds(table):
    for train, test in KFold(10, shuffle=True, random_state=0).split(table):
        yield table.iloc[train], table.iloc[test]


def test_finds_the_yearly_cycle_of_co2(real_tables):
    table = pd.read_csv(real_tables / "mauna_loa_co2.csv")[::4]
    recent = table.year > table.year.max() - 5
    model = gpengine.fit(table[~recent], "co2_ppm", numeric=["year"])
    found = model.describe()["fit"]["hyperparameters"]
    periods = [value for name, value in found.items() if "period[" in name]
    error = np.sqrt(np.mean((model.predict(table[recent]).mean - table.co2_ppm[recent]) ** 2))
    print(
        f"period {periods}, RMSE {error:.2f} ppm",
    )
    np.testing.assert_allclose(periods, [1], atol=0.01)
    assert error <= 2


def test_classifies_crystals_as_well_as_scikit_learn(real_tables):
    ours, theirs = [], []
    for train, test in folds(pd.read_csv(real_tables / "urine_crystals.csv")):
        x, new, yes = (
            train.drop(columns="crystals"),
            test.drop(columns="crystals"),
            test.crystals == 1,
        )
        peer = make_pipeline(StandardScaler(), GaussianProcessClassifier(ConstantKernel() * RBF()))
        chances = (
            gpengine.fit(train, "crystals").predict(new).mean,
            peer.fit(x, train.crystals).predict_proba(new)[:, 1],
        )
        for losses, chance in zip((ours, theirs), chances, strict=True):
            losses.extend(-np.log(np.where(yes, chance, 1 - chance)))
    print(f"log loss {np.mean(ours):.3f}, scikit-learn {np.mean(theirs):.3f}")
    assert np.mean(ours) <= np.mean(theirs)


def test_forecasts_broods_as_well_as_a_poisson_glm(real_tables):
    ours, theirs = [], []
    for train, test in folds(pd.read_csv(real_tables / "nitrofen.csv")):
        model = gpengine.fit(train, "offspring", kind="count")
        for row in test.to_dict("records"):
            reach = [
                model.predict(row, threshold=row["offspring"] + k).p_at_least[0] for k in (0, 1)
            ]
            ours.append(-np.log(reach[0] - reach[1]))
        x, new = (np.vander(side.conc_ug_l / 100, 3)[:, :2] for side in (train, test))
        rates = PoissonRegressor(alpha=0).fit(x, train.offspring).predict(new)
        theirs.extend(-poisson.logpmf(test.offspring, rates))
    print(f"log loss {np.mean(ours):.3f}, quadratic GLM {np.mean(theirs):.3f}")
    assert np.mean(ours) <= np.mean(theirs)
