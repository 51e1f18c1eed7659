"""A zip of one JSON header and `.npy` arrays. Nothing in it is ever unpickled."""

import io
import json
import zipfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from math import prod
from typing import Any

import numpy as np
from numpy.lib import format as npy
from pydantic_core import from_json

from gpengine.errors import FormatError, LimitError
from gpengine.limits import Limits
from gpengine.numerics import Array
from gpengine.options import MOST_TARGETS
from gpengine.storage.migration import from_format_1
from gpengine.tables.files.zips import Zip

FORMAT_VERSION = 2
HEADER = "header.json"
LARGEST_HEADER = 16 * 2**20
MOST_VALUES = 300_000
"""In the header, besides an id for each row."""
VALUES_IN_AN_OBJECT = 5
"""Even an empty one, as each field that it lacks is an error."""


Part = tuple[dict[str, Any], dict[str, Array]]
"""One target's header and arrays. Those after the first go in `others`, and in numbered folders."""


def pack(kind: str, parts: Sequence[Part]) -> bytes:
    (header, arrays), *others = parts
    if others:
        header = header | {"others": [own for own, _ in others]}
        arrays = arrays | {
            f"{k}/{n}": a for k, (_, own) in enumerate(others, 1) for n, a in own.items()
        }
    members = {
        HEADER: json.dumps({"format": kind, "format_version": FORMAT_VERSION, **header}).encode()
    }
    for name, array in arrays.items():
        content = io.BytesIO()
        npy.write_array(content, np.ascontiguousarray(array, "<f8"), (1, 0), allow_pickle=False)
        members[f"{name}.npy"] = content.getvalue()
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, member in members.items():  # ZipInfo's fixed date makes the bytes repeatable
            archive.writestr(zipfile.ZipInfo(name), member, zipfile.ZIP_DEFLATED, compresslevel=1)
    return packed.getvalue()


def unpack(data: bytes, kinds: Collection[str], limits: Limits) -> list[Part]:
    """Read and check an archive's headers and arrays. Call it within `reading`."""
    with Zip(data) as archive:
        members, most_bytes = archive.infolist(), limits.max_model_bytes
        oversized = sum(member.file_size for member in members) > most_bytes
        if oversized or archive.getinfo(HEADER).file_size > LARGEST_HEADER:
            message = f"The saved model unzips to more than the limit of {most_bytes:,} bytes."
            raise LimitError.of("model_too_large", message)
        header = _header(archive.read(HEADER), MOST_VALUES + limits.max_rows)
        if header.pop("format") not in kinds:
            raise ValueError("it holds something else")
        version = header.pop("format_version")
        if version not in range(1, FORMAT_VERSION + 1):
            raise FormatError.of(
                "unsupported_format",
                f"The file has format version {str(version)[:20]!r}, and this release reads up to "
                f"version {FORMAT_VERSION}. Upgrade gpengine to open it.",
            )
        arrays = {
            member.filename.removesuffix(".npy"): _array(archive.read(member))
            for member in members
            if member.filename.endswith(".npy")
        }
    if version == 1:
        from_format_1(header, arrays)
    if len(others := header.pop("others", [])) >= MOST_TARGETS:
        raise ValueError("it has too many targets")
    folders = (f"{k}/" for k in range(1, len(others) + 1))
    each = ({n.removeprefix(f): a for n, a in arrays.items() if n.startswith(f)} for f in folders)
    return [(header, arrays), *zip(others, each, strict=True)]


def _header(content: bytes, most_values: int) -> Any:
    """Its values are counted, since checking it makes a far larger error of each wrong one."""
    header = from_json(content)  # unlike json.loads, it refuses half a character and deep nesting
    waiting, values = [header], 0
    while waiting:
        node = waiting.pop()
        if isinstance(node, dict | list):
            values += len(node) + VALUES_IN_AN_OBJECT
            if values > most_values:
                raise LimitError.of("model_too_large", "The saved model describes too many things.")
            waiting.extend(node.values() if isinstance(node, dict) else node)
    return header


def _array(content: bytes) -> Array:
    """The shape is checked against the bytes before anything is allocated for it."""
    stream = io.BytesIO(content)
    npy.read_magic(stream)
    shape, fortran, dtype = npy.read_array_header_1_0(stream)
    if dtype != np.dtype("<f8") or fortran or 8 * prod(shape) != len(content) - stream.tell():
        raise ValueError("an array is not what its header says")
    array = np.frombuffer(content, dtype, offset=stream.tell()).reshape(shape).copy()
    if not np.isfinite(array).all():
        raise ValueError("an array holds a number that is not finite")
    return array


@contextmanager
def reading() -> Iterator[None]:
    """Turns every way in which a file can be damaged or inconsistent into a FormatError."""
    try:
        with np.errstate(over="raise", invalid="raise", divide="raise"):
            yield
    except (FormatError, LimitError):
        raise
    except Exception as error:
        reason = str(error).strip().partition("\n")[0][:200].encode(errors="replace").decode()
        raise FormatError.of(
            "invalid_model_file",
            f"This is not a usable saved model ({reason or type(error).__name__}). "
            "Use the file as `save` or /models/{ref}/artifact gave it.",
        ) from error
