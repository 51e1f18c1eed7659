"""Any kernel expression is refused with a reason, or fits and gives finite forecasts."""

from contextlib import suppress

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import gpengine
from gpengine.kernels.base import REGISTRY
from gpengine.kernels.parser import parse
from tests.faults.fuzzing import examples, refused_or_done, spliced
from tests.service.harness import PLAIN
from tests.simulated import curve

TABLE = curve(rows=8) | {"lab": list("ABABABAB")}
NUMBERS = st.sampled_from(["1", "0.5", "30", "1e-9", "1e9", "1e-300", "1e300", "5e-324", "[1, 2]"])
VALUES = st.dictionaries(
    st.sampled_from(["variance", "lengthscale", "period", "alpha"]), NUMBERS, max_size=2
)
COLUMNS = st.sampled_from([[], [], ["a"], ["a"], ["b"], ["a", "'b'"], ["lab"], ["y"]])


def term(name, columns, values):
    return f"{name}({', '.join([*columns, *map('='.join, values.items())])})"


def expressions(columns, values):
    # Other tests register kernels of their own.
    names = sorted(
        name for name, kind in REGISTRY.items() if kind.__module__.startswith("gpengine.")
    )
    return st.recursive(
        st.builds(term, st.sampled_from(names), columns, values),
        lambda inner: st.builds("({} {} {})".format, inner, st.sampled_from("+*"), inner),
        max_leaves=3,
    )


EXPRESSIONS = expressions(COLUMNS, VALUES)
SOUND = expressions(
    st.sampled_from([[], ["a"], ["b"]]),
    st.sampled_from([{}, {"variance": "0.5"}, {"variance": "30"}]),
)
DAMAGE = st.text(max_size=3) | st.sampled_from([*"()[]+*=,'\"\0", "(" * 600, "'" * 601, "9" * 600])


@examples(200, done=0.005)
@given(EXPRESSIONS.flatmap(lambda text: spliced(text, DAMAGE)))
def test_a_damaged_expression_is_refused_or_round_trips(text):
    with refused_or_done():
        expression = parse(text)
        assert parse(str(expression)) == expression


def fit_and_forecast(kernel):
    forecast = gpengine.fit(TABLE, "y", **PLAIN | {"kernel": kernel}).predict(TABLE)
    assert np.isfinite([forecast.mean, forecast.sd]).all()


@examples(30, done=1)
@given(SOUND)
def test_an_expression_with_ordinary_values_and_numeric_columns_fits(text):
    with refused_or_done():
        fit_and_forecast(text)


@examples(80, done=0.12)
@given(EXPRESSIONS)
def test_a_well_formed_expression_is_refused_or_fits(text):
    with suppress(gpengine.FitError), refused_or_done():
        fit_and_forecast(text)
