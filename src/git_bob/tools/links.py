"""What the thread attaches or links to on the same forge."""

import html
import re
from dataclasses import dataclass
from pathlib import PurePosixPath
from urllib.parse import unquote, urlsplit

from git_bob.core.errors import BobError, ToolError
from git_bob.core.threads import Link
from git_bob.formats import files
from git_bob.formats.files import View
from git_bob.tools.browse import part_of
from git_bob.tools.threads import thread_as_text
from git_bob.workspace.gate import GONE, HIDDEN_FILE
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

    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.job = workspace, workspace.job
        self.attached: set[str] = set()
        self._fetched: dict[str, Fetched] = {}

    def fetch(self, url: str) -> Fetched:
        """What an address leads to."""
        if url not in self._fetched:
            link = self.job.forge.link(url)
            if link is None:
                raise ToolError("Only attachments, issues, pull requests and files on this forge can be read.")
            try:
                self._fetched[url] = self._get(link)
            except BobError as error:
                raise ToolError(f"{url} cannot be read. {error}") from error
        return self._fetched[url]

    def _get(self, link: Link) -> Fetched:
        job = self.job
        if link.kind == "attachment":
            if link.url not in self.attached:
                raise ToolError("That file is not attached to this thread.")
            data = job.forge.attachment(link, job.request.issue.number)
            return _named(unquote(urlsplit(link.url).path.rpartition("/")[2]), data)
        own = link.repository.lower() == job.request.repository.lower()
        forge = job.forge if own else job.forge.public_neighbour(link.repository)
        if link.kind == "thread":
            return Fetched("thread.md", thread_as_text(forge, forge.issue(int(link.rest))).encode())
        # A branch's name may hold slashes, so the address does not say where the path begins.
        parts = link.rest.split("/")
        for size in range(1, min(len(parts), MAX_SLASHES_IN_A_BRANCH + 2)):
            ref, path = "/".join(parts[:size]), "/".join(parts[size:])
            if self.workspace.hides(path):
                raise ToolError(f"{path} is hidden from you by {HIDDEN_FILE}.")
            if (found := self._own_file(ref, path) if own else forge.file(ref, path)) is not None:
                if own and self.workspace.hides_elsewhere(path):
                    raise ToolError(f"{path} {GONE}")
                return _named(parts[-1], found)
        raise BobError("There is no such file.")

    def _own_file(self, ref: str, path: str) -> bytes | None:
        store = self.workspace.store
        if not re.fullmatch(r"\w[\w./+@#=-]*", ref):
            return None
        try:
            # No link is followed: it could lead to a hidden file.
            return store.entry(store.pin(ref) if re.fullmatch("[0-9a-f]{7,64}", ref) else store.fetch(ref), path)
        except BobError:
            return None


def _named(name: str, data: bytes) -> Fetched:
    """An upload often has no suffix, or a wrong one."""
    import filetype

    suffix = f".{filetype.guess_extension(data)}"
    # A table that begins with "BMI" has a bitmap's signature, but no NUL.
    known = (suffix in files.IMAGES and b"\0" in data[:1024]) or suffix in files.DOCUMENTS
    return Fetched(name + suffix if known and PurePosixPath(name).suffix.lower() != suffix else name, data)


def read_link(workspace: Workspace, url: str, start_line: int = 1) -> View:
    """Read an attachment of the thread, or an issue, pull request or file on this forge, by its address."""
    fetched = workspace.helper(Links).fetch(url)
    return part_of(files.show(fetched.name, fetched.data), fetched.name, start_line)


def download(workspace: Workspace, url: str, path: str) -> str:
    """Save an attachment of the thread, or a file on this forge, into the repository."""
    if workspace.writable(path).exists():
        raise ToolError(f"{path} exists already. Give the full path of a new file, or delete that one first.")
    fetched = workspace.helper(Links).fetch(url)
    workspace.put(path, fetched.data)
    return f"Saved {fetched.name} ({len(fetched.data):,} bytes) as {path}."
