"""The content of files in Git LFS, without git-lfs: no setting of a repository's chooses a program or a server."""

import hashlib
import re
import shutil
import threading
import uuid
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from git_bob.core.errors import BobError
from git_bob.core.forge import Remote
from git_bob.core.log import log
from git_bob.git.command import ask_checkout
from git_bob.git.lfs_server import LfsServer

MAX_POINTER_SIZE = 1024
# Forges charge for what is downloaded. A checkout that has the content needs none.
MAX_DOWNLOAD = 200_000_000

_VERSION = "version https://git-lfs.github.com/spec/v1\n"
_POINTER = re.compile(rb"version https://git-lfs\.github\.com/spec/v1\noid sha256:([0-9a-f]{64})\nsize (\d{1,15})\n")


@dataclass(frozen=True)
class Pointer:
    """What git stores in the place of a file's content."""

    oid: str
    size: int

    def __bytes__(self) -> bytes:
        return f"{_VERSION}oid sha256:{self.oid}\nsize {self.size}\n".encode()

    def place_in(self, objects: Path) -> Path:
        """Where git-lfs keeps the content."""
        return objects / self.oid[:2] / self.oid[2:4] / self.oid


def parse_pointer(data: bytes) -> Pointer | None:
    """The pointer that some bytes spell, if they do."""
    match = _POINTER.fullmatch(data)
    return Pointer(match[1].decode(), int(match[2])) if match else None


def pointer_to(file: Path) -> Pointer:
    """The pointer that stands for a file's content."""
    with file.open("rb") as stream:
        return Pointer(hashlib.file_digest(stream, "sha256").hexdigest(), file.stat().st_size)


def begins_as_pointer(file: Path) -> bool:
    """Whether a file is a pointer, or was one until a command added to it."""
    with file.open("rb") as stream:
        return stream.readline(MAX_POINTER_SIZE) == _VERSION.encode()


def pointer_in(file: Path) -> Pointer | None:
    """The pointer that a regular file holds, if it does."""
    if file.is_symlink() or not file.is_file() or file.stat().st_size > MAX_POINTER_SIZE:
        return None
    return parse_pointer(file.read_bytes())


class LargeFiles:
    """Content in the folder `own`, which is written to, in the checkout's folder `borrowed`, and on a remote."""

    def __init__(self, own: Path, borrowed: Path | None, remote: Callable[[], Remote]) -> None:
        self.own = own
        self.borrowed = borrowed
        self.remote = remote
        self._asked: set[Pointer] = set()
        self._downloaded = 0
        self._refusal: str | None = None
        self._lock = threading.Lock()

    def find(self, pointer: Pointer) -> Path | None:
        """The file with a pointer's content, if it is here."""
        for objects in filter(None, (self.own, self.borrowed)):
            file = pointer.place_in(objects)
            if file.is_file() and file.stat().st_size == pointer.size:
                return file
        return None

    def add(self, file: Path) -> Pointer:
        """Keep a copy of a file, unless there is one."""
        pointer = pointer_to(file)
        if self.find(pointer):
            return pointer
        draft = self._draft()
        shutil.copyfile(file, draft)
        return self._keep(draft)

    def fetch(self, pointers: Iterable[Pointer]) -> None:
        """Download what is missing, small files first. Each is tried once, so that all trees get the same."""
        with self._lock:
            wanted = []
            for pointer in sorted(set(pointers) - self._asked, key=lambda pointer: pointer.size):
                self._asked.add(pointer)
                if not self.find(pointer) and self._downloaded + pointer.size <= MAX_DOWNLOAD:
                    self._downloaded += pointer.size
                    wanted.append(pointer)
            if not wanted:
                return
            server = self._server()
            if server is None:
                return
            try:
                for draft in server.download({pointer.oid: pointer.size for pointer in wanted}, self._draft):
                    self._keep(draft)
            except BobError as error:
                log.warning("Git LFS: %s", error)

    def refusal(self, pointer: Pointer) -> str:
        """Why the remote would take no upload, or nothing. Only the hash and the size are sent, and only once."""
        if self._refusal is None:
            self._refusal = ""
            server = self._server()
            try:
                if server:
                    server.ask("upload", {pointer.oid: pointer.size})
            except BobError as error:
                self._refusal = str(error)
        return self._refusal

    def upload(self, pointers: Iterable[Pointer]) -> None:
        """Give the remote the content of some pointers, as far as it is here."""
        files = {}
        for pointer in pointers:
            file = self.find(pointer)
            if file:
                files[pointer] = file
        if not files:
            return
        server = self._server()
        if server:
            server.upload({pointer.oid: file for pointer, file in files.items()})
        else:
            self._copy_to_local_remote(files)

    def _copy_to_local_remote(self, files: dict[Pointer, Path]) -> None:
        repository = Path(self.remote().url)
        objects = repository / ask_checkout(repository, "rev-parse", "--git-common-dir") / "lfs/objects"
        for pointer, file in files.items():
            place = pointer.place_in(objects)
            if not place.exists():
                place.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(file, place)

    def _server(self) -> LfsServer | None:
        """The remote's LFS server, or None where the remote is a folder, as at a terminal."""
        remote = self.remote()
        if remote.url.startswith(("http://", "https://")):
            return LfsServer(remote)
        return None

    def _draft(self) -> Path:
        """A new path for content whose hash is not checked yet."""
        self.own.mkdir(parents=True, exist_ok=True)
        return self.own / uuid.uuid4().hex

    def _keep(self, draft: Path) -> Pointer:
        """File content under its own hash, so that a wrong download is never found."""
        pointer = pointer_to(draft)
        place = pointer.place_in(self.own)
        place.parent.mkdir(parents=True, exist_ok=True)
        draft.replace(place)
        return pointer
