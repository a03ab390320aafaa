"""The program's own git directory. It borrows the checkout's objects, so the checkout itself is never written to."""

import os
import shutil
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

from git_bob.core.errors import BobError
from git_bob.core.forge import Change, Remote
from git_bob.git import faults
from git_bob.git.command import GitError, ask_checkout, environment, git, joined, split
from git_bob.git.lfs import LargeFiles

# git's own number for "all of the history".
_FULL_DEPTH = 2**31 - 1
_DEPTHS = (50, 1000, _FULL_DEPTH)


class MissingRef(BobError):
    """The remote has no such branch, ref or commit."""


@dataclass(frozen=True)
class Identity:
    """The author of a commit."""

    name: str
    email: str


BOT = Identity("git-bob", "git-bob@noreply.invalid")


@dataclass(frozen=True)
class Store:
    """Objects, and the operations on them that need no files."""

    path: Path
    # Asked each time, since an App's token runs out in a long job.
    remote: Callable[[], Remote]

    def create(self, checkout: Path) -> None:
        """Make the directory, and let it borrow the checkout's objects where it can."""
        answer = ask_checkout(checkout, "rev-parse", "--show-object-format", "--git-common-dir")
        kind, _, common = answer.partition("\n")
        self.path.mkdir(parents=True)
        self.git("init", "--quiet", "--bare", "--template=", f"--object-format={kind or 'sha1'}")
        borrowed = checkout / common
        # A partial clone lacks objects that its refs promise, so nothing can be borrowed from it.
        if common and not any((borrowed / "objects/pack").glob("*.promisor")):
            self._alternates.write_bytes(os.fsencode(borrowed / "objects") + b"\n")
            if (borrowed / "shallow").exists():
                shutil.copyfile(borrowed / "shallow", self.path / "shallow")

    @property
    def _alternates(self) -> Path:
        """The file that names the checkout's objects. It exists only if those are borrowed."""
        return self.path / "objects/info/alternates"

    @cached_property
    def large_files(self) -> LargeFiles:
        """The content of files in Git LFS."""
        borrowed = None
        if self._alternates.exists():
            objects = Path(os.fsdecode(self._alternates.read_bytes().removesuffix(b"\n")))
            borrowed = objects.parent / "lfs/objects"
        return LargeFiles(self.path / "lfs/objects", borrowed, self.remote)

    def check_out(self, ref: str) -> None:
        """Turn a new store, named `.git`, into a shallow clone of a ref."""
        commit = self.fetch(ref)
        self.git("config", "core.bare", "false")
        self.git("checkout", "--quiet", "--detach", commit, variables={"GIT_WORK_TREE": str(self.path.parent)})

    def git(self, *arguments: str, stdin: bytes = b"", variables: Mapping[str, str] | None = None) -> bytes:
        """Run a git command that needs no network."""
        return git(*arguments, cwd=self.path, env=self.environment(variables), stdin=stdin)

    def environment(self, variables: Mapping[str, str] | None = None) -> dict[str, str]:
        """The environment of such a command."""
        return environment({"GIT_DIR": str(self.path), **(variables or {})})

    def line(self, *arguments: str, stdin: bytes = b"", variables: Mapping[str, str] | None = None) -> str:
        """Run a git command that prints one value."""
        return self.git(*arguments, stdin=stdin, variables=variables).decode().strip()

    def _online(self, *arguments: str) -> bytes:
        """Run a git command that talks to the remote. After a transient fault it is tried twice more."""
        # Imported late: it loads tornado and asyncio, which a command that stays offline should not wait for.
        from tenacity import Retrying, retry_if_exception, stop_after_attempt, wait_chain, wait_fixed

        config = {"credential.helper": "", "http.lowSpeedLimit": "1", "http.lowSpeedTime": "30"}
        remote = self.remote()
        if remote.authorization:
            config[f"http.{remote.url}.extraHeader"] = f"Authorization: {remote.authorization}"
        env = environment({"GIT_DIR": str(self.path)}, config, personal=True)

        def run() -> bytes:
            output = git(*arguments, cwd=self.path, env=env)
            # git reads a proxy's web page as the list of an empty repository.
            if arguments[0] == "ls-remote" and not output and remote.url.startswith("http"):
                raise GitError("ls-remote", "the server lists no branch at all.")
            return output

        retrying = Retrying(
            retry=retry_if_exception(faults.is_transient),
            stop=stop_after_attempt(3),
            wait=wait_chain(wait_fixed(1), wait_fixed(3)),
            reraise=True,
        )
        try:
            return retrying(run)
        except GitError as error:
            raise GitError(arguments[0], error.output, faults.advice(error)) from error

    def fetch(self, source: str, depth: int = 0) -> str:
        """Fetch a ref or a commit, and give the commit's id. History comes only where the checkout has all of it."""
        if not depth and (self._shallow or not self._alternates.exists()):
            depth = 1
        ref = f"refs/fetched/{uuid.uuid4().hex}"
        options = [f"--depth={depth}"] if depth else []
        arguments = ("fetch", "--quiet", "--no-tags", *options, "--", self.remote().url, f"{source}:{ref}")
        try:
            self._fetch(arguments)
        except GitError as error:
            if faults.is_missing_ref(error):
                name = source.removeprefix("refs/heads/")
                raise MissingRef(f"The repository has no `{name}`. It may have been deleted or renamed.") from error
            raise BobError(f"`{source}` could not be fetched. {error}") from error
        return self.line("rev-parse", f"{ref}^{{commit}}")

    def _fetch(self, arguments: Sequence[str]) -> None:
        try:
            self._online(*arguments)
        except GitError as error:
            if faults.advice(error):
                raise
            # A web page in the server's place makes every ref seem to be missing, and the list of branches shows that.
            self.branches("*")
            self._online(*arguments)

    def fetch_all_of(self, commit: str) -> None:
        """Fetch a commit's whole history, and all tags."""
        options = [f"--depth={_FULL_DEPTH}"] if self._shallow else []
        self._online("fetch", "--quiet", *options, "--", self.remote().url, commit, "refs/tags/*:refs/tags/*")

    def same_files(self, tree: str, path: str) -> list[str]:
        """If a path is a link, every path with the content that it leads to."""
        content = self.read(tree, path)
        if content is None or content == self.entry(tree, path):
            return []
        blob = self.line("hash-object", "--stdin", stdin=content)
        rows = split(self.git("ls-tree", "-r", "-z", tree))
        return [row.partition("\t")[2] for row in rows if f" {blob}\t" in row]

    def has(self, commit: str) -> bool:
        """Whether a commit is here."""
        answer = self.line("cat-file", "--batch-check", stdin=f"{commit}^{{commit}}\n".encode())
        return not answer.endswith("missing")

    def pin(self, commit: str) -> str:
        """Fetch a commit unless it is here, and give its id."""
        if self.has(commit):
            return commit
        return self.fetch(commit)

    @property
    def _shallow(self) -> bool:
        return (self.path / "shallow").exists()

    @property
    def boundary(self) -> set[str]:
        """The commits whose parents were not fetched."""
        if not self._shallow:
            return set()
        return set((self.path / "shallow").read_text().split())

    def merge_base(self, first: str, second: str) -> str:
        """Where two commits' histories part. A shallow history is deepened until that is certain."""
        base = self._local_merge_base(first, second)
        for depth in _DEPTHS:
            if not self._shallow or (base and not self._cut_above(base, first, second)):
                break
            self.fetch(first, depth)
            self.fetch(second, depth)
            base = self._local_merge_base(first, second)
        if not base:
            raise BobError("The branch shares no history with its base, so there is no diff to work on.")
        return base

    def is_ancestor(self, commit: str, tip: str) -> bool:
        """Whether the history that is here leads from `tip` to a commit."""
        return self._local_merge_base(commit, tip) == commit

    def _local_merge_base(self, first: str, second: str) -> str:
        """The merge base in the history that is here, or nothing."""
        try:
            return self.line("merge-base", first, second)
        except GitError:
            return ""

    def _cut_above(self, base: str, *tips: str) -> bool:
        """Whether history is missing between the tips and `base`, where a nearer merge base could hide."""
        between = set(self.line("rev-list", *tips, f"^{base}").split())
        return not between.isdisjoint(self.boundary)

    def branches(self, pattern: str) -> dict[str, str]:
        """The remote's branches that match a pattern, with their commits."""
        listing = os.fsdecode(self._online("ls-remote", "--heads", "--", self.remote().url))
        branches = {}
        for row in listing.splitlines():
            commit, ref = row.split("\t")
            name = ref.removeprefix("refs/heads/")
            if fnmatchcase(name, pattern):
                branches[name] = commit
        return branches

    def push(self, commit: str, ref: str) -> None:
        """Move a ref forward, or make it. Never with force."""
        options = ["--quiet", "--no-verify", "--no-follow-tags", "--no-signed"]
        if "://" not in self.remote().url:
            options.append(f"--receive-pack=git -c core.hooksPath={os.devnull} -c receive.autogc=false receive-pack")
        self._online("push", *options, "--", self.remote().url, f"{commit}:{ref}")

    def tree_of(self, commit: str) -> str:
        """A commit's tree."""
        return self.line("rev-parse", f"{commit}^{{tree}}")

    def paths(self, tree: str) -> list[str]:
        """Every path in a tree or commit."""
        return split(self.git("ls-tree", "-r", "-z", "--name-only", tree))

    def blob(self, name: str) -> bytes:
        """An object's bytes."""
        return self.git("cat-file", "blob", name)

    def read(self, tree: str, path: str) -> bytes | None:
        """A file's bytes, if it exists. Links are followed inside the tree."""
        return self.entry(tree, path, "--follow-symlinks")

    def entry(self, tree: str, path: str, *options: str) -> bytes | None:
        """What git stores at a path. For a link, that is its target's name."""
        # git would cut the name there, and give a file that the gate never saw.
        if "\0" in path:
            return None
        # `--batch` reads lines, so it cannot take such a name.
        if "\n" in path or "\r" in path:
            if path not in self.paths(tree):
                return None
            return self.blob(f"{tree}:{path}")
        answer = self.git("cat-file", "--batch", *options, stdin=os.fsencode(f"{tree}:{path}\n"))
        header, _, content = answer.partition(b"\n")
        # The header is `<id> <type> <size>`, or `<name> missing`.
        if header.endswith(b" missing") or header.split()[1:2] != [b"blob"]:
            return None
        return content[:-1]

    def changes(self, old: str, new: str) -> list[Change]:
        """The paths that differ between two trees or commits."""
        fields = split(self.git("diff-tree", "-r", "-z", "--no-renames", old, new))
        changes = []
        for row, path in zip(fields[::2], fields[1::2], strict=True):
            old_mode, mode, old_blob, blob, _status = row.removeprefix(":").split()
            changes.append(Change(path, old_mode, mode, blob, old_blob))
        return changes

    @contextmanager
    def index(self, tree: str) -> Iterator[dict[str, str]]:
        """The variables that select a temporary index, seeded with a tree."""
        path = self.path / f"index-{uuid.uuid4().hex}"
        variables = {"GIT_INDEX_FILE": str(path)}
        try:
            self.git("read-tree", tree, variables=variables)
            yield variables
        finally:
            path.unlink(missing_ok=True)

    def with_changes(self, tree: str, changes: Sequence[Change]) -> str:
        """A tree with some changes laid over it."""
        deletions_first = sorted(changes, key=lambda change: not change.deleted)
        rows = joined(f"{change.mode} {change.blob}\t{change.path}" for change in deletions_first)
        with self.index(tree) as index:
            self.git("update-index", "-z", "--index-info", stdin=rows, variables=index)
            return self.line("write-tree", variables=index)

    def patch(self, old: str, new: str, *options: str) -> bytes:
        """The diff between two trees or commits."""
        return self.git("diff-tree", "-r", "-p", "--no-ext-diff", "--no-textconv", *options, old, new)

    def rebased(self, parent: str, tree: str, onto: str) -> str | None:
        """The tree that results from making the same changes on another commit, or None if they conflict."""
        with self.index(onto) as index:
            try:
                patch = self.patch(parent, tree, "--binary", "--full-index")
                self.git("apply", "--cached", "--3way", "--whitespace=nowarn", stdin=patch, variables=index)
                return self.line("write-tree", variables=index)
            except GitError:
                return None

    def commit(self, tree: str, parent: str, message: str, author: Identity, merged: str = "") -> str:
        """Make a commit, on no branch. With an empty `parent` it is a root commit. `merged` is a second parent."""
        identity = {
            "GIT_AUTHOR_NAME": author.name,
            "GIT_AUTHOR_EMAIL": author.email,
            "GIT_COMMITTER_NAME": author.name,
            "GIT_COMMITTER_EMAIL": author.email,
        }
        options = ["-p", parent] if parent else []
        if merged:
            options += ["-p", merged]
        return self.line("commit-tree", tree, *options, stdin=message.encode(), variables=identity)

    def attribute(self, tree: str, name: str, paths: Sequence[str]) -> dict[str, str]:
        """What a tree's `.gitattributes` say of some paths: a value, or `set`, `unset` or `unspecified`."""
        with self.index(tree) as index:
            listing = self.git("check-attr", "--cached", "-z", "--stdin", name, stdin=joined(paths), variables=index)
        fields = split(listing)
        # The fields come in threes: path, attribute, value.
        return dict(zip(fields[::3], fields[2::3], strict=True))
