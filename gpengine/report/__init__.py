"""One HTML file that holds a model's record and its plots, and needs nothing else."""

import base64
import hashlib
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from gpengine.plots.style import Figure
from gpengine.tables.dataset import in_words

PLOTLY_SCRIPT = "package_data/plotly.min.js"
CANDIDATES_SHOWN = 10


class Picture(NamedTuple):
    view: Mapping[str, Any]
    figures: Sequence[Figure]


class Chapter(NamedTuple):
    """All that the report says of one target."""

    model: Mapping[str, Any]
    found: Mapping[str, Any]
    pictures: Sequence[Picture]
    checks: Mapping[str, Figure]
    potencies: Sequence[Mapping[str, Any]]


def write_report(chapters: Sequence[Chapter]) -> str:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    loader = PackageLoader("gpengine", "report")
    pages = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    pages.filters |= {"figure": _figure, "place": in_words}
    return pages.get_template("report.html").render(
        chapters=chapters,
        shown=CANDIDATES_SHOWN,
        scripts=_scripts(),
        policy=security_policy(),
    )


@cache
def security_policy() -> str:
    """Only the report's own two scripts may run, and nothing may be fetched."""
    digests = (hashlib.sha256(script.encode()).digest() for script in _scripts())
    hashes = " ".join(f"'sha256-{base64.b64encode(digest).decode()}'" for digest in digests)
    return f"default-src 'none'; script-src {hashes}; style-src 'unsafe-inline'; img-src data:"


def _scripts() -> list[str]:
    sources = files("plotly") / PLOTLY_SCRIPT, files(__name__) / "draw.js"
    return [source.read_text("utf-8") for source in sources]


def _figure(value: float) -> str:
    return f"{value:,.0f}" if 1_000 <= abs(value) < 1e9 else f"{value:.3g}"
