"""Saving an Office file."""

import datetime
from typing import Any

from lxml import etree

from git_bob.core.errors import ToolError
from git_bob.formats.ooxml import archive

_CONTENT_TYPES = "[Content_Types].xml"


class Snapshot:
    """The parts of a package before an edit. The libraries' own `save` would rewrite those that did not change."""

    def __init__(self, data: bytes, package: Any) -> None:
        self.data = data
        self.package = package
        self.before = self._members()

    def _members(self) -> dict[str, bytes]:
        members = {}
        for part in self.package.iter_parts():
            members[part.partname.membername] = part.blob
            if len(part.rels):
                members[part.partname.rels_uri.membername] = part.rels.xml
        return members

    def saved(self) -> bytes:
        """The original file with the changes since then."""
        changed = {name: blob for name, blob in self._members().items() if blob != self.before.get(name)}
        added = [part for part in self.package.iter_parts() if part.partname.membername not in self.before]
        if added:
            changed[_CONTENT_TYPES] = self._content_types_with(added)
        return archive.with_members(self.data, changed)

    def _content_types_with(self, parts: list[Any]) -> bytes:
        """The list of content types, with entries for new parts."""
        types = etree.fromstring(
            archive.read_member(self.data, _CONTENT_TYPES), etree.XMLParser(resolve_entities=False)
        )
        listed = {entry.get("PartName") for entry in types}
        override = etree.QName(etree.QName(types).namespace, "Override")
        for part in parts:
            if part.partname not in listed:
                etree.SubElement(types, override, PartName=str(part.partname), ContentType=part.content_type)
        return etree.tostring(types, xml_declaration=True, encoding="UTF-8", standalone=True)


def refuse_overwrite(path: str, existing: bytes | None) -> None:
    """Refuse to write a file anew that has content, because Markdown cannot hold its formatting."""
    if existing:
        raise ToolError(
            f"{path} exists, and writing it anew would lose its formatting. Change it with edit_file, or remove "
            "it with delete_file first."
        )


def set_properties(properties: Any, title: str) -> None:
    """Set the title, and replace the author and dates of the library's template."""
    properties.title = title[:255]
    properties.author = ""
    properties.last_modified_by = ""
    properties.comments = ""
    properties.created = properties.modified = datetime.datetime.now(datetime.UTC)
