"""Opening a zip file from anyone: a workbook, or a saved model."""

import io
import zipfile

MOST_MEMBERS = 10_000


class Zip(zipfile.ZipFile):
    """A zip file whose members give no more bytes than they state, so sizes can be limited."""

    def __init__(self, content: bytes) -> None:
        # Opening makes an object of each entry of the directory, and each starts with this.
        if content.count(b"PK\x01\x02") > MOST_MEMBERS:
            raise zipfile.BadZipFile(f"it has more than {MOST_MEMBERS:,} members")
        super().__init__(io.BytesIO(content))
        # zipfile expands the other kinds without a bound.
        known = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
        if any(member.compress_type not in known for member in self.infolist()):
            raise zipfile.BadZipFile("it uses an unknown compression")

    def read(self, name: str | zipfile.ZipInfo, pwd: bytes | None = None) -> bytes:
        member = self.getinfo(name) if isinstance(name, str) else name
        with super().open(member) as content:
            # Given no size, it would expand a gigabyte and then cut that to the stated size.
            return content.read(member.file_size)
