"""What the thread attaches or links to on the same forge."""

import html
import re
from dataclasses import dataclass
from pathlib import PurePosixPath
from urllib.parse import unquote, urlsplit

from git_bob.agent.tool import tool
from git_bob.core.chat import View
from git_bob.core.errors import BobError, ToolError
from git_bob.core.forge import ForgeReader
from git_bob.core.threads import Link, Request
from git_bob.formats import files
from git_bob.tools.browse import part_of
from git_bob.tools.threads import thread_as_text
from git_bob.workspace.gate import GONE, HIDDEN_FILE
from git_bob.workspace.repository import Repository
from git_bob.workspace.workspace import Workspace

MAX_SLASHES_IN_A_BRANCH = 3

_URL = re.compile(r"""https?://[^\s<>"')\]]+""")


@dataclass(frozen=True)
class Fetched:
    """A linked file. The suffix of `name` says what its bytes are."""

    name: str
    data: bytes


def addresses(text: str) -> list[str]:
    """The web addresses in a text, each once."""
    return list(dict.fromkeys(html.unescape(url).rstrip(".,;:!?") for url in _URL.findall(text)))


class Links:
    """Fetches each address at most once."""

    def __init__(self, forge: ForgeReader, repository: Repository, request: Request) -> None:
        self.forge = forge
        self._repository = repository
        self._request = request
        # The attachments that the thread shows to its readers. No others are fetched.
        self.attached: set[str] = set()
        self._fetched: dict[str, Fetched] = {}

    def fetch(self, url: str) -> Fetched:
        """What an address leads to."""
        if url not in self._fetched:
            link = self.forge.link(url)
            if link is None:
                raise ToolError("Only attachments, issues, pull requests and files on this forge can be read.")
            try:
                self._fetched[url] = self._get(link)
            except BobError as error:
                raise ToolError(f"{url} cannot be read. {error}") from error
        return self._fetched[url]

    def _get(self, link: Link) -> Fetched:
        if link.kind == "attachment":
            if link.url not in self.attached:
                raise ToolError("That file is not attached to this thread.")
            data = self.forge.attachment(link, self._request.issue.thread)
            return _named(unquote(urlsplit(link.url).path.rpartition("/")[2]), data)
        is_own = link.repository.lower() == self._request.repository.lower()
        forge = self.forge if is_own else self.forge.public_neighbour(link.repository)
        if link.thread:
            return Fetched("thread.md", thread_as_text(forge, forge.issue(link.thread)).encode())

        # A branch's name may hold slashes, so the address does not say where the path begins.
        parts = link.rest.split("/")
        for size in range(1, min(len(parts), MAX_SLASHES_IN_A_BRANCH + 2)):
            ref = "/".join(parts[:size])
            path = "/".join(parts[size:])
            if self._repository.hides(path):
                raise ToolError(f"{path} is hidden from you by {HIDDEN_FILE}.")
            found = self._own_file(ref, path) if is_own else forge.file(ref, path)
            if found is None:
                continue
            if is_own and self._repository.hides_elsewhere(path):
                raise ToolError(f"{path} {GONE}")
            return _named(parts[-1], found)
        raise BobError("There is no such file.")

    def _own_file(self, ref: str, path: str) -> bytes | None:
        store = self._repository.store
        if not re.fullmatch(r"\w[\w./+@#=-]*", ref):
            return None
        try:
            commit = store.pin(ref) if re.fullmatch("[0-9a-f]{7,64}", ref) else store.fetch(ref)
            # No link is followed: it could lead to a hidden file.
            return store.entry(commit, path)
        except BobError:
            return None


def _named(name: str, data: bytes) -> Fetched:
    """An upload often has no suffix, or a wrong one."""
    import filetype

    suffix = f".{filetype.guess_extension(data)}"
    # A table that begins with "BMI" has a bitmap's signature, but no NUL.
    known = (suffix in files.IMAGES and b"\0" in data[:1024]) or suffix in files.DOCUMENTS
    if known and PurePosixPath(name).suffix.lower() != suffix:
        name += suffix
    return Fetched(name, data)


@tool(needs_forge=True)
def read_link(links: Links, url: str, start_line: int = 1) -> View:
    """Read an attachment of the thread, or an issue, pull request or file on this forge, by its address."""
    fetched = links.fetch(url)
    return part_of(files.show(fetched.name, fetched.data), fetched.name, start_line)


@tool(writes=True, needs_forge=True)
def download(workspace: Workspace, links: Links, url: str, path: str) -> str:
    """Save an attachment of the thread, or a file on this forge, into the repository."""
    if workspace.writable(path).exists():
        raise ToolError(f"{path} exists already. Give the full path of a new file, or delete that one first.")
    fetched = links.fetch(url)
    workspace.put(path, fetched.data)
    return f"Saved {fetched.name} ({len(fetched.data):,} bytes) as {path}."
