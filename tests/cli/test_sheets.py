"""The fields for a sheet's shape, from the command to a file and through a service."""

from pathlib import Path

import pytest

from tests.cli.conftest import as_json, gpengine

SHEET = """\
день;доза;а;б;;х;у
01/02/2024;1 uM;9,1;9,4;;1;2
01/03/2024;300 nM;5,2;4,9;;2;3
01/04/2024;100 nM;1,1;BLQ;;3;5
01/05/2024;30 nM;BLQ;BLQ
01/06/2024;3 uM;TBD;TBD
"""
FLAGS = (
    "-t итог --encoding cp1251 --sheet-columns A:D --replicate-columns а --replicate-columns б "
    "--detection-limits 0.5,null --numeric день --numeric доза --date-order день=dmy"
)


@pytest.mark.parametrize("is_remote", [False, True])
def test_a_sheet_is_fitted_and_added_to(service, is_remote):
    Path("sheet.csv").write_bytes(SHEET.encode("cp1251"))
    Path("more.csv").write_bytes("день;доза;итог\n01/06/2024;3 uM;12 ± 1\n".encode("cp1251"))
    url = f"--url {service.url}" * is_remote
    first, second = ("sheet", "sheet") if is_remote else ("one.zip", "two.zip")
    model = as_json(f"fit sheet.csv {FLAGS} {url} {'--name' if is_remote else '-o'} {first}")
    assert [model[count] for count in ("n_rows", "n_censored", "n_untried")] == [8, 3, 1]
    assert [(f["min"], f.get("unit")) for f in model["features"]] == [
        ("2024-02-01", None),
        (30, "nM"),
    ]
    assert "2024-02-01 to 2024-05-01" in gpengine(f"models show {first} {url}").stdout
    assert "2024-06-01,3000" in gpengine(f"models data {first} --untried {url}").stdout
    grown = as_json(f"models add-observations {first} more.csv {url or f'-o {second}'}")
    assert [grown[count] for count in ("n_rows", "n_censored", "n_untried")] == [9, 3, 0]
    table = gpengine(f"models data {second} {url}").stdout
    assert ("<0.5" in table, "12.0 ± 1.0" in table) == (True, True)
