"""Tables that labs keep, given only their target."""

import pytest

from gpengine import InputError
from tests.tables.shorthand import dataset, roles

DOSE = ["dose_uM"]
MISREADS = {  # The target, whether it is asked about, the rows used and the inputs.
    "total_row.csv": ("harvest_kg", False, 12, ["nitrogen"]),
    "mean_and_sd_rows.csv": ("harvest_kg", False, 12, ["nitrogen"]),
    "qc_failed.csv": ("signal", False, 20, DOSE),
    "hidden_rows.xlsx": ("signal", True, 16, DOSE),
    "nd_for_no_product.csv": ("product_mg", True, 20, ["ligand", "temp"]),
    "minus_999.csv": ("signal", True, 21, DOSE),
    "named_once.csv": ("signal", True, 48, [*DOSE, "drug"]),
    "thousands.csv": ("cells", True, 16, ["dose_nM"]),
    "genotypes.csv": ("size", True, 18, ["genotype", "week"]),
    "stray_full_stop.csv": ("signal", True, 32, [*DOSE, "drug"]),
    "compound_id.csv": ("signal", False, 48, [*DOSE, "Compound ID"]),
    "heart_status.csv": ("signal", False, 32, [*DOSE, "heart status"]),
    "mouse_id.csv": ("response", False, 48, ["mouse_id", "treatment"]),
    "live_and_dead.csv": ("viability %", False, 24, DOSE),
    "scaled_copy.csv": ("yield", False, 24, ["temp", "pH"]),
    "sd_column.csv": ("size_nm", False, 24, ["temp", "pH"]),
    "run_order.csv": ("product_mg", False, 18, ["temp", "pH", "hours"]),
    "total_is_a_setting.csv": ("size", True, 15, ["total_lipid", "temp"]),
    "one_count_over_its_total.csv": ("dead", True, 23, DOSE),
    "../sheets/second_readouts.csv": ("alive", True, 24, ["conc"]),
    "../sheets/all_or_nothing.csv": ("mobile_48h", False, 21, ["conc"]),
    "../sheets/dose_and_its_log.csv": ("activity", False, 18, ["dose"]),
}
TARGETS = {"bt20_live_dead": "live", "suzuki_flow": "yield"}
NOT_INPUTS = {
    *("fluorescence", "well", "total", "turnover"),
    *("drug_loading", "encap_efficiency", "abs_lam_diff", "ered"),
}


def likeliest(path, target):
    """The dataset after taking the first choice of each question, and those questions."""
    try:
        return dataset(path, target), ()
    except InputError as error:
        fields = {}
        for asked in error.errors:
            fields = asked.choices[0].added_to(fields)
        return dataset(path, target, **fields), error.errors


@pytest.mark.parametrize("name", MISREADS)
def test_the_likeliest_reading_is_the_right_one(real_tables, name):
    target, is_asked, rows, inputs = MISREADS[name]
    made, questions = likeliest(real_tables.parent / "misreads" / name, target)
    assert (bool(questions), len(made.y), list(roles(made))) == (is_asked, rows, inputs)


def test_real_tables_keep_their_rows_and_their_true_inputs(real_tables):
    doubted = {}
    for path in sorted(real_tables.glob("*.csv")):
        if path.stem.endswith("_descriptors"):
            continue
        header, *lines = path.read_text().splitlines()
        target = TARGETS.get(path.stem, header.split(",")[-1])
        made, questions = likeliest(path, target)
        inputs = set(header.split(",")) - {target, *NOT_INPUTS}
        assert len(made.y) == len(lines), path.stem
        assert NOT_INPUTS.isdisjoint(roles(made)), path.stem
        if lost := (inputs - set(roles(made))) | (inputs & {q.column for q in questions}):
            doubted[path.stem] = lost
    assert doubted == {"codling_moth": {"conc_time_sum"}}
