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


EXPRESSIONS = st.recursive(
    st.builds(term, st.sampled_from(sorted(REGISTRY)), COLUMNS, VALUES),
    lambda inner: st.builds("({} {} {})".format, inner, st.sampled_from("+*"), inner),
    max_leaves=3,
)
DAMAGE = st.text(max_size=3) | st.sampled_from([*"()[]+*=,'\"\0", "(" * 600, "'" * 601, "9" * 600])


@examples(200, done=0.001)
@given(EXPRESSIONS.flatmap(lambda text: spliced(text, DAMAGE)))
def test_a_damaged_expression_is_refused_or_round_trips(text):
    with refused_or_done():
        expression = parse(text)
        assert parse(str(expression)) == expression


@examples(80, done=0.001)
@given(EXPRESSIONS)
def test_a_well_formed_expression_is_refused_or_fits(text):
    with suppress(gpengine.FitError), refused_or_done():
        model = gpengine.fit(TABLE, "y", **PLAIN | {"kernel": text})
        forecast = model.predict(TABLE)
        assert np.isfinite([forecast.mean, forecast.sd]).all()
