"""The XML parts of a workbook, weighed on their way to openpyxl.

Four bytes of XML become a hundred or more in memory. openpyxl lets go of each row and each shared
string once it has read it, and keeps every other tag.
"""

import io
import zipfile
from collections.abc import Collection
from contextlib import suppress
from typing import IO, Any
from xml.parsers import expat

from gpengine.tables.zips import Zip

_MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
RECORDS = frozenset({f"{_MAIN} row", f"{_MAIN} si"})
MERGE = f"{_MAIN} mergeCell"
# An attribute weighs 1, and so does what is left of a record.
TAG_WEIGHT = 10
MOST_WEIGHT = 3_000_000
MOST_BYTES_BETWEEN_TAGS = 2**21
PIECE = 2**16


class TooHeavyError(Exception):
    """Not a LimitError, since openpyxl rewords every ValueError."""


class Parts(Zip):
    """openpyxl takes a part whole with `read`, and record by record with `open`."""

    def __init__(self, content: bytes) -> None:
        super().__init__(content)
        self.merged: list[str] = []
        """The merged ranges of the part last opened, which openpyxl skips when it streams."""

    def read(self, name: str | zipfile.ZipInfo, pwd: bytes | None = None) -> bytes:
        content = super().read(name)
        weighed = _Weighed(io.BytesIO(content), records=())
        while weighed.read(PIECE):
            pass
        return content

    def open(self, name: str | zipfile.ZipInfo, *_: Any, **__: Any) -> Any:
        part = _Weighed(super().open(name), RECORDS)
        self.merged = part.merged
        return part


class _Weighed(io.RawIOBase):
    def __init__(self, source: IO[bytes], records: Collection[str]) -> None:
        self._source, self._records = source, records
        self._weight = self._since_tag = 0
        self._before_records: list[int] = []
        self.merged: list[str] = []
        self._parser = expat.ParserCreate(namespace_separator=" ")
        self._parser.StartElementHandler = self._start
        self._parser.EndElementHandler = self._end
        self._parser.StartDoctypeDeclHandler = _refuse_doctype

    def read(self, size: int = -1) -> bytes:
        piece = self._source.read(size if size >= 0 else PIECE)
        self._since_tag += len(piece)
        with suppress(expat.ExpatError):  # openpyxl reports it, if the part matters
            self._parser.Parse(piece)
            if self._weight > MOST_WEIGHT or self._since_tag > MOST_BYTES_BETWEEN_TAGS:
                raise TooHeavyError
        return piece

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        if name in self._records:
            self._before_records.append(self._weight)
        elif name == MERGE and "ref" in attributes:
            self.merged.append(attributes["ref"])
        self._weight += TAG_WEIGHT + len(attributes)
        self._since_tag = 0

    def _end(self, name: str) -> None:
        if name in self._records:
            self._weight = self._before_records.pop() + 1


def _refuse_doctype(*_: object) -> None:
    raise zipfile.BadZipFile("a part declares entities, which no spreadsheet program does")
