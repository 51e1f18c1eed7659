import pytest

from gpengine.tables import RowEncoder
from tests.tables.files.test_workbook import workbook
from tests.tables.shorthand import LIMITS, dataset, refusal

BODY = "A,1,2\nB,3,4\nA,5,6\nB,7,8\n"


@pytest.fixture(params=["csv", "xlsx"])
def saved(request):
    def save(text):
        rows = [
            [int(c) if c.isdigit() else c for c in line.split(",")] for line in text.split("\n")
        ]
        return text.encode() if request.param == "csv" else workbook(data=rows)

    return save


@pytest.mark.parametrize(
    ("top", "cause"),
    [
        ("lab,x,y\n,start,mean\n", "Line 2 .* second row of names"),
        ("lab,x,y\nname,dose,signal\n,[mM],(AU)\n", "Line 3 .* units"),
        (",,y\nlab,x,mean\n", "on line 1, above the header on line 2"),
    ],
)
def test_an_extra_line_of_headings_is_named_as_the_cause(saved, top, cause):
    with pytest.raises(ValueError, match=cause):
        dataset(saved(top + BODY))


@pytest.mark.parametrize("top", ["Thaw study,May,Ann", "Study,Study,Result", "Conditions,,Result"])
def test_the_header_is_the_line_that_has_the_target(saved, top):
    made = dataset(saved(f"{top}\nlab,x,y\n{BODY}"))
    assert made.sha256 == dataset(f"lab,x,y\n{BODY}".encode()).sha256


def test_a_row_of_units_can_be_excluded(saved):
    made = dataset(saved("lab,x,y\n,mM,%\n" + BODY), exclude_rows=[1])
    assert made.sha256 == dataset(f"lab,x,y\n{BODY}".encode()).sha256


def test_a_row_of_units_with_none_for_the_target_is_left_out_by_name(saved):
    made = dataset(saved("lab,x,y\n,mM,\n" + BODY))
    assert made.y.tolist() == [2, 4, 6, 8]
    assert "units" in made.warnings[0].message


def test_rows_to_predict_get_the_same_cause(saved):
    encoder = RowEncoder(dataset(f"lab,x,y\n{BODY}".encode()))
    assert "units" in str(refusal(encoder.encode, saved("lab,x\n,mM\nA,1\n"), limits=LIMITS))


def test_a_slip_beside_numbers_is_not_called_a_heading(saved):
    assert "units" not in str(refusal(dataset, saved("lab,x,y\nA,warm,1\n" + BODY)))
