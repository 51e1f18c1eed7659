"""The ways to name a model: its id, `name`, or `name@3`."""

import re
import uuid
from dataclasses import dataclass
from typing import Self

NAME_RULE = (
    "A name is 1 to 100 letters, digits, '_', '-' or '.', and doesn't start with '-' or '.'. "
    "It can't be 'import', 'validate' or 32 hexadecimal digits, which is the form of an id."
)
_ID = re.compile(r"[0-9a-f]{32}")
_NAME = r"\w[\w.-]{0,99}"
_NAME_AND_VERSION = re.compile(rf"({_NAME})(?:@([1-9][0-9]{{0,8}}))?")
_ROUTES = frozenset({"import", "validate"})


def new_id() -> str:
    return uuid.uuid4().hex


def is_name(text: str) -> bool:
    return bool(re.fullmatch(_NAME, text)) and text not in _ROUTES and not _ID.fullmatch(text)


@dataclass(frozen=True)
class Ref:
    id: str | None = None
    name: str | None = None
    version: int | None = None

    @classmethod
    def parse(cls, text: str) -> Self | None:
        """None if no model could ever have this reference."""
        if _ID.fullmatch(text):
            return cls(id=text)
        if match := _NAME_AND_VERSION.fullmatch(text):
            name, version = match.groups()
            return cls(name=name, version=int(version) if version else None)
        return None

    @property
    def is_bare_name(self) -> bool:
        return self.id is None and self.version is None
