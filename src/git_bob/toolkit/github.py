"""One GitHub repository as typed methods. No checkout is needed."""

import functools
import posixpath
from collections.abc import Callable
from typing import Any

from git_bob.core.environ import env
from git_bob.core.errors import BobError, ForgeError, ToolError
from git_bob.core.redact import redact, redact_known
from git_bob.core.threads import ThreadId
from git_bob.forges.github.client import Client
from git_bob.forges.github.contents import Contents
from git_bob.forges.github.reader import GitHubReader
from git_bob.forges.github.writer import GitHubWriter
from git_bob.formats import files
from git_bob.toolkit import values
from git_bob.toolkit.values import ChangedFile, Commit, PullRequest, Summary, Thread

MAX_CONTENTS = 100


class GitHubToolkit:
    """Reads come from the active branch, and writes go to it. Every failure is a `BobError`."""

    def __init__(self, repository: str, branch: str = "", base_branch: str = "") -> None:
        client = Client.from_env(repository)
        self._reader = GitHubReader(client)
        self._writer = GitHubWriter(client)
        self._contents = Contents(client)
        self._default_branch = self._reader.default_branch()
        self.base_branch = base_branch or self._default_branch
        self.active_branch = branch or self.base_branch

    @classmethod
    def from_env(cls) -> "GitHubToolkit":
        """The toolkit for `GITHUB_REPOSITORY`, `GITHUB_BRANCH` and `GITHUB_BASE_BRANCH`."""
        if not env("GITHUB_REPOSITORY"):
            raise BobError("Set `GITHUB_REPOSITORY` to `owner/name`.")
        return cls(env("GITHUB_REPOSITORY"), env("GITHUB_BRANCH"), env("GITHUB_BASE_BRANCH"))

    def get_tools(self) -> list[Callable[..., Any]]:
        """The methods below as plain functions, with their names, signatures and docstrings."""
        tools = []
        for name in vars(GitHubToolkit):
            if not name.startswith("_") and name not in ("from_env", "get_tools"):
                tools.append(_as_function(getattr(self, name)))
        return tools

    def get_issues(self) -> list[Summary]:
        """List the open issues."""
        return [values.summary(issue) for issue in self._reader.issues("open") if not issue.is_pull]

    def get_issue(self, number: int) -> Thread:
        """Read an issue with its comments."""
        thread = ThreadId(number)
        return values.thread(self._reader.issue(thread), self._reader.comments(thread))

    def comment_on_issue(self, number: int, comment: str) -> str:
        """Comment on an issue or a pull request."""
        self._writer.comment(ThreadId(number), redact(comment))
        return f"Commented on #{number}."

    def list_pull_requests(self) -> list[Summary]:
        """List the open pull requests."""
        return [values.summary(issue) for issue in self._reader.issues("open") if issue.is_pull]

    def get_pull_request(self, number: int) -> PullRequest:
        """Read a pull request with its comments, reviews and commits."""
        thread = ThreadId(number)
        pull = self._reader.pull_request(thread)
        conversations = self._reader.review_threads(thread)
        issue = self._reader.issue(thread)
        posts = self._reader.comments(thread) + self._reader.reviews(thread)
        for conversation in conversations:
            posts.extend(conversation.posts)
        commits = [Commit(id=commit, message=message) for commit, message in self._contents.commits_of(thread)]
        return {**values.thread(issue, posts), "branch": pull.head_branch, "base": pull.base_branch, "commits": commits}

    def get_pull_request_files(self, number: int) -> list[ChangedFile]:
        """List the files that a pull request changes, the first 100 with their new contents."""
        thread = ThreadId(number)
        head = self._reader.pull_request(thread).head_commit
        changed: list[ChangedFile] = []
        for path, status in self._contents.files_of(thread):
            content = self._text(head, path) if len(changed) < MAX_CONTENTS else None
            changed.append(ChangedFile(path=path, status=status, content=content))
        return changed

    def create_pull_request(self, title: str, body: str) -> Summary:
        """Open a pull request from the active branch into the base branch."""
        branch = self._writable()
        pull = self._writer.create_pull_request(branch, self.base_branch, redact(title), redact(body), draft=False)
        return Summary(number=pull.thread.number, title=pull.title, author=pull.author, state="open", url=pull.url)

    def create_file(self, path: str, content: str) -> str:
        """Commit a new file to the active branch."""
        branch = self._writable()
        path = _inside(path)
        if self._reader.file(branch, path) is not None:
            raise BobError(f"{path} exists already. Change it with update_file.")
        data = files.write(path, None, redact_known(content))
        self._contents.change(branch, path, None, data, f"Create {path}")
        return f"Created {path} on {branch}."

    def read_file(self, path: str) -> str:
        """Read a file of the active branch. A notebook or a document comes as text."""
        return files.show(path, self._existing(path)).text

    def update_file(self, path: str, old: str, new: str) -> str:
        """Commit a change to a file of the active branch: `old`, which must occur exactly once, becomes `new`."""
        branch = self._writable()
        data = self._existing(path)
        path = _inside(path)
        edited = files.edit(path, data, old, redact_known(new))[0]
        self._contents.change(branch, path, data, edited, f"Update {path}")
        return f"Updated {path} on {branch}."

    def delete_file(self, path: str) -> str:
        """Commit the deletion of a file to the active branch."""
        branch = self._writable()
        path = _inside(path)
        self._contents.change(branch, path, self._existing(path), None, f"Delete {path}")
        return f"Deleted {path} on {branch}."

    def list_base_files(self) -> list[str]:
        """List all files of the base branch."""
        return self._contents.paths(self._contents.tip(self.base_branch))

    def list_branch_files(self) -> list[str]:
        """List all files of the active branch."""
        return self._contents.paths(self._contents.tip(self.active_branch))

    def list_directory(self, path: str = "") -> list[str]:
        """List the files and folders in a folder of the active branch. A folder ends in a slash."""
        is_root = path.strip("/") in ("", ".")
        prefix = "" if is_root else f"{_inside(path)}/"
        entries = set()
        for file in self.list_branch_files():
            if file.startswith(prefix):
                name, slash, _ = file.removeprefix(prefix).partition("/")
                entries.add(prefix + name + slash)
        if prefix and not entries:
            raise BobError(f"There is no folder {path} on {self.active_branch}.")
        return sorted(entries)

    def list_branches(self) -> list[str]:
        """List the branches."""
        return self._contents.branches()

    def set_active_branch(self, name: str) -> str:
        """Make an existing branch the one that is read and written."""
        if name not in self.list_branches():
            raise BobError(f"There is no branch {name}. Make it with create_branch.")
        self.active_branch = name
        return name

    def create_branch(self, name: str) -> str:
        """Make a branch from the base branch, and make it the active one. Gives its name: a taken one gets a suffix."""
        taken = set(self.list_branches())
        free = name
        suffix = 2
        while free in taken:
            free = f"{name}-{suffix}"
            suffix += 1
        self._writer.create_branch(free, self._contents.tip(self.base_branch))
        self.active_branch = free
        return free

    def search_issues(self, query: str) -> list[Summary]:
        """Find the issues and pull requests that best match some words."""
        return [values.summary(issue) for issue in self._reader.find_issues(redact(query), "all", 1)]

    def search_code(self, query: str) -> list[str]:
        """Find files with some words in them. GitHub searches only the default branch."""
        return self._contents.search(redact(query))

    def request_review(self, reviewer: str) -> str:
        """Ask somebody, by their login, to review the open pull request of the active branch."""
        pull = self._reader.open_pull_request_from(self.active_branch)
        if pull is None:
            raise BobError(f"{self.active_branch} has no open pull request. Open one with create_pull_request.")
        self._writer.request_review(pull.thread, reviewer.removeprefix("@"))
        return f"Asked {reviewer} to review {pull.thread}."

    def _writable(self) -> str:
        """The active branch. Raises if it is the base or the default branch."""
        # GitHub also takes `refs/heads/main` for `main`.
        if self.active_branch.removeprefix("refs/").removeprefix("heads/") in (self.base_branch, self._default_branch):
            raise BobError(
                f"{self.active_branch} is the base branch, and is never written to. Call create_branch first."
            )
        return self.active_branch

    def _existing(self, path: str) -> bytes:
        data = self._reader.file(self.active_branch, _inside(path))
        if data is None:
            raise BobError(f"There is no file {path} on {self.active_branch}.")
        return data

    def _text(self, commit: str, path: str) -> str | None:
        """A file as text, or None if it is missing, binary or too large."""
        try:
            data = self._reader.file(commit, path)
        except ForgeError as error:
            if error.status != 413:
                raise
            return None
        if data is None:
            return None
        try:
            return files.show(path, data).text
        except ToolError:
            return None


def _inside(path: str) -> str:
    """A path in its normal form. Raises if it leads out of the repository."""
    normal = posixpath.normpath(path.lstrip("/"))
    if normal.partition("/")[0] in (".", ".."):
        raise BobError(f"{path} is not a path inside the repository.")
    return normal


def _as_function(method: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap a bound method in a plain function, since some frameworks take nothing else."""

    @functools.wraps(method)
    def function(*arguments: Any, **keywords: Any) -> Any:
        return method(*arguments, **keywords)

    return function
