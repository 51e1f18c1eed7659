"""Writes the reference pages: `python -m docs.generate.reference`."""

from pathlib import Path

from docs.generate.commands import commands
from docs.generate.library import python
from docs.generate.service import api, codes, settings

FOLDER = Path(__file__).parents[1] / "reference"
PAGES = {FOLDER / f"{make.__name__}.md": make for make in (api, codes, settings, python, commands)}

if __name__ == "__main__":
    for path, make in PAGES.items():
        path.write_text(make(), encoding="utf-8", newline="\n")
