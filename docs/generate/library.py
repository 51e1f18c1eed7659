"""The reference page of the Python library and its client."""

import dataclasses
import inspect
import re
from collections.abc import Iterator
from typing import Any, get_type_hints

from pydantic.fields import FieldInfo

import gpengine
import gpengine.client
from docs.generate.markdown import attribute_docstrings, page, table
from gpengine.kernels import Kernel
from gpengine.model.questions import QUESTIONS


def python() -> str:
    parts = [
        "These are all the public names. A keyword argument has the meaning of the field of that "
        "name in the [HTTP API](api.md), which `help` shows too."
    ]
    for module in (gpengine, gpengine.kernels, gpengine.client):
        parts.append(f"## {module.__name__}")
        named = {name: getattr(module, name) for name in module.__all__}
        for name, each in sorted(named.items(), key=lambda item: inspect.isclass(item[1])):
            if inspect.isclass(each):
                parts += _class(name, each)
            elif inspect.isfunction(each):
                parts += [f"### {name}", f"`{_call(name, each)}`", _text(each)]
    return page("Python", parts)


def _class(name: str, owner: type) -> Iterator[str]:
    yield f"### {name}"
    if issubclass(owner, Exception):
        yield f"`{name}({', '.join(base.__name__ for base in owner.__bases__)})`"
    if owner in (gpengine.Prior, gpengine.client.Client):
        yield f"`{_call(name, owner)}`"
    yield _text(owner)
    if issubclass(owner, Kernel):  # whose methods are for the engine
        yield f"An expression calls it `{owner.name}`." if owner is not Kernel else ""
        return
    rows = list(_attributes(owner)) if dataclasses.is_dataclass(owner) else []
    for own, member in inspect.getmembers(owner):
        if isinstance(member, property) and member.__doc__ and not own.startswith("_"):
            rows.append([f"`{own}`", _text(member)])
        elif _is_our_method(member) and not own.startswith("_"):
            text = _text(member).partition("\n\n")[0] if own in QUESTIONS else _text(member)
            rows.append([f"`{_call(own, member)}`", text])
    yield table(["name", "meaning"], rows)


def _is_our_method(member: Any) -> bool:
    is_ours = inspect.isfunction(member) and member.__module__.startswith("gpengine")
    return is_ours and bool(inspect.getdoc(member))


def _attributes(owner: type) -> Iterator[list[str]]:
    texts, hints = attribute_docstrings(owner), get_type_hints(owner, include_extras=True)
    for field in dataclasses.fields(owner):
        if not field.name.startswith("_"):
            notes = getattr(hints[field.name], "__metadata__", ())
            own = [note.description for note in notes if isinstance(note, FieldInfo)]
            yield [f"`{field.name}`", texts.get(field.name) or " ".join(filter(None, own))]


def _call(name: str, function: Any) -> str:
    """The call, with its defaults and without its types."""
    signature = inspect.signature(function)
    own = [p.replace(annotation=p.empty) for p in signature.parameters.values() if p.name != "self"]
    return f"{name}{inspect.Signature(own)}"


def _text(documented: Any) -> str:
    """The docstring, less the lines that repeat the API's fields."""
    return re.split(r"\n\n[a-z_]+: ", inspect.getdoc(documented) or "")[0]
