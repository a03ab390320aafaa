"""The zip archive around a Word, PowerPoint or Excel file."""

import copy
import io
import zipfile
from collections.abc import Mapping

from git_bob.core.errors import ToolError

MAX_UNPACKED_BYTES = 200_000_000
MAX_XML_BYTES = 50_000_000
MAX_MEMBERS = 10_000
# How an OLE compound file begins.
_COMPOUND_FILE = bytes.fromhex("d0cf11e0a1b11ae1")


def open_checked(data: bytes) -> io.BytesIO:
    """The archive as a stream, once it is known to be safe to unpack."""
    if data.startswith(_COMPOUND_FILE):
        raise ToolError(
            "This file is encrypted with a password, or in the binary format of Office 2003. "
            "Ask for a copy in today's format, without a password."
        )
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = archive.infolist()
        xml_members = [member for member in members if member.filename.endswith((".xml", ".rels"))]
        _check_limit(len(members), MAX_MEMBERS, "members")
        _check_limit(sum(member.file_size for member in members), MAX_UNPACKED_BYTES, "bytes when unpacked")
        _check_limit(sum(member.file_size for member in xml_members), MAX_XML_BYTES, "bytes of XML when unpacked")
        if any(member.flag_bits & 1 for member in members):
            raise ToolError("This file is encrypted with a password. Ask for a copy without one.")
        # This reads in small steps, so a member that lies about its size fails here and fills no memory.
        damaged = archive.testzip()
        if damaged:
            raise zipfile.BadZipFile(f"{damaged} has a wrong checksum")
        if any(b"<!DOCTYPE" in archive.read(member) for member in xml_members):
            raise ToolError("This file declares XML entities, which Office never does. It was not opened.")
    return io.BytesIO(data)


def _check_limit(number: int, limit: int, what: str) -> None:
    if number > limit:
        raise ToolError(f"This file is too large: it has {number:,} {what}, and the limit is {limit:,}.")


def read_member(data: bytes, name: str) -> bytes:
    """The content of one member."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return archive.read(name)


def with_members(data: bytes, changed: Mapping[str, bytes]) -> bytes:
    """The archive with some members replaced or added. The others keep their bytes, dates and order."""
    saved = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as source, zipfile.ZipFile(saved, "w") as target:
        for entry in source.infolist():
            target.writestr(copy.copy(entry), changed.get(entry.filename) or source.read(entry))
        for name in sorted(changed.keys() - set(source.namelist())):
            target.writestr(zipfile.ZipInfo(name), changed[name], zipfile.ZIP_DEFLATED)
    return saved.getvalue()
