"""The XML parts of a workbook, weighed on their way to openpyxl.

Four bytes of XML become a hundred or more in memory. openpyxl lets go of each row and each shared
string once it has read it, and keeps every other tag.
"""

import io
import re
import zipfile
from collections.abc import Collection
from contextlib import suppress
from typing import IO, Any
from xml.parsers import expat

from gpengine.tables.files.sheet_marks import BookMarks, Marks
from gpengine.tables.files.zips import Zip

_MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main "
_STRICT = re.compile(rb"http://purl\.oclc\.org/ooxml/(spreadsheetml|officeDocument|drawingml)/")
RECORDS = frozenset({f"{_MAIN}row", f"{_MAIN}si"})
# An attribute weighs 1, and so does what is left of a record.
TAG_WEIGHT = 10
MOST_WEIGHT = 3_000_000
MOST_BYTES_BETWEEN_TAGS = 2**21
PIECE = 2**16


class TooHeavyError(Exception):
    """A part is past its size limit. It is no ValueError, since openpyxl rewords those."""


class Parts(Zip):
    """A workbook's zip that weighs each part, whether openpyxl reads it whole or as a stream."""

    def __init__(self, content: bytes) -> None:
        super().__init__(content)
        self._book = BookMarks()
        self.marks = Marks(self._book)
        """Those of the part last opened."""

    def read(self, name: str | zipfile.ZipInfo, pwd: bytes | None = None) -> bytes:
        content = _transitional(super().read(name))
        weighed = _Weighed(io.BytesIO(content), (), Marks(self._book))
        while weighed.read(PIECE):
            pass
        return content

    def open(self, name: str | zipfile.ZipInfo, *_: Any, **__: Any) -> Any:
        self.marks = Marks(self._book)
        return _Weighed(super().open(name), RECORDS, self.marks)


class _Weighed(io.RawIOBase):
    def __init__(self, source: IO[bytes], records: Collection[str], marks: Marks) -> None:
        self._source, self._records, self._marks = source, records, marks
        self._weight = self._since_tag = 0
        self._before_records: list[int] = []
        self._text: list[str] = []
        self._parser = expat.ParserCreate(namespace_separator=" ")
        self._parser.buffer_text = True
        self._parser.CharacterDataHandler = self._text.append
        self._parser.StartElementHandler = self._start
        self._parser.EndElementHandler = self._end
        self._parser.StartDoctypeDeclHandler = _refuse_doctype

    def read(self, size: int = -1) -> bytes:
        piece = _transitional(self._source.read(size if size >= 0 else PIECE))
        self._since_tag += len(piece)
        with suppress(expat.ExpatError):  # openpyxl reports it, if the part matters
            self._parser.Parse(piece)
            if self._weight > MOST_WEIGHT or self._since_tag > MOST_BYTES_BETWEEN_TAGS:
                raise TooHeavyError
        return piece

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        if name in self._records:
            self._before_records.append(self._weight)
        self._weight += TAG_WEIGHT + len(attributes)
        self._since_tag = 0
        self._text.clear()
        self._marks.start(name.removeprefix(_MAIN), attributes)

    def _end(self, name: str) -> None:
        if name in self._records:
            self._weight = self._before_records.pop() + 1
        self._marks.end(name.removeprefix(_MAIN), "".join(self._text))
        self._text.clear()


def _transitional(xml: bytes) -> bytes:
    """Strict Open XML under the usual namespaces, which is all that sets it apart for a reader."""
    return _STRICT.sub(rb"http://schemas.openxmlformats.org/\1/2006/", xml)


def _refuse_doctype(*_: object) -> None:
    raise zipfile.BadZipFile("a part declares entities, which no spreadsheet program does")
