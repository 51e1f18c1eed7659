"""What each code of an error or a warning means, under a heading for its kind."""

import tomllib
from importlib.resources import files

CODES: dict[str, dict[str, str]] = tomllib.loads(
    files(__package__).joinpath("codes.toml").read_text("utf-8")
)
