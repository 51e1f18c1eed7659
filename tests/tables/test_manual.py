import ast
import re
from pathlib import Path

from gpengine import tables

MANUAL = Path(__file__).resolve().parents[2] / "docs" / "tables.md"
NOT_CODES = {
    *tables.__all__,
    *tables.TableOptions.model_fields.keys() - {"out_of_range"},
    "allow_new_groups",
    "average_over",
    "by_level",
    "cell_lines",
    "decimal_comma",
    "get_columns",
    "invalid_field",
    "n_rows",
    "nested_in",
    "to_list",
}


def test_the_manual_lists_exactly_the_codes_that_the_layer_uses():
    listed = set(
        re.findall(r"^\| `([a-z_]+)` \|", MANUAL.read_text("utf-8").split("## Errors")[1], re.M)
    )
    literals = {
        node.value
        for path in Path(tables.__file__).parent.rglob("*.py")
        if path.name != "unit_names.py"
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
    }
    snake_case = {text for text in literals if re.fullmatch(r"[a-z]+(_[a-z]+)+", text)}
    assert listed == snake_case - NOT_CODES | {"extrapolation"}
