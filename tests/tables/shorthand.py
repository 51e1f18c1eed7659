"""Short ways to call the table layer."""

import pytest

from gpengine.errors import InputError
from gpengine.limits import Limits
from gpengine.tables import Revision, Sought, TableOptions, append, prepare, read_table

LIMITS = Limits()


def dataset(source, target="y", limits=LIMITS, **options):
    options = TableOptions(target=target, **options)
    made = prepare(read_table(source, limits, Sought.of(options, options)), options, limits)
    made.check()
    return made


def added(parent, source, fields=None, limits=LIMITS, **given):
    """`fields` are those that the parent was made with."""
    options = TableOptions(target=parent.schema.target.column, **(fields or {}))
    given = Revision(**given)
    table = read_table(source, limits, Sought.of(given, options, parent.schema.row_columns))
    made = append(parent, table, options, given, limits)
    made.check()
    return made


def refusal(call, *args, **kwargs):
    with pytest.raises(InputError) as caught:
        call(*args, **kwargs)
    return caught.value


def located(error):
    return [(problem.code, problem.row, problem.column) for problem in error.errors]


def warned(made):
    return [(warning.code, warning.column) for warning in made.warnings]


def roles(made):
    return {feature.column: feature.role for feature in made.schema.features}
