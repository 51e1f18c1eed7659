"""The ways to name a model: its id, `name`, `name@3` or `name@alias`."""

import re
import uuid
from dataclasses import dataclass
from typing import Self

NAME_RULE = (
    "A name is 1 to 100 letters, digits, '_', '-' or '.', and doesn't start with '-' or '.'. "
    "It can't be 'import', 'validate' or 32 hexadecimal digits, which is the form of an id."
)
ALIAS_RULE = "An alias is 1 to 100 letters, digits, '_', '-' or '.', and starts with a letter."
_ID = re.compile(r"[0-9a-f]{32}")
_NAME = r"\w[\w.-]{0,99}"
_ALIAS = r"[^\W\d_][\w.-]{0,99}"
_NAMED = re.compile(rf"({_NAME})(?:@([1-9][0-9]{{0,8}})|@({_ALIAS}))?")
_ROUTES = frozenset({"import", "validate"})


def new_id() -> str:
    return uuid.uuid4().hex


def is_name(text: str) -> bool:
    return bool(re.fullmatch(_NAME, text)) and text not in _ROUTES and not _ID.fullmatch(text)


def is_alias(text: str) -> bool:
    return bool(re.fullmatch(_ALIAS, text)) and text[0].isalpha()


@dataclass(frozen=True)
class Ref:
    """A parsed reference: an id, or a name with at most one of a version and an alias."""

    id: str | None = None
    name: str | None = None
    version: int | None = None
    alias: str | None = None

    @classmethod
    def parse(cls, text: str) -> Self | None:
        """Parse a reference, or return None if no model could ever have it."""
        if _ID.fullmatch(text):
            return cls(id=text)
        if match := _NAMED.fullmatch(text):
            name, version, alias = match.groups()
            return cls(name=name, version=int(version) if version else None, alias=alias)
        return None

    @property
    def is_bare_name(self) -> bool:
        return self.id is None and self.version is None and self.alias is None

    @property
    def is_exact(self) -> bool:
        """Whether it will always mean the same version."""
        return self.id is not None or self.version is not None
