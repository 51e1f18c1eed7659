"""The pieces of Markdown that the reference pages share."""

import ast
import inspect
import itertools
import textwrap
from collections.abc import Iterable, Sequence

NOTE = "<!-- `make docs` writes this page from the code. Change the code, and not the page. -->"


def page(title: str, parts: Iterable[str]) -> str:
    return "\n\n".join([NOTE, f"# {title}", *(part.strip() for part in parts if part)]) + "\n"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A table, or nothing if it has no rows."""
    if not (body := list(rows)):
        return ""
    lines = [header, ["---"] * len(header), *body]
    cells = ([" ".join(cell.split()).replace("|", r"\|") for cell in line] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def attribute_docstrings(owner: type) -> dict[str, str]:
    """The text under each of a class's attributes, which Python itself doesn't keep."""
    (definition,) = ast.parse(textwrap.dedent(inspect.getsource(owner))).body
    found = {}
    for first, second in itertools.pairwise(definition.body):
        match first, second:
            case (
                ast.AnnAssign(target=ast.Name(name)) | ast.Assign(targets=[ast.Name(name)]),
                ast.Expr(ast.Constant(str(text))),
            ):
                found[name] = text
    return found
