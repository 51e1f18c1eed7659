import pytest
from hypothesis import given
from hypothesis import strategies as st

from gpengine import InputError
from gpengine.kernels import RBF, Constant, Linear, Periodic
from gpengine.kernels.parser import parse


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (" RBF ( ) ", RBF()),
        ("rbf(t) + rbf(t) * periodic(t, period=1)", RBF("t") + RBF("t") * Periodic("t", period=1)),
        ("(rbf + linear) * constant", (RBF() + Linear()) * Constant()),
        ('rbf(\'Temp (°C)\', "a""b", µM)', RBF("Temp (°C)", 'a"b', "µM")),
        ("rbf(a, b, lengthscale=[.5, 2e3])", RBF("a", "b", lengthscale=[0.5, 2000])),
        ("rbf(variance, variance=2)", RBF("variance", variance=2)),
    ],
)
def test_reads(text, expected):
    assert parse(text) == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "name of a kernel"),
        ("matern", "Known kernels: .*matern52"),
        ("rbf +", "character 6"),
        ("rbf(temp c)", "needs quotes"),
        ("rbf rbf", "or the end"),
        ("rbf(period=1)", "It takes variance, lengthscale"),
        ("rbf(self=1)", "It takes variance, lengthscale"),
        ("rbf(lengthscale=-1)", "positive"),
        ("rbf(lengthscale=1e999)", "positive"),
        ("rbf(variance=[1, 2])", "one number"),
        ("rbf(variance=1, variance=2)", "twice"),
        ("rbf(x, x)", "each once"),
        ("__import__('os')", "Unknown kernel"),
        ("(" * 9 + "rbf" + ")" * 9, "8 deep"),
        (" + ".join(["rbf"] * 17), "16 terms"),
        ("rbf" + " " * 2000, "2,000 characters"),
    ],
)
def test_refusals_name_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        parse(text)


PIECES = ["rbf", "periodic", "x", "period", "variance", "1", "-", "1e9", *"()[]+*=,'\" "]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join) | st.text(max_size=20))
def test_any_text_is_refused_or_round_trips(text):
    try:
        expression = parse(text)
    except InputError as error:
        outcome = error.errors[0].code == "invalid_kernel"
    else:
        outcome = parse(str(expression)) == expression
    assert outcome


TERMS = st.sampled_from(["rbf", "rbf(x)", "matern32(x, variance=1e9)", "periodic(x, period=1)"])


@given(
    st.recursive(
        TERMS, lambda e: st.builds("({} {} {})".format, e, st.sampled_from("+*"), e), max_leaves=5
    )
)
def test_any_well_formed_text_round_trips(text):
    assert parse(str(parse(text))) == parse(text)


@given(st.text(min_size=1, max_size=10))
def test_any_column_name_survives(column):
    assert next(parse(str(RBF(column))).terms()).columns == (column,)
