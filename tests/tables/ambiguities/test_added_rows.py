from functools import partial

import numpy as np
import pytest

import gpengine
from tests.tables.ambiguities.sheets import brought_back, doses, question, readings
from tests.tables.shorthand import added, dataset, refusal, warned

ROWS = [row | {"temp": 36 + k % 3} for k, row in enumerate(doses(drugs=("X-Phos", "S-Phos")))]
NEW = [{"drug": "S-Phos", "dose": 2, "temp": 37, "y": 701.3}]


def adder(rows=ROWS, target="y", **fields):
    return partial(added, dataset(rows, target, **fields), fields=fields)


@pytest.mark.parametrize("again", [ROWS, ROWS[5:6], ROWS[-9:]])
def test_rows_that_the_model_holds_are_not_added_again(again):
    add = adder()
    assert add(again).sha256 == dataset(ROWS).sha256
    assert warned(add(again)) == [("duplicate_rows", None)]
    assert len(add(again + NEW).y) == 49
    assert len(brought_back(again, "duplicate_rows", add).y) == 48 + len(again)


def counts(seed):
    rng = np.random.default_rng(seed)
    return [
        {"dose": dose, "total": 20, "y": int(rng.binomial(20, 1 / (1 + dose / 4)))}
        for dose in (0, 1, 2, 4, 8, 16, 32)
        for _ in range(4)
    ]


def test_counts_that_could_be_equal_by_chance_are_added():
    add = adder(counts(0))
    assert len(add(counts(0)[:6]).y) == 34
    assert [len(add(counts(seed)).y) for seed in range(1, 30)] == [56] * 29


def test_new_replicates_are_seldom_taken_for_repeats():
    add = adder(doses(digits=0))
    assert sum(len(add(doses(seed, digits=0)).y) < 48 for seed in range(1, 60)) <= 1


def test_a_value_far_from_the_old_ones():
    rows = [NEW[0] | {"temp": 310}, NEW[0] | {"y": 688.1}]
    assert (question(rows, adder()).column, question(rows, adder()).row) == ("temp", 1)
    assert [len(made.y) for made in readings(rows, adder())] == [49, 50]


def test_the_unit_that_would_explain_it_is_offered():
    kelvins = readings([NEW[0] | {"temp": 310.15}], adder(units={"temp": "degC"}))[0]
    assert kelvins.x[-1, 2] == 37


@pytest.mark.parametrize(
    "step", [{"temp": 42}, {"temp": 25}, {"dose": 1000}, {"dose": 0.01}, {"y": 2400}]
)
def test_a_modest_step_passes(step):
    assert len(adder()([NEW[0] | step]).y) == 49


def test_fractions_sent_to_a_percent_model_and_the_reverse():
    percents, fractions = doses(top=100), doses(top=1, digits=3)
    as_fraction = readings(
        [{"dose": 0.2, "y": 0.85}], adder(percents, kind="percent", out_of_range="clip")
    )[0]
    assert as_fraction.y[-1] == 85
    [as_percent] = readings(
        [{"dose": 0.2, "y": 85}], adder(fractions, kind="fraction", out_of_range="clip")
    )
    assert as_percent.y[-1] == 0.85


def test_results_on_another_scale():
    assert question([row | {"y": row["y"] / 1000} for row in ROWS[:4]], adder()).column == "y"


def test_a_constant_column_under_another_name():
    add = adder([row | {"temp": 37} for row in doses()])
    same, other = readings([{"dose": 2, "Temp (C)": 42, "y": 300.5}], add)
    assert (same.x[-1].tolist(), other.x[-1].tolist()) == ([2, 42], [2, 37])


def test_a_needed_column_under_another_name():
    row = {"drug": "S-Phos", "dose": 2, "Temperature": 37, "y": 701.3}
    [made] = readings([row], adder())
    assert made.sha256 == adder()(NEW).sha256


def test_a_new_spelling_of_a_known_label():
    same, new = readings([NEW[0] | {"drug": "SPhos"}], adder())
    assert (same.sha256, len(new.schema.features[0].levels)) == (adder()(NEW).sha256, 3)


def test_an_id_that_a_spreadsheet_respelled():
    add = adder([row | {"id": f"{k:03}"} for k, row in enumerate(ROWS)], id_column="id")
    assert [len(made.y) for made in readings([NEW[0] | {"id": 7}], add)] == [48, 49]


def test_a_run_that_has_now_failed_qc_is_withdrawn():
    add = adder([row | {"id": k} for k, row in enumerate(ROWS)], id_column="id")
    made = add([ROWS[7] | {"id": 7, "QC": "Fail"}])
    assert ("7" in made.ids, len(made.y)) == (False, 47)
    assert refusal(add, [NEW[0] | {"id": 99, "QC": "Fail"}]).errors[0].code == "no_rows"


def test_a_guessed_bound_gives_way_and_a_given_one_holds():
    below = [NEW[0] | {"dose": 100, "y": -3.2}]
    assert adder()(below).schema.target.kind == "real"
    assert refusal(adder(kind="amount"), below).errors[0].code == "out_of_range"


def test_a_model_keeps_its_answers_through_saving_and_later_versions():
    rows = [*doses(replicates=2), {"dose": 300, "y": "ND"}]
    model = gpengine.fit(rows, "y", read_as={"y": {"ND": 0}}, kernel="rbf", exclude_rows=[1])
    second = gpengine.load(model.to_bytes()).update(
        [{"conc": 200, "y": "nd"}], rename={"conc": "dose"}
    )
    third = second.update([{"conc": 250, "y": "ND"}, {"conc": 2, "y": 400.2}])
    assert [each.describe()["n_rows"] for each in (model, second, third)] == [16, 17, 19]


@pytest.mark.parametrize("change", [{"temp": 98.6}, {"dose": -5}, {"y": -900}])
def test_an_impossible_value_or_another_thermometer_is_asked_about(change):
    assert question([NEW[0] | change], adder()).column in change


def test_a_known_run_under_another_lab_is_asked_about():
    rows = [row | {"lab": "AB"[k % 4 // 2], "run": f"r{k % 4}"} for k, row in enumerate(doses())]
    add, new = adder(rows), {"run": "r0", "dose": 2, "y": 380.5}
    assert question([new | {"lab": "B"}], add).column == "lab"
    assert add([new]).sha256 == add([new | {"lab": "A"}]).sha256


def test_rows_that_lost_digits_in_a_spreadsheet_are_still_the_same_rows():
    rows = doses(digits=12)
    again = [row | {"y": float(f"{row['y']:.9g}")} for row in rows]
    assert len(adder(rows)(again).y) == 24


def test_a_record_without_a_label_does_not_take_the_one_before_it():
    once = [row | {"drug": row["drug"] if k % 24 == 0 else None} for k, row in enumerate(ROWS)]
    model = gpengine.fit(once, "y", fill_down=["drug"], kernel="matern52")
    rows = [NEW[0], {"dose": 2, "temp": 37}]
    for ask in (model.predict, lambda rows: model.suggest(candidates=rows)):
        assert refusal(ask, rows).errors[0].code == "missing_value"


def test_a_question_takes_a_column_by_the_name_that_the_sheet_had():
    model = gpengine.fit(ROWS, "y", rename={"drug": "ligand"}, kernel="matern52")
    assert model.suggest(fixed={"drug": "S-Phos"})[0].row["ligand"] == "S-Phos"
