"""A model's own pydantic schema for a row to predict."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Annotated, Any, Literal

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    WithJsonSchema,
    create_model,
    model_validator,
)

from gpengine.tables.cells import LARGEST, as_text
from gpengine.tables.infer.column_units import own_unit
from gpengine.tables.schema import Feature, Schema
from gpengine.tables.table import match_columns
from gpengine.tables.values.forms import form_of
from gpengine.tables.values.labels import LevelIndex, read_label
from gpengine.tables.values.measurements import read_measurements
from gpengine.tables.values.numerals import Numbers, Status, read_numbers


def row_model(schema: Schema) -> type[BaseModel]:
    """A pydantic model of the rows that `RowEncoder` accepts, with no new or averaged group.

    Which levels of nested groups go together is for the encoder to check.
    """
    outer = {feature.nested_in for feature in schema.features}
    # Fields go by position and columns by alias, since a header can be any text.
    fields: dict[str, Any] = {
        f"feature_{j}": _feature_field(feature, feature.column in outer)
        for j, feature in enumerate(schema.features)
    }
    if (trials := schema.target.trials) is not None:
        description = "The number of trials. With it, the noise includes that of counting so many."
        fields["trials"] = (
            Annotated[Annotated[int, Field(ge=1)] | None, BeforeValidator(_total)],
            Field(default=None, alias=trials, title=trials, description=description),
        )

    if (time := schema.time) is not None:
        annotation, field = _feature_field(time, is_outer=False, is_optional=True)
        field.description = "When it will be measured. Without it, the forecast is for the latest."
        fields["time"] = annotation, field
    names = [field.alias for _, field in fields.values()]

    def respell(row: Any) -> Any:
        if not isinstance(row, Mapping):
            return row
        cells = {as_text(key).strip(): cell for key, cell in row.items()}
        return {name: cells[key] for name, key in match_columns(names, cells).items()}

    return create_model(
        "Row",
        __doc__=f"The conditions at which to forecast {schema.target.column}.",
        __config__=ConfigDict(extra="ignore", frozen=True, allow_inf_nan=False),
        __validators__={"respell": model_validator(mode="before")(respell)},  # type: ignore[dict-item]
        **fields,
    )


def _feature_field(feature: Feature, is_outer: bool, is_optional: bool = False) -> tuple[Any, Any]:
    annotation: Any
    example: Any
    read: Callable[[object], object]
    if feature.levels is None:
        annotation = str if feature.dates else float
        read, example = partial(_value, feature), feature.shown(feature.min or 0)
        ends = (feature.worded(end or 0) for end in (feature.min, feature.max))
        description = "The training table covers {} to {}.".format(*ends)
    else:
        enum = WithJsonSchema({"type": "string", "enum": list(feature.levels)})
        annotation, example = Annotated[Literal[feature.levels], enum], feature.levels[0]
        read = partial(_level, feature.levels, LevelIndex(feature.levels))
        description = (
            "A known group. For another, see `allow_new_groups` and `average_over`."
            if feature.role == "group"
            else "A level from the training table."
        )
    if is_outer:
        description += " It may be left out beside a known level of a group nested in it."
    optional = is_optional or is_outer or feature.constant or feature.imputed is not None
    optional |= feature.describes is not None
    return (
        Annotated[annotation | None if optional else annotation, BeforeValidator(read)],
        Field(
            default=None if optional else ...,
            alias=feature.column,
            title=feature.column,
            description=description,
            examples=[example],
        ),
    )


def _value(feature: Feature, cell: object) -> float | str | None:
    numbers = read_measurements([cell], False, feature.column, form_of(feature))
    if numbers.unit and own_unit(feature, numbers.unit) is None:
        raise ValueError("needs a number with no unit")
    value = _number(numbers)
    return None if value is None else feature.shown(value)


def _number(numbers: Numbers) -> float | None:
    if numbers.status[0] == Status.BLANK:
        return None
    if numbers.status[0] != Status.NUMBER:
        raise ValueError("needs a date" if numbers.dates else f"needs a number within ±{LARGEST:g}")
    return float(numbers.values[0])


def _total(cell: object) -> int | None:
    value = _number(read_numbers([cell]))
    if value is not None and (value % 1 or "%" in as_text(cell)):
        raise ValueError("needs a whole number")
    return None if value is None else int(value)


def _level(levels: tuple[str, ...], index: LevelIndex, cell: object) -> str | None:
    label = read_label(cell)
    if label is None:
        raise ValueError("needs a label")
    code = index.find(label)
    return (label or None) if code is None else levels[code]
